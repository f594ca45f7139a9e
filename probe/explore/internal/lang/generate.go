package lang

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// A Request says what text to generate. The zero value asks for the plainest.
type Request struct {
	// Size is about how many choices are made freely. After that, each is the plainest.
	Size int
	// Focus, if set, is a construct that the text must use. Only so does a text get one that
	// is nearly valid.
	Focus *Construct
	// Idiom, if set, names the rule to start from, in place of the language's own.
	Idiom string
	// Avoid, if set, is true of the constructs that the program is known to refuse.
	Avoid func(name string) bool
}

// A Text is a generated text.
type Text struct {
	Text string
	// Constructs names those that it uses, and for each the pair with the one around it.
	Constructs []string
}

// mostRepeats is the most of a rule that * and + give.
const mostRepeats = 4

// Generate returns a random text of the language.
func (l *Language) Generate(r *rand.Rand, req Request) Text {
	if req.Idiom != "" {
		return generate(r, l.idiom(req.Idiom), req)
	} else if l.start == nil {
		return Text{Text: l.Sample}
	}
	return generate(r, l.start, req)
}

// Idiom returns a text of a rule that tells of the language's idioms, such as "wrap". It
// takes the common rule if l is nil or has none of that name.
func (l *Language) Idiom(r *rand.Rand, name string, size int) string {
	return generate(r, l.idiom(name), Request{Size: size}).Text
}

// Idioms returns the plainest text of each alternative of such a rule.
func (l *Language) Idioms(name string) (texts []string) {
	for _, c := range l.idiom(name).valid {
		texts = append(texts, generate(rand.New(rand.NewPCG(0, 0)), c.rule, Request{Focus: c}).Text)
	}
	return texts
}

// HasIdiom reports whether the language has a rule of its own with that name.
func (l *Language) HasIdiom(name string) bool { return l != nil && l.rules[name] != nil }

func (l *Language) idiom(name string) *rule {
	if !l.HasIdiom(name) {
		l = Named(Common)
	}
	return l.rules[name]
}

// Constructs returns all that the language can use, those nearest to its start first.
func (l *Language) Constructs() (all []*Construct) {
	if l.start == nil {
		return nil
	}
	for rules, i := []*rule{l.start}, 0; i < len(rules); i++ {
		all = append(append(all, rules[i].valid...), rules[i].broken...)
		for _, c := range rules[i].valid {
			for _, p := range c.pieces {
				if p.rule != nil && !slices.Contains(rules, p.rule) {
					rules = append(rules, p.rule)
				}
			}
		}
	}
	return all
}

type generator struct {
	Request
	rand     *rand.Rand
	out      strings.Builder
	used     []string
	names    int
	detours  int
	distance map[*rule]int // from each rule that leads to the focus
}

func generate(r *rand.Rand, start *rule, req Request) Text {
	g := &generator{Request: req, rand: r}
	if req.Focus != nil {
		g.distance = distances(start, req.Focus.rule)
	}
	g.expand(start, nil, req.Size, g.distance[start] > 0)
	return Text{g.out.String(), g.used}
}

// distances returns for each rule one more than the fewest steps from it to goal.
func distances(start, goal *rule) map[*rule]int {
	users := map[*rule][]*rule{start: nil}
	for queue := []*rule{start}; len(queue) > 0; queue = queue[1:] {
		for _, c := range queue[0].valid {
			for _, p := range c.pieces {
				if _, seen := users[p.rule]; p.rule != nil && !seen {
					queue = append(queue, p.rule)
				}
				users[p.rule] = append(users[p.rule], queue[0])
			}
		}
	}
	distance := map[*rule]int{goal: 1}
	for queue := []*rule{goal}; len(queue) > 0; queue = queue[1:] {
		for _, user := range users[queue[0]] {
			if distance[user] == 0 {
				distance[user], queue = distance[queue[0]]+1, append(queue, user)
			}
		}
	}
	return distance
}

// nearer returns the pieces of a construct that are nearer to the focus than its rule, or on
// a detour all that lead to it.
func (g *generator) nearer(c *Construct, detour bool) (positions []int) {
	for i, p := range c.pieces {
		if d := g.distance[p.rule]; d > 0 && (detour || d < g.distance[c.rule]) {
			positions = append(positions, i)
		}
	}
	return positions
}

// choose picks an alternative. toFocus says that this rule is the way to the focus.
func (g *generator) choose(r *rule, size int, toFocus, detour bool) *Construct {
	const avoided = 0.005 // a refusal may have had another cause
	if toFocus && r == g.Focus.rule {
		return g.Focus
	}
	choices := r.valid
	if toFocus {
		choices = slices.DeleteFunc(slices.Clone(choices), func(c *Construct) bool { return len(g.nearer(c, detour)) == 0 })
	}
	if g.Size == 0 || len(choices) == 1 {
		return choices[0]
	}
	return text.Weighted(g.rand, choices, func(c *Construct) float64 {
		switch {
		case size <= 0 && !toFocus && c != choices[0] && c.HasParts():
			return 0
		case g.Avoid != nil && g.Avoid(c.Name):
			return avoided
		}
		return 1
	})
}

// expand writes a rule. The size is shared among the rules that it uses.
func (g *generator) expand(r *rule, around *Construct, size int, toFocus bool) {
	// By the shortest way alone, a construct would always stand in the same context.
	detour := toFocus && g.detours < g.Size && g.rand.IntN(3) > 0
	if detour {
		g.detours++
	}
	c := g.choose(r, size, toFocus, detour)
	if len(r.valid) > 1 {
		g.used = append(g.used, c.Name)
		if around != nil {
			g.used = append(g.used, around.Name+">"+c.Name)
		}
		around, size = c, size-1
	}
	way, counts, total := -1, make([]int, len(c.pieces)), 0
	if toFocus && c != g.Focus {
		way = text.Pick(g.rand, g.nearer(c, detour))
	}
	for i, p := range c.pieces {
		if counts[i] = g.count(p, size); i == way {
			counts[i] = max(counts[i], 1)
		}
		if p.rule != nil {
			total += counts[i]
		}
	}
	for i, p := range c.pieces {
		for n := range counts[i] {
			switch {
			case p.rule != nil:
				g.expand(p.rule, around, (size+g.rand.IntN(total))/total, i == way && n == counts[i]-1)
			case p.fresh:
				g.names++
				g.out.WriteString("k" + strconv.Itoa(g.names))
			case p.to > 0:
				g.out.WriteString(strconv.Itoa(p.from + g.rand.IntN(p.to-p.from+1)))
			default:
				g.out.WriteString(p.text)
			}
		}
	}
}

// count returns how often to write a piece.
func (g *generator) count(p piece, size int) int {
	switch most := min(mostRepeats, max(size, 0)); p.repeat {
	case '?':
		return g.rand.IntN(min(most, 1) + 1)
	case '*':
		return g.rand.IntN(most + 1)
	case '+':
		return 1 + g.rand.IntN(max(most, 1))
	}
	return 1
}

// HasParts reports whether the construct uses other rules.
func (c *Construct) HasParts() bool {
	return slices.ContainsFunc(c.pieces, func(p piece) bool { return p.rule != nil })
}
