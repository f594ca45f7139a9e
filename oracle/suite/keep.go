package suite

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A keeper makes oracles of what the explorer finds.
type keeper struct {
	*Explored
	suite      *Suite
	screen     *oracle.Screen
	agent, run string
	measured   *measurements // nil in a blind search

	hangs   errgroup.Group  // take seconds each and no processor, so they go on beside the rest
	lasting context.Context // outlasts the time limit of a batch

	mu      sync.Mutex
	credits []probe.Credit
	stored  map[string]*probe.Probe // by ID: nil for a finding
}

func (s *Suite) newKeeper(ctx context.Context, agent string, opts explore.Options) (*keeper, error) {
	verifier, err := s.Verifier(ctx)
	if err != nil {
		return nil, err
	}
	k := &keeper{
		Explored: &Explored{Intake: &Intake{}, GreyBox: opts.Guided, Findings: []Finding{}}, suite: s, agent: agent, run: probe.NewRun(), lasting: ctx,
		screen: &oracle.Screen{Verifier: verifier, Elsewhere: s.otherPool(verifier.Pool), Thrifty: opts.Runs == 0}, stored: map[string]*probe.Probe{},
	}
	if k.GreyBox && s.build.Map != nil {
		k.measured = loadMeasurements(s.build)
		k.screen.Again = func(ctx context.Context, p *probe.Probe) ([]probe.Outcome, error) {
			_, got, err := k.measured.run(ctx, verifier.Pool, p)
			return got, err
		}
	}
	return k, nil
}

// keep is [explore.Options.Keep].
func (k *keeper) keep(ctx context.Context, batch []explore.Found) error {
	// The credits come first, so that no probe is ever stored without its label.
	for _, f := range batch {
		k.credits = append(k.credits, probe.Credit{ID: f.ID(), Pattern: f.Pattern, GreyBox: k.GreyBox})
	}
	if err := k.suite.Evidence.WriteCredits(k.agent, k.run, k.credits); err != nil {
		return err
	}
	for _, f := range batch {
		if f.Slow {
			k.hangs.Go(func() error { return k.keepHang(k.lasting, f.Probe) })
		}
	}
	batch = slices.DeleteFunc(slices.Clone(batch), func(f explore.Found) bool { return f.Slow })
	err := oracle.ForEach(ctx, k.screen.Pool, len(batch), func(ctx context.Context, i int) error { return k.keepOne(ctx, batch[i]) })
	// Later probes may show that an earlier one is flaky, so the stored ones are checked again,
	// even if the batch ran out of time.
	return errors.Join(err, k.recheck(k.lasting))
}

func (k *keeper) keepOne(ctx context.Context, f explore.Found) error {
	var seen []probe.Outcome
	if f.Run != nil {
		seen = f.Run.Outcomes
	}
	p, sure, err := k.screen.Verify(ctx, f.Probe, seen)
	if err != nil {
		return err
	}
	finding := ""
	if message.Crashed(&p.Steps[len(p.Steps)-1].Want) {
		finding = "crash"
	}
	if !sure && finding != "" && p.Quarantine == "" && p.Steps[0].Want.Status != "" {
		p.Quarantine = "flaky: it crashes, but not always alike"
	} else if !sure && finding == "" {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.Dropped++
		return nil
	}
	// This is a part of what a probe costs, so the budget must see it.
	if k.measured != nil && p.Quarantine == "" {
		if _, err := k.measured.measure(ctx, k.screen.Pool, p); err != nil {
			return err
		}
	}
	return k.store(p, finding)
}

// keepHang stores a probe in quarantine if it does not end on the plain build either.
func (k *keeper) keepHang(ctx context.Context, p *probe.Probe) error {
	p, err := k.screen.Hang(ctx, p, explore.HangLimit)
	if p == nil {
		return err
	}
	return k.store(p, "hang")
}

func (k *keeper) store(p *probe.Probe, finding string) (err error) {
	id := ""
	if !k.suite.showsMachine(p) {
		id, err = k.Store(k.suite.Evidence, oracle.Abridged(p))
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case id == "":
		k.Dropped++
	case finding != "":
		k.stored[id], k.Findings = nil, append(k.Findings, Finding{finding, id, p.Command()})
	default:
		k.stored[id] = p
	}
	return err
}

// recheck takes back the probes that later ones have put in doubt.
func (k *keeper) recheck(ctx context.Context) error {
	k.mu.Lock()
	ids, probes := make([]string, 0, len(k.stored)), make([]*probe.Probe, 0, len(k.stored))
	for id, p := range k.stored {
		if p != nil {
			ids, probes = append(ids, id), append(probes, p)
		}
	}
	k.mu.Unlock()
	return oracle.ForEach(ctx, k.screen.Pool, len(ids), func(ctx context.Context, i int) error {
		if sure, err := k.screen.Recheck(ctx, probes[i]); sure || err != nil {
			return err
		}
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.stored, ids[i])
		k.Dropped++
		return k.takeBack(k.suite.Evidence, ids[i])
	})
}

// oracles returns those that have been stored, crashes apart.
func (k *keeper) oracles() []*probe.Probe {
	return slices.DeleteFunc(slices.Collect(maps.Values(k.stored)), func(p *probe.Probe) bool { return p == nil })
}

// close waits for the hangs, and leaves credits only for what was stored.
func (k *keeper) close() error {
	err := k.hangs.Wait()
	if k.screen.Elsewhere != nil {
		k.screen.Elsewhere.Close()
	}
	if k.measured != nil {
		err = errors.Join(err, k.measured.save())
	}
	if len(k.credits) == 0 {
		return err
	}
	slices.SortFunc(k.Findings, func(a, b Finding) int { return strings.Compare(a.Kind+a.ID, b.Kind+b.ID) })
	kept := slices.DeleteFunc(k.credits, func(c probe.Credit) bool { _, stored := k.stored[c.ID]; return !stored })
	return errors.Join(err, k.suite.Evidence.WriteCredits(k.agent, k.run, kept))
}

// otherPool returns a sandbox of the other kind than pool, or nil if this machine has none.
func (s *Suite) otherPool(pool *sandbox.Pool) *sandbox.Pool {
	options := s.Sandbox
	options.Isolation = sandbox.Landlock
	if pool.Isolation() == sandbox.Landlock {
		options.Isolation = sandbox.Namespaces
	}
	if other, err := sandbox.Open(options); err == nil {
		return other
	}
	return nil
}

// showsMachine reports whether a probe's output names this machine or its user's
// folders, so that it would neither hold elsewhere nor be safe to publish.
func (s *Suite) showsMachine(pr *probe.Probe) bool {
	const shortestName = 6 // a shorter one may be there by chance
	home, _ := os.UserHomeDir()
	host, _ := os.Hostname()
	names := slices.DeleteFunc([]string{s.cache.Dir, home + "/", host}, func(name string) bool { return len(name) < shortestName || name == "localhost" })
	for i := range pr.Steps {
		for _, text := range pr.Steps[i].Want.Texts() {
			if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(string(*text), name) }) {
				return true
			}
		}
	}
	return false
}
