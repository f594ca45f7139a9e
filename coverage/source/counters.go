package source

import (
	"errors"
	"os"
	"path/filepath"
)

// WriteCounters writes counter files to a new folder in parent. That should be the build's own
// folder, which is all that a tool sees under a [Confiner].
func WriteCounters(parent string, counters map[string][]byte) (dir string, paths []string, err error) {
	if dir, err = os.MkdirTemp(parent, "counters"); err != nil {
		return "", nil, err
	}
	for name, data := range counters {
		path := filepath.Join(dir, name)
		paths = append(paths, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	}
	return dir, paths, err
}
