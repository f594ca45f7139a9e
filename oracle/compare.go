// Package oracle decides whether a program does what a probe expects.
//
// An oracle is a probe that the original program, the reference, reproduces. A [Verifier] makes
// one by rerunning the reference many times, and loosens only what varies between those runs:
// a process ID becomes the mask {{digits}}, and the rest of its line stays exact.
//
//	verifier := oracle.Verifier{Pool: pool, Reference: sandbox.Executable("/usr/bin/cut")}
//	probes, err := verifier.Verify(ctx, probe.Draft{Probe: p})
//
// A [Replay] runs stored oracles on any program, the candidate:
//
//	report, err := oracle.Replay{Pool: pool, Program: candidate}.Run(ctx, entries)
//	for _, v := range report.Verdicts {
//		fmt.Print(v.Explain()) // nothing for a pass
//	}
//
// Both decide with [Compare], which returns a [Difference] for each part of an outcome that is
// not as expected. Package suite ties these steps to an evidence folder.
package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// A Part is a part of an outcome.
type Part string

// The parts. A terminal's screen counts as Stdout.
const (
	Exit      Part = "exit"
	Stdout    Part = "stdout"
	Stderr    Part = "stderr"
	Files     Part = "files"
	Order     Part = "order"     // of stdout and stderr in one pipe
	Stdin     Part = "stdin"     // where a file on stdin is left
	Processes Part = "processes" // that are left running
)

// Parts lists every Part.
var Parts = []Part{Exit, Stdout, Stderr, Files, Order, Stdin, Processes}

// A Difference is one way in which an outcome is not the expected one.
type Difference struct {
	Step      int // from 0
	Part      Part
	Name      string // the part, a screen's name, or a file's path
	Want, Got probe.Text
	Brief     bool // Want and Got are short descriptions rather than content
}

// Compare returns how the outcomes differ from those that p expects, with the
// probe's relaxations and those given. No difference means a pass.
func Compare(p *probe.Probe, got []probe.Outcome, ignore []probe.Relaxation) []Difference {
	c := comparison{probe: p, ignore: append(slices.Clone(ignore), p.Ignore...), vars: probe.Vars{}}
	for c.step = range p.Steps {
		want := &p.Steps[c.step].Want
		if c.step == len(got) {
			c.brief(Exit, string(Exit), string(want.Status), "not run")
			break
		}
		c.outcome(want, &got[c.step])
		if got[c.step].Status.Stopped() {
			break
		}
	}
	return c.differences
}

type comparison struct {
	probe       *probe.Probe // nil where only outcomes are compared
	ignore      []probe.Relaxation
	vars        probe.Vars
	step        int
	want        *probe.Outcome // of the step
	differences []Difference
}

func (c *comparison) ignores(r probe.Relaxation) bool { return slices.Contains(c.ignore, r) }

func (c *comparison) brief(part Part, name, want, got string) {
	c.differences = append(c.differences, Difference{c.step, part, name, probe.Text(want), probe.Text(got), true})
}

// text matches even what is ignored, since it may bind a value.
func (c *comparison) text(part Part, name string, want, got probe.Text, ignored bool) bool {
	unordered := slices.Contains(c.want.Unordered, name)
	if matches(want, got, unordered, c.vars) || ignored {
		return true
	}
	if unordered {
		want, got = sortLines(want), sortLines(got)
	}
	c.differences = append(c.differences, Difference{c.step, part, name, want, got, false})
	return false
}

