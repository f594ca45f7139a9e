package oracle

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// A token is a word, a value such as a time, or one other character.
type token struct {
	spaces int // before it
	text   string
}

var tokenPattern = regexp.MustCompile(`(?s)( *)(\{\{[a-z]+\}\}|` + probe.Masks["uuid"] + `\b|` + probe.Masks["time"] + `|` +
	probe.Masks["duration"] + `\b|(?:[0-9]+\.){2,}[0-9]+|` + probe.Masks["number"] + `\b|[0-9A-Za-z]+|.)`)

func tokens(line string) []token {
	var list []token
	for _, m := range tokenPattern.FindAllStringSubmatch(line, -1) {
		if strings.Count(m[2], ".") < 2 {
			list = append(list, token{len(m[1]), m[2]})
			continue
		}
		// The parts of a version or an address vary on their own.
		for i, part := range strings.Split(strings.ReplaceAll(m[2], ".", " . "), " ") {
			list = append(list, token{0, part})
			if i == 0 {
				list[len(list)-1].spaces = len(m[1])
			}
		}
	}
	return list
}

// A mask is the narrowest description of a token that varies.
type mask struct {
	prefix, suffix string // constant parts of the token
	kind           string
	length         int
	values         []string // in each run, without prefix and suffix
}

func (m *mask) spec() string {
	if m.length > 0 {
		return m.kind + " " + strconv.Itoa(m.length)
	}
	return m.kind
}

func distinct(values []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
}

func allFit(kind string, values []string) bool {
	return !slices.ContainsFunc(values, func(v string) bool { return !probe.Fits(kind, v) })
}

// maskFor returns a mask for the values, or nil if they are not noise of a
// known kind. Words that change, such as "yes" and "no", are never masked.
func maskFor(values []string) *mask {
	for _, kind := range []string{"time", "uuid", "weekday", "month", "ampm", "digits", "duration"} {
		if allFit(kind, values) {
			return &mask{kind: kind, values: values}
		}
	}
	if allFit("number", values) {
		return &mask{kind: "number", values: values}
	}
	prefix, suffix := values[0], values[0]
	for _, v := range values {
		prefix = prefix[:commonPrefix(prefix, v)]
		for !strings.HasSuffix(v, suffix) {
			suffix = suffix[1:]
		}
	}
	around := func(kind, prefix, suffix string) *mask {
		m := &mask{prefix: prefix, suffix: suffix, kind: kind}
		for _, v := range values {
			m.values = append(m.values, strings.TrimSuffix(strings.TrimPrefix(v, prefix), suffix))
		}
		if !allFit(kind, m.values) {
			return nil
		}
		return m
	}
	if m := around("hex", "0x", ""); m != nil && strings.HasPrefix(prefix, "0x") {
		return m
	}
	const digits = "0123456789"
	prefix, suffix = strings.TrimRight(prefix, digits), strings.TrimLeft(suffix, digits)
	if m := around("digits", prefix, suffix); m != nil {
		return m
	}
	// What is left must look random: many values, of one length.
	if distinct(values) < min(6, len(values)-1) {
		return nil
	}
	if len(prefix) < 3 || probe.Fits("hex", prefix) {
		prefix = ""
	}
	for _, kind := range []string{"hex", "alnum"} {
		m := around(kind, prefix, "")
		if m == nil {
			continue
		}
		byLength := func(a, b string) int { return len(a) - len(b) }
		shortest, longest := len(slices.MinFunc(m.values, byLength)), len(slices.MaxFunc(m.values, byLength))
		if shortest == longest && longest >= 4 && longest < 1000 {
			m.length = longest
			return m
		}
		if kind == "hex" && shortest >= 6 {
			return m // a number whose leading zeros are dropped
		}
	}
	return nil
}

// reordered reports whether the texts differ only in the order of their words.
func reordered(texts []string) bool {
	words := func(text string) []string {
		list := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`,;()[]{}"'`, r) })
		slices.Sort(list)
		return list
	}
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	first := words(texts[0])
	return !slices.ContainsFunc(texts, func(t string) bool { return !slices.Equal(first, words(t)) }) &&
		slices.ContainsFunc(texts, func(t string) bool { return squeezed(t) != squeezed(texts[0]) })
}
