package coverage

import (
	"cmp"
	"slices"
)

// A Line is a line of a file in a [Map].
type Line struct{ File, Number int }

func compareLines(a, b Line) int { return cmp.Or(a.File-b.File, a.Number-b.Number) }

// A NamedLine is a line as a coverage tool reports it.
type NamedLine struct {
	File   string
	Number int
	Func   string // that is reached if this line is executed, if any
	Start  int    // the line on which Func starts, if that is an earlier one
	Hit    bool
	Dead   bool // see [Block.Dead]
}

// MapOfLines returns a map with one block for each distinct line.
func MapOfLines(lines []NamedLine) *Map {
	lines = slices.Clone(lines)
	slices.SortFunc(lines, func(a, b NamedLine) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Number-b.Number, cmp.Compare(b.Func, a.Func))
	})
	m := &Map{}
	for i, l := range lines {
		if i > 0 && l.File == lines[i-1].File && l.Number == lines[i-1].Number {
			last := &m.Blocks[len(m.Blocks)-1]
			last.Dead = last.Dead && l.Dead
			continue
		}
		if len(m.Files) == 0 || m.Files[len(m.Files)-1] != l.File {
			m.Files = append(m.Files, l.File)
		}
		if l.Func != "" {
			m.Funcs = append(m.Funcs, Func{Name: l.Func, File: len(m.Files) - 1, Line: cmp.Or(l.Start, l.Number), Block: len(m.Blocks)})
		}
		m.Blocks = append(m.Blocks, Block{File: len(m.Files) - 1, Lines: []int{l.Number}, Statements: 1, Dead: l.Dead})
	}
	return m
}

// SetOfLines returns the blocks of the lines that were hit, for a map made by
// [MapOfLines].
func (m *Map) SetOfLines(lines []NamedLine) Set {
	var s Set
	for _, l := range lines {
		if i, ok := m.BlockOfLine(l.File, l.Number); ok && l.Hit {
			s.Add(i)
		}
	}
	return s
}

// BlockOfLine returns the block that is a line, in a map made by [MapOfLines].
func (m *Map) BlockOfLine(name string, number int) (block int, ok bool) {
	file, known := slices.BinarySearch(m.Files, name)
	block, ok = slices.BinarySearchFunc(m.Blocks, Line{file, number}, func(b Block, l Line) int {
		return compareLines(Line{b.File, b.Lines[0]}, l)
	})
	return block, known && ok
}
