package oracle_test

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
)

func expecting(outcomes ...probe.Outcome) *probe.Probe {
	p := &probe.Probe{Program: "tool"}
	for _, o := range outcomes {
		p.Steps = append(p.Steps, probe.Step{Want: o})
	}
	return p
}

func printing(stdout probe.Text) probe.Outcome {
	return probe.Outcome{Status: probe.Exit(0), Stdout: stdout}
}

func failing(code int, stderr probe.Text) probe.Outcome {
	return probe.Outcome{Status: probe.Exit(code), Stderr: stderr}
}

func writing(path string, mode fs.FileMode) probe.Outcome {
	return probe.Outcome{Status: probe.Exit(0), Changes: []probe.File{{Path: path, Kind: probe.Plain, Mode: mode, Data: "x"}}}
}

func TestCompare(t *testing.T) {
	with := func(o probe.Outcome, change func(*probe.Outcome)) probe.Outcome {
		change(&o)
		return o
	}
	quiet, file := printing(""), writing("work/f", 0o644)
	unordered := with(printing("a\nb\n"), func(o *probe.Outcome) { o.Unordered = []string{"stdout"} })
	anyExit := with(quiet, func(o *probe.Outcome) { o.Unsteady = []probe.Unsteady{{Part: probe.PartExit}} })
	running := with(quiet, func(o *probe.Outcome) { o.Running = true })
	dated := with(writing("work/f", 0o644), func(o *probe.Outcome) { o.Changes[0].Modified = "2001-01-01T00:00:00Z" })
	merged := func(text probe.Text) probe.Outcome { return with(quiet, func(o *probe.Outcome) { o.Merged = text }) }
	hung := probe.Outcome{Status: probe.TimedOut, Stdout: "half"}
	for _, c := range []struct {
		reason    string
		want, got probe.Outcome
		ignore    probe.Relaxation
		parts     []oracle.Part
	}{
		{"equal outcomes pass", printing("a\n"), printing("a\n"), "", nil},
		{"a final newline counts", printing("a\n"), printing("a"), "", []oracle.Part{oracle.Stdout}},
		{"each part is reported by itself", printing("a\n"), failing(1, "no\n"), "", []oracle.Part{oracle.Exit, oracle.Stdout, oracle.Stderr}},
		{"a mask allows its kind", printing("pid {{digits}}\n"), printing("pid 7\n"), "", nil},
		{"a mask allows no other kind", printing("pid {{digits}}\n"), printing("pid x\n"), "", []oracle.Part{oracle.Stdout}},
		{"unordered lines may swap", unordered, printing("b\na\n"), "", nil},
		{"unordered lines are still counted", unordered, printing("a\na\n"), "", []oracle.Part{oracle.Stdout}},
		{"the exit code may be relaxed", failing(1, ""), failing(2, ""), probe.IgnoreExitNumber, nil},
		{"a relaxed exit code still tells success from failure", failing(1, ""), quiet, probe.IgnoreExitNumber, []oracle.Part{oracle.Exit}},
		{"wording may be relaxed", failing(1, "a"), failing(1, "b"), probe.IgnoreStderrWording, nil},
		{"relaxed wording still needs a message", failing(1, "a"), failing(1, ""), probe.IgnoreStderrWording, []oracle.Part{oracle.Stderr}},
		{"an unsteady exit allows any code", anyExit, failing(3, ""), "", nil},
		{"an unsteady exit allows no crash", anyExit, probe.Outcome{Status: probe.Signal("SIGSEGV")}, "", []oracle.Part{oracle.Exit}},
		{"what a hung program wrote is a matter of timing", printing("a\n"), hung, "", []oracle.Part{oracle.Exit}},
		{"a hang never passes", hung, hung, "", []oracle.Part{oracle.Exit}},
		{"a file must be written", file, quiet, "", []oracle.Part{oracle.Files}},
		{"no other file may be written", quiet, file, "", []oracle.Part{oracle.Files}},
		{"a file's mode counts", file, writing("work/f", 0o600), "", []oracle.Part{oracle.Files}},
		{"a file's time counts", dated, file, "", []oracle.Part{oracle.Files}},
		{"times may be relaxed", dated, file, probe.IgnoreTimes, nil},
		{"a file's name may have a mask", writing("work/t{{digits}}", 0o644), writing("work/t42", 0o644), "", nil},
		{"the order of the streams counts", merged("a\nb\n"), merged("b\na\n"), "", []oracle.Part{oracle.Order}},
		{"relaxing a stream relaxes the order", merged("a\nb\n"), merged("b\na\n"), probe.IgnoreStderr, nil},
		{"unread input counts", with(quiet, func(o *probe.Outcome) { o.Unread = 3 }), quiet, "", []oracle.Part{oracle.Stdin}},
		{"no process may be left", quiet, running, "", []oracle.Part{oracle.Processes}},
		{"a process that the reference leaves is not required", running, quiet, "", nil},
	} {
		t.Run(c.reason, func(t *testing.T) {
			var parts []oracle.Part
			for _, d := range oracle.Compare(expecting(c.want), []probe.Outcome{c.got}, []probe.Relaxation{c.ignore}) {
				parts = append(parts, d.Part)
			}
			if diff := cmp.Diff(c.parts, parts); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCompareAcrossSteps(t *testing.T) {
	p := expecting(printing("made {{hex 4 as v1}}\n"), printing("found {{v1}}\n"))
	for _, c := range []struct {
		reason string
		got    []probe.Outcome
		steps  []int
	}{
		{"a bound value comes back", []probe.Outcome{printing("made 00ff\n"), printing("found 00ff\n")}, nil},
		{"another value of the same form will not do", []probe.Outcome{printing("made 00ff\n"), printing("found 1234\n")}, []int{1}},
		{"a step that did not run fails", []probe.Outcome{printing("made 00ff\n")}, []int{1}},
		{"nothing is compared after a hang", []probe.Outcome{{Status: probe.TimedOut}}, []int{0}},
	} {
		var steps []int
		for _, d := range oracle.Compare(p, c.got, nil) {
			steps = append(steps, d.Step)
		}
		if !slices.Equal(steps, c.steps) {
			t.Errorf("%s: steps %v differ, want %v", c.reason, steps, c.steps)
		}
	}
}
