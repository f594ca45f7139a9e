package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/probe/record"
)

// shells run the user's script even when one of them is the target.
var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "fish"}

// startRecording begins to record calls of the reference for an agent.
func (p *Project) startRecording(ctx context.Context, agent string) (*record.Session, error) {
	// Calls that cannot be verified would be wasted, so the sandbox comes first.
	verifier, err := p.Verifier(ctx)
	if err != nil {
		return nil, err
	}
	return record.Start(record.Target{Name: p.Target.Name, Path: verifier.Reference.Command[0]}, p.Journal, agent)
}

// Record runs a command on this process's streams while recording, and returns
// its exit code as a shell would. [Project.Admit] then verifies the calls.
func (p *Project) Record(ctx context.Context, agent string, argv []string) (code int, err error) {
	session, err := p.startRecording(ctx, agent)
	if err != nil {
		return 0, err
	}
	if argv[0] == p.Target.Name && !slices.Contains(shells, argv[0]) {
		argv = append([]string{session.Shim()}, argv[1:]...)
	}
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:noctx // signals are passed on instead
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = session.Env(), os.Stdin, os.Stdout, os.Stderr
	code, err = runInForeground(cmd)
	running, stopErr := session.Stop()
	if running > 0 {
		cli.Notef("specfirst: %s still running; the next command will pick up what has ended", cli.Plural(running, "call"))
	}
	return code, errors.Join(err, stopErr)
}

func runInForeground(cmd *exec.Cmd) (code int, err error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP)
	defer func() {
		signal.Stop(signals)
		close(signals)
	}()
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("cannot run the command: %w", err)
	}
	go func() {
		for s := range signals {
			// The terminal sends its own signals to the command too.
			group, err := unix.IoctlGetInt(0, unix.TIOCGPGRP)
			if s == unix.SIGTERM || s == unix.SIGHUP || err != nil || group != unix.Getpgrp() {
				_ = cmd.Process.Signal(s)
			}
		}
	}()
	var exit *exec.ExitError
	if err := cmd.Wait(); !errors.As(err, &exit) {
		return 0, err
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}
