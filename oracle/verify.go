package oracle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Verifier decides whether probes are oracles, by rerunning the reference in folders
// of different names, at different dates, as different users and on different disks.
//
// What changes with the date, the user or the disk is pinned, so that it is compared
// exactly. What varies even then gets a mask, is compared in any order, or is listed as
// unsteady. Only a probe with nothing left to rely on is quarantined.
type Verifier struct {
	Pool      *sandbox.Pool
	Reference sandbox.Program
	// Runs is how many reruns a quick probe gets; zero means 16. A fair
	// coin goes unnoticed once in 2^Runs probes.
	Runs int

	mayStudy func() bool // if set, is asked before the many reruns of a probe that varies
}

// errTooDear means that a probe varies, and there is no time to find out how.
var errTooDear = errors.New("the probe varies")

func (v Verifier) runs() int { return cmp.Or(v.Runs, 16) }

const (
	// noisyRuns is how many reruns a probe gets once it is seen to vary.
	noisyRuns = 48
	// Reruns beyond leastRuns, or twice that with noise, stop when they have taken runBudget.
	leastRuns = 5
	runBudget = 2 * time.Second
)

// NotReproduced starts the reason for the quarantine of a probe that does not do in the
// sandbox what it did while it was recorded.
const NotReproduced = "not reproduced"

// Verify returns the probes to store for a draft. That is one probe, an oracle or
// quarantined, with two exceptions. A chain with a bad step gives an oracle without that
// step, and the whole chain in quarantine. A short output whose reader left gives two.
//
// If the draft's steps have outcomes, the reference must reproduce them. What
// is returned holds only outcomes of the sandbox, so nothing that the program
// learnt from the recording machine is stored.
func (v Verifier) Verify(ctx context.Context, d probe.Draft) (probes []*probe.Probe, err error) {
	if d.Quarantine != "" {
		return []*probe.Probe{d.Probe}, nil
	}
	p, err := v.chooseExtras(ctx, d)
	if err != nil {
		return nil, err
	}
	forms, err := v.splitClosed(ctx, p)
	for i := 0; i < len(forms) && err == nil; i++ {
		var more []*probe.Probe
		more, err = v.verify(ctx, forms[i])
		probes = append(probes, more...)
	}
	return probes, err
}

func (v Verifier) verify(ctx context.Context, p *probe.Probe) (probes []*probe.Probe, err error) {
	for attempt := 0; len(p.Steps) > 0; attempt++ {
		got, err := v.settle(ctx, p, study{})
		if err != nil {
			return nil, err
		}
		if got.flaw == nil {
			oracle, err := v.complete(ctx, got.Probe)
			return append(probes, oracle), err
		}
		if attempt == 0 {
			probes = append(probes, got.Probe)
		}
		// Later steps may need the bad one; after a few tries, give them up.
		p = p.Clone()
		if attempt < 4 && got.step+1 < len(p.Steps) {
			p.Steps = withoutStep(p.Steps, got.step)
		} else {
			p.Steps = p.Steps[:got.step]
		}
	}
	return probes, nil
}

