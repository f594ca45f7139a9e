package explore

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// mostSamples is how many samples a search starts from.
const mostSamples = 100

// ReadSamples picks samples from files, and from folders of any size. It takes each ending in
// turn, and of each the smallest, the largest that fits a probe, and sizes between. Of a
// larger text it takes the first lines. A path that gives none is an error.
func ReadSamples(paths []string) (samples []Sample, err error) {
	for _, root := range paths {
		names, err := sampleFiles(root)
		if err != nil {
			return nil, err
		}
		had, seen := len(samples), map[string]bool{}
		for i := 0; i < len(names) && len(samples)-had < max(mostSamples/len(paths), 1); i++ {
			f, err := os.Open(names[i])
			if err != nil {
				return nil, err
			}
			data, err := usablePart(f)
			if f.Close(); err != nil {
				return nil, err
			}
			if data != "" && !seen[data] {
				seen[data], samples = true, append(samples, Sample{filepath.Base(names[i]), data})
			}
		}
		if len(samples) == had {
			return nil, fmt.Errorf("%s has no sample to use: that is a text, or a binary file of at most %d bytes", root, input.MaxDataBytes)
		}
	}
	return samples, nil
}

// sampleFiles lists the files at a path, the likeliest to be of use first.
func sampleFiles(root string) (names []string, err error) {
	sizes, byEnding := map[string]int64{}, map[string][]string{}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if d.IsDir() && name != root && strings.HasPrefix(d.Name(), ".") {
			return fs.SkipDir
		}
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			ending := strings.ToLower(filepath.Ext(name))
			sizes[name], byEnding[ending], names = info.Size(), append(byEnding[ending], name), append(names, name)
		}
		return nil
	})
	// A file's turn is its place among those of its ending, in an order that spreads the sizes.
	turn := map[string]int{}
	for _, alike := range byEnding {
		slices.SortStableFunc(alike, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
		fit, _ := slices.BinarySearchFunc(alike, input.MaxDataBytes+1, func(name string, size int64) int { return cmp.Compare(sizes[name], size) })
		stride := fit/mostSamples + 1
		for i, name := range alike {
			if turn[name] = i; i < fit {
				turn[name] = min(i, fit-1-i)/stride + i%stride*mostSamples
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return turn[a] - turn[b] })
	return names, err
}

// usablePart returns a file, or the first lines of one that is too large for a probe. It is
// empty for a large binary file, whose start is of no use.
func usablePart(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, input.MaxDataBytes+1))
	if len(data) <= input.MaxDataBytes {
		return string(data), err
	}
	start := string(data[:input.MaxDataBytes])
	if text.IsBinary(start) {
		return "", err
	}
	return start[:strings.LastIndexByte(start, '\n')+1], err
}
