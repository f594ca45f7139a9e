// Package oracletest runs an evidence folder under "go test".
//
// Each oracle is a subtest that the testscript engine runs, with the runner and
// the comparator of "specfirst replay". A failure names the line of the archive
// whose expectation was not met.
//
//	func TestParity(t *testing.T) {
//		oracletest.Run(t, oracletest.Params{Dir: "testdata/evidence", Candidate: "./bin/jq"})
//	}
package oracletest

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Params say what to run.
type Params struct {
	// Dir is the evidence folder.
	Dir string
	// Candidate is the command string of the program under test, such as
	// "./bin/jq". $SPECFIRST_CANDIDATE overrides it.
	Candidate string
	// Ignore relaxes the comparison for every oracle.
	Ignore []probe.Relaxation
}

// Run runs each oracle as a parallel subtest of t, named by its ID. Quarantined
// probes are skipped. It fails if there is no oracle.
func Run(t *testing.T, p Params) {
	t.Helper()
	if candidate := os.Getenv("SPECFIRST_CANDIDATE"); candidate != "" {
		p.Candidate = candidate
	}
	program, err := sandbox.ParseProgram(p.Candidate)
	if err != nil {
		t.Fatalf("candidate: %v", err)
	}
	scripts, probes, err := prepare(probe.Evidence(p.Dir), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	pool, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	s := suite{t.Context(), oracle.Replay{Pool: pool, Program: program, Ignore: p.Ignore}, probes}
	testscript.Run(t, testscript.Params{Files: scripts, Setup: s.setUp, Cmds: commands()})
}

// prepare checks every archive, and writes its script to dir. The engine gets no
// sections, as it would unpack them wherever their names say.
func prepare(evidence probe.Evidence, dir string) (scripts []string, probes map[string]probe.Entry, err error) {
	entries, err := evidence.List()
	if err != nil {
		return nil, nil, err
	}
	probes = map[string]probe.Entry{}
	oracles := 0
	for _, entry := range entries {
		p, err := entry.Load()
		if err != nil {
			return nil, nil, err
		}
		if p.Quarantine == "" {
			oracles++
		}
		data, err := entry.Read()
		if err != nil {
			return nil, nil, err
		}
		script := filepath.Join(dir, entry.ID+".txtar")
		if err := os.WriteFile(script, lowerCommands(txtar.Parse(files.Clean(data)).Comment), 0o600); err != nil {
			return nil, nil, err
		}
		scripts, probes[entry.ID] = append(scripts, script), entry
	}
	if oracles == 0 {
		return nil, nil, oracle.ErrNoOracles
	}
	return scripts, probes, nil
}

// lowerCommands spells each line's first word as the engine needs it.
func lowerCommands(script []byte) []byte {
	var lowered []byte
	for line := range bytes.Lines(script) {
		if words := bytes.Fields(line); len(words) > 0 {
			line = bytes.Replace(line, words[0], bytes.ToLower(words[0]), 1)
		}
		lowered = append(lowered, line...)
	}
	return lowered
}

type suite struct {
	ctx    context.Context
	replay oracle.Replay
	probes map[string]probe.Entry
}

// A run is the verdict on a script's probe, and how far the script has come.
type run struct {
	verdict *oracle.Verdict
	step    int
}

type runKey struct{}

// setUp runs the whole probe, before its script.
func (s suite) setUp(env *testscript.Env) error {
	entry := s.probes[strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")]
	p, err := entry.Load()
	if err != nil {
		return err
	}
	if p.Quarantine != "" {
		env.T().Skip("quarantined: " + p.Quarantine)
	}
	if ignored := slices.Concat(s.replay.Ignore, p.Ignore); len(ignored) > 0 {
		env.T().Log("relaxed: ignoring", ignored)
	}
	if gaps := oracle.Gaps(p, s.replay.Ignore); len(gaps) > 0 {
		env.T().Log("unchecked:", gaps)
	}
	verdict, err := s.replay.Check(s.ctx, entry, p)
	env.Values[runKey{}] = &run{verdict: verdict}
	return err
}

// commands returns the archive's commands. Each status line reports on its step.
func commands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for _, name := range probe.Commands {
		commands[name] = func(*testscript.TestScript, bool, []string) {}
	}
	for _, name := range []string{"exit", "signal", string(probe.CutOff)} {
		commands[name] = func(ts *testscript.TestScript, _ bool, _ []string) {
			r := ts.Value(runKey{}).(*run)
			if v := r.verdict; !v.Passed() && v.Differences[0].Step == r.step {
				ts.Fatalf("%s does not hold\n%s", v.Path, v.Explain())
			}
			r.step++
		}
	}
	return commands
}
