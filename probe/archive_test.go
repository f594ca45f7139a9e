package probe_test

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/probetest"
)

func TestMain(m *testing.M) { probetest.Main(m) }

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &probe.Probe{Program: "my prog"}
		for range rapid.IntRange(1, 3).Draw(t, "steps") {
			p.Steps = append(p.Steps, probe.Step{Call: probetest.Call(t), Want: probe.Outcome{
				Status: probe.Exit(rapid.IntRange(0, 255).Draw(t, "code")),
				Stdout: probetest.Text(t), Stderr: probetest.Text(t),
			}})
		}
		last := &p.Steps[len(p.Steps)-1]
		last.Want.Changes = probetest.Files(t)
		if rapid.Bool().Draw(t, "pinned") {
			p.Pins = probe.Pins{User: "tester", Disk: "ext4", Listing: "sorted"}
			last.Clock, last.Wait, last.Merge = time.Unix(rapid.Int64Range(1, 1<<33).Draw(t, "clock"), 0).UTC(), true, true
			last.Want.Merged, last.Want.Unread, last.Want.Running = probetest.Text(t), 3, true
			last.Want.Unordered, last.Want.Unsteady = []string{"stderr"}, []probe.Unsteady{{Part: "exit", Reason: probetest.Bytes(t)}}
			for i := range last.Want.Changes {
				last.Want.Changes[i].Modified, last.Want.Changes[i].Accessed = probe.Earlier, "2020-01-02T03:04:05.5Z"
			}
		} else {
			last.Stdout, last.Take = probe.Closed, probe.AmountOf(probetest.Bytes(t))
		}
		data := probe.Format(p)
		asSaved := append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)
		for _, data := range [][]byte{data, asSaved} {
			got, err := probe.Parse("x", data)
			if err != nil {
				t.Fatalf("%v\n%s", err, data)
			}
			if diff := cmp.Diff(p, got, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("%s\n%s", diff, data)
			}
		}
	})
}

func TestQuoteIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := probetest.Bytes(t), probetest.Bytes(t)
		if got := probe.Quote(a).Expand(probe.Vars{"work": "/w", "v1": "x"}); got != a {
			t.Fatalf("got %q", got)
		}
		if got := probe.Quote(a).Match(probe.Quote(b), probe.Vars{}); got != (a == b) {
			t.Fatalf("Match is %v", got)
		}
	})
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		want, got string
		ok        bool
	}{
		{"at {{digits}} ok", "at 12 ok", true},
		{"at {{digits}} ok", "at  ok", false},
		{"{{hex 4}}", "0af3", true},
		{"{{hex 4}}", "0af30", false},
		{"{{digits}}0", "100", true},
		{"{{any}}\n", "a\nb\n", false},
		{"{{duration}}", "1m2.5s", true},
		{"{{hex 2 as v1}} {{v1}}", "a1 a1", true},
		{"{{hex 2 as v1}} {{v1}}", "a1 a2", false},
		{"{{v1}}", "{{v1}}", false},
		{"a\n{{lines}}\nz\n", "a\nb\nc\nz\n", true},
		{"a\n{{lines}}\nz\n", "a\nz\n", true},
		{"a\n{{lines}}\na\n", "a\n", false},
		{"{{lines}}\n", "no newline", true},
		{"\xff{{duration}}\xfe{{digits}}", "\xff3µs\xfe4", true},
		{"\xff{{duration}}\xfe{{digits}}", "\xff3µs\xfd4", false},
		{"{{digit}}", "1", false},
		{strings.Repeat("{{digits}}", 30) + "x", strings.Repeat("1", 60), false},
	} {
		if ok := probe.Text(c.want).Match(probe.Text(c.got), probe.Vars{}); ok != c.ok {
			t.Errorf("%q matches %q: %v", c.want, c.got, ok)
		}
	}
}

const head = "specfirst 1\nrun p\nexit 0\n"

