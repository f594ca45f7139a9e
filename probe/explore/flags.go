package explore

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/usage"
)

// tryFlags tries each flag with each value that is known for it.
func (x *explorer) tryFlags(ctx context.Context) error {
	for _, c := range x.model.Commands {
		for _, f := range c.Flags {
			// A subcommand that needs some state gets its turn when it has worked.
			if c.Worked || c.Name == "" {
				x.planFlag(c, f)
			}
		}
	}
	x.plan(later, "hidden-flags", operator.FlagCombination, (*task).findHiddenFlags)
	return x.stage(ctx, "trying flags", soon, flagsShare)
}

func (x *explorer) planFlag(c *model.Command, f *usage.Flag) {
	if x.first("flag", f) {
		x.plan(soon, "try-flag", operator.FlagCombination, func(t *task) { t.tryFlag(c, f) })
	}
}

// findHiddenFlags tries the letters that the help does not list.
func (t *task) findHiddenFlags() {
	c := t.model.Commands[0]
	refused := t.peek(input.New(input.NewArg(input.Flag, "-%")))
	for _, letter := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		name := "-" + string(letter)
		if !message.RefusesFlag(refused.Wording) || t.model.Lookup("", name) != nil {
			continue
		}
		if r := t.peek(input.New(input.NewArg(input.Flag, name))); r.Ended && !message.RefusesFlag(r.Wording) {
			c.Flags = append(c.Flags, &usage.Flag{Names: []string{name}})
			t.planFlag(c, c.Flags[len(c.Flags)-1])
		}
	}
}

var namesAnEnd = regexp.MustCompile(`^--?(help|version|usage)`)

// classify learns from a flag by itself whether the program knows it, wants a value for it,
// or stops at it. It reports whether the flag is of further use.
func (t *task) classify(c *model.Command, f *usage.Flag) bool {
	alone, found := input.Call(c.Name, input.NewFlag(f)), t.model.Of(f)
	r := t.run(alone)
	missing := input.NewArg(input.Path, "missing.txt")
	switch said := string(r.Got.Stderr[:min(len(r.Got.Stderr), 200)]); {
	case !r.Ended:
	case message.RefusesFlag(r.Wording) && strings.Contains(said, strings.TrimLeft(f.Name(), "-")):
		found.Refused = true
	case message.WantsValue(r.Wording) && strings.Contains(said, strings.TrimLeft(f.Name(), "-")):
		f.Arity = max(f.Arity, 1)
	case r.Got.Stdout+r.Got.Stderr == "" || r.Digest == t.peek(input.Call(c.Name)).Digest && !namesAnEnd.MatchString(f.Name()):
	case r.Worked && r.Digest == t.peek(input.Call(c.Name, input.NewFlag(f), missing)).Digest:
		found.Ends = namesAnEnd.MatchString(f.Name()) || t.peek(input.Call(c.Name)).Digest != t.peek(input.Call(c.Name, missing)).Digest
	default:
		found.Ends = namesAnEnd.MatchString(f.Name()) && f.Arity == 0
	}
	if found.Ends && (c.Name == "" || !namesAnEnd.MatchString(f.Name())) {
		for _, name := range f.Names {
			in := input.Call(c.Name, input.Arg{Kind: input.Flag, Data: input.Data{Text: name}, Flag: f})
			if r := t.run(in); r.Ended {
				t.add(&corpus.Entry{Input: in, Result: r, Worth: flagWorks.Weight, Barren: true}, t.equivalence(in, r))
			}
		}
	} else if r.Ended && !found.Ends {
		t.tryAgain(alone, r)
	}
	return !found.Ends && !found.Refused
}

// bases returns a few calls of a command to add a flag to. They are those that work with the
// fewest flags, each of another form; if none works, the flag may be what they lack.
func (x *explorer) bases(c *model.Command) (bases []*corpus.Entry) {
	const most, mostForms = 4, 8
	working := slices.DeleteFunc(slices.Clone(x.corpus.Working), func(e *corpus.Entry) bool {
		return e.Last().Command() != c.Name || len(e.Last().Traits()) > 1 || len(e.Last().Env) > 0
	})
	score := func(e *corpus.Entry) int {
		const enough, perFlag = 400, 300
		return min(len(e.Got.Stdout)+100*len(e.Got.Changes), enough) + min(e.Size, enough)/2 - perFlag*len(e.Last().Of(input.Flag))
	}
	slices.SortStableFunc(working, func(a, b *corpus.Entry) int { return score(b) - score(a) })
	var seen text.Set
	for _, e := range working {
		form := strings.Join(e.Last().Traits(), " ")
		for _, given := range e.Texts(input.AsData, input.AsOperand) {
			form += string(given.Place.Role) + given.Lang
		}
		if !seen.Has(form) && len(bases) < max(x.effort(most), 2) {
			seen.Add(form)
			bases = append(bases, e)
		}
	}
	if len(bases) == 0 || len(bases[0].Texts()) == 0 && len(bases[0].Names()) == 0 {
		forms := x.forms(c)
		for _, in := range append(forms[:2:2], forms[max(len(forms)-mostForms+1, 2):len(forms)-1]...) {
			bases = append(bases, &corpus.Entry{Input: in, Result: &corpus.Result{Summary: x.summaries[in.Key()]}})
		}
	}
	return bases
}

