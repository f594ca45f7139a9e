// Package source copies and builds a program's source tree for the toolchains.
//
// A toolchain never builds in the user's folder. It makes a copy with [Copy] or [Mirror],
// and runs its tools there with a [Runner]. [Digest] tells whether the source has changed.
package source

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/specfirst/specfirst/probe/files"
)

// skipped reports whether a path is no part of the source: version control,
// what an earlier build left, or an evidence folder.
func skipped(path string, d fs.DirEntry) bool {
	if !d.IsDir() {
		return slices.Contains([]string{".o", ".lo", ".gcno", ".gcda", ".profraw"}, filepath.Ext(path)) || d.Name() == ".git"
	}
	return slices.Contains([]string{".git", ".hg", ".jj", ".svn", "node_modules", "__pycache__"}, d.Name()) || files.Exists(path, "pyvenv.cfg") || files.Exists(path, "meson-private") ||
		files.Exists(path, "CACHEDIR.TAG") || files.Exists(path, "CMakeCache.txt") && !files.Exists(path, "CMakeLists.txt") ||
		files.Exists(path, "target.json") && files.Exists(path, ".gitattributes")
}

// Tree returns the source below root.
func Tree(root string) files.Tree {
	return files.Tree{Root: root, Skip: func(name string, d fs.DirEntry) bool { return skipped(filepath.Join(root, name), d) }}
}

// Digest returns a hash of the source below root, or of the file root.
func Digest(root string) (string, error) {
	sum := sha256.New()
	err := Tree(root).Walk(func(name string, info fs.FileInfo) error {
		if !info.Mode().IsRegular() {
			return nil
		}
		if name != "." {
			fmt.Fprintf(sum, "%q %d\n", name, info.Size())
		}
		f, err := os.Open(filepath.Join(root, name))
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(sum, f)
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)), err
}

// Copy copies the source below from, or the file from, to the path to. Times are
// kept, as make depends on them. A link that leads out of the tree is replaced by
// what it leads to, so that a build cannot write through it.
func Copy(from, to string) error { return copyTree(from, to, 8) }

func copyTree(from, to string, depth int) error {
	_, err := Tree(from).Copy(to, files.Copying{Outside: func(link, to string) error {
		if actual, err := filepath.EvalSymlinks(link); err == nil && depth > 0 && !files.Within(from, actual) {
			return copyTree(actual, to, depth-1)
		}
		return nil
	}})
	return err
}

// mostNeighbours limits the links that stand in for the entries of one folder.
const mostNeighbours = 1000

// Mirror copies the tree at root to somewhere below dir, and returns where.
// Links stand in for the tree's neighbours, so that a dependency at "../lib" is
// still found. It suits only tools that write nothing to a dependency.
// The parts are neighbours that are copied too.
func Mirror(root, dir string, parts ...string) (string, error) {
	mirror := filepath.Join(dir, root)
	for _, part := range parts {
		// One that holds root is left to links. One that an earlier mirror has linked stays so.
		if actual, err := files.FuturePath(filepath.Join(dir, part)); err == nil && files.Within(actual, dir) && !files.Within(root, part) {
			if err := Sync(part, actual, nil); err != nil {
				return "", err
			}
		}
	}
	if err := Sync(root, mirror, nil); err != nil {
		return "", err
	}
	for parent, level := filepath.Dir(root), 0; level < 4 && parent != "/"; parent, level = filepath.Dir(parent), level+1 {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries[:min(len(entries), mostNeighbours)] {
			if entry.IsDir() {
				// This fails for the folder that leads to the copy, as it should.
				_ = os.Symlink(filepath.Join(parent, entry.Name()), filepath.Join(dir, parent, entry.Name()))
			}
		}
	}
	return mirror, nil
}

// WithFiles calls f while some files below dir have other contents. Afterwards they have their
// own again, with a new time, so that the next build takes them up.
func WithFiles(dir string, replaced map[string][]byte, f func() error) (err error) {
	for name, data := range replaced {
		path := filepath.Join(dir, name)
		old, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		defer func() { _ = os.WriteFile(path, old, 0o600) }()
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	return f()
}

// Find returns the paths of the source files below dir whose names there are wanted.
func Find(dir string, wanted func(name string) bool) (paths []string) {
	_ = Tree(dir).Walk(func(name string, info fs.FileInfo) error { // a folder that is missing has none
		if info.Mode().IsRegular() && wanted(name) {
			paths = append(paths, filepath.Join(dir, name))
		}
		return nil
	})
	return paths
}
