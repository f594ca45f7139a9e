package explore

import (
	"slices"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/message"
)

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
	if t.corpus.Worth(r, read(in, r)) < t.threshold() {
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
	if worth < t.threshold() || t.kept[in.Key()] != nil {
		return
	}
	const mostGain = 20 // or one lucky run would decide an operator's share
	t.account.Found++
	gain := min(worth, mostGain)
	if slices.ContainsFunc(signals, func(s corpus.Signal) bool { return s.Family == newCode }) {
		gain = 2 * newCode.Weight
	}
	t.account.gain += gain
	t.gains[t.level] += gain
	if parent != nil {
		parent.Found++
	}
	news := slices.DeleteFunc(slices.Clone(signals), t.corpus.Has)
	e := t.add(&corpus.Entry{Input: in, Result: r, Worth: worth, NoMutate: same && in.Edit.Equivalent}, signals)
	if !e.NoMutate || message.MissesFile(e.Wording) {
		t.followUp(e, news)
	}
}

// add puts an entry into the corpus, and learns from it.
func (t *task) add(e *corpus.Entry, signals []corpus.Signal) *corpus.Entry {
	key, step := e.Key(), e.Last()
	if old := t.kept[key]; old != nil {
		old.Raise(e.Worth)
		return old
	}
	e.Pattern, step.Made, t.kept[key], t.tried[key] = t.account.pattern, input.Made(e.Got), e, true
	e.NoMutate = e.NoMutate || t.leadsNowhere(e)
	if e.Outside = e.Worth; t.Guided && len(signals) > 0 && e.Worth < essential {
		e.Outside = t.corpus.Worth(e.Result, slices.DeleteFunc(slices.Clone(signals), func(s corpus.Signal) bool { return s.Family.Dense && s.Family != newCount && s.Family != codeVaried }))
	}
	t.corpus.Add(e, signals)
	t.updateThreshold()
	if key := lead(e.Wording, leadWords); key != "" {
		if t.wordings[key] == nil {
			t.wordings[key] = &text.Set{}
		}
		t.wordings[key].Add(e.Wording)
	}
	if e.NoMutate {
		return e
	}
	if e.Steady {
		t.model.LearnReply(e.Input, e.Got)
	}
	if e.Worked {
		c := t.model.Command(step.Command())
		c.Worked = c.Worked || e.Got.Status == probe.Exit(0)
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

// leadsNowhere reports whether changes of an entry would be slow, or would show little.
func (x *explorer) leadsNowhere(e *corpus.Entry) bool {
	step := e.Last()
	isLarge := e.Input.Size() > input.MaxDataBytes+input.PageBytes
	hidesOutput := step.Stdout != "" || step.Merge || step.Terminal.Cols > 0 && len(step.Keys) == 0
	hasBadFlag := message.RefusesFlag(e.Wording) || slices.ContainsFunc(step.Args, func(a input.Arg) bool {
		return a.Flag != nil && (x.model.Of(a.Flag).Ends || x.model.Of(a.Flag).Noisy)
	})
	return isLarge || hidesOutput || hasBadFlag || message.MissesFile(e.Wording)
}

// followUp plans the jobs that a new entry calls for, given its new signals.
func (x *explorer) followUp(e *corpus.Entry, news []corpus.Signal) {
	shows := func(f *corpus.Family) bool {
		return slices.ContainsFunc(news, func(s corpus.Signal) bool { return s.Family == f })
	}
	if !e.Worked && shows(newError) {
		x.plan(now, "repair", samplePattern, func(t *task) { t.repair(e.Input, e.Result, mostRepairs) })
	}
	if e.NoMutate {
		return
	}
	x.planSurveys(e)
	if shows(newCode) {
		x.planSubstitution(e)
	}
	if e.Worked {
		x.noteJoinable(e)
		x.notePair(e)
		x.planVariables(e)
		x.planState(e, shows(commandWorks), shows(flagWorks))
		if all := shows(commandWorks) || shows(flagWorks); all || shows(valueWorks) {
			x.planCrossing(e, all)
		}
	}
}
