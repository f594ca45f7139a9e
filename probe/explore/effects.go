package explore

import (
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/usage"
)

// The jobs here find a call on which a flag matters, and then cross that call with other flags
// and other surroundings.

// exemplar returns a call in which a flag has an effect and that shows much, or nil.
func (x *explorer) exemplar(f *usage.Flag) *corpus.Entry {
	const drawn = 4
	var best *corpus.Entry
	for range drawn {
		if e := text.Pick(x.model.Rand, x.exemplars[f]); best == nil || e != nil && x.visibility(e) > x.visibility(best) {
			best = e
		}
	}
	return best
}

// pairFlags adds to a call that shows one flag another flag, with a value that has worked.
// It prefers a pair that has not been tried, and one whose help names the other.
func (t *task) pairFlags() {
	const ifRelated, perTry = 6, 4 // how much likelier, and how much less for each earlier try
	e := text.Pick(t.model.Rand, t.corpus.Working)
	if e == nil {
		return
	}
	flags := t.model.Usable(e.Last().Command())
	first := text.Weighted(t.model.Rand, flags, func(f *usage.Flag) float64 { return float64(min(len(t.exemplars[f]), 1)) })
	if e = t.exemplar(first); e == nil {
		return
	}
	second := text.Weighted(t.model.Rand, flags, func(f *usage.Flag) float64 {
		weight := 1 / float64(1+perTry*t.paired[[2]*usage.Flag{first, f}])
		if e.Last().Has(f) {
			return 0
		} else if f.Mentions(first) || first.Mentions(f) {
			return weight * ifRelated
		}
		return weight
	})
	if second == nil {
		return
	}
	t.paired[[2]*usage.Flag{first, second}]++
	in := e.Clone()
	if other := t.exemplar(second); other != nil && !t.model.Chance(3) {
		operator.Borrow(in, other.Input, second)
	} else {
		t.model.AddFlag(in, second)
	}
	t.try(in, e)
}

// noteEffects records that flags have changed the outcome of a call. For a flag or a listed
// value that had not yet, it has the call kept with and without, which is what SPEC.md shows.
func (x *explorer) noteEffects(in *input.Input, r *corpus.Result, effects []input.Arg) {
	if !r.Steady || in.Last().Stdout != "" || in.Size() > input.PageBytes {
		return
	}
	for _, a := range effects {
		found, value := x.model.Of(a.Flag), ""
		if slices.Contains(a.Flag.Values, a.Value()) {
			value = a.Value()
		}
		// A flag that only makes the program stricter shows in an error, for some data.
		if !r.Worked && (len(in.Texts(input.AsData)) == 0 || message.MissesFile(r.Wording) || !x.summaries[in.Without(a.Flag).Key()].Worked || len(in.Last().Of(input.Flag)) > 1) {
			continue
		}
		// A pair in which both calls work says the most, so one such is kept as well.
		found.Effects[""], found.Effects[value] = true, true
		if both := r.Worked && x.summaries[in.Without(a.Flag).Key()].Worked; !found.Ends && x.first("pair", a.Flag, value, both) {
			x.plan(now, "contrast", samplePattern, func(t *task) { t.keepPair(in, a.Flag, both) })
		}
	}
}

// keepPair keeps a call with and without a flag, on as little data as still shows it.
func (t *task) keepPair(in *input.Input, f *usage.Flag, bothWork bool) {
	const shrinkRuns, readable = 5, 120 // bytes
	printed := t.peek(in).Printed
	s := input.Shrinker{Best: in}
	if bothWork && t.first("shrink pair", f) {
		s.Runs = t.effort(shrinkRuns)
	}
	s.Still = func(smaller *input.Input) bool {
		if s.Best.Size() < readable {
			return false
		}
		a, b := t.peek(smaller), t.peek(smaller.Without(f))
		return a.Worked && a.Printed == printed && b.Ended && b.Worked == bothWork && a.Digest != b.Digest
	}
	s.Files()
	s.Lines()
	for _, in := range []*input.Input{s.Best, s.Best.Without(f)} {
		if old := t.kept[in.Key()]; old != nil {
			old.Raise(flagWorks.Weight)
		} else if r := t.run(in); r.Ended && r.Got.Status != probe.NotStarted {
			t.add(&corpus.Entry{Input: in.Clone(), Result: r, Worth: flagWorks.Weight, NoMutate: true}, nil)
		}
	}
}

// The operators that a call is crossed with.
var (
	crossingOfValue = strings.Fields("enlarge seekable-stdin set-locale value-into-data other-data reshape-data")
	crossingOfFlag  = strings.Fields(`enlarge enlarge enlarge seekable-stdin set-locale set-time-zone posixly-correct set-umask full-disk close-pipe
		use-terminal link-file link-file link-file set-attributes odd-name add-file add-folder move-data repeat-flag respell-flag respell-flag
		vary-pair vary-pair vary-pair vary-pair add-related-flag value-into-data value-into-data other-data other-data reshape-data reshape-data`)
)

// planCrossing has a call that shows a flag or a value tried in other surroundings and
// spellings. For a new flag that is all of them; for the first values, those that bear on data.
func (x *explorer) planCrossing(e *corpus.Entry, all bool) {
	const mostValues = 12 // of one set of flags
	names, when := crossingOfFlag, seeking
	if !all {
		key := x.flagNames(e)
		if x.crossed[key]++; x.crossed[key] > mostValues || len(e.Last().Of(input.Flag)) > 2 {
			return
		}
		names, when = crossingOfValue, idle
	}
	x.plan(when, "cross", operator.Surroundings, func(t *task) {
		if all {
			t.tryNames(e)
		}
		for _, name := range names {
			t.mutate(e, operator.Named(name))
		}
	})
}

// tryNames tries a call with each other name of its flags.
func (t *task) tryNames(e *corpus.Entry) {
	for i, a := range e.Last().Args {
		if a.Flag == nil || !t.first("names", a.Flag) {
			continue
		}
		for _, name := range a.Flag.Names {
			in := e.Clone()
			b := &in.Last().Args[i]
			b.Text, in.Edit.Equivalent = name, true
			if t.try(in, e); len(b.Values) == 1 && a.Flag.Arity == 1 {
				in = in.Clone()
				in.Last().Args[i].Joined, in.Edit.Equivalent = !b.Joined, true
				t.try(in, e)
			}
			if a.Flag.Arity > 0 && name != a.Flag.Name() {
				t.try(input.Call(e.Last().Command(), input.NewArg(input.Flag, name)), nil)
			}
		}
	}
}

// isNoise reports whether a run is of no use, as one of its flags makes the outcome vary, like
// one that writes a profile. Every change would seem to have an effect there. It reruns the
// first few working calls of each flag to find out, and lets the one that shows it be kept.
func (t *task) isNoise(in *input.Input, r *corpus.Result) bool {
	const checks = 3 // for each flag
	if slices.ContainsFunc(in.Last().Args, func(a input.Arg) bool { return a.Flag != nil && t.model.Of(a.Flag).Noisy }) {
		return r.Worked
	}
	varies := func(in *input.Input) bool { return t.peek(in).Digest != t.run(in).Digest }
	for _, a := range in.Last().Args {
		if a.Flag == nil || !r.Worked || t.Runs > 0 || t.model.Of(a.Flag).Rerun >= checks {
			continue
		}
		t.model.Of(a.Flag).Rerun++
		if varies(in) && !varies(in.Without(a.Flag)) && varies(in) {
			t.model.Of(a.Flag).Noisy, t.model.Of(a.Flag).Effects[""] = true, true
		}
		break
	}
	return false
}
