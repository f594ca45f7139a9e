// Package operator has the ways in which the explorer changes one input into another.
//
// To add one, write a function, list it in the table of its file, and give it a case in the
// test. The scheduler then uses it as much as it turns out to be worth.
package operator

import (
	"slices"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// The patterns of probing. The first four are those of the SpecFirst paper.
const (
	Boundary        = "boundary"
	ErrorPath       = "error-path"
	FlagCombination = "flag-combination"
	OutputFormat    = "output-format"
	Mutation        = "mutation"
	Surroundings    = "surroundings"
)

// An Operator changes an input.
type Operator struct {
	Name    string
	Pattern string
	// Apply changes the input in place. Where it does not apply, it changes nothing.
	Apply func(Env, *input.Input)
}

// An Env is what an operator draws on.
type Env struct {
	*model.Model
	// Other returns a random input that has worked, or nil. It must not be changed.
	Other func() *input.Input
}

// All lists the operators.
var All = slices.Concat(textOperators, argumentOperators, dataOperators, surroundingOperators)

// Named returns the operator with the given name, which must exist.
func Named(name string) Operator {
	return All[slices.IndexFunc(All, func(op Operator) bool { return op.Name == name })]
}

func pick[T any](e Env, list ...T) T { return text.Pick(e.Rand, list) }

// dataPlace returns the place of an input's main data.
func dataPlace(in *input.Input) input.Place {
	return input.DataOf(in.Last().Command())
}

// editable returns a random text of the input that is neither huge nor binary, or the zero
// Text. It prefers one that the program parses.
func editable(e Env, in *input.Input, roles ...input.Role) input.Text {
	const ifUnparsed = 0.2
	return text.Weighted(e.Rand, in.Texts(roles...), func(t input.Text) float64 {
		switch {
		case len(t.Text) > input.MaxDataBytes:
			return 0
		case !e.Validates(t.Place) || text.IsBinary(t.Text):
			return ifUnparsed
		}
		return 1
	})
}

// edit makes an operator's function from one that rewrites a text of one of the roles.
func edit(rewrite func(Env, input.Text) string, roles ...input.Role) func(Env, *input.Input) {
	return func(e Env, in *input.Input) {
		if t := editable(e, in, roles...); t.Place.Role != "" {
			t.Write(rewrite(e, t))
		}
	}
}
