package gcc

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/search"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// again returns the request to build b once more below out, and the path of its executable in
// the source. It starts from the copy of the plain build, which is configured already.
func again(b *coverage.Build, out string) (req coverage.Request, exe string) {
	plain := filepath.Join(filepath.Dir(b.Source), "plain")
	found, _ := command(plain)
	return coverage.Request{Source: plain, Command: cmp.Or(b.Recipe[1], found), Out: out}, b.Recipe[0]
}

// BuildSearch implements [coverage.Searcher].
func (Toolchain) BuildSearch(ctx context.Context, b *coverage.Build, out string) ([]string, error) {
	runtime, err := search.CompileC(ctx, out)
	if err != nil {
		return nil, err
	}
	req, exe := again(b, out)
	dir := filepath.Join(out, "source")
	return []string{filepath.Join(dir, exe)}, buildWrapped(ctx, req, dir, exe, wrapping{
		// Comparisons of strings must stay calls, to be seen.
		flags:   "-fsanitize-coverage=trace-pc,trace-cmp -O1 -g0 -fno-builtin-strcmp -fno-builtin-strncmp -fno-builtin-memcmp -fno-builtin-strcasecmp",
		linking: "-x none " + show.ShellWord(runtime) + " " + search.CLinkFlag + " -Wl,-z,now", proof: "SPECFIRST_SEARCH",
	})
}

// Rebuild implements [coverage.Rebuilder].
func (Toolchain) Rebuild(ctx context.Context, b *coverage.Build, out string, replaced map[string][]byte) (string, error) {
	req, exe := again(b, out)
	dir := filepath.Join(out, "source")
	if !files.Exists(dir, exe) {
		if err := buildCopy(ctx, req, dir, nil); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, exe), source.WithFiles(dir, replaced, func() error {
		_, err := source.Runner{Dir: dir}.Run(ctx, "/bin/sh", "-c", req.Command)
		return err
	})
}
