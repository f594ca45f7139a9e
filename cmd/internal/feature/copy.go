package feature

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/probe/files"
)

// notSource reports whether a path is version control, a cache, an installed
// environment or a file of keys. Agents get none of those, and patches lack them.
func notSource(root, name string, d fs.DirEntry) bool {
	path := filepath.Join(root, name)
	return slices.Contains([]string{".git", ".hg", ".jj", ".svn", "node_modules", "__pycache__", ".env", ".envrc"}, d.Name()) ||
		strings.HasPrefix(d.Name(), ".env.") || d.IsDir() && (files.Exists(path, "pyvenv.cfg") || files.Exists(path, "CACHEDIR.TAG"))
}

// CopyRepo copies a working tree, with its uncommitted files, but for the given paths.
func CopyRepo(from, to string, without ...string) error {
	_, err := agent.CopyTree(from, to, func(name string, d fs.DirEntry) bool {
		return notSource(from, name, d) || slices.Contains(without, filepath.Join(from, name))
	})
	return err
}

// overlay makes the named files in the folder to as they are in from, and returns
// those that were not.
func overlay(from, to string, names []string) (changed []string, err error) {
	for _, name := range names {
		want, err := agent.ReadFile(from, name)
		if errors.Is(err, fs.ErrNotExist) {
			changed, err = append(changed, name), agent.RemoveFile(to, name)
		} else if got, unread := agent.ReadFile(to, name); err == nil && (unread != nil || !bytes.Equal(got, want)) {
			changed, err = append(changed, name), agent.WriteFile(to, name, want)
		}
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}
