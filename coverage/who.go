package coverage

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// ErrWhichFile means that a name fits no source file, or several.
var ErrWhichFile = errors.New("name exactly one")

// Who returns the credits of the probes that execute a line, and the names of the imports
// that do. The file may be named by the end of its path.
func (t *Tally) Who(file string, number int) (credits []probe.Credit, imports []string, err error) {
	index, err := t.Map.findFile(file)
	if err != nil {
		return nil, nil, err
	}
	line, executable := t.indexOf(Line{index, number})
	if !executable {
		return nil, nil, fmt.Errorf("%s:%d is not an executable line", t.Map.Files[index], number)
	}
	var blocks Set
	for b, lines := range t.linesOf {
		if slices.Contains(lines, line) {
			blocks.Add(b)
		}
	}
	credits = slices.DeleteFunc(slices.Clone(t.Credits), func(c probe.Credit) bool {
		return blocks.Without(t.Runs[c.ID].Blocks) == blocks.Len()
	})
	imports = slices.DeleteFunc(slices.Sorted(maps.Keys(t.imports)), func(name string) bool { return !t.imports[name].Lines.Has(line) })
	return credits, imports, nil
}

// findFile returns the index of the one file that a user means.
func (m *Map) findFile(file string) (int, error) {
	index := slices.Index(m.Files, file)
	if index >= 0 {
		return index, nil
	}
	var matches []string
	for i, name := range m.Files {
		if strings.HasSuffix(name, "/"+file) || strings.HasSuffix(file, "/"+name) {
			index, matches = i, append(matches, name)
		}
	}
	if len(matches) != 1 {
		return 0, fmt.Errorf("%d source files match %q %v; %w", len(matches), file, matches, ErrWhichFile)
	}
	return index, nil
}
