package project

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/secret"
)

// hunter is the agent name of the probes that a hunt adds.
const hunter = "hunt"

// Limits of one hunt.
const (
	mostCatches  = 8
	triesOfCause = 3  // after which a cause is taken for noise, or known
	shrinkRuns   = 80 // for each catch
)

// A hunt runs the explorer's inputs on a candidate too.
type hunt struct {
	verifier  oracle.Verifier
	candidate oracle.Replay
	holdOut   float64
	enough    func()
	stored    map[string]bool // IDs of the oracles, which are no fresh inputs
	heldOut   map[string]bool // IDs of those that are held out, and the answers that only they give away

	mu      sync.Mutex
	fresh   int            // inputs tried
	unseen  bool           // a difference would show a held-out oracle
	tries   map[string]int // by cause
	catches []*oracle.Verdict
	err     error
}

// huntAndGate looks for new differences, adds them as oracles, and gates again.
func (p *Project) huntAndGate(ctx context.Context, g Gating, keeper *gate.Gate, visible, heldOut []probe.Entry, result *gate.Result) (*gate.Result, error) {
	opts, err := p.explorerOptions(ctx, Exploration{Budget: g.Hunt, Seed: g.Seed})
	if err != nil {
		return nil, err
	}
	if err := p.addKnown(&opts, visible); err != nil {
		return nil, err
	}
	stop := make(chan struct{})
	h := &hunt{candidate: g.Replay, holdOut: g.HoldOut, tries: map[string]int{}, enough: sync.OnceFunc(func() { close(stop) })}
	if h.verifier, err = p.Verifier(ctx); err != nil {
		return nil, err
	}
	if err := h.learnSuite(visible, heldOut); err != nil {
		return nil, err
	}
	opts.Room, opts.Stop, opts.Watch = 0, stop, h.watch
	_, err = explore.Run(ctx, opts)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := errors.Join(err, h.err); err != nil {
		return nil, err
	}
	summary, in := &gate.Hunt{Runs: h.fresh, Found: []string{}, Unstored: []gate.Unstored{}}, &Intake{}
	if h.unseen {
		summary.Unstored = append(summary.Unstored, gate.Unstored{Reason: "it would show a held-out oracle"})
	}
	var credits []probe.Credit
	for _, caught := range h.catches {
		credits = append(credits, probe.Credit{ID: caught.Probe.ID(), GreyBox: opts.Guide != nil})
	}
	if err := p.Evidence.WriteCredits(hunter, probe.NewRun(), credits); err != nil {
		return nil, err
	}
	for _, caught := range h.catches {
		id := ""
		if !p.showsMachine(caught.Probe) {
			if id, err = in.Store(p.Evidence, caught.Probe); err != nil {
				return nil, err
			}
		}
		if id == "" {
			unstored := gate.Unstored{Reason: "it holds a secret or names this machine", Command: secret.Redact(caught.Command), Cause: secret.Redact(gate.Cause(caught))}
			summary.Unstored = append(summary.Unstored, unstored)
		} else if entry, _ := p.Evidence.Find(id); !slices.Contains(summary.Found, id) {
			visible, summary.Found = append(slices.Clip(visible), entry), append(summary.Found, id)
		}
	}
	if len(summary.Found) > 0 {
		if err := p.refreeze(); err != nil {
			return nil, err
		}
		fixed := result.Fixed
		if result, err = keeper.Run(ctx, visible); err != nil {
			return nil, err
		}
		result.Fixed = fixed
	}
	result.Hunt = summary
	return result, nil
}

// answer identifies what a probe expects in its streams, or is empty if that is nothing.
func answer(p *probe.Probe) string {
	want := p.Steps[len(p.Steps)-1].Want
	if want.Stdout+want.Stderr == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", want.Stdout, want.Stderr)))
}

