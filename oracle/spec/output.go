package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

var (
	vocabulary = regexp.MustCompile(`[@$]?[A-Za-z_]{2,}\w*|[^\w\s]{1,3}`)
	quoted     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// lesson returns the words and marks whose meaning a call may show.
func lesson(c *call) []string {
	var words []string
	for _, arg := range c.args() {
		if !strings.HasPrefix(arg, "-") {
			words = append(words, vocabulary.FindAllString(quoted.ReplaceAllString(arg, " "), -1)...)
		}
	}
	// What the program only copies says nothing.
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) > 2 && strings.Contains(string(c.Want.Stdout), word) })
	if string(c.Want.Stdout) != data(c) && len(c.Args) < 2 {
		words = append(words, vocabulary.FindAllString(data(c), -1)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// output shows small calls that work, each with the most that no earlier one had.
func (w *writer) output(room int) {
	changes := func(kind probe.Kind) func(*call) bool {
		return func(c *call) bool {
			return c.ok() && slices.ContainsFunc(c.Want.Changes, func(f probe.File) bool { return f.Kind == kind })
		}
	}
	w.topics(room/4, []topic{
		{"Writing a file", changes(probe.Plain)},
		{"Making a folder", changes(probe.Folder)},
		{"Making a link", changes(probe.Link)},
		{"Removing a file", changes(probe.Absent)},
		{"Writing to stderr while it succeeds", func(c *call) bool { return c.ok() && c.Want.Stderr != "" }},
	})
	words, taught, printed := map[*call][]string{}, map[string]bool{}, map[probe.Text]int{}
	var candidates, chosen []*call
	for _, c := range w.calls {
		if c.ok() && c.Want.Stdout != "" && showable(c) && !w.shown[c] && !c.ends && c.size <= 450 && len(c.Files) < 2 && len(c.Env) == 0 && len(candidates) < 3000 {
			words[c], candidates = lesson(c), append(candidates, c)
			printed[c.Want.Stdout]++
		}
	}
	for size := w.Len(); ; {
		var best *call
		bestGain := 0.0
		for _, c := range candidates {
			gain := 0.0
			for _, word := range words[c] {
				if !taught[word] {
					gain += min(float64(len(word)), 4) / float64(c.size*c.size*len(words[c]))
				}
			}
			// An output owes little to its words if many calls share it, or if there
			// is much else in the call.
			if gain /= float64(printed[c.Want.Stdout] * (1 + len(c.Args)*len(c.Args))); gain > bestGain {
				best, bestGain = c, gain
			}
		}
		if best == nil {
			break
		}
		size += len(example(best, 300)) + 16*len(best.Files)
		if size > room {
			break
		}
		for _, word := range words[best] {
			taught[word] = true
		}
		chosen = append(chosen, best)
		// Calls of different functions may all print "true", and each teach something.
		isAnswer := len(best.Want.Stdout) <= len("false\n") && len(best.Args) > 0
		candidates = slices.DeleteFunc(candidates, func(c *call) bool { return c.Want.Stdout == best.Want.Stdout && !isAnswer })
	}
	slices.SortStableFunc(chosen, func(a, b *call) int { return strings.Compare(strings.Join(a.args(), " "), strings.Join(b.args(), " ")) })
	w.examples(300, chosen...)
}
