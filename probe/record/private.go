package record

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/specfirst/specfirst/probe"
)

// privateRoots returns the state that the calls pass to each other: each file
// that one made and a later one read, or the highest folder made around it in
// which the user did nothing. What was once the user's is never private.
func privateRoots(calls []*call) []string {
	made, shared, users := map[string]state{}, map[string]bool{}, map[string]bool{}
	mark := func(path string) {
		for ; path != "/" && !users[path]; path = filepath.Dir(path) {
			users[path] = true
		}
	}
	for i, c := range calls {
		mark(c.Dir)
		for path, e := range c.Files {
			left, ours := made[path]
			switch {
			case ours && left.same(e.Before):
				shared[path] = shared[path] || e.Use&read != 0 && left.Kind == probe.Plain
			case e.Before.Kind != probe.Absent && !e.makes():
				mark(path)
				delete(made, path)
				ours = false
			}
			if e.Use&write != 0 && (ours || e.Before.Kind == probe.Absent || e.makes() || i == 0 && e.Use&read == 0 && e.After.Kind == probe.Plain) {
				made[path] = e.After
			}
		}
	}
	roots := map[string]bool{}
	for path, read := range shared {
		for dir := filepath.Dir(path); read && made[dir].Kind == probe.Folder && !users[dir]; dir = filepath.Dir(dir) {
			path = dir
		}
		if read && !users[path] {
			roots[path] = true
		}
	}
	return slices.Sorted(maps.Keys(roots))
}

// isShown reports whether root is output for the user, though a later call reads it:
// an argument names it, and it is text with nothing hidden.
func isShown(root string, calls []*call) bool {
	named := false
	for _, c := range calls {
		for _, arg := range c.Args {
			_, value, _ := strings.Cut(arg, "=")
			for _, name := range []string{arg, value} {
				path := filepath.Join(c.Dir, name)
				if filepath.IsAbs(name) {
					path = c.Absolute[filepath.Clean(name)]
				}
				named = named || path != "" && (probe.Within(path, root) || probe.Within(root, path) && !probe.Within(c.Dir, path))
			}
		}
		for path, e := range c.Files {
			hidden := strings.Contains(strings.TrimPrefix(path, filepath.Dir(root)), "/.")
			if e.Use&write != 0 && probe.Within(path, root) && (hidden || !utf8.ValidString(e.After.Data) || strings.ContainsRune(e.After.Data, 0)) {
				return false
			}
		}
	}
	return named
}
