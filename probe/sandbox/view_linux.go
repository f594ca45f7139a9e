package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/files"
)

// A layer covers a path of the machine: with a file or folder, or with nothing.
type layer struct {
	path     string
	from     string // empty for nothing
	writable bool
	tree     int // a detached mount of from
}

// layers returns what makes the view that c asks for, in the order of mounting.
func (c config) layers() []*layer {
	var layers []*layer
	if c.Read != nil {
		top, _ := os.ReadDir("/")
		for _, entry := range top {
			path := "/" + entry.Name()
			if entry.Type()&fs.ModeSymlink == 0 && !slices.Contains([]string{"/dev", "/proc", "/sys"}, path) && !slices.Contains(c.Read, path) {
				layers = append(layers, &layer{path: path})
			}
		}
	}
	if c.Temp != "" {
		layers = append(layers, &layer{path: "/tmp", from: c.Temp, writable: true})
	}
	for _, path := range slices.Concat(c.Read, c.Helper.Read) {
		layers = append(layers, &layer{path: path, from: path})
	}
	for _, path := range slices.Concat(c.Write, c.Helper.Write, c.Helper.Share) {
		layers = append(layers, &layer{path: path, from: path, writable: true})
	}
	for _, path := range c.Hide {
		layers = append(layers, &layer{path: path})
	}
	slices.SortStableFunc(layers, func(a, b *layer) int { return len(a.path) - len(b.path) })
	return layers
}

// detach takes hold of what the layer shows, before anything covers that.
func (l *layer) detach() (err error) {
	if l.from == "" {
		return nil
	}
	if l.tree, err = unix.OpenTree(unix.AT_FDCWD, l.from, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE); err != nil {
		return fmt.Errorf("%s: %w", l.from, err)
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOSUID, Propagation: unix.MS_PRIVATE}
	if !l.writable {
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	return unix.MountSetattr(l.tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr)
}

// mountView mounts the detached layers, and the scratch folder.
func mountView(layers []*layer, scratch string) error {
	var covers []int // writable until the mount points below them are made
	for _, l := range layers {
		var err error
		switch info, missing := os.Stat(l.path); {
		case l.from != "":
			err = l.attach()
		case missing == nil && info.IsDir():
			if err = unix.Mount("tmpfs", l.path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0111"); err == nil {
				var fd int
				fd, err = unix.Open(l.path, unix.O_PATH|unix.O_CLOEXEC, 0)
				covers = append(covers, fd)
			}
		default:
			err = hide(l.path)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", l.path, err)
		}
	}
	err := os.MkdirAll(scratch, 0o755)
	for _, fd := range covers {
		err = errors.Join(err, unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}), unix.Close(fd))
	}
	return errors.Join(err, unix.Mount("tmpfs", scratch, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV,
		fmt.Sprintf("size=%d,nr_inodes=200000,mode=0700", maxScratch)))
}

func (l *layer) attach() error {
	defer closeFD(&l.tree)
	var from unix.Stat_t
	err := unix.Fstat(l.tree, &from)
	if _, missing := os.Stat(l.path); missing != nil && from.Mode&unix.S_IFMT == unix.S_IFDIR {
		err = errors.Join(err, os.MkdirAll(l.path, 0o755))
	} else if missing != nil {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(l.path), 0o755), os.WriteFile(l.path, nil, 0o600))
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(l.tree, "", unix.AT_FDCWD, l.path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// hide covers a path with what cannot be opened.
func hide(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, unix.ENOTDIR):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return unix.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "mode=0")
	}
	if err := bind(os.DevNull, path, 0); err != nil {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NODEV})
}

// excludeHelper gives the calling thread mounts of its own, without the helper's
// files. Landlock keeps it from the helper's own view of them in /proc.
func excludeHelper(h Helper) error {
	err := unix.Unshare(unix.CLONE_FS | unix.CLONE_NEWNS)
	if err != nil {
		return err
	}
	for _, path := range slices.Concat(h.Read, h.Write) {
		err = errors.Join(err, hide(path))
	}
	for _, path := range h.Share {
		err = errors.Join(err, unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
	}
	return err
}

// asHelper returns the rights of the helper.
func (c config) asHelper() config {
	c.Write = slices.Concat(c.Write, c.Helper.Write, c.Helper.Share)
	c.also, c.Helper = c.Helper.Read, Helper{}
	return c
}

// writable returns the folders in which programs may write.
func (c config) writable() []string {
	paths := append([]string{c.Scratch}, c.Write...)
	if c.Temp != "" {
		paths = append(paths, c.tempDir())
	}
	if c.Shell && c.Isolation == Namespaces {
		paths = append(paths, "/dev/shm")
	}
	return paths
}

// tempDir returns the path by which programs know Temp.
func (c config) tempDir() string {
	if c.Isolation == Namespaces {
		return "/tmp"
	}
	return c.Temp
}

func (c config) hidden() []string { return slices.Concat(c.Hide, c.Helper.Read, c.Helper.Write) }

// owns reports whether programs may change, or connect to, the file at a real path.
func (c config) owns(path string) bool {
	closest := func(dirs []string) (length int) {
		for _, dir := range dirs {
			if files.Within(path, dir) {
				length = max(length, len(dir))
			}
		}
		return length
	}
	return closest(append(c.writable(), c.Helper.Share...)) > closest(c.hidden())
}
