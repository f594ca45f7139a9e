package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// Unrecorded are the parts of an outcome that a recording does not hold.
var Unrecorded = []probe.Relaxation{probe.IgnoreTimes, probe.IgnoreOrder, probe.IgnoreUnread}

// withoutOutcomes returns a copy of a recorded probe that expects nothing, and the
// recorded outcomes, which are nil if it has none.
func withoutOutcomes(p *probe.Probe) (*probe.Probe, []probe.Outcome) {
	p = p.Clone()
	var recorded []probe.Outcome
	for i := range p.Steps {
		if p.Steps[0].Want.Status != "" || recorded != nil {
			recorded = append(recorded, p.Steps[i].Want)
		}
		p.Steps[i].Want = probe.Outcome{}
	}
	return p, recorded
}

// disagreement checks learned outcomes against the recorded ones, which may be nil.
func disagreement(wants, recorded []probe.Outcome) *flaw {
	c := comparison{vars: probe.Vars{}, ignore: Unrecorded}
	for c.step = range min(len(wants), len(recorded)) {
		want, got := wants[c.step].Clone(), recorded[c.step].Clone()
		// Where $TMPDIR is not set, a recording cannot tell it from /tmp.
		for _, t := range slices.Concat(want.Texts(), got.Texts()) {
			*t = probe.Text(strings.ReplaceAll(string(*t), "{{tmp}}", "/tmp"))
		}
		if got.Status == probe.CutOff {
			// How far the program got before its reader left was a matter of timing.
			want, got = sharedStart(want, got)
		}
		want.Screens = want.Screens[max(0, len(want.Screens)-1):] // a recording has only the last
		want.Changes, got.Changes = recordedChanges(want.Changes, got.Changes)
		want.Running = true
		if c.outcome(&want, &got); len(c.differences) == 0 {
			continue
		}
		d := c.differences[0]
		what := d.Name + " differs from the recording"
		if d.Part == Exit {
			what = fmt.Sprintf("%s, but the recording has %s", d.Want, d.Got)
		} else if !d.Brief {
			_, _, line := d.firstLines()
			what += fmt.Sprintf(" at line %d", line)
		}
		return &flaw{c.step, NotReproduced + ": in the sandbox, " + what}
	}
	return nil
}

// sharedStart returns two outcomes with only the lines of stdout that both have.
func sharedStart(want, got probe.Outcome) (probe.Outcome, probe.Outcome) {
	n := min(strings.Count(string(want.Stdout), "\n"), strings.Count(string(got.Stdout), "\n"))
	start := probe.Text(strings.Repeat("\n", n))
	if len(want.Unordered)+len(want.Unsteady) > 0 {
		start = ""
	} else if n == 0 && !want.Stdout.Masked() {
		start = probe.Text(strings.Repeat(" ", min(len(want.Stdout), len(got.Stdout))))
	}
	return probe.Outcome{Status: probe.Exit(0), Stdout: cutLike(want.Stdout, start)},
		probe.Outcome{Status: probe.Exit(0), Stdout: cutLike(got.Stdout, start)}
}

// recordedChanges leaves out of the learned changes those that a recording would not
// have: to the user's own files, and to times alone. It also has no hard links.
func recordedChanges(learned, recorded []probe.File) (want, got []probe.File) {
	got = slices.DeleteFunc(slices.Clone(recorded), func(f probe.File) bool {
		other, _ := probe.FindFile(learned, f.Path)
		return other.Kind == probe.HardLink
	})
	return slices.DeleteFunc(learned, func(f probe.File) bool {
		_, seen := probe.FindFile(got, f.Path)
		area, _, _ := strings.Cut(f.Path, "/")
		if probe.Text(f.Path).Masked() {
			seen = slices.ContainsFunc(got, func(g probe.File) bool { return files.Within(g.Path, area) })
		}
		ambient := area == "home" || area == "tmp" || area == probe.Shared || strings.HasPrefix(f.Path, "work/.")
		return !seen && (ambient || f.Minor || f.Kind == probe.HardLink)
	}), got
}

// inAnyOrder lets the lines of each text that has a mask come in any order.
func inAnyOrder(wants []probe.Outcome) []probe.Outcome {
	for i := range wants {
		for j, text := range wants[i].Texts() {
			if text.Masked() {
				wants[i].Unordered = append(wants[i].Unordered, wants[i].Names()[j])
			}
		}
	}
	return wants
}
