package agent

import (
	"io/fs"

	"github.com/specfirst/specfirst/probe/files"
)

// maxTree is the most that an agent's work may hold.
const maxTree = 1 << 30

// CopyTree replaces the folder to by a copy of from, and returns a digest of what
// it copied. Links stay links, so it copies nothing that an agent could not read.
func CopyTree(from, to string, skip func(name string, d fs.DirEntry) bool) (digest string, err error) {
	if err := files.RemoveAll(to); err != nil {
		return "", err
	}
	return files.Tree{Root: from, Skip: skip}.Copy(to, files.Copying{Limit: maxTree})
}

// Skip returns what makes a walk pass over a file or a folder.
func Skip(d fs.DirEntry) error {
	if d.IsDir() {
		return fs.SkipDir
	}
	return nil
}
