package project

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe"
)

// CacheDir returns the folder that holds builds, coverage data and journals.
func CacheDir() (string, error) {
	dir := os.Getenv("SPECFIRST_CACHE")
	if dir == "" {
		parent, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set SPECFIRST_CACHE to a folder for builds", err)
		}
		dir = filepath.Join(parent, "specfirst")
	}
	if !source.Exists(dir, "CACHEDIR.TAG") {
		if err := probe.WriteFile(filepath.Join(dir, "CACHEDIR.TAG"), []byte("Signature: 8a477f597d28d172789f06886806bc55\n")); err != nil {
			return "", err
		}
	}
	return probe.RealPath(dir)
}

func saveGob(path string, v any) error {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(v); err != nil {
		return err
	}
	return probe.WriteFile(path, b.Bytes())
}

// loadGob reports whether it could read a file of the cache. What it cannot read
// is made again.
func loadGob(path string, v any) bool {
	data, err := os.ReadFile(path)
	return err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(v) == nil
}
