package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Files in a cell's folder.
const (
	OutcomeFile = "cell.json"
	ErrorFile   = "error.txt" // why its last attempt failed
)

// An Outcome is the result of a finished cell.
type Outcome struct {
	// Score is the share of the task's hidden tests that passed. It is nil where
	// the benchmark's own evaluation gives it.
	Score    *float64           `json:"score"`
	Resolved bool               `json:"resolved"`
	Verdict  judge.Verdict      `json:"verdict,omitempty"`
	Turns    int                `json:"turns"`
	Cost     *float64           `json:"cost"`
	Lines    int                `json:"code_lines"`
	Coverage map[string]float64 `json:"coverage,omitempty"` // percent, by agent and for "all"
	// EndedBy is set if a phase ended in a way that says nothing about the code.
	EndedBy   agent.Ending `json:"ended_by,omitempty"`
	Rounds    int          `json:"rounds,omitempty"` // these two are a feature's
	SpecsHold bool         `json:"specs_hold,omitempty"`
	Failures  []Failure    `json:"failures,omitempty"`
}

// noteEnding keeps the end of a phase if the model's server caused it.
func (o *Outcome) noteEnding(e agent.Ending) {
	if e == agent.Refused || e == agent.Aborted {
		o.EndedBy = e
	}
}

// A Failure is a hidden test that did not pass. Probed and Cited are nil where
// they cannot be told.
type Failure struct {
	Test   string `json:"test"`
	Probed *bool  `json:"probed"`
	Cited  *bool  `json:"cited"` // by SPEC.md
}

// A Runner runs cells in this process.
type Runner struct {
	Open    func(context.Context, llm.Config) (llm.Model, error)
	Sandbox sandbox.Options
}

// Finished reports whether a cell has its result.
func (p *Plan) Finished(c Cell) bool { return files.Exists(p.Dir(c), OutcomeFile) }

// lock waits until it alone has the folder, which it makes. A process that dies
// lets go at once.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(filepath.Join(dir, ".lock"), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	for {
		if err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return func() { _ = f.Close() }, nil
		} else if !errors.Is(err, unix.EWOULDBLOCK) || ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), fmt.Errorf("locking %s: %w", dir, err), f.Close())
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Run runs one cell, or what is left of it. For a finished cell it does nothing.
// An error is a failure of the infrastructure, never of the agent.
func (r Runner) Run(ctx context.Context, p *Plan, c Cell) error {
	if len(p.Wrap) > 0 && !p.Finished(c) {
		return p.runWrapped(ctx, c)
	}
	dir := p.Dir(c)
	unlock, err := lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	if p.Finished(c) {
		return nil
	}
	outcome, err := r.attempt(ctx, p, c)
	switch {
	case err == nil:
		cli.Notef("%s: finished", c.ID())
		return errors.Join(os.RemoveAll(filepath.Join(dir, ErrorFile)), agent.WriteJSON(filepath.Join(dir, OutcomeFile), outcome))
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrSpent):
		return ErrSpent
	}
	cli.Notef("%s: %v", c.ID(), err)
	return errors.Join(err, files.Write(filepath.Join(dir, ErrorFile), []byte(err.Error()+"\n")))
}

func (r Runner) attempt(ctx context.Context, p *Plan, c Cell) (*Outcome, error) {
	if err := p.checkBudget(); err != nil {
		return nil, err
	}
	model, err := r.Open(ctx, c.Model.Config)
	if err != nil {
		return nil, err
	}
	j := job{p, c, metered{model, p, c}, agent.View{Sandbox: r.Sandbox, Read: p.Read, Hide: []string{p.Out, c.Task.Tests}}}
	if p.Method == Feature {
		return j.feature(ctx)
	}
	return j.rebuild(ctx)
}

// A job is an attempt at a cell.
type job struct {
	plan *Plan
	Cell
	model llm.Model
	view  agent.View
}

func (j job) path(name string) string { return filepath.Join(j.plan.Dir(j.Cell), name) }

// shared returns the task's folder, which prepare has filled once for all its cells.
func (j job) shared(ctx context.Context, prepare func(dir string) error) (string, error) {
	parent := filepath.Join(j.plan.Out, "tasks", j.Task.Name)
	unlock, err := lock(ctx, parent+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if files.Exists(parent) {
		return parent, nil
	}
	if err := files.RemoveAll(parent + ".new"); err != nil {
		return "", err
	}
	if err := prepare(parent + ".new"); err != nil {
		return "", fmt.Errorf("preparing the task: %w", err)
	}
	return parent, os.Rename(parent+".new", parent)
}

// RunAll runs the unfinished cells here, a few at a time. A cell that fails does
// not stop the others.
func (r Runner) RunAll(ctx context.Context, p *Plan) error {
	if err := r.Check(ctx, p); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(p.Parallel)
	for _, c := range p.Cells() {
		if !p.Finished(c) && ctx.Err() == nil && p.checkBudget() == nil {
			group.Go(func() error {
				_ = r.Run(ctx, p, c) // it is in the cell's folder
				return nil
			})
		}
	}
	return cmp.Or(group.Wait(), ctx.Err(), p.checkBudget())
}

// Check reports what would fail every cell: a model, or the sandbox.
func (r Runner) Check(ctx context.Context, p *Plan) (err error) {
	for _, m := range p.Models {
		_, openErr := r.Open(ctx, m.Config)
		err = errors.Join(err, openErr)
	}
	if len(p.Wrap) > 0 { // the sandbox that counts is inside that
		return err
	}
	machine, sandboxErr := agent.NewMachine(ctx, agent.View{Sandbox: r.Sandbox, Read: p.Read})
	if sandboxErr == nil {
		sandboxErr = machine.Close()
	}
	return errors.Join(err, sandboxErr)
}
