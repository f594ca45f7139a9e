package oracle

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
)

// A Gap is a kind of thing that a pass does not vouch for.
type Gap string

// The gaps.
const (
	Quarantined Gap = "quarantined" // the probe is not run at all
	HeldOut     Gap = "held_out"    // the oracle is kept for a final score
	Unsteady    Gap = "unsteady"    // the reference itself varies a part, beyond any mask
	Masked      Gap = "masked"      // a value is checked only by its form
	Unordered   Gap = "unordered"   // lines may come in any order
	Private     Gap = "private"     // the content of a file is the program's own affair
	Background  Gap = "background"  // the reference leaves a process running
	Relaxed     Gap = "relaxed"     // the user ignores a part
	Accepted    Gap = "accepted"    // the candidate differs, and the user means it to
	Format1     Gap = "format_1"    // see [probe.Probe.Format1]
)

// gapWords follow the number of probes that have each gap.
var gapWords = []struct {
	gap   Gap
	words string
}{
	{Quarantined, "quarantined"}, {HeldOut, "held out"}, {Unsteady, "with a part that the reference varies"},
	{Masked, "with masked values"}, {Unordered, "with lines in any order"}, {Private, "with private files"},
	{Background, "with a process left running"}, {Relaxed, "with relaxed parts"}, {Accepted, "with an accepted difference"},
	{Format1, "in format 1, which has no file times, links or dates (\"specfirst update\" adds them)"},
}

// Gaps returns what an oracle leaves unchecked, with its own relaxations and those given.
func Gaps(p *probe.Probe, ignore []probe.Relaxation) (gaps []Gap) {
	has := map[Gap]bool{Private: len(p.Private) > 0, Relaxed: len(ignore)+len(p.Ignore) > 0, Format1: p.Format1}
	for i := range p.Steps {
		want := &p.Steps[i].Want
		masked := slices.ContainsFunc(want.Texts(), (*probe.Text).Masked) ||
			slices.ContainsFunc(want.Changes, func(f probe.File) bool { return probe.Text(f.Path).Masked() })
		has[Unsteady] = has[Unsteady] || len(want.Unsteady) > 0
		has[Masked] = has[Masked] || masked && len(want.Unsteady) == 0
		has[Unordered] = has[Unordered] || len(want.Unordered) > 0
		has[Background] = has[Background] || want.Running
	}
	for _, known := range gapWords {
		if has[known.gap] {
			gaps = append(gaps, known.gap)
		}
	}
	return gaps
}

// DescribeGaps says in one line what stays unchecked, given how many probes have each gap.
func DescribeGaps(counts map[Gap]int) string {
	text := "any call that was not probed"
	var parts []string
	for _, known := range gapWords {
		if n := counts[known.gap]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, known.words))
		}
	}
	if len(parts) > 0 {
		text += "; of the probes, " + strings.Join(parts, ", ")
	}
	return text
}

// Continues reports whether the oracle longer makes the calls of shorter, in their order,
// and checks no less of each. Then shorter adds nothing to a suite that has longer.
func Continues(longer, shorter *probe.Probe) bool {
	if slices.ContainsFunc(longer.Private, func(root string) bool { return !slices.Contains(shorter.Private, root) }) ||
		len(longer.Ignore) > 0 || longer.Format1 && !shorter.Format1 || len(longer.Steps) < len(shorter.Steps) {
		return false
	}
	text := func(steps []probe.Step) string {
		steps = slices.Clone(steps)
		for i := range steps {
			steps[i].Clock = time.Time{}
		}
		return string(probe.Format(&probe.Probe{Steps: steps}))
	}
	return text(longer.Steps[:len(shorter.Steps)]) == text(shorter.Steps)
}
