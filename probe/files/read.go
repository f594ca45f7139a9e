// Package files reads, writes and copies files in the careful ways that all of specfirst
// shares.
//
// Read a file that a user names with [Read], which has a limit, and pass its text through
// [Clean]. Write with [Write], which never leaves half a file:
//
//	data, err := files.Read(path, files.MaxText)
//	err = files.Write(other, files.Clean(data))
package files

import (
	"bytes"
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

// Clean undoes what an editor or a checkout may do to a text: a byte order mark and CRLF
// line ends. An archive always escapes recorded bytes of those kinds, so they stay.
func Clean(data []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}
