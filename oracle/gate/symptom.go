package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/message"
)

var (
	colours = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	numbers = regexp.MustCompile(`-?[0-9][0-9.]*(?:[eE][-+]?[0-9]+)?`)
	pieces  = regexp.MustCompile(`\w+|[^\w\s,]`)
)

// gist returns the first words of a message, without what is particular to one call.
func gist(call *probe.Call, stderr probe.Text) string {
	const words = 7 // later ones are mostly about the input
	// An argument that ends the message may be blank, or have several lines. A number leaves a hole for it.
	shortest := string(stderr)
	for _, arg := range call.Args {
		if start, ends := strings.CutSuffix(string(stderr), " "+string(arg)+"\n"); ends && !strings.HasPrefix(string(arg), "-") && len(start) < len(shortest) {
			shortest = start
		}
	}
	if shortest != string(stderr) {
		stderr = probe.Text(shortest + " 0\n")
	}
	fields := strings.Fields(message.Wording(call, stderr))
	// A short argument, such as "the", may be a word of the message. At the end of a clause it is not.
	for i := 1; i < len(fields); i++ {
		word, colon := strings.CutSuffix(fields[i], ":")
		if (colon || i == len(fields)-1) && !strings.HasPrefix(word, "-") && slices.Contains(call.Args, probe.Text(word)) {
			fields[i] = message.Hole + fields[i][len(word):]
		}
	}
	return strings.Join(fields[:min(words, len(fields))], " ")
}

// A symptom is how a candidate fails, in words.
type symptom struct {
	text string
	// telling says that the words point at one cause, as a message of the candidate does.
	// "stdout differs" may have any.
	telling bool
	wording bool // nothing but the words of a message differ
}

// mainDifference returns the one that matters most, of those in the first step that has any.
func mainDifference(v *oracle.Verdict) oracle.Difference {
	for _, d := range v.Differences {
		if d.Step == v.Differences[0].Step && d.Part != oracle.Stderr {
			return d
		}
	}
	return v.Differences[0]
}

// Symptom says how a candidate fails an oracle.
func Symptom(v *oracle.Verdict) string { return symptomOf(v).text }

func symptomOf(v *oracle.Verdict) symptom {
	d := mainDifference(v)
	if d.Step >= len(v.Got) {
		return symptom{text: "an earlier step did not end"}
	}
	call, ok := &v.Probe.Steps[d.Step].Call, probe.Exit(0)
	want, got := withMessage(v.Probe.Steps[d.Step].Want), withMessage(v.Got[d.Step])
	onlyMessage := len(v.Differences) == len(stderrs(v))
	if len(got.Screens) > 0 && d.Part == oracle.Stdout && want.Status != ok {
		d.Part, onlyMessage = oracle.Stderr, len(v.Differences) == 1 && strings.Count(string(want.Stderr), "\n") <= mostMessageLines
	}
	switch {
	case got.Status.Stopped() || d.Part == oracle.Exit && got.Status.Signaled():
	case got.Status != ok && got.Stderr != "" && (d.Part == oracle.Exit && want.Stderr == "" || want.Status == ok || refusesFlag(want, got)):
		return symptom{text: "fails with: " + gist(call, got.Stderr), telling: true}
	case d.Part == oracle.Exit && got.Status == ok && want.Stderr != "":
		return symptom{text: "succeeds where the reference fails with: " + gist(call, want.Stderr), telling: true}
	case d.Part == oracle.Exit && got.Status != ok && want.Status != ok:
		return symptom{text: fmt.Sprintf("ends with %s in place of %s", got.Status, want.Status), telling: true}
	case d.Part == oracle.Stderr && want.Stderr == "":
		return symptom{text: "writes to stderr: " + gist(call, got.Stderr), telling: true}
	case d.Part == oracle.Stderr && got.Stderr == "":
		return symptom{text: "is silent where the reference says: " + gist(call, want.Stderr), telling: true}
	case d.Part == oracle.Stderr:
		return symptom{text: "stderr should read: " + gist(call, want.Stderr), telling: true, wording: onlyMessage}
	}
	return symptom{text: plainSymptom(d, want, got)}
}

// mostMessageLines is the most lines of a screen that is taken to hold only a message.
const mostMessageLines = 2

// withMessage returns an outcome with a failing call's screen as its stderr.
func withMessage(o probe.Outcome) *probe.Outcome {
	if o.Stderr == "" && o.Status != probe.Exit(0) && len(o.Screens) > 0 {
		o.Stderr = o.Screens[len(o.Screens)-1]
	}
	return &o
}

func stderrs(v *oracle.Verdict) []oracle.Difference {
	return slices.DeleteFunc(slices.Clone(v.Differences), func(d oracle.Difference) bool { return d.Part != oracle.Stderr })
}

// refusesFlag reports whether the candidate does not know a flag that the reference does.
func refusesFlag(want, got *probe.Outcome) bool {
	return got.Status != probe.Exit(0) && message.RefusesFlag(string(got.Stderr)) && !message.RefusesFlag(string(want.Stderr))
}

func plainSymptom(d oracle.Difference, want, got *probe.Outcome) string {
	switch {
	case got.Status == probe.TimedOut:
		return "hangs"
	case got.Status.Stopped():
		return string(got.Status)
	case d.Part == oracle.Exit && got.Status.Signaled():
		return "dies of " + string(got.Status)
	case d.Part == oracle.Exit:
		return fmt.Sprintf("ends with %s in place of %s", got.Status, want.Status)
	case d.Part == oracle.Order:
		return "writes to stdout and stderr in another order"
	case d.Part == oracle.Stdin:
		return "leaves a file on stdin at another place"
	case d.Part == oracle.Processes:
		return "leaves a process running"
	case d.Part == oracle.Files && d.Brief && strings.Contains(string(d.Want+d.Got), "time"):
		return "gives a file another time"
	case d.Part == oracle.Files && d.Brief:
		return "changes other files than the reference"
	case d.Part == oracle.Files:
		return "a file's content " + textCause(d)
	}
	return "stdout " + textCause(d)
}

func textCause(d oracle.Difference) string {
	const most = 1 << 16
	if d.Want.Abridged() {
		return "differs"
	}
	want, got := string(d.Want[:min(most, len(d.Want))]), string(d.Got[:min(most, len(d.Got))])
	same := func(f func(string) string) bool { return f(want) == f(got) }
	switch {
	case got == "":
		return "is empty"
	case same(func(s string) string { return strings.TrimSuffix(s, "\n") }):
		return "differs only in its final newline"
	case same(func(s string) string { return strings.Join(strings.Fields(s), "") }):
		return "differs only in white space"
	case same(func(s string) string { return colours.ReplaceAllString(s, "") }):
		return "differs only in colours"
	case same(func(s string) string {
		return strings.Join(slices.Sorted(slices.Values(pieces.FindAllString(s, -1))), " ")
	}):
		return "has the same parts in another order (key order or sorting)"
	case same(func(s string) string { return numbers.ReplaceAllString(s, "0") }):
		return "differs only in numbers"
	case strings.HasPrefix(want, got):
		return "stops early"
	case strings.HasPrefix(got, want):
		return "goes on for too long"
	}
	return "differs"
}
