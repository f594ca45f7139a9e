package feature

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// A Result is the outcome of a run.
type Result struct {
	Model   string  `json:"model"`
	Variant Variant `json:"variant"`
	// Passed says that every spec holds, and every test that passed before still does.
	Passed       bool                   `json:"passed"`
	Score        float64                `json:"score"`
	Patch        string                 `json:"patch"` // its path; empty if no design was accepted
	AddedLines   int                    `json:"added_lines"`
	Report       string                 `json:"report"`
	Turns        int                    `json:"turns"`
	Cost         *float64               `json:"cost"` // nil if unknown
	Agents       map[string]agent.Stats `json:"agents"`
	Rounds       []Round                `json:"rounds"`
	BestRound    int                    `json:"best_round"` // from 1
	Checks       []chain.Check          `json:"checks"`     // of the best round
	EarlierTests int                    `json:"earlier_tests"`
	Revisions    []Revision             `json:"revisions"`
	DesignFaults []string               `json:"design_faults"`
	// Designed says that the run has stopped after its design, which is in this folder.
	Designed  string         `json:"design,omitempty"`
	Unchecked []chain.Waiver `json:"unchecked"`  // parts of the instruction that the design does not check
	LostTests []string       `json:"lost_tests"` // that pass in the repository, and not in our copy
}

// pause hands out the design, with its tests, in the form that [Options.Chains] takes.
func (r *run) pause() (*Result, error) {
	res, chains := r.result()
	res.Designed = filepath.Join(r.Out, chainDir)
	tests := slices.DeleteFunc(testFiles(r.work(frozenDir)), func(name string) bool {
		was, err := agent.ReadFile(r.work(originalDir), name)
		is, _ := agent.ReadFile(r.work(frozenDir), name)
		return err == nil && bytes.Equal(was, is)
	})
	if err := r.setChains(r.Out, frozenDir); err != nil {
		return nil, err
	}
	_, err := overlay(r.work(frozenDir), res.Designed, tests)
	return res, errors.Join(err, files.Write(res.Report, []byte(res.markdown(chains))))
}

// result returns the outcome so far, but for the patch, and the frozen chains.
func (r *run) result() (*Result, []*chain.Chain) {
	res := &Result{
		Model: r.Config.Name, Variant: r.Variant, Report: filepath.Join(r.Out, "report.md"), Cost: r.team.Usage().Cost,
		Agents: map[string]agent.Stats{}, Rounds: r.Rounds, Checks: r.BestChecks, EarlierTests: len(r.Passed), Revisions: r.Revisions,
	}
	for _, a := range r.team.Agents {
		stats := a.Stats()
		stats.EndedBy = r.Endings[a.Name]
		res.Agents[a.Name], res.Turns = stats, res.Turns+stats.Turns
	}
	if d := r.Dialogs["design"]; d != nil {
		res.DesignFaults = d.Faults
	}
	chains, _, _ := readChains(r.work(frozenDir))
	for _, c := range chains {
		res.Unchecked = append(res.Unchecked, c.Unchecked...)
	}
	res.LostTests = r.Lost
	return res, chains
}

func (r *run) finish() (*Result, error) {
	res, chains := r.result()
	if len(r.Rounds) > 0 {
		res.Passed, res.Score, res.BestRound, res.Patch = r.Rounds[r.Best].Passed, r.Rounds[r.Best].Score, r.Best+1, PatchPath(r.Out)
		patch, err := os.ReadFile(res.Patch)
		if err != nil {
			return nil, err
		}
		res.AddedLines = strings.Count(string(patch), "\n+") - strings.Count(string(patch), "\n+++ ")
	}
	err := errors.Join(
		r.setChains(r.Out, frozenDir), files.Write(res.Report, []byte(res.markdown(chains))),
		r.team.WriteTrajectory(filepath.Join(r.team.Dir, "trajectory.json"), filepath.Base(r.Repo)),
		agent.WriteJSON(filepath.Join(r.Out, "result.json"), res))
	entries, _ := os.ReadDir(r.work())
	for _, entry := range entries {
		if entry.IsDir() && err == nil {
			err = files.RemoveAll(r.work(entry.Name()))
		}
	}
	return res, err
}

// verbatim indents text, so that Markdown shows it as it is.
func verbatim(text string) string {
	return "\n    " + strings.ReplaceAll(strings.TrimSpace(show.Visible(text)), "\n", "\n    ") + "\n"
}

func (res *Result) markdown(chains []*chain.Chain) string {
	var b strings.Builder
	title := cli.PassOrFail(res.Passed) + ": score " + oracle.FormatScore(res.Score)
	if res.Designed != "" {
		title = "Designed, and not yet implemented"
	}
	fmt.Fprintf(&b, "# %s\n\nVariant %s; %s; cost %s; %s passed before the change.\n",
		title, res.Variant, show.Plural(res.Turns, "turn"), llm.Dollars(res.Cost), show.Plural(res.EarlierTests, "test"))
	if len(res.DesignFaults) > 0 {
		b.WriteString("\n## The design was not accepted\n" + verbatim(strings.Join(res.DesignFaults, "\n")))
	}
	if len(res.Unchecked) > 0 {
		b.WriteString("\n## Parts of the instruction that are not checked\n")
		for _, w := range res.Unchecked {
			b.WriteString(verbatim(w.Quote + "\nWhy: " + w.Why))
		}
	}
	if len(res.LostTests) > 0 {
		b.WriteString("\n## Tests that pass in the repository, and not in our copy\n" + verbatim(strings.Join(res.LostTests, "\n")))
	}
	if len(res.Checks) > 0 {
		checks := ""
		for _, c := range res.Checks {
			checks += c.String()
		}
		fmt.Fprintf(&b, "\n## Design\n\n```mermaid\n%s```\n\n## Checks of round %d\n%s", chain.Mermaid(chains, res.Checks), res.BestRound, verbatim(checks))
	}
	b.WriteString("\n## Rounds\n\n| Round | Turn | Score | Architecture failures | Behaviour failures | Regressions |\n|---|---|---|---|---|---|\n")
	for i, r := range res.Rounds {
		fmt.Fprintf(&b, "| %d | %d | %s | %d | %d | %d |\n", i+1, r.Turn, oracle.FormatScore(r.Score), r.Architecture, r.Behavior, r.Regressions)
	}
	for i, r := range res.Revisions {
		fmt.Fprintf(&b, "\n## Dispute %d\n%s\nThe ruling, and the change to the specs:\n%s", i+1, verbatim(r.Dispute), verbatim(r.Ruling+"\n"+r.Diff))
	}
	return b.String()
}
