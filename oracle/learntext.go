package oracle

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/specfirst/specfirst/probe"
)

// anyText matches every text.
const anyText probe.Text = probe.AnyLines + "\n"

// learned is one expected text.
type learned struct {
	pieces    []any // of string and *column
	unordered bool
	kept      bool   // it has {{any}} or {{lines}} from the old text
	reason    string // why some of it is not checked
}

// text learns a text from its value in each sample. It relaxes as little as will do: first
// the order of the lines or a token, then a part of a line, and then a run of lines.
func (l *learner) text(values []string, old probe.Text, wasUnordered bool, recorded string) learned {
	l.orphans = nil
	if l.keep == keepAll && (wasUnordered || strings.Contains(string(old), probe.AnyLines)) && l.allMatch(old, values, wasUnordered) {
		return learned{pieces: []any{string(old)}, unordered: wasUnordered, kept: true}
	}
	if !old.Masked() && distinct(values) == 1 {
		return learned{pieces: []any{values[0]}}
	}
	rows := make([][]string, len(values))
	for i, v := range values {
		if rows[i] = strings.Split(v, "\n"); len(rows[i]) != len(rows[0]) {
			return sharedEnds(values, "the number of lines varies between runs")
		}
	}
	t := learned{unordered: sortIfShuffled(rows)}
	// Words that only change places are not noise, however like it each place looks.
	shuffled := !t.unordered && distinct(values) > 1 && reordered(values)
	kept, recordedLines := l.keptLines(old), strings.Split(recorded, "\n")
	for n := range rows[0] {
		var lines []string
		for _, row := range rows {
			lines = append(lines, row[n])
		}
		if n > 0 {
			t.pieces = append(t.pieces, "\n")
		}
		if i := slices.IndexFunc(kept[:min(len(kept), 20)], func(line probe.Text) bool { return l.allMatch(line, lines, false) }); i >= 0 {
			t.kept = t.kept || strings.Contains(string(kept[i]), "{{any}}")
			t.pieces, kept = append(t.pieces, string(kept[i])), slices.Delete(kept, i, i+1)
			continue
		}
		more, ok := l.masked(lines, append(recordedLines, "")[min(n, len(recordedLines))])
		if !ok || shuffled && distinct(lines) > 1 {
			if slices.ContainsFunc(values, isBinary) {
				return learned{pieces: []any{string(anyText)}, reason: "its bytes vary between runs"}
			}
			more, t.reason = []any{sharedTokens(lines)}, cmp.Or(t.reason, "line "+strconv.Itoa(n+1)+" varies between runs")
		}
		t.pieces = append(t.pieces, more...)
	}
	for _, line := range kept[:min(len(kept), 20)] {
		l.orphans = append(l.orphans, binderPattern.FindAllStringSubmatch(string(line), -1)...)
	}
	return t
}

func isBinary(s string) bool { return !utf8.ValidString(s) || strings.ContainsRune(s, 0) }

// keptLines returns the lines of an old text whose masks should stay.
func (l *learner) keptLines(old probe.Text) (kept []probe.Text) {
	for line := range strings.SplitSeq(string(old), "\n") {
		wanted := l.keep == keepAll || binderPattern.MatchString(line) || l.keep == keepWritten && strings.Contains(line, "{{any}}")
		if wanted && line != probe.AnyLines && probe.Text(line).Masked() {
			kept = append(kept, probe.Text(line))
		}
	}
	return kept
}

// allMatch reports whether each sample's value is one that want allows, and if so
// notes what it binds.
func (l *learner) allMatch(want probe.Text, values []string, unordered bool) bool {
	vars := make([]probe.Vars, len(values))
	for i, v := range values {
		vars[i] = maps.Clone(l.samples[i].vars)
		if !matches(want, probe.Text(v), unordered, vars[i]) {
			return false
		}
	}
	for i := range values {
		l.samples[i].vars = vars[i]
	}
	return true
}

var noise = regexp.MustCompile(`[ .]*[0-9A-Za-z]*[0-9][0-9A-Za-zµ]* *`)

// sortIfShuffled sorts the lines of each row, and reports so, if the rows have the same
// lines in different orders. Lines that differ only in their numbers may count as the same.
// What follows the last newline stays in its place.
func sortIfShuffled(rows [][]string) bool {
	for _, key := range []func(string) string{
		func(line string) string { return line },
		func(line string) string { return noise.ReplaceAllString(line, "0") },
	} {
		var asIs, sorted []string
		keys := map[string]string{}
		byKey := func(a, b string) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) }
		for _, row := range rows {
			var list []string
			for _, line := range row {
				if _, known := keys[line]; !known {
					keys[line] = key(line)
				}
				list = append(list, keys[line])
			}
			asIs = append(asIs, strings.Join(list, "\n"))
			slices.Sort(list[:len(list)-1])
			sorted = append(sorted, strings.Join(list, "\n"))
		}
		if distinct(asIs) > 1 && distinct(sorted) == 1 {
			for _, row := range rows {
				slices.SortFunc(row[:len(row)-1], byKey)
			}
			return true
		}
	}
	return false
}