// matches reports whether got is a text that want allows, with its lines in any order
// if unordered is set.
func matches(want, got probe.Text, unordered bool, vars probe.Vars) bool {
	if !unordered {
		return want.Match(got, vars)
	}
	wants, gots := strings.Split(string(want), "\n"), strings.Split(string(got), "\n")
	if len(wants) != len(gots) || (wants[len(wants)-1] == "") != (gots[len(gots)-1] == "") {
		return false
	}
	needed, masked := map[string]int{}, []probe.Text{}
	for _, line := range wants {
		if needed[line]++; needed[line] == 1 && probe.Text(line).Masked() {
			masked = append(masked, probe.Text(line))
		}
	}
	// A line goes to its equal, or else to the most particular masked line that is left.
	slices.SortStableFunc(masked, func(a, b probe.Text) int { return len(b) - len(a) })
	for _, line := range gots {
		if needed[line] == 0 {
			i := slices.IndexFunc(masked, func(m probe.Text) bool { return needed[string(m)] > 0 && m.Match(probe.Text(line), vars) })
			if i < 0 {
				return false
			}
			line = string(masked[i])
		}
		needed[line]--
	}
	return true
}

func sortLines(t probe.Text) probe.Text {
	return probe.Text(strings.Join(slices.Sorted(strings.Lines(string(t))), ""))
}

func isExit(s probe.Status) bool { return strings.HasPrefix(string(s), "exit ") }

func isFailure(s probe.Status) bool {
	return isExit(s) && s != probe.Exit(0)
}

func (c *comparison) outcome(want, got *probe.Outcome) {
	c.want = want
	before := len(c.differences)
	asGood := isFailure(want.Status) && isFailure(got.Status) && c.ignores(probe.IgnoreExitNumber) ||
		isExit(got.Status) && want.IsUnsteady(probe.PartExit)
	if got.Status.Stopped() || want.Status != got.Status && !asGood {
		c.brief(Exit, string(Exit), string(want.Status), string(got.Status))
	}
	if got.Status.Stopped() {
		return // what it wrote until then is a matter of timing
	}
	if want.Status == probe.CutOff {
		c.text(Stdout, string(Stdout), want.Stdout, cutLike(got.Stdout, want.Stdout), c.ignores(probe.IgnoreStdout))
		return
	}
	c.text(Stdout, string(Stdout), want.Stdout, got.Stdout, c.ignores(probe.IgnoreStdout))
	c.text(Stderr, string(Stderr), want.Stderr, got.Stderr,
		c.ignores(probe.IgnoreStderr) || c.ignores(probe.IgnoreStderrWording) && (want.Stderr == "") == (got.Stderr == ""))
	for i, screen := range want.Screens {
		name := probe.ScreenName(i, len(want.Screens))
		if len(got.Screens) < len(want.Screens) && i == len(got.Screens)-1 || len(got.Screens) == 0 {
			c.brief(Stdout, name, "waits for a key", "has ended")
			break
		}
		// Later screens would repeat the first difference.
		if !c.text(Stdout, name, screen, got.Screens[i], c.ignores(probe.IgnoreStdout)) {
			break
		}
	}
	// The merged text would repeat any other difference in the streams, and whatever
	// is ignored in them.
	relaxed := c.ignores(probe.IgnoreStdout) || c.ignores(probe.IgnoreStderr) || c.ignores(probe.IgnoreStderrWording)
	c.text(Order, "merged", want.Merged, got.Merged, relaxed || c.ignores(probe.IgnoreOrder) || len(c.differences) > before)
	c.files(want.Changes, got.Changes)
	if want.Unread != got.Unread && !c.ignores(probe.IgnoreUnread) && !want.IsUnsteady(probe.PartUnread) {
		c.brief(Stdin, string(Stdin), fmt.Sprintf("%d bytes left unread", want.Unread), strconv.Itoa(got.Unread))
	}
	if got.Running && !want.Running {
		c.brief(Processes, string(Processes), "none left running", "some")
	}
}

// cutLike returns as many lines of text as prefix has, or as many bytes if
// prefix ends inside a line.
func cutLike(text, prefix probe.Text) probe.Text {
	if !strings.HasSuffix(string(prefix), "\n") {
		return text[:min(len(text), len(prefix))]
	}
	lines := strings.SplitAfterN(string(text), "\n", strings.Count(string(prefix), "\n")+2)
	return probe.Text(strings.Join(lines[:min(len(lines), strings.Count(string(prefix), "\n"))], ""))
}
