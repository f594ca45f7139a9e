package explore

import (
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// addArms lists the arms: jobs that can be repeated without end, among which chooseArm picks
// as a multi-armed bandit does. They are the operators, and jobs that look closely at one input.
func (x *explorer) addArms() {
	for _, op := range operator.All {
		level := onTexts
		if op.Pattern == operator.FlagCombination || op.Pattern == operator.OutputFormat {
			level = onFlags
		}
		x.plan(level, op.Name, op.Pattern, func(t *task) { t.mutate(t.parentFor(op), op) })
	}
	x.plan(onFlags, "seek-effect", operator.FlagCombination, (*task).seekEffect)
	x.plan(onFlags, "pair-flags", operator.FlagCombination, (*task).pairFlags)
	x.plan(onTexts, "sweep-byte", operator.Boundary, (*task).sweepByte)
	x.plan(onTexts, "bisect-number", operator.Boundary, (*task).bisectNumber)
	x.plan(onTexts, "round-trip", operator.OutputFormat, (*task).tryRoundTrip)
	x.plan(onTexts, "try-words", operator.Mutation, (*task).tryWords)
}

// breadth weights the arms that have far more to try than an operator has.
var breadth = map[string]float64{"pair-flags": 8, "seek-effect": 4, "generate": 4, "generate-many": 12, "vary-pair": 6, "try-words": 5, "round-trip": 3}

// chooseArm gives each arm a share of the runs in proportion to its recent yield.
func (x *explorer) chooseArm(arms []job) job {
	const (
		memory               = 0.995 // what is left of an arm's record after each of its turns
		priorGain, priorCost = 8, 12 // the yield that is assumed of an arm before it has a record
		leastYield           = 0.05  // as any arm may come into its own later
		leastCostPerTurn     = 0.3   // so that an arm which does not apply is not asked without end
	)
	j := text.Weighted(x.model.Rand, arms, func(j job) float64 {
		a := j.account
		return ((a.gain+priorGain)/(a.cost+priorCost) + leastYield) * max(breadth[a.Name], 1) / max((a.cost+1)/(a.picks+1), leastCostPerTurn)
	})
	a := j.account
	a.gain, a.cost, a.picks = a.gain*memory, a.cost*memory, a.picks*memory+1
	return j
}

func (x *explorer) env() operator.Env {
	return operator.Env{Model: x.model, Other: func() *input.Input {
		if e := text.Pick(x.model.Rand, x.corpus.Working); e != nil {
			return e.Input
		}
		return nil
	}}
}

// parentFor returns an entry for an operator to change, or nil. One that writes a script anew
// does best in the plainest call, and one for two files needs a call with two.
func (x *explorer) parentFor(op operator.Operator) *corpus.Entry {
	e := x.corpus.ChooseParent(x.model.Rand)
	const focusIn = 3
	if len(x.focus) > 0 && x.model.Chance(focusIn) {
		e = text.Pick(x.model.Rand, x.focus)
	}
	if op.Name == "vary-pair" {
		return text.Pick(x.model.Rand, x.pairs)
	} else if e != nil && op.Name == "generate-many" {
		for _, given := range e.Texts() {
			if base := x.bestBase[given.Place]; base != nil && x.model.LanguageOf(base.At(given.Place)).HasIdiom("call") {
				return base
			}
		}
	}
	return e
}

// mutate applies an operator to an entry, and tries the result.
func (t *task) mutate(parent *corpus.Entry, op operator.Operator) {
	const twiceIn = 8 // some changes only work together
	if parent == nil {
		return
	}
	in := parent.Clone()
	op.Apply(t.env(), in)
	if !in.Edit.Equivalent && !in.Edit.Many && op.Pattern != operator.Surroundings && t.model.Chance(twiceIn) {
		op.Apply(t.env(), in)
	}
	if t.readsVariables && in.Edit.Place.Role != "" && t.model.Chance(2) {
		operator.SetNamedVariables(t.model, in)
	}
	isLarge := in.Size() > input.PipeBytes
	if isLarge && !t.canAffordLarge() {
		return
	}
	r := t.try(in, parent)
	if isLarge {
		t.largeRuns, t.largeCost = t.largeRuns+1, t.largeCost+r.Cost
	}
	if r.Got != nil && r.Got.Status == probe.TimedOut {
		parent.Tried += hangCost
	}
}

// canAffordLarge reports whether to run one more large input. To a parser, one of them costs as
// much as a hundred others.
func (x *explorer) canAffordLarge() bool {
	const least, share = 6, 0.08
	return x.largeRuns < least || x.largeCost < share*float64(x.runs)
}
