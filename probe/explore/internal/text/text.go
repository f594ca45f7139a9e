// Package text splits any program's input or output into tokens, in a way that suits most
// languages without knowing any.
package text

import (
	"slices"
	"strings"
)

// A Class is a kind of token.
type Class byte

// The classes.
const (
	Word Class = iota
	Number
	String // in quotes
	Space
	Bracket
	Mark // an operator, or other punctuation
)

// IsLetter reports whether c can start a name.
func IsLetter(c byte) bool { return c == '_' || c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z' }

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c >= '0' && c <= '9' }

// A Span is a token, or a balanced run of them. The zero Span is the start of a text.
type Span struct {
	From, To int
	Class    Class
}

// In returns the span's part of text.
func (s Span) In(text string) string { return text[s.From:s.To] }

// Replace returns text with something else in the span's place.
func (s Span) Replace(text, with string) string { return text[:s.From] + with + text[s.To:] }

// Scan splits text into tokens.
func Scan(text string) []Span {
	var spans []Span
	for i := 0; i < len(text); {
		s, c := Span{From: i, To: i + 1, Class: Mark}, text[i]
		extend := func(more func(byte) bool) {
			for s.To < len(text) && more(text[s.To]) {
				s.To++
			}
		}
		switch {
		case IsLetter(c):
			s.Class = Word
			extend(func(c byte) bool { return IsLetter(c) || IsDigit(c) })
		case IsDigit(c):
			s.Class = Number
			extend(func(c byte) bool { return IsDigit(c) || c == '.' })
		case c == ' ' || c == '\t' || c == '\n':
			s.Class = Space
		case strings.IndexByte("()[]{}", c) >= 0:
			s.Class = Bracket
		case c == '"' || c == '\'':
			// A string that holds an expansion is left open, so that its inside can be changed.
			if n := strings.IndexAny(text[i+1:], string(c)+"\n"); n >= 0 && text[i+1+n] == c && !strings.ContainsAny(text[i+1:i+1+n], "$(") {
				s.Class, s.To = String, i+n+2
			}
		case strings.IndexByte("=|&<>+-*/!%", c) >= 0:
			extend(func(c byte) bool { return strings.IndexByte("=|&<>+*/", c) >= 0 })
		}
		spans, i = append(spans, s), s.To
	}
	return spans
}

// Only returns the tokens of the given classes.
func Only(text string, classes ...Class) []Span {
	return slices.DeleteFunc(Scan(text), func(s Span) bool { return !slices.Contains(classes, s.Class) })
}

// Terms returns the spans that may stand for a value: literals, bracketed groups
// with any name before them, their insides, and the parts between separators.
func Terms(text string) []Span {
	var found []Span
	type level struct{ opened, part int }
	stack := []level{{}}
	add := func(from, to int) {
		part := text[from:to]
		from += len(part) - len(strings.TrimLeft(part, " \t\n"))
		if to = from + len(strings.Trim(part, " \t\n")); to > from {
			found = append(found, Span{From: from, To: to})
		}
	}
	tokens := Scan(text)
	for i, t := range tokens {
		top, token := &stack[len(stack)-1], t.In(text)
		spaced := t.Class == Mark && i > 0 && tokens[i-1].Class == Space && strings.HasPrefix(text[t.To:], " ")
		switch {
		case t.Class == Number || t.Class == String:
			found = append(found, t)
		case strings.Contains("([{", token):
			from := t.From
			if i > 0 && (tokens[i-1].Class == Word || text[t.From-1] == '$' || text[t.From-1] == '.') {
				from = tokens[i-1].From
			}
			stack = append(stack, level{from, t.To})
		case t.Class == Bracket && len(stack) > 1:
			add(top.part, t.From)
			add(top.opened, t.To)
			stack = stack[:len(stack)-1]
		case len(token) == 1 && strings.Contains(",;|:\n", token) || spaced:
			add(top.part, t.From)
			top.part = t.To
		}
	}
	add(stack[len(stack)-1].part, len(text))
	return found
}

// Lines returns the lines of text, each with its newline.
func Lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// Arity returns how many terms are in the round brackets at the start of text, up to three.
func Arity(text string) (n int) {
	if !strings.HasPrefix(text, "(") {
		return 0
	}
	depth := 0
	for _, t := range Scan(text) {
		switch token := t.In(text); {
		case t.Class == Bracket && strings.Contains("([{", token):
			depth++
		case t.Class == Bracket:
			depth--
		case depth == 1 && (token == ";" || token == ","):
			n++
		}
		if depth == 0 {
			break
		}
	}
	return min(n+1, 3)
}
