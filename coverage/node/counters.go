package node

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/crc32"
	"math/bits"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/specfirst/specfirst/coverage"
)

// A script is what V8 reports of one file that was loaded.
type script struct {
	URL       string
	Functions []struct {
		FunctionName string
		Ranges       []span // the first is the whole function, and later ones lie within it
	}
}

// A span is a part of a file, in UTF-16 units, and how often it ran.
type span struct{ StartOffset, EndOffset, Count int }

// scriptsOf calls f with each report on one of the project's own files.
func scriptsOf(root string, counters coverage.Counters, f func(name string, s script)) error {
	err := coverage.ErrLost
	for _, data := range counters {
		var report struct{ Result []script }
		if json.Unmarshal(data, &report) != nil {
			continue // torn by a kill
		}
		err = nil
		for _, s := range report.Result {
			if u, err := url.Parse(s.URL); err == nil {
				if name, ok := ownName(root, u.Path); ok {
					f(name, s)
				}
			}
		}
	}
	return err
}

func ownName(root, path string) (string, bool) {
	name, ok := strings.CutPrefix(path, root+"/")
	return name, ok && !strings.Contains(name, "node_modules/") && filepath.Ext(name) != ".json"
}

// A codeLine is a line that has code, which starts at an offset.
type codeLine struct{ number, offset int }

// onlyMarks matches what may come before the code of a line.
var onlyMarks = regexp.MustCompile(`^(?:[\s)\]},;]|\x{feff})*`)

// codeLines returns the lines of a file that have more than comments and closing brackets.
func codeLines(path string) (lines []codeLine) {
	data, _ := os.ReadFile(path)
	units := func(s string) int { return len(utf16.Encode([]rune(s))) }
	offset, number, inComment := 0, 0, false
	for line := range strings.Lines(string(data)) {
		number++
		rest := line[len(onlyMarks.FindString(line)):]
		for inComment || strings.HasPrefix(rest, "/*") {
			var closed bool
			_, rest, closed = strings.Cut(rest, "*/")
			if rest, inComment = rest[len(onlyMarks.FindString(rest)):], !closed; inComment {
				break
			}
		}
		if rest != "" && !strings.HasPrefix(rest, "//") && !strings.HasPrefix(rest, "#!") {
			lines = append(lines, codeLine{number, offset + units(line[:len(line)-len(rest)])})
		}
		offset += units(line)
	}
	return lines
}

// from returns the index of the first line whose code starts at or after an offset.
func from(lines []codeLine, offset int) int {
	i, _ := slices.BinarySearchFunc(lines, offset, func(l codeLine, offset int) int { return l.offset - offset })
	return i
}

// Map implements [coverage.Toolchain]. It has the files that the command can load.
func (Toolchain) Map(_ context.Context, b *coverage.Build, counters coverage.Counters) (*coverage.Map, error) {
	loaded := map[string]script{}
	for _, path := range closure(b.Recipe[0], true) {
		if name, ok := ownName(b.Source, path); ok {
			loaded[name] = script{}
		}
	}
	err := scriptsOf(b.Source, counters, func(name string, s script) { loaded[name] = s })
	var all []coverage.NamedLine
	for name, s := range loaded {
		lines, first := codeLines(filepath.Join(b.Source, name)), len(all)
		for _, l := range lines {
			all = append(all, coverage.NamedLine{File: name, Number: l.number})
		}
		for _, fn := range s.Functions {
			// The line on which a function starts may run without it.
			if whole := fn.Ranges[0]; fn.FunctionName != "" {
				if i := from(lines, whole.StartOffset+1); i > 0 && i < len(lines) && lines[i].offset < whole.EndOffset {
					all[first+i].Func, all[first+i].Start = fn.FunctionName, lines[i-1].number
				}
			}
		}
	}
	return coverage.MapOfLines(all), err
}

type reader struct {
	root  string
	m     *coverage.Map
	lines map[string][]codeLine
}

// Reader implements [coverage.Toolchain].
func (Toolchain) Reader(b *coverage.Build, m *coverage.Map) (coverage.Reader, error) {
	r := &reader{b.Source, m, map[string][]codeLine{}}
	for _, name := range m.Files {
		r.lines[name] = codeLines(filepath.Join(b.Source, name))
	}
	return r, nil
}

// Read implements [coverage.Reader]. A line is executed if the smallest span around its start ran.
func (r *reader) Read(_ context.Context, counters coverage.Counters) (set coverage.Set, err error) {
	err = scriptsOf(r.root, counters, func(name string, s script) {
		var spans []span
		for _, fn := range s.Functions {
			spans = append(spans, fn.Ranges...)
		}
		slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.StartOffset-b.StartOffset, b.EndOffset-a.EndOffset) })
		lines := r.lines[name]
		ran := make([]bool, len(lines))
		for _, s := range spans {
			for i, end := from(lines, s.StartOffset), from(lines, s.EndOffset); i < end; i++ {
				ran[i] = s.Count > 0
			}
		}
		for i, l := range lines {
			if block, ok := r.m.BlockOfLine(name, l.number); ok && ran[i] {
				set.Add(block)
			}
		}
	})
	return set, err
}

// Signals implements [coverage.Reader]. Each span signals about how often it ran.
func (r *reader) Signals(counters coverage.Counters) (signals []uint32) {
	const mostLevel = 4
	_ = scriptsOf(r.root, counters, func(name string, s script) { // lost counters signal nothing
		file := crc32.ChecksumIEEE([]byte(name))
		for _, fn := range s.Functions {
			for _, s := range fn.Ranges {
				signals = append(signals, file+uint32(s.StartOffset*(mostLevel+1)+min(bits.Len(uint(s.Count)), mostLevel)))
			}
		}
	})
	return signals
}
