package golang

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/search"
	"github.com/specfirst/specfirst/coverage/source"
)

// Main returns the main package of a build, and a runner for the go command in its source.
func Main(b *coverage.Build) (pkg string, run source.Runner) {
	return b.Recipe[0], source.Runner{Dir: b.Dir, Env: b.Recipe[1:]}
}

// BuildSearch implements [coverage.Searcher], with the hooks that the compiler has for fuzzers.
func (Toolchain) BuildSearch(ctx context.Context, b *coverage.Build, out string) ([]string, error) {
	pkg, run := Main(b)
	listed, err := run.Run(ctx, "go", "list", "-json=Dir,GoFiles,CgoFiles,Module", pkg)
	if err != nil {
		return nil, err
	}
	var main struct {
		Dir               string
		GoFiles, CgoFiles []string
		Module            struct{ Path, Dir string }
	}
	if err := json.Unmarshal(listed, &main); err != nil {
		return nil, err
	}
	mainDir, _ := filepath.Rel(main.Module.Dir, main.Dir)
	sources := map[string][]byte{}
	for _, name := range append(main.GoFiles, main.CgoFiles...) {
		if sources[filepath.Join(mainDir, name)], err = os.ReadFile(filepath.Join(main.Dir, name)); err != nil {
			return nil, err
		}
	}
	search.GoFiles(sources, main.Module.Path, mainDir, 0)
	overlay, err := search.WriteOverlay(sources, main.Module.Dir, filepath.Join(out, "overlay"))
	if err != nil {
		return nil, err
	}
	own, err := ownPackages(ctx, run, pkg, &coverage.Build{})
	if err != nil {
		return nil, err
	}
	exe := filepath.Join(out, b.Name)
	args := []string{"go", "build", "-trimpath", "-buildvcs=false", "-overlay", overlay, search.GoLinkFlags, "-o", exe}
	for _, name := range own {
		args = append(args, "-gcflags="+name+"=-d=libfuzzer")
	}
	_, err = run.Run(ctx, append(args, pkg)...)
	return []string{exe}, err
}
