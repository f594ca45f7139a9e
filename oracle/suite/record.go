package suite

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/record"
	"github.com/specfirst/specfirst/probe/show"
)

var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "fish"}

// isCall reports whether the command to record is itself a call of the target. A shell
// is not, even if it is the target, where it is there to make the calls: with no
// arguments, or with a script that names the target.
func (s *Suite) isCall(argv []string) bool {
	name := s.Target.Name
	if argv[0] != name {
		named, err := os.Stat(argv[0])
		reference, _ := os.Stat(s.build.Reference().Command[0])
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
func (s *Suite) startRecording(ctx context.Context, agent string) (*record.Session, error) {
	// Calls that cannot be verified would be wasted, so the sandbox comes first.
	verifier, err := s.Verifier(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := files.RealPath(string(s.Evidence))
	if err != nil {
		return nil, err
	}
	traced := record.Target{Name: s.Target.Name, Path: verifier.Reference.Command[0], Excluded: append(probe.Evidence(dir).Own(), s.cache.Dir)}
	return record.Start(traced, s.Journal, agent)
}

// Record records the calls of the target that a command makes, for an agent of the given
// name. It prepares the command, and run attaches its streams and runs it, as
// [exec.Cmd.Run] does. [Suite.Admit] then verifies and stores the calls.
func (s *Suite) Record(ctx context.Context, agent string, argv []string, run func(*exec.Cmd) error) error {
	session, err := s.startRecording(ctx, agent)
	if err != nil {
		return err
	}
	if s.isCall(argv) {
		argv = append([]string{session.Shim()}, argv[1:]...)
	}
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:noctx // how it ends is up to run
	cmd.Env = session.Env()
	err = run(cmd)
	running, stopErr := session.Stop()
	if running > 0 {
		s.notef("specfirst: %s still running; the next command will pick up what has ended", show.Plural(running, "call"))
	}
	return errors.Join(err, stopErr)
}
