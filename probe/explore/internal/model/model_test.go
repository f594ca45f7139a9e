package model

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/usage"
)

const help = `Usage: tool [OPTION]... FILE
Reads TOML.
  -f, --fields=LIST       select these
      --timeout=DURATION  wait so long
      --round=METHOD      how to round
      --exclude=PATTERN   leave out files
`

func learnt() *Model {
	m := New("tool", rand.New(rand.NewPCG(1, 1)))
	m.LearnHelp(m.Commands[0], help, usage.Parse(help))
	return m
}

func TestTypesFromHelp(t *testing.T) {
	for at, want := range map[input.Place]string{
		{Role: input.AsData}:                     "toml",
		{Role: input.AsValue, Name: "--fields"}:  "fields",
		{Role: input.AsValue, Name: "--timeout"}: "duration",
	} {
		if got := learnt().Languages(at)[0].Name; got != want {
			t.Errorf("%v is taken for %s, not %s", at, got, want)
		}
	}
}

func TestRunsCorrectTheHelp(t *testing.T) {
	m, at := learnt(), input.Place{Role: input.AsData}
	for _, name := range []string{"toml", "xml", "sql", "json"} {
		m.Record(at, lang.Named(name), name == "json")
	}
	if got := m.Languages(at)[0].Name; got != "json" || !m.Validates(at) {
		t.Errorf("the data is taken for %s", got)
	}
}

func TestValuesFromAComplaint(t *testing.T) {
	m := learnt()
	f := m.Lookup("", "--round")
	m.LearnReply(input.New(input.NewFlag(f, "bogus")), &probe.Outcome{
		Stderr: "tool: invalid argument 'bogus' for '--round'\nValid arguments are:\n  - 'up'\n  - 'down'\nTry 'tool --help' for more information.\n",
	})
	if !slices.Equal(f.Values, []string{"up", "down"}) {
		t.Errorf("values: %q", f.Values)
	}
}

func TestAdvice(t *testing.T) {
	advice := learnt().Advice("error: no store here; run 'tool init' first\nTry 'tool --help'.\n")
	if len(advice) != 1 || !slices.Equal(advice[0].Last().Words(), []string{"init"}) {
		t.Errorf("advice: %+v", advice)
	}
}
