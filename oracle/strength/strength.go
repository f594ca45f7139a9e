// Package strength answers what a pass of a suite is worth: it seeds faults into a program,
// one at a time, and sees whether some oracle then fails.
//
//	j := strength.NewJudge(faults, count, pool)
//	err := j.Add(ctx, oracles)                // which faults does each oracle reach?
//	fates, err := j.Judge(ctx, seed, limit)   // in a random order, until ctx ends
//	found, err := j.Improve(ctx, nil, opts)   // inputs that would catch those that were not
//
// Package suite supplies the faults, and makes oracles of what is found.
package strength

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Faults runs a program with and without faults, which it knows by number, from 0.
type Faults interface {
	// Sound runs a probe with no fault. It also returns the faults whose code the run reaches,
	// and those of them that would have changed some value.
	Sound(ctx context.Context, p *probe.Probe, limit time.Duration) (_ *sandbox.Result, reached, felt []int, err error)
	// Prepare must be called before a fault is used. It reports whether that compiles.
	Prepare(ctx context.Context, i int) (bool, error)
	// With runs a probe with one fault.
	With(ctx context.Context, i int, p *probe.Probe, limit time.Duration) (*sandbox.Result, error)
}

// A Fate is what became of a fault.
type Fate struct {
	Fault   int
	Reached bool // some oracle executes its code
	Caught  bool
}

// A Judge holds what is known of a suite and a set of faults.
type Judge struct {
	// Ignore relaxes the comparison, as in a replay.
	Ignore []probe.Relaxation
	// Failing counts the oracles that the program fails without any fault. They catch nothing.
	Failing int

	faults Faults
	pool   *sandbox.Pool

	hard sync.Mutex // held while all workers try one fault

	mu      sync.Mutex
	oracles []*timed
	states  []state
}

// timed is an oracle, and how long the sound program takes on it.
type timed struct {
	*probe.Probe
	took time.Duration
}

// limitFor returns the time after which a faulty program is taken to hang.
func limitFor(sound time.Duration) time.Duration {
	const least, slower = 250 * time.Millisecond, 10
	return least + slower*sound
}

type state struct {
	reachedBy []int32 // a few oracles, to start a search from
	feltBy    []int32 // the oracles that might catch it and have not been tried
	felt      bool
	judged    bool
	catcher   *timed
}

// NewJudge returns a judge of the given number of faults. pool tells how many runs go at once.
func NewJudge(faults Faults, count int, pool *sandbox.Pool) *Judge {
	return &Judge{faults: faults, pool: pool, states: make([]state, count)}
}

// Add runs oracles on the sound program, to learn which faults each could catch.
func (j *Judge) Add(ctx context.Context, oracles []*probe.Probe) error {
	const fewReaching = 3
	return oracle.ForEach(ctx, j.pool, len(oracles), func(ctx context.Context, n int) error {
		result, reached, felt, err := j.faults.Sound(ctx, oracles[n], 0)
		if err != nil {
			return err
		}
		fails := len(oracle.Compare(oracles[n], result.Outcomes, j.Ignore)) > 0
		j.mu.Lock()
		defer j.mu.Unlock()
		if fails {
			j.Failing++
			return nil
		}
		number := int32(len(j.oracles))
		j.oracles = append(j.oracles, &timed{oracles[n], result.Slowest})
		for _, i := range reached {
			if s := &j.states[i]; len(s.reachedBy) < fewReaching {
				s.reachedBy = append(s.reachedBy, number)
			}
		}
		for _, i := range felt {
			if s := &j.states[i]; s.catcher == nil {
				s.feltBy, s.felt = append(s.feltBy, number), true
			}
		}
		return nil
	})
}

// Judge judges the faults in an order that the seed decides, until it has done the given
// number or ctx passes its deadline. Either way the result is a fair sample: a fault that is
// not caught takes longer, so none counts unless all before it are done.
func (j *Judge) Judge(ctx context.Context, seed uint64, most int) (fates []Fate, err error) {
	order := rand.New(rand.NewPCG(seed, 1)).Perm(len(j.states))
	order = order[:min(most, len(order))]
	done, valid := make([]bool, len(order)), make([]bool, len(order))
	err = oracle.ForEach(ctx, j.pool, len(order), func(ctx context.Context, n int) (err error) {
		valid[n], err = j.judge(ctx, order[n])
		done[n] = err == nil
		return err
	})
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	for n := 0; n < len(order) && done[n]; n++ {
		if s := &j.states[order[n]]; valid[n] {
			fates = append(fates, Fate{order[n], len(s.reachedBy) > 0, s.catcher != nil})
		}
	}
	return fates, nil
}

// judge runs the oracles that feel a fault until one fails, and reports whether it compiles.
func (j *Judge) judge(ctx context.Context, i int) (valid bool, err error) {
	s := &j.states[i]
	if len(s.feltBy) > 0 {
		if valid, err = j.faults.Prepare(ctx, i); !valid || err != nil {
			return false, err
		}
	}
	// Most faults fall to one of the first oracles. One that does not holds up the sample, so
	// it then gets all workers.
	const first = 8
	caught, oracles := errors.New("caught"), j.likeliestFirst(i)
	try := func(_ context.Context, n int) error {
		result, err := j.faults.With(ctx, i, oracles[n].Probe, limitFor(oracles[n].took))
		if err != nil || len(oracle.Compare(oracles[n].Probe, result.Outcomes, j.Ignore)) == 0 {
			return err
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		s.catcher = oracles[n]
		return caught
	}
	for n := 0; n < min(first, len(oracles)) && err == nil; n++ {
		err = try(ctx, n)
	}
	if err == nil && len(oracles) > first {
		j.hard.Lock()
		err = oracle.ForEach(ctx, j.pool, len(oracles)-first, func(ctx context.Context, n int) error { return try(ctx, first+n) })
		j.hard.Unlock()
	}
	if err != nil && !errors.Is(err, caught) {
		return false, err
	}
	s.feltBy, s.judged = nil, true
	return true, nil
}

// likeliestFirst returns the oracles to try on a fault. Those that have caught its neighbours
// in the source come first, and the rest in a random order, as similar ones stand together.
func (j *Judge) likeliestFirst(i int) (oracles []*timed) {
	const near = 4
	j.mu.Lock()
	defer j.mu.Unlock()
	feltBy, neighbours := j.states[i].feltBy, j.states[max(i-near, 0):min(i+near+1, len(j.states))]
	for _, n := range rand.New(rand.NewPCG(uint64(i), 2)).Perm(len(feltBy)) {
		o := j.oracles[feltBy[n]]
		if oracles = append(oracles, o); slices.ContainsFunc(neighbours, func(s state) bool { return s.catcher == o }) {
			oracles = slices.Insert(oracles[:len(oracles)-1], 0, o)
		}
	}
	return oracles
}
