package chain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

// A meaning says which uses make a relation hold, and which leave it open.
type meaning struct {
	verb         string
	holds, maybe []facts.Kind
	rival        facts.Kind // what code that bypasses the relation often does
	members      bool       // using a member of a type or file is using that
}

var meanings = map[Relation]meaning{
	Calls:      {"calls", []facts.Kind{facts.Call}, []facts.Kind{facts.Refer}, facts.Construct, true},
	Constructs: {"constructs", []facts.Kind{facts.Construct}, nil, facts.Call, false},
	Dispatches: {"dispatches to", []facts.Kind{facts.Call, facts.Construct, facts.Refer}, nil, "", true},
	Implements: {"implements", []facts.Kind{facts.Implement}, nil, "", false},
	Imports:    {"imports", []facts.Kind{facts.Import}, nil, "", true},
}

func (c Check) is(status Status, at fmt.Stringer, format string, args ...any) Check {
	c.Status, c.Message = status, fmt.Sprintf(format, args...)
	if at != nil {
		c.Position = at.String()
	}
	return c
}

func (r *repository) architecture(c *Chain) (checks []Check) {
	for i, link := range c.Links {
		checks = append(checks, r.checkUnit(c.check(KindUnit, link.Unit, link.Line)))
		for _, fate := range slices.Sorted(maps.Keys(link.Fates)) {
			checks = append(checks, r.checkFate(c.check(KindDataFlow, link.Unit, link.Line), link.Fates[fate], fate))
		}
		if i == 0 {
			continue
		}
		q := c.question(i)
		relation, uses := r.checkRelation(c.check(KindRelation, link.Unit, link.Line), q, meanings[link.Relation])
		checks = append(checks, relation)
		if link.Data != "" {
			checks = append(checks, r.checkDataFlow(relation, q, uses, link.Relation == Dispatches, c.followed(i)))
		}
		if link.On != "" {
			checks = append(checks, checkGround(relation, q, uses, link.On))
		}
		if link.Result != "" {
			checks = append(checks, r.checkResult(relation, q, link.Result))
		}
	}
	return checks
}

func (r *repository) checkUnit(c Check) Check {
	if r.has(c.Unit) {
		return c.is(Holds, r.units[c.Unit], "%s exists", nameOf(c.Unit))
	}
	if opaque := r.answers[facts.Question{Unit: c.Unit}].Opaque; opaque != "" {
		return c.is(Unknown, nil, "%s", opaque)
	}
	return c.is(Violated, nil, "%s", r.whyMissing(c.Unit))
}

// names returns what a message calls the two units of a link.
func names(q facts.Question) (from, to string) {
	if nameOf(q.Unit) == nameOf(q.To) {
		return q.Unit, q.To
	}
	return nameOf(q.Unit), nameOf(q.To)
}

// checkRelation also returns the uses that make the relation hold, or else that may.
func (r *repository) checkRelation(c Check, q facts.Question, m meaning) (Check, []facts.Use) {
	from, to := names(q)
	answer := r.answers[q]
	var sure, doubtful, broken []facts.Use
	for _, u := range answer.Uses {
		switch member := strings.HasPrefix(u.Target, q.To+".") || strings.HasPrefix(u.Target, q.To+":"); {
		case u.Target != q.To && (!m.members || !member):
		case slices.Contains(m.holds, u.Kind) && u.Broken != "":
			broken = append(broken, u)
		case slices.Contains(m.holds, u.Kind) && u.Doubt == "":
			sure = append(sure, u)
		case slices.Contains(m.holds, u.Kind):
			doubtful = append(doubtful, u)
		case slices.Contains(m.maybe, u.Kind):
			u.Doubt = "it takes it as a value"
			doubtful = append(doubtful, u)
		}
	}
	switch {
	case !r.has(q.Unit):
		return c.is(Unknown, nil, "%s was not found, so what it %s is not known", from, m.verb), nil
	case !r.has(q.To) && r.answers[facts.Question{Unit: q.To}].Opaque == "":
		return c.is(Violated, r.units[q.Unit], "%s%s never %s %s, which does not exist", from, r.instead(answer, q, m), m.verb, to), nil
	case len(broken) > 0 && len(sure)+len(doubtful) == 0:
		return c.is(Violated, broken[0], "%s %s", from, broken[0].Broken), nil
	case answer.Opaque != "" || !r.has(q.To) || extension(q.Unit) != extension(q.To):
		return c.is(Unknown, r.units[q.Unit], "whether %s %s %s is not known: %s", from, m.verb, to, r.obstacle(q)), nil
	case len(sure) > 0:
		return c.is(Holds, sure[0], "%s %s %s", from, m.verb, to), sure
	case len(doubtful) > 0:
		return c.is(Unknown, doubtful[0], "whether %s %s %s is not known: %s", from, m.verb, to, doubtful[0].Doubt), doubtful
	}
	at := r.units[q.Unit].Position
	if others := r.others(answer, q, m); len(others) > 0 && FileOf(others[0].Target) == FileOf(q.To) {
		at = others[0].Position
	}
	return c.is(Violated, at, "%s%s never %s %s", from, r.instead(answer, q, m), m.verb, to), nil
}

func (r *repository) obstacle(q facts.Question) string {
	for _, why := range []string{r.answers[q].Opaque, r.answers[facts.Question{Unit: q.To}].Opaque} {
		if why != "" {
			return why
		}
	}
	return "they are in different languages"
}

// others returns what the unit does with the repository's other units, the
// likeliest stand-ins for the wanted one first.
func (r *repository) others(answer facts.Answer, q facts.Question, m meaning) (others []facts.Use) {
	for _, u := range answer.Uses {
		alike := slices.Contains(m.holds, u.Kind) && u.Kind != facts.Refer || u.Kind == m.rival
		if alike && u.Doubt+u.Broken == "" && !slices.ContainsFunc(others, func(o facts.Use) bool { return o.Target == u.Target }) {
			others = append(others, u)
		}
	}
	rank := func(u facts.Use) (n int) {
		for _, good := range []bool{nameOf(u.Target) == nameOf(q.To), FileOf(u.Target) == FileOf(q.To), u.Kind == facts.Construct, u.Flow == facts.Yes} {
			n *= 2
			if !good {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(others, func(a, b facts.Use) int { return rank(a) - rank(b) })
	return others
}

// instead words the others, as in " constructs LiveSpan directly and".
func (r *repository) instead(answer facts.Answer, q facts.Question, m meaning) string {
	const most = 2
	var parts []string
	others := r.others(answer, q, m)
	for _, u := range others[:min(most, len(others))] {
		part := string(u.Kind) + " " + nameOf(u.Target)
		if nameOf(u.Target) == nameOf(q.To) && u.Target != q.To {
			part += " of " + FileOf(u.Target)
		}
		if u.Kind == facts.Construct {
			part += " directly"
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return ""
	}
	return " " + strings.Join(parts, ", ") + " and"
}
