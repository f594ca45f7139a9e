package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/feature"
	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
)

// prepareRepo fills dir with "repo", as agents get it, and the hidden "tests".
func (j job) prepareRepo(ctx context.Context, dir string) error {
	repo, tests := filepath.Join(dir, "repo"), filepath.Join(dir, "tests")
	err := feature.CopyRepo(j.Task.Repo+"/", repo, j.plan.Out, j.Task.Tests)
	if j.Task.Tests != "" {
		return errors.Join(err, feature.CopyRepo(j.Task.Tests+"/", tests))
	}
	for _, name := range slices.Concat(j.Task.FailToPass, j.Task.PassToPass) {
		data, readErr := os.ReadFile(filepath.Join(j.Task.Repo, name))
		err = errors.Join(err, readErr, files.Write(filepath.Join(tests, name), data))
	}
	if err := errors.Join(err, feature.Apply(ctx, j.Task.Mask, repo)); err != nil {
		return err
	}
	for _, name := range j.Task.FailToPass {
		err = errors.Join(err, agent.RemoveFile(repo, name))
	}
	return err
}

func (j job) feature(ctx context.Context) (*Outcome, error) {
	dir, err := j.shared(ctx, func(dir string) error { return j.prepareRepo(ctx, dir) })
	if err != nil {
		return nil, err
	}
	j.view.Venv = chain.Venv(j.Task.Repo)
	options := feature.Options{
		Copied: true, Instruction: j.Task.Instruction, Repo: filepath.Join(dir, "repo"), Out: j.path("run"), Variant: feature.Variant(j.Mode),
		Model: j.model, Config: j.Model.Config, Limits: j.plan.Limits, MaxRounds: j.plan.MaxRounds, View: j.view,
	}
	result, err := feature.Run(ctx, options)
	if err != nil {
		return nil, err
	}
	patch, _ := os.ReadFile(feature.PatchPath(options.Out)) // there is none without a design
	prediction, err := json.Marshal(map[string]any{"instance_id": j.Task.Name, "model_patch": string(patch), "n_attempt": j.Repeat})
	if err := errors.Join(err, files.Write(j.path("prediction.jsonl"), append(prediction, '\n'))); err != nil {
		return nil, err
	}
	passed, steady, err := feature.Score(ctx, options, string(patch), filepath.Join(dir, "tests"), j.Task.PassToPass)
	o := &Outcome{Turns: result.Turns, Cost: result.Cost, Lines: result.AddedLines, Rounds: len(result.Rounds), SpecsHold: result.Passed}
	if result.Agents["design"].EndedBy == feature.Rejected {
		o.EndedBy = feature.Rejected
	}
	for _, stats := range result.Agents {
		o.noteEnding(stats.EndedBy)
	}
	o.tally(passed)
	o.Resolved = o.Resolved && steady
	return o, err
}

// tally sets the score from the result of each test.
func (o *Outcome) tally(passed map[string]bool) {
	for _, name := range slices.Sorted(maps.Keys(passed)) {
		if !passed[name] {
			o.Failures = append(o.Failures, Failure{Test: name})
		}
	}
	o.Score = new(float64(len(passed)-len(o.Failures)) / float64(max(1, len(passed))))
	o.Resolved = *o.Score == 1
}
