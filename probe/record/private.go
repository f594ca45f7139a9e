package record

import (
	"maps"
	"path/filepath"
	"slices"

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
