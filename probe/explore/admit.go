package explore

import (
	"slices"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/usage"
)

// notes are what the explorer remembers besides its model and its corpus.
type notes struct {
	summaries map[uint64]corpus.Summary // of every run, by its input's key
	recent    map[uint64]*corpus.Result // of the last runs
	tried     map[uint64]bool           // the inputs that were considered
	kept      map[uint64]*corpus.Entry
	hits      map[uint32]int       // by a guide's signal: the runs that gave it
	wordings  map[string]*text.Set // by their first words
	slow      []*input.Input       // that did not end in time
	byPlace   map[input.Place][]*corpus.Entry
	exemplars map[*usage.Flag][]*corpus.Entry // calls in which the flag has an effect
	paired    map[[2]*usage.Flag]int          // how often the second was added to the first
	crossed   map[string]int                  // calls that were, by their flags
	deferred  map[input.Place][]func()        // until some text is accepted there
	done      map[any]bool                    // things that are to be done once
	wordSweep
}

func newNotes() notes {
	return notes{
		summaries: map[uint64]corpus.Summary{}, tried: map[uint64]bool{}, kept: map[uint64]*corpus.Entry{}, hits: map[uint32]int{},
		wordings: map[string]*text.Set{}, byPlace: map[input.Place][]*corpus.Entry{}, done: map[any]bool{},
		paired: map[[2]*usage.Flag]int{}, crossed: map[string]int{},
		recent: map[uint64]*corpus.Result{}, exemplars: map[*usage.Flag][]*corpus.Entry{}, deferred: map[input.Place][]func(){},
		wordSweep: wordSweep{next: map[[2]int]int{}, replies: map[string]int{}},
	}
}

// first is true the first time that it is asked about the given facts.
func (x *explorer) first(facts ...any) bool {
	var key [4]any
	copy(key[:], facts)
	was := x.done[key]
	x.done[key] = true
	return !was
}

// The worth of an entry.
const (
	leastWorth = 0.5  // of one that is kept
	essential  = 1000 // of one that SPEC.md needs, such as the help
)

// consider keeps a run if it shows something new, without the parts that have no effect.
func (t *task) consider(in *input.Input, r *corpus.Result, parent *corpus.Entry) {
	same := parent != nil && r.Digest == parent.Digest
	read := t.signals
	if same {
		read = t.equivalence
	}
	if t.corpus.Worth(r, read(in, r)) < t.bar() {
		return
	}
	if t.isNoise(in, r) {
		return
	}
	var effects []input.Arg
	if !same || !in.Edit.Equivalent {
		in, r, effects = t.minimise(in, r, parent != nil && !same && in.Edit.Place.Role != "" && (r.Printed || parent.Worked && !r.Worked))
	}
	signals := read(in, r)
	worth := t.corpus.Worth(r, signals)
	t.noteEffects(in, r, effects)
	if worth < t.bar() || t.kept[in.Key()] != nil {
		return
	}
	const mostGain = 20 // or one lucky run would decide an operator's share
	t.account.Found++
	t.account.gain += min(worth, mostGain)
	if parent != nil {
		parent.Found++
	}
	news := slices.DeleteFunc(slices.Clone(signals), t.corpus.Has)
	e := t.add(&corpus.Entry{Input: in, Result: r, Worth: worth, Barren: same && in.Edit.Equivalent}, signals)
	if !e.Barren {
		t.followUp(e, news)
	}
}

