package oracle

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Screen verifies the probes that a search has made. There are many of them and none is
// precious, so it reruns each only a few times, and keeps only those that are beyond doubt.
//
// Among thousands of probes, some coin falls the same way in all of those reruns. So a probe
// is rerun many more times if it is like one that was seen to toss a coin: it has all the
// flags that the toss needs, and if that call failed, the same error.
type Screen struct {
	Verifier
	// Elsewhere, if set, is a sandbox of the other kind, in which each must pass too.
	Elsewhere *sandbox.Pool
	// Again, if set, runs a probe once more for a purpose of its own, such as measuring it. If it
	// gives the expected outcomes, that saves a rerun.
	Again func(context.Context, *probe.Probe) ([]probe.Outcome, error)
	// Thrifty is for a search with a time limit. A probe that varies takes some twenty times as
	// many runs as one that does not. Such probes then get no more of the time than their
	// share of the count, and the rest of them are dropped.
	Thrifty bool

	mu        sync.Mutex
	all, dear expense
	tosses    []*toss
	retried   map[*probe.Probe]bool
}

// A toss is a kind of call that leaves something to chance.
type toss struct {
	flags   []string
	wording string
	calm    int // how many calls of this kind have been steady since one was not
}

// calmEnough is the number of steady calls after which a kind of call is trusted again.
const calmEnough = 40

// Verify returns the verified probe, and whether that is an oracle beyond doubt. seen is what
// the search saw it do, or nil. If three more runs, in different settings, do just the same,
// that is enough.
func (s *Screen) Verify(ctx context.Context, p *probe.Probe, seen []probe.Outcome) (_ *probe.Probe, sure bool, err error) {
	// All probes that need a date get the same, so that two can be compared.
	p = p.Clone()
	for i := range p.Steps {
		p.Steps[i].Clock = usualDates[0].Add(time.Duration(i) * time.Minute)
	}
	if len(seen) == len(p.Steps) && message.HasTraceback(&seen[len(seen)-1]) {
		if got, sure, err := s.crash(ctx, p.WithOutcomes(seen)); sure || err != nil {
			return got, sure, err
		}
	}
	start, dear := time.Now(), false
	defer func() { s.note(dear, time.Since(start)) }()
	quick := s.Verifier
	quick.mayStudy = func() bool {
		afford := dear || len(p.Steps[0].Keys) > 0 || s.canAfford() // typing has a share of its own
		dear = true
		return afford
	}
	if seen != nil {
		got, sure, err := s.verify(ctx, quick, p, foreignRuns)
		if err != nil || sure && len(Compare(got, seen, nil)) == 0 || got == p || got.Pinned() || len(Gaps(got, nil)) > 0 {
			return got, sure, err
		}
	}
	return s.verify(ctx, quick, p, 2*surveyRuns)
}

// An expense is some probes, and the time that verifying them took.
type expense struct {
	probes int
	took   time.Duration
}

func (s *Screen) note(dear bool, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = expense{s.all.probes + 1, s.all.took + took}
	if dear {
		s.dear = expense{s.dear.probes + 1, s.dear.took + took}
	}
}

// canAfford reports whether there is time to study one more probe that varies.
func (s *Screen) canAfford() bool {
	const leastShare, leastProbes = 0.2, 8
	s.mu.Lock()
	defer s.mu.Unlock()
	share := max(leastShare, float64(s.dear.probes)/float64(max(s.all.probes, 1)))
	return !s.Thrifty || s.dear.probes < leastProbes || s.dear.took.Seconds() <= share*s.all.took.Seconds()
}

// crash verifies a probe on which the reference ends with a traceback.
func (s *Screen) crash(ctx context.Context, p *probe.Probe) (_ *probe.Probe, sure bool, err error) {
	for i := range p.Steps {
		p.Steps[i].Clock = time.Time{}
	}
	p, sure = Abridged(p), true
	for variant := 1; sure && variant < surveyRuns; variant++ {
		sure, err = s.passes(ctx, s.Pool, p, variant)
	}
	return p, sure, err
}

func (s *Screen) verify(ctx context.Context, quick Verifier, p *probe.Probe, runs int) (_ *probe.Probe, sure bool, err error) {
	quick.Runs = runs
	got, err := quick.Verify(ctx, probe.Draft{Probe: p})
	if errors.Is(err, errTooDear) {
		return p, false, nil
	} else if err != nil {
		return nil, false, err
	}
	whole := slices.IndexFunc(got, func(g *probe.Probe) bool { return len(g.Steps) == len(p.Steps) })
	p = got[max(whole, 0)]
	gaps := Gaps(p, nil)
	if slices.Contains(gaps, Unsteady) || slices.Contains(gaps, Unordered) {
		err = s.noteToss(ctx, p)
	}
	if err != nil || p.Quarantine != "" || slices.Contains(gaps, Unsteady) {
		return p, false, err
	}
	if s.Elsewhere == nil {
		sure, err = s.passes(ctx, s.Pool, p, surveyRuns)
	} else {
		sure, err = s.passes(ctx, s.Elsewhere, p, 1)
	}
	if sure && runs == foreignRuns {
		sure, err = s.passesAgain(ctx, p)
	}
	if !sure {
		if err == nil {
			err = s.noteToss(ctx, p)
		}
		return p, false, err
	}
	sure, err = s.Recheck(ctx, p)
	return p, sure, err
}

