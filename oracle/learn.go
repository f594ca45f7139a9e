package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// A flaw is why a probe cannot be an oracle.
type flaw struct {
	step   int
	reason string
}

// A learner finds the expected outcomes that all samples of a probe meet,
// relaxing only what varies between them.
type learner struct {
	study
	probe   *probe.Probe // its expectations hold the masks to keep
	samples []sample

	wants []probe.Outcome // of each step before the flaw; their texts are in drafts
	flaw  *flaw

	step    int
	columns []*column
	drafts  map[*probe.Text][]any // of string and *column
	orphans [][]string            // bindings of this step whose line has changed
	names   int                   // the highest variable number in use
}

func newLearner(p *probe.Probe, samples []sample, how study) *learner {
	l := &learner{study: how, probe: p, samples: slices.Clone(samples), drafts: map[*probe.Text][]any{}}
	for i := range l.samples {
		l.samples[i].vars = probe.Vars{}
	}
	for _, s := range p.Steps {
		for _, text := range s.Want.Texts() {
			for _, m := range binderPattern.FindAllStringSubmatch(string(*text), -1) {
				n, _ := strconv.Atoi(m[2][1:])
				l.names = max(l.names, n)
			}
		}
	}
	l.wants = make([]probe.Outcome, len(p.Steps))
	for l.step = range l.wants {
		if reason := l.outcome(&l.wants[l.step]); reason != "" {
			l.wants, l.flaw = l.wants[:l.step], &flaw{l.step, reason}
			break
		}
	}
	return l
}

// outcomes returns the expected outcome of each step before the flaw.
func (l *learner) outcomes() []probe.Outcome {
	l.render()
	outcomes := make([]probe.Outcome, len(l.wants))
	for i, want := range l.wants {
		outcomes[i] = want.Clone()
		probe.SortFiles(outcomes[i].Changes) // a mask may have moved a name
	}
	return outcomes
}

// result returns a copy of the probe with the learned outcomes.
func (l *learner) result() *probe.Probe {
	p := l.probe.Clone()
	for i, want := range l.outcomes() {
		for j := range want.Changes {
			want.Changes[j].Minor = false
		}
		p.Steps[i].Want = want
	}
	return p
}

// gaps counts the parts that are not checked in full.
func (l *learner) gaps() (n int) {
	if l.flaw != nil {
		return 1 << 30
	}
	for _, want := range l.wants {
		n += len(want.Unsteady)
	}
	return n
}

// differ reports whether f is not the same for all outcomes.
func differ[T comparable](outcomes []probe.Outcome, f func(probe.Outcome) T) bool {
	first := f(outcomes[0])
	return slices.ContainsFunc(outcomes[1:], func(o probe.Outcome) bool { return f(o) != first })
}

var stopReasons = map[probe.Status]string{
	probe.TimedOut:    "timeout: the rerun did not end in time",
	probe.TooLarge:    "too large: the rerun wrote more than the limits allow",
	probe.OutOfMemory: "too large: the rerun took too much memory or too many processes",
	probe.NotStarted:  NotReproduced + ": the rerun could not be started",
}

// outcome learns the present step, or returns why it cannot be relied on at all.
func (l *learner) outcome(want *probe.Outcome) (reason string) {
	step := &l.probe.Steps[l.step]
	var got []probe.Outcome
	var statuses []string
	for _, s := range l.samples {
		got, statuses = append(got, s.outcomes[l.step]), append(statuses, string(s.outcomes[l.step].Status))
	}
	statuses = slices.Compact(slices.Sorted(slices.Values(statuses)))
	*want = got[0].Clone()
	want.Status, want.Exact = probe.Status(statuses[0]), step.Want.Exact
	unsteady := func(part, reason string) {
		want.Unsteady = append(want.Unsteady, probe.Unsteady{Part: part, Reason: reason})
	}
	switch {
	case len(statuses) > 1 && !strings.HasPrefix(statuses[len(statuses)-1], "exit "):
		return "flaky: how it ends (" + strings.Join(statuses, ", ") + ") varies between runs"
	case want.Status.Stopped():
		return stopReasons[want.Status]
	case differ(got, func(o probe.Outcome) int { return len(o.Screens) }):
		return "flaky: the number of keys that it takes varies between runs"
	case len(want.Screens) > 0 && len(want.Screens) != len(step.Keys)+1:
		return NotReproduced + ": it ended before all keys were typed"
	case len(statuses) > 1:
		unsteady(probe.PartExit, "it varies between runs: "+strings.Join(statuses[:min(len(statuses), 4)], ", "))
	}
	want.Running = slices.ContainsFunc(got, func(o probe.Outcome) bool { return o.Running })
	const cut = "it depends on how far the program gets before its reader leaves"
	if step.Stdout == probe.Closed && step.Stdin.Device == probe.Regular {
		unsteady(probe.PartUnread, cut)
	} else if differ(got, func(o probe.Outcome) int { return o.Unread }) {
		unsteady(probe.PartUnread, "it varies between runs")
	}
	if want.IsUnsteady(probe.PartUnread) {
		want.Unread = 0
	}
	if differ(got, shape) {
		forgetTouchedFolders(got)
	}
	if step.Take != (probe.Amount{}) && len(want.Changes) > 0 {
		// What is the same for a reader that stays longer does not depend on that.
		for i := range got {
			got[i].Changes = slices.DeleteFunc(slices.Clone(got[i].Changes), func(f probe.File) bool {
				return l.step >= len(l.further) || !slices.Contains(l.further[l.step].Changes, f)
			})
		}
		all := len(want.Changes)
		if keepSharedChanges(got); len(got[0].Changes) < all {
			unsteady(probe.PartFiles, cut)
		}
	} else if differ(got, shape) || !l.namesAreNoise(got) {
		unsteady(probe.PartFiles, "the list of changed files varies between runs")
		keepSharedChanges(got)
	}
	want.Changes = slices.Clone(got[0].Changes)
	l.texts(want, got)
	return ""
}

