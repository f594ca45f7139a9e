package explore

import (
	"math"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/usage"
)

// The jobs here look for a call on which a flag, or one of its listed values, has an effect.
// Most flags that have had none matter only beside another, or on some kind of data or file.

// seekingChanges are the operators that may give a flag something to work on.
var seekingChanges = strings.Fields("value-into-data value-into-data vary-pair vary-pair other-data other-data link-file link-file add-folder add-file set-attributes move-data")

// planSeek has a flag tried beside each other flag in turn, until it has had its effects.
func (x *explorer) planSeek(command string, f *usage.Flag) {
	const rounds, perJob = 6, 12
	var plan func(left int)
	plan = func(left int) {
		x.plan(seeking, "seek-effect", operator.FlagCombination, func(t *task) {
			for i := 0; i < perJob && t.isIdle(f); i++ {
				t.seek(command, f)
			}
			if left > 1 && t.isIdle(f) {
				plan(left - 1)
			}
		})
	}
	plan(rounds)
}

// isIdle reports whether a flag, or one of its listed values, has had no effect yet.
func (x *explorer) isIdle(f *usage.Flag) bool {
	return !x.model.Of(f).Effects[""] || len(x.idleValues(f)) > 0
}

// seekEffect seeks for one idle flag, the less often the longer it has been in vain.
func (t *task) seekEffect() {
	const (
		patience = 300 // calls, after which a flag is given up
		halfAt   = 10  // calls, after which it is chosen half as often
		credit   = 0.5 // for each turn, as the search is worth its runs even while it finds nothing
	)
	e := text.Pick(t.model.Rand, t.corpus.Working)
	if e == nil {
		return
	}
	if f := text.Weighted(t.model.Rand, t.model.Usable(e.Last().Command()), func(f *usage.Flag) float64 {
		if sought := t.model.Of(f).Sought; sought < patience && t.isIdle(f) {
			return 1 / float64(halfAt+sought)
		}
		return 0
	}); f != nil {
		t.account.gain += credit
		t.seek(e.Last().Command(), f)
	}
}

// seek makes one try.
func (t *task) seek(command string, f *usage.Flag) {
	m, parent, value := t.model, t.seekingBase(command, f), text.Pick(t.model.Rand, t.idleValues(f))
	// Two flags with the same value often undo each other, as --preserve and --no-preserve do.
	for _, other := range m.Usable(command) {
		if e := text.Pick(m.Rand, t.showingValue(other, value)); e != nil && other != f && m.Chance(2) {
			parent = e
		}
	}
	if m.Of(f).Sought++; parent == nil || parent.Last().Has(f) || parent.Last().Command() != command {
		return
	}
	in := parent.Clone()
	if value != "" && f.Arity <= 1 {
		m.AddFlag(in, f, value)
	} else if a := m.AddFlag(in, f); len(a.Values) == 1 && len(a.Value()) <= 1 && m.Chance(2) {
		operator.Named("value-into-data").Apply(t.env(), in)
	}
	if m.Chance(2) {
		operator.Named(text.Pick(m.Rand, seekingChanges)).Apply(t.env(), in)
	}
	if m.Chance(3) {
		t.useName(in, f)
	}
	in.Edit = input.Edit{}
	t.try(in, parent)
}

// seekingBase returns a call to add an idle flag to, or nil. That is mostly one which shows
// another flag: one whose help is related, or one that it has not met yet.
func (x *explorer) seekingBase(command string, f *usage.Flag) *corpus.Entry {
	const ifRelated = 8
	m := x.model
	if e := text.Pick(m.Rand, x.corpus.Entries); m.Chance(5) && e != nil && !e.NoMutate {
		return e // which may fail, as a flag may say what to do about an error
	}
	other := text.Weighted(m.Rand, m.Usable(command), func(other *usage.Flag) float64 {
		weight := float64(min(len(x.exemplars[other]), 1)) / math.Pow(1+float64(x.paired[[2]*usage.Flag{other, f}]), 3)
		if f.Mentions(other) || other.Mentions(f) || f.Hint != "" && f.Hint == other.Hint {
			return weight * ifRelated
		}
		return weight
	})
	if other == nil || m.Chance(5) {
		return text.Pick(m.Rand, x.corpus.Working)
	}
	x.paired[[2]*usage.Flag{other, f}]++
	return x.exemplar(other)
}

// useName has a call's script use the variable that a flag may define, as in --arg a 1 or -v a=1.
func (x *explorer) useName(in *input.Input, f *usage.Flag) {
	scripts := slices.DeleteFunc(in.Texts(input.AsOperand), func(t input.Text) bool { return !x.model.IsScript(t) })
	for _, a := range in.Last().Args {
		if a.Flag == f && len(a.Values) > 0 && len(scripts) > 0 {
			name, _, _ := strings.Cut(a.Values[0], "=")
			scripts[0].Write(x.model.Phrase(x.model.LanguageOf(scripts[0]).Idioms("call")[0], text.Pick(x.model.Rand, []string{name, "$" + name})))
		}
	}
}

// idleValues returns the listed values of a flag that have not had an effect yet.
func (x *explorer) idleValues(f *usage.Flag) []string {
	return slices.DeleteFunc(slices.Clone(f.Values), func(v string) bool { return x.model.Of(f).Effects[v] })
}

// showingValue returns the calls in which a flag has an effect with one of its listed values.
func (x *explorer) showingValue(f *usage.Flag, value string) []*corpus.Entry {
	if !slices.Contains(f.Values, value) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(x.exemplars[f]), func(e *corpus.Entry) bool {
		return !slices.ContainsFunc(e.Last().Args, func(a input.Arg) bool { return a.Flag == f && a.Value() == value })
	})
}
