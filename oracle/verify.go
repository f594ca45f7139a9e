package oracle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Verifier decides whether probes are oracles, by rerunning the reference in
// folders of different names and at different dates.
type Verifier struct {
	Pool      *sandbox.Pool
	Reference sandbox.Program
	// Runs is how many reruns a quick probe gets; zero means 16. A fair
	// coin goes unnoticed once in 2^Runs probes.
	Runs int
}

const defaultRuns = 16

// Reruns beyond the least number stop when they have taken runBudget.
const (
	leastRuns = 5
	runBudget = 2 * time.Second
)

// Verify returns the probes to store for a draft. That is one probe, an oracle
// or quarantined, except that a chain with a bad step gives both: an oracle
// without that step, and the whole chain in quarantine.
//
// If the draft's steps have outcomes, the reference must reproduce them. What
// is returned holds only outcomes of the sandbox, so nothing that the program
// learnt from the recording machine is stored.
func (v Verifier) Verify(ctx context.Context, d probe.Draft) ([]*probe.Probe, error) {
	if d.Quarantine != "" {
		return []*probe.Probe{d.Probe}, nil
	}
	strict, err := v.verify(ctx, d)
	if err != nil || d.Lenient == nil || strict[0].Quarantine == "" && !masksFiles(strict[0]) {
		return strict, err
	}
	other := d.Lenient()
	if strict[0].Quarantine == "" && len(other.Private) == len(d.Private) {
		return strict, nil
	}
	lenient, err := v.verify(ctx, other)
	if err != nil || lenient[0].Quarantine == "" {
		return lenient, err
	}
	return strict, nil
}

func masksFiles(p *probe.Probe) bool {
	return slices.ContainsFunc(p.Steps, func(s probe.Step) bool {
		return slices.ContainsFunc(s.Want.Changes, func(f probe.File) bool { return f.Data.Masked() })
	})
}

func (v Verifier) verify(ctx context.Context, d probe.Draft) ([]*probe.Probe, error) {
	p, err := v.chooseExtras(ctx, d)
	if err != nil {
		return nil, err
	}
	var probes []*probe.Probe
	for attempt := 0; len(p.Steps) > 0; attempt++ {
		settled, f, err := v.settle(ctx, p, false)
		if err != nil || f == nil {
			return append(probes, settled), err
		}
		if attempt == 0 {
			probes = append(probes, settled)
		}
		// Later steps may need the bad one; after a few tries, give them up.
		p = p.Clone()
		if attempt < 4 && f.step+1 < len(p.Steps) {
			p.Steps = withoutStep(p.Steps, f.step)
		} else {
			p.Steps = p.Steps[:f.step]
		}
	}
	return probes, nil
}

// withoutStep removes a step, and hands the files that it was given to the next.
func withoutStep(steps []probe.Step, i int) []probe.Step {
	next := &steps[i+1]
	own := slices.Clone(next.Files)
	for _, f := range steps[i].Files {
		if _, ok := probe.FindFile(own, f.Path); !ok {
			next.Files = append(next.Files, f)
		}
	}
	probe.SortFiles(next.Files)
	return slices.Delete(steps, i, i+1)
}

// Relearn returns p with the outcomes of the reference as it is now. Masks and
// bindings that still fit are kept.
func (v Verifier) Relearn(ctx context.Context, p *probe.Probe) (*probe.Probe, error) {
	p = p.Clone()
	p.Quarantine = ""
	settled, _, err := v.learn(ctx, p, nil, false)
	return settled, err
}

// chooseExtras returns the draft with the extras that it cannot do without.
func (v Verifier) chooseExtras(ctx context.Context, d probe.Draft) (p *probe.Probe, err error) {
	with := func(extras []func(*probe.Probe)) *probe.Probe {
		p := d.Clone()
		for _, apply := range extras {
			apply(p)
		}
		return p
	}
	// reach is the number of steps that are reproduced.
	reach := func(extras []func(*probe.Probe)) int {
		var f *flaw
		if err == nil {
			_, f, err = v.settle(ctx, with(extras), true)
		}
		return cmp.Or(f, &flaw{step: len(d.Steps)}).step
	}
	if len(d.Extras) == 0 {
		return d.Probe, nil
	}
	lean := reach(nil)
	if lean == len(d.Steps) {
		return d.Probe, err
	}
	needed := d.Extras
	best := reach(needed)
	if best <= lean {
		return d.Probe, err
	}
	for i := range slices.Backward(d.Extras) {
		if fewer := slices.Delete(slices.Clone(needed), i, i+1); len(fewer) > 0 && reach(fewer) >= best {
			needed = fewer
		}
	}
	return with(needed), err
}

// settle learns the outcomes of a recorded probe, and checks them against the
// recording.
func (v Verifier) settle(ctx context.Context, p *probe.Probe, quick bool) (*probe.Probe, *flaw, error) {
	p = p.Clone()
	var recorded []probe.Outcome
	for i := range p.Steps {
		want := &p.Steps[i].Want
		if p.Steps[0].Want.Status != "" || recorded != nil {
			recorded = append(recorded, *want)
		}
		*want = (probe.Outcome{Status: want.Status})
		if want.Status == probe.CutOff {
			want.Stdout = probe.Text(strings.Repeat(" ", cutPrefix))
		}
	}
	return v.learn(ctx, p, recorded, quick)
}

