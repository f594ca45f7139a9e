package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
)

var errTooLarge = errors.New("too large")

// A tree is the state of all that a job can write, by scratch path.
type tree map[string]node

// A node is a file as it is on the disk.
type node struct {
	probe.File
	id                          fileID
	linked                      bool // it has several names
	accessed, modified, changed unix.Timespec
}

func emptyTree() tree {
	t := tree{}
	for _, area := range probe.Areas {
		t[area] = node{File: probe.File{Path: area, Kind: probe.Folder, Mode: probe.FolderMode}}
	}
	return t
}

// isEmpty reports whether the tree has nothing but the areas, as they were made.
func (t tree) isEmpty() bool {
	return maps.EqualFunc(t, emptyTree(), func(a, b node) bool { return a.File == b.File })
}

// A reader takes one snapshot.
type reader struct {
	*scratch
	tree tree
	room int64 // bytes
}

// snapshot reads the scratch folder, in which nothing may be running.
func (s *scratch) snapshot() (tree, error) {
	r := reader{s, tree{}, 2 * probe.MaxFileBytes}
	err := r.readNames(s.root, func(name string) error {
		switch full := s.root + "/" + name; {
		case slices.Contains(probe.Areas, name):
			return r.read(full, name)
		case name == probe.Shared && s.traced:
			return r.readFolder(full, name)
		case name != stdinName || !s.hasStdin:
			return r.read(full, probe.Above+"/"+name)
		}
		return nil
	})
	for inner, up := s.root, probe.Above; inner != s.base && err == nil; inner = path.Dir(inner) {
		up += "/" + probe.Above
		err = r.readNames(path.Dir(inner), func(name string) error {
			if full := path.Dir(inner) + "/" + name; full != inner && (full != s.base+"/"+counterDir || !s.measured) {
				return r.read(full, up+"/"+name)
			}
			return nil
		})
	}
	return r.tree, err
}

// open leaves the access time of a file as it is, since a program may show it.
func open(path string, flags int) (*os.File, error) {
	fd, err := unix.Open(path, flags|unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOATIME|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func (r *reader) readNames(dir string, each func(name string) error) error {
	f, err := open(dir, unix.O_DIRECTORY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	names, err := f.Readdirnames(0)
	_ = f.Close()
	for i := 0; i < len(names) && err == nil; i++ {
		err = each(names[i])
	}
	return err
}

func (r *reader) readFolder(full, name string) error {
	return r.readNames(full, func(child string) error { return r.read(full+"/"+child, name+"/"+child) })
}

func (r *reader) read(full, name string) error {
	info, err := os.Lstat(full)
	if err != nil {
		return err
	}
	r.room -= info.Size()
	if r.room < 0 || len(r.tree) > 2*probe.MaxFiles {
		return errTooLarge
	}
	stat, mode := info.Sys().(*syscall.Stat_t), info.Mode()&probe.ModeBits
	n := node{
		File: probe.File{Path: name, Kind: probe.Special}, id: fileID{stat.Dev, stat.Ino},
		accessed: unix.Timespec(stat.Atim), modified: unix.Timespec(stat.Mtim), changed: unix.Timespec(stat.Ctim),
	}
	switch {
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(full)
		if err != nil {
			return err
		}
		// Reading a link may date it as accessed, and no flag prevents that.
		_ = unix.UtimesNanoAt(unix.AT_FDCWD, full, []unix.Timespec{n.accessed, n.modified}, unix.AT_SYMLINK_NOFOLLOW)
		n.Kind, n.Data = probe.Link, r.text(target)
		n.restat(full)
	case info.Mode().IsRegular():
		undo := allow(full, mode, 0o400)
		data, err := readFile(full, info.Size())
		if undo() {
			n.restat(full)
		}
		if err != nil {
			return err
		}
		n.Kind, n.Mode, n.Data, n.linked = probe.Plain, mode, r.text(string(data)), stat.Nlink > 1
	case info.IsDir():
		undo := allow(full, mode, 0o500)
		err := r.readFolder(full, name)
		if undo() {
			n.restat(full)
		}
		if err != nil {
			return err
		}
		n.Kind, n.Mode = probe.Folder, mode
	}
	r.tree[name] = n
	return nil
}

// restat notes the change time that our own look at the file has given it.
func (n *node) restat(full string) {
	var stat unix.Stat_t
	if unix.Lstat(full, &stat) == nil {
		n.changed = stat.Ctim
	}
}

func readFile(path string, size int64) ([]byte, error) {
	f, err := open(path, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, size)
	_, err = io.ReadFull(f, data)
	return data, err
}

// allow gives the owner the needed permissions until undo is called, which reports
// whether there was anything to give.
func allow(path string, mode, needed fs.FileMode) (undo func() bool) {
	if mode&needed == needed {
		return func() bool { return false }
	}
	_ = os.Chmod(path, mode|needed)
	return func() bool { return os.Chmod(path, mode) == nil }
}
