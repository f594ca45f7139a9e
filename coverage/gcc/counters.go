package gcc

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
)

// Map implements [coverage.Toolchain]. A run writes a file for each object that
// is linked in, so other programs of the same tree do not count.
func (Toolchain) Map(ctx context.Context, b *coverage.Build, counters coverage.Counters) (*coverage.Map, error) {
	lines, err := readLines(ctx, b, counters)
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

// Signals implements [coverage.Reader]. It reads the records that gcc's
// gcov-io.h describes.
func (reader) Signals(counters coverage.Counters) []uint32 {
	const functionTag, arcsTag = 0x01000000, 0x01a10000
	var signals []uint32
	for name, data := range counters {
		if len(data) < 16 {
			continue
		}
		// From gcc 12 on, lengths are in bytes and the header has a checksum.
		unit, at := 4, 12
		if version := data[4:8]; version[3] >= 'A' && int(version[3]-'A')*10+int(version[2]-'0') >= 12 {
			unit, at = 1, 16
		}
		file, function := crc32.ChecksumIEEE([]byte(name)), uint32(0)
		for at+8 <= len(data) {
			// A negative length stands for counters that are all zero.
			tag, size := binary.LittleEndian.Uint32(data[at:]), unit*max(0, int(int32(binary.LittleEndian.Uint32(data[at+4:]))))
			record := data[at+8 : min(at+8+size, len(data))]
			at += 8 + size
			if tag == functionTag && len(record) >= 4 {
				function = file ^ binary.LittleEndian.Uint32(record)
			}
			for i := 0; tag == arcsTag && i+8 <= len(record); i += 8 {
				if binary.LittleEndian.Uint64(record[i:]) != 0 {
					signals = append(signals, function+uint32(i/8))
				}
			}
		}
	}
	return signals
}

// An object is what "gcov --json-format" says of one object file.
type object struct {
	Dir   string `json:"current_working_directory"`
	Files []struct {
		File      string
		Functions []struct {
			Name string `json:"demangled_name"`
			Line int    `json:"start_line"`
		}
		Lines []struct {
			Number int `json:"line_number"`
			Count  float64
		}
	}
}

func readLines(ctx context.Context, b *coverage.Build, counters coverage.Counters) ([]coverage.NamedLine, error) {
	if len(counters) == 0 {
		return nil, coverage.ErrLost
	}
	dir, files, err := source.WriteCounters(counters)
	defer os.RemoveAll(dir)
	if err != nil {
		return nil, err
	}
	// gcov looks for each file's notes beside it.
	for name := range counters {
		notes := strings.TrimSuffix(name, ".gcda") + ".gcno"
		if err := os.Symlink(filepath.Join(b.Source, notes), filepath.Join(dir, notes)); err != nil {
			return nil, err
		}
	}
	out, err := source.Runner{Dir: dir}.Run(ctx, append([]string{"gcov", "--json-format", "--stdout"}, files...)...)
	if err != nil {
		return nil, err
	}
	var lines []coverage.NamedLine
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		var o object
		if err := dec.Decode(&o); err != nil {
			return nil, err
		}
		lines = o.appendLines(lines, b.Source)
	}
	return lines, nil
}

func (o *object) appendLines(lines []coverage.NamedLine, root string) []coverage.NamedLine {
	for _, f := range o.Files {
		if !filepath.IsAbs(f.File) {
			f.File = filepath.Join(o.Dir, f.File)
		}
		name, _ := filepath.Rel(root, f.File)
		if !filepath.IsLocal(name) {
			continue
		}
		funcs := map[int]string{}
		for _, fn := range f.Functions {
			funcs[fn.Line] = fn.Name
		}
		for _, l := range f.Lines {
			lines = append(lines, coverage.NamedLine{File: name, Number: l.Number, Func: funcs[l.Number], Hit: l.Count > 0})
		}
	}
	return lines
}