// learn gives p its expected outcomes, or quarantines it.
func (v Verifier) learn(ctx context.Context, p *probe.Probe, recorded []probe.Outcome, quick bool) (*probe.Probe, *flaw, error) {
	// A step that is given a value of an earlier one runs rightly only once that
	// value is bound, which takes another round.
	const rounds = 8
	for round := 1; ; round++ {
		samples, err := v.sample(ctx, p, quick)
		if err != nil {
			return nil, nil, err
		}
		l := learner{probe: p, recorded: recorded, samples: samples}
		wants, f := l.learn()
		again := l.link() || round == 1 && recorded == nil && usesVars(p)
		l.render()
		for i, want := range wants {
			probe.SortFiles(want.Changes) // a mask may have moved a name
			p.Steps[i].Want = want
		}
		if again && round < rounds {
			continue
		}
		f = earliest(f, disagreement(p, recorded, len(wants)))
		if f == nil && !quick {
			if f, err = v.confirm(ctx, p, samples); err != nil {
				return nil, nil, err
			}
		}
		if f != nil {
			quarantine(p, f, samples[0].outcomes)
		}
		return p, f, nil
	}
}

func earliest(a, b *flaw) *flaw {
	if a == nil || b != nil && b.step < a.step {
		return b
	}
	return a
}

func usesVars(p *probe.Probe) (uses bool) {
	for i := range p.Steps {
		p.Steps[i].MapText(func(t probe.Text) probe.Text {
			uses = uses || t.Masked()
			return t
		})
	}
	return uses
}

func quarantine(p *probe.Probe, f *flaw, seen []probe.Outcome) {
	p.Quarantine = f.reason
	if len(p.Steps) > 1 {
		p.Quarantine += fmt.Sprintf(" (step %d)", f.step+1)
	}
	for i := range p.Steps {
		want := &p.Steps[i].Want
		*want = (probe.Outcome{Status: probe.NotStarted})
		if i < len(seen) {
			*want = seen[i]
		}
		if want.Status.Stopped() || len(want.Screens) != len(p.Steps[i].Keys)+1 {
			want.Screens = nil
		}
		want.Changes = want.Changes[:min(len(want.Changes), probe.MaxFiles)]
	}
}

// disagreement checks the first steps of a learned probe against its recording.
func disagreement(p *probe.Probe, recorded []probe.Outcome, steps int) *flaw {
	if recorded == nil {
		return nil
	}
	c := comparison{vars: probe.Vars{}}
	for c.step = range steps {
		want, got := p.Steps[c.step].Want, recorded[c.step]
		if got.Status == probe.CutOff {
			// Both saw only a start; compare as much as the shorter holds.
			n := min(strings.Count(string(want.Stdout), "\n"), strings.Count(string(got.Stdout), "\n"))
			start := probe.Text(strings.Repeat("\n", n))
			if n == 0 {
				start = probe.Text(strings.Repeat(" ", min(len(want.Stdout), len(got.Stdout), 64)))
			}
			want = probe.Outcome{Status: probe.CutOff, Stdout: cutLike(want.Stdout, start)}
		}
		// A recording has only the last screen, and leaves out changes to the
		// user's own files.
		want.Screens = want.Screens[max(0, len(want.Screens)-1):]
		want.Changes = slices.DeleteFunc(slices.Clone(want.Changes), func(f probe.File) bool {
			_, seen := probe.FindFile(got.Changes, f.Path)
			if name := probe.Text(f.Path); name.Masked() {
				area, _, _ := strings.Cut(f.Path, "/")
				seen = slices.ContainsFunc(got.Changes, func(g probe.File) bool { return probe.Within(g.Path, area) })
			}
			return !seen && (probe.Within(f.Path, "home") || probe.Within(f.Path, "tmp") || strings.HasPrefix(f.Path, "work/."))
		})
		c.outcome(&want, &got)
		if len(c.differences) > 0 {
			d := c.differences[0]
			what := d.Name + " differs from the recording"
			if d.Part == Exit {
				what = fmt.Sprintf("%s, but the recording has %s", d.Want, d.Got)
			} else if !d.Brief {
				_, _, line := d.firstLines()
				what += fmt.Sprintf(" at line %d", line)
			}
			return &flaw{c.step, "not reproduced: in the sandbox, " + what}
		}
	}
	return nil
}

// confirm checks that the finished oracle passes. A terminal is driven by the
// expected screens, which no run has had so far.
func (v Verifier) confirm(ctx context.Context, p *probe.Probe, samples []sample) (*flaw, error) {
	if slices.ContainsFunc(p.Steps, func(s probe.Step) bool { return len(s.Keys) > 0 }) {
		samples = nil
		for variant := range 3 {
			result, err := v.Pool.Run(ctx, sandbox.Job{Probe: p, Program: v.Reference, Variant: variant})
			if err != nil {
				return nil, err
			}
			samples = append(samples, sample{outcomes: result.Outcomes})
		}
	}
	for _, s := range samples {
		if d := Compare(p, s.outcomes, nil); len(d) > 0 {
			return &flaw{d[0].Step, "flaky: " + d[0].Name + " varies between runs"}, nil
		}
	}
	for i, s := range p.Steps {
		if len(s.Want.Changes) > probe.MaxFiles {
			return &flaw{i, stopReasons[probe.TooLarge]}, nil
		}
	}
	return nil, nil
}
