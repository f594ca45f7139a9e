package hunt_test

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
)

// tool returns a script whose flag --loud, which no oracle has, runs the given command.
func tool(loud string) []byte {
	return []byte(`#!/bin/sh
case $1 in
-h | --help) printf 'Usage: tool [OPTIONS]\n\nOptions:\n  --loud  shout\n' ;;
--loud) ` + loud + ` ;;
*) echo hello ;;
esac
`)
}

// A hunt is tested through the suite's gate, which is how every user starts one.
func TestHunt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("programs run on Linux only")
	}
	for _, c := range []struct {
		reason, reference, candidate string
		gating                       suite.Gating
		finds                        bool
	}{
		{"an equal candidate passes", "echo HELLO", "echo HELLO", suite.Gating{}, false},
		{"the reference's own noise is no difference", "od -An -N8 -tu8 /dev/urandom | tr -d ' '", "echo 1", suite.Gating{}, false},
		{"a difference becomes an oracle", "echo HELLO", "echo hi", suite.Gating{}, true},
		{"no new oracle falls in the held-out share", "echo HELLO", "echo hi", suite.Gating{HoldOut: 0.8}, true},
	} {
		t.Run(c.reason, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			t.Chdir(t.TempDir())
			t.Setenv("SPECFIRST_CACHE", t.TempDir())
			check(errors.Join(os.WriteFile("tool", tool(c.reference), 0o755), os.WriteFile("port", tool(c.candidate), 0o755)))
			s, err := suite.Open("evidence", suite.Options{})
			check(err)
			defer s.Close()
			_, err = s.SetTarget(t.Context(), target.Spec{Name: "./tool"})
			check(err)
			id := "hello"
			for gate.IsHeldOut(id, c.gating.HoldOut) {
				id += "o"
			}
			check(s.Evidence.Put(id, &probe.Probe{Program: "tool", Steps: []probe.Step{{Want: probe.Outcome{Status: probe.Exit(0), Stdout: "hello\n"}}}}))
			_, err = s.Freeze()
			check(err)

			// A hunt's limit is time, so a busy machine needs a longer one for as many runs.
			const enoughRuns = 30
			var result *gate.Result
			c.gating.Candidate, c.gating.Seed = "./port", 1
			for c.gating.Hunt = 400 * time.Millisecond; c.gating.Hunt < 20*time.Second; c.gating.Hunt *= 2 {
				result, err = s.Gate(t.Context(), c.gating)
				if check(err); result.Fails() || !c.finds && result.Hunt.Runs >= enoughRuns {
					break
				}
			}
			if len(result.Hunt.Found) > 0 != c.finds || result.Fails() != c.finds || result.Hunt.Runs == 0 {
				t.Fatal(result.Feedback(gate.DefaultBudget, nil))
			}
			for _, id := range result.Hunt.Found {
				p, err := s.Evidence.Oracle(id)
				check(err)
				if command := p.Command(); !strings.Contains(command, "--loud") || gate.IsHeldOut(id, c.gating.HoldOut) {
					t.Errorf("the new oracle %s is: %s", id, command)
				}
			}
			// The additions keep the suite frozen, and the reference passes them.
			again, err := s.Gate(t.Context(), suite.Gating{Candidate: "./tool"})
			check(err)
			if !again.OK() || again.Passed != 1+len(result.Hunt.Found) {
				t.Error(again.Feedback(gate.DefaultBudget, nil))
			}
		})
	}
}
