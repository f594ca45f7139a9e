package gate

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
)

// blame finds causes for failures whose symptoms tell none. One bug may show in many ways, and
// two in the same way, so it looks at what the failing calls have and the passing ones lack.
// The trait that sets them apart most surely takes its failures, and then the next.
func (all Flags) blame(failures []*failure, verdicts []*oracle.Verdict) {
	const (
		leastEvidence = 11 // a likelihood ratio that chance gives once in a thousand times
		leastLift     = 3  // how much more often a call with the trait must fail
	)
	passing, passes := all.passingTraits(verdicts, len(failures) > 1)
	for len(failures) > 0 {
		failing := map[string]int{}
		for _, f := range failures {
			for _, trait := range f.traits {
				failing[trait]++
			}
		}
		culprit, best := "", float64(leastEvidence)
		for _, trait := range slices.Sorted(maps.Keys(failing)) {
			a, b := float64(failing[trait]), float64(passing[trait])
			c, d := float64(len(failures))-a, float64(passes)-b
			if evidence := likelihoodRatio(a, b, c, d); evidence > best && a*(c+d) > leastLift*c*(a+b) && a > 1 {
				culprit, best = trait, evidence
			}
		}
		if culprit == "" {
			break
		}
		var blamed []*failure
		failures = slices.DeleteFunc(failures, func(f *failure) bool {
			if slices.Contains(f.traits, culprit) {
				blamed = append(blamed, f)
			}
			return slices.Contains(f.traits, culprit)
		})
		cause := commonSymptom(blamed) + " " + culprit
		for _, f := range blamed {
			f.cause = cause
		}
	}
	all.groupBySymptom(failures)
}

// passingTraits counts the calls that do some work and differ in stderr at most, and those of them with each trait.
func (all Flags) passingTraits(verdicts []*oracle.Verdict, needed bool) (counts map[string]int, calls int) {
	counts = map[string]int{}
	for _, v := range verdicts {
		if !needed || len(v.Differences) > len(stderrs(v)) {
			continue
		}
		if p, err := v.Load(); err == nil { // it has been read just now
			if last := &p.Steps[len(p.Steps)-1]; last.Want.Stdout != "" || len(last.Want.Changes) > 0 || last.Want.Status == probe.Exit(0) {
				calls++
				for _, trait := range all.traits(&last.Call) {
					counts[trait]++
				}
			}
		}
	}
	return counts, calls
}

// likelihoodRatio is the G statistic of a table with the rows a b and c d.
func likelihoodRatio(a, b, c, d float64) float64 {
	sum := func(counts ...float64) (s float64) {
		for _, n := range counts {
			if n > 0 {
				s += n * math.Log(n)
			}
		}
		return s
	}
	return 2 * (sum(a, b, c, d, a+b+c+d) - sum(a+b, c+d, a+c, b+d))
}

// commonSymptom returns the symptom that most of the failures have, or a plainer one.
func commonSymptom(failures []*failure) string {
	counts := map[string]int{}
	for _, f := range failures {
		if counts[f.text]++; 2*counts[f.text] > len(failures) {
			return f.text
		}
	}
	return "behaves otherwise"
}

// groupBySymptom names the causes of failures that no trait explains, by the flags that all
// with one symptom share.
func (all Flags) groupBySymptom(failures []*failure) {
	shared := map[string][]string{}
	for _, f := range failures {
		names := all.names(failingCall(f.Verdict))
		if before, seen := shared[f.text]; seen {
			names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(before, name) })
		}
		shared[f.text] = names
	}
	for _, f := range failures {
		if f.cause = f.text; len(shared[f.text]) > 0 {
			f.cause += " with " + strings.Join(shared[f.text], " ")
		}
	}
}
