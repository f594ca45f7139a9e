package record_test

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/record"
)

// recorded runs a script in a new folder, and returns the journal of its calls of a program.
func recorded(t *testing.T, program, script string) record.Journal {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatal(err)
	}
	journal := record.Journal(t.TempDir())
	session, err := record.Start(record.Target{Name: program, Path: path}, journal, "ann")
	if err != nil {
		t.Fatal(err)
	}
	shell := exec.Command("/bin/sh", "-c", script+"\ntrue")
	shell.Dir, shell.Env = t.TempDir(), session.Env()
	out, err := shell.CombinedOutput()
	if _, stopErr := session.Stop(); errors.Join(err, stopErr) != nil {
		t.Fatalf("%v, %v\n%s", err, stopErr, out)
	}
	return journal
}

// collect returns the archives of a journal's probes. It tells the journal stored, as the result of storing them.
func collect(t *testing.T, journal record.Journal, stored error) (archives []string) {
	err := journal.Collect(func(_ string, probes []*record.Pending) error {
		for _, p := range probes {
			draft, err := p.Draft()
			if err != nil {
				return err
			}
			archives = append(archives, string(probe.Format(draft.Probe)))
		}
		return stored
	})
	if !errors.Is(err, stored) {
		t.Fatal(err)
	}
	return archives
}

func TestWhatACallBecomes(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	for _, c := range []struct {
		reason, program, script string
		probes                  int
		holds                   []string
		lacks                   string
	}{
		{"a pipe is the probe's stdin", "cat", "echo hi | cat", 1, []string{"-- stdin --\nhi\n", "-- stdout --\nhi\n"}, "attach stdin"},
		{"a file on stdin stays a file", "cat", "echo hi >f; cat <f", 1, []string{"attach stdin file"}, "work/f"},
		{"only the files that it read are inputs", "cat", "echo hi >f; echo unread >g; cat f", 1, []string{"work/f --\nhi\n"}, "unread"},
		{"a failure is recorded too", "cat", "cat missing", 1, []string{"exit 1", "-- stderr --"}, "-- stdout"},
		{"the working folder gets a placeholder", "cat", `echo hi >f; cat "$PWD/f"`, 1, []string{"{{work}}/f"}, "TestWhatACall"},
		{"a written file is an effect", "cp", "echo hi >f; cp f g", 1, []string{"after/work/g --\nhi\n"}, "-- stdout"},
		{"a call that reads another's file joins it", "cp", "echo hi >f; cp f g; cp g h", 1, []string{"run cp f g", "run cp g h"}, "quarantine"},
		{"unrelated calls stay apart", "cat", "echo a | cat; echo b | cat", 2, []string{"\na\n", "\nb\n"}, "quarantine"},
		{"a token gets a stand-in", "cat", "echo " + token + " | cat", 1, []string{"ghp_"}, token},
	} {
		t.Run(c.reason, func(t *testing.T) {
			archives := collect(t, recorded(t, c.program, c.script), nil)
			text := strings.Join(archives, "\n")
			missing := slices.ContainsFunc(c.holds, func(part string) bool { return !strings.Contains(text, part) })
			if len(archives) != c.probes || missing || strings.Contains(text, c.lacks) {
				t.Errorf("want %d probes with %q and without %q, got:\n%s", c.probes, c.holds, c.lacks, text)
			}
		})
	}
}

func TestCallLeavesTheJournalOnlyOnceStored(t *testing.T) {
	journal := recorded(t, "cat", "echo hi | cat")
	counts := []int{len(collect(t, journal, errors.New("disk full"))), len(collect(t, journal, nil)), len(collect(t, journal, nil))}
	if want := []int{1, 1, 0}; !slices.Equal(counts, want) {
		t.Errorf("collected %v, want %v", counts, want)
	}
}
