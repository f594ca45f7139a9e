// Package source copies and builds a program's source tree for the toolchains.
package source

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// skipped reports whether a path is no part of the source: version control,
// what an earlier build left, or an evidence folder.
func skipped(path string, d fs.DirEntry) bool {
	if !d.IsDir() {
		return slices.Contains([]string{".o", ".lo", ".gcno", ".gcda", ".profraw"}, filepath.Ext(path)) || d.Name() == ".git"
	}
	return slices.Contains([]string{".git", ".hg", ".jj", ".svn", "node_modules"}, d.Name()) ||
		Exists(path, "CACHEDIR.TAG") || Exists(path, "CMakeCache.txt") && !Exists(path, "CMakeLists.txt") ||
		Exists(path, "target.json") && Exists(path, ".gitattributes")
}

// Exists reports whether there is a file at the joined path.
func Exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// Walk calls f for each file and folder of the source below root, with its path
// relative to root.
func Walk(root string, f func(name string, info fs.FileInfo) error) error {
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path != root && skipped(path, d) {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		name, err := filepath.Rel(root, path)
		if err != nil {
			return err
		}
		return f(name, info)
	})
}

// Digest returns a hash of the source below root, or of the file root.
func Digest(root string) (string, error) {
	sum := sha256.New()
	err := Walk(root, func(name string, info fs.FileInfo) error {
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
	return Walk(from, func(name string, info fs.FileInfo) error {
		src, dst := filepath.Join(from, name), filepath.Join(to, name)
		switch info.Mode().Type() {
		case fs.ModeDir:
			return os.MkdirAll(dst, 0o755)
		case fs.ModeSymlink:
			target, err := os.Readlink(src)
			if err != nil {
				return err
			}
			if !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
				return os.Symlink(target, dst)
			}
			if actual, err := filepath.EvalSymlinks(src); err == nil && depth > 0 && !strings.HasPrefix(from+"/", strings.TrimSuffix(actual, "/")+"/") {
				return copyTree(actual, dst, depth-1)
			}
		case 0:
			data, err := os.ReadFile(src)
			if err != nil {
				return err
			}
			return errors.Join(os.WriteFile(dst, data, info.Mode().Perm()|0o600), os.Chtimes(dst, time.Time{}, info.ModTime()))
		}
		return nil
	})
}

// Mirror copies the tree at root to somewhere below dir, and returns where.
// Links stand in for the tree's neighbours, so that a dependency at "../lib" is
// still found. It suits only tools that write nothing to a dependency.
func Mirror(root, dir string) (string, error) {
	mirror := filepath.Join(dir, root)
	if err := Copy(root, mirror); err != nil {
		return "", err
	}
	for parent, level := filepath.Dir(root), 0; level < 4 && parent != "/"; parent, level = filepath.Dir(parent), level+1 {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries[:min(len(entries), 1000)] {
			if entry.IsDir() {
				// This fails for the folder that leads to the copy, as it should.
				_ = os.Symlink(filepath.Join(parent, entry.Name()), filepath.Join(dir, parent, entry.Name()))
			}
		}
	}
	return mirror, nil
}
