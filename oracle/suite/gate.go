package suite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/usage"
)

// ErrNoneHeldOut means that a final score was asked for without a held-out share.
var ErrNoneHeldOut = errors.New("a final score is that of the held-out oracles")

// Gating says how to gate a candidate.
type Gating struct {
	Replay    oracle.Replay // its relaxations and time limit
	Candidate string        // a command such as "python3 port.py", a source folder or a release
	Exe       string        // which executable, where the source has several
	Build     string        // a shell command that builds it
	FailFast  bool
	Hunt      time.Duration // if all oracles pass, look this long for a new difference
	Seed      uint64
	HoldOut   float64 // share of the oracles
	Final     bool    // score the held-out oracles too
	// Survey has the hunt run even while oracles fail, and shrinks the example of each cluster.
	Survey bool
	Frozen string // the digest that the suite must have
}

// Gate builds and checks a candidate, and remembers the verdicts for next time. While it is
// checked, the candidate can neither read the oracles nor run the reference.
func (s *Suite) Gate(ctx context.Context, g Gating) (*gate.Result, error) {
	result, err := s.gate(ctx, g)
	if err != nil {
		return nil, err
	}
	if err := s.remember(g, result); err != nil {
		return nil, err
	}
	sum := sha256.New()
	fmt.Fprint(sum, result.BuildError, result.Failed)
	for _, c := range result.Clusters {
		fmt.Fprint(sum, c.Cause, c.Count)
	}
	var last []byte
	file := filepath.Join(s.state, "failures")
	result.Moved = files.LoadGob(file, &last) == nil && !bytes.Equal(last, sum.Sum(nil))
	return result, files.SaveGob(file, sum.Sum(nil))
}

func (s *Suite) gate(ctx context.Context, g Gating) (*gate.Result, error) {
	if !(g.HoldOut >= 0 && g.HoldOut < 1) || g.Hunt < 0 {
		return nil, errors.New("the held-out share is from 0 to below 1, and the time for a hunt cannot be negative")
	}
	if g.Frozen != "" && g.Hunt > 0 {
		return nil, errors.New("a hunt adds oracles, so it cannot run on a suite that must keep its digest")
	}
	if g.Final && g.HoldOut == 0 {
		return nil, ErrNoneHeldOut
	}
	if _, err := sandbox.SplitCommand(g.Candidate); err != nil {
		return nil, err
	}
	entries, err := s.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	failure, err := runBuild(ctx, g.Build)
	// The suite is checked after the build, which could have changed it.
	if err := errors.Join(err, s.CheckFrozen(g.Frozen)); err != nil {
		return nil, err
	}
	visible, heldOut := gate.Split(entries, g.HoldOut)
	if g.Final && len(heldOut) == 0 {
		return nil, fmt.Errorf("a share of %v holds out none of the %d oracles, so there is no final score; hold out more, or add oracles", g.HoldOut, len(probe.Oracles(entries)))
	}
	if failure != "" {
		return gate.BuildFailed(failure, visible), nil
	}
	c, err := s.openCandidate(ctx, g)
	if errors.Is(err, errDoesNotBuild) {
		return gate.BuildFailed(strings.TrimPrefix(err.Error(), errDoesNotBuild.Error()+": "), visible), nil
	} else if err != nil {
		return nil, err
	}
	defer c.close()
	g.Replay = c.Replay
	done := 0
	g.Replay.Each = func(*oracle.Verdict) bool {
		done++
		s.advance("checking", done, len(entries))
		return true
	}

	checker := gate.Gate{Replay: g.Replay, FailFast: g.FailFast, Flags: s.Flags}
	historyFile := filepath.Join(s.state, "gate")
	_ = files.LoadGob(historyFile, &checker.History) // what the cache has lost is found out again
	if g.Survey {
		checker.History = nil // it may be of another program altogether
	}
	result, err := checker.Run(ctx, visible)
	if err != nil {
		return nil, err
	}
	in := Inspection{Checker: &checker, Visible: visible, HeldOut: heldOut, HoldOut: g.HoldOut, Hunt: g.Hunt, Seed: g.Seed, Survey: g.Survey, Faults: true}
	if c.port != nil {
		in.Port = c.port.Build
	}
	if result, err = s.Inspect(ctx, in, result); err != nil {
		return nil, err
	}
	if g.HoldOut > 0 {
		if result.HeldOut, err = scoreHeldOut(ctx, g.Replay, heldOut, g.Final, result.Score); err != nil {
			return nil, err
		}
		if !g.Final && len(heldOut) > 0 {
			result.Unchecked[oracle.HeldOut] = len(heldOut)
		}
	}
	return result, files.SaveGob(historyFile, checker.History)
}

// A candidate is ready to run oracles, in a sandbox that hides them and the reference.
type candidate struct {
	oracle.Replay
	port *port // nil for a command
}

func (c *candidate) close() {
	if c.Pool != nil {
		c.Pool.Close()
	}
	if c.port != nil {
		c.port.unlock()
	}
}

func (s *Suite) openCandidate(ctx context.Context, g Gating) (c *candidate, err error) {
	c = &candidate{Replay: g.Replay}
	if c.Accepted, err = oracle.ReadAcceptances(s.Evidence); err != nil {
		return nil, err
	}
	if target.NamesSource(g.Candidate) {
		if c.port, err = s.openPort(ctx, target.Spec{Name: g.Candidate, Exe: g.Exe}); err != nil {
			return nil, err
		}
		c.Program = c.port.Reference()
	} else if c.Program, err = sandbox.ParseProgram(g.Candidate); err != nil && g.Build != "" {
		return nil, fmt.Errorf("%w: The build succeeded, but made no candidate: %w", errDoesNotBuild, err)
	} else if err != nil {
		return nil, err
	}
	options := s.Sandbox
	options.Hide = s.hiddenPaths(c.Program)
	if c.Pool, err = sandbox.Open(options); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// Flags returns the reference's flags, from the help that the evidence holds.
func (s *Suite) Flags() (flags gate.Flags) {
	for _, ask := range []probe.Text{"--help", "-h"} {
		asking := &probe.Probe{Program: s.Target.Name, Steps: []probe.Step{{Call: probe.Call{Args: []probe.Text{ask}}}}}
		if p, err := s.Evidence.Oracle(asking.ID()); err == nil && p != nil {
			flags = append(flags, usage.Parse((p.Steps[0].Want.Stdout + p.Steps[0].Want.Stderr).Expand(nil)).Flags...)
		}
	}
	return flags
}

// scoreHeldOut describes the held-out oracles and, if final, scores them.
func scoreHeldOut(ctx context.Context, r oracle.Replay, heldOut []probe.Entry, final bool, visibleScore float64) (*gate.HeldOut, error) {
	h := &gate.HeldOut{Oracles: len(heldOut)}
	if !final {
		return h, nil
	}
	result, err := (&gate.Gate{Replay: r}).Run(ctx, heldOut)
	if err != nil {
		return nil, err
	}
	h.Score, h.Gap = &result.Score, new(visibleScore-result.Score)
	return h, nil
}

// runBuild runs the user's build command, and returns its output if it fails.
func runBuild(ctx context.Context, command string) (failure string, err error) {
	if command == "" {
		return "", nil
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if exit := (&exec.ExitError{}); errors.As(err, &exit) && ctx.Err() == nil {
		return strings.TrimSpace("$ " + command + "\n" + string(out) + exit.Error()), nil
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // a build daemon has kept the pipe
	}
	return "", errors.Join(ctx.Err(), err)
}
