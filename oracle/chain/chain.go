// Package chain checks functional chains, the designs of the CodeSpec method,
// against a Go or Python repository.
//
// A chain lists the functions and types that meet one requirement, and says how each uses the
// next. Read chains from YAML files, and run them on a repository:
//
//	chains, err := chain.ReadFiles("design/pricing.yaml")
//	checks, err := chain.Run(ctx, ".", chains, chain.Options{})
//	fmt.Println(chain.Pass(checks))
//
// Each unit, relation and data flow gives one [Check], decided by analysis, and so does each
// test that the chain names. A check that cannot be decided is unknown, which is not a pass.
// docs/chains.md describes the file format, and what each relation means.
package chain

import (
	"path"
	"strings"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

// A Chain is the path by which the code meets one requirement.
type Chain struct {
	File        string
	Requirement string
	Links       []Link
	Behaviors   []Behavior
	Unchecked   []Waiver
}

// A Waiver says why a part of the instruction needs no check.
type Waiver struct {
	Line  int    `json:"-"`
	Quote string `json:"quote"`
	Why   string `json:"why"`
}

// IsDoc reports whether the chain asks only for words in a document.
func (c *Chain) IsDoc() bool { return len(c.Links) == 1 && c.Links[0].Mentions != "" }

// A Link is a unit, and how the unit before it is related to it.
type Link struct {
	Line     int
	Unit     string   // FILE:NAME, FILE:Type.method or FILE
	Relation Relation // empty in the first link
	Data     string   // a variable of the unit before, which must reach this one
	On       string   // "type" or "value": what of Data a dispatch must look at
	Result   Fate     // what the unit before must do with this one's result
	// Fates has, for each that is asked for, the variable of this unit that must end so.
	Fates    map[Fate]string
	Mentions string // words that the unit must have, if it is a document
	Evidence Evidence
}

// A Fate is where a value ends up: "returned", "stored" or "serialised".
type Fate = facts.Fate

// Evidence is the ground for a link.
type Evidence struct {
	Requirement string // words of the instruction
	Repository  string // a unit that shows the pattern
}

// A Relation is what one unit does with the next.
type Relation string

// The relations.
const (
	Calls      Relation = "calls"
	Constructs Relation = "constructs"
	Dispatches Relation = "dispatches"
	Implements Relation = "implements"
	Imports    Relation = "imports"
)

// A Behavior is a test that observes a part of a chain.
type Behavior struct {
	Line     int
	Test     string   // FILE:NAME or FILE:Class.method
	Kind     string   // output, boundary or state
	Observes []string // units of the chain, which the test must execute
	Changes  string   // words of the instruction that ask for an existing test to change
}

// FileOf returns the file of a unit or test.
func FileOf(unit string) string { return facts.FileOf(unit) }

// nameOf returns what a message calls a unit.
func nameOf(unit string) string {
	if _, name, ok := strings.Cut(unit, ":"); ok {
		return name
	}
	return unit
}

func extension(unit string) string { return path.Ext(FileOf(unit)) }
