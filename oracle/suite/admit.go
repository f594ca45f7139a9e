package suite

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/record"
)

// Admit verifies the calls in the journal, and stores them with their credit.
func (s *Suite) Admit(ctx context.Context) (*Intake, error) {
	in := &Intake{}
	if s.Target.Kind == "" {
		return in, nil
	}
	return in, s.Journal.Collect(func(agent string, pending []*record.Pending) error {
		verifier, err := s.Verifier(ctx)
		if err != nil {
			return err
		}
		err = oracle.ForEach(ctx, verifier.Pool, len(pending), func(ctx context.Context, i int) error {
			s.advance("verifying", i+1, len(pending))
			return s.admit(ctx, verifier, pending[i], in)
		})
		var credits []probe.Credit
		for _, item := range pending {
			for _, id := range item.Stored {
				credits = append(credits, probe.Credit{ID: id})
			}
		}
		if err := errors.Join(err, s.Evidence.WriteCredits(agent, probe.NewRun(), credits)); err != nil {
			return err
		}
		return s.removeReplaced(agent, pending, in)
	})
}

func (s *Suite) admit(ctx context.Context, verifier oracle.Verifier, item *record.Pending, in *Intake) error {
	draft, err := item.Draft()
	if err != nil {
		return err
	}
	var recorded []probe.Outcome
	for _, s := range draft.Steps {
		recorded = append(recorded, s.Want)
	}
	known, err := s.Evidence.Oracle(draft.ID())
	if err != nil {
		return err
	}
	probes := []*probe.Probe{draft.Probe}
	if known == nil || len(oracle.Compare(known, recorded, oracle.Unrecorded)) > 0 {
		if probes, err = verifier.Verify(ctx, draft); err != nil {
			return err
		}
	}
	for _, verified := range probes {
		if draft.Redacted && strings.HasPrefix(verified.Quarantine, oracle.NotReproduced) {
			in.withhold() // the stand-in did not do
			continue
		}
		id, err := in.Store(s.Evidence, verified)
		if err != nil {
			return err
		}
		if id != "" {
			item.Stored = append(item.Stored, id)
		}
	}
	return nil
}

// removeReplaced removes the probes that are now the start of a longer one,
// unless that checks less of them, or another agent made them too.
func (s *Suite) removeReplaced(agent string, pending []*record.Pending, in *Intake) error {
	var replaced []probe.Entry
	for _, item := range pending {
		for _, id := range item.Replaces {
			if entry, ok := s.Evidence.Find(id); ok && !in.seen[id] && s.continued(entry, item.Stored) {
				replaced = append(replaced, entry)
			}
		}
	}
	if len(replaced) == 0 {
		return nil
	}
	credits, err := s.Evidence.Credits(replaced)
	for _, entry := range replaced {
		if err == nil && !slices.ContainsFunc(credits, func(c probe.Credit) bool { return c.ID == entry.ID && c.Agent != agent }) {
			err = s.Evidence.Remove(entry.ID)
		}
	}
	return err
}

// continued reports whether one of the probes with the given IDs checks all that an entry does.
func (s *Suite) continued(entry probe.Entry, ids []string) bool {
	old, err := entry.Load()
	if err != nil || old.Quarantine != "" {
		return err == nil && len(ids) > 0
	}
	return slices.ContainsFunc(ids, func(id string) bool {
		longer, err := s.Evidence.Oracle(id)
		return longer != nil && err == nil && oracle.Continues(longer, old)
	})
}
