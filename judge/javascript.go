package judge

import (
	"encoding/json"
	"slices"
	"strings"
)

// A jsReader finds the calls of tools in the JavaScript that Codex's "exec" runs. It
// follows strings through constants, lists, loops, templates, "+" and join. A call whose
// command is computed in any other way is unread.
type jsReader struct {
	*transcript
	tokens  []jsToken
	closer  map[int]int         // the index of each bracket's partner
	names   map[string][]string // the strings that each name may hold
	changed map[string]bool     // names that are given a value more than once
	lost    bool                // nothing is known of some command
	room    int                 // bytes that may still be computed
}

// Limits on following JavaScript.
const (
	maxChoices = 1000 // strings that one expression may stand for
	jsGrowth   = 256  // times its own size that a script's strings may add up to
)

// outsideTools are the names by which a script could act without naming a tool.
var outsideTools = wordSet("eval Function fetch globalThis import require")

func (t *transcript) javaScript(code string) {
	if len(code) > maxCommand {
		t.err = errCommandTooLong
		return
	}
	r := &jsReader{transcript: t, tokens: jsTokens(code), names: map[string][]string{}, room: 1<<16 + jsGrowth*len(code)}
	r.survey()
	for i := 0; i < len(r.tokens) && t.err == nil; i++ {
		switch token := r.tokens[i]; {
		case token.quote == '`' && strings.Contains(token.text, "${") && strings.Contains(token.text, "await tools"):
			t.add(Step{Unread: "JavaScript that calls a tool inside a template"})
		case token.quote != 0 || r.is(i-1, "."):
		case token.text == "tools" && r.is(i+1, ".") && r.is(i+3, "("):
			r.toolCall(r.tokens[i+2].text, i+4, r.closer[i+3])
		case (token.text == "tools" || outsideTools[token.text]) && !r.is(i+1, ":"):
			t.add(Step{Unread: "JavaScript that uses " + token.text})
		default:
			r.bind(i)
		}
	}
	// A command that was not followed may be any of the strings.
	for _, token := range r.tokens {
		if r.lost && token.quote != 0 {
			t.add(Step{Command: unescape(token.text)})
		}
	}
}

func (r *jsReader) is(i int, text string) bool {
	return i >= 0 && i < len(r.tokens) && r.tokens[i].quote == 0 && r.tokens[i].text == text
}

func (r *jsReader) declares(i int) bool { return r.is(i, "const") || r.is(i, "let") || r.is(i, "var") }

// survey pairs the brackets, and finds the names whose values change.
func (r *jsReader) survey() {
	r.closer, r.changed = map[int]int{}, map[string]bool{}
	var open []int
	for i, token := range r.tokens {
		switch {
		case r.is(i, "(") || r.is(i, "[") || r.is(i, "{"):
			open, r.closer[i] = append(open, i), len(r.tokens)
			if len(open) > maxDepth {
				r.err = ErrTooComplex
				return
			}
		case len(open) > 0 && (r.is(i, ")") || r.is(i, "]") || r.is(i, "}")):
			r.closer[open[len(open)-1]], open = i, open[:len(open)-1]
		case r.is(i+1, "=") && !r.declares(i-1) || r.is(i+1, "+=") || r.is(i+1, ".") && (r.is(i+2, "push") || r.is(i+2, "unshift")):
			r.changed[token.text] = true
		}
	}
}

// next returns the index after the token at i, or after its partner if it is a bracket.
func (r *jsReader) next(i int) int { return max(i, r.closer[i]) + 1 }

// split returns the ranges between the separators that are outside brackets.
func (r *jsReader) split(from, to int, separator string) (ranges [][2]int) {
	for i := from; i < to; i = r.next(i) {
		if r.is(i, separator) {
			ranges, from = append(ranges, [2]int{from, i}), i+1
		}
	}
	if from < to {
		ranges = append(ranges, [2]int{from, to})
	}
	return ranges
}

// bind follows a declaration, a loop or a callback of a list that starts at i.
func (r *jsReader) bind(i int) {
	switch after := r.next(i + 1); {
	case r.declares(i) && (r.is(after, "=") || r.is(after, "of")):
		// The expression ends at the first term that no operator follows.
		end := r.next(after + 1)
		for r.is(end, "+") || r.is(end, ".") || r.is(end, "(") || r.is(end, "[") {
			if r.is(end, "+") || r.is(end, ".") {
				end++
			}
			end = r.next(end)
		}
		if !r.is(end, "?") && !r.is(end, "|") && !r.is(end, "&") && end <= len(r.tokens) {
			r.assign(i+1, r.strings(after+1, end))
		} else {
			r.assign(i+1, []string{unknown})
		}
	case !r.is(i, "]") && r.is(r.next(i), ".") && (r.is(r.next(i)+1, "map") || r.is(r.next(i)+1, "forEach")):
		parameter := r.next(i) + 3
		for r.is(parameter, "async") || r.is(parameter, "(") {
			parameter++
		}
		r.assign(parameter, r.strings(i, r.next(i)))
	}
}

