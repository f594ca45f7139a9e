package chain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
	"github.com/specfirst/specfirst/probe/files/yamlfile"
)

// followed returns the variables of link i's unit with which the chain goes on.
func (c *Chain) followed(i int) (names []string) {
	paths := slices.Sorted(maps.Values(c.Links[i].Fates))
	if i+1 < len(c.Links) && c.Links[i+1].Data != "" {
		paths = []string{c.Links[i+1].Data}
	}
	for _, path := range paths {
		root, _, _ := strings.Cut(path, ".")
		names = append(names, root)
	}
	return names
}

// arrives reports whether a use hands its value to one of some variables, as far as they are parameters.
func arrives(u facts.Use, variables []string) bool {
	return u.Flow > facts.No && slices.ContainsFunc(variables, func(name string) bool {
		flow, isParameter := u.Into[name]
		return !isParameter || flow > facts.No
	})
}

func (r *repository) checkDataFlow(c Check, q facts.Question, uses []facts.Use, maySteer bool, followed []string) Check {
	from, to := names(q)
	answer := r.answers[q]
	c.Kind = KindDataFlow
	// Whether or not a doubtful call is the one, it cannot bring what it is not given.
	mayBring := len(uses) == 0 || maySteer || answer.Constant || slices.ContainsFunc(uses, func(u facts.Use) bool { return u.Flow > facts.No || u.Kind == facts.Refer })
	if c.Status != Holds && mayBring {
		return c.is(c.Status, nil, "%s is not seen to reach %s, as the relation is %s", q.Data, to, c.Status)
	}
	best := slices.MaxFunc(uses, func(a, b facts.Use) int { return int(a.Flow - b.Flow) })
	switch root, _, _ := strings.Cut(q.Data, "."); {
	case !slices.Contains(answer.Variables, root):
		return c.is(Violated, r.units[q.Unit], "%s has no parameter or variable %s%s", from, root, yamlfile.Suggest(root, answer.Variables))
	case answer.Constant:
		return c.is(Unknown, best, "in %s, %s only ever holds a constant", from, q.Data)
	case best.Flow == facts.Yes && len(followed) > 0 && !slices.ContainsFunc(uses, func(u facts.Use) bool { return arrives(u, followed) }):
		var got []string
		for _, name := range slices.Sorted(maps.Keys(best.Into)) {
			if best.Into[name] > facts.No {
				got = append(got, name)
			}
		}
		return c.is(Violated, best, "%s enters %s as %s, but the chain goes on with its parameter %s, which gets nothing from it",
			q.Data, to, cmp.Or(strings.Join(got, " and "), "its receiver"), strings.Join(followed, " or "))
	case best.Flow == facts.Yes:
		return c.is(Holds, best, "%s reaches %s", q.Data, to)
	case maySteer && answer.Steers:
		return c.is(Holds, best, "%s takes part in choosing %s", q.Data, to)
	case best.Flow == facts.Maybe:
		return c.is(Unknown, best, "what %s gives %s may depend on %s, but is not seen to be made from it", from, to, q.Data)
	}
	return c.is(Violated, best, "%s gives %s nothing that comes from %s", from, to, q.Data)
}

// checkGround checks what of the data a dispatch looks at.
func checkGround(c Check, q facts.Question, uses []facts.Use, on string) Check {
	from, to := names(q)
	if c.Kind = KindDispatch; c.Status != Holds {
		return c.is(c.Status, nil, "%s is not seen to be chosen, as the relation is %s", to, c.Status)
	}
	// Each place must agree, or one right test would excuse a wrong one.
	tested := slices.DeleteFunc(slices.Clone(uses), func(u facts.Use) bool { return len(u.On) == 0 })
	if len(tested) == 0 {
		return c.is(Violated, uses[0], "%s does not look at %s to choose %s", from, q.Data, to)
	}
	for _, u := range tested {
		if !slices.Contains(u.On, on) {
			return c.is(Violated, u, "%s chooses %s by the %s of %s, and not by its %s", from, to, u.On[0], q.Data, on)
		}
	}
	return c.is(Holds, tested[0], "%s chooses %s by the %s of %s", from, to, on, q.Data)
}

func fateQuestion(unit, variable string) facts.Question {
	return facts.Question{Unit: unit, Data: variable, To: unit}
}

func (r *repository) checkFate(c Check, variable string, fate Fate) Check {
	answer := r.answers[fateQuestion(c.Unit, variable)]
	switch root, _, _ := strings.Cut(variable, "."); {
	case !r.has(c.Unit) || answer.Opaque != "":
		return c.is(Unknown, nil, "whether %s is %s is not known: %s", variable, fate, cmp.Or(answer.Opaque, nameOf(c.Unit)+" was not found"))
	case !slices.Contains(answer.Variables, root):
		return c.is(Violated, r.units[c.Unit], "%s has no parameter or variable %s%s", nameOf(c.Unit), root, yamlfile.Suggest(root, answer.Variables))
	}
	return r.fated(c, c.Unit, variable, fate, answer.Fates[fate])
}

func (r *repository) checkResult(c Check, q facts.Question, fate Fate) Check {
	what := "the result of " + nameOf(q.To)
	if c.Kind = KindDataFlow; c.Status != Holds {
		return c.is(c.Status, nil, "%s is not seen to be %s, as the relation is %s", what, fate, c.Status)
	}
	return r.fated(c, q.Unit, what, fate, r.answers[q].ResultFates[fate])
}

func (r *repository) fated(c Check, unit, what string, fate Fate, flow facts.Flow) Check {
	switch flow {
	case facts.Yes:
		return c.is(Holds, r.units[unit], "in %s, %s is %s", nameOf(unit), what, fate)
	case facts.Maybe:
		return c.is(Unknown, r.units[unit], "in %s, what is %s may depend on %s, but is not seen to be made from it", nameOf(unit), fate, what)
	}
	return c.is(Violated, r.units[unit], "in %s, %s is never %s", nameOf(unit), what, fate)
}
