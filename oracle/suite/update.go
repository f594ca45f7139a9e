package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
)

// An Update is what a new reference would change in the evidence.
type Update struct {
	Changes   []*Change
	Unchanged int
	// Upgraded holds the unchanged oracles of format 1, as today's format has them. They
	// need no review: the reference does what they expected.
	Upgraded []*Change

	suite *Suite
	build *target.Build
}

// A Change is an oracle that the new reference does not pass.
type Change struct {
	ID         string `json:"id"`
	Command    string `json:"command"`
	Diff       string `json:"diff"`                 // of the archive
	Quarantine string `json:"quarantine,omitempty"` // why it would no longer be an oracle
	Accepted   bool   `json:"accepted"`

	entry probe.Entry
	probe *probe.Probe
}

// Update compares the oracles with a new reference, and changes nothing yet. A
// target.Spec without a target means the suite's own, as its source now is.
func (s *Suite) Update(ctx context.Context, spec target.Spec) (*Update, error) {
	entries, err := s.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	if spec.Name == "" {
		same := s.sameSpec()
		spec.Name, spec.Exe = same.Name, cmp.Or(spec.Exe, same.Exe)
		if same.Command != "" && spec.Command == "" {
			// A build command from a file is run only when the user types it.
			return nil, fmt.Errorf("%s was built with %q, so %w", s.Target, same.Command, coverage.ErrNeedCommand)
		} else if spec.Name == "" {
			return nil, errors.New("name the new reference, as this machine does not know where the present one came from")
		}
	}
	t, err := target.Resolve(ctx, spec)
	if err != nil {
		return nil, err
	}
	u := &Update{suite: s}
	if u.build, err = s.cache.Build(ctx, t); err != nil {
		return nil, err
	}
	// The program keeps the name by which the probes know it.
	if s.Target.Name != "" {
		u.build.Target.Name = s.Target.Name
	}
	report, err := s.Replay(ctx, oracle.Replay{Program: u.build.Reference()}, entries)
	if err != nil {
		return nil, err
	}
	verifier := oracle.Verifier{Pool: s.pool, Reference: u.build.Reference()}
	if err := u.upgrade(ctx, verifier, entries, report); err != nil {
		return nil, err
	}
	failed := slices.DeleteFunc(report.Verdicts, (*oracle.Verdict).Passed)
	u.Unchanged, u.Changes = report.Passed, make([]*Change, len(failed))
	return u, oracle.ForEach(ctx, s.pool, len(failed), func(ctx context.Context, i int) error {
		old := failed[i]
		fresh, err := verifier.Relearn(ctx, old.Probe)
		if err != nil {
			return err
		}
		diff := udiff.Unified(old.Path, old.Path+" (new)", string(probe.Format(old.Probe)), string(probe.Format(fresh)))
		u.Changes[i] = &Change{ID: old.ID, Command: old.Command, Diff: diff, Quarantine: fresh.Quarantine, entry: old.Entry, probe: fresh}
		return nil
	})
}

// upgrade learns the probes of format 1 anew, apart from the oracles that fail.
func (u *Update) upgrade(ctx context.Context, verifier oracle.Verifier, entries []probe.Entry, report *oracle.Report) error {
	failed := map[string]bool{}
	for _, v := range report.Verdicts {
		failed[v.ID] = !v.Passed()
	}
	u.Upgraded = make([]*Change, len(entries))
	err := oracle.ForEach(ctx, verifier.Pool, len(entries), func(ctx context.Context, i int) error {
		u.suite.advance("upgrading", i+1, len(entries))
		old, err := entries[i].Load()
		if err != nil || !old.Format1 || failed[entries[i].ID] {
			return err
		}
		fresh := old.Clone()
		if old.Quarantine == "" {
			fresh, err = verifier.Relearn(ctx, old)
		} else if !slices.ContainsFunc(old.Steps, func(s probe.Step) bool { return s.Want.Status == probe.CutOff }) {
			fresh.Format1 = false
		}
		// An oracle that holds in format 1 alone stays in it.
		if err == nil && !fresh.Format1 && fresh.Quarantine == old.Quarantine {
			u.Upgraded[i] = &Change{ID: entries[i].ID, entry: entries[i], probe: fresh}
		}
		return err
	})
	u.Upgraded = slices.DeleteFunc(u.Upgraded, func(c *Change) bool { return c == nil })
	return err
}

// Entries returns the probes that would change.
func (u *Update) Entries() []probe.Entry {
	entries := make([]probe.Entry, len(u.Changes))
	for i, c := range u.Changes {
		entries[i] = c.entry
	}
	return entries
}

// Commit stores the accepted changes. It points the evidence at the new
// reference, unless there are changes and none was accepted.
func (u *Update) Commit() (err error) {
	if len(u.Changes) > 0 && !slices.ContainsFunc(u.Changes, func(c *Change) bool { return c.Accepted }) {
		u.Upgraded = nil
		return nil
	}
	for _, c := range u.Changes {
		if c.Accepted {
			err = errors.Join(err, u.suite.Evidence.Put(c.ID, c.probe))
		}
	}
	for _, c := range u.Upgraded {
		err = errors.Join(err, u.suite.Evidence.Put(c.ID, c.probe))
	}
	return errors.Join(err, u.suite.adopt(u.build))
}
