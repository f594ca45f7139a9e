package oracle

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A setting is the surroundings of one rerun. The zero setting is the machine's own.
type setting struct {
	probe.Pins
	clock time.Time // of the first step; zero for the real one
}

// otherDate returns the nth of a series of dates. Neighbours in the series differ in
// every field, and in the width of day and hour. Every second one is far off, so that
// the age of a file has passed any likely threshold.
func otherDate(n int) time.Time {
	date := time.Date(2033+n%2*38, time.Month(2+n*9%11), 1+n%2*14, 3+n%2*19, 5+n*7, 6+n*7, 0, time.UTC)
	for date.Weekday() != time.Weekday(n*3%7) {
		date = date.AddDate(0, 0, 1)
	}
	return date
}

// usualDates are for probes that were not recorded at any time. They lie next to a
// leap day, the end of a year and a change of daylight saving time.
var usualDates = []time.Time{
	time.Date(2024, 2, 28, 13, 47, 59, 0, time.UTC),
	time.Date(2025, 12, 31, 23, 58, 41, 0, time.UTC),
	time.Date(2026, 3, 8, 6, 5, 4, 0, time.UTC),
}

// A sample is the outcomes of one rerun.
type sample struct {
	setting
	outcomes []probe.Outcome
	vars     probe.Vars // bound by the lines that are kept
	// usual says that the outcomes are those of the probe's first rerun. Comparing with cmp
	// is slow enough to matter, and this way a steady probe needs it once for each rerun.
	usual bool
}

func (s sample) stopped() bool { return s.outcomes[len(s.outcomes)-1].Status.Stopped() }

// sameFiles compares lists of files directly. A step may change thousands, and cmp would
// visit each field of each by reflection.
var sameFiles = gocmp.Comparer(slices.Equal[[]probe.File])

func sameOutcomes(a, b []probe.Outcome) bool { return gocmp.Equal(a, b, sameFiles) }

// vary reports whether the samples differ in any outcome.
func vary(samples []sample) bool {
	return len(samples) > 1 && slices.ContainsFunc(samples[1:], func(s sample) bool {
		return s.usual != samples[0].usual || !s.usual && !sameOutcomes(s.outcomes, samples[0].outcomes)
	})
}

// A sampler reruns one probe in different settings.
type sampler struct {
	Verifier
	probe   *probe.Probe
	full    setting         // with every pin that an oracle may get
	offsets []time.Duration // of each step's clock from the first

	all     []sample
	slowest time.Duration
	// A program that waits for a time of day never ends on a pinned clock, and one
	// that traces others cannot be traced.
	noClock, noPins bool
	consulted       bool // some rerun asked for what a pin decides
}

// newSampler takes the pins and clocks that p has as the ones to use, if any is needed.
func (v Verifier) newSampler(p *probe.Probe) *sampler {
	s := &sampler{Verifier: v, probe: p}
	s.full.User, s.full.Disk = cmp.Or(p.Pins.User, probe.Users[0]), cmp.Or(p.Pins.Disk, probe.Disks[0])
	s.full.clock = p.Steps[0].Clock
	for _, step := range p.Steps {
		s.offsets = append(s.offsets, cmp.Or(step.Clock, s.full.clock).Sub(cmp.Or(s.full.clock, step.Clock)))
	}
	if s.full.clock.IsZero() {
		s.full.clock = usualDates[int(crc32.ChecksumIEEE([]byte(p.ID())))%len(usualDates)]
	}
	return s
}

// apply gives a probe the pins of a setting.
func (s *sampler) apply(p *probe.Probe, in setting) {
	p.Pins = in.Pins
	for i := range p.Steps {
		p.Steps[i].Clock = time.Time{}
		if !in.clock.IsZero() {
			p.Steps[i].Clock = in.clock.Add(s.offsets[i])
		}
	}
}

