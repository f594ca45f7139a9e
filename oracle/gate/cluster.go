package gate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/message"
)

// A Cluster is failures that likely have one cause.
type Cluster struct {
	Cause      string `json:"cause"`
	Count      int    `json:"count"`
	Regression bool   `json:"regression"` // they passed last time
	// Wording says that they differ only in the words of a message, the help or the version.
	Wording bool     `json:"wording"`
	Example string   `json:"example"` // ID of the smallest
	Command string   `json:"command"` // of that
	Probes  []string `json:"probes"`

	Smallest *oracle.Verdict `json:"-"`
	size     int
}

const unknownOption = "does not know the option "

// A failure is a verdict on its way into a cluster.
type failure struct {
	*oracle.Verdict
	symptom
	traits []string
	cause  string
}

func failingCall(v *oracle.Verdict) *probe.Call { return &v.Probe.Steps[v.Differences[0].Step].Call }

// refused returns the flag of a call that the candidate says it does not know.
func (all Flags) refused(v *oracle.Verdict) (found use, ok bool) {
	step := v.Differences[0].Step
	if step >= len(v.Got) {
		return found, false
	}
	uses, _ := all.read(failingCall(v))
	for _, u := range uses {
		if u.isRefusedIn(v.Got[step]) && !u.isRefusedIn(v.Probe.Steps[step].Want) {
			if !strings.HasPrefix(u.spelt, "--") {
				u.name = u.spelt // it may well know the long name
			}
			return u, true
		}
	}
	return found, false
}

// isRefusedIn reports whether an outcome says that the flag is not known.
func (u use) isRefusedIn(o probe.Outcome) bool {
	said, _, _ := strings.Cut(strings.TrimSpace(string(withMessage(o).Stderr)), "\n")
	if o.Status == probe.Exit(0) || !message.RefusesFlag(said) {
		return false
	}
	words := strings.FieldsFunc(said, func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	isNamed := slices.ContainsFunc(words, func(word string) bool { return strings.TrimLeft(word, "-") == strings.TrimLeft(u.spelt, "-") })
	// A program without long options takes the second dash for a short one.
	return isNamed || strings.HasPrefix(u.spelt, "--") && strings.HasSuffix(said, "'-'")
}

var aboutItself = regexp.MustCompile(`^--?(help|version|usage)$`)

// cluster groups the failures: regressions first, then those that are more than wording, then
// the largest.
func (all Flags) cluster(verdicts []*oracle.Verdict, broke []string) []*Cluster {
	var failures, unexplained []*failure
	spelledOut := map[string]bool{} // the flags that were refused under their full names
	for _, v := range verdicts {
		if v.Passed() {
			continue
		}
		f := &failure{Verdict: v, symptom: symptomOf(v), traits: all.traits(failingCall(v))}
		names := all.names(failingCall(v))
		u, refused := all.refused(v)
		i := slices.IndexFunc(names, aboutItself.MatchString)
		if i >= 0 && (!refused || u.name == names[i]) && !slices.Contains(v.Parts(), oracle.Files) && !v.TimedOut() {
			f.cause, f.wording = "answers "+names[i]+" in another way", true
		} else if refused {
			f.cause, f.wording, spelledOut[u.name] = unknownOption+u.name, false, spelledOut[u.name] || u.spelt == u.name
		} else if f.telling {
			f.cause = f.text
		} else {
			unexplained = append(unexplained, f)
		}
		failures = append(failures, f)
	}
	all.blame(unexplained, verdicts)

	groups := map[string]*Cluster{}
	for _, f := range failures {
		if name, refused := strings.CutPrefix(f.cause, unknownOption); refused && !spelledOut[name] {
			f.cause = "does not know options by a part of their names"
		}
		regressed := slices.Contains(broke, f.ID)
		key := fmt.Sprint(regressed, f.wording, f.cause)
		if f.cause == f.text && f.telling {
			key = fmt.Sprint(regressed, f.wording, essence(f.cause))
		}
		if groups[key] == nil {
			groups[key] = &Cluster{Cause: f.cause, Regression: regressed, Wording: f.wording}
		}
		if groups[key].add(f.Verdict); groups[key].Smallest == f.Verdict {
			groups[key].Cause = f.cause
		}
	}
	rank := func(first bool) int {
		if first {
			return 0
		}
		return 1
	}
	clusters := slices.AppendSeq([]*Cluster{}, maps.Values(groups))
	slices.SortFunc(clusters, func(a, b *Cluster) int {
		return cmp.Or(rank(a.Regression)-rank(b.Regression), rank(b.Wording)-rank(a.Wording), b.Count-a.Count, cmp.Compare(a.Cause, b.Cause))
	})
	return clusters
}

var plainWord = regexp.MustCompile(`^([a-z]+|[A-Z][a-z]*|[0-9]+)[:,]?$`)

// essence returns a symptom without what may be left of the input in its message, so that
// two which quote in other ways are the same.
func essence(symptom string) string {
	const words = 4 // of the message, after the name of the program
	kind, said, _ := strings.Cut(symptom, ": ")
	plain := slices.DeleteFunc(strings.Fields(said), func(word string) bool { return !plainWord.MatchString(word) })
	return kind + strings.Join(plain[:min(len(plain), 1+words)], " ")
}

func (c *Cluster) add(v *oracle.Verdict) {
	c.Count, c.Probes = c.Count+1, append(c.Probes, v.ID)
	size := 0
	for _, step := range v.Probe.Steps {
		const perPart = 40 // bytes that a step, a file or a setting is as hard to read as
		size += len(step.Command("")) + len(step.Stdin.Data) + perPart*(1+len(step.Files)+len(step.Env)+min(len(step.Stdout)+len(step.Umask), 1))
		if step.Want.Status != probe.Exit(0) {
			size += 2 * perPart // a call that works shows better what is missing
		}
		for _, f := range step.Files {
			size += len(f.Data)
		}
	}
	if c.Smallest == nil || size < c.size || size == c.size && v.ID < c.Example {
		c.Smallest, c.Example, c.Command, c.size = v, v.ID, v.Command, size
	}
}
