package oracle

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// cutPrefix is the most that an oracle expects of an output that never ends.
const cutPrefix = 1024

// otherDate returns how far it is to the nth of a series of dates. Neighbours in
// the series differ in every field, and in the width of day and hour.
func otherDate(n int) time.Duration {
	now := time.Now().UTC()
	date := time.Date(now.Year()+1+n%2, time.Month(2+n*9%11), 1+n%2*14, 3+n%2*19, 5+n*7, 6+n*7, 0, time.UTC)
	for date.Weekday() != time.Weekday(n*3%7) {
		date = date.AddDate(0, 0, 1)
	}
	return date.Sub(now)
}

// A sampler reruns one probe.
type sampler struct {
	Verifier
	probe   *probe.Probe
	samples []sample
	slowest time.Duration
	dates   int // other dates tried; negative if the program cannot run so
	varied  bool
}

// sample reruns a probe. A quick sample is just enough to see whether the probe
// has all that it needs.
func (v Verifier) sample(ctx context.Context, p *probe.Probe, quick bool) ([]sample, error) {
	s := sampler{Verifier: v, probe: p}
	start := time.Now()
	runs := cmp.Or(v.Runs, defaultRuns)
	for n := 0; ; n++ {
		// Noise needs more values, at more dates, to show its kind.
		enough := runs
		if s.varied {
			enough = max(runs, defaultRuns) + 4
		}
		if quick {
			enough = 4
		}
		if n >= enough || n >= leastRuns && time.Since(start) > runBudget && (!s.varied || n >= 2*leastRuns) {
			break
		}
		stopped, err := s.run(ctx, n, n == 1 || n == 3 || s.varied && n%2 == 1 && s.dates < 7)
		if err != nil {
			return nil, err
		}
		if stopped {
			break
		}
	}
	return s.samples, nil
}

func (s *sampler) run(ctx context.Context, variant int, shifted bool) (stopped bool, err error) {
	job := sandbox.Job{Probe: s.probe, Program: s.Reference, Variant: variant}
	shifted = shifted && s.dates >= 0
	if shifted {
		// A program that waits for a time of day may wait for years.
		job.Clock, job.Timeout = otherDate(s.dates), min(2*time.Second+20*s.slowest, 2*cmp.Or(s.probe.Timeout, sandbox.DefaultTimeout))
		s.dates++
	}
	result, err := s.Pool.Run(ctx, job)
	if err != nil {
		return false, err
	}
	got := result.Outcomes
	stopped = got[len(got)-1].Status.Stopped()
	if stopped && shifted {
		s.dates = -1
		return false, nil
	}
	if !shifted {
		s.slowest = max(s.slowest, result.Slowest)
	}
	for i := range got {
		if got[i].Status == probe.CutOff {
			got[i] = probe.Outcome{Status: probe.CutOff, Stdout: s.start(i, got[i].Stdout)}
		}
	}
	s.varied = s.varied || len(s.samples) > 0 && !reflect.DeepEqual(got, s.samples[0].outcomes)
	s.samples = append(s.samples, sample{outcomes: slices.Clip(got), shifted: shifted})
	return stopped, nil
}

// start returns the part of an endless output that an oracle expects: the same
// number of whole lines in every sample.
func (s *sampler) start(step int, output probe.Text) probe.Text {
	if len(s.samples) > 0 && s.samples[0].outcomes[step].Status == probe.CutOff {
		return cutLike(output, s.samples[0].outcomes[step].Stdout)
	}
	const lines = 10
	head := output[:min(len(output), cutPrefix)]
	if n := strings.Count(string(head), "\n"); n > 0 {
		return cutLike(head, probe.Text(strings.Repeat("\n", min(n, lines))))
	}
	return head
}
