package suite

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/record"
	"github.com/specfirst/specfirst/probe/secret"
)

// An Intake counts distinct probes that were added to the evidence or credited.
type Intake struct {
	Oracles     int `json:"oracles"`
	Quarantined int `json:"quarantined"`
	New         int `json:"new"` // of both, those that were not there before
	// Withheld counts the calls of which nothing was stored, as they need a secret.
	Withheld int `json:"withheld"`

	mu   sync.Mutex
	seen map[string]bool
}

// Store stores a verified probe, unless that would replace an oracle, which a
// user may have edited, or one quarantined probe by another. The ID is empty if the
// probe is withheld, as it holds a secret.
func (in *Intake) Store(evidence probe.Evidence, p *probe.Probe) (id string, err error) {
	if secret.Holds(p, hostSecrets()) {
		in.withhold()
		return "", nil
	}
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

var hostSecrets = sync.OnceValue(func() []string { return secret.InEnv(os.Environ()) })

func (in *Intake) withhold() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.Withheld++
}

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

// takeBack removes an oracle that [Intake.Store] has added.
func (in *Intake) takeBack(evidence probe.Evidence, id string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.Oracles, in.New = in.Oracles-1, in.New-1
	return evidence.Remove(id)
}
