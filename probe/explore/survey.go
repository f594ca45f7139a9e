package explore

import (
	"cmp"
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
	"github.com/specfirst/specfirst/probe/show"
)

// planSurveys has each place of an entry surveyed, if none has been yet. An entry holds only
// texts that the program reads. A failing call may fail whatever the text is, so the first
// working one gets a survey too.
func (x *explorer) planSurveys(e *corpus.Entry) {
	for _, given := range e.Texts() {
		at := given.Place
		if at.Role == input.AsValue && !e.Worked || !e.Worked && len(x.byPlace[at]) > 0 || !x.first("survey", at, e.Worked) {
			continue
		}
		when := soon
		if at.Role == input.AsValue {
			when = later
		}
		x.plan(when, "survey", samplePattern, func(t *task) { t.survey(e.Input, at) })
	}
}

// survey finds the languages that the program takes at a place, by trying a few texts of
// each in a call. The best are then covered construct by construct.
func (t *task) survey(base *input.Input, at input.Place) {
	const tries, size, mostUnhinted, leastUnhinted, covered = 3, 6, 60, 4, 3
	m, unhinted, fits := t.model, 0, false
	if t.done[surveyed{at}] {
		return
	}
	// A call may print something before it comes to the text, so nonsense shows what a refusal is.
	nonsense := base.Clone()
	nonsense.At(at).Write(") \x01 (")
	refusal := t.peek(nonsense)
	if message.MissesFile(refusal.Wording) && at.Role != input.AsData {
		return // it is the name of a file
	}
	var records []func()
	for _, l := range m.Languages(at) {
		likely := m.Hinted(at, l) || l.Is("plain")
		if !likely {
			if unhinted++; unhinted > leastUnhinted && (m.AcceptsAnything(at) || fits && (at.Role == input.AsValue || at.Name != "0" && at.Name != "") || unhinted > t.effort(mostUnhinted)) {
				break
			}
		}
		for i := range tries {
			in := base.Clone()
			operator.Rewrite(m, in, in.At(at), l, lang.Request{Size: size})
			if i == 0 && m.Hinted(at, l) {
				operator.Rewrite(m, in, in.At(at), l, lang.Request{}) // which any dialect has
			}
			if i == 1 && at.Role == input.AsData {
				in = base.Clone()
				t.give(in, at, model.Sample{Name: l.FileName("a"), Data: m.Rich(l)})
			}
			// That a program which takes anything takes this too is not worth a probe.
			r := t.peek(in)
			if likely || t.isNewError(r) || r.Worked && i > 0 && m.Validates(at) {
				t.tryAgain(in, r)
			}
			accepted := r.Worked || r.Accepted() && !refusal.Accepted() && at.Role != input.AsData
			if records = append(records, func() { m.Record(at, l, accepted) }); accepted || t.done[surveyed{at}] {
				t.done[surveyed{at}] = true
				for _, record := range records {
					record()
				}
				records = nil
			}
			if !accepted && !m.Hinted(at, l) && i == 0 || m.AcceptsAnything(at) && !likely {
				break
			}
		}
		fits = fits || m.Fit(at, l) >= model.GoodFit && likely
	}
	for i, l := range m.Languages(at)[:covered] {
		if t.done[surveyed{at}] && m.Fit(at, l) >= model.GoodFit && !m.Incidental(at, l) && (m.Hinted(at, l) || i == 0 && (m.Validates(at) || at.Role != input.AsData)) {
			t.planCover(base, at, l, i == 0 && at.Role != input.AsValue)
		}
	}
}

// surveyed marks a place at which a survey saw some text accepted. Until then its refusals say
// nothing, as the call may have failed for another reason.
type surveyed struct{ input.Place }

// tryAgain is try for an input that has just been peeked at.
func (t *task) tryAgain(in *input.Input, r *corpus.Result) {
	if r.Got == nil {
		t.try(in, nil)
	} else if key := in.Key(); r.Ended && !t.tried[key] {
		t.tried[key] = true
		t.consider(in, r, nil)
	}
}

// give replaces the data at a place.
func (x *explorer) give(in *input.Input, at input.Place, sample model.Sample) {
	if at.Name == "" {
		operator.Give(in, sample)
	} else {
		in.At(at).Set(sample.Data)
	}
	in.Edit.Change = ""
}