// complete adds the checks that an oracle's recording could not show.
func (v Verifier) complete(ctx context.Context, p *probe.Probe) (*probe.Probe, error) {
	p, err := v.awaitChildren(ctx, p)
	if err != nil {
		return nil, err
	}
	return v.narrowPrivate(ctx, p)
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

// Relearn returns p with the outcomes of the reference as it is now. Masks and bindings
// that still fit are kept. A probe of format 1 comes back in today's format, with pins in
// place of the masks that they make needless, and with its private files decided anew.
func (v Verifier) Relearn(ctx context.Context, p *probe.Probe) (*probe.Probe, error) {
	p = p.Clone()
	p.Quarantine = ""
	if !p.Format1 {
		abridged := HasDigest(p)
		got, err := v.learn(ctx, p, study{keep: keepAll})
		if abridged && err == nil {
			return Abridged(got.Probe), nil
		}
		return got.Probe, err
	}
	p.Format1 = false
	for i := range p.Steps {
		if s := &p.Steps[i]; s.Want.Status == probe.CutOff {
			s.Stdout, s.Take = probe.Closed, probe.AmountOf(s.Want.Stdout.Expand(nil))
			s.Want.Status = ""
		}
	}
	forms, err := v.splitClosed(ctx, p)
	if err != nil {
		return nil, err
	}
	got, err := v.learn(ctx, forms[0], study{keep: keepUnexplained})
	if err != nil || got.flaw != nil {
		return got.Probe, err
	}
	return v.complete(ctx, got.Probe)
}

// A study says how to learn a probe.
type study struct {
	recorded []probe.Outcome // that the reference must reproduce; nil for none
	quick    bool            // only enough to see whether the probe has all that it needs
	keep     keeping
	further  []probe.Outcome // with readers that leave later, if any leaves
}

// A keeping says which masks of the probe's present outcomes stay where they fit.
type keeping int

const (
	keepBinders     keeping = iota // lines that bind a value, which later steps may use
	keepWritten                    // and those with {{any}}, which a user may have written
	keepUnexplained                // all if the probe does not vary, as a user must have written them
	keepAll
)

// settled is a probe that has been learned.
type settled struct {
	*probe.Probe
	*flaw       // nil for an oracle
	varied bool // between its reruns
}

// settle learns the outcomes of a recorded probe, and checks them against the recording.
func (v Verifier) settle(ctx context.Context, p *probe.Probe, how study) (settled, error) {
	p, how.recorded = withoutOutcomes(p)
	return v.learn(ctx, p, how)
}

// learn gives p its expected outcomes and its pins, or quarantines it.
func (v Verifier) learn(ctx context.Context, p *probe.Probe, how study) (settled, error) {
	// A step that is given a value of an earlier one runs rightly only once that
	// value is bound, which takes another round.
	const rounds = 8
	var err error
	if _, how.further, err = v.readFurther(ctx, p); err != nil {
		return settled{}, err
	}
	for round := 1; ; round++ {
		s := v.newSampler(p)
		l, in, err := s.study(ctx, &how)
		if err != nil {
			return settled{}, err
		}
		mayRepeat := round < rounds
		f, again := l.flaw, mayRepeat && (l.link() || round == 1 && how.recorded == nil && usesVars(p))
		if !again && disagreement(l.outcomes(), how.recorded) != nil {
			// The recording was made in a setting of its own, so it need only agree
			// with what is the same in all.
			loose, err := s.loosely(ctx, how)
			if err != nil {
				return settled{}, err
			}
			differs := disagreement(loose.outcomes(), how.recorded)
			if differs != nil && vary(s.all) && disagreement(inAnyOrder(loose.outcomes()), how.recorded) == nil {
				differs = nil // its folders were listed in yet another order
			}
			if again = differs != nil && mayRepeat && loose.link(); again {
				l = loose
			}
			f = earliest(f, differs)
		}
		p.Steps = l.result().Steps
		if again {
			continue
		}
		s.apply(p, in)
		if f == nil && !how.quick {
			f, err = v.confirm(ctx, p, l.samples)
		}
		if f != nil {
			s.apply(p, setting{})
			quarantine(p, f, s.all[0].outcomes)
		}
		return settled{p, f, vary(s.all)}, err
	}
}

// study reruns the probe, and returns what it does in the setting that it should keep.
func (s *sampler) study(ctx context.Context, how *study) (*learner, setting, error) {
	runs := s.runs()
	if how.quick {
		runs = surveyRuns
	}
	survey, err := s.survey(ctx, runs)
	if err != nil {
		return nil, setting{}, err
	}
	varies := vary(survey)
	if how.keep == keepUnexplained {
		how.keep = map[bool]keeping{true: keepWritten, false: keepAll}[varies]
	}
	learn := func(samples []sample) *learner { return newLearner(s.probe, samples, *how) }
	if !varies || how.quick || survey[len(survey)-1].stopped() {
		return learn(survey), setting{}, nil
	}
	if s.mayStudy != nil && !s.mayStudy() {
		return nil, setting{}, errTooDear
	}
	return s.pin(ctx, survey, learn)
}

// loosely learns what the probe does in every setting.
func (s *sampler) loosely(ctx context.Context, how study) (_ *learner, err error) {
	const dates = 8 // enough to recognise a hash of the date, which a later step may be given
	for n := 2; n < dates && len(s.probe.Steps) > 1 && vary(s.all) && !s.all[len(s.all)-1].stopped() && err == nil; n++ {
		_, err = s.run(ctx, nil, foreign(n))
	}
	return newLearner(s.probe, s.all, how), err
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
