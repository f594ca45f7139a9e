// Package oracle decides whether a program does what a probe expects.
//
// A [Verifier] turns a recorded probe into an oracle by rerunning the
// reference. [Replay] runs oracles on any program. Both use [Compare].
package oracle

import (
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// A Part is a part of an outcome.
type Part string

// The parts. A terminal's screen counts as Stdout.
const (
	Exit   Part = "exit"
	Stdout Part = "stdout"
	Stderr Part = "stderr"
	Files  Part = "files"
)

// Parts lists every Part.
var Parts = []Part{Exit, Stdout, Stderr, Files}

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
	c := comparison{ignore: append(slices.Clone(ignore), p.Ignore...), vars: probe.Vars{}}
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
	ignore      []probe.Relaxation
	vars        probe.Vars
	step        int
	differences []Difference
}

func (c *comparison) ignores(r probe.Relaxation) bool { return slices.Contains(c.ignore, r) }

func (c *comparison) brief(part Part, name, want, got string) {
	c.differences = append(c.differences, Difference{c.step, part, name, probe.Text(want), probe.Text(got), true})
}

// text matches even what is ignored, since it may bind a value.
func (c *comparison) text(part Part, name string, want, got probe.Text, ignored bool) bool {
	if want.Match(got, c.vars) || ignored {
		return true
	}
	c.differences = append(c.differences, Difference{c.step, part, name, want, got, false})
	return false
}

func isFailure(s probe.Status) bool {
	return strings.HasPrefix(string(s), "exit ") && s != probe.Exit(0)
}

func (c *comparison) outcome(want, got *probe.Outcome) {
	bothFail := isFailure(want.Status) && isFailure(got.Status) && c.ignores(probe.IgnoreExitNumber)
	if got.Status.Stopped() || want.Status != got.Status && !bothFail {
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
	c.files(want.Changes, got.Changes)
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

const unchanged = "no change"

func (c *comparison) files(want, got []probe.File) {
	ignored := c.ignores(probe.IgnoreFiles)
	claimed := map[string]bool{}
	for _, w := range want {
		claimed[w.Path] = !probe.Text(w.Path).Masked()
	}
	for _, w := range want {
		g, ok := probe.FindFile(got, w.Path)
		if name := probe.Text(w.Path); name.Masked() {
			i := slices.IndexFunc(got, func(f probe.File) bool { return !claimed[f.Path] && name.Match(probe.Text(f.Path), c.vars) })
			if ok = i >= 0; ok {
				g, claimed[got[i].Path] = got[i], true
			}
		}
		switch {
		case ok && g.Kind == w.Kind && g.Mode == w.Mode:
			c.text(Files, w.Path, w.Data, g.Data, ignored)
		case ignored:
		case ok:
			c.brief(Files, w.Path, describe(w), describe(g))
		default:
			c.brief(Files, w.Path, describe(w), unchanged)
		}
	}
	for _, g := range got {
		if !claimed[g.Path] && !ignored {
			c.brief(Files, g.Path, unchanged, describe(g))
		}
	}
}
