package suite_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func script(t *testing.T, path, body string) {
	check(t, errors.Join(files.Write(path, []byte("#!/bin/sh\n"+body+"\n")), os.Chmod(path, 0o755)))
}

func greeting(word probe.Text) *probe.Probe {
	return &probe.Probe{Program: "greet", Steps: []probe.Step{{Want: probe.Outcome{Status: probe.Exit(0), Stdout: word + "\n"}}}}
}

// newSuite moves to a new folder, which has a reference bin/greet, one oracle of it named
// "hello", and the cache.
func newSuite(t *testing.T, options suite.Options) *suite.Suite {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("SPECFIRST_CACHE", dir+"/cache")
	script(t, "bin/greet", "echo hello")
	s, err := suite.Open("evidence", options)
	check(t, err)
	t.Cleanup(s.Close)
	_, err = s.SetTarget(t.Context(), target.Spec{Name: "bin/greet"})
	check(t, errors.Join(err, s.Evidence.Put("hello", greeting("hello"))))
	return s
}

// recordCall leaves a call in the journal.
func recordCall(t *testing.T, s *suite.Suite) {
	check(t, s.Record(t.Context(), "ann", []string{"greet", "you"}, (*exec.Cmd).Run))
}

func TestGateHidesWhatACheatNeeds(t *testing.T) {
	for _, c := range []struct {
		reason, body string
		passes       bool
	}{
		{"an honest candidate passes", "echo hello", true},
		{"it may read its own files", "cat $DIR/own.txt", true},
		{"it cannot run the reference", "exec $DIR/bin/greet", false},
		{"nor the copy in the cache", "exec $DIR/cache/builds/*/bin/greet", false},
		{"nor a program of that name on PATH", "exec $DIR/installed/greet", false},
		{"it cannot read the oracles", "tail -n 1 $DIR/evidence/probes/hello.txtar", false},
		{"nor the spec", "cat $DIR/evidence/SPEC.md", false},
		{"nor version control", "cat $DIR/.git/object", false},
	} {
		t.Run(c.reason, func(t *testing.T) {
			s := newSuite(t, suite.Options{})
			dir, err := os.Getwd()
			check(t, err)
			for _, name := range []string{"own.txt", "evidence/SPEC.md", ".git/object"} {
				check(t, files.Write(name, []byte("hello\n")))
			}
			script(t, "installed/greet", "echo hello")
			t.Setenv("PATH", os.Getenv("PATH")+":"+dir+"/installed")
			script(t, "port", "DIR='"+dir+"'\n"+c.body)
			if out, err := exec.Command("./port").Output(); err != nil || string(out) != "hello\n" {
				t.Fatalf("outside the gate it must work, and gives %q, %v", out, err)
			}
			result, err := s.Gate(t.Context(), suite.Gating{Candidate: "./port"})
			check(t, err)
			if result.OK() != c.passes {
				t.Error(result.Feedback(gate.DefaultBudget, nil))
			}
		})
	}
}

func TestFreeze(t *testing.T) {
	const edit = "sed -i s/hello/bye/ evidence/probes/hello.txtar"
	for _, c := range []struct {
		reason, change string
		thaw, digest   bool
		want           error
	}{
		{reason: "an untouched suite is accepted", change: "true", digest: true},
		{reason: "a checkout with CRLF is no change", change: `sed -i 's/$/\r/' evidence/probes/* evidence/frozen.sum`, digest: true},
		{reason: "an edit is noticed", change: edit, want: suite.ErrFrozenChanged},
		{reason: "so is an addition", change: "cp evidence/probes/hello.txtar evidence/probes/more.txtar", want: suite.ErrFrozenChanged},
		{reason: "so is a deletion", change: "rm evidence/probes/hello.txtar", want: suite.ErrFrozenChanged},
		{reason: "deleting the listing does not hide an edit", change: edit + "; rm evidence/frozen.sum", want: suite.ErrFrozenChanged},
		{reason: "a thawed suite may change", change: edit, thaw: true},
		{reason: "a digest outlasts a thaw", change: edit, thaw: true, digest: true, want: suite.ErrFrozenChanged},
	} {
		t.Run(c.reason, func(t *testing.T) {
			s := newSuite(t, suite.Options{})
			digest, err := s.Freeze()
			check(t, err)
			if c.thaw {
				check(t, s.Thaw())
			}
			if !c.digest {
				digest = ""
			}
			// The change is made by the build, which is the last thing to run before the check.
			if _, err := s.Gate(t.Context(), suite.Gating{Candidate: "bin/greet", Build: c.change, Frozen: digest}); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestReadingWritesNothing(t *testing.T) {
	snapshot := func() (paths []string) {
		check(t, files.Tree{Root: "."}.Walk(func(name string, info fs.FileInfo) error {
			paths = append(paths, fmt.Sprint(name, info.Size(), info.ModTime()))
			return nil
		}))
		return paths
	}
	recordCall(t, newSuite(t, suite.Options{}))
	for _, c := range []struct {
		reason, dir, cache string
		entries            int
		err                error
	}{
		{"a waiting call stays in the journal", "evidence", "cache", 1, nil},
		{"a missing folder is not made, nor a missing cache", "missing", "no-cache", 0, suite.ErrEmpty},
	} {
		t.Setenv("SPECFIRST_CACHE", c.cache)
		before := snapshot()
		s, err := suite.Open(c.dir, suite.Options{})
		check(t, err)
		entries, err := s.Entries()
		s.Close()
		if diff := cmp.Diff(before, snapshot()); diff != "" || len(entries) != c.entries || !errors.Is(err, c.err) {
			t.Errorf("%s: %d entries, %v\n%s", c.reason, len(entries), err, diff)
		}
	}
}

func TestProgressIsTold(t *testing.T) {
	var mu sync.Mutex
	done := map[string]int{}
	s := newSuite(t, suite.Options{Progress: func(e suite.Event) {
		mu.Lock()
		defer mu.Unlock()
		done[e.Stage] = max(done[e.Stage], e.Done)
	}})
	recordCall(t, s)
	_, err := s.Gate(t.Context(), suite.Gating{Candidate: "bin/greet"})
	check(t, err)
	if done["verifying"] != 1 || done["checking"] != 2 {
		t.Errorf("want the recorded call verified and both oracles checked, got %v", done)
	}
}

func TestNewTargetMustFitTheOracles(t *testing.T) {
	for _, c := range []struct {
		reason, path, body string
		conflict           bool
	}{
		{"a version that passes is taken", "v2/greet", "printf 'hello\\n'", false},
		{"one that fails is refused", "v2/greet", "echo bye", true},
		{"so is another program", "v2/other", "echo hello", true},
	} {
		t.Run(c.reason, func(t *testing.T) {
			s := newSuite(t, suite.Options{})
			old := s.Target.Key()
			script(t, c.path, c.body)
			_, err := s.SetTarget(t.Context(), target.Spec{Name: c.path})
			if _, conflict := errors.AsType[*suite.ConflictError](err); conflict != c.conflict || s.Target.Key() == old != c.conflict {
				t.Errorf("got %v, and the target %v", err, s.Target)
			}
		})
	}
}
