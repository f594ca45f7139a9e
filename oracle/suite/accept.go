package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Accepting says which of a candidate's differences are meant.
type Accepting struct {
	IDs     []string // of oracles, or their starts
	Like    bool     // each stands for its whole cluster
	Wording bool     // also all clusters that differ only in wording
	Why     string
	// Candidate is as in [Gating]. If it is empty, it is that of the last gate.
	Candidate string
}

// ErrNoCandidate means that differences were to be accepted before any gate had run.
var ErrNoCandidate = errors.New("no gate has run here, so the candidate is not known")

// Accept accepts what the candidate now does on some oracles that it fails, and returns their IDs.
func (s *Suite) Accept(ctx context.Context, a Accepting) (ids []string, err error) {
	if strings.TrimSpace(a.Why) == "" {
		return nil, errors.New("a difference is accepted only with a reason")
	} else if len(a.IDs) == 0 && !a.Wording {
		return nil, errors.New("name the oracles whose difference is meant")
	}
	entries, err := s.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	named, err := probe.Select(entries, a.IDs)
	if err != nil {
		return nil, err
	}
	g, err := s.lastGating(a.Candidate)
	if err != nil {
		return nil, err
	}
	c, err := s.openCandidate(ctx, g)
	if err != nil {
		return nil, err
	}
	defer c.close()
	// A cluster includes the held-out oracles that belong to it, or they would fail at the end.
	if !a.Like && !a.Wording {
		entries = named
	}
	result, err := (&gate.Gate{Replay: c.Replay, Flags: s.Flags}).Run(ctx, entries)
	if err != nil {
		return nil, err
	}
	chosen, err := a.choose(result, named)
	if err != nil {
		return nil, err
	}
	digests := make([]string, len(chosen))
	if err := oracle.ForEach(ctx, c.Pool, len(chosen), func(ctx context.Context, i int) (err error) {
		digests[i], err = steadyDigest(ctx, c.Replay, chosen[i])
		return err
	}); err != nil {
		return nil, err
	}
	for i, v := range chosen {
		ids, c.Accepted[v.ID] = append(ids, v.ID), oracle.Acceptance{Digest: digests[i], Why: a.Why}
	}
	return ids, c.Accepted.Write(s.Evidence)
}

// lastGating returns the settings of the last gate, for the given candidate or else for its own.
func (s *Suite) lastGating(candidate string) (Gating, error) {
	var last lastGate
	err := files.LoadGob(s.lastGateFile(), &last)
	if dir, _ := os.Getwd(); candidate == "" && err != nil {
		return Gating{}, ErrNoCandidate
	} else if candidate == "" && dir != last.Dir {
		return Gating{}, fmt.Errorf("the last gate ran in %s, so %w", last.Dir, ErrElsewhere)
	}
	return Gating{Candidate: cmp.Or(candidate, last.Candidate), Exe: last.Exe, Replay: oracle.Replay{Ignore: last.Ignore, Timeout: last.Timeout}}, nil
}

// ErrElsewhere means that the candidate of the last gate was named from another folder.
var ErrElsewhere = errors.New("its candidate cannot be found from here")

// choose returns the failures that are to be accepted.
func (a Accepting) choose(result *gate.Result, named []probe.Entry) (chosen []*oracle.Verdict, err error) {
	wanted := map[string]bool{}
	for _, e := range named {
		i := slices.IndexFunc(result.Clusters, func(c *gate.Cluster) bool { return slices.Contains(c.Probes, e.ID) })
		if i < 0 {
			return nil, fmt.Errorf("the candidate does not fail %s, so there is nothing to accept", e.ID)
		}
		wanted[e.ID] = true
		for _, id := range result.Clusters[i].Probes {
			wanted[id] = wanted[id] || a.Like
		}
	}
	for _, c := range result.Clusters {
		for _, id := range c.Probes {
			wanted[id] = wanted[id] || a.Wording && c.Wording
		}
	}
	if chosen = slices.DeleteFunc(result.Verdicts, func(v *oracle.Verdict) bool { return !wanted[v.ID] }); len(chosen) == 0 {
		return nil, errors.New("no failure differs only in wording, so there is nothing to accept")
	}
	return chosen, nil
}

// steadyDigest returns a digest of a failure that holds on every run. It reruns the candidate
// in another folder and, unless the oracle has a date of its own, on another day.
func steadyDigest(ctx context.Context, r oracle.Replay, v *oracle.Verdict) (string, error) {
	const otherDay = 400 * 24 * time.Hour
	if v.TimedOut() {
		return "", fmt.Errorf("the candidate hangs on %s, which cannot be accepted", v.ID)
	}
	later := v.Probe.Clone()
	for i := range later.Steps {
		later.Steps[i].Clock = cmp.Or(later.Steps[i].Clock, time.Now().Add(otherDay).UTC().Truncate(time.Second))
	}
	loose := false
	for variant, p := range []*probe.Probe{v.Probe, later} {
		result, err := r.Pool.Run(ctx, sandbox.Job{Probe: p, Program: r.Program, Timeout: r.Timeout, Variant: variant + 1})
		if err != nil {
			return "", err
		}
		again := oracle.Compare(v.Probe, result.Outcomes, r.Ignore)
		loose = loose || oracle.DigestOf(again, false) != oracle.DigestOf(v.Differences, false)
		if oracle.DigestOf(again, loose) != oracle.DigestOf(v.Differences, loose) {
			return "", fmt.Errorf("the candidate's own outcome on %s varies in more than numbers, so it cannot be accepted; relax that part in %s", v.ID, v.Path)
		}
	}
	return oracle.DigestOf(v.Differences, loose), nil
}

// Candidate returns the program that a gate would run for a candidate. release must be called
// once it is no longer run.
func (s *Suite) Candidate(ctx context.Context, name, exe string) (_ sandbox.Program, release func(), err error) {
	if !target.NamesSource(name) {
		program, err := sandbox.ParseProgram(name)
		return program, func() {}, err
	}
	p, err := s.openPort(ctx, target.Spec{Name: name, Exe: exe})
	if err != nil {
		return sandbox.Program{}, nil, err
	}
	return p.Reference(), p.unlock, nil
}
