package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/specfirst/specfirst/probe"
)

// maxShellMemory leaves room for compilers.
const maxShellMemory = 8 << 30

// ShellOptions configure a [Shell]. Paths are absolute, exist, and have no links.
type ShellOptions struct {
	Options
	Write   []string // folders that commands may change
	Temp    string   // a folder to be $TMPDIR and, with namespaces, /tmp
	Network bool     // leave the machine's network open
	Env     []string // the whole environment
	Helper  Helper
}

// A Helper is a server that runs beside a shell's commands, with their view of
// the machine and some files more. Commands can neither read those files nor
// look into its processes.
type Helper struct {
	Argv        []string // none for no helper; it closes its stdout once it is ready
	Read, Write []string // for it alone
	Share       []string // folders that it may change, and that commands may read and connect to
}

// A Command is a program for a shell to run.
type Command struct {
	Argv    []string // the first is a path
	Dir     string
	Timeout time.Duration
	Keep    int // bytes of output, half from each end
}

// An Output is what a command did. Its stdout and stderr are one stream.
type Output struct {
	Head, Tail string
	Omitted    int64 // bytes between them
	Status     probe.Status
}

// A Shell is a sandbox that lasts: files and background processes, such as a
// tmux server, stay from one command to the next. It runs one at a time.
type Shell struct{ worker *worker }

// OpenShell starts a shell, and its helper.
func OpenShell(opts ShellOptions) (*Shell, error) {
	w, err := startFirst(config{ShellOptions: opts, Shell: true})
	if err != nil {
		return nil, err
	}
	return &Shell{w}, nil
}

// Isolation returns the isolation in use.
func (s *Shell) Isolation() Isolation { return s.worker.config.Isolation }

// Run runs a command. If ctx is cancelled, the shell ends too.
func (s *Shell) Run(ctx context.Context, c Command) (Output, error) {
	r, err := s.worker.call(ctx, request{Command: &c})
	if err == nil && r.Error != "" {
		err = errors.New(r.Error)
	}
	return r.Output, err
}

// Close ends every process that the shell started.
func (s *Shell) Close() { s.worker.stop() }
