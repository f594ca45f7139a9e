package judge_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/judge"
)

func TestDeepNestingIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it parses very large texts")
	}
	for _, open := range []string{"$(", "( ", "{ ", "if ", "eval ", "env ", "ls | ", "ls && "} {
		for format, text := range transcripts([]string{strings.Repeat(open, 20_000) + "ls"}) {
			if _, err := verdict(text, judge.SpecFirst); !errors.Is(err, judge.ErrTooComplex) {
				t.Errorf("%q as %s: got %v", open, format, err)
			}
		}
	}
}

func TestOtherExcessIsRefused(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 30_000) }
	const python = "#!/usr/bin/python3\n"
	large := "x=12345678\n" + strings.Repeat("x=$x$x\n", 16)
	for name, text := range map[string]string{
		"arithmetic":             "echo $((1" + many("+1") + "))",
		"elif":                   "if a; then b; " + many("elif a; then b; ") + "fi",
		"a pipe in a document":   "cat <<E; ls\n$(ls" + many("|ls") + ")\nE\n",
		"a pipe in a session":    "$ ls" + many("|ls"),
		"a long command":         "echo " + strings.Repeat("x", 5<<20),
		"words that multiply":    large + `echo` + strings.Repeat(` "$x"`, 100),
		"work in each step":      large + strings.Repeat("ls \"$x\"\n", 2000),
		"Python's brackets":      python + many("["),
		"Python's chains":        python + "a" + many(".b"),
		"JSON":                   many("["),
		"JSON in a call's input": function("shell", many(`{"a":`)),
		"JavaScript":             js(many("(")),
	} {
		if _, err := verdict(text, judge.SpecFirst); !errors.Is(err, judge.ErrTooComplex) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := judge.Read(zeros{}); err == nil || !strings.Contains(err.Error(), "not UTF-8") {
		t.Errorf("got %v", err)
	}
}

// The bytes that are allocated stand for the cost, as they do not vary with the machine's load.
func TestCostIsLinear(t *testing.T) {
	for _, c := range []struct{ start, piece string }{
		{"ls", " | cat"}, {"ls", " && echo some words"}, {"ls", "\necho some words >>log"}, {"ls", "\nvN=$(echo a)"},
		{"ls", "\necho a >fN.go"}, {"printf %s", " word"}, {"cp", " a"}, {"echo ", "word$PWD"},
	} {
		cost := func(n int) float64 {
			var b strings.Builder
			for i := range n {
				b.WriteString(strings.ReplaceAll(c.piece, "N", fmt.Sprint(i)))
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if got, err := verdict(bash(c.start+b.String()), judge.SpecFirst); err != nil || got.Verdict != judge.Clean {
				t.Errorf("%q: got %+v, %v", c.piece, got, err)
			}
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if ratio := cost(8000) / cost(2000); ratio > 7 {
			t.Errorf("%q: four times the input costs %.1f times as much", c.piece, ratio)
		}
	}
}
