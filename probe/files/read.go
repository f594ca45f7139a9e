// Package files reads and writes files in the careful ways that all of specfirst shares.
package files

import (
	"fmt"
	"io"
	"os"
)

// MaxText is the limit for a file that a person writes, such as a list or an instruction.
const MaxText = 64 << 20

// Read reads a file or a pipe of at most limit bytes. So a mistaken name such as
// /dev/zero gives an error at once, and does not fill the memory.
func Read(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return data, err
}
