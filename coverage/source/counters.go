package source

import (
	"errors"
	"os"
	"path/filepath"
)

// WriteCounters writes counter files to a new temporary folder.
func WriteCounters(counters map[string][]byte) (dir string, paths []string, err error) {
	if dir, err = os.MkdirTemp("", "specfirst-counters"); err != nil {
		return "", nil, err
	}
	for name, data := range counters {
		path := filepath.Join(dir, name)
		paths = append(paths, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	}
	return dir, paths, err
}
