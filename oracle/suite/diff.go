package suite

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe/explore"
)

// Diff explores a target, and lists the distinct ways in which a candidate differs from it.
// g.Hunt is ignored: the exploration's budget covers all.
func (s *Suite) Diff(ctx context.Context, spec target.Spec, e Exploration, g Gating) (*gate.Result, error) {
	const exploring, hunting = 0.5, 0.3 // of the budget; the rest is for running the oracles twice
	if e.Budget <= 0 {
		return nil, errors.New("the budget must be more than zero")
	}
	// A candidate that cannot run should not be found out only after the search.
	_, release, err := s.Candidate(ctx, g.Candidate, g.Exe)
	if err != nil {
		return nil, err
	}
	release()
	if _, err := s.SetTarget(ctx, spec); err != nil {
		return nil, err
	}
	g.Replay.Timeout = cmp.Or(g.Replay.Timeout, explore.HangLimit) // the explorer keeps no slower call
	g.Hunt, g.Seed, g.Survey = time.Duration(hunting*float64(e.Budget)), e.Seed, true
	e.Budget = time.Duration(exploring * float64(e.Budget))
	if _, err := s.Explore(ctx, e); err != nil {
		return nil, err
	}
	result, err := s.Gate(ctx, g)
	if err != nil {
		return nil, err
	}
	return result, s.WriteReport(ctx, s.ReportPath(), nil)
}

// Suits reports whether a diff of a target may add to the folder: it is not frozen, and has
// no other target.
func (s *Suite) Suits(t target.Target) bool {
	return !s.IsFrozen() && (s.Target.Kind == "" || s.Target.Key() == t.Key())
}
