package explore

import (
	"fmt"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
)

// A flag of a formatter or a converter may matter on any one of hundreds of constructs. To try
// each flag on each would take too long, so the jobs here join the texts that have worked into
// a few long ones, and try each flag on those.

// A pile is the texts of one place and language that wait to be joined.
type pile struct {
	texts []string
	size  int
}

// noteJoinable puts an entry's newest text on its pile, and has the pile joined once it is
// large enough. The piles grow, as the first texts are the ones that matter most.
func (x *explorer) noteJoinable(e *corpus.Entry) {
	const dataBytes, operandBytes, longest, mostPiles = 2000, 700, 300, 40
	at := e.Edit.Place
	given := e.At(at)
	if at.Role == "" || at.Role == input.AsValue || len(e.Edit.Constructs) == 0 || len(given.Text) > longest || len(e.Steps) > 1 ||
		e.Got.Status != probe.Exit(0) || !x.model.Validates(at) && !x.model.HasHint(at) || x.joined >= mostPiles {
		return
	}
	key := pileKey{at, given.Lang}
	if x.piles[key] == nil {
		x.piles[key] = &pile{}
	}
	p := x.piles[key]
	p.texts, p.size = append(p.texts, strings.TrimSuffix(given.Text, "\n")), p.size+len(given.Text)+1
	if p.size > dataBytes || at.Role == input.AsOperand && p.size > operandBytes {
		delete(x.piles, key)
		x.joined++
		x.plan(soon, "join", operator.FlagCombination, func(t *task) { t.join(key, p.texts, mostSplits) })
	}
}

type pileKey struct {
	at       input.Place
	language string
}

// mostSplits is how often texts that do not work together are halved.
const mostSplits = 2

// join tries texts as one: line after line, or as the items of a list.
func (t *task) join(key pileKey, texts []string, splits int) {
	for _, joined := range []string{t.model.Many(lang.Named(key.language), texts), "[" + strings.Join(texts, ",\n") + "]\n"} {
		in := t.baseFor(key.at)
		if in == nil {
			return
		}
		in.At(key.at).Set(input.Data{Text: joined, Lang: key.language})
		in.Edit.Change, in.Edit.Focus = "", fmt.Sprint("joined ", t.runs)
		if r := t.run(in); r.Worked {
			e := t.add(&corpus.Entry{Input: in, Result: r, Worth: focused.Weight}, t.signals(in, r))
			t.plan(soon, "flags-on-joined", operator.FlagCombination, func(t *task) { t.tryEachFlag(e) })
			return
		}
	}
	if splits > 0 && len(texts) > 1 {
		t.join(key, texts[:len(texts)/2], splits-1)
		t.join(key, texts[len(texts)/2:], splits-1)
	}
}

// tryEachFlag adds each flag in turn to an entry, with a few of its listed values.
func (t *task) tryEachFlag(e *corpus.Entry) {
	const mostValues, mostFlags = 4, 40
	flags := t.model.Usable(e.Last().Command())
	t.model.Rand.Shuffle(len(flags), func(i, j int) { flags[i], flags[j] = flags[j], flags[i] })
	for _, f := range flags[:min(len(flags), mostFlags)] {
		var calls []*input.Input
		for _, i := range t.model.Rand.Perm(len(f.Values)) {
			if f.Arity == 1 && len(calls) < mostValues {
				calls = append(calls, e.Clone())
				t.model.AddFlag(calls[len(calls)-1], f, f.Values[i])
			}
		}
		if in, other := e.Clone(), t.exemplar(f); len(calls) == 0 && other != nil {
			operator.Borrow(in, other.Input, f)
			calls = append(calls, in)
		} else if len(calls) == 0 && f.Arity == 0 {
			in.Last().AddFlag(input.NewFlag(f))
			calls = append(calls, in)
		}
		for i, in := range calls {
			in.Edit.Many = true
			if in.Edit.Focus = fmt.Sprint(e.Edit.Focus, f.Name(), i); !e.Last().Has(f) && t.peek(in).Accepted() {
				t.try(in, e)
			}
		}
	}
}
