package oracle

import (
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe"
)

// learnFrom learns a probe of one step from the outcomes of its reruns.
func learnFrom(outcomes ...probe.Outcome) *learner {
	var samples []sample
	for _, o := range outcomes {
		samples = append(samples, sample{outcomes: []probe.Outcome{o}})
	}
	return newLearner(&probe.Probe{Steps: make([]probe.Step, 1)}, samples, study{})
}

func TestLearnText(t *testing.T) {
	type runs = []probe.Text
	for _, c := range []struct {
		reason              string
		runs                runs
		want                probe.Text
		unordered, unsteady bool
	}{
		{reason: "steady numbers stay exact", runs: runs{"pid 7\n", "pid 7\n"}, want: "pid 7\n"},
		{reason: "only the token that varies is masked", runs: runs{"job 3 pid 17\n", "job 3 pid 204\n"}, want: "job 3 pid {{digits}}\n"},
		{reason: "a steady prefix stays", runs: runs{"tmp123\n", "tmp98\n"}, want: "tmp{{digits}}\n"},
		{reason: "an address is hexadecimal", runs: runs{"at 0xc0a1\n", "at 0xff20\n"}, want: "at 0x{{hex}}\n"},
		{reason: "a hash keeps its length", runs: runs{"a1b2c3d4\n", "9f8e7d6c\n", "0b1c2d3e\n"}, want: "{{hex 8}}\n"},
		{reason: "a duration may change its unit", runs: runs{"took 900µs\n", "took 1.2ms\n"}, want: "took {{duration}}\n"},
		{reason: "so may a measurement", runs: runs{"12 kB\n", "13 kB\n"}, want: "{{number}} {{alnum}}\n"},
		{reason: "a time is one token", runs: runs{"2020-01-02T03:04:05\n", "2021-11-12T13:14:15\n"}, want: "{{time}}\n"},
		{reason: "padding follows its number", runs: runs{"n   7\n", "n 123\n"}, want: "n {{spaces}}{{digits}}\n"},
		{reason: "shuffled lines stay exact", runs: runs{"b\na\n", "a\nb\n"}, want: "a\nb\n", unordered: true},
		{reason: "a word that changes is no noise", runs: runs{"it is yes here\n", "it is no here\n"}, want: "it is {{any}} here\n", unsteady: true},
		{reason: "nor are numbers that change places", runs: runs{"[1 2]\n", "[2 1]\n"}, want: "[{{any}}]\n", unsteady: true},
		{reason: "shared lines outlast a varying count", runs: runs{"a\nz\n", "a\nb\nz\n"}, want: "a\n{{lines}}\nz\n", unsteady: true},
		{reason: "binary data has no tokens to keep", runs: runs{"\x00yes", "\x00no"}, want: anyText, unsteady: true},
	} {
		t.Run(c.reason, func(t *testing.T) {
			var outcomes []probe.Outcome
			for _, stdout := range c.runs {
				outcomes = append(outcomes, probe.Outcome{Status: probe.Exit(0), Stdout: stdout})
			}
			p := learnFrom(outcomes...).result()
			got := p.Steps[0].Want
			if got.Stdout != c.want || len(got.Unordered) > 0 != c.unordered || got.IsUnsteady("stdout") != c.unsteady {
				t.Errorf("got %q, unordered %v, unsteady %v; want %q", got.Stdout, got.Unordered, got.Unsteady, c.want)
			}
			for _, o := range outcomes {
				if d := Compare(p, []probe.Outcome{o}, nil); len(d) > 0 {
					t.Errorf("a run fails what was learnt from it: %v", d)
				}
			}
		})
	}
}

func TestLearnOtherParts(t *testing.T) {
	ok := probe.Outcome{Status: probe.Exit(0)}
	for _, c := range []struct {
		reason         string
		other          probe.Outcome
		unsteady, flaw string
	}{
		{"a varying exit code leaves the rest checked", probe.Outcome{Status: probe.Exit(1)}, probe.PartExit, ""},
		{"so does a file that is written only at times", probe.Outcome{Status: ok.Status, Changes: []probe.File{{Path: "work/f", Kind: probe.Plain}}}, probe.PartFiles, ""},
		{"so does varying unread input", probe.Outcome{Status: ok.Status, Unread: 2}, probe.PartUnread, ""},
		{"a crash at times leaves nothing to rely on", probe.Outcome{Status: probe.Signal("SIGSEGV")}, "", "flaky"},
		{"nor does a hang", probe.Outcome{Status: probe.TimedOut}, "", "flaky"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			if !vary([]sample{{outcomes: []probe.Outcome{ok}}, {outcomes: []probe.Outcome{c.other}}}) {
				t.Error("the reruns are taken to agree")
			}
			switch l := learnFrom(ok, c.other); {
			case l.flaw != nil != (c.flaw != ""), l.flaw != nil && !strings.HasPrefix(l.flaw.reason, c.flaw):
				t.Errorf("got the flaw %v, want %q", l.flaw, c.flaw)
			case l.flaw == nil && (l.gaps() != 1 || !l.wants[0].IsUnsteady(c.unsteady)):
				t.Errorf("got %v, want only %s unsteady", l.wants[0].Unsteady, c.unsteady)
			}
		})
	}
}
