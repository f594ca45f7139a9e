package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/coverage"
)

// A Runner runs build tools in a folder.
type Runner struct {
	Dir string
	Env []string // added to ours
}

// ErrMissingTool follows the name of a program that a build needs.
var ErrMissingTool = errors.New("is needed and is not on PATH; install it")

// A Confiner runs a tool in a sandbox, for source that must not run with the user's rights.
type Confiner func(ctx context.Context, r Runner, argv []string, stdout, stderr io.Writer) error

type confinerKey struct{}

// Confine returns a context under which [Runner.Run] runs each tool through c.
func Confine(ctx context.Context, c Confiner) context.Context {
	return context.WithValue(ctx, confinerKey{}, c)
}

// Command returns the command that runs a tool.
func (r Runner) Command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = r.Dir, time.Second
	cmd.Env = append(cmd.Environ(), r.Env...)
	return cmd
}

// Run returns a tool's standard output. Its error holds the end of what the tool
// said.
func (r Runner) Run(ctx context.Context, argv ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	var err error
	if run, confined := ctx.Value(confinerKey{}).(Confiner); confined {
		err = run(ctx, r, argv, &stdout, &stderr)
	} else {
		cmd := r.Command(ctx, argv...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		err = cmd.Run()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%s %w", argv[0], ErrMissingTool)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		if stderr.Len() == 0 {
			stderr = stdout
		}
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return nil, fmt.Errorf("%s failed (%w):\n  %s", strings.Join(argv[:min(2, len(argv))], " "), err,
			strings.Join(lines[max(0, len(lines)-20):], "\n  "))
	}
	return stdout.Bytes(), nil
}

// Choose returns the one of paths that exe names, or the only one.
func Choose(paths []string, exe string) (string, error) {
	matches := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return exe != "" && path != filepath.Clean(exe) && !strings.HasSuffix(path, "/"+filepath.Clean(exe))
	})
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(paths) == 0:
		return "", errors.New("there is no executable to build; is it a library?")
	}
	return "", fmt.Errorf("%w:\n  %s", coverage.ErrSeveral, strings.Join(paths, "\n  "))
}