// tryFlag tries a flag on a few calls.
func (t *task) tryFlag(c *model.Command, f *usage.Flag) {
	if !t.classify(c, f) {
		return
	}
	m, bases := t.model, t.bases(c)
	with := func(base *corpus.Entry, values ...string) *input.Input {
		in := base.Clone()
		if a := m.AddFlag(in, f, values...); f.Arity == 0 && len(values) == 0 {
			a.Values, a.Joined = nil, false
		}
		return in
	}
	// everywhere tries it on each base, and reports whether any accepted it.
	everywhere := func(values ...string) (accepted bool) {
		var idle *corpus.Entry
		for _, base := range bases {
			r := t.try(with(base, values...), base)
			if accepted = accepted || r.Worked; r.Worked && r.Digest == base.Digest {
				idle = base
			}
		}
		if value := strings.Join(values, ""); idle != nil && !m.Of(f).Effects[value] && (f.Arity == 0 || value != "") {
			in := with(idle, values...)
			in.Edit = input.Edit{Equivalent: true, Focus: f.Name() + "=" + value}
			if r := t.run(in); r.Ended {
				t.consider(in, r, idle)
			}
		}
		return accepted
	}
	if everywhere(); f.Arity == 0 && len(f.Values) == 0 {
		return
	}
	bogus := t.try(with(bases[0], "bogus"), bases[0]) // which often makes it list the right values
	refuses := func(value string) bool {
		r := t.peek(with(bases[0], value))
		return !bogus.Worked && !r.Worked && r.Wording == bogus.Wording && r.Wording != bases[0].Wording
	}
	if f.Arity <= 1 && !model.TakesFile(f) && refuses("bogus") && refuses("1") {
		guesses := m.Guesses(f)
		model.AddValues(f, slices.DeleteFunc(guesses[:t.effort(len(guesses))], refuses)...)
	}
	if bogus.Worked || !refuses("bogus") {
		f.Values = f.Values[:min(len(f.Values), 4)] // prose, more likely than a list
	}
	f.Values = slices.DeleteFunc(slices.Clone(f.Values), refuses)
	for _, value := range f.Values {
		if f.Arity <= 1 {
			everywhere(value)
		}
		// A value that names a format may say what the data is.
		if l := lang.OfFile("a." + value); l != nil && l.Is(string(input.AsData)) {
			in := with(bases[0], value)
			operator.Give(in, model.Sample{Name: "a", Data: m.Rich(l)})
			if r := t.try(in, nil); r.Worked {
				t.planCoverWith(in, l)
			}
		}
	}
	for _, sample := range m.Samples[:min(len(m.Samples), 6)] {
		if in := with(bases[0], sample.Name); f.Arity > 0 && !in.Holds(sample.Name) {
			in.Last().Put(input.File{Name: sample.Name, Data: sample.Data})
			t.try(in, bases[0])
		}
	}
	if at := (input.Place{Command: c.Name, Role: input.AsValue, Name: f.Name()}); !model.TakesFile(f) && t.first("survey", at, false) {
		t.plan(later, "survey", samplePattern, func(t *task) { t.survey(with(t.bases(c)[0], "1"), at) })
	}
}

// planCoverWith has a language's constructs tried as the data of one call, if that call
// takes it and others do not.
func (x *explorer) planCoverWith(base *input.Input, l *lang.Language) {
	const perJob, size = 8, 3
	at := input.Place{Command: base.Last().Command(), Role: input.AsData}
	if x.model.Fit(at, l) >= model.GoodFit || !x.model.Picky(at) || !x.first("cover", at, l) {
		return
	}
	for some := range slices.Chunk(l.Constructs(), perJob) {
		x.plan(later, "cover-language", operator.Boundary, func(t *task) {
			for _, c := range some {
				in := base.Clone()
				operator.Rewrite(t.model, in, in.At(at), l, lang.Request{Size: size, Focus: c})
				t.try(in, nil)
			}
		})
	}
}