var badArchives = map[string]string{
	"":                                       "not a probe",
	"specfirst 3\n":                          "x:1: format version 3 is newer",
	"specfirst 1\nrun p\n":                   "no status",
	"specfirst 1\nexec rm x\n":               `x:2: unknown command "exec"`,
	"specfirst 1\nrun p 'a\n":                "x:2: unterminated quote",
	"specfirst 1\nrun p $HOME\n":             "not expanded",
	"specfirst 1\nrun p\nexit 256\n":         "not a status",
	"specfirst 1\nrun p\ncut-off\n":          "needs the start",
	"specfirst 1\nrun p\nstopped timeout\n":  "only a quarantined",
	"specfirst 1\nchdir ..\nrun p\nexit 0\n": "not a path inside",
	head + "-- stdout --\n" + strings.Repeat("{{digits}}", 60):             "masks in a row",
	"specfirst 2\nrun p\nexit 0\n-- stdout --\na {{lines}}\n":              "on a line of its own",
	"specfirst 2\nrun p\ncut-off\n":                                        "belongs to format 1",
	"specfirst 2\npin user bob\n":                                          "pin takes one of",
	"specfirst 2\nclock noon\n":                                            "not a date",
	"specfirst 2\nrun p\nexit 0\nunordered stdoot\n":                       "no such text",
	"specfirst 2\ngiven hardlink work/a /etc/passwd\nrun p\nexit 0\n":      "not a file of the probe",
	head + "-- up/x --\n":                                                  "cannot be given",
	head + "-- /tmp/x --\n":                                                "not a path inside",
	head + "-- ../x --\n":                                                  "not a path inside",
	head + "-- work/%2E%2E/%2E%2E/x --\n":                                  "not a path inside",
	head + "-- stdoot --\n":                                                "not a path inside",
	head + "-- stdout --\n-- stdout --\n":                                  "twice",
	head + "-- stdout (escaped) --\n\\q\n":                                 "unknown escape",
	"specfirst 1\ngiven link work/l /tmp\nrun p\nexit 0\n-- work/l/x --\n": "through the link",
	"specfirst 1\ngiven link work /tmp\nrun p\nexit 0\n":                   "must be a folder",
}

func TestParseErrors(t *testing.T) {
	for archive, want := range badArchives {
		if _, err := probe.Parse("x", []byte(archive)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", archive, err, want)
		}
	}
}

// documented returns the archives that the manual shows.
func documented(t testing.TB) [][]byte {
	doc, err := os.ReadFile("../docs/archive.md")
	if err != nil {
		t.Fatal(err)
	}
	var archives [][]byte
	for _, m := range regexp.MustCompile("(?s)```txtar\n(.*?)```").FindAllSubmatch(doc, -1) {
		archives = append(archives, m[1])
	}
	return archives
}

func TestDocumentedArchivesAreAsWritten(t *testing.T) {
	archives := documented(t)
	if len(archives) == 0 {
		t.Fatal("the manual shows no archive")
	}
	for _, archive := range archives {
		p, err := probe.Parse("archive.md", archive)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(archive), string(probe.Format(p))); diff != "" {
			t.Error(diff)
		}
	}
}

// Stored evidence is named by these hashes, so they may never change.
func TestIDIsStable(t *testing.T) {
	p, err := probe.Parse("x", []byte("specfirst 1\nrun gojq -n 'repeat(1)'\nexit 0\n"))
	if err != nil || p.ID() != "fc325106ab2e" {
		t.Errorf("got %s, %v", p.ID(), err)
	}
}

func FuzzParse(f *testing.F) {
	for archive := range badArchives {
		f.Add([]byte(archive))
	}
	for _, archive := range documented(f) {
		f.Add(archive)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := probe.Parse("x", data)
		if err != nil {
			return
		}
		again, err := probe.Parse("x", probe.Format(p))
		if err != nil {
			t.Fatalf("%v\n%s", err, probe.Format(p))
		}
		if diff := cmp.Diff(p, again, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(probe.Probe{}, "Note")); diff != "" {
			t.Fatal(diff)
		}
	})
}