func (h *hunt) learnSuite(visible, heldOut []probe.Entry) error {
	h.stored, h.heldOut = map[string]bool{}, map[string]bool{}
	for i, entry := range slices.Concat(heldOut, probe.Oracles(visible)) {
		p, err := entry.Load()
		if err != nil {
			return err
		}
		h.stored[p.ID()], h.heldOut[p.ID()], h.heldOut[answer(p)] = true, i < len(heldOut), i < len(heldOut) && answer(p) != ""
	}
	return nil
}

func (h *hunt) watch(ctx context.Context, p *probe.Probe, got *probe.Outcome) {
	if h.stored[p.ID()] {
		return
	}
	caught, err := h.pursue(ctx, p, got)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fresh++
	if caught != nil && (h.heldOut[caught.ID] || h.heldOut[answer(caught.Probe)]) {
		h.unseen, caught = true, nil
	}
	if err != nil && ctx.Err() == nil {
		h.err = err
	}
	if caught != nil {
		h.catches = append(h.catches, caught)
	}
	if h.err != nil || len(h.catches) >= mostCatches {
		h.enough()
	}
}

// differs returns the candidate's failure if it does not do as the reference did.
func (h *hunt) differs(ctx context.Context, p *probe.Probe, reference probe.Outcome) (*oracle.Verdict, error) {
	p = p.Clone()
	p.Steps[0].Want = reference
	hasty := h.candidate
	hasty.Timeout = explore.HangLimit
	v, err := hasty.Check(ctx, probe.Entry{}, p)
	if err != nil || v.Passed() || reference.Status.Stopped() {
		return nil, err
	}
	return v, nil
}

// pursue returns the failure of the candidate on a small new oracle, or nil.
func (h *hunt) pursue(ctx context.Context, p *probe.Probe, got *probe.Outcome) (*oracle.Verdict, error) {
	v, err := h.differs(ctx, p, *got)
	if v == nil {
		return nil, err
	}
	cause := gate.Cause(v)
	h.mu.Lock()
	h.tries[cause]++
	skip := h.tries[cause] > triesOfCause && h.tries[cause]%16 != 0 || len(h.catches) >= mostCatches
	h.mu.Unlock()
	if skip {
		return nil, nil
	}
	whole, err := h.confirm(ctx, p)
	if whole == nil || v.TimedOut() {
		return whole, err
	}
	small, err := explore.Shrink(p, shrinkRuns, func(p *probe.Probe) (bool, error) {
		result, err := h.verifier.Pool.Run(ctx, sandbox.Job{Probe: p, Program: h.verifier.Reference, Timeout: explore.HangLimit})
		if err != nil {
			return false, err
		}
		v, err := h.differs(ctx, p, result.Outcomes[0])
		return v != nil && gate.Cause(v) == cause, err
	})
	if err != nil {
		return nil, err
	}
	if h.stored[small.ID()] && !h.heldOut[small.ID()] {
		return whole, nil // the stored one passes, so a user has relaxed it
	}
	if smaller, err := h.confirm(ctx, small); smaller != nil || err != nil {
		return smaller, err
	}
	return whole, nil
}

// confirm returns the candidate's failure on p as an oracle, if the reference is steady
// on it. The verdict has the ID that p came with. The oracle goes into feedback, so it must not be one that
// later runs hold out: a variable that nothing reads gives it another ID.
func (h *hunt) confirm(ctx context.Context, p *probe.Probe) (*oracle.Verdict, error) {
	entry := probe.Entry{ID: p.ID()}
	for n := 1; gate.IsHeldOut(p.ID(), h.holdOut); n++ {
		p = p.Clone()
		env := map[string]probe.Text{}
		maps.Copy(env, p.Steps[0].Env)
		env["HUNT"], p.Steps[0].Env = probe.Text(strconv.Itoa(n)), env
	}
	verified, err := h.verifier.Verify(ctx, probe.Draft{Probe: p})
	if err != nil || verified[0].Quarantine != "" {
		return nil, err
	}
	v, err := h.candidate.Check(ctx, entry, verified[0])
	if err != nil || v.Passed() {
		return nil, err
	}
	return v, nil
}