// seekEffect adds a flag, or a value of one, that has not had an effect yet to a call that
// works. Most such flags matter only beside another, or on some kind of data.
func (t *task) seekEffect() {
	const patience = 300 // calls, after which a flag is given up
	parent := text.Pick(t.model.Rand, t.corpus.Working)
	if parent == nil {
		return
	}
	var values []string
	lacks := func(f *usage.Flag) bool {
		found := t.model.Of(f)
		values = slices.DeleteFunc(slices.Clone(f.Values), func(v string) bool { return found.Effects[v] })
		return found.Sought < patience && !parent.Last().Has(f) && (!found.Effects[""] || len(values) > 0)
	}
	f := text.Weighted(t.model.Rand, t.model.Usable(parent.Last().Command()), func(f *usage.Flag) float64 {
		if !lacks(f) {
			return 0
		}
		return 1 / float64(10+t.model.Of(f).Sought)
	})
	if f == nil {
		return
	}
	t.model.Of(f).Sought++
	in := parent.Clone()
	if lacks(f); len(values) > 0 && f.Arity <= 1 {
		t.model.AddFlag(in, f, text.Pick(t.model.Rand, values))
	} else {
		t.model.AddFlag(in, f)
	}
	if data := (input.Place{Command: in.Last().Command(), Role: input.AsData}); in.At(data).Text != "" && t.model.Chance(3) {
		operator.Give(in, t.model.Data(data))
	}
	t.account.gain += 0.5 // it is worth its runs even while it finds nothing
	t.try(in, parent)
}

// noteEffects records that flags have changed the outcome of a call. For a flag or a listed
// value that had not yet, it has the call kept with and without, which is what SPEC.md shows.
func (x *explorer) noteEffects(in *input.Input, r *corpus.Result, effects []input.Arg) {
	if !r.Worked || !r.Steady || in.Last().Stdout != "" || in.Size() > input.Sizes[0] {
		return
	}
	for _, a := range effects {
		found, value := x.model.Of(a.Flag), ""
		if slices.Contains(a.Flag.Values, a.Value()) {
			value = a.Value()
		}
		without := in.Clone()
		without.Last().Args = slices.DeleteFunc(without.Last().Args, func(b input.Arg) bool { return b.Flag == a.Flag })
		// A pair in which both calls work says the most, so one such is kept as well.
		found.Effects[""], found.Effects[value] = true, true
		if both := x.summaries[without.Key()].Worked; !found.Ends && x.first("pair", a.Flag, value, both) {
			x.plan(now, "contrast", samplePattern, func(t *task) { t.keepPair(in, a.Flag, both) })
		}
	}
}

// keepPair keeps a call with and without a flag, on as little data as still shows it.
func (t *task) keepPair(in *input.Input, f *usage.Flag, bothWork bool) {
	const shrinkRuns, readable = 10, 120 // bytes
	without := func(in *input.Input) *input.Input {
		in = in.Clone()
		in.Last().Args = slices.DeleteFunc(in.Last().Args, func(a input.Arg) bool { return a.Flag == f })
		return in
	}
	printed := t.peek(in).Printed
	s := input.Shrinker{Best: in, Runs: t.effort(shrinkRuns)}
	s.Still = func(smaller *input.Input) bool {
		if s.Best.Size() < readable {
			return false
		}
		a, b := t.peek(smaller), t.peek(without(smaller))
		return a.Worked && a.Printed == printed && b.Ended && b.Worked == bothWork && a.Digest != b.Digest
	}
	s.Files()
	s.Lines()
	for _, in := range []*input.Input{s.Best, without(s.Best)} {
		if old := t.kept[in.Key()]; old != nil {
			old.Worth = max(old.Worth, flagWorks.Weight)
		} else if r := t.run(in); r.Ended && r.Got.Status != probe.NotStarted {
			t.add(&corpus.Entry{Input: in.Clone(), Result: r, Worth: flagWorks.Weight, Barren: true}, nil)
		}
	}
}

// planCrossing has a call that shows a flag or a value tried in other surroundings and
// spellings. For a new flag that is all of them; for a new value, those that bear on data.
func (x *explorer) planCrossing(e *corpus.Entry, all bool) {
	names, when := []string{"enlarge", "enlarge", "seekable-stdin", "set-locale"}, idle
	if all {
		when, names = later, append(names, strings.Fields(`enlarge set-locale set-time-zone posixly-correct set-umask full-disk close-pipe use-terminal
			link-file link-file link-file set-attributes odd-name add-file add-folder move-data repeat-flag respell-flag respell-flag respell-flag respell-flag
			add-related-flag other-data other-data reshape-data reshape-data`)...)
	} else if len(e.Last().Of(input.Flag)) > 2 {
		return
	}
	x.plan(when, "cross", operator.Surroundings, func(t *task) {
		for _, name := range names {
			t.mutate(e, operator.All[slices.IndexFunc(operator.All, func(op operator.Operator) bool { return op.Name == name })])
		}
	})
}
