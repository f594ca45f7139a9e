package record

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/specfirst/specfirst/probe"
)

// An observer notes the state of each path just before a call first uses it.
// Its cost follows what the program touches, not the size of the folder.
type observer struct {
	call   *call
	host   *host
	args   string
	loaded int64 // bytes of content
}

type fileID struct{ dev, ino uint64 }

func idOf(info fs.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS
}

func newObserver(c *call, h *host) *observer {
	return &observer{call: c, host: h, args: strings.Join(c.Args, "\x00")}
}

// ignored reports whether a path belongs to the machine rather than the call.
func (o *observer) ignored(path string, u use) bool {
	under := func(dir string) bool { return probe.Within(path, dir) }
	switch {
	case under("/proc") || under("/sys") || under("/dev") && !under("/dev/shm") || path == o.host.Target.Path:
		return true
	case under(o.call.Dir) && o.call.Dir != "/" && (o.call.Dir != o.call.Home || u&relative != 0):
		return false
	case !slices.ContainsFunc(o.host.installed, under):
		return false
	}
	// A system file counts if the caller handed it to the program as data.
	if u&(read|write) == 0 || u&run != 0 || !mentions(o.args, path) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || info.Mode()&0o111 != 0)
}

// touch notes a use of path, which is relative to the real folder base.
func (o *observer) touch(base, path string, u use) {
	if o.call.TooLarge != "" {
		return
	}
	spelt := filepath.Join(base, path)
	if !filepath.IsAbs(path) {
		u |= relative
	}
	if o.ignored(spelt, u) {
		return
	}
	actual, ok := o.resolve(base, path, u)
	if !ok || actual != spelt && o.ignored(actual, u) {
		return
	}
	if u&relative == 0 {
		o.call.Absolute[spelt] = actual
	}
	o.note(actual, u)
}

// resolve walks a path as the kernel does, noting the links and folders on it.
func (o *observer) resolve(base, path string, u use) (actual string, ok bool) {
	names := strings.Split(path, "/")
	for links := 0; len(names) > 0; {
		name := names[0]
		names = names[1:]
		next := filepath.Join(base, name)
		if name == "" || name == "." || name == ".." {
			base = next
			continue
		}
		if probe.Within(next, "/proc") {
			return "", false
		}
		now := look(next)
		e := o.entry(next, now)
		if now.Kind != probe.Link || len(names) == 0 && u&follow == 0 {
			base = next
			if slices.Contains(names, "..") || now.Kind != probe.Folder && len(names) > 0 {
				e.Use |= needed | u&relative
			}
			if now.Kind != probe.Folder && len(names) > 0 {
				return filepath.Join(append([]string{next}, names...)...), !slices.Contains(names, "..")
			}
			continue
		}
		e.Use |= needed | u&relative
		if links == 40 {
			return "", false
		}
		links++
		names = append(strings.Split(now.Data, "/"), names...)
		if filepath.IsAbs(now.Data) {
			o.call.Absolute[filepath.Clean(now.Data)] = filepath.Clean(now.Data)
			base = "/"
		}
	}
	return base, true
}

func look(path string) state {
	info, err := os.Lstat(path)
	if err != nil {
		return state{Kind: probe.Absent}
	}
	switch info.Mode().Type() {
	case 0:
		return state{Kind: probe.Plain, Mode: info.Mode().Perm(), Size: info.Size(), ModTime: info.ModTime()}
	case fs.ModeDir:
		return state{Kind: probe.Folder, Mode: info.Mode().Perm(), ModTime: info.ModTime()}
	case fs.ModeSymlink:
		target, _ := os.Readlink(path)
		return state{Kind: probe.Link, Data: target}
	}
	return state{Kind: probe.Special}
}

// entry returns the entry for a path, which is in the given state if it is new.
func (o *observer) entry(path string, now state) *entry {
	e := o.call.Files[path]
	if e != nil {
		return e
	}
	e = &entry{Before: now}
	// What is in a folder that the program made or moved was not there before.
	if parent := o.call.Files[filepath.Dir(path)]; parent != nil && (parent.Before.Kind != probe.Folder || parent.Use&move != 0) {
		e.Before = state{Kind: probe.Absent}
	}
	o.call.Files[path] = e
	if len(o.call.Files) > probe.MaxFiles {
		o.call.tooLarge("it touches more than 10000 files")
	}
	return e
}

func (o *observer) note(path string, u use) {
	e := o.entry(path, look(path))
	if u&read != 0 && e.Use&write == 0 {
		o.load(path, &e.Before)
		e.Use |= read
	}
	if fresh := u &^ e.Use; fresh&(list|move) != 0 && e.Before.Kind == probe.Folder {
		for _, child := range o.children(path) {
			if u&move != 0 {
				o.note(child, u)
			} else {
				o.note(child, u&relative)
			}
		}
	}
	e.Use |= u&^read | needed
}

func (o *observer) children(dir string) []string {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil || o.call.TooLarge != "" {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(probe.MaxFiles + 1)
	slices.Sort(names)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func (o *observer) load(path string, s *state) {
	if s.Kind != probe.Plain || s.Loaded {
		return
	}
	o.loaded += s.Size
	if o.loaded > probe.MaxFileBytes {
		o.call.tooLarge("its files have more than 64 MiB")
		return
	}
	data, err := os.ReadFile(path)
	s.Data, s.Loaded = string(data), err == nil
}

// finish notes the state of all that was written, and fills in what the caller
// handed to the program and it did not read. A file that the caller redirected
// output to is not the program's change.
func (o *observer) finish(isOutput func(fs.FileInfo) bool) {
	var written []string
	for path, e := range o.call.Files {
		if e.Use&write != 0 {
			written = append(written, path)
		}
	}
	o.fillNamed()
	o.loaded = 0
	for len(written) > 0 && o.call.TooLarge == "" {
		path := written[0]
		written = written[1:]
		e := o.entry(path, state{Kind: probe.Absent})
		if info, err := os.Lstat(path); err == nil && isOutput(info) {
			e.Use &^= write
			continue
		}
		e.After = look(path)
		o.load(path, &e.After)
		if e.Use&move == 0 || e.After.Kind != probe.Folder {
			continue
		}
		for _, child := range o.children(path) {
			o.entry(child, state{Kind: probe.Absent}).Use |= write | move | needed
			written = append(written, child)
		}
	}
}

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
	if s := &e.Before; s.Kind == probe.Plain && !s.Loaded && !hidden && s.Size <= f.bytes && (e.Named || s.Mode&0o044 != 0) {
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
