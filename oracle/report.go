package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// A Report is the result of a replay.
type Report struct {
	Passed   int `json:"passed"`
	Failed   int `json:"failed"`
	Accepted int `json:"accepted"` // of those that passed: they differ, and that is meant
	// NoLongerDiffer lists the oracles whose acceptance is needless.
	NoLongerDiffer []string `json:"no_longer_differ"`
	Quarantined    int      `json:"quarantined"`
	NotRun         int      `json:"not_run"`
	DoNothing      int      `json:"do_nothing_passes"` // what a program that only exits with 0 would pass
	// Constant is the best score of a program that gives one answer to every call.
	Constant   Constant     `json:"best_constant"`
	Private    int          `json:"private"`    // oracles with files whose content is not compared
	Mismatches map[Part]int `json:"mismatches"` // oracles that differ in each part
	// Relaxed counts the oracles that ran with each relaxation.
	Relaxed map[probe.Relaxation]int `json:"relaxed"`
	// Unchecked counts the probes that have each kind of gap.
	Unchecked map[Gap]int `json:"unchecked"`
	Verdicts  []*Verdict  `json:"-"` // in the order of the entries
}

// NewReport returns a report in which nothing has run yet.
func NewReport() *Report {
	r := &Report{NoLongerDiffer: []string{}, Mismatches: map[Part]int{}, Relaxed: map[probe.Relaxation]int{}, Unchecked: map[Gap]int{}}
	for _, part := range Parts {
		r.Mismatches[part] = 0
	}
	return r
}

// OK reports whether every oracle ran and passed.
func (r *Report) OK() bool { return r.Passed > 0 && r.Failed == 0 && r.NotRun == 0 }

// Score returns the share of the oracles that passed.
func (r *Report) Score() float64 {
	return float64(r.Passed) / float64(max(1, r.Passed+r.Failed+r.NotRun))
}

// FormatScore returns a score with three decimals. Only a full score is "1.000".
func FormatScore(score float64) string {
	if score < 1 {
		score = min(score, 0.999)
	}
	return fmt.Sprintf("%.3f", score)
}

func (r *Report) count(v *Verdict, p *probe.Probe, ignore []probe.Relaxation) {
	for _, relaxation := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(ignore, p.Ignore)))) {
		r.Relaxed[relaxation]++
	}
	for _, gap := range Gaps(p, ignore) {
		r.Unchecked[gap]++
	}
	r.Private = r.Unchecked[Private]
	if v.Accepted {
		r.Accepted++
		r.Unchecked[Accepted]++
	}
	if v.Passed() {
		r.Passed++
		return
	}
	r.Failed++
	for _, part := range v.Parts() {
		r.Mismatches[part]++
	}
}

// Summary returns the counts in a few lines, with all that stayed unchecked.
func (r *Report) Summary() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d passed, %d failed, %d quarantined", r.Passed, r.Failed, r.Quarantined)
	if r.Accepted > 0 {
		fmt.Fprintf(&b, ", %d of the passes by an accepted difference", r.Accepted)
	}
	if r.NotRun > 0 {
		fmt.Fprintf(&b, ", %d not run", r.NotRun)
	}
	if r.Failed > 0 {
		fmt.Fprintf(&b, "\nwrong: exit %d, stdout %d, stderr %d, files %d", r.Mismatches[Exit], r.Mismatches[Stdout], r.Mismatches[Stderr], r.Mismatches[Files])
		for _, part := range []Part{Order, Stdin, Processes} {
			if r.Mismatches[part] > 0 {
				fmt.Fprintf(&b, ", %s %d", part, r.Mismatches[part])
			}
		}
	}
	for _, relaxation := range probe.Relaxations {
		if n := r.Relaxed[relaxation]; n > 0 {
			fmt.Fprintf(&b, "\nrelaxed: ignoring %s in %d of %d", relaxation, n, r.Passed+r.Failed)
		}
	}
	if n := len(r.NoLongerDiffer); n > 0 {
		const shown = 5
		fmt.Fprintf(&b, "\naccepted, but no longer different: %d (%s); delete their lines in accepted.txt", n, strings.Join(r.NoLongerDiffer[:min(n, shown)], ", "))
	}
	return b.String() + "\nunchecked: " + DescribeGaps(r.Unchecked) + "\n"
}
