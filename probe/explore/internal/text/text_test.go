package text

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/specfirst/specfirst/probe/internal/probetest"
)

func TestTokensMakeUpTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, joined := rapid.StringOf(rapid.RuneFrom([]rune("ab1. \n\"'$([{}]),;|=é"))).Draw(t, "text"), ""
		for _, span := range Scan(text) {
			joined += span.In(text)
		}
		for _, span := range Terms(text) {
			if span.From >= span.To || span.To > len(text) {
				t.Fatalf("term %v", span)
			}
		}
		if joined != text {
			t.Fatalf("the tokens give %q", joined)
		}
	})
}

func TestTerms(t *testing.T) {
	const text = `f(a, "b") + 2`
	var got []string
	for _, span := range Terms(text) {
		got = append(got, span.In(text))
	}
	for _, want := range []string{"a", `"b"`, `f(a, "b")`, "2"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}

func TestDescriptions(t *testing.T) {
	for _, c := range []struct{ got, want any }{
		{Shape("12.50 kB", 10), "0.0 aA"},
		{Change("a = 1", "a = 1.5"), "0<.0>"},
		{Arity("(1; f(2, 3))"), 2},
		{IsBinary("\x1f\x8b\x08\x00\x00\x00"), true},
		{IsBinary("naïve\n"), false},
		{Outline("1 apple\n") == Outline("22 pears\n"), true},
	} {
		if c.got != c.want {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

func TestMain(m *testing.M) { probetest.Main(m) }
