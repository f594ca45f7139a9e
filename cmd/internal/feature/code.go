package feature

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

const disputeFile = "DISPUTE.md"

// A Round is one check of the coding agent's work.
type Round struct {
	Passed       bool    `json:"passed"`
	Score        float64 `json:"score"` // the share of the checks that hold
	Architecture int     `json:"architecture_failures"`
	Behavior     int     `json:"behavior_failures"`
	Regressions  int     `json:"regressions"`
	Turn         int     `json:"turn"`
	Digest       string  `json:"digest"` // of the patch
}

// A verdict is the feedback on a round.
type verdict struct {
	Note                   string
	Unchanged, Untested    bool
	Discarded              []string
	Architecture, Behavior []chain.Check
	Regressions            []string
}

// code is the paper's Algorithm 1: edit, run both kinds of spec, and feed back.
func (r *run) code(ctx context.Context, a *agent.Agent, room *agent.Room) (agent.Ending, error) {
	text := ""
	if r.Variant == TextOnly {
		_, names, _ := readChains(r.work(frozenDir))
		for _, name := range names {
			data, _ := agent.ReadFile(r.work(frozenDir), name)
			text += "---\n" + string(data)
		}
	}
	for {
		prompt := r.prompt("coding", map[string]any{"Text": strings.TrimSpace(text)})
		if len(r.Rounds) > 0 {
			prompt = prompts.Text("feedback", r.Last)
		}
		ending, err := a.Work(ctx, room, len(r.Rounds), prompt)
		if err != nil {
			return "", err
		}
		if err := r.judge(ctx, room.Dir, a.Stats().Turns); err != nil {
			return "", err
		}
		last := r.Rounds[len(r.Rounds)-1]
		cli.Notef("round %d: %d architecture and %d behaviour checks fail, %s", len(r.Rounds), last.Architecture, last.Behavior, show.Plural(last.Regressions, "regression"))
		if last.Passed || ending != agent.Done {
			return ending, nil
		}
		if ending := agent.GiveUp(r.Rounds, func(r Round) string { return r.Digest }, r.MaxRounds); ending != "" {
			return ending, nil
		}
		if err := r.save(); err != nil {
			return "", err
		}
	}
}

// frozenFiles returns the chains and tests that the coding agent cannot change, and
// the files in its folder that would change how pytest runs those.
func (r *run) frozenFiles(dir string) []string {
	_, chains, _ := readChains(r.work(r.specDir()))
	hooks := slices.DeleteFunc(testFiles(dir), func(name string) bool { return !isHook(name) })
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(chains, testFiles(r.work(r.specDir())), hooks))))
}

// judge adds a round. It checks the repository with the patch applied, so the
// verdict is on just what the user will get.
func (r *run) judge(ctx context.Context, dir string, turn int) (err error) {
	var v verdict
	var extended []string // test files to which the agent has only added lines
	frozen := slices.DeleteFunc(r.frozenFiles(dir), func(name string) bool {
		adds := !isHook(name) && isTest(name) && !strings.Contains("/"+name, "/testdata/") && onlyAdds(r.work(r.specDir()), dir, name)
		if adds {
			extended = append(extended, name)
		}
		return adds
	})
	if v.Discarded, err = overlay(r.work(r.specDir()), dir, frozen); err != nil {
		return err
	}
	if err := r.hearDispute(ctx, dir); err != nil {
		return err
	}
	v.Note, r.Ruling = r.Ruling, ""
	copied, patchChains := r.work("patched"), originalDir
	if r.KeepChains {
		patchChains = r.specDir()
	}
	if err := errors.Join(copyOwn(dir, copied), r.setChains(copied, patchChains)); err != nil {
		return err
	}
	patch, err := r.git.diff(ctx, r.Tree, copied)
	if err != nil {
		return err
	}
	if _, err := agent.CopyTree(r.work(originalDir), copied, nil); err != nil {
		return err
	}
	if err := errors.Join(r.git.apply(ctx, copied, patch), r.setChains(copied, r.specDir())); err != nil {
		return err
	}
	checks, err := r.examine(ctx, copied, &v)
	// An added line can weaken a test, so the files must also pass as they were.
	if err == nil && len(extended) > 0 && len(v.Architecture)+len(v.Behavior)+len(v.Regressions) == 0 {
		if _, err = overlay(r.work(r.specDir()), copied, extended); err == nil {
			checks, err = r.examine(ctx, copied, &v)
		}
	}
	if failure := (undecided{}); errors.As(err, &failure) {
		v.Note += "\n" + failure.Error()
	} else if err != nil {
		return err
	}
	v.Unchanged = patch == ""
	round := Round{
		Architecture: len(v.Architecture), Behavior: len(v.Behavior), Regressions: len(v.Regressions),
		Turn: turn, Digest: fmt.Sprintf("%.8x", sha256.Sum256([]byte(patch))),
	}
	if failed := round.Architecture + round.Behavior + round.Regressions; err == nil && patch != "" {
		round.Passed = failed == 0 && !v.Untested
		round.Score = float64(len(checks)-round.Architecture-round.Behavior) / float64(max(1, len(checks)+round.Regressions))
	}
	if round.Passed {
		round.Score = 1
	}
	const most = 10
	v.Architecture, v.Behavior, v.Regressions = v.Architecture[:min(most, round.Architecture)], v.Behavior[:min(most, round.Behavior)], v.Regressions[:min(most, round.Regressions)]
	r.Rounds, r.Last = append(r.Rounds, round), v
	if len(r.Rounds) > 1 && round.Score < r.Rounds[r.Best].Score {
		return nil
	}
	r.Best, r.BestChecks = len(r.Rounds)-1, checks
	return files.Write(PatchPath(r.Out), []byte(patch))
}

