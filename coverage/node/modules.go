package node

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/coverage/source"
)

var (
	relativeImport = regexp.MustCompile(`\b(?:require\s*\(|import\s*\(?|from)\s*["'](\.\.?(?:/[^"'\n]*)?)["']`)
	computedImport = regexp.MustCompile("\\b(?:require|import)\\(\\s*(?:[^\\s\"')]|[\"'][^\"']*[\"']\\s*\\+)")
	isSideFile     = regexp.MustCompile(`(^|/)(tests?|__tests__|examples?|docs?)/|\.(min|test|spec|config)\.`).MatchString
)

// closure returns a script, and the files that it loads by relative paths. With wide, a file
// that computes such a path is taken to load all the scripts below its folder.
func closure(script string, wide bool) []string {
	return source.Closure(script, func(file string) (used []string) {
		data, _ := os.ReadFile(file)
		for _, m := range relativeImport.FindAllSubmatch(data, -1) {
			if path := resolve(filepath.Join(filepath.Dir(file), string(m[1]))); path != "" && !strings.Contains(string(m[1]), "node_modules") {
				used = append(used, path)
			}
		}
		if wide && computedImport.Match(data) {
			used = append(used, source.Find(filepath.Dir(file), func(name string) bool {
				return slices.Contains(endings, filepath.Ext(name)) && !isSideFile(name)
			})...)
		}
		return used
	})
}

// resolve returns the file that Node loads for a path, or "".
func resolve(path string) string {
	m, _ := readManifest(path)
	main := filepath.Join(path, m.Main)
	for _, file := range []string{path, path + ".js", path + ".json", main, main + ".js", main + "/index.js"} {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return ""
}
