package explore

import (
	"slices"
	"testing"

	"github.com/specfirst/specfirst/probe"
)

func TestArity(t *testing.T) {
	for text, want := range map[string]int{
		"": 0, " | f(a; b)": 0, "(a)": 1, "(a; b) , c": 2, `([1, 2]; "a;b")`: 2, "(f(a; b))": 1, "(a, b, c, d)": 3, "(a; b": 2,
	} {
		if got := arity(text); got != want {
			t.Errorf("arity(%q) = %d, want %d", text, got, want)
		}
	}
}

// Else the suite fills up with a probe for each word of the docs.
func TestIdleWordsDoNotCount(t *testing.T) {
	k := newKnowledge(nil)
	k.coded.add("floor", "round")
	differ := func(stderr string) bool {
		show := func(word string) []feature {
			got := &probe.Outcome{Status: probe.Exit(1), Stdout: "1\n", Stderr: probe.Text(word + stderr)}
			return k.behaviour(call(word), got, true)
		}
		return !slices.Equal(show("floor"), show("round"))
	}
	if !differ(" needs a number") || differ(": No such file") {
		t.Error("words must count if they ran, and only then")
	}
	if k.printed["1\n"] = 100; differ(" needs a number") {
		t.Error("words count for an output that many calls have")
	}
}

func TestOnlyAcceptedPhrasesAreRetried(t *testing.T) {
	b := phrasebook{replies: map[string]int{}}
	for _, heard := range [][3]string{
		{"W", "the", "not defined"}, {"W", "of", "not defined"}, {"W", "length", ""}, {"W(X)", "the", "not defined"},
		{"W(X)", "split", "needs a string"}, {"W(X; Y)", "pow", ""},
	} {
		b.hear(phrase{heard[0], heard[1]}, heard[2])
	}
	if want := []phrase{{"W(X)", "split"}, {"W(X; Y)", "pow"}}; !slices.Equal(b.accepted, want) {
		t.Errorf("accepted %v, want %v", b.accepted, want)
	}
}
