package suite

import (
	"os"
	"sync"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/secret"
)

// An Intake counts distinct probes that were added to the evidence or credited.
type Intake struct {
	Oracles     int `json:"oracles"`
	Quarantined int `json:"quarantined"`
	New         int `json:"new"` // of both, those that were not there before
	// Withheld counts the calls of which nothing was stored, as they need a secret.
	Withheld int `json:"withheld"`

	mu    sync.Mutex
	seen  map[string]bool
	added map[string]bool // those of them that are new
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
		in.seen, in.added = map[string]bool{}, map[string]bool{}
	}
	in.seen[id] = true
	if !stored {
		in.New++
		in.added[id] = true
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

// takeBack removes an oracle, if it was [Intake.Store] that added it.
func (in *Intake) takeBack(evidence probe.Evidence, id string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.Oracles--; !in.added[id] {
		return nil
	}
	in.New--
	return evidence.Remove(id)
}
