package explore

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
	x.plan(soon, "hidden-flags", operator.FlagCombination, (*task).findHiddenFlags)
	return x.stage(ctx, "trying flags", soon, flagsShare)
}

func (x *explorer) planFlag(c *model.Command, f *usage.Flag) {
	when := soon
	if own := x.model.Lookup("", f.Name()); own != nil && own != f && own.Help == f.Help && x.model.Commands[0].Worked {
		when = idle // the subcommand only repeats a flag of the program
	}
	if x.first("flag", f) {
		x.plan(when, "try-flag", operator.FlagCombination, func(t *task) {
			if t.classify(c, f) {
				t.tryFlag(c, f)
				t.planSeek(c.Name, f)
			}
		})
	}
}

var longFlag = regexp.MustCompile(`---?[a-z][\w-]*`)

// findHiddenFlags looks for flags that the help does not list. Where a long flag may be
// shortened, the shortest of all is ambiguous, and the answer names every one.
func (t *task) findHiddenFlags() {
	c := t.model.Commands[0]
	add := func(name string, arity int) {
		c.Flags = append(c.Flags, &usage.Flag{Names: []string{name}, Arity: arity})
		t.planFlag(c, c.Flags[len(c.Flags)-1])
	}
	if said := string(t.run(input.New(input.NewArg(input.Flag, "--=x"))).Got.Stderr); message.IsAmbiguous(said) {
		for _, name := range longFlag.FindAllString(said, -1) {
			if t.model.Lookup("", name) == nil {
				add(name, 0)
			}
		}
	}
	bogus := t.peek(input.New(input.NewArg(input.Flag, "--bogus")))
	for _, name := range []string{"--version", "--help", "--verbose", "--debug"} {
		if t.model.Lookup("", name) == nil && t.model.Lookup("", name[1:]) == nil {
			if r := t.peek(input.New(input.NewArg(input.Flag, name))); r.Ended && r.Digest != bogus.Digest && !sameComplaint(r.Summary, bogus.Summary) {
				add(name, 0)
			}
		}
	}
	if !message.RefusesFlag(t.peek(input.New(input.NewArg(input.Flag, "-%"))).Wording) {
		return
	}
	t.plan(later, "hidden-flags", operator.FlagCombination, func(t *task) {
		for _, letter := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" {
			if name := "-" + string(letter); t.model.Lookup("", name) == nil {
				if r := t.peek(input.New(input.NewArg(input.Flag, name))); r.Ended && !message.RefusesFlag(r.Wording) {
					add(name, 0)
				}
			}
		}
	})
}

// namesAnEnd matches flags that print and exit, such as --help.
var namesAnEnd = regexp.MustCompile(`^--?(help|version|usage)`)

