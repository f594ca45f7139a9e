package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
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
		return nil, missing(argv[0])
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		if stderr.Len() == 0 {
			stderr = stdout
		}
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		tool := strings.Join(argv[:min(2, len(argv))], " ")
		if tool == "/bin/sh -c" {
			tool = "the build"
		}
		return nil, fmt.Errorf("%s failed (%w):\n  %s", tool, err,
			strings.Join(lines[max(0, len(lines)-20):], "\n  "))
	}
	return stdout.Bytes(), nil
}

var versionSuffix = regexp.MustCompile(`@.*|[-_]v?[0-9].*`)

// Choose returns the one of paths that exe names. Without exe it is the only one, or else the
// only one that has the name of the project, such as sed in the folder sed-4.9.
func Choose(paths []string, exe, project string) (string, error) {
	if name := versionSuffix.ReplaceAllString(filepath.Base(project), ""); exe == "" && project != "" {
		if path, err := Choose(paths, name, ""); name != "" && err == nil {
			return path, nil
		}
	}
	matches := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return exe != "" && path != filepath.Clean(exe) && !strings.HasSuffix(path, "/"+filepath.Clean(exe))
	})
	switch {
	case slices.Contains(paths, exe):
		return exe, nil
	case len(matches) == 1:
		return matches[0], nil
	case len(paths) == 0:
		return "", errors.New("there is no executable to build; is it a library?")
	}
	return "", fmt.Errorf("%w:\n  %s", coverage.ErrSeveral, strings.Join(paths, "\n  "))
}
