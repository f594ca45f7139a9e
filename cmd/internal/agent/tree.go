package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/specfirst/specfirst/probe/sandbox"
)

// maxTree is the most that an agent's work may hold.
const maxTree = 1 << 30

// errTooLarge means that an agent's work is too large to copy.
var errTooLarge = errors.New("the folder holds more than 1 GiB")

// CopyTree replaces the folder to by a copy of from, and returns a digest of what
// it copied. Links stay links, so it copies nothing that an agent could not read.
func CopyTree(from, to string, skip func(name string, d fs.DirEntry) bool) (digest string, err error) {
	if err := sandbox.RemoveAll(to); err != nil {
		return "", err
	}
	sum, size := sha256.New(), int64(0)
	err = filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		name, _ := filepath.Rel(from, path)
		if err == nil && name != "." && skip != nil && skip(name, d) {
			return Skip(d)
		}
		info, infoErr := os.Lstat(path)
		if err := errors.Join(err, infoErr); err != nil {
			return err
		}
		var data []byte
		switch dst := filepath.Join(to, name); info.Mode().Type() {
		case fs.ModeDir:
			return os.MkdirAll(dst, 0o755)
		case fs.ModeSymlink:
			target, _ := os.Readlink(path)
			data, err = []byte(target), os.Symlink(target, dst)
		case 0:
			size += info.Size()
			if size > maxTree {
				return errTooLarge
			}
			if data, err = os.ReadFile(path); err == nil {
				err = os.WriteFile(dst, data, info.Mode().Perm()|0o600)
			}
		}
		fmt.Fprintf(sum, "%q %v %x\n", name, info.Mode(), sha256.Sum256(data))
		return err
	})
	return fmt.Sprintf("%.8x", sum.Sum(nil)), err
}

// Skip returns what makes a walk pass over a file or a folder.
func Skip(d fs.DirEntry) error {
	if d.IsDir() {
		return fs.SkipDir
	}
	return nil
}
