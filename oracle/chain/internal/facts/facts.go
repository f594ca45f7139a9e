// Package facts is what the analysis of a language tells the chain checks.
// Units are named FILE:NAME, with FILE relative to the repository.
package facts

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Language analyses and tests the repositories that are written in it.
type Language interface {
	// Analyze answers all the questions in one pass.
	Analyze(ctx context.Context, repo string, questions []Question) (*Facts, error)
	// Test runs each test, named as a unit is, and notes what it executes in the files.
	Test(ctx context.Context, repo string, tests, files []string) (map[string]Test, error)
	// Suite runs all the tests that the repository has.
	Suite(ctx context.Context, repo string) (map[string]Test, error)
}

// A Question asks what a unit does, and where one of its variables goes.
type Question struct {
	Unit string `json:"unit"`
	Data string `json:"data"`
	To   string `json:"to"` // the unit that is looked for; empty if only Unit's existence matters
}

// Facts are the result of an analysis.
type Facts struct {
	Units   map[string]Unit `json:"units"` // all that the files in question define
	Answers []Answer        `json:"answers"`
	Errors  []Error         `json:"errors"`
}

// A Position is a line of the repository.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Unit is a function, method, type, variable or file.
type Unit struct {
	Position
	Code []Span `json:"code"` // its function bodies, if it has any
}

// Holds reports whether a line is in the unit's code.
func (u Unit) Holds(p Position) bool {
	return slices.ContainsFunc(u.Code, func(s Span) bool { return s.File == p.File && s.Line <= p.Line && p.Line <= s.End })
}

// A Span is a range of lines.
type Span struct {
	Position
	End int `json:"end"`
}

// An Error keeps a file from compiling.
type Error struct {
	Position
	Message string `json:"message"`
}

// An Answer lists what a unit does.
type Answer struct {
	Uses      []Use    `json:"uses"`
	Variables []string `json:"variables"`
	Constant  bool     `json:"constant"` // the variable in question only ever holds one constant
	Steers    bool     `json:"steers"`   // it decides a branch or a look-up
	Opaque    string   `json:"opaque"`   // why the unit could not be analysed
	// Fates is what the unit does with the variable, and ResultFates what it does with the
	// result of the unit that is looked for.
	Fates       map[Fate]Flow `json:"fates"`
	ResultFates map[Fate]Flow `json:"result_fates"`
}

// A Fate is where a value ends up.
type Fate string

// The fates.
const (
	Returned   Fate = "returned"
	Stored     Fate = "stored"
	Serialised Fate = "serialised"
)

// A Kind is a way to use a unit.
type Kind string

// The kinds.
const (
	Call      Kind = "calls"
	Construct Kind = "constructs"
	Refer     Kind = "refers" // takes it as a value, itself or from a table
	Implement Kind = "implements"
	Import    Kind = "imports"
)

// A Use is one place where a unit uses another.
type Use struct {
	Position
	Kind   Kind   `json:"kind"`
	Target string `json:"target"`
	Doubt  string `json:"doubt"`  // why it only may be a use of Target
	Broken string `json:"broken"` // why it is meant as one, and is not
	Flow   Flow   `json:"flow"`   // of the variable in question, into Target
	// Into has that flow for each parameter of Target but its receiver, where the call shows it.
	Into map[string]Flow `json:"into"`
	// On is what the nearest test of the variable that leads here looks at: "type", "value" or both.
	On []string `json:"on"`
}

// A Flow says whether one value is made from another.
type Flow int

// The flows, in order.
const (
	No Flow = iota
	Maybe
	Yes
)

// An Outcome is how a test ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// A Test is one run of a test.
type Test struct {
	Outcome  Outcome    `json:"outcome"`
	Output   string     `json:"output,omitempty"`
	Executed []Position `json:"executed,omitempty"` // at least one line of each function that ran
	// Calls has the line of each call that was made, and the first line of the function that it ran.
	Calls [][2]Position `json:"calls,omitempty"`
}

// FileOf returns the file part of the name of a unit or a test.
func FileOf(name string) string {
	file, _, _ := strings.Cut(name, ":")
	return file
}
