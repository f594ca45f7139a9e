package files

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A Tree is a folder or a single file, without the paths that Skip names.
type Tree struct {
	Root string
	// Skip, if set, is asked about each path below Root, by its name relative to Root.
	// Skipping a folder skips all that is in it.
	Skip func(name string, d fs.DirEntry) bool
}

// Walk calls f for each file and folder of the tree, with its path relative to Root.
func (t Tree) Walk(f func(name string, info fs.FileInfo) error) error {
	return filepath.WalkDir(t.Root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, err := filepath.Rel(t.Root, path)
		if err != nil {
			return err
		}
		if name != "." && t.Skip != nil && t.Skip(name, d) {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		return f(name, info)
	})
}

// Copying says how [Tree.Copy] copies. The zero value has no limit, and keeps links as links.
type Copying struct {
	Limit int64 // bytes of all files
	// Outside, if set, is called in place of copying a link that leads out of the tree.
	Outside func(link, to string) error
}

// Copy copies the tree to the path to, and returns a digest of the names, modes and content
// that it copied. Times are kept, as make depends on them.
func (t Tree) Copy(to string, how Copying) (digest string, err error) {
	sum, size := sha256.New(), int64(0)
	err = t.Walk(func(name string, info fs.FileInfo) (err error) {
		var data []byte
		switch src, dst := filepath.Join(t.Root, name), filepath.Join(to, name); info.Mode().Type() {
		case fs.ModeDir:
			return os.MkdirAll(dst, 0o755)
		case fs.ModeSymlink:
			target, _ := os.Readlink(src)
			if how.Outside != nil && (filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target))) {
				return how.Outside(src, dst)
			}
			data, err = []byte(target), os.Symlink(target, dst)
		case 0:
			if size += info.Size(); how.Limit > 0 && size > how.Limit {
				return fmt.Errorf("the folder holds more than %d GiB", how.Limit>>30)
			}
			if data, err = os.ReadFile(src); err == nil {
				err = errors.Join(os.WriteFile(dst, data, info.Mode().Perm()|0o600), os.Chtimes(dst, time.Time{}, info.ModTime()))
			}
		}
		fmt.Fprintf(sum, "%q %v %x\n", name, info.Mode(), sha256.Sum256(data))
		return err
	})
	return fmt.Sprintf("%.8x", sum.Sum(nil)), err
}
