package target

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

const targetFile = "target.json"

// Read returns the target of an evidence folder.
func Read(evidence probe.Evidence) (Target, error) {
	var t Target
	file := filepath.Join(string(evidence), targetFile)
	data, err := files.Read(file, files.MaxText)
	if err != nil {
		return t, err
	}
	err = json.Unmarshal(files.Clean(data), &t)
	switch known := toolchain(t.Kind) != nil; {
	case t.Version > probe.Version:
		return t, fmt.Errorf("%s: format version %d is newer than this specfirst reads (%d); upgrade specfirst", file, t.Version, probe.Version)
	case err != nil:
		return t, fmt.Errorf("%s is damaged: %w", file, err)
	case t.Version < 1 || !known && t.Kind != Executable || t.Name != filepath.Base(t.Name) || t.Name == ".." || t.Release+t.Digest == "":
		return t, errors.New(file + " is damaged: it needs a version, a name, a kind, and a release or digest")
	}
	return t, nil
}

// Write makes t the target of an evidence folder.
func (t Target) Write(evidence probe.Evidence) error {
	dir, err := filepath.Abs(string(evidence))
	if err != nil {
		return err
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(dir)); err == nil && t.Local != "" && parent != "/" {
		if rel, err := filepath.Rel(parent, t.Local); err == nil && filepath.IsLocal(rel) {
			t.Path = rel
		}
	}
	data, err := json.MarshalIndent(t, "", "  ")
	if err != nil {
		return err
	}
	if err := evidence.Init(); err != nil {
		return err
	}
	return files.Write(filepath.Join(dir, targetFile), append(data, '\n'))
}
