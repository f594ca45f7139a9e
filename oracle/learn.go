package oracle

import (
	"fmt"
	"maps"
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

// A sample is the outcomes of one rerun.
type sample struct {
	outcomes []probe.Outcome
	shifted  bool       // ran with another date
	vars     probe.Vars // bound by the lines that are kept
}

// A learner finds the expected outcomes that all samples of a probe meet,
// masking only what varies between them.
type learner struct {
	probe    *probe.Probe    // its expectations hold the masks to keep
	recorded []probe.Outcome // nil if there is no recording
	samples  []sample

	step    int
	columns []*column
	drafts  map[*probe.Text][]any // of string and *column
	orphans [][]string            // bindings of this step whose line has changed
	names   int                   // the highest variable number in use
}

// learn returns the expected outcome of each step before the first flaw.
func (l *learner) learn() ([]probe.Outcome, *flaw) {
	l.drafts = map[*probe.Text][]any{}
	for i := range l.samples {
		l.samples[i].vars = probe.Vars{}
	}
	for _, s := range l.probe.Steps {
		for _, text := range s.Want.Texts() {
			for _, m := range binderPattern.FindAllStringSubmatch(string(*text), -1) {
				n, _ := strconv.Atoi(m[2][1:])
				l.names = max(l.names, n)
			}
		}
	}
	wants := make([]probe.Outcome, len(l.probe.Steps))
	for l.step = range wants {
		if reason := l.outcome(&wants[l.step]); reason != "" {
			return wants[:l.step], &flaw{l.step, reason}
		}
	}
	return wants, nil
}

// varies says why a part of the outcome cannot be pinned down.
func (l *learner) varies(what string, values []string) string {
	for i, s := range l.samples {
		if !s.shifted && values[i] != values[0] {
			return "flaky: " + what + " varies between runs"
		}
	}
	return "depends on the date: " + what + " changes with it"
}

func (l *learner) each(f func(*probe.Outcome) string) (values []string, same bool) {
	for _, s := range l.samples {
		values = append(values, f(&s.outcomes[l.step]))
	}
	return values, !slices.ContainsFunc(values, func(v string) bool { return v != values[0] })
}

func (l *learner) outcome(want *probe.Outcome) (reason string) {
	statuses, same := l.each(func(o *probe.Outcome) string { return string(o.Status) })
	if !same {
		return l.varies("the exit status ("+strings.Join(slices.Compact(slices.Sorted(slices.Values(statuses))), ", ")+")", statuses)
	}
	if status := probe.Status(statuses[0]); status.Stopped() {
		return stopReasons[status]
	}
	if shapes, same := l.each(shape); !same {
		return l.varies(changedFiles, shapes)
	}
	*want = l.samples[0].outcomes[l.step]
	want.Screens, want.Changes = slices.Clone(want.Screens), slices.Clone(want.Changes)
	if want.Status != probe.CutOff && len(want.Screens) > 0 && len(want.Screens) != len(l.probe.Steps[l.step].Keys)+1 {
		return "not reproduced: it ended before all keys were typed"
	}
	old, recorded := byName(&l.probe.Steps[l.step].Want), map[string]probe.Text{}
	if l.recorded != nil {
		recorded = byName(&l.recorded[l.step])
	}
	var texts [][]*probe.Text
	for _, s := range l.samples {
		texts = append(texts, s.outcomes[l.step].Texts())
	}
	for i, name := range textNames(want) {
		var values []string
		for _, t := range texts {
			values = append(values, string(*t[i]))
		}
		pieces, what := l.text(values, old[name], string(recorded[name]))
		if what != "" {
			return l.varies(fmt.Sprintf(what, name), values)
		}
		l.drafts[want.Texts()[i]] = pieces
	}
	return l.fileNames(want)
}

// fileNames masks what varies in the names of the changed files.
func (l *learner) fileNames(want *probe.Outcome) (reason string) {
	for i := range want.Changes {
		names, same := l.each(func(o *probe.Outcome) string { return o.Changes[i].Path })
		if same {
			continue
		}
		pieces, ok := l.line(names, "")
		if !ok {
			return l.varies(changedFiles, names)
		}
		l.drafts[(*probe.Text)(&want.Changes[i].Path)] = pieces
	}
	return ""
}

const changedFiles = "the list of changed files"

var stopReasons = map[probe.Status]string{
	probe.TimedOut:    "timeout: the rerun did not end in time",
	probe.TooLarge:    "too large: the rerun wrote more than the limits allow",
	probe.OutOfMemory: "too large: the rerun took too much memory or too many processes",
	probe.NotStarted:  "not reproduced: the rerun could not be started",
}

// shape is all of an outcome's files and screens that cannot be masked.
func shape(o *probe.Outcome) string {
	var b strings.Builder
	fmt.Fprintln(&b, len(o.Screens))
	for _, f := range o.Changes {
		fmt.Fprintln(&b, f.Kind, f.Mode)
	}
	return b.String()
}

// textNames names the texts of an outcome, in the order of [probe.Outcome.Texts].
func textNames(o *probe.Outcome) []string {
	names := []string{string(Stdout), string(Stderr)}
	for i := range o.Screens {
		names = append(names, probe.ScreenName(i, len(o.Screens)))
	}
	for _, f := range o.Changes {
		names = append(names, f.Path)
	}
	return names
}

func byName(o *probe.Outcome) map[string]probe.Text {
	texts, m := o.Texts(), map[string]probe.Text{}
	for i, name := range textNames(o) {
		m[name] = *texts[i]
	}
	return m
}

// text returns the pieces of one expected text, or a format that says what in
// it varies.
func (l *learner) text(values []string, old probe.Text, recorded string) (pieces []any, what string) {
	if !old.Masked() && !slices.ContainsFunc(values, func(v string) bool { return v != values[0] }) {
		return []any{values[0]}, ""
	}
	if distinct(values) > 1 && reordered(values) {
		return nil, "the order in %s"
	}
	var rows [][]string
	for _, v := range values {
		rows = append(rows, slices.Collect(strings.Lines(v)))
		if len(rows[len(rows)-1]) != len(rows[0]) {
			return nil, "the number of lines in %s"
		}
	}
	var kept []probe.Text
	for line := range strings.Lines(string(old)) {
		if probe.Text(line).Masked() {
			kept = append(kept, probe.Text(line))
		}
	}
	recordedLines := slices.Collect(strings.Lines(recorded))
	for n := range rows[0] {
		var lines []string
		for _, row := range rows {
			lines = append(lines, row[n])
		}
		if i := slices.IndexFunc(kept[:min(len(kept), 20)], func(line probe.Text) bool { return l.allMatch(line, lines) }); i >= 0 {
			pieces, kept = append(pieces, string(kept[i])), slices.Delete(kept, i, i+1)
			continue
		}
		for _, line := range kept[:min(len(kept), 20)] {
			l.orphans = append(l.orphans, binderPattern.FindAllStringSubmatch(string(line), -1)...)
		}
		var recordedLine string
		if n < len(recordedLines) {
			recordedLine = recordedLines[n]
		}
		more, ok := l.line(lines, recordedLine)
		l.orphans = nil
		if !ok {
			return nil, "line " + strconv.Itoa(n+1) + " of %s"
		}
		pieces = append(pieces, more...)
	}
	return pieces, ""
}

func (l *learner) allMatch(want probe.Text, lines []string) bool {
	vars := make([]probe.Vars, len(lines))
	for i, line := range lines {
		vars[i] = maps.Clone(l.samples[i].vars)
		if !want.Match(probe.Text(line), vars[i]) {
			return false
		}
	}
	for i := range lines {
		l.samples[i].vars = vars[i]
	}
	return true
}

func (l *learner) line(lines []string, recorded string) (pieces []any, ok bool) {
	if distinct(lines) == 1 {
		return []any{lines[0]}, true
	}
	var rows [][]token
	for _, line := range lines {
		rows = append(rows, tokens(line))
		if len(rows[len(rows)-1]) != len(rows[0]) {
			return nil, false
		}
	}
	recordedRow, lastMasked := tokens(recorded), false
	for n, first := range rows[0] {
		var values []string
		least, most := first.spaces, first.spaces
		for _, row := range rows {
			values = append(values, row[n].text)
			least, most = min(least, row[n].spaces), max(most, row[n].spaces)
		}
		masked := distinct(values) > 1
		switch {
		case least == most:
			pieces = append(pieces, strings.Repeat(" ", least))
		case masked || lastMasked: // padding
			pieces = append(pieces, strings.Repeat(" ", min(least, 1))+"{{spaces}}")
		default:
			return nil, false
		}
		lastMasked = masked
		if !masked {
			pieces = append(pieces, first.text)
			continue
		}
		c := &column{mask: maskFor(values), step: l.step}
		if c.mask == nil {
			return nil, false
		}
		if len(recordedRow) == len(rows[0]) {
			c.recorded = strings.TrimSuffix(strings.TrimPrefix(recordedRow[n].text, c.prefix), c.suffix)
		}
		l.bind(c)
		pieces = append(pieces, c.prefix, c, c.suffix)
	}
	return pieces, true
}
