package record

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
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
	under := func(dir string) bool { return files.Within(path, dir) }
	switch {
	case under("/proc") || under("/sys") || under("/dev") && !under("/dev/shm") || o.excluded(path):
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

// excluded reports whether a path is the program itself, or is specfirst's own.
func (o *observer) excluded(path string) bool {
	return path == o.host.Target.Path || slices.ContainsFunc(o.host.Target.Excluded, func(own string) bool { return files.Within(path, own) })
}

var codeName = regexp.MustCompile(`\.(py[cw]?|[cm]?js|ts|rb|p[lm]|(ba|z)?sh|lua|php|tcl|awk|so|node|jar|class)$|/(__pycache__|node_modules)(/|$)`)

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
	// An interpreter finds a module by an absolute path that nobody gave it.
	if o.host.script && u&relative == 0 && codeName.MatchString(actual) && !strings.Contains(o.args, filepath.Base(actual)) {
		o.call.Files[actual].Code = true
	}
}

// dropModules forgets the code that lies with a script target. It is part of the program,
// which finds it where it is installed, and a candidate must not find it in a probe.
func (o *observer) dropModules() {
	home := filepath.Dir(realPath(o.host.Target.Path))
	if filepath.Base(home) == "bin" {
		home = filepath.Dir(home)
	}
	var modules []string
	for path, e := range o.call.Files {
		if e.Code && files.Within(path, home) {
			modules = append(modules, path)
		}
	}
	for _, path := range modules {
		delete(o.call.Files, path)
	}
	maps.DeleteFunc(o.call.Absolute, func(_, actual string) bool { return o.call.Files[actual] == nil && slices.Contains(modules, actual) })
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
		if files.Within(next, "/proc") {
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
		s := state{Kind: probe.Plain, Mode: info.Mode() & probe.ModeBits, Size: info.Size(), ModTime: info.ModTime()}
		if s.Links = int(info.Sys().(*syscall.Stat_t).Nlink); s.Links > 1 {
			s.Inode = [2]uint64{idOf(info).dev, idOf(info).ino}
		}
		return s
	case fs.ModeDir:
		return state{Kind: probe.Folder, Mode: info.Mode() & probe.ModeBits, ModTime: info.ModTime()}
	case fs.ModeSymlink:
		target, _ := os.Readlink(path)
		return state{Kind: probe.Link, Data: target, ModTime: info.ModTime()}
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
	return slices.DeleteFunc(names, func(path string) bool { return path != o.host.Target.Path && o.excluded(path) })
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
	defer o.dropModules()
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
