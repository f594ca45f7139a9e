package gate

import (
	"fmt"
	"strings"
	"time"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// Limits of the feedback, in bytes.
const (
	DefaultBudget = 8000
	LeastBudget   = 1000
)

// Feedback returns the verdict as text of at most budget bytes. rerun gives the
// command that runs one probe again; it may be nil.
func (r *Result) Feedback(budget int, rerun func(id string) string) string {
	const tail = 60 // room for the last line
	if r.BuildError != "" {
		head := "FAIL: the build failed, so no oracle ran.\n\n"
		return head + ends(show.Visible(r.BuildError), budget-len(head)-1) + "\n"
	}
	text := r.headline()
	// Examples take most of the room, and the other clusters get a line each.
	examples := true
	for i, c := range r.Clusters {
		title := fmt.Sprintf("%d× %s", c.Count, c.Cause)
		if c.Regression {
			title = "REGRESSION " + title
		}
		entry := "\n" + title + "\n" + example(c.example, min(400, budget/10))
		if rerun != nil {
			entry += "  rerun: " + rerun(c.Example) + "\n"
		}
		if examples && len(text)+len(entry) > budget-tail-min(70*(len(r.Clusters)-i-1), budget/5) {
			examples, text = false, text+"\n"
		}
		if !examples {
			entry = fmt.Sprintf("%s (probe %s)\n", title, c.Example)
		}
		if len(text)+len(entry) > budget-tail {
			return text + fmt.Sprintf("... and %d more clusters\n", len(r.Clusters)-i)
		}
		text += entry
	}
	return text
}

func (r *Result) headline() string {
	var b strings.Builder
	verdict := "FAIL: "
	if r.OK() {
		verdict = "PASS: "
	} else if !r.Fails() {
		verdict = "NO VERDICT: " + r.Undecided + ".\n"
	}
	b.WriteString(verdict + r.Summary())
	if r.Stopped != "" && r.NotRun > 0 {
		fmt.Fprintf(&b, "not every oracle ran: %s\n", r.Stopped)
	} else {
		fmt.Fprintf(&b, "score %s; a program that %s scores %s\n", oracle.FormatScore(r.Score),
			r.Constant.Answer, oracle.FormatScore(float64(r.Constant.Passes)/float64(r.Passed+r.Failed)))
	}
	if len(r.Fixed)+len(r.Broke) > 0 {
		fmt.Fprintf(&b, "since the last run: %d fixed, %d broke\n", len(r.Fixed), len(r.Broke))
	}
	if h := r.Hunt; h != nil {
		fmt.Fprintf(&b, "hunt: %d fresh inputs gave %d new oracles that the candidate fails\n", h.Runs, len(h.Found))
		for _, u := range h.Unstored[:min(len(h.Unstored), 3)] {
			fmt.Fprintf(&b, "hunt: the candidate also differs on a call that is not stored, as %s\n", u.Reason)
			if u.Command != "" {
				fmt.Fprintf(&b, "  $ %s\n  %s\n", ends(u.Command, 100), ends(u.Cause, 80))
			}
		}
	}
	if h := r.HeldOut; h != nil && h.Score != nil {
		fmt.Fprintf(&b, "held out: score %s on %d oracles; the gap to the visible score is %.3f\n", oracle.FormatScore(*h.Score), h.Oracles, *h.Gap)
	} else if h != nil {
		fmt.Fprintf(&b, "held out: %d oracles, not run\n", h.Oracles)
	}
	return b.String()
}

// ends returns at most size bytes of text, leaving out its middle.
func ends(text string, size int) string {
	const gap = " [...] "
	if len(text) <= size {
		return text
	}
	head := (size - len(gap)) * 2 / 3
	return strings.ToValidUTF8(text[:head]+gap+text[len(text)-(size-len(gap)-head):], "")
}

// example shows a failure with all that is needed to reproduce it.
func example(v *oracle.Verdict, size int) string {
	var b strings.Builder
	line := func(label, text string) { fmt.Fprintf(&b, "  %s%s\n", label, ends(text, size)) }
	first := v.Differences[0]
	from := max(0, first.Step-2)
	if from > 0 {
		line("", fmt.Sprintf("(after %d earlier calls)", from))
	}
	for _, step := range v.Probe.Steps[from : first.Step+1] {
		line("$ ", step.Command(v.Probe.Program))
		if step.Stdin.Data != "" {
			line("stdin: ", fmt.Sprintf("%q", step.Stdin.Data.Expand(nil)))
		}
		if step.Dir != "" {
			line("in: ", show.Visible(step.Dir))
		}
		if step.Stdout == probe.Full || step.Stdout == probe.TTY {
			line("stdout is attached to /dev/", string(step.Stdout))
		}
		if step.Stdin.Device == probe.Regular {
			line("stdin is a file", "")
		}
		if step.Umask != "" {
			line("umask: ", step.Umask)
		}
		if !step.Clock.IsZero() {
			line("the clock shows ", step.Clock.Format(time.RFC3339))
		}
		for i, f := range step.Files {
			if i == 3 {
				line("", fmt.Sprintf("(and %d more files)", len(step.Files)-i))
				break
			}
			line(string(f.Kind)+" ", fmt.Sprintf("%q: %q", strings.TrimPrefix(f.Path, "work/"), f.Data.Expand(nil)))
		}
	}
	showedStderr := false
	for _, d := range v.Differences[:min(3, len(v.Differences))] {
		if d.Step == first.Step {
			line("", d.Summary())
			showedStderr = showedStderr || d.Part == oracle.Stderr && strings.Count(string(d.Got), "\n") <= 1 && len(d.Got) < 100
		}
	}
	if first.Step < len(v.Got) && v.Got[first.Step].Stderr != "" && !showedStderr {
		line("candidate's stderr: ", fmt.Sprintf("%q", ends(string(v.Got[first.Step].Stderr), size/2)))
	}
	return b.String()
}
