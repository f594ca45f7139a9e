// Package sweep runs an experiment: every task with every model in every mode.
//
// All state is in the sweep's folder, so any process that sees it can run any cell:
//
//	plan.json                       the sweep file, resolved
//	tasks/TASK/                     what all of a task's cells share, such as its tests
//	cells/MODEL/MODE/REPEAT/TASK/   one cell; its parent is a run in ProgramBench's sense
//	spent/                          dollars so far, a file for each cell
package sweep

import (
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/judge"
)

// The methods.
const (
	Rebuild = "rebuild"
	Feature = "feature"
)

// A Plan is a sweep. Its paths are absolute, and it holds no key.
type Plan struct {
	Out       string `json:"-"`
	Method    string
	Tasks     []Task
	Models    []Model
	Modes     []string
	Repeats   int
	Parallel  int
	Limits    agent.Limits // of one cell
	MaxRounds int
	MaxCost   float64       // of all cells
	Hunt      time.Duration // in each round of the gated mode
	Suite     time.Duration // for the explorer to make a task's tests
	Rules     judge.RuleSet
	Wrap      []string // a command that runs each cell, whose own command follows; see [Plan.wrapped]
	Read      []string // paths that agents may read too
}

// A Model is a model with its settings, under a name that suits a folder.
type Model struct {
	Label string
	llm.Config
}

// A Task is a program to rebuild, or a feature to add.
type Task struct {
	Name       string
	Difficulty string
	// Tests is an evidence folder, or a folder of test files for a feature. Without
	// any, and without Benchmark, the explorer makes a suite.
	Tests string

	Target    target.Spec
	Docs      []string
	Project   string // for the judge
	Benchmark string // ProgramBench's tests.json; its eval.json then gives the score

	Repo        string
	Instruction string
	// These are FeatureBench's. Its Repo has the feature, which Mask removes.
	Mask                   string
	FailToPass, PassToPass []string
}

// A Cell is one run.
type Cell struct {
	Task   *Task
	Model  *Model
	Mode   string
	Repeat int // from 1
}

// ID names the cell, and is its path below "cells".
func (c Cell) ID() string {
	return path.Join(c.Model.Label, c.Mode, strconv.Itoa(c.Repeat), c.Task.Name)
}

// Cells lists the cells. Those of one task are together, so a sweep that is stopped
// early still has whole pairs.
func (p *Plan) Cells() (cells []Cell) {
	for repeat := range p.Repeats {
		for t := range p.Tasks {
			for m := range p.Models {
				for _, mode := range p.Modes {
					cells = append(cells, Cell{&p.Tasks[t], &p.Models[m], mode, repeat + 1})
				}
			}
		}
	}
	return cells
}

// Cell returns the cell with an ID, or with a number counted from 0.
func (p *Plan) Cell(name string) (Cell, error) {
	cells := p.Cells()
	for i, c := range cells {
		if c.ID() == name || strconv.Itoa(i) == name {
			return c, nil
		}
	}
	return Cell{}, fmt.Errorf("there is no cell %q among the %d; --dry-run lists them", name, len(cells))
}

// Dir returns a cell's folder.
func (p *Plan) Dir(c Cell) string { return filepath.Join(p.Out, "cells", c.ID()) }

// Save puts the plan in its folder, for workers and for the results.
func (p *Plan) Save() error { return agent.WriteJSON(filepath.Join(p.Out, "plan.json"), p) }

// Load reads the plan that was saved in a folder.
func Load(out string) (*Plan, error) {
	p := &Plan{Out: out}
	found, err := agent.ReadJSON(filepath.Join(out, "plan.json"), p)
	if err == nil && !found {
		err = fmt.Errorf("%s holds no sweep", out)
	}
	return p, err
}
