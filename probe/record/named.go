package record

import (
	"path/filepath"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// fillNamed loads the files that the arguments name, and the rest of each
// named folder that the program listed: another program may read what this one
// skipped. The budget keeps that from costing the call its place.
func (o *observer) fillNamed() {
	f := filler{observer: o, files: min(2000, probe.MaxFiles-len(o.call.Files)), bytes: min(8<<20, probe.MaxFileBytes-o.loaded)}
	for _, path := range o.namedPaths() {
		e := o.call.Files[path]
		e.Named = true
		if e.Before.Kind != probe.Folder || e.Use&list != 0 {
			f.fill(path, false)
		}
	}
	// A program that fails early never opens the files that it was given, and
	// another may open them first.
	for _, arg := range o.call.Args {
		base := o.call.Dir
		if filepath.IsAbs(arg) {
			base = "/"
		}
		path := filepath.Join(base, arg)
		if s := look(path); o.call.Files[path] == nil && s.Kind == probe.Plain && s.Size <= min(1<<20, f.bytes) && f.files > 20 && !strings.HasPrefix(filepath.Base(path), ".") {
			o.touch(base, arg, follow)
			if o.call.Files[path] != nil {
				f.files -= depth(path)
				f.fill(path, false)
			}
		}
	}
}

func (o *observer) namedPaths() []string {
	var paths []string
	for _, arg := range o.call.Args {
		words := strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=<>;|&(),:", r) })
		for _, word := range append(words, arg) {
			path := filepath.Join(o.call.Dir, word)
			if filepath.IsAbs(word) {
				path = o.call.Absolute[filepath.Clean(word)]
			}
			if e := o.call.Files[path]; e != nil && word != "" && e.Before.Kind == probe.Link {
				paths = append(paths, path)
				path, _ = filepath.EvalSymlinks(path)
			}
			if o.call.Files[path] != nil && word != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

type filler struct {
	*observer
	files int
	bytes int64
}

// fill stores the tree at path. Of hidden files it keeps a few names and no
// content, as they are where settings and credentials live.
func (f *filler) fill(path string, hidden bool) {
	if f.call.Files[path] == nil {
		f.files--
		if f.files < 0 {
			return
		}
	}
	e := f.entry(path, look(path))
	e.Use |= needed
	if e.Use&write != 0 && e.Before.Kind != probe.Folder {
		return
	}
	if s := &e.Before; s.Kind == probe.Plain && !s.Loaded && !hidden && !f.excluded(path) && s.Size <= f.bytes && (e.Named || s.Mode&0o044 != 0) {
		f.bytes -= s.Size
		f.load(path, s)
	}
	if e.Before.Kind != probe.Folder {
		return
	}
	for i, child := range f.children(path) {
		if hidden && (i == 10 || look(child).Kind == probe.Folder) {
			break
		}
		f.fill(child, hidden || strings.HasPrefix(filepath.Base(child), "."))
	}
}
