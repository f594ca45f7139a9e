// Package gate gives a repair loop its verdict, and feedback that it can act on.
//
// A [Gate] replays the oracles on a candidate, and groups the failures by their likely cause.
// Keep one Gate for the whole loop: its [History] tells a fix from a regression.
//
//	g := gate.Gate{Replay: oracle.Replay{Pool: pool, Program: candidate}}
//	result, err := g.Run(ctx, entries)
//	if !result.OK() {
//		fmt.Print(result.Feedback(gate.DefaultBudget, nil))
//	}
//
// A result may neither pass nor fail, when the suite is too weak to prove anything. [Split]
// sets a share of the oracles aside, to score a candidate on some that no feedback has shown.
//
// A Gate uses the sandboxes that it is given. The gate of package suite also hides the oracles
// and the reference from the candidate, so prefer that for one that an agent wrote.
package gate

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
)

// A History says, by ID, whether each oracle passed when it last ran.
type History map[string]bool

// A Gate checks one candidate.
type Gate struct {
	Replay   oracle.Replay
	History  History // of the last run; Run brings it up to date
	FailFast bool
	// Flags, if set, is called when there are failures to group.
	Flags func() Flags
}

// A Result is a gate's verdict.
type Result struct {
	*oracle.Report
	Score      float64 `json:"score"` // passed, of all oracles
	BuildError string  `json:"build_error,omitempty"`
	Stopped    string  `json:"stopped,omitempty"` // why not every oracle ran
	// Undecided says why there is no verdict though nothing failed, and what to do next.
	Undecided string     `json:"undecided,omitempty"`
	Fixed     []string   `json:"fixed"` // since the last run
	Broke     []string   `json:"broke"`
	Clusters  []*Cluster `json:"clusters"`
	Hunt      *Hunt      `json:"hunt,omitempty"`
	HeldOut   *HeldOut   `json:"held_out,omitempty"`
	Candidate *Candidate `json:"candidate,omitempty"` // nil without its source
	// Moved says that the failures are not the very same as last time.
	Moved bool `json:"-"`
}

// A Candidate is how much of the candidate's own code the oracles execute. The rest is
// unchecked, whatever the verdict.
type Candidate struct {
	Percent    float64     `json:"percent"`
	Executed   int         `json:"executed_lines"`
	Executable int         `json:"executable_lines"`
	Unreached  []Unreached `json:"unreached"` // the longest first
}

