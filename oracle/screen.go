package oracle

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Screen verifies the probes that a search has made. There are many of them and none is
// precious, so it keeps only those that are beyond doubt.
type Screen struct {
	Verifier
	// Elsewhere, if set, is a sandbox of the other kind, in which each must pass too.
	Elsewhere *sandbox.Pool

	mu     sync.Mutex
	chance [][]string // the flags of the calls that were seen to leave something to chance
}

// Verify verifies a batch of probes. For each it returns the verified probe, and whether
// that is an oracle beyond doubt.
//
// Among thousands of probes, some coin falls the same way in every rerun. So a probe is
// rerun many more times if it has the flags of one that was seen to toss a coin.
func (s *Screen) Verify(ctx context.Context, batch []*probe.Probe) (verified []*probe.Probe, sure []bool, err error) {
	verified, sure = make([]*probe.Probe, len(batch)), make([]bool, len(batch))
	err = ForEach(ctx, s.Pool, len(batch), func(ctx context.Context, i int) error {
		got, err := s.Verifier.Verify(ctx, probe.Draft{Probe: batch[i]})
		if err != nil {
			return err
		}
		verified[i] = got[0]
		gaps := Gaps(got[0], nil)
		sure[i] = got[0].Quarantine == "" && !slices.Contains(gaps, Unsteady)
		if slices.Contains(gaps, Unsteady) || slices.Contains(gaps, Unordered) {
			return s.noteChance(ctx, got[0])
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return verified, sure, ForEach(ctx, s.Pool, len(batch), func(ctx context.Context, i int) (err error) {
		p := verified[i]
		if sure[i] && s.Elsewhere != nil {
			sure[i], err = s.passes(ctx, s.Elsewhere, p, 0)
		}
		for n := 0; sure[i] && err == nil && n < noisyRuns && s.mayToss(p); n++ {
			sure[i], err = s.passes(ctx, s.Pool, p, n)
		}
		return err
	})
}

func (s *Screen) passes(ctx context.Context, pool *sandbox.Pool, p *probe.Probe, variant int) (bool, error) {
	result, err := pool.Run(ctx, sandbox.Job{Probe: p, Program: s.Reference, Variant: variant})
	return err == nil && len(Compare(p, result.Outcomes, nil)) == 0, err
}

func flagsOf(p *probe.Probe) (flags []string) {
	for _, step := range p.Steps {
		for _, arg := range step.Args {
			if name, _, _ := strings.Cut(string(arg), "="); len(name) > 1 && name[0] == '-' {
				flags = append(flags, name)
			}
		}
	}
	return flags
}

// mayToss reports whether the probe works, has an exact outcome, and has all flags of a
// call that tosses a coin.
func (s *Screen) mayToss(p *probe.Probe) bool {
	want := p.Steps[len(p.Steps)-1].Want
	return want.Status == probe.Exit(0) && len(Gaps(p, nil)) == 0 && s.hasFlagsOfChance(p)
}

func (s *Screen) hasFlagsOfChance(p *probe.Probe) bool {
	flags := flagsOf(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.chance, func(needed []string) bool {
		return !slices.ContainsFunc(needed, func(flag string) bool { return !slices.Contains(flags, flag) })
	})
}

// noteChance notes the flags of a probe that varies even with every pin, and then which of
// them it can do without.
func (s *Screen) noteChance(ctx context.Context, p *probe.Probe) (err error) {
	if s.hasFlagsOfChance(p) {
		return nil
	}
	tosses := func(p *probe.Probe) bool {
		sampler := s.newSampler(p)
		in := sampler.full
		in.Listing = probe.Listings[0]
		var samples []sample
		for ; err == nil && len(samples) < leastRuns && !vary(samples); sampler.all = nil {
			samples, err = sampler.run(ctx, samples, in)
		}
		return err == nil && vary(samples)
	}
	if !tosses(p) {
		return err
	}
	for _, flag := range flagsOf(p) {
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
	s.chance = append(s.chance, flagsOf(p))
	return err
}
