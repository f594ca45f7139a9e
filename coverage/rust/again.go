package rust

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/search"
	"github.com/specfirst/specfirst/coverage/source"
)

//go:embed search.sh
var searchWrapper []byte

// BuildSearch implements [coverage.Searcher].
func (Toolchain) BuildSearch(ctx context.Context, b *coverage.Build, out string) ([]string, error) {
	runtime, err := search.CompileC(ctx, out)
	script, exe := filepath.Join(out, "search.sh"), filepath.Join(out, b.Name)
	if err := errors.Join(err, os.WriteFile(script, searchWrapper, 0o700)); err != nil {
		return nil, err
	}
	run := runner(b.Dir, filepath.Dir(b.Instrumented[0]))
	run.Env = append(run.Env, "RUSTC_WORKSPACE_WRAPPER="+script, "SPECFIRST_RUNTIME="+runtime, "SPECFIRST_LINK="+search.CLinkFlag)
	return []string{exe}, build(ctx, run, b.Recipe[0], b.Name, exe)
}

// Rebuild implements [coverage.Rebuilder].
func (Toolchain) Rebuild(ctx context.Context, b *coverage.Build, out string, replaced map[string][]byte) (string, error) {
	dir := filepath.Join(out, "source")
	mirror := filepath.Join(dir, b.Source)
	if _, err := os.Stat(mirror); err != nil {
		if _, err := source.Mirror(b.Source, dir); err != nil {
			return "", err
		}
	}
	run, exe := runner(filepath.Join(dir, b.Dir), filepath.Dir(b.Instrumented[0])), filepath.Join(out, b.Name)
	run.Env = append(run.Env, "CARGO_INCREMENTAL=1")
	pkg, _, err := chooseBinary(ctx, run, b.Name) // its ID holds its path
	if err != nil {
		return "", err
	}
	return exe, source.WithFiles(mirror, replaced, func() error {
		return errors.Join(os.RemoveAll(exe), build(ctx, run, pkg, b.Name, exe))
	})
}
