package target

import (
	"fmt"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/golang"
	"github.com/specfirst/specfirst/probe/files"
)

// maxImport is the size of the largest file to import. A profile of every package of a large
// module repeats each block for each package that has tests.
const maxImport = 256 << 20

// Import reads a Go profile or an lcov tracefile of the build's source, and adds it to the
// tally as an agent of the given name. The content tells which of the two it is.
func (b *Build) Import(t *coverage.Tally, name, file string) error {
	data, err := files.Read(file, maxImport)
	if err != nil {
		return err
	}
	var in coverage.Import
	if golang.IsProfile(data) {
		in, err = golang.ReadProfile(t, data, b.Source)
	} else {
		in, err = t.ReadLCOV(data, b.Source)
	}
	if err != nil {
		return fmt.Errorf("cannot import %s: %w", file, err)
	}
	return t.AddImport(name, in)
}
