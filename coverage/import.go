package coverage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// An Import is coverage that another tool measured, such as that of a project's own tests.
type Import struct {
	Lines   Set      // indexes [Tally.Lines]
	Skipped []string // the files that it names and the program does not have
}

// Errors of an import that does not describe the program.
var (
	ErrNoSuchSource = errors.New("it names no source file of the program")
	ErrOtherSource  = errors.New("it was measured on other source")
)

// AddImport counts an import as one more agent. The figures of the probes stay as they are,
// apart from the lines that they share with it.
func (t *Tally) AddImport(name string, in Import) error {
	if err := probe.CheckAgent(name); err != nil {
		return err
	}
	if _, taken := t.imports[name]; taken || slices.ContainsFunc(t.Credits, func(c probe.Credit) bool { return c.Agent == name }) {
		return fmt.Errorf("there is already an agent named %q; choose another name", name)
	}
	t.imports[name] = in
	return nil
}

// MatchFiles pairs the names in another tool's report with the known ones, which are relative
// to the source. It returns the index in known for each reported name that has one, and the
// other names in order. Having no pair is [ErrNoSuchSource].
//
// A report puts a root before its names, such as a module's path or a folder on another
// machine. The root that explains the most names is taken, so that app/cmd/other/main.go is
// not mistaken for the main.go of app. A merged report may have several equally good roots.
func MatchFiles(reported, known []string) (index map[string]int, skipped []string, err error) {
	reported = slices.Compact(slices.Sorted(slices.Values(reported)))
	if len(reported) == 0 {
		return nil, nil, fmt.Errorf("%w, nor any other", ErrNoSuchSource)
	}
	byRoot := pairsByRoot(reported, known)
	roots := slices.SortedFunc(maps.Keys(byRoot), func(a, b string) int {
		return cmp.Or(len(byRoot[b])-len(byRoot[a]), len(a)-len(b), cmp.Compare(a, b))
	})
	index = map[string]int{}
	for i, root := range roots {
		nested := slices.ContainsFunc(roots[:i], func(outer string) bool { return outer != "" && strings.HasPrefix(root, outer) })
		// One name alone is too little to go by: many projects have a main.go.
		if n := len(byRoot[root]); i == 0 || n > 1 && n == len(byRoot[roots[0]]) && !nested {
			maps.Copy(index, byRoot[root])
		}
	}
	for _, name := range reported {
		// A report that was made in a subfolder has names that are shorter than ours.
		if len(roots) == 0 {
			if longer := endingIn(known, path.Clean(name)); len(longer) == 1 {
				index[name] = longer[0]
			}
		}
		if _, ok := index[name]; !ok {
			skipped = append(skipped, name)
		}
	}
	if len(index) == 0 {
		return nil, nil, fmt.Errorf("%w; its first file is %q", ErrNoSuchSource, show.Clip(reported[0], 200))
	}
	return index, skipped, nil
}

// pairsByRoot returns, for each root that turns a known name into a reported one, all the
// pairs that it makes.
func pairsByRoot(reported, known []string) map[string]map[string]int {
	indexOf := map[string]int{}
	for i, name := range known {
		indexOf[name] = i
	}
	byRoot := map[string]map[string]int{}
	for _, name := range reported {
		whole := path.Clean(strings.ReplaceAll(name, `\`, "/"))
		for rest, more := whole, true; more; _, rest, more = strings.Cut(rest, "/") {
			if i, ok := indexOf[rest]; ok {
				root := strings.TrimSuffix(whole, rest)
				if byRoot[root] == nil {
					byRoot[root] = map[string]int{}
				}
				byRoot[root][name] = i
			}
		}
	}
	return byRoot
}

// endingIn returns the indexes of the paths whose last elements are those of end.
func endingIn(paths []string, end string) (indexes []int) {
	for i, name := range paths {
		if strings.HasSuffix(name, "/"+end) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// ranges returns lines as pairs of a first and a last number, by file. Only an executable line
// ends a range, so one may span comments and blank lines.
func (t *Tally) ranges(lines, without Set) map[string][][2]int {
	byFile, previous := map[string][][2]int{}, 0
	for i := range lines.All() {
		if without.Has(i) {
			continue
		}
		name, number := t.Map.Files[t.Lines[i].File], t.Lines[i].Number
		if list := byFile[name]; len(list) > 0 && i == previous+1 {
			list[len(list)-1][1] = number
		} else {
			byFile[name] = append(list, [2]int{number, number})
		}
		previous = i
	}
	return byFile
}