// add puts an entry into the corpus, and learns from it.
func (t *task) add(e *corpus.Entry, signals []corpus.Signal) *corpus.Entry {
	key, step := e.Key(), e.Last()
	if old := t.kept[key]; old != nil {
		old.Worth = max(old.Worth, e.Worth)
		return old
	}
	e.Pattern, step.Made, t.kept[key], t.tried[key] = t.account.pattern, input.Made(e.Got), e, true
	e.Barren = e.Barren || e.Input.Size() > input.MaxDataBytes+input.Sizes[0] || step.Stdout != "" || step.Merge || step.Terminal.Cols > 0 && len(step.Keys) == 0 ||
		message.RefusesFlag(e.Wording) || slices.ContainsFunc(step.Args, func(a input.Arg) bool { return a.Flag != nil && (t.model.Of(a.Flag).Ends || t.model.Of(a.Flag).Noisy) })
	t.corpus.Add(e, signals)
	if key := lead(e.Wording, leadWords); key != "" {
		if t.wordings[key] == nil {
			t.wordings[key] = &text.Set{}
		}
		t.wordings[key].Add(e.Wording)
	}
	if e.Barren {
		return e
	}
	if e.Steady {
		t.model.LearnReply(e.Input, e.Got)
	}
	if e.Worked {
		t.model.Command(step.Command()).Worked = true
		t.model.LearnAccepted(e.Input)
	}
	for _, given := range e.Texts() {
		if e.Accepted() {
			t.byPlace[given.Place] = append(t.byPlace[given.Place], e)
			for _, plan := range t.deferred[given.Place] {
				plan()
			}
			delete(t.deferred, given.Place)
		}
	}
	for _, a := range step.Args {
		if a.Flag != nil && e.Worked && len(step.Traits()) <= 1 {
			t.exemplars[a.Flag] = append(t.exemplars[a.Flag], e)
		}
	}
	return e
}

// minimise takes away each part of an input without which the outcome is the same, and the
// new code is still reached. changed says that the edited text is known to matter. It also
// returns the flags that turned out to have an effect.
func (t *task) minimise(in *input.Input, r *corpus.Result, changed bool) (_ *input.Input, _ *corpus.Result, effects []input.Arg) {
	const shrinkRuns, worthShrinking = 12, 100 // bytes
	needed := slices.DeleteFunc(slices.Clone(r.Code), func(c uint32) bool { return t.corpus.Has(corpus.Signal{Family: newCode, Key: uint64(c)}) })
	keeps := func(smaller *input.Input, same func(*corpus.Result) bool) bool {
		got := t.peek(smaller)
		if same(got) && got.Got == nil {
			got = t.run(smaller)
		}
		if !got.Ended || !same(got) || slices.ContainsFunc(needed, func(c uint32) bool { return !slices.Contains(got.Code, c) }) {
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
		if part.Remove(smaller); changed && in.At(in.Edit.Place).Place == in.Edit.Place && smaller.At(in.Edit.Place).Place != in.Edit.Place && in.Edit.Place.Role != input.AsValue {
			continue // what is written there has just changed the outcome
		}
		if smaller.Edit = in.Edit; keeps(smaller, sameOutcome) {
			in = smaller
		} else if a := part.Arg; a != nil && a.Flag != nil && t.summaries[smaller.Key()].Digest != r.Digest {
			effects = append(effects, *a)
		}
	}
	if in.At(in.Edit.Place).Place != in.Edit.Place {
		in.Edit = input.Edit{} // what was changed did not matter
	}
	s := input.Shrinker{Best: in, Runs: t.effort(shrinkRuns)}
	switch isNewError := t.isNewError(r); {
	case in.Size() < worthShrinking || in.Size() > input.Sizes[0] && r.Worked:
		return in, r, effects
	case isNewError || !r.Accepted():
		wording := r.Wording
		s.Still = func(in *input.Input) bool {
			return keeps(in, func(got *corpus.Result) bool { return got.Wording == wording && !got.Worked })
		}
		if !isNewError && len(needed) == 0 {
			s.Runs /= 4
		}
	case len(needed) > 0 && in.Size() > 3*worthShrinking && t.account.pattern != samplePattern:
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

// followUp plans the jobs that a new entry calls for, given its new signals.
func (x *explorer) followUp(e *corpus.Entry, news []corpus.Signal) {
	shows := func(f *corpus.Family) bool {
		return slices.ContainsFunc(news, func(s corpus.Signal) bool { return s.Family == f })
	}
	if !e.Worked && shows(newError) {
		x.plan(now, "repair", samplePattern, func(t *task) { t.repair(e.Input, e.Result, mostRepairs) })
	}
	if !message.MissesFile(e.Wording) {
		x.planSurveys(e)
	}
	if e.Worked {
		x.planState(e, shows(commandWorks), shows(flagWorks))
		if all := shows(commandWorks) || shows(flagWorks); all || shows(valueWorks) {
			x.planCrossing(e, all)
		}
	}
}
