package gcc

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/specfirst/specfirst/coverage"
)

// A reader reads counts without gcov, which takes a tenth of a second for a run of a program
// of some size.
type reader struct {
	build *coverage.Build
	lines *coverage.Map
	notes sync.Map // by the name of a file of counts: its functions, by their numbers
}

// A function is a graph of blocks. Only some of its arcs have counters. The others form a tree,
// and follow from the rule that what enters a block leaves it.
type function struct {
	counted, derived []arc
	lines            [][]int // for each block: the blocks of the map, which are lines
}

type arc struct {
	from, to int
	leaf     int // for a derived one: the end at which it is the last that is not known
}

// Reader implements [coverage.Toolchain].
func (Toolchain) Reader(b *coverage.Build, m *coverage.Map) (coverage.Reader, error) {
	return &reader{build: b, lines: m}, nil
}

// eachCounts calls f with the counts of each function that has any.
func eachCounts(data []byte, f func(function int, counts []byte)) {
	function := 0
	for tag, record := range open(data).records() {
		if tag == functionTag {
			function = record.word()
		} else if tag == countsTag && len(record.data) > 0 {
			f(function, record.data)
		}
	}
}

// Signals implements [coverage.Reader].
func (*reader) Signals(counters coverage.Counters) (signals []uint32) {
	for name, data := range counters {
		file := crc32.ChecksumIEEE([]byte(name))
		eachCounts(data, func(function int, counts []byte) {
			for i := 0; i+8 <= len(counts); i += 8 {
				if binary.LittleEndian.Uint64(counts[i:]) != 0 {
					signals = append(signals, file^uint32(function)+uint32(i/8))
				}
			}
		})
	}
	return signals
}

// Read implements [coverage.Reader].
func (r *reader) Read(_ context.Context, counters coverage.Counters) (set coverage.Set, err error) {
	if len(counters) == 0 {
		return nil, coverage.ErrLost
	}
	for name, data := range counters {
		functions, known := r.notes.Load(name)
		if !known {
			notes, err := os.ReadFile(filepath.Join(r.build.Source, strings.TrimSuffix(name, ".gcda")+".gcno"))
			if err != nil {
				return nil, err
			}
			functions, _ = r.notes.LoadOrStore(name, r.readNotes(notes))
		}
		eachCounts(data, func(number int, counts []byte) {
			if f := functions.(map[int]*function)[number]; f != nil && len(counts) == 8*len(f.counted) {
				f.addLines(&set, counts)
			}
		})
	}
	return set, nil
}

func (f *function) addLines(set *coverage.Set, counts []byte) {
	surplus := make([]int64, len(f.lines)) // what is known to enter a block, less what leaves it
	pass := func(a arc, n int64) {
		surplus[a.from] -= n
		if surplus[a.to] += n; n > 0 {
			for _, line := range f.lines[a.to] {
				set.Add(line)
			}
		}
	}
	for i, a := range f.counted {
		pass(a, int64(binary.LittleEndian.Uint64(counts[8*i:])))
	}
	for _, a := range f.derived {
		if a.leaf == a.from {
			pass(a, surplus[a.from])
		} else {
			pass(a, -surplus[a.to])
		}
	}
}

func (r *reader) readNotes(data []byte) map[int]*function {
	const onTree, entry, exit = 1, 0, 1
	c, functions, f := open(data), map[int]*function{}, &function{}
	dir := c.text()
	c.word() // whether it marks blocks that are never executed
	for tag, record := range c.records() {
		switch tag {
		case functionTag:
			f = &function{derived: []arc{{from: exit, to: entry}}}
			functions[record.word()] = f
		case blocksTag:
			f.lines = make([][]int, record.word())
		case arcsTag:
			for from := record.word(); len(record.data) > 0; {
				if a := (arc{from: from, to: record.word()}); record.word()&onTree != 0 {
					f.derived = append(f.derived, a)
				} else {
					f.counted = append(f.counted, a)
				}
			}
		case linesTag:
			for block, file := record.word(), ""; len(record.data) > 0; {
				if number := record.word(); number == 0 {
					file = sourceName(r.build.Source, dir, record.text())
				} else if line, ok := r.lines.BlockOfLine(file, number); ok {
					f.lines[block] = append(f.lines[block], line)
				}
			}
		}
	}
	for _, f := range functions {
		f.orderDerived()
	}
	return functions
}

// orderDerived sorts the tree's arcs from its leaves inwards.
func (f *function) orderDerived() {
	touching := make([][]int, len(f.lines))
	for i, a := range f.derived {
		touching[a.from], touching[a.to] = append(touching[a.from], i), append(touching[a.to], i)
	}
	var ordered []arc
	for block := range touching {
		for leaf := block; len(touching[leaf]) == 1; {
			i := touching[leaf][0]
			a := f.derived[i]
			a.leaf, touching[leaf], leaf = leaf, nil, a.from+a.to-leaf
			ordered, touching[leaf] = append(ordered, a), slices.DeleteFunc(touching[leaf], func(j int) bool { return j == i })
		}
	}
	f.derived = ordered
}

// sourceName returns the name below root of a file that was compiled in dir.
func sourceName(root, dir, file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	name, _ := filepath.Rel(root, file)
	return name
}
