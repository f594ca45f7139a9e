// Package hunt looks for inputs on which a candidate differs from the reference, beyond
// those that the oracles hold.
//
// It runs the explorer on the reference, and gives each input to the candidate as well. A
// difference is shrunk, and confirmed by verifying it as an oracle:
//
//	result, err := hunt.Hunt{Explorer: opts, Verifier: verifier, Candidate: replay}.Run(ctx)
//	for _, d := range result.Differences {
//		fmt.Println(d.Command, d.Explain())
//	}
//
// A hunt stores nothing. Package suite does that, as a part of its gate.
package hunt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Limits of one hunt.
const (
	mostCatches  = 8  // which are enough for one round of repairs
	triesOfCause = 3  // after which a cause is taken for noise, or known
	retryEvery   = 16 // inputs of such a cause, as it may have several
	shrinkRuns   = 80 // for each catch
)

// A Hunt says what to compare.
type Hunt struct {
	Explorer  explore.Options // of the reference, with the time to spend; Keep and Stop are ignored
	Verifier  oracle.Verifier
	Candidate oracle.Replay

	// Visible and HeldOut are the oracles that exist. Their inputs are not tried.
	Visible, HeldOut []probe.Entry
	HoldOut          float64 // the share that is held out; no difference gets an ID in it
}

// A Result is what a hunt found.
type Result struct {
	Runs        int // of inputs that no oracle has
	Differences []Difference
}

// A Difference is the candidate's failure on a new oracle.
type Difference struct {
	*oracle.Verdict
	// HeldOut says that it would give a held-out oracle away, so no feedback may show it.
	HeldOut bool
}

// A search is a hunt under way.
type search struct {
	Hunt
	enough        func()
	stored        map[string]bool // IDs of the oracles, which are no fresh inputs
	heldOut       map[string]bool // IDs of those that are held out
	hiddenAnswers map[string]bool // that only held-out oracles have

	mu      sync.Mutex
	result  Result
	catches int            // of the differences, those that may be shown
	tries   map[string]int // by cause
	err     error
}

// Run hunts until the explorer's time is up or there are differences enough, and returns
// every difference that it has confirmed.
func (h Hunt) Run(ctx context.Context) (Result, error) {
	stop := make(chan struct{})
	s := &search{Hunt: h, tries: map[string]int{}, enough: sync.OnceFunc(func() { close(stop) })}
	if err := s.learnSuite(); err != nil {
		return Result{}, err
	}
	opts := h.Explorer
	opts.Keep, opts.Stop, opts.Runner = nil, stop, watcher{s}
	_, err := explore.Run(ctx, opts)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.result, errors.Join(err, s.err)
}

// answer identifies what a probe expects in its streams, or is empty if that is nothing.
func answer(p *probe.Probe) string {
	want := p.Steps[len(p.Steps)-1].Want
	if want.Stdout+want.Stderr == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", want.Stdout, want.Stderr)))
}

func (h *search) learnSuite() error {
	h.stored, h.heldOut, h.hiddenAnswers = map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, entry := range slices.Concat(h.HeldOut, probe.Oracles(h.Visible)) {
		p, err := entry.Load()
		if err != nil {
			return err
		}
		isHeldOut := i < len(h.HeldOut) // the visible ones come later, and overrule
		h.stored[p.ID()], h.heldOut[p.ID()] = true, isHeldOut
		h.hiddenAnswers[answer(p)] = isHeldOut && answer(p) != ""
	}
	return nil
}

// A watcher is the explorer's runner, which also gives each input to the candidate.
type watcher struct{ *search }

func (w watcher) Run(ctx context.Context, p *probe.Probe, limit time.Duration) (*sandbox.Result, error) {
	result, err := w.Explorer.Runner.Run(ctx, p, limit)
	if err == nil {
		w.watch(ctx, p, result.Outcomes)
	}
	return result, err
}

func (h *search) watch(ctx context.Context, p *probe.Probe, got []probe.Outcome) {
	if h.stored[p.ID()] {
		return
	}
	caught, err := h.pursue(ctx, p, got)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.result.Runs++
	if err != nil && ctx.Err() == nil {
		h.err = err
	}
	if caught != nil {
		d := Difference{caught, h.heldOut[caught.ID] || h.hiddenAnswers[answer(caught.Probe)]}
		if h.result.Differences = append(h.result.Differences, d); !d.HeldOut {
			h.catches++
		}
	}
	if h.err != nil || h.catches >= mostCatches {
		h.enough()
	}
}

// differs returns the candidate's failure if it does not do as the reference did.
func (h *search) differs(ctx context.Context, p *probe.Probe, reference []probe.Outcome) (*oracle.Verdict, error) {
	if reference[len(reference)-1].Status.Stopped() {
		return nil, nil
	}
	p = p.WithOutcomes(reference)
	hasty := h.Candidate
	hasty.Timeout = explore.HangLimit
	v, err := hasty.Check(ctx, probe.Entry{}, p)
	if err != nil || v.Passed() {
		return nil, err
	}
	return v, nil
}

// pursue returns the failure of the candidate on a small new oracle, or nil.
func (h *search) pursue(ctx context.Context, p *probe.Probe, got []probe.Outcome) (*oracle.Verdict, error) {
	v, err := h.differs(ctx, p, got)
	if v == nil {
		return nil, err
	}
	cause := gate.Cause(v)
	h.mu.Lock()
	h.tries[cause]++
	skip := h.tries[cause] > triesOfCause && h.tries[cause]%retryEvery != 0 || h.catches >= mostCatches
	h.mu.Unlock()
	if skip {
		return nil, nil
	}
	whole, err := h.confirm(ctx, p)
	if whole == nil || v.TimedOut() {
		return whole, err
	}
	small, err := explore.Shrink(p, shrinkRuns, func(p *probe.Probe) (bool, error) {
		result, err := h.Verifier.Pool.Run(ctx, sandbox.Job{Probe: p, Program: h.Verifier.Reference, Timeout: explore.HangLimit})
		if err != nil {
			return false, err
		}
		v, err := h.differs(ctx, p, result.Outcomes)
		return v != nil && gate.Cause(v) == cause, err
	})
	if err != nil {
		return whole, err // the time may be up, and the difference is confirmed all the same
	}
	if h.stored[small.ID()] && !h.heldOut[small.ID()] {
		return whole, nil // the stored one passes, so a user has relaxed it
	}
	if smaller, err := h.confirm(ctx, small); smaller != nil || err != nil {
		return cmp.Or(smaller, whole), err
	}
	return whole, nil
}

// confirm returns the candidate's failure on p as an oracle, if the reference is steady
// on it. The verdict has the ID that p came with. The oracle goes into feedback, so it must not be one that
// later runs hold out: a variable that nothing reads gives it another ID.
func (h *search) confirm(ctx context.Context, p *probe.Probe) (*oracle.Verdict, error) {
	entry := probe.Entry{ID: p.ID()}
	for n := 1; gate.IsHeldOut(p.ID(), h.HoldOut); n++ {
		p = p.Clone()
		env := map[string]probe.Text{}
		maps.Copy(env, p.Steps[0].Env)
		env["HUNT"], p.Steps[0].Env = probe.Text(strconv.Itoa(n)), env
	}
	verified, err := h.Verifier.Verify(ctx, probe.Draft{Probe: p})
	if err != nil || verified[0].Quarantine != "" {
		return nil, err
	}
	v, err := h.Candidate.Check(ctx, entry, oracle.Abridged(verified[0]))
	if err != nil || v.Passed() {
		return nil, err
	}
	return v, nil
}