// planCover has each construct of a language tried at a place: the valid ones in the plainest
// text and in a richer one, and those that are nearly valid by themselves.
func (x *explorer) planCover(base *input.Input, at input.Place, l *lang.Language, main bool) {
	const perJob, richer = 6, 5
	when := idle
	if main || x.model.Hinted(at, l) && x.model.Languages(at)[0] == l {
		when = later
	}
	// The operands of a command are mostly of one kind, and a script is the same in a file.
	where := at
	if at.Role == input.AsOperand || l.HasIdiom("call") {
		where = input.Place{Command: at.Command}
	}
	if !x.first("cover", where, l) {
		return
	}
	try := func(t *task, in *input.Input, c *lang.Construct, size int) *corpus.Result {
		operator.Rewrite(t.model, in, in.At(at), l, lang.Request{Size: size, Focus: c})
		if t.readsVariables && size > 0 {
			operator.SetNamedVariables(t.model, in)
		}
		if in.Edit.Tested = true; size == 0 {
			in.Edit.Subject = probe.Subject{Place: at.String(), Language: l.Name, Rule: c.Rule, Form: c.Form}
			if !c.Broken && !t.peek(in).Accepted() {
				// It may be refused only for what stands around it, as a key that is given twice.
				in.Edit.Subject.Form = strings.ReplaceAll(show.Visible(in.At(at).Text), "\n", "<LF>")
			}
		}
		return t.try(in, nil)
	}
	all := l.Constructs()
	for some := range slices.Chunk(slices.DeleteFunc(slices.Clone(all), func(c *lang.Construct) bool { return !c.Broken }), 2*perJob) {
		x.plan(when, "cover-faults", operator.ErrorPath, func(t *task) {
			for _, c := range some {
				try(t, cmp.Or(t.baseFor(at), base.Clone()), c, 0)
			}
		})
	}
	planValid := func() {
		for some := range slices.Chunk(slices.DeleteFunc(all, func(c *lang.Construct) bool { return c.Broken }), perJob) {
			x.plan(when, "cover-language", operator.Boundary, func(t *task) {
				for _, c := range some {
					if r := try(t, t.baseFor(at), c, 0); main {
						t.model.RecordConstruct(c.Name, r.Accepted())
					}
					if main && c.HasParts() && try(t, t.baseFor(at), c, richer).Accepted() {
						t.model.RecordConstruct(c.Name, true)
					}
				}
			})
		}
	}
	if len(x.byPlace[at]) > 0 {
		planValid()
	} else {
		x.deferred[at] = append(x.deferred[at], planValid)
	}
}

// rateBase rates an entry as a call in which to try other texts at a place.
func (x *explorer) rateBase(at input.Place, e *corpus.Entry) (score float64) {
	const perPart, enough, longData = 1.2, 300, 1000 // the last two in bytes
	step := e.Last()
	score = -perPart * float64(len(step.Args)+len(step.Traits())+len(e.Steps))
	if at.Role != input.AsData {
		score += float64(min(len(e.Got.Stdout), enough)) / enough
	}
	if !e.Worked {
		score -= 2 * perPart
	}
	for _, other := range e.Texts() {
		switch {
		case other.Place == at:
		case x.model.Incidental(other.Place, lang.Named(other.Lang)), len(other.Text) > longData:
			score -= perPart
		case other.Place.Role == input.AsData:
			score += perPart / 2 // a script or a flag mostly needs some
		case other.Place.Role == input.AsOperand && at.Role == input.AsData && x.model.IsScript(other):
			score -= float64(len(other.Text)) / enough // the plainest one shows the data as it is
		}
	}
	if at.Role == input.AsData && !e.Printed && len(e.Got.Changes) == 0 {
		score -= perPart
	}
	return score
}

// baseFor returns a copy of a call in which a text at a place shows well: one that worked,
// prints much, and has little else to fail on. It is nil if there is none.
func (x *explorer) baseFor(at input.Place) *input.Input {
	const drawn = 4
	list, data := x.byPlace[at], input.DataOf(at.Command)
	if len(list) == 0 {
		return nil
	}
	// The best so far is mostly used again, as that saves finding out which of its parts matter.
	best := x.bestBase[at]
	if best == nil || x.model.Chance(drawn) {
		best = text.Pick(x.model.Rand, list)
	}
	for range drawn {
		if e := text.Pick(x.model.Rand, list); x.rateBase(at, e) > x.rateBase(at, best) {
			best = e
		}
	}
	if old := x.bestBase[at]; old == nil || x.rateBase(at, best) > x.rateBase(at, old) {
		x.bestBase[at] = best
	}
	in := best.Clone()
	if at.Role == input.AsOperand && len(x.byPlace[data]) > 0 && x.model.IsScript(in.At(at)) && (in.At(data).Text == "" || x.model.Chance(2)) {
		l := x.model.Languages(data)[0]
		operator.Give(in, model.Sample{Name: l.FileName("a"), Data: x.model.Varied(l)})
	}
	return in
}
