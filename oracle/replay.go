package oracle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/show"
)

// ErrNoOracles means that there was nothing to check, which is not a pass.
var ErrNoOracles = errors.New("there are no oracles to run")

// ErrAllQuarantined is the [ErrNoOracles] of a suite that has probes.
var ErrAllQuarantined = fmt.Errorf("%w, as every probe is quarantined", ErrNoOracles)

// A Replay runs oracles on a program.
type Replay struct {
	Pool     *sandbox.Pool
	Program  sandbox.Program
	Ignore   []probe.Relaxation
	Accepted Acceptances   // may be nil
	Timeout  time.Duration // for each step; zero means each probe's own
	// Impatient gives oracles a tenth of their time once one has timed out. By
	// then the verdict is a failure either way.
	Impatient bool

	// Earlier holds verdicts on the same program, by ID. Those oracles are not run again.
	Earlier map[string]*Verdict

	// Each, if set, is called with every verdict as it is reached, one call at a
	// time. It ends the replay early by returning false.
	Each func(*Verdict) bool
}

// A Verdict is the result of one oracle. Only a failure keeps the probe and the
// outcomes, so that a large suite stays small in memory.
type Verdict struct {
	probe.Entry
	Command     string
	Took        time.Duration
	Differences []Difference
	Accepted    bool // the differences are meant
	Probe       *probe.Probe
	Got         []probe.Outcome
}

// Passed reports whether the program did what the oracle expects, or what is accepted.
func (v *Verdict) Passed() bool { return len(v.Differences) == 0 || v.Accepted }

// TimedOut reports whether the program hung.
func (v *Verdict) TimedOut() bool {
	return len(v.Got) > 0 && v.Got[len(v.Got)-1].Status == probe.TimedOut
}

// Parts returns the parts that differ.
func (v *Verdict) Parts() []Part {
	return slices.DeleteFunc(slices.Clone(Parts), func(part Part) bool {
		return !slices.ContainsFunc(v.Differences, func(d Difference) bool { return d.Part == part })
	})
}

// Explain describes each difference, with diffs.
func (v *Verdict) Explain() string {
	const most = 10
	var b strings.Builder
	for i, d := range v.Differences[:min(most, len(v.Differences))] {
		if len(v.Probe.Steps) > 1 && (i == 0 || d.Step != v.Differences[i-1].Step) {
			fmt.Fprintf(&b, "step %d: %s\n", d.Step+1, v.Probe.Steps[d.Step].Command(v.Probe.Program))
		}
		b.WriteString(d.String())
		if d.Part == Exit && d.Step < len(v.Got) && v.Got[d.Step].Status == probe.NotStarted {
			b.WriteString(show.Visible(string(v.Got[d.Step].Stderr)))
		}
	}
	if len(v.Differences) > most {
		fmt.Fprintf(&b, "... %d more differences\n", len(v.Differences)-most)
	}
	return b.String()
}

// Check runs one oracle.
func (r Replay) Check(ctx context.Context, entry probe.Entry, p *probe.Probe) (*Verdict, error) {
	start := time.Now()
	result, err := r.Pool.Run(ctx, sandbox.Job{Probe: p, Program: r.Program, Timeout: r.Timeout})
	if err != nil {
		return nil, err
	}
	v := &Verdict{Entry: entry, Command: show.Excerpt(p.Command(), 0, 300), Took: time.Since(start)}
	// Many masks on a very long line take a while, and must not outlast an interrupt.
	compared := make(chan []Difference, 1)
	go func() { compared <- Compare(p, result.Outcomes, r.Ignore) }()
	select {
	case v.Differences = <-compared:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !v.Passed() {
		v.Probe, v.Got, v.Accepted = p, result.Outcomes, r.Accepted[entry.ID].covers(v.Differences)
	}
	return v, nil
}

// Run runs the oracles among the entries, starting them in order. An archive
// that cannot be read is an error.
func (r Replay) Run(ctx context.Context, entries []probe.Entry) (*Report, error) {
	report, baseline := NewReport(), constants{ignore: r.Ignore}
	report.Verdicts = make([]*Verdict, len(entries))
	var mu sync.Mutex
	var hung atomic.Bool
	// A call that waited for a worker would have its time limit fixed too early.
	turns := make(chan struct{}, r.Pool.Workers())
	enough := errors.New("enough")
	err := ForEach(ctx, r.Pool, len(entries), func(ctx context.Context, i int) error {
		p, err := entries[i].Load()
		if err != nil {
			return err
		}
		v := r.Earlier[entries[i].ID]
		if p.Quarantine == "" && v == nil {
			turns <- struct{}{}
			one := r
			if r.Impatient && hung.Load() {
				one.Timeout = cmp.Or(r.Timeout, p.Timeout, sandbox.DefaultTimeout) / 10
			}
			v, err = one.Check(ctx, entries[i], p)
			if err == nil && v.TimedOut() {
				hung.Store(true)
			}
			<-turns
			if err != nil {
				return err
			}
		}
		mu.Lock()
		defer mu.Unlock()
		report.Verdicts[i] = v
		if v == nil {
			report.Quarantined++
			return nil
		}
		report.count(v, p, r.Ignore)
		if _, listed := r.Accepted[v.ID]; listed && len(v.Differences) == 0 {
			report.NoLongerDiffer = append(report.NoLongerDiffer, v.ID)
		}
		baseline.add(p)
		if r.Each != nil && !r.Each(v) {
			return enough
		}
		return nil
	})
	if err != nil && !errors.Is(err, enough) {
		return nil, err
	}
	if report.Passed+report.Failed == 0 && len(entries) > 0 {
		return nil, ErrAllQuarantined
	} else if report.Passed+report.Failed == 0 {
		return nil, ErrNoOracles
	}
	report.Quarantined = max(report.Quarantined, len(entries)-len(probe.Oracles(entries)))
	if report.Quarantined > 0 {
		report.Unchecked[Quarantined] = report.Quarantined
	}
	slices.Sort(report.NoLongerDiffer)
	report.DoNothing, report.Constant = baseline.nothing, baseline.best()
	report.NotRun = len(entries) - report.Passed - report.Failed - report.Quarantined
	report.Verdicts = slices.DeleteFunc(report.Verdicts, func(v *Verdict) bool { return v == nil })
	return report, nil
}

// ForEach calls f for 0 to n-1, starting in order and with enough calls at once
// to keep the pool busy. It stops at the first error.
func ForEach(ctx context.Context, pool *sandbox.Pool, n int, f func(context.Context, int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	next := make(chan int)
	for range min(n, 2*pool.Workers()) {
		group.Go(func() error {
			for i := range next {
				if err := f(groupCtx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		select {
		case next <- i:
		case <-groupCtx.Done():
		}
	}
	close(next)
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
