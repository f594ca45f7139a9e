package explore

import (
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
)

// planVariables finds out, on the first few texts that name a variable, whether the program
// looks that up in its environment.
func (x *explorer) planVariables(e *corpus.Entry) {
	const tries = 4
	in := e.Clone()
	if operator.SetNamedVariables(x.model, in); len(in.Last().Env) == len(e.Last().Env) || x.readsVariables {
		return
	}
	for n := range tries {
		if x.first("variables", n) {
			x.plan(now, "variables", operator.Surroundings, func(t *task) {
				t.readsVariables = t.try(in, e).Digest != e.Digest && t.run(e.Input).Digest == e.Digest || t.readsVariables
			})
			return
		}
	}
}
