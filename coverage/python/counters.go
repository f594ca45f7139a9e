package python

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/specfirst/specfirst/coverage"
)

// linesFile lists the executable lines, in the order of their counters and so of a map's blocks.
const linesFile = "lines.json"

// Map implements [coverage.Toolchain].
func (Toolchain) Map(_ context.Context, b *coverage.Build, counters coverage.Counters) (*coverage.Map, error) {
	if len(counters) == 0 {
		return nil, coverage.ErrLost
	}
	data, err := os.ReadFile(filepath.Join(b.Dir, linesFile))
	if err != nil {
		return nil, err
	}
	var lines []coverage.NamedLine
	err = json.Unmarshal(data, &lines)
	return coverage.MapOfLines(lines), err
}

// A reader reads files with one byte for each of so many blocks.
type reader int

// Reader implements [coverage.Toolchain].
func (Toolchain) Reader(_ *coverage.Build, m *coverage.Map) (coverage.Reader, error) {
	return reader(len(m.Blocks)), nil
}

// Read implements [coverage.Reader].
func (r reader) Read(_ context.Context, counters coverage.Counters) (set coverage.Set, _ error) {
	if len(counters) == 0 {
		return nil, coverage.ErrLost
	}
	for _, block := range r.Signals(counters) {
		set.Add(int(block))
	}
	return set, nil
}

// Signals implements [coverage.Reader].
func (r reader) Signals(counters coverage.Counters) (blocks []uint32) {
	for _, data := range counters {
		for i, count := range data[:min(len(data), int(r))] {
			if count != 0 {
				blocks = append(blocks, uint32(i))
			}
		}
	}
	return blocks
}
