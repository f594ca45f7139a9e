package strength

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// An improver is the explorer's runner, which also runs each input with the faults that it feels.
type improver struct {
	*Judge
	mu    sync.Mutex
	tries map[int]int // by fault that is still sought: the inputs that have not told it
	found []*probe.Probe
}

// Starts returns the oracles that reach the faults which are not caught, to search from.
func (j *Judge) Starts() (starts []*probe.Probe) {
	const most = 400
	seen := map[int32]bool{}
	for _, i := range rand.New(rand.NewPCG(0, 3)).Perm(len(j.states)) {
		for _, n := range j.states[i].reachedBy {
			if j.isSought(i) && !seen[n] && len(starts) < most {
				seen[n], starts = true, append(starts, j.oracles[n].Probe)
			}
		}
	}
	return starts
}

// isSought reports whether a fault is known to escape the suite.
func (j *Judge) isSought(i int) bool {
	s := &j.states[i]
	return s.catcher == nil && (s.judged || !s.felt)
}

// Improve searches for inputs on which a fault that escapes the suite changes the outcome, and
// returns them without outcomes. It tries the spare inputs of an earlier search first, and
// then explores, with a runner of its own in place of the options'.
func (j *Judge) Improve(ctx context.Context, spare []*probe.Probe, opts explore.Options) ([]*probe.Probe, error) {
	m := &improver{Judge: j, tries: map[int]int{}}
	for i := range j.states {
		if j.isSought(i) {
			m.tries[i] = 0
		}
	}
	if len(m.tries) == 0 {
		return nil, nil
	}
	opts.Runner, opts.Keep = m, nil
	end := time.Now().Add(opts.Budget)
	timed, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	err := oracle.ForEach(timed, j.pool, len(spare), func(ctx context.Context, i int) error {
		_, err := m.Run(ctx, spare[i], limitFor(0))
		return err
	})
	if opts.Budget = time.Until(end); opts.Budget <= 0 {
		err = ctx.Err()
	} else if err == nil {
		_, err = explore.Run(ctx, opts)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.found, err
}

// Run implements [explore.Runner].
func (m *improver) Run(ctx context.Context, p *probe.Probe, limit time.Duration) (*sandbox.Result, error) {
	sound, _, felt, err := m.faults.Sound(ctx, p, limit)
	if err != nil || sound.Outcomes[len(sound.Outcomes)-1].Status.Stopped() {
		return sound, err
	}
	for _, i := range m.choose(felt) {
		if ok, err := m.faults.Prepare(ctx, i); err != nil {
			return nil, err
		} else if !ok {
			m.settle(i, nil)
			continue
		}
		if told, err := m.tells(ctx, i, p, sound); err != nil {
			return nil, err
		} else if told {
			if err := m.keep(ctx, i, p, limit); err != nil {
				return nil, err
			}
		}
	}
	return sound, nil
}

// choose returns a few of the faults that an input feels. One that many inputs have felt in
// vain may change no outcome at all, so it is chosen ever more seldom.
func (m *improver) choose(felt []int) (chosen []int) {
	const most, patience = 6, 4.0
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, i := range felt {
		if tries, sought := m.tries[i]; sought && rand.Float64()*(1+float64(tries*tries)/(patience*patience)) < 1 {
			chosen = append(chosen, i)
		}
	}
	slices.SortFunc(chosen, func(a, b int) int { return m.tries[a] - m.tries[b] })
	chosen = chosen[:min(len(chosen), most)]
	for _, i := range chosen {
		m.tries[i]++
	}
	return chosen
}

// tells reports whether a fault changes what the sound program did.
func (m *improver) tells(ctx context.Context, i int, p *probe.Probe, sound *sandbox.Result) (bool, error) {
	faulty, err := m.faults.With(ctx, i, p, limitFor(sound.Slowest))
	return err == nil && len(oracle.Compare(p.WithOutcomes(sound.Outcomes), faulty.Outcomes, m.Ignore)) > 0, err
}

// keep shrinks an input that tells a fault, if the sound program is steady on it.
func (m *improver) keep(ctx context.Context, i int, p *probe.Probe, limit time.Duration) error {
	const shrinkRuns = 6
	still := func(p *probe.Probe) (bool, error) {
		sound, _, felt, err := m.faults.Sound(ctx, p, limit)
		if err != nil || !slices.Contains(felt, i) || sound.Outcomes[len(sound.Outcomes)-1].Status.Stopped() {
			return false, err
		}
		if told, err := m.tells(ctx, i, p, sound); !told {
			return false, err
		}
		again, _, _, err := m.faults.Sound(ctx, p, limit)
		return err == nil && len(oracle.Compare(p.WithOutcomes(sound.Outcomes), again.Outcomes, nil)) == 0, err
	}
	if ok, err := still(p); !ok {
		return err
	}
	m.settle(i, nil)
	small, err := explore.Shrink(p, nil, shrinkRuns, still)
	if err != nil {
		small = p
	}
	m.settle(i, small)
	return err
}

// settle ends the search for a fault, and keeps the input that tells it, if any.
func (m *improver) settle(i int, p *probe.Probe) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.tries, i); p != nil {
		m.found = append(m.found, p)
	}
}