// ends returns how many items all rows share at their start, and then at their end.
func ends[T comparable](rows [][]T) (head, tail int) {
	head, tail = len(rows[0]), len(rows[0])
	for _, row := range rows {
		n := 0
		for n < min(head, len(row)) && row[n] == rows[0][n] {
			n++
		}
		head = n
	}
	for _, row := range rows {
		n := 0
		for n < min(tail, len(row)-head) && row[len(row)-1-n] == rows[0][len(rows[0])-1-n] {
			n++
		}
		tail = n
	}
	return head, tail
}

// sharedEnds keeps the lines with which all values start and end.
func sharedEnds(values []string, reason string) learned {
	if slices.ContainsFunc(values, isBinary) {
		return learned{pieces: []any{string(anyText)}, reason: "its bytes vary between runs"}
	}
	var rows [][]string
	for _, v := range values {
		rows = append(rows, slices.Collect(strings.Lines(v)))
	}
	head, tail := ends(rows)
	first := rows[0]
	return learned{pieces: []any{strings.Join(first[:head], "") + string(anyText) + strings.Join(first[len(first)-tail:], "")}, reason: reason}
}

// sharedTokens keeps the tokens with which all lines start and end.
func sharedTokens(lines []string) string {
	var rows [][]token
	for _, line := range lines {
		rows = append(rows, tokens(line))
	}
	head, tail := ends(rows)
	join := func(list []token) (text string) {
		for _, t := range list {
			text += strings.Repeat(" ", t.spaces) + t.text
		}
		return text
	}
	start := strings.ToValidUTF8(join(rows[0][:head]), "")
	if !slices.ContainsFunc(rows, func(row []token) bool { return len(row) <= head+tail || row[head].spaces == 0 }) {
		start += " "
	}
	return start + "{{any}}" + join(rows[0][len(rows[0])-tail:])
}

var unit = regexp.MustCompile(`^([kKMGT]?i?B|[kKMG]|[num]?s)$`)

// masked returns the pieces of a line with a mask for each token that varies, and whether
// all that varies is noise of a known kind.
func (l *learner) masked(lines []string, recorded string) (pieces []any, ok bool) {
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
	recordedRow, lastMasked, lastMeasured := tokens(recorded), false, false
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
		// A measurement changes its unit on a faster or a busier machine.
		measured := n+1 < len(rows[0]) && unit.MatchString(rows[0][n+1].text)
		if lastMeasured && allFit("alnum", values) {
			pieces, lastMeasured = append(pieces, "{{alnum}}"), false
			continue
		}
		lastMasked, lastMeasured = masked, masked && measured && allFit("number", values)
		if !masked {
			pieces = append(pieces, first.text)
			continue
		}
		c := &column{mask: l.fraction(values), step: l.step}
		if c.mask == nil {
			c.mask = maskFor(values)
		}
		if c.mask == nil {
			return nil, false
		}
		if lastMeasured && c.prefix == "" {
			c.kind = "number"
		}
		if len(recordedRow) == len(rows[0]) {
			c.recorded = strings.TrimSuffix(strings.TrimPrefix(recordedRow[n].text, c.prefix), c.suffix)
		}
		pieces = append(pieces, c.prefix, c, c.suffix)
	}
	return pieces, true
}

// fraction returns a mask that keeps the whole seconds of a reading of the pinned clock,
// or nil if the values are not that. So 1700000000123 keeps all but its last three digits.
func (l *learner) fraction(values []string) *mask {
	first := l.samples[0].clock
	if first.IsZero() || slices.ContainsFunc(l.samples, func(s sample) bool { return !s.clock.Equal(first) }) {
		return nil
	}
	for _, step := range l.probe.Steps[:l.step+1] {
		at := first.Add(cmp.Or(step.Clock, first).Sub(cmp.Or(l.probe.Steps[0].Clock, first)))
		seconds := regexp.MustCompile(strconv.FormatInt(at.Unix(), 10) + `\.?|` + at.Format("05") + `[.,]`)
		loc := seconds.FindStringIndex(values[0])
		if loc == nil {
			continue
		}
		m := &mask{prefix: values[0][:loc[1]], kind: "digits"}
		for _, v := range values {
			rest, _ := strings.CutPrefix(v, m.prefix)
			m.values = append(m.values, rest)
			m.length = len(rest)
		}
		if slices.ContainsFunc(values, func(v string) bool { return !strings.HasPrefix(v, m.prefix) }) || !allFit(m.kind, m.values) {
			continue
		}
		// After a point, a program may drop the last zeros.
		if strings.ContainsAny(m.prefix, ".,") || slices.ContainsFunc(m.values, func(v string) bool { return len(v) != m.length }) {
			m.length = 0
		}
		return m
	}
	return nil
}
