package rust

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
)

// Map implements [coverage.Toolchain].
func (Toolchain) Map(ctx context.Context, b *coverage.Build, counters coverage.Counters) (*coverage.Map, error) {
	lines, err := readLines(ctx, b, counters)
	for i := range lines {
		lines[i].Func = demangle.Filter(lines[i].Func, demangle.NoTemplateParams)
	}
	return coverage.MapOfLines(lines), err
}

type reader struct {
	build *coverage.Build
	lines *coverage.Map
}

// Reader implements [coverage.Toolchain].
func (Toolchain) Reader(b *coverage.Build, m *coverage.Map) (coverage.Reader, error) {
	return reader{b, m}, nil
}

// Read implements [coverage.Reader].
func (r reader) Read(ctx context.Context, counters coverage.Counters) (coverage.Set, error) {
	lines, err := readLines(ctx, r.build, counters)
	return r.lines.SetOfLines(lines), err
}

// Signals implements [coverage.Reader]. The raw profiles of one executable
// differ only in their counters, so a counter is known by its offset.
func (reader) Signals(counters coverage.Counters) []uint32 {
	var signals []uint32
	for _, data := range counters {
		for at := 0; at+8 <= len(data); at += 8 {
			// Larger words are hashes, addresses and names.
			if word := binary.LittleEndian.Uint64(data[at:]); word != 0 && word < 1<<32 {
				signals = append(signals, uint32(at/8))
			}
		}
	}
	return signals
}

func readLines(ctx context.Context, b *coverage.Build, counters coverage.Counters) ([]coverage.NamedLine, error) {
	whole := coverage.Counters{}
	for name, data := range counters {
		if len(data) > 0 {
			whole[name] = data
		}
	}
	if len(whole) == 0 {
		return nil, coverage.ErrLost
	}
	dir, profiles, err := source.WriteCounters(filepath.Dir(b.Instrumented[0]), whole)
	defer os.RemoveAll(dir)
	if err != nil {
		return nil, err
	}
	out, err := export(ctx, b.Tools, b.Instrumented[0], dir, profiles)
	if err != nil {
		return nil, err
	}
	var lines []coverage.NamedLine
	file, funcs := "", map[int]string{}
	for record := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(record, "\n"), ":")
		first, second, _ := strings.Cut(value, ",")
		number, _ := strconv.Atoi(first)
		switch key {
		case "SF":
			file, _ = filepath.Rel(b.Source, value)
			clear(funcs)
		case "FN":
			if funcs[number] == "" {
				funcs[number] = second
			}
		case "DA":
			if filepath.IsLocal(file) {
				lines = append(lines, coverage.NamedLine{File: file, Number: number, Func: funcs[number], Hit: second != "0"})
			}
		}
	}
	return lines, nil
}
