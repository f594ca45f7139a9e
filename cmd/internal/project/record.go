package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/record"
)

var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "fish"}

// isCall reports whether the command to record is itself a call of the target. A shell
// is not, even if it is the target, where it is there to make the calls: with no
// arguments, or with a script that names the target.
func (p *Project) isCall(argv []string) bool {
	name := p.Target.Name
	if argv[0] != name {
		named, err := os.Stat(argv[0])
		reference, _ := os.Stat(p.build.Reference().Command[0])
		if err != nil || filepath.Base(argv[0]) != name || !os.SameFile(named, reference) {
			return false
		}
	}
	if !slices.Contains(shells, name) {
		return true
	}
	calls := regexp.MustCompile(record.TargetVar + `|(^|[\s;|&(` + "`" + `])` + name + `($|[\s;|&)])`)
	return len(argv) > 1 && !slices.ContainsFunc(argv[1:], func(arg string) bool {
		var script []byte
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			script, _ = files.Read(arg, files.MaxText)
		}
		if bytes.HasPrefix(script, []byte("#!")) {
			_, script, _ = bytes.Cut(script, []byte("\n"))
		}
		return calls.MatchString(arg) && arg != name || calls.Match(script)
	})
}

// startRecording begins to record calls of the reference for an agent.
func (p *Project) startRecording(ctx context.Context, agent string) (*record.Session, error) {
	// Calls that cannot be verified would be wasted, so the sandbox comes first.
	verifier, err := p.Verifier(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := probe.RealPath(string(p.Evidence))
	if err != nil {
		return nil, err
	}
	target := record.Target{Name: p.Target.Name, Path: verifier.Reference.Command[0], Excluded: append(probe.Evidence(dir).Own(), p.cache)}
	return record.Start(target, p.Journal, agent)
}

// Record runs a command on this process's streams while recording, and returns
// its exit code as a shell would. [Project.Admit] then verifies the calls.
func (p *Project) Record(ctx context.Context, agent string, argv []string) (code int, err error) {
	session, err := p.startRecording(ctx, agent)
	if err != nil {
		return 0, err
	}
	if p.isCall(argv) {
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