// classify learns from a flag by itself whether the program knows it, wants a value for it,
// or stops at it. It reports whether the flag is of further use.
func (t *task) classify(c *model.Command, f *usage.Flag) bool {
	alone, found := input.Call(c.Name, input.NewFlag(f)), t.model.Of(f)
	r := t.run(alone)
	missing := input.NewArg(input.Path, "missing.txt")
	switch said := message.WithoutUsage(string(r.Got.Stderr)); {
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
				t.add(&corpus.Entry{Input: in, Result: r, Worth: flagWorks.Weight, NoMutate: true}, t.equivalence(in, r))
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
		return e.Last().Command() != c.Name || len(e.Last().Traits()) > 1 || len(e.Last().Env) > 0 || e.Size > input.PageBytes
	})
	slices.SortStableFunc(working, func(a, b *corpus.Entry) int { return x.visibility(b) - x.visibility(a) })
	var seen text.Set
	for _, e := range working {
		form := strings.Join(e.Last().Traits(), " ")
		for _, given := range e.Texts(input.AsData, input.AsOperand) {
			form += string(given.Place.Role) + x.model.LanguageOf(given).Name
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

// visibility rates how well a call would show the effect of one more flag.
func (x *explorer) visibility(e *corpus.Entry) int {
	const enough, perFlag, perChange, perIncidental = 300, 250, 100, 250 // in bytes of output
	n := min(len(e.Got.Stdout)+perChange*len(e.Got.Changes), enough) + min(e.Size, enough)/2 - perFlag*len(e.Last().Of(input.Flag))
	for _, given := range e.Texts(input.AsData, input.AsOperand) {
		if l := lang.Named(given.Lang); x.model.Incidental(given.Place, l) {
			n -= perIncidental
		}
	}
	return n
}

// sameComplaint reports whether two calls have failed with the same first words.
func sameComplaint(a, b corpus.Summary) bool {
	return !a.Worked && !b.Worked && lead(a.Wording, leadWords-1) == lead(b.Wording, leadWords-1)
}

// tryFlag tries a flag on a few calls.
func (t *task) tryFlag(c *model.Command, f *usage.Flag) {
	const mostFromProse, mostSamples = 4, 6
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
	works := (f.Arity == 0 || model.TakesFile(f)) && everywhere()
	if f.Arity == 0 && len(f.Values) > 0 && !t.peek(with(bases[0], f.Values[0])).Worked && !t.peek(with(bases[0], f.Values[len(f.Values)-1])).Worked && works && f.Hint == "" {
		f.Values = nil // they were words of its description
	}
	if f.Arity == 0 && len(f.Values) == 0 {
		return
	}
	bogus := t.try(with(bases[0], "bogus"), bases[0]) // which often makes it list the right values
	refuses := func(value string) bool {
		r := t.peek(with(bases[0], value))
		return sameComplaint(r.Summary, bogus.Summary) && r.Digest != bases[0].Digest
	}
	at := input.Place{Command: c.Name, Role: input.AsValue, Name: f.Name()}
	if !refuses("bogus") {
		f.Values = f.Values[:min(len(f.Values), mostFromProse)] // prose, more likely than a list
	}
	f.Values = slices.DeleteFunc(slices.Clone(f.Values), refuses)
	isChoice := len(f.Values) > 1 && refuses("bogus") && refuses("1")
	if f.Arity > 0 && !isChoice && !model.TakesFile(f) && !t.guessValue(f, at, refuses, everywhere) {
		guesses := m.Guesses(f)
		model.AddValues(f, slices.DeleteFunc(guesses[:t.effort(len(guesses))], refuses)...)
		isChoice = len(f.Values) > 1
	}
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
	for _, sample := range m.Samples[:min(len(m.Samples), mostSamples)] {
		if in := with(bases[0], sample.Name); f.Arity > 0 && !isChoice && !in.Holds(sample.Name) {
			in.Last().Put(input.File{Name: sample.Name, Data: sample.Data})
			t.try(in, bases[0])
		}
	}
	if isChoice {
		t.first("survey", at, true) // the list is all that there is
		t.tryChoices(f, bases[0], with)
	} else if f.Arity > 0 && !model.TakesFile(f) && t.first("survey", at, true) {
		t.plan(soon, "survey", samplePattern, func(t *task) { t.survey(with(bases[0], "1"), at) })
	}
}

// guessValue tries a flag with the plainest texts of the likeliest languages, and reports
// whether the program took any.
func (t *task) guessValue(f *usage.Flag, at input.Place, refuses func(string) bool, everywhere func(...string) bool) (took bool) {
	const languages = 4
	for _, l := range t.model.Languages(at)[:languages] {
		data, _ := t.model.Generate(l, lang.Request{Size: 1})
		for _, value := range []string{model.Trimmed(data).Text, l.Generate(t.model.Rand, lang.Request{}).Text} {
			if f.Arity > 1 {
				return everywhere()
			} else if !refuses(value) {
				if everywhere(value); t.model.Of(f).Effects[""] {
					return true
				}
				took = true
			}
		}
		if took {
			break
		}
	}
	return took
}

// tryChoices tries what is nearly one of a flag's listed values.
func (t *task) tryChoices(f *usage.Flag, base *corpus.Entry, with func(*corpus.Entry, ...string) *input.Input) {
	last := f.Values[len(f.Values)-1]
	for i, value := range []string{"", last[:min(1, len(last))], last[:max(len(last)-1, 0)], strings.ToUpper(last), last + "x", f.Values[0] + "," + last} {
		in := with(base, value)
		in.Edit = input.Edit{Place: input.Place{Command: in.Last().Command(), Role: input.AsValue, Name: f.Name()}, Focus: "nearly listed " + strconv.Itoa(i), Tested: true}
		t.try(in, nil)
	}
}

// planCoverWith has a language's constructs tried as the data of one call, if that call
// takes it and others do not.
func (x *explorer) planCoverWith(base *input.Input, l *lang.Language) {
	const perJob, size = 8, 3
	at := input.DataOf(base.Last().Command())
	if x.model.Fit(at, l) >= model.GoodFit || !x.model.Validates(at) || !x.first("cover", at, l) {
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
