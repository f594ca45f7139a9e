package chain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

func (r *repository) runTests(ctx context.Context, chains []*Chain) (map[string]facts.Test, error) {
	results := map[string]facts.Test{}
	for ext, language := range languages {
		tests, files := map[string]bool{}, map[string]bool{}
		for _, c := range chains {
			for _, b := range c.Behaviors {
				if extension(b.Test) != ext || !r.has(b.Test) {
					continue
				}
				tests[b.Test] = true
				for _, link := range c.Links {
					for _, span := range r.units[link.Unit].Code {
						files[span.File] = true
					}
				}
			}
		}
		if len(tests) > 0 {
			ran, err := language.Test(ctx, r.dir, slices.Sorted(maps.Keys(tests)), slices.Sorted(maps.Keys(files)))
			if err != nil {
				return nil, err
			}
			maps.Copy(results, ran)
		}
	}
	return results, nil
}

func (r *repository) behavior(c *Chain, b Behavior, test facts.Test) Check {
	check := c.check(KindBehavior, b.Test, b.Line)
	var names []string
	for _, unit := range b.Observes {
		names = append(names, nameOf(unit))
	}
	what, at := fmt.Sprintf("%s (%s of %s)", nameOf(b.Test), b.Kind, strings.Join(names, " -> ")), r.units[b.Test]
	if test.Outcome != facts.Passed {
		check.Output = ends(test.Output)
	}
	switch {
	case !r.has(b.Test):
		return check.is(Violated, nil, "the test is missing: %s", r.whyMissing(b.Test))
	case test.Outcome == facts.Failed:
		return check.is(Violated, at, "%s fails", what)
	case test.Outcome == facts.Skipped:
		return check.is(Unknown, at, "%s was skipped, in whole or in part", what)
	case test.Outcome != facts.Passed:
		return check.is(Unknown, at, "%s is not run as a test", what)
	}
	for _, unit := range b.Observes {
		code := r.units[unit].Code
		executed := slices.ContainsFunc(test.Executed, r.units[unit].Holds)
		if !r.has(unit) || len(code) > 0 && !executed {
			return check.is(Violated, at, "%s passes, but never executes %s", what, nameOf(unit))
		}
	}
	return check.is(Holds, at, "%s passes", what)
}

// witness settles the links of a chain whose very call one of its passing tests has made.
func (r *repository) witness(c *Chain, tests map[string]facts.Test) {
	for i := 1; i < len(c.Links); i++ {
		q, kind := c.question(i), facts.Call
		callee, answer := r.units[q.To], r.answers[q]
		if c.Links[i].Relation == Constructs {
			callee, kind = r.units[q.To+".__init__"], facts.Construct
		}
		for _, b := range c.Behaviors {
			for _, call := range tests[b.Test].Calls {
				starts := slices.ContainsFunc(callee.Code, func(s facts.Span) bool { return s.Position == call[1] })
				if tests[b.Test].Outcome == facts.Passed && starts && r.units[q.Unit].Holds(call[0]) {
					answer.Uses = witnessed(answer.Uses, facts.Use{Position: call[0], Kind: kind, Target: q.To})
				}
			}
		}
		r.answers[q] = answer
	}
}

// witnessed lifts the doubt from a use that a test has made. If analysis has not found it at all,
// it is added, and what flows into it is not known.
func witnessed(uses []facts.Use, seen facts.Use) []facts.Use {
	found := false
	for i, u := range uses {
		if u.Kind == seen.Kind && u.Target == seen.Target && (u.Position == seen.Position || u.Doubt+u.Broken == "") {
			uses[i].Doubt, uses[i].Broken, found = "", "", true
		}
	}
	if seen.Flow = facts.Maybe; !found {
		uses = append(uses, seen)
	}
	return uses
}

// ends shortens a test's output to its first and last lines.
func ends(output string) string {
	const head, tail = 10, 20
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if len(lines) > head+tail {
		lines = slices.Concat(lines[:head], []string{"..."}, lines[len(lines)-tail:])
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.300s", line)
	}
	return strings.Join(lines, "\n")
}