// run adds a rerun to samples, unless the program cannot run in that setting.
func (s *sampler) run(ctx context.Context, samples []sample, in setting) ([]sample, error) {
	if s.noPins {
		in = setting{}
	} else if s.noClock {
		in.clock = time.Time{}
	}
	p := *s.probe
	p.Steps = slices.Clone(p.Steps)
	s.apply(&p, in)
	job := sandbox.Job{Probe: &p, Program: s.Reference, Variant: len(s.all)}
	if in != (setting{}) {
		job.Timeout = min(2*time.Second+20*s.slowest, 2*cmp.Or(p.Timeout, sandbox.DefaultTimeout))
	}
	result, err := s.Pool.Run(ctx, job)
	if err != nil {
		return nil, err
	}
	s.consulted = s.consulted || result.Consulted || len(p.Steps) > 1 || len(result.Outcomes[0].Changes) > 0
	got := sample{setting: in, outcomes: slices.Clip(result.Outcomes)}
	if in == (setting{}) {
		s.slowest = max(s.slowest, result.Slowest)
	} else if got.stopped() {
		s.noPins, s.noClock = s.noClock, true
		return s.run(ctx, samples, in)
	}
	got.usual = len(s.all) == 0 || sameOutcomes(got.outcomes, s.all[0].outcomes)
	s.all = append(s.all, got)
	return append(samples, got), nil
}

// foreign returns the nth of a series of settings that are all unlike the machine's.
func foreign(n int) setting {
	return setting{probe.Pins{User: probe.Users[n%2], Disk: probe.Disks[n%2], Listing: probe.Listings[n%2]}, otherDate(n)}
}

// surveyRuns is the fewest reruns that show whether a probe varies: two as the machine
// is, and two in foreign settings.
const surveyRuns = 4

// foreignRuns is the number of reruns in foreign settings. They differ in every pin.
const foreignRuns = 2

// survey reruns the probe until it varies, or at most the given number of times. For a caller
// that has runs of its own as the machine is, foreignRuns do if they agree.
func (s *sampler) survey(ctx context.Context, runs int) (samples []sample, err error) {
	if runs == foreignRuns {
		// One is enough for a probe that asks for nothing which the second would answer otherwise.
		scout := foreign(0)
		scout.User = sandbox.Scout
		if samples, err = s.run(ctx, samples, scout); err == nil && s.consulted {
			samples, err = s.run(ctx, samples, foreign(1))
		}
		if err != nil || !vary(samples) && !samples[0].stopped() {
			return samples, err
		}
		samples, s.all = nil, nil
	}
	for start := time.Now(); err == nil; {
		switch n := len(samples); {
		case n > 0 && samples[n-1].stopped(), n >= surveyRuns && (n >= runs || vary(samples)), n >= leastRuns && time.Since(start) > runBudget:
			return samples, nil
		case n < surveyRuns && n%2 == 1:
			samples, err = s.run(ctx, samples, foreign(n/2))
		default:
			samples, err = s.run(ctx, samples, setting{})
		}
	}
	return nil, err
}

// repeat reruns the probe in one setting, and in each order of listings unless that is
// pinned. What still varies needs many more values to show its kind and its extent.
func (s *sampler) repeat(ctx context.Context, in setting, noisy bool) (samples []sample, err error) {
	orders := append([]string{""}, probe.Listings...)
	for start := time.Now(); err == nil; {
		n, enough, least := len(samples), max(len(orders), s.runs()/2, surveyRuns), leastRuns
		if noisy = noisy || n > 1 && vary([]sample{samples[0], samples[n-1]}); noisy {
			enough, least = noisyRuns, 2*leastRuns
		}
		if n >= enough || n >= least && time.Since(start) > runBudget || n > 0 && samples[n-1].stopped() {
			return samples, nil
		}
		next := in
		next.Listing = cmp.Or(in.Listing, orders[n%len(orders)])
		samples, err = s.run(ctx, samples, next)
	}
	return nil, err
}
