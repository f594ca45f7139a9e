package gate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/show"
)

// A Cluster is failures that likely have one cause.
type Cluster struct {
	Cause      string   `json:"cause"`
	Count      int      `json:"count"`
	Regression bool     `json:"regression"` // they passed last time
	Example    string   `json:"example"`    // ID of the smallest
	Probes     []string `json:"probes"`

	example *oracle.Verdict
	size    int
}

// cluster groups the failures: regressions first, then the largest.
func cluster(verdicts []*oracle.Verdict, broke []string) []*Cluster {
	regressed := map[string]bool{}
	for _, id := range broke {
		regressed[id] = true
	}
	groups := map[string]*Cluster{}
	for _, v := range verdicts {
		if v.Passed() {
			continue
		}
		cause := Cause(v)
		key := fmt.Sprint(regressed[v.ID], cause)
		c := groups[key]
		if c == nil {
			c = &Cluster{Cause: cause, Regression: regressed[v.ID]}
			groups[key] = c
		}
		c.Count, c.Probes = c.Count+1, append(c.Probes, v.ID)
		if size := len(probe.Format(v.Probe)); c.example == nil || size < c.size || size == c.size && v.ID < c.Example {
			c.example, c.Example, c.size = v, v.ID, size
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	clusters := slices.AppendSeq([]*Cluster{}, maps.Values(groups))
	slices.SortFunc(clusters, func(a, b *Cluster) int {
		return cmp.Or(rank[a.Regression]-rank[b.Regression], b.Count-a.Count, cmp.Compare(a.Cause, b.Cause))
	})
	return clusters
}

var (
	colours = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	numbers = regexp.MustCompile(`-?[0-9][0-9.]*(?:[eE][-+]?[0-9]+)?`)
	pieces  = regexp.MustCompile(`\w+|[^\w\s,]`)
)

// gist returns the first words of a message, without what is particular to one call.
func gist(call *probe.Call, stderr probe.Text, words int) string {
	fields := strings.Fields(message.Wording(call, stderr))
	return strings.Join(fields[:min(words, len(fields))], " ")
}

// Cause names the likely cause of a failure. Failures with one cause get the same name.
func Cause(v *oracle.Verdict) string {
	d := v.Differences[0]
	call, want := &v.Probe.Steps[d.Step].Call, &v.Probe.Steps[d.Step].Want
	if d.Step >= len(v.Got) {
		return "an earlier step did not end"
	}
	got := &v.Got[d.Step]
	ok := probe.Exit(0)
	switch {
	case got.Status == probe.TimedOut:
		return "hangs"
	case got.Status.Stopped():
		return string(got.Status)
	case d.Part == oracle.Exit && got.Status.Signaled():
		return "dies of " + string(got.Status)
	case got.Status != ok && got.Stderr != "" && (d.Part == oracle.Exit && want.Stderr == "" || want.Status == ok || message.RefusesFlag(string(got.Stderr)) && !message.RefusesFlag(string(want.Stderr))):
		return "fails with: " + gist(call, got.Stderr, 8)
	case d.Part == oracle.Exit && got.Status == ok:
		return "succeeds where the reference fails"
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
		return "a file's content " + textCause(d, v)
	case d.Part == oracle.Stderr && want.Stderr == "":
		return "writes to stderr: " + gist(call, got.Stderr, 5)
	case d.Part == oracle.Stderr:
		return "stderr should read: " + gist(call, want.Stderr, 3)
	}
	return "stdout " + textCause(d, v)
}

func textCause(d oracle.Difference, v *oracle.Verdict) string {
	const most = 1 << 16
	if d.Want.Abridged() {
		return "differs on a large input"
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
	// With no likeness to go by, a long option or a subcommand points at the code.
	for i, arg := range v.Probe.Steps[d.Step].Args {
		name, _, _ := strings.Cut(string(arg), "=")
		if len(name) < 30 && (strings.HasPrefix(name, "--") || i == 0 && len(name) > 2 && name[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") == "") {
			return "differs with " + show.Visible(name)
		}
	}
	return "differs"
}
