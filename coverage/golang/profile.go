package golang

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/specfirst/specfirst/coverage"
)

// ErrNoProfile means that a program is not written in Go.
var ErrNoProfile = errors.New("only Go programs have a Go profile")

func isGoBlock(m *coverage.Map, b coverage.Block) bool {
	return b.Span != [4]int{} && path.Ext(m.Files[b.File]) == ".go"
}

// Profile returns a Go coverage profile. It names each file by its path below
// root, so that "go tool cover" finds the source from any folder.
func Profile(t *coverage.Tally, root string) ([]byte, error) {
	executed := t.Executed()
	out := bytes.NewBufferString("mode: set\n")
	for i, b := range t.Map.Blocks {
		if !isGoBlock(t.Map, b) {
			return nil, ErrNoProfile
		}
		count := 0
		if executed.Has(i) {
			count = 1
		}
		fmt.Fprintf(out, "%s:%d.%d,%d.%d %d %d\n", filepath.Join(root, t.Map.Files[b.File]), b.Span[0], b.Span[1], b.Span[2], b.Span[3], b.Statements, count)
	}
	return out.Bytes(), nil
}
