package project

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/sandbox"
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

	mu      sync.Mutex
	tries   map[string]int // by cause
	catches []*probe.Probe
	err     error
}

// huntAndGate looks for new differences, adds them as oracles, and gates again.
func (p *Project) huntAndGate(ctx context.Context, g Gating, keeper *gate.Gate, visible []probe.Entry, result *gate.Result) (*gate.Result, error) {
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
	opts.Room, opts.Stop, opts.Watch = 0, stop, h.watch
	explored, err := explore.Run(ctx, opts)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := errors.Join(err, h.err); err != nil {
		return nil, err
	}
	summary, in := &gate.Hunt{Runs: explored.Runs, Found: []string{}}, &Intake{}
	var credits []probe.Credit
	for _, caught := range h.catches {
		// A stored probe that is not visible is held out, and must stay unseen.
		if _, stored := p.Evidence.Find(caught.ID()); stored || p.showsMachine(caught) {
			continue
		}
		id, err := in.Store(p.Evidence, caught)
		if err != nil {
			return nil, err
		}
		entry, _ := p.Evidence.Find(id)
		visible, summary.Found = append(slices.Clip(visible), entry), append(summary.Found, id)
		credits = append(credits, probe.Credit{ID: id, GreyBox: opts.Guide != nil})
	}
	if len(credits) > 0 {
		if err := errors.Join(p.Evidence.WriteCredits(hunter, credits), p.refreeze()); err != nil {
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

func (h *hunt) watch(ctx context.Context, p *probe.Probe, got *probe.Outcome) {
	caught, err := h.pursue(ctx, p, got)
	h.mu.Lock()
	defer h.mu.Unlock()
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

// pursue returns a small new oracle that the candidate fails, or nil.
func (h *hunt) pursue(ctx context.Context, p *probe.Probe, got *probe.Outcome) (*probe.Probe, error) {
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
	if small, err = h.confirm(ctx, small); small != nil || err != nil {
		return small, err
	}
	return whole, nil
}

// confirm returns p as an oracle if the reference is steady on it and the
// candidate fails it. The oracle goes into feedback, so it must not be one that
// later runs hold out: a variable that nothing reads gives it another ID.
func (h *hunt) confirm(ctx context.Context, p *probe.Probe) (*probe.Probe, error) {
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
	v, err := h.candidate.Check(ctx, probe.Entry{}, verified[0])
	if err != nil || v.Passed() {
		return nil, err
	}
	return verified[0], nil
}