// Recheck reports whether a probe that [Screen.Verify] was sure of is still beyond doubt,
// given the tosses that have been seen since. It mostly needs no run.
func (s *Screen) Recheck(ctx context.Context, p *probe.Probe) (sure bool, err error) {
	s.mu.Lock()
	like := s.tossLike(p)
	if like == nil || like.calm >= calmEnough || s.retried[p] || len(Gaps(p, nil)) > 0 {
		s.mu.Unlock()
		return true, nil
	}
	if s.retried == nil {
		s.retried = map[*probe.Probe]bool{}
	}
	s.retried[p] = true
	s.mu.Unlock()
	sure = true
	for n := 0; sure && n < noisyRuns; n++ {
		sure, err = s.passes(ctx, s.Pool, p, n)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if like.calm++; !sure {
		like.calm = 0
	}
	return sure, err
}

func (s *Screen) passesAgain(ctx context.Context, p *probe.Probe) (bool, error) {
	if s.Again != nil {
		if got, err := s.Again(ctx, p); err != nil || got != nil && len(Compare(p, got, nil)) == 0 {
			return err == nil, err
		}
	}
	return s.passes(ctx, s.Pool, p, 2)
}

func (s *Screen) passes(ctx context.Context, pool *sandbox.Pool, p *probe.Probe, variant int) (bool, error) {
	result, err := pool.Run(ctx, sandbox.Job{Probe: p, Program: s.Reference, Variant: variant})
	return err == nil && len(Compare(p, result.Outcomes, nil)) == 0, err
}

func tossOf(p *probe.Probe) *toss {
	t := &toss{}
	for _, step := range p.Steps {
		for _, arg := range step.Args {
			if name, _, _ := strings.Cut(string(arg), "="); len(name) > 1 && name[0] == '-' {
				t.flags = append(t.flags, name)
			}
		}
	}
	if last := &p.Steps[len(p.Steps)-1]; last.Want.Status != probe.Exit(0) {
		t.wording = message.Wording(&last.Call, last.Want.Stderr)
	}
	return t
}

// tossLike returns a known toss that p is like, or nil. The caller holds the lock.
func (s *Screen) tossLike(p *probe.Probe) *toss {
	if len(s.tosses) == 0 {
		return nil
	}
	own := tossOf(p)
	for _, t := range s.tosses {
		if t.wording == own.wording && !slices.ContainsFunc(t.flags, func(flag string) bool { return !slices.Contains(own.flags, flag) }) {
			return t
		}
	}
	return nil
}

// noteToss notes a probe if it varies even with every pin, without the flags that it can do
// without.
func (s *Screen) noteToss(ctx context.Context, p *probe.Probe) (err error) {
	s.mu.Lock()
	like := s.tossLike(p)
	if like != nil {
		like.calm = 0
	}
	s.mu.Unlock()
	tosses := func(p *probe.Probe) bool {
		sampler := s.newSampler(p)
		in := sampler.full
		in.Listing = probe.Listings[0]
		var samples []sample
		for err == nil && len(samples) < noisyRuns/4 && !vary(samples) && (samples == nil || !samples[0].stopped()) {
			samples, err = sampler.run(ctx, samples, in)
		}
		return err == nil && vary(samples)
	}
	if like != nil || !tosses(p) {
		return err
	}
	for _, flag := range tossOf(p).flags {
		fewer := p.Clone()
		for i := range fewer.Steps {
			fewer.Steps[i].Args = slices.DeleteFunc(fewer.Steps[i].Args, func(arg probe.Text) bool { return strings.HasPrefix(string(arg)+"=", flag+"=") })
		}
		if tosses(fewer) {
			p = fewer
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tosses = append(s.tosses, tossOf(p))
	return err
}

// Hang returns p in quarantine if the reference does not end on it within limit, or else nil.
func (s *Screen) Hang(ctx context.Context, p *probe.Probe, limit time.Duration) (*probe.Probe, error) {
	result, err := s.Pool.Run(ctx, sandbox.Job{Probe: p, Program: s.Reference, Timeout: limit})
	last := len(result.Outcomes) - 1
	if err != nil || result.Outcomes[last].Status != probe.TimedOut {
		return nil, err
	}
	p = p.Clone()
	quarantine(p, &flaw{last, stopReasons[probe.TimedOut]}, result.Outcomes)
	return Abridged(p), nil
}
