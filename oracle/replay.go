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
)

// ErrNoOracles means that there was nothing to check, which is not a pass.
var ErrNoOracles = errors.New("there are no oracles to run")

// A Replay runs oracles on a program.
type Replay struct {
	Pool    *sandbox.Pool
	Program sandbox.Program
	Ignore  []probe.Relaxation
	Timeout time.Duration // for each step; zero means each probe's own
	// Impatient gives oracles a tenth of their time once one has timed out. By
	// then the verdict is a failure either way.
	Impatient bool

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
	Probe       *probe.Probe
	Got         []probe.Outcome
}

// Passed reports whether the program did what the oracle expects.
func (v *Verdict) Passed() bool { return len(v.Differences) == 0 }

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
			b.WriteString(probe.Visible(string(v.Got[d.Step].Stderr)))
		}
	}
	if len(v.Differences) > most {
		fmt.Fprintf(&b, "... %d more differences\n", len(v.Differences)-most)
	}
	return b.String()
}

// A Report is the result of a replay.
type Report struct {
	Passed      int          `json:"passed"`
	Failed      int          `json:"failed"`
	Quarantined int          `json:"quarantined"`
	NotRun      int          `json:"not_run"`
	DoNothing   int          `json:"do_nothing_passes"` // what a program that only exits with 0 would pass
	Private     int          `json:"private"`           // oracles with files whose content is not compared
	Mismatches  map[Part]int `json:"mismatches"`        // oracles that differ in each part
	// Relaxed counts the oracles that ran with each relaxation.
	Relaxed  map[probe.Relaxation]int `json:"relaxed"`
	Verdicts []*Verdict               `json:"-"` // in the order of the entries
}

// OK reports whether every oracle ran and passed.
func (r *Report) OK() bool { return r.Passed > 0 && r.Failed == 0 && r.NotRun == 0 }

// Score returns the share of the oracles that passed.
func (r *Report) Score() float64 {
	return float64(r.Passed) / float64(max(1, r.Passed+r.Failed+r.NotRun))
}

// Check runs one oracle.
func (r Replay) Check(ctx context.Context, entry probe.Entry, p *probe.Probe) (*Verdict, error) {
	start := time.Now()
	result, err := r.Pool.Run(ctx, sandbox.Job{Probe: p, Program: r.Program, Timeout: r.Timeout})
	if err != nil {
		return nil, err
	}
	v := &Verdict{Entry: entry, Command: excerpt(p.Command(), 0, 300), Took: time.Since(start)}
	v.Differences = Compare(p, result.Outcomes, r.Ignore)
	if !v.Passed() {
		v.Probe, v.Got = p, result.Outcomes
	}
	return v, nil
}

// Run runs the oracles among the entries, starting them in order. An archive
// that cannot be read is an error.
func (r Replay) Run(ctx context.Context, entries []probe.Entry) (*Report, error) {
	report := &Report{Mismatches: map[Part]int{}, Relaxed: map[probe.Relaxation]int{}, Verdicts: make([]*Verdict, len(entries))}
	for _, part := range Parts {
		report.Mismatches[part] = 0
	}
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
		var v *Verdict
		if p.Quarantine == "" {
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
		report.count(v, append(slices.Clone(r.Ignore), p.Ignore...))
		if len(p.Private) > 0 {
			report.Private++
		}
		if len(Compare(p, slices.Repeat([]probe.Outcome{{Status: probe.Exit(0)}}, len(p.Steps)), r.Ignore)) == 0 {
			report.DoNothing++
		}
		if r.Each != nil && !r.Each(v) {
			return enough
		}
		return nil
	})
	if err != nil && !errors.Is(err, enough) {
		return nil, err
	}
	if report.Passed+report.Failed == 0 {
		return nil, ErrNoOracles
	}
	report.Quarantined = max(report.Quarantined, len(entries)-len(probe.Oracles(entries)))
	report.NotRun = len(entries) - report.Passed - report.Failed - report.Quarantined
	report.Verdicts = slices.DeleteFunc(report.Verdicts, func(v *Verdict) bool { return v == nil })
	return report, nil
}

func (r *Report) count(v *Verdict, ignored []probe.Relaxation) {
	slices.Sort(ignored)
	for _, relaxation := range slices.Compact(ignored) {
		r.Relaxed[relaxation]++
	}
	if v.Passed() {
		r.Passed++
		return
	}
	r.Failed++
	for _, part := range v.Parts() {
		r.Mismatches[part]++
	}
}

// Summary returns the counts in a few lines, with every relaxation that applied.
func (r *Report) Summary() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d passed, %d failed, %d quarantined", r.Passed, r.Failed, r.Quarantined)
	if r.NotRun > 0 {
		fmt.Fprintf(&b, ", %d not run", r.NotRun)
	}
	if r.Failed > 0 {
		fmt.Fprintf(&b, "\nwrong: exit %d, stdout %d, stderr %d, files %d", r.Mismatches[Exit], r.Mismatches[Stdout], r.Mismatches[Stderr], r.Mismatches[Files])
	}
	for _, relaxation := range probe.Relaxations {
		if n := r.Relaxed[relaxation]; n > 0 {
			fmt.Fprintf(&b, "\nrelaxed: ignoring %s in %d of %d", relaxation, n, r.Passed+r.Failed)
		}
	}
	if r.Private > 0 {
		fmt.Fprintf(&b, "\nprivate: %d of %d leave the content of some files to the program", r.Private, r.Passed+r.Failed)
	}
	return b.String() + "\n"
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
