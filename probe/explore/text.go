package explore

import (
	"math/rand/v2"
	"slices"
	"strings"
)

func pick[T any](r *rand.Rand, list []T) (none T) {
	if len(list) == 0 {
		return none
	}
	return list[r.IntN(len(list))]
}

// A class is a kind of token.
type class byte

const (
	wordClass class = iota
	numberClass
	stringClass
	spaceClass
	bracketClass
	markClass
)

func isLetter(c byte) bool { return c == '_' || c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

// A span is a token, or a balanced run of them.
type span struct {
	from, to int
	class    class
}

// scan splits text into tokens in a way that suits most languages.
func scan(text string) []span {
	var spans []span
	for i := 0; i < len(text); {
		s, c := span{from: i, to: i + 1, class: markClass}, text[i]
		extend := func(more func(byte) bool) {
			for s.to < len(text) && more(text[s.to]) {
				s.to++
			}
		}
		switch {
		case isLetter(c):
			s.class = wordClass
			extend(func(c byte) bool { return isLetter(c) || isDigit(c) })
		case isDigit(c):
			s.class = numberClass
			extend(func(c byte) bool { return isDigit(c) || c == '.' })
		case c == ' ' || c == '\t' || c == '\n':
			s.class = spaceClass
		case strings.IndexByte("()[]{}", c) >= 0:
			s.class = bracketClass
		case c == '"' || c == '\'':
			if n := strings.IndexAny(text[i+1:], string(c)+"\n"); n >= 0 && text[i+1+n] == c && !strings.ContainsAny(text[i+1:i+1+n], "$(") {
				s.class, s.to = stringClass, i+n+2
			}
		default:
			extend(func(c byte) bool {
				return strings.IndexByte("=|&<>+*/", c) >= 0 && strings.IndexByte("=|&<>+-*/!%", text[i]) >= 0
			})
		}
		spans, i = append(spans, s), s.to
	}
	return spans
}

// terms returns the spans that may stand for a value: literals, bracketed groups
// with any name before them, their insides, and the parts between separators.
func terms(text string) []span {
	var found []span
	type level struct{ opened, from, part int }
	stack := []level{{}}
	add := func(from, to int) {
		part := text[from:to]
		from += len(part) - len(strings.TrimLeft(part, " \t\n"))
		to = from + len(strings.TrimSpace(part))
		if to > from {
			found = append(found, span{from: from, to: to})
		}
	}
	tokens := scan(text)
	for i, t := range tokens {
		top := &stack[len(stack)-1]
		switch token := text[t.from:t.to]; {
		case t.class == numberClass || t.class == stringClass:
			found = append(found, t)
		case strings.Contains("([{", token):
			from := t.from
			if i > 0 && (tokens[i-1].class == wordClass || text[t.from-1] == '$' || text[t.from-1] == '.') {
				from = tokens[i-1].from
			}
			stack = append(stack, level{from, t.to, t.to})
		case t.class == bracketClass && len(stack) > 1:
			add(top.part, t.from)
			add(top.opened, t.to)
			stack = stack[:len(stack)-1]
		case token == "," || token == ";" || token == "|" || token == ":" || token == "\n" || t.class == markClass && i > 0 && tokens[i-1].class == spaceClass && strings.HasPrefix(text[t.to:], " "):
			add(top.part, t.from)
			top.part = t.to
		}
	}
	add(stack[len(stack)-1].part, len(text))
	return found
}

func ofClass(text string, classes ...class) []span {
	return slices.DeleteFunc(scan(text), func(s span) bool { return !slices.Contains(classes, s.class) })
}

func (s span) in(text string) string { return text[s.from:s.to] }

func (s span) replace(text, with string) string { return text[:s.from] + with + text[s.to:] }

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// A bag is a list of distinct strings, in the order in which they came.
type bag struct {
	list []string
	has  map[string]bool
}

func (b *bag) add(items ...string) {
	const most = 20000
	for _, item := range items {
		if b.has == nil {
			b.has = map[string]bool{}
		}
		if !b.has[item] && len(b.list) < most {
			b.has[item], b.list = true, append(b.list, item)
		}
	}
}
