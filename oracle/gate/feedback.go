package gate

import (
	"cmp"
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
		head := r.Headline() + "\n"
		return head + ends(show.Visible(r.BuildError), budget-len(head)-1) + "\n"
	}
	text := r.Headline()
	// Examples take most of the room, and the other clusters get a line each.
	examples := true
	for i, c := range r.Clusters {
		title := fmt.Sprintf("%d× %s", c.Count, c.Cause)
		if c.Regression {
			title = "REGRESSION " + title
		}
		entry := "\n" + title + "\n" + Example(c.Smallest, min(400, budget/10))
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
	return text + r.unreached(budget-len(text))
}

// unreached lists the longest pieces of the candidate that no oracle executes, in the given room.
func (r *Result) unreached(room int) string {
	const most, lastLine = 10, 30
	if r.Candidate == nil || len(r.Candidate.Unreached) == 0 {
		return ""
	}
	text := "\nNo oracle executes:\n"
	for i, u := range r.Candidate.Unreached {
		what := "a branch"
		if u.Whole {
			what = "all"
		}
		line := fmt.Sprintf("  %s  %s of %s, %s\n", show.Visible(u.Position), what, show.Clip(show.Visible(cmp.Or(u.Function, "the file")), 60), show.Plural(u.Lines, "line"))
		if len(text)+len(line)+lastLine > room && i == 0 {
			return ""
		} else if len(text)+len(line)+lastLine > room || i == most {
			return text + fmt.Sprintf("  and %d more\n", len(r.Candidate.Unreached)-i)
		}
		text += line
	}
	return text
}

// Headline returns the verdict and its counts, in a few lines.
func (r *Result) Headline() string {
	if r.BuildError != "" {
		return "FAIL: the build failed, so no oracle ran.\n"
	}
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
	if c := r.Candidate; c != nil {
		fmt.Fprintf(&b, "the oracles execute %.1f%% of the candidate's lines (%d of %d)\n", c.Percent, c.Executed, c.Executable)
	}
	if h := r.Hunt; h != nil && h.Skipped != "" {
		fmt.Fprintf(&b, "hunt: skipped, as %s\n", h.Skipped)
	} else if h != nil {
		fmt.Fprintf(&b, "hunt: %d fresh inputs gave %d new oracles that the candidate fails\n", h.Runs, len(h.Found))
		if h.Accepted > 0 {
			fmt.Fprintf(&b, "hunt: it passed over %d that differ in a way that is accepted\n", h.Accepted)
		}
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

// Example shows a failure with all that is needed to reproduce it, in lines of about the given size.
func Example(v *oracle.Verdict, size int) string {
	var b strings.Builder
	line := func(label, text string) { fmt.Fprintf(&b, "  %s%s\n", label, ends(text, size)) }
	first := mainDifference(v)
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
			showedStderr = showedStderr || d.Part == oracle.Stderr && (d.Want != "" || strings.Count(string(d.Got), "\n") <= 1 && len(d.Got) < 100)
		}
	}
	if first.Step < len(v.Got) && v.Got[first.Step].Stderr != "" && !showedStderr {
		line("candidate's stderr: ", fmt.Sprintf("%q", ends(string(v.Got[first.Step].Stderr), size/2)))
	}
	return b.String()
}