// assign gives values to the name at i, or to each name in the pattern there.
func (r *jsReader) assign(i int, values []string) {
	for _, token := range r.tokens[min(i, len(r.tokens)):min(r.next(i), len(r.tokens))] {
		r.names[token.text] = values
	}
}

// strings returns each string that an expression may stand for, or hold if it is a
// list or an object. What is not followed is unknown.
func (r *jsReader) strings(from, to int) []string {
	values := []string{""}
	for _, term := range r.split(from, to, "+") {
		values = r.concat(values, r.term(term[0], term[1]))
	}
	return values
}

// concat returns each of the heads followed by each of the tails.
func (r *jsReader) concat(heads, tails []string) (joined []string) {
	for _, head := range heads {
		for _, tail := range tails {
			if r.room -= 1 + len(head) + len(tail); r.room < 0 || len(joined) == maxChoices {
				return append(joined, unknown)
			}
			joined = append(joined, head+tail)
		}
	}
	return joined
}

func (r *jsReader) term(from, to int) (values []string) {
	if to-from == 4 && r.is(from, "String") && r.is(from+2, "raw") {
		return r.template(r.tokens[from+3].text, func(s string) string { return s })
	}
	if from >= to || to > len(r.tokens) {
		return []string{unknown}
	}
	switch first := r.tokens[from]; {
	case r.is(from, "[") && r.next(from)+5 == to && r.is(to-4, "join"):
		values, separator := []string{""}, []string{""}
		for _, item := range r.split(from+1, r.closer[from], ",") {
			values = r.concat(r.concat(values, separator), r.strings(item[0], item[1]))
			separator = r.term(to-2, to-1)
		}
		return values
	case r.next(from) != to:
		// A member or an element holds one of the strings of the whole.
		if r.is(from+1, ".") && to == from+3 || r.is(from+1, "[") && r.next(from+1) == to {
			return r.lookUp(first.text)
		}
		return []string{unknown}
	case first.quote == '`':
		return r.template(first.text, unescape)
	case first.quote != 0:
		return []string{unescape(first.text)}
	case r.is(from, "[") || r.is(from, "{") || r.is(from, "("):
		for _, item := range r.split(from+1, to-1, ",") {
			if r.is(item[0]+1, ":") {
				item[0] += 2
			}
			if values = append(values, r.strings(item[0], item[1])...); len(values) > maxChoices {
				return append(values[:maxChoices], unknown)
			}
		}
		return values
	default:
		return r.lookUp(first.text)
	}
}

func (r *jsReader) lookUp(name string) []string {
	values, ok := r.names[name]
	switch {
	case strings.Trim(name, "0123456789") == "":
		return []string{name}
	case !ok || r.changed[name] || len(values) == 0:
		return append(slices.Clip(values), unknown)
	}
	return values
}

// template expands the text between backquotes.
func (r *jsReader) template(text string, unescape func(string) string) []string {
	values, from := []string{""}, 0
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], "${") {
			name, _, _ := strings.Cut(text[i+2:], "}")
			values = r.concat(r.concat(values, []string{unescape(text[from:i])}), r.lookUp(strings.TrimSpace(name)))
			i += len(name) + 2
			from = min(i+1, len(text))
		}
	}
	return r.concat(values, []string{unescape(text[from:])})
}

// toolCall adds a call whose arguments are the tokens in a range.
func (r *jsReader) toolCall(name string, from, to int) {
	if harmlessTools[name] {
		return
	}
	main, choices, input := "input", []string{""}, map[string]string{}
	if r.is(from, "{") {
		for _, member := range r.split(from+1, min(r.closer[from], to), ",") {
			key, start := r.tokens[min(member[0], len(r.tokens)-1)].text, member[0]
			if r.is(start+1, ":") {
				start += 2
			}
			switch values := r.strings(start, member[1]); key {
			case "cmd", "command", "chars", "input", "patch":
				main, choices = key, values
			case ".", "[": // members that are spread or have computed names
				choices = append(slices.Clip(choices), unknown)
			default:
				if len(values) == 1 && isKnown(values[0]) {
					input[key] = values[0]
				}
			}
		}
	} else if choices = r.strings(from, to); name != "apply_patch" {
		main = "cmd"
	}
	for _, choice := range choices {
		if !isKnown(choice) {
			r.add(Step{Unread: "JavaScript computes the input of " + name + ": " + choice})
		}
		input[main] = choice
		data, _ := json.Marshal(input) // a map of strings cannot fail
		if choice != unknown {
			r.call(name, data)
		} else if main != "input" {
			r.lost = true
		}
	}
}
