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
	"slices"
	"sync"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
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
	// Inside, if set, runs a build of the candidate that gives signals, and Comparer one that
	// also lists its comparisons. They steer the hunt.
	Inside, Comparer explore.Runner

	Flags gate.Flags
	// Known are the kinds of failure that need not be found again, and Accepted those that are meant.
	Known, Accepted []gate.Kind
	// Enough is the number of differences at which to stop. Zero means as many as suit one round of repairs.
	Enough int

	// Visible and HeldOut are the oracles that exist. Their inputs are not tried.
	Visible, HeldOut []probe.Entry
	HoldOut          float64 // the share that is held out; no difference gets an ID in it
}

// A Result is what a hunt found.
type Result struct {
	Runs        int // of inputs that no oracle has
	Accepted    int // of those, the ones that differ in a way that is accepted
	Differences []Difference
	// Corpus has the inputs that showed something new, the most worthy first. A later hunt can start from them.
	Corpus []*probe.Probe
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
	stop          chan struct{}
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
	s, err := h.start()
	if err != nil {
		return Result{}, err
	}
	opts, candidate := h.Explorer, either(h.Inside, s.plainCandidate())
	opts.Keep, opts.Stop, opts.Runner = nil, s.stop, watcher{s, opts.Runner, candidate}
	if opts.Guided = opts.Guided || h.Inside != nil; opts.Comparer != nil || h.Comparer != nil {
		opts.Comparer = watcher{s, either(h.Explorer.Comparer, h.Explorer.Runner), either(h.Comparer, candidate)}
	}
	explored, err := explore.Run(ctx, opts)
	s.mu.Lock()
	defer s.mu.Unlock()
	if explored != nil {
		s.result.Corpus = explored.Spare
	}
	return s.result, errors.Join(err, s.err)
}

// either returns the first runner, or the second if that is nil. Runners cannot be compared.
func either(first, second explore.Runner) explore.Runner {
	if first != nil {
		return first
	}
	return second
}

// Try is Run for the given inputs alone.
func (h Hunt) Try(ctx context.Context, inputs []*probe.Probe) (Result, error) {
	h.Inside = nil
	s, err := h.start()
	if err != nil {
		return Result{}, err
	}
	both := watcher{s, s.plainReference(), s.plainCandidate()}
	err = oracle.ForEach(ctx, h.Verifier.Pool, len(inputs), func(ctx context.Context, i int) error {
		_, err := both.Run(ctx, inputs[i], explore.HangLimit/2)
		return err
	})
	return s.result, errors.Join(err, s.err)
}

// Shrink returns the failures on smaller inputs than the given ones have, as far as it finds
// any before ctx passes its deadline.
func (h Hunt) Shrink(ctx context.Context, failures []*oracle.Verdict) (Result, error) {
	s, err := h.start()
	if err != nil {
		return Result{}, err
	}
	err = oracle.ForEach(ctx, h.Verifier.Pool, len(failures), func(ctx context.Context, i int) error {
		v, err := s.smaller(ctx, failures[i])
		s.note(v)
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	return s.result, err
}

func (h Hunt) start() (*search, error) {
	h.Known, h.Enough = slices.Clone(h.Known), cmp.Or(h.Enough, mostCatches)
	s := &search{Hunt: h, tries: map[string]int{}, stop: make(chan struct{})}
	s.enough = sync.OnceFunc(func() { close(s.stop) })
	return s, s.learnSuite()
}

func (h *search) plainReference() explore.Runner {
	return explore.Sandboxed{Pool: h.Verifier.Pool, Program: h.Verifier.Reference}
}

func (h *search) plainCandidate() explore.Runner {
	return explore.Sandboxed{Pool: h.Candidate.Pool, Program: h.Candidate.Program}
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