// shape is all of an outcome's changes that cannot be masked.
func shape(o probe.Outcome) string {
	var b strings.Builder
	for _, f := range o.Changes {
		fmt.Fprintln(&b, f.Kind, f.Mode, f.Modified, f.Accessed)
	}
	return b.String()
}

// forgetTouchedFolders drops that folders were touched, which some runs show by chance.
func forgetTouchedFolders(got []probe.Outcome) {
	for i := range got {
		got[i].Changes = slices.DeleteFunc(slices.Clone(got[i].Changes), func(f probe.File) bool {
			return f.Kind == probe.Folder && f.Modified == probe.Now && f.Minor
		})
	}
}

func pathsAt(got []probe.Outcome, i int) (paths []string) {
	for _, o := range got {
		paths = append(paths, o.Changes[i].Path)
	}
	return paths
}

// namesAreNoise reports whether masks cover all that varies in the names of the files.
func (l *learner) namesAreNoise(got []probe.Outcome) bool {
	for i := range got[0].Changes {
		if _, ok := l.masked(pathsAt(got, i), ""); !ok {
			return false
		}
	}
	return true
}

// keepSharedChanges leaves in each outcome only the changes that all of them have.
func keepSharedChanges(got []probe.Outcome) {
	count := map[probe.File]int{}
	key := func(f probe.File) probe.File {
		f.Data, f.Minor = "", false
		return f
	}
	for _, o := range got {
		for _, f := range o.Changes {
			count[key(f)]++
		}
	}
	for i := range got {
		got[i].Changes = slices.DeleteFunc(slices.Clone(got[i].Changes), func(f probe.File) bool { return count[key(f)] < len(got) })
	}
}

// texts learns each text of an outcome, and the names of its files.
func (l *learner) texts(want *probe.Outcome, got []probe.Outcome) {
	before := &l.probe.Steps[l.step].Want
	old, recorded := byName(before), map[string]probe.Text{}
	if l.recorded != nil {
		recorded = byName(&l.recorded[l.step])
	}
	var texts [][]*probe.Text
	for i := range got {
		texts = append(texts, got[i].Texts())
	}
	names, places := want.Names(), want.Texts()
	firstFile := len(names) - len(want.Changes)
	for i, name := range names {
		var values []string
		for _, t := range texts {
			values = append(values, string(*t[i]))
		}
		t := l.text(values, old[name], slices.Contains(before.Unordered, name), string(recorded[name]))
		if name != "merged" && !t.unordered { // the one comes from another run, and the other is matched without bindings
			l.bindAll(t.pieces)
		}
		if i >= firstFile && distinct(pathsAt(got, i-firstFile)) > 1 {
			pieces, _ := l.masked(pathsAt(got, i-firstFile), "")
			l.bindAll(pieces)
			l.drafts[(*probe.Text)(&want.Changes[i-firstFile].Path)] = pieces
			// Nothing can refer to a name that varies.
			if name = probe.PartFiles; t.unordered {
				t = learned{pieces: []any{string(anyText)}, reason: "the order of its lines varies"}
			}
		}
		l.drafts[places[i]] = t.pieces
		if t.unordered {
			want.Unordered = append(want.Unordered, name)
		}
		if j := slices.IndexFunc(before.Unsteady, func(u probe.Unsteady) bool { return u.Part == name }); j >= 0 && t.kept && t.reason == "" {
			t.reason = before.Unsteady[j].Reason
		}
		if t.reason != "" && !want.IsUnsteady(name) {
			want.Unsteady = append(want.Unsteady, probe.Unsteady{Part: name, Reason: t.reason})
		}
	}
}

func byName(o *probe.Outcome) map[string]probe.Text {
	texts, m := o.Texts(), map[string]probe.Text{}
	for i, name := range o.Names() {
		m[name] = *texts[i]
	}
	return m
}
