package explore

import "strings"

// A program with a query language has functions that are written in that language,
// or share their code. Coverage cannot tell which of them were called, so each
// word is tried in turn, and again if the program seems to know it.

// forms are the ways in which languages use a name: W is the word, and X and Y
// are terms.
var forms = []string{"W", "W(X)", "W(X; Y)", "W(X, Y)", "X W Y", "W X", "X | W", "W(X; Y; X)"}

// A phrase is a word in one of the forms.
type phrase struct{ form, word string }

func (p phrase) fill(first, second string) string {
	return strings.NewReplacer("W", p.word, "X", first, "Y", second).Replace(p.form)
}

// A sweep is a list of words that is tried in one form.
type sweep struct {
	words *bag
	form  string
}

// phrasebook is what the sweeps have shown.
type phrasebook struct {
	swept    map[sweep]int  // how many of the words
	replies  map[string]int // how often a swept phrase got each message
	refusal  string         // the commonest of those, taken to mean an unknown word
	accepted []phrase       // got another reply, and take terms
	retried  int
}

// hear notes the reply to a swept phrase.
func (b *phrasebook) hear(p phrase, reply string) {
	if b.replies[reply]++; b.replies[reply] > b.replies[b.refusal] {
		b.refusal = reply
	}
	if reply != b.refusal && p.form != "W" {
		b.accepted = append(b.accepted, p)
	}
}

// apply uses a word as a function of the expression, or of others.
func apply(x *explorer, s slot) string {
	first := s.text
	if x.rand.IntN(2) == 0 {
		first = x.term(true)
	}
	return phrase{pick(x.rand, forms), x.word()}.fill(first, x.term(true))
}

func (x *explorer) plainTerm() string { return pick(x.rand, []string{".", "1", `"a"`}) }

// onHost makes in the call on which words are tried, with the given operand.
func (x *explorer) onHost(in *input, operand string) {
	*in = *x.host.clone()
	in.args[x.operands(in)[0]] = operand
}

// sweepWords tries every known word in every form, the likeliest words and the
// simplest forms first.
func sweepWords(x *explorer, in *input) {
	if x.host == nil {
		return
	}
	for _, words := range []*bag{&x.offered, &x.coded, &x.prose} {
		for _, form := range forms[:3] {
			key := sweep{words, form}
			if x.swept[key] == len(words.list) || words == &x.prose && form != "W" {
				continue
			}
			p := phrase{form, words.list[x.swept[key]]}
			x.swept[key]++
			if identifier.FindString(p.word) == p.word || form == "W" {
				x.onHost(in, p.fill(x.plainTerm(), x.plainTerm()))
				in.phrase = p
			}
			return
		}
	}
}

// retryWords gives other terms to each phrase that was accepted, in turn.
func retryWords(x *explorer, in *input) {
	if len(x.accepted) == 0 {
		return
	}
	term := func() string { return pick(x.rand, []string{x.plainTerm(), x.term(true)}) }
	x.retried++
	x.onHost(in, x.accepted[x.retried%len(x.accepted)].fill(term(), term()))
}

// arity returns how many terms are in the brackets at the start of text.
func arity(text string) (n int) {
	if !strings.HasPrefix(text, "(") {
		return 0
	}
	depth := 0
	for _, t := range scan(text) {
		switch token := t.in(text); {
		case t.class == bracketClass && strings.Contains("([{", token):
			depth++
		case t.class == bracketClass:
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
