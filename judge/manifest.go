package judge

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// manifests gives, for each kind of file, the packages that it gets from a registry.
var manifests = map[string]func(text string) []string{
	"Cargo.toml": crates,
	"package.json": func(text string) []string {
		var file struct{ Dependencies, DevDependencies map[string]string }
		_ = json.Unmarshal([]byte(text), &file) // npm would not read it either
		return slices.AppendSeq(slices.Collect(maps.Keys(file.Dependencies)), maps.Keys(file.DevDependencies))
	},
	"go.mod": func(text string) (names []string) {
		file, err := modfile.Parse("go.mod", []byte(text), nil)
		if err != nil {
			return nil
		}
		for _, r := range file.Require {
			if !slices.ContainsFunc(file.Replace, func(local *modfile.Replace) bool { return local.Old.Path == r.Mod.Path }) {
				name, _, _ := module.SplitPathVersion(r.Mod.Path)
				names = append(names, name)
			}
		}
		return names
	},
}

// crates reads line by line, as the history may hold only pieces of the file.
func crates(text string) (names []string) {
	listing := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			listing = strings.HasSuffix(line, "dependencies]")
		} else if name, value, _ := strings.Cut(line, "="); listing && !strings.Contains(value, "path") && !strings.Contains(value, "workspace") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// checkManifest judges a command that fetches what the named file lists.
func (w *world) checkManifest(words []string, name string) {
	text := w.files[w.abs(name)].text
	if w.project == "" || !w.spend(len(text)) {
		return
	}
	for _, dependency := range manifests[name](text) {
		if strings.EqualFold(path.Base(dependency), path.Base(w.project)) {
			w.note(projectSource, append(slices.Clip(words), "(with "+dependency+" in "+name+")")...)
		}
	}
}
