package sweep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/rebuild"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
)

// open opens an evidence folder with the task's target.
func (j job) open(ctx context.Context, dir string) (*suite.Suite, error) {
	p, err := suite.Open(dir, cli.SuiteOptions(j.view.Sandbox))
	if err != nil {
		return nil, err
	}
	if _, err := p.SetTarget(ctx, j.Task.Target); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// makeSuite freezes the task's hidden tests, before any agent runs.
func (j job) makeSuite(ctx context.Context, dir string) error {
	if j.Task.Benchmark != "" {
		return os.MkdirAll(dir, 0o777)
	}
	if j.Task.Tests != "" {
		if _, err := agent.CopyTree(j.Task.Tests+"/", dir, nil); err != nil {
			return err
		}
	}
	p, err := j.open(ctx, dir)
	if err != nil {
		return err
	}
	defer p.Close()
	if j.Task.Tests == "" {
		if _, err := p.Explore(ctx, suite.Exploration{Budget: j.plan.Suite, Seed: 1, Docs: j.Task.Docs}); err != nil {
			return err
		}
	}
	_, err = p.Freeze()
	return err
}

func (j job) rebuild(ctx context.Context) (*Outcome, error) {
	tests, err := j.shared(ctx, func(dir string) error { return j.makeSuite(ctx, dir) })
	if err != nil {
		return nil, err
	}
	own, err := j.open(ctx, j.path("evidence"))
	if err != nil {
		return nil, err
	}
	defer own.Close()
	own.Close() // its sandboxes, which are not needed for hours
	j.view.Hide = append(j.view.Hide, own.Originals()...)
	result, err := rebuild.Run(ctx, rebuild.Options{
		Evidence: j.path("evidence"), Out: j.path("run"), Mode: rebuild.Mode(j.Mode), Model: j.model, Config: j.Model.Config,
		Limits: j.plan.Limits, MaxRounds: j.plan.MaxRounds, Hunt: j.plan.Hunt, Docs: j.Task.Docs, Rules: j.plan.Rules, Project: j.Task.Project, View: j.view,
	})
	if err != nil {
		return nil, err
	}
	o := &Outcome{Verdict: result.Verdict, Turns: result.Turns, Cost: result.Cost, Lines: result.Code.Lines}
	for _, phase := range result.Agents {
		o.noteEnding(phase.EndedBy)
	}
	if result.Coverage != nil {
		o.Coverage = map[string]float64{"all": *result.Coverage}
		for name, phase := range result.Agents {
			o.Coverage[name] = *phase.Percent
		}
	}
	if err := j.submit(); err != nil || j.Task.Benchmark != "" {
		return o, err
	}
	return o, j.score(ctx, tests, own, o)
}

// score runs the hidden suite on the cell's code.
func (j job) score(ctx context.Context, tests string, own *suite.Suite, o *Outcome) error {
	hidden, err := suite.Open(tests, cli.SuiteOptions(j.view.Sandbox))
	if err != nil {
		return err
	}
	defer hidden.Close()
	entries, err := hidden.Refresh(ctx)
	if err := errors.Join(err, hidden.CheckFrozen("")); err != nil {
		return err
	}
	machine, err := agent.NewMachine(ctx, j.view)
	if err != nil {
		return err
	}
	defer machine.Close()
	result, err := rebuild.Check(ctx, machine, j.path("run/code"), j.path("run/work/build"), entries, new(gate.History))
	if err != nil {
		return err
	}
	o.Score, o.Resolved = &result.Score, result.OK() && o.Verdict != judge.Violation
	passed := map[string]bool{}
	for _, v := range result.Verdicts {
		passed[v.ID] = v.Passed()
	}
	failed := slices.DeleteFunc(slices.Clone(entries), func(e probe.Entry) bool { return passed[e.ID] || e.Quarantined })
	if len(failed) > 0 {
		o.Failures, err = j.diagnose(ctx, own, entries, failed)
	}
	return err
}

// diagnose tells gaps of the spec from faults of the code. A test's behaviour is
// its flags and its error message and, with coverage, the lines that it executes.
func (j job) diagnose(ctx context.Context, own *suite.Suite, hidden, failed []probe.Entry) ([]Failure, error) {
	tests, err := own.SpecEvidence(hidden)
	if err != nil {
		return nil, err
	}
	probes, err := own.Evidence.List()
	if err != nil {
		return nil, err
	}
	var seen strings.Builder
	for _, entry := range probes {
		p, err := entry.Load()
		if err != nil {
			return nil, err
		}
		for _, step := range p.Steps {
			seen.WriteString(step.Command(p.Program) + "\n" + string(step.Want.Stderr) + "\n")
		}
	}
	tally, _, err := own.Measure(ctx, slices.Concat(probes, failed))
	if err != nil && !errors.Is(err, suite.ErrNoCoverage) {
		return nil, err
	}
	reached := map[int]bool{}
	for _, entry := range probes {
		if tally != nil {
			for block := range tally.Runs[entry.ID].Blocks.All() {
				reached[block] = true
			}
		}
	}
	spec, noSpec := os.ReadFile(filepath.Join(j.path("run"), "SPEC.md"))
	unprobed, uncited := tests.Omitted([]byte(seen.String())), tests.Omitted(spec)
	var failures []Failure
	for _, entry := range failed {
		probed := len(probes) > 0 && !unprobed[entry.ID]
		if tally != nil {
			for block := range tally.Runs[entry.ID].Blocks.All() {
				probed = probed && reached[block]
			}
		}
		f := Failure{Test: entry.ID, Probed: &probed}
		if noSpec == nil {
			f.Cited = new(!uncited[entry.ID])
		}
		failures = append(failures, f)
	}
	return failures, nil
}