// setChains gives dir the chain files that the run's folder from has.
func (r *run) setChains(dir, from string) error {
	if _, err := os.Stat(r.work(from, chainDir)); err != nil {
		return files.RemoveAll(filepath.Join(dir, chainDir))
	}
	_, err := agent.CopyTree(r.work(from, chainDir), filepath.Join(dir, chainDir), nil)
	return err
}

// hearDispute has a dispute ruled on, and gives the coding agent any new specs.
func (r *run) hearDispute(ctx context.Context, dir string) error {
	dispute, none := agent.ReadFile(dir, disputeFile)
	if none != nil || !r.Variant.executable() {
		return nil
	}
	if r.Ruling == "" && len(r.Revisions) == mostRevisions {
		r.Ruling = prompts.Text("ruling", nil)
	} else if r.Ruling == "" {
		before := r.frozenFiles(dir)
		if err := r.revise(ctx, fmt.Sprintf("%.8000s", dispute)); err != nil {
			return err
		}
		if _, err := overlay(r.work(frozenDir), dir, append(before, r.frozenFiles(dir)...)); err != nil {
			return err
		}
	}
	return os.Remove(filepath.Join(dir, disputeFile))
}

// examine runs the specs and the earlier tests, and puts the failures in v.
func (r *run) examine(ctx context.Context, dir string, v *verdict) (checks []chain.Check, err error) {
	if r.Variant.executable() {
		if checks, err = r.check(ctx, dir); err != nil {
			return nil, err
		}
	}
	for _, c := range checks {
		if c.Status != chain.Holds && c.Kind == chain.KindBehavior {
			v.Behavior = append(v.Behavior, c)
		} else if c.Status != chain.Holds {
			v.Architecture = append(v.Architecture, c)
		}
	}
	suite, err := r.suite(ctx, dir)
	if err != nil {
		return checks, err
	}
	for _, name := range r.Passed {
		if _, passes := slices.BinarySearch(suite.Passed, name); !passes {
			holder, _, _ := strings.Cut(name, ":")
			why, found := suite.Failed[name]
			if !found {
				why = "it did not run\n" + suite.Failed[holder]
			}
			v.Regressions = append(v.Regressions, name+": "+why)
		}
	}
	if len(v.Architecture)+len(v.Behavior)+len(v.Regressions) > 0 {
		return checks, nil
	}
	for _, name := range slices.Sorted(maps.Keys(suite.Failed)) { // the agent's own tests
		if why := suite.Failed[name]; !slices.Contains(r.Failed, name) && !strings.HasPrefix(why, "skipped") {
			v.Regressions = append(v.Regressions, name+": "+why)
		}
	}
	v.Untested = len(checks)+len(suite.Passed) == 0
	return checks, nil
}
