package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether the clean path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// RealPath returns the absolute path, free of links, of a file that exists.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// FuturePath is [RealPath] for a file that need not exist yet.
func FuturePath(path string) (string, error) {
	actual, err := RealPath(path)
	if path = filepath.Clean(path); errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path) {
		parent, err := FuturePath(filepath.Dir(path))
		return filepath.Join(parent, filepath.Base(path)), err
	}
	return actual, err
}

// Exists reports whether there is a file at the joined path.
func Exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}
