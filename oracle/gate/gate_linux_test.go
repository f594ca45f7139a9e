package gate_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// echoes returns oracles of a program that prints its argument. Each has that as its ID.
func echoes(t *testing.T, words ...string) []probe.Entry {
	var calls []string
	for _, word := range words {
		calls = append(calls, word, "run tool "+word+"\nexit 0\n-- stdout --\n"+word+"\n")
	}
	return archives(t, calls...)
}

// archives stores pairs of an ID and the text of an archive.
func archives(t *testing.T, pairs ...string) []probe.Entry {
	evidence := probe.Evidence(t.TempDir())
	for pair := range slices.Chunk(pairs, 2) {
		p, err := probe.Parse(pair[0], []byte("specfirst 2\n"+pair[1]))
		if err == nil {
			err = evidence.Put(pair[0], p)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	entries, err := evidence.List()
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

// run gates a shell script.
func run(t *testing.T, g *gate.Gate, script string, entries []probe.Entry) *gate.Result {
	t.Helper()
	pool, err := sandbox.Open(sandbox.Options{Workers: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	g.Replay.Pool, g.Replay.Program = pool, sandbox.Program{Command: []string{"/bin/sh", "-c", script, "tool"}}
	result, err := g.Run(t.Context(), entries)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestVerdict(t *testing.T) {
	const silent, quarantined = "run tool\nexit 0\n", "quarantine flaky\nrun tool\nexit 0\n"
	words := echoes(t, "a", "b", "c", "d", "e", "f", "g", "h")
	weak := append(archives(t, "q1", quarantined, "q2", quarantined), words[0])
	for _, c := range []struct {
		reason    string
		gate      gate.Gate
		script    string
		entries   []probe.Entry
		ok, fails bool
		feedback  []string
	}{
		{"the same behaviour passes", gate.Gate{}, `echo $1`, words, true, false, []string{"PASS: 8 passed", "score 1.000"}},
		{"one difference fails", gate.Gate{}, `echo $1 | tr c x`, words, false, true, []string{"score 0.875", "$ tool c", `want "c\n", got "x\n"`, "rerun: again c"}},
		{"failures of one cause are one cluster", gate.Gate{}, `printf $1`, words, false, true, []string{"8× "}},
		{"the candidate's own error is shown", gate.Gate{}, `echo no such file >&2; exit 1`, words, false, true, []string{"no such file"}},
		{"it can stop at the first failure", gate.Gate{FailFast: true}, `false`, words, false, true, []string{"it stopped at the first failure"}},
		{"a candidate that always hangs is given up", gate.Gate{Replay: oracle.Replay{Timeout: 50 * time.Millisecond}}, `sleep 9`, words, false, true, []string{"keeps hanging"}},
		{"a suite that silence passes proves nothing", gate.Gate{}, `true`, archives(t, "s", silent), false, false, []string{"NO VERDICT", "does nothing"}},
		{"nor does one that is mostly quarantined", gate.Gate{}, `echo $1`, weak, false, false, []string{"NO VERDICT", "2 of the 3"}},
		{"a weak suite can still fail a candidate", gate.Gate{}, `echo x`, weak, false, true, []string{"FAIL"}},
		{"JSON gets a path", gate.Gate{}, `echo '{"a":[1,3]}'`, archives(t, "j", silent+"-- stdout --\n{\"a\":[1,2]}\n"), false, true, []string{"stdout line 1 at .a[1]:"}},
	} {
		t.Run(c.reason, func(t *testing.T) {
			result := run(t, &c.gate, c.script, c.entries)
			feedback := result.Feedback(gate.DefaultBudget, func(id string) string { return "again " + id })
			missing := slices.ContainsFunc(c.feedback, func(part string) bool { return !strings.Contains(feedback, part) })
			if result.OK() != c.ok || result.Fails() != c.fails || missing {
				t.Errorf("OK is %v and Fails %v; want %q in:\n%s", result.OK(), result.Fails(), c.feedback, feedback)
			}
		})
	}
}

func TestHistoryTellsFixesFromRegressions(t *testing.T) {
	g, words := &gate.Gate{}, echoes(t, "a", "b", "c", "d")
	run(t, g, `echo $1 | tr bcd x`, words)
	result := run(t, g, `echo $1 | tr acd x`, words)
	if diff := cmp.Diff([][]string{{"b"}, {"a"}}, [][]string{result.Fixed, result.Broke}); diff != "" {
		t.Error(diff)
	}
	if first := result.Clusters[0]; !first.Regression || first.Example != "a" {
		t.Errorf("the regression must come before a larger cluster, got %+v", first)
	}
	if last := result.Verdicts[len(words)-1]; last.ID != "a" {
		t.Errorf("what passed last time must run last, got %s", last.ID)
	}
}

func TestFeedbackKeepsToItsBudget(t *testing.T) {
	var words []string
	for c := 'a'; c <= 'z'; c++ {
		words = append(words, strings.Repeat(string(c), 20))
	}
	failures := run(t, &gate.Gate{}, `echo "$1 is $1" >&2; exit 1`, echoes(t, words...))
	for reason, result := range map[string]*gate.Result{
		"many clusters":    failures,
		"a long build log": gate.BuildFailed(strings.Repeat("é\x1b", 9000), nil),
	} {
		for _, budget := range []int{gate.LeastBudget, 2500, gate.DefaultBudget} {
			if text := result.Feedback(budget, nil); len(text) > budget || len(text) < budget/3 || !utf8.ValidString(text) {
				t.Errorf("%s: %d bytes for a budget of %d:\n%s", reason, len(text), budget, text)
			}
		}
	}
}

func TestSplit(t *testing.T) {
	var entries []probe.Entry
	for i := range 2000 {
		entries = append(entries, probe.Entry{ID: strconv.Itoa(i), Quarantined: i%2 == 1})
	}
	var smaller []probe.Entry
	for _, c := range []struct {
		reason      string
		share       float64
		least, most int
	}{
		{"no share holds out nothing", 0, 0, 0},
		{"a share is roughly kept", 0.2, 160, 240},
		{"a quarantined probe is never held out", 1, 1000, 1000},
	} {
		visible, heldOut := gate.Split(entries, c.share)
		if len(heldOut) < c.least || len(heldOut) > c.most || len(visible)+len(heldOut) != len(entries) {
			t.Errorf("%s: %d visible, %d held out", c.reason, len(visible), len(heldOut))
		}
		if slices.ContainsFunc(smaller, func(e probe.Entry) bool { return !slices.Contains(heldOut, e) }) {
			t.Errorf("%s: a larger share shows an oracle that a smaller one held out", c.reason)
		}
		smaller = heldOut
	}
}
