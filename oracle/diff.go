package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// Limits on what a Difference shows.
const (
	maxDiffLines = 40
	maxLineBytes = 200
	maxCompared  = 2000 // lines from the first that differs
)

// lines returns both sides by line. Where a line with masks matches, it stands
// on both sides, so that only true differences show.
func (d Difference) lines() (want, got []string, first int) {
	if d.Want.Abridged() {
		d.Got = d.Got.Abridge()
	}
	want, got = slices.Collect(strings.Lines(string(d.Want))), slices.Collect(strings.Lines(string(d.Got)))
	vars := probe.Vars{}
	for i, line := range want {
		for _, j := range []int{i, i + len(got) - len(want)} {
			if j >= 0 && j < len(got) && line != got[j] && probe.Text(line).Match(probe.Text(got[j]), vars) {
				got[j] = line
				break
			}
		}
	}
	for first < min(len(want), len(got)) && want[first] == got[first] {
		first++
	}
	return want, got, first
}

// firstLines returns the first line that differs on each side, with its
// newline, and its number. A side that has ended gives "".
func (d Difference) firstLines() (want, got string, number int) {
	wants, gots, i := d.lines()
	return append(wants, "")[i], append(gots, "")[i], i + 1
}

// Summary describes the difference in one line. Where both sides are JSON, it also names the
// first value that differs, as in "stdout line 4 at .a[2].b".
func (d Difference) Summary() string {
	name := show.Visible(d.Name)
	if d.Brief {
		if d.Part == Exit {
			return fmt.Sprintf("want %s, got %s", d.Want, d.Got)
		}
		return show.Visible(fmt.Sprintf("%s: want %s, got %s", name, d.Want, d.Got))
	}
	want, got, number := d.firstLines()
	at := commonPrefix(want, got)
	show := func(line string) string {
		if line == "" {
			return "nothing"
		}
		return fmt.Sprintf("%q", show.Excerpt(line, at, maxLineBytes/2))
	}
	where := fmt.Sprintf("%s line %d", name, number)
	if path := jsonPath(d.Want, d.Got); path != "" {
		where += " at " + path
	}
	return fmt.Sprintf("%s: want %s, got %s", where, show(want), show(got))
}

// String describes the difference, with a unified diff of content. Where both sides are JSON,
// a line before the diff names the first value that differs.
func (d Difference) String() string {
	if d.Brief {
		return d.Summary() + "\n"
	}
	want, got, first := d.lines()
	at := commonPrefix(append(want, "")[first], append(got, "")[first])
	join := func(lines []string) string { return strings.Join(lines[:min(len(lines), first+maxCompared)], "") }
	name := show.Visible(d.Name)
	diff := udiff.Unified(name+" (want)", name+" (got)", show.Visible(join(want)), show.Visible(join(got)))
	lines := slices.Collect(strings.Lines(diff))
	if len(lines) == 0 {
		return d.Summary() + "\n" // the sides differ only in what is escaped, or in a bound value
	}
	var b strings.Builder
	if path := jsonPath(d.Want, d.Got); path != "" {
		fmt.Fprintf(&b, "%s first differs at %s\n", name, path)
	}
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		b.WriteString(line[:1] + show.Excerpt(strings.TrimSuffix(line[1:], "\n"), at, maxLineBytes) + "\n")
	}
	if len(lines) > maxDiffLines {
		fmt.Fprintf(&b, "... %d more lines\n", len(lines)-maxDiffLines)
	}
	return b.String()
}

func commonPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
