// Package fault seeds small faults into source code, to see whether a suite notices them.
//
// A fault is one slip of the kind that people make: an operator swapped for its neighbour, a
// number that is off by one, a condition that never holds, or a statement left out.
//
// For Go, [Schemata] puts all faults into one executable, in which a variable switches one on:
//
//	s, err := fault.Go(ctx, source.Runner{Dir: module}, "./cmd/app", scratch)
//	err = s.Build(ctx, "build", "-o", "faulty", "./cmd/app")
//	// SPECFIRST_FAULT=12 ./faulty now has s.Faults[11]
//
// For C, C++ and Rust, [InLines] lists faults, each of which needs a build of its own.
package fault

import (
	"errors"
	"fmt"
	"slices"
)

// Switch is the variable that holds the number of the fault to switch on, counted from 1.
// The program does not see it.
const Switch = "SPECFIRST_FAULT"

// A Fault replaces a few bytes of a source file.
type Fault struct {
	File   string `json:"file"` // from the root of the source
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Change string `json:"change"` // in words

	From int    `json:"from"` // in bytes
	To   int    `json:"to"`
	Text string `json:"text"`
}

// Position returns the fault's place as file:line:column.
func (f Fault) Position() string { return fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column) }

// Apply returns the content of its file with the fault in it.
func (f Fault) Apply(src []byte) []byte {
	return slices.Concat(src[:f.From], []byte(f.Text), src[f.To:])
}

// swaps gives each operator its neighbour.
var swaps = map[string]string{
	"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "&&": "||", "||": "&&",
	"+": "-", "-": "+", "*": "/", "/": "*",
}

var opposites = map[string]string{"true": "false", "false": "true"}

// The changes that are not a replacement of one token.
const (
	neverHolds = "the condition never holds"
	leftOut    = "the statement is left out"
)

func becomes(from, to string) string { return from + " becomes " + to }

// ErrNone means that a program has no place for a fault.
var ErrNone = errors.New("the source has no place for a fault")
