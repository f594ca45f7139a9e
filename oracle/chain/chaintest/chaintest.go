// Package chaintest checks functional chains under "go test".
//
//	func TestDesign(t *testing.T) { chaintest.Run(t, ".", "design/*.yaml") }
//
// The arguments are the repository's folder and the chain files. Each check of package chain
// becomes a subtest, so a change that breaks the design fails like any other test.
package chaintest

import (
	"path/filepath"
	"testing"

	"github.com/specfirst/specfirst/oracle/chain"
)

// Run checks the chains in the files that match pattern against the repository in
// dir, with a subtest for each check. It fails if there is no chain.
func Run(t *testing.T, dir, pattern string) {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no chain file matches %q", pattern)
	}
	chains, err := chain.ReadFiles(files...)
	if err != nil {
		t.Fatal(err)
	}
	checks, err := chain.Run(t.Context(), dir, chains, chain.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, check := range checks {
		t.Run(string(check.Kind)+" "+filepath.Base(check.Unit), func(t *testing.T) {
			if check.Status != chain.Holds {
				t.Error(check)
			}
		})
	}
}
