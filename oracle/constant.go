package oracle

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// A Constant is what a program scores that does not look at its input. A suite on which
// that is high says little.
type Constant struct {
	Passes int    `json:"passes"`
	Answer string `json:"answer"` // such as: prints "{}\n"
}

// constants finds the best constant answer to a suite, one oracle at a time.
type constants struct {
	ignore  []probe.Relaxation
	nothing int            // oracles that a program passes by doing nothing
	counts  map[uint64]int // by a hash of the answer, for the oracles that only one answer passes
	common  map[uint64]probe.Outcome
	loose   []*probe.Probe // oracles that several answers pass
}

// Bounds on what is kept of a large suite.
const (
	mostLoose   = 5000
	mostAnswers = 8 // that are tried on the loose oracles
)

var answerSeed = maphash.MakeSeed()

func (c *constants) passes(p *probe.Probe, answer probe.Outcome) bool {
	answer.Merged = ""
	if slices.ContainsFunc(p.Steps, func(s probe.Step) bool { return s.Merge }) {
		answer.Merged = answer.Stdout + answer.Stderr
	}
	return len(Compare(p, slices.Repeat([]probe.Outcome{answer}, len(p.Steps)), c.ignore)) == 0
}

func (c *constants) add(p *probe.Probe) {
	if c.passes(p, probe.Outcome{Status: probe.Exit(0)}) {
		c.nothing++
	}
	want, ignore := p.Steps[0].Want, slices.Concat(c.ignore, p.Ignore)
	answer := probe.Outcome{Status: want.Status, Stdout: want.Stdout, Stderr: want.Stderr}
	if slices.Contains(ignore, probe.IgnoreStdout) {
		answer.Stdout = ""
	}
	if slices.Contains(ignore, probe.IgnoreStderr) {
		answer.Stderr = ""
	} else if slices.Contains(ignore, probe.IgnoreStderrWording) && answer.Stderr != "" {
		answer.Stderr = "error\n"
	}
	if slices.Contains(ignore, probe.IgnoreExitNumber) && isFailure(answer.Status) {
		answer.Status = probe.Exit(1)
	}
	loose := len(p.Ignore)+len(want.Unsteady) > 0 || (answer.Stdout + answer.Stderr).Masked()
	if loose && len(c.loose) < mostLoose {
		c.loose = append(c.loose, p)
	}
	if !c.passes(p, answer) {
		return
	}
	if c.counts == nil {
		c.counts, c.common = map[uint64]int{}, map[uint64]probe.Outcome{}
	}
	key := maphash.Comparable(answerSeed, [3]string{string(answer.Status), string(answer.Stdout), string(answer.Stderr)})
	if !loose {
		c.counts[key]++
	}
	if c.counts[key] == 2 || len(c.common) < mostAnswers {
		c.common[key] = answer
	}
}

func (c *constants) best() Constant {
	best := Constant{c.nothing, "does nothing"}
	keys := slices.SortedFunc(maps.Keys(c.common), func(a, b uint64) int {
		return cmp.Or(c.counts[b]-c.counts[a], cmp.Compare(describeAnswer(c.common[a]), describeAnswer(c.common[b])))
	})
	for _, key := range keys[:min(len(keys), mostAnswers)] {
		n := c.counts[key]
		for _, p := range c.loose {
			if c.passes(p, c.common[key]) {
				n++
			}
		}
		if n > best.Passes {
			best = Constant{n, describeAnswer(c.common[key])}
		}
	}
	return best
}

func describeAnswer(o probe.Outcome) string {
	text := "always ends with " + string(o.Status)
	if o.Stdout != "" {
		text = fmt.Sprintf("always prints %q", show.Excerpt(string(o.Stdout), 0, 30))
	} else if o.Stderr != "" {
		text += fmt.Sprintf(" and %q", show.Excerpt(string(o.Stderr), 0, 30))
	}
	return text
}
