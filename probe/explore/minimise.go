package explore

import (
	"slices"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/usage"
)

// minimise takes away each part of an input without which the outcome is the same, and the
// new code is still reached. changed says that the edited text is known to matter. It also
// returns the flags that turned out to have an effect.
func (t *task) minimise(in *input.Input, r *corpus.Result, changed bool) (_ *input.Input, _ *corpus.Result, effects []input.Arg) {
	const (
		shrinkRuns     = 12
		worthShrinking = 100 // bytes
		readable       = 600 // bytes, up to which a call that prints keeps its data, as that checks more
	)
	needed := t.newInside(r)
	keeps := func(smaller *input.Input, same func(*corpus.Result) bool) bool {
		got := t.peek(smaller)
		if same(got) && got.Got == nil {
			got = t.run(smaller)
		}
		if !got.Ended || !same(got) || !reachesAll(got, needed) {
			return false
		}
		r = got
		return true
	}
	sameOutcome := func(got *corpus.Result) bool { return got.Digest == r.Digest }
	// A bad value mostly fails by itself, which one run shows.
	if i := slices.IndexFunc(in.Last().Args, func(a input.Arg) bool { return a.Flag != nil && a.Flag.Name() == in.Edit.Place.Name }); i >= 0 && !r.Accepted() && in.Edit.Place.Role == input.AsValue {
		alone := input.Call(in.Last().Command(), in.Last().Args[i])
		if alone.Edit = in.Edit; keeps(alone, sameOutcome) {
			in = alone
		}
	}
	for _, part := range in.Parts() {
		if a := part.Arg; a != nil && a.Flag != nil && r.Worked && countUses(in, a.Flag) > 1 && in.Edit.Equivalent {
			continue // that it may be repeated is the point
		}
		smaller := in.Clone()
		part.Remove(smaller)
		at := in.Edit.Place
		if removesEdit := in.At(at).Place == at && smaller.At(at).Place != at; changed && removesEdit && at.Role != input.AsValue {
			continue // what is written there has just changed the outcome
		}
		past := t.removalsOf(in, r, part)
		if past.alwaysMatters(t.model) {
			continue
		}
		past.tried++
		if smaller.Edit = in.Edit; keeps(smaller, sameOutcome) {
			in = smaller
			past.idle++
		} else if a := part.Arg; a != nil && a.Flag != nil && t.summaries[smaller.Key()].Digest != r.Digest {
			effects = append(effects, *a)
		}
	}
	if in.At(in.Edit.Place).Place != in.Edit.Place {
		in.Edit = input.Edit{} // what was changed did not matter
	}
	s := input.Shrinker{Best: in, Runs: t.effort(shrinkRuns)}
	switch isNewError := t.isNewError(r); {
	case in.Edit.Many && r.Accepted(), in.Size() < worthShrinking || r.Printed && in.Size() < readable || in.Size() > input.PageBytes && r.Worked:
		return in, r, effects
	case isNewError || !r.Accepted():
		wording := r.Wording
		s.Still = func(in *input.Input) bool {
			return keeps(in, func(got *corpus.Result) bool { return got.Wording == wording && !got.Worked })
		}
		if !isNewError && len(needed) == 0 {
			s.Runs /= 4
		} else if in.Size() < readable {
			s.Runs /= 3
		}
	case len(needed) > 0 && in.Size() > readable && t.account.pattern != samplePattern:
		s.Still = func(in *input.Input) bool {
			return keeps(in, func(got *corpus.Result) bool { return got.Worked == r.Worked && got.Printed == r.Printed })
		}
	default:
		return in, r, effects
	}
	s.Files()
	s.Lines()
	s.Terms()
	if s.Best != in {
		s.Best.Edit.Constructs, s.Best.Edit.Subject = nil, probe.Subject{}
	}
	return s.Best, r, effects
}

func (x *explorer) isNewError(r *corpus.Result) bool {
	return !r.Worked && r.Got != nil && !x.corpus.Has(newError.Signal(string(r.Got.Status)+" "+r.Wording))
}

func countUses(in *input.Input, f *usage.Flag) (n int) {
	for _, a := range in.Last().Args {
		if a.Flag == f {
			n++
		}
	}
	return n
}

// A removal is the taking away of one kind of part from one kind of call.
type removal struct {
	command, part   string
	flags           int
	worked, printed bool
}

// A record says how often a removal was tried, and how often the part turned out to be idle.
type record struct{ tried, idle int }

func (x *explorer) removalsOf(in *input.Input, r *corpus.Result, part input.Part) *record {
	key := removal{in.Last().Command(), part.Kind, min(len(in.Last().Of(input.Flag)), 2), r.Worked, r.Printed}
	if part.Kind == "" {
		return &record{}
	} else if x.removals[key] == nil {
		x.removals[key] = &record{}
	}
	return x.removals[key]
}

// alwaysMatters reports whether a run can be saved, as such a part has never been idle. An
// interpreter does nothing without its script, for example. Now and then it is tried anyway.
func (r *record) alwaysMatters(m *model.Model) bool {
	const enough, triedIn = 12, 16
	return r.tried >= enough && r.idle == 0 && !m.Chance(triedIn)
}
