package agent

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Room is where commands run: a folder to work in, and a view of the machine.
type Room struct {
	Machine *Machine
	Dir     string // absolute, without links
	Env     []string
	Helper  sandbox.Helper
	// Scripts are shell scripts, by the variable that holds the path of each.
	Scripts map[string]string
}

// A Shell is an open room.
type Shell struct {
	*sandbox.Shell
	dir, home string
}

// own returns the folder of what the room keeps beside Dir. No other room sees it.
func (r *Room) own() string { return filepath.Join(r.Machine.temp, filepath.Base(r.Dir)) }

func (r *Room) home() string { return filepath.Join(r.own(), "home") }

// Forget removes what earlier commands left outside Dir.
func (r *Room) Forget() error { return files.RemoveAll(r.own()) }

// Open starts the room's sandbox. For an outside agent it has the network, the
// user's environment and the user's home folder, and lacks only what is hidden.
func (r *Room) Open(outside bool) (*Shell, error) {
	m := r.Machine
	temp, home, cache := filepath.Join(r.own(), "tmp"), r.home(), filepath.Join(r.own(), "cache")
	if err := errors.Join(os.MkdirAll(temp, 0o700), os.MkdirAll(home, 0o700), os.MkdirAll(cache, 0o700)); err != nil {
		return nil, err
	}
	opts := sandbox.ShellOptions{Options: m.Options, Write: []string{r.Dir, home, cache}, Helper: r.Helper}
	if outside {
		userHome, _ := os.UserHomeDir()
		opts.Read, opts.Network, opts.Env = nil, true, os.Environ()
		opts.Write, opts.Hide = append(opts.Write, realPaths(userHome, os.TempDir(), "/tmp")...), m.blind
	} else {
		opts.Temp, opts.Env = temp, slices.Concat(m.env, []string{"HOME=" + home, "GOCACHE=" + cache})
	}
	opts.Env = slices.Concat(opts.Env, r.Env)
	for name, script := range r.Scripts {
		if err := errors.Join(RemoveFile(home, name), os.WriteFile(filepath.Join(home, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700)); err != nil {
			return nil, err
		}
		opts.Env = append(opts.Env, name+"="+filepath.Join(home, name))
	}
	shell, err := sandbox.OpenShell(opts)
	return &Shell{shell, r.Dir, home}, err
}

// An Output is what a command did.
type Output struct{ sandbox.Output }

// Text returns the output, with a mark where some is left out.
func (o Output) Text() string {
	if o.Omitted > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", o.Head, o.Omitted, o.Tail)
	}
	return o.Head + o.Tail
}

// String returns the output and the status.
func (o Output) String() string {
	text := o.Text()
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "[no final newline]\n"
	}
	return text + "[" + string(o.Status) + "]"
}

func (s *Shell) run(ctx context.Context, c sandbox.Command) (Output, error) {
	c.Dir = s.dir
	out, err := s.Run(ctx, c)
	return Output{out}, err
}

//go:embed join.bash
var joinScript string

// bash runs a command in the room's folder.
func (s *Shell) bash(ctx context.Context, command string, timeout time.Duration, keep int) (Output, error) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		return Output{}, errors.New("agents need bash, and it is not on PATH")
	}
	// One argument holds at most 128 KiB, and a here-document may be longer.
	argv := []string{bash, "-c", command}
	if len(command) > 100_000 {
		argv = []string{bash, "-c", joinScript, "bash"}
		for part := range slices.Chunk([]byte(command), 100_000) {
			argv = append(argv, string(part))
		}
	}
	return s.run(ctx, sandbox.Command{Argv: argv, Timeout: timeout, Keep: keep})
}

// Once runs one command in a sandbox of its own.
func (r *Room) Once(ctx context.Context, command string, timeout time.Duration, keep int) (Output, error) {
	shell, err := r.Open(false)
	if err != nil {
		return Output{}, err
	}
	defer shell.Close()
	return shell.bash(ctx, command, timeout, keep)
}
