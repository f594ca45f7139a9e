package gcc

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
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

// linked returns the functions in a build's executable and its own libraries. It is nil if one
// of them has been stripped.
func linked(b *coverage.Build) map[string]bool {
	names := map[string]bool{}
	libraries := source.Find(b.Source, func(name string) bool { return strings.Contains(filepath.Base(name), ".so") })
	for _, hidden := range []string{".cmake", ".meson"} { // which are no source, so Find skips them
		found, _ := filepath.Glob(filepath.Join(b.Source, hidden, "*.so*"))
		deeper, _ := filepath.Glob(filepath.Join(b.Source, hidden, "*", "*.so*"))
		libraries = slices.Concat(libraries, found, deeper)
	}
	for _, path := range append(libraries, b.Instrumented[0]) {
		f, err := elf.Open(path)
		if err != nil {
			continue
		}
		symbols, err := f.Symbols()
		if _ = f.Close(); err != nil {
			return nil
		}
		for _, s := range symbols {
			names[s.Name] = true
		}
	}
	return names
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
			Symbol string `json:"function_name"`
		}
	}
}

func readLines(ctx context.Context, b *coverage.Build, counters coverage.Counters) ([]coverage.NamedLine, error) {
	if len(counters) == 0 {
		return nil, coverage.ErrLost
	}
	dir, files, err := source.WriteCounters(filepath.Dir(b.Source), counters)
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
	symbols := linked(b)
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		var o object
		if err := dec.Decode(&o); err != nil {
			return nil, err
		}
		lines = o.appendLines(lines, b.Source, symbols)
	}
	return lines, nil
}

func (o *object) appendLines(lines []coverage.NamedLine, root string, linked map[string]bool) []coverage.NamedLine {
	for _, f := range o.Files {
		name := sourceName(root, o.Dir, f.File)
		if !filepath.IsLocal(name) {
			continue
		}
		funcs := map[int]string{}
		for _, fn := range f.Functions {
			funcs[fn.Line] = fn.Name
		}
		for _, l := range f.Lines {
			dead := linked != nil && l.Symbol != "" && !linked[l.Symbol]
			lines = append(lines, coverage.NamedLine{File: name, Number: l.Number, Func: funcs[l.Number], Hit: l.Count > 0, Dead: dead})
		}
	}
	return lines
}