// An Unreached is a function that no oracle calls, or a branch of one that none takes.
type Unreached struct {
	Position string `json:"position"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Lines    int    `json:"lines"` // that are executable
	Function string `json:"function"`
	Whole    bool   `json:"whole_function"`
}

// A Hunt is a search for differences that no oracle showed.
type Hunt struct {
	Runs     int      `json:"runs"`              // of inputs that the evidence does not have
	Steered  bool     `json:"steered"`           // by the candidate's own code
	Accepted int      `json:"accepted"`          // inputs that differ in a way that is accepted elsewhere
	Skipped  string   `json:"skipped,omitempty"` // why it did not run
	Found    []string `json:"found"`             // IDs of the new oracles
	// Unstored are the confirmed differences that could not become oracles.
	Unstored []Unstored `json:"unstored"`
}

// An Unstored is a difference that fails the gate, though no oracle holds it.
type Unstored struct {
	Reason  string `json:"reason"`
	Command string `json:"command,omitempty"` // empty if it must not be shown
	Cause   string `json:"cause,omitempty"`
}

// HeldOut is about the oracles that are kept from all feedback.
type HeldOut struct {
	Oracles int      `json:"oracles"`
	Score   *float64 `json:"score"` // nil until they are scored
	Gap     *float64 `json:"gap"`   // the visible score less this one
}

// Fails reports whether the candidate is known to differ from the reference.
func (r *Result) Fails() bool {
	return r.BuildError != "" || !r.Report.OK() || r.HeldOut != nil && r.HeldOut.Score != nil && *r.HeldOut.Score < 1 ||
		r.Hunt != nil && len(r.Hunt.Found)+len(r.Hunt.Unstored) > 0
}

// OK reports whether the candidate passes. One that neither passes nor fails has a
// reason in [Result.Undecided].
func (r *Result) OK() bool { return !r.Fails() && r.Undecided == "" }

// undecided returns why a pass of this suite would prove nothing, or "".
func undecided(r *oracle.Report) string {
	switch {
	case !r.OK():
	case r.Quarantined > r.Passed:
		return fmt.Sprintf("%d of the %d probes are quarantined, so most of what was probed is not checked. "+
			`See why with "specfirst list --quarantined", and record those calls again or delete them`, r.Quarantined, r.Quarantined+r.Passed)
	case r.DoNothing == r.Passed:
		return `a program that does nothing passes too. Add probes that have an effect, with "specfirst explore" or "specfirst record", or ignore less`
	}
	return ""
}

// BuildFailed returns the result for a candidate that could not be built.
func BuildFailed(output string, entries []probe.Entry) *Result {
	report := oracle.NewReport()
	report.NotRun = len(probe.Oracles(entries))
	return &Result{Report: report, BuildError: output, Fixed: []string{}, Broke: []string{}, Clusters: []*Cluster{}}
}

// IsHeldOut is true of about the given share of IDs, on every run and machine alike.
func IsHeldOut(id string, share float64) bool {
	sum := sha256.Sum256([]byte("held out " + id))
	return float64(binary.BigEndian.Uint32(sum[:])) < share*(1<<32)
}

// Split keeps the held-out oracles apart.
func Split(entries []probe.Entry, share float64) (visible, heldOut []probe.Entry) {
	for _, e := range entries {
		if !e.Quarantined && IsHeldOut(e.ID, share) {
			heldOut = append(heldOut, e)
		} else {
			visible = append(visible, e)
		}
	}
	return visible, heldOut
}

// Run runs the oracles, those that failed last time first.
func (g *Gate) Run(ctx context.Context, entries []probe.Entry) (*Result, error) {
	const mostHangs = 30
	order := func(e probe.Entry) int {
		if passed, ran := g.History[e.ID]; !ran {
			return 1
		} else if passed {
			return 2
		}
		return 0
	}
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b probe.Entry) int { return order(a) - order(b) })

	r := &Result{Fixed: []string{}, Broke: []string{}}
	replay, ran, hangs := g.Replay, 0, 0
	replay.Impatient = true
	replay.Each = func(v *oracle.Verdict) bool {
		ran++
		if v.TimedOut() {
			hangs++
		}
		switch {
		case hangs == ran && hangs >= max(4, replay.Pool.Workers()), hangs == mostHangs:
			r.Stopped = "the candidate keeps hanging"
		case g.FailFast && !v.Passed():
			r.Stopped = "it stopped at the first failure"
		}
		return (g.Replay.Each == nil || g.Replay.Each(v)) && r.Stopped == ""
	}
	var err error
	if r.Report, err = replay.Run(ctx, entries); err != nil {
		return nil, err
	}
	history := History{}
	maps.Copy(history, g.History)
	for _, v := range r.Verdicts {
		if passed, ran := g.History[v.ID]; ran && passed && !v.Passed() {
			r.Broke = append(r.Broke, v.ID)
		} else if ran && !passed && v.Passed() {
			r.Fixed = append(r.Fixed, v.ID)
		}
		history[v.ID] = v.Passed()
	}
	g.History = history
	var flags Flags
	if g.Flags != nil && r.Failed > 0 {
		flags = g.Flags()
	}
	r.Score, r.Clusters, r.Undecided = r.Report.Score(), flags.cluster(r.Verdicts, r.Broke), undecided(r.Report)
	return r, nil
}
