package project

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/record"
)

// An Intake counts distinct probes that were added to the evidence or credited.
type Intake struct {
	Oracles     int `json:"oracles"`
	Quarantined int `json:"quarantined"`
	New         int `json:"new"` // of both, those that were not there before

	mu   sync.Mutex
	seen map[string]bool
}

// Store stores a verified probe, unless that would replace an oracle, which a
// user may have edited, or one quarantined probe by another.
func (in *Intake) Store(evidence probe.Evidence, p *probe.Probe) (id string, err error) {
	id = p.ID()
	in.mu.Lock()
	defer in.mu.Unlock()
	old, stored := evidence.Find(id)
	if !stored || old.Quarantined && p.Quarantine == "" {
		if err := evidence.Put(id, p); err != nil {
			return "", err
		}
	}
	if in.seen[id] {
		return id, nil
	}
	if in.seen == nil {
		in.seen = map[string]bool{}
	}
	in.seen[id] = true
	if !stored {
		in.New++
	}
	if p.Quarantine == "" || stored && !old.Quarantined {
		in.Oracles++
	} else {
		in.Quarantined++
	}
	return id, nil
}

// Admit verifies the calls in the journal, and stores them with their credit.
func (p *Project) Admit(ctx context.Context) (*Intake, error) {
	in := &Intake{}
	if p.Target.Kind == "" {
		return in, nil
	}
	return in, p.Journal.Collect(func(agent string, pending []*record.Pending) error {
		verifier, err := p.Verifier(ctx)
		if err != nil {
			return err
		}
		defer cli.Done()
		err = oracle.ForEach(ctx, verifier.Pool, len(pending), func(ctx context.Context, i int) error {
			cli.Progressf("verifying: %d of %d", i+1, len(pending))
			return p.admit(ctx, verifier, pending[i], in)
		})
		var credits []probe.Credit
		for _, item := range pending {
			for _, id := range item.Stored {
				credits = append(credits, probe.Credit{ID: id})
			}
		}
		if err := errors.Join(err, p.Evidence.WriteCredits(agent, credits)); err != nil {
			return err
		}
		return p.removeReplaced(agent, pending, in)
	})
}

func (p *Project) admit(ctx context.Context, verifier oracle.Verifier, item *record.Pending, in *Intake) error {
	draft, err := item.Draft()
	if err != nil {
		return err
	}
	var recorded []probe.Outcome
	for _, s := range draft.Steps {
		recorded = append(recorded, s.Want)
	}
	known, err := p.Evidence.Oracle(draft.ID())
	if err != nil {
		return err
	}
	probes := []*probe.Probe{draft.Probe}
	if known == nil || len(oracle.Compare(known, recorded, nil)) > 0 {
		if probes, err = verifier.Verify(ctx, draft); err != nil {
			return err
		}
	}
	for _, verified := range probes {
		id, err := in.Store(p.Evidence, verified)
		if err != nil {
			return err
		}
		item.Stored = append(item.Stored, id)
	}
	return nil
}

// removeReplaced removes the probes that are now the start of a longer one,
// unless another agent made them too.
func (p *Project) removeReplaced(agent string, pending []*record.Pending, in *Intake) error {
	var replaced []probe.Entry
	for _, item := range pending {
		for _, id := range item.Replaces {
			if entry, ok := p.Evidence.Find(id); ok && !in.seen[id] {
				replaced = append(replaced, entry)
			}
		}
	}
	if len(replaced) == 0 {
		return nil
	}
	credits, err := p.Evidence.Credits(replaced)
	for _, entry := range replaced {
		if err == nil && !slices.ContainsFunc(credits, func(c probe.Credit) bool { return c.ID == entry.ID && c.Agent != agent }) {
			err = p.Evidence.Remove(entry.ID)
		}
	}
	return err
}
