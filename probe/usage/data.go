package usage

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// DataFiles returns the files of a source tree, outside its tests, whose endings are
// wanted: the two smallest for each, such as a program's own fonts or themes.
func DataFiles(tree fs.FS, wanted func(ending string) bool) (names []string) {
	sizes, byEnding := map[string]int64{}, map[string][]string{}
	_ = fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		if testPath.MatchString(d.Name()) || strings.Contains(strings.ToLower(d.Name()), "test") {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if info, err := d.Info(); err == nil && d.Type().IsRegular() && info.Size() > 0 && wanted(path.Ext(name)) {
			sizes[name], byEnding[path.Ext(name)] = info.Size(), append(byEnding[path.Ext(name)], name)
		}
		return nil
	})
	for _, files := range byEnding {
		slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
		names = append(names, files[:min(2, len(files))]...)
	}
	slices.Sort(names)
	return names
}
