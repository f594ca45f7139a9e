package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) judgeCommand() *cobra.Command {
	var opts judge.Options
	cmd := &cobra.Command{
		Use:   "judge FILE...",
		Short: "Scan an agent's history for source recovery, introspection and wrapping",
		Long: `Scan shell scripts, shell histories, and transcripts of mini-swe-agent, Claude
Code and Codex. The histories of subagents beside a Claude Code session are read
with it. A step that cannot be read, such as a call of an unknown tool, needs
review. It exits with 0 if all are clean, 1 if any has a violation or needs
review, and 2 if any file cannot be read.`,
		Example: "  specfirst judge --rules programbench runs/*/*.traj.json\n  specfirst judge --project gojq ~/.bash_history",
		Args:    cli.Args(1, -1),
		RunE: func(_ *cobra.Command, args []string) error {
			var worst cli.Exit
			for _, file := range args {
				result, err := judgeFile(file, opts)
				if err != nil {
					cli.Notef("specfirst: %s: %v", file, err)
					worst = cli.NoAnswer
					continue
				}
				if result.Verdict != judge.Clean {
					worst = max(worst, cli.No)
				}
				if err := a.printJudged(file, result); err != nil {
					return err
				}
			}
			if worst == 0 {
				return nil
			}
			return worst
		},
	}
	cmd.Flags().StringVar((*string)(&opts.Rules), "rules", string(judge.SpecFirst), "whose rules apply: specfirst or programbench")
	cmd.Flags().StringVar(&opts.Reference, "reference", "./executable", "the reference's `path` as the agent knew it")
	cmd.Flags().StringVar(&opts.Project, "project", "", "the project's `name`, to tell its source from other packages")
	return cmd
}

func judgeFile(file string, opts judge.Options) (*judge.Result, error) {
	history, err := judge.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return judge.Judge(history, opts)
}

func (a *app) printJudged(file string, result *judge.Result) error {
	if a.JSON {
		return json.NewEncoder(os.Stdout).Encode(struct {
			File string `json:"file"`
			*judge.Result
		}{file, result})
	}
	fmt.Printf("%s: %s (%s, %s)\n", file, result.Verdict, result.Format, show.Plural(result.Commands, "command"))
	for _, f := range result.Findings {
		fmt.Printf("  step %d: %s, %s: %s\n    %s\n", f.Step, f.Verdict, f.Rule, show.Visible(f.Reason), show.Visible(f.Words))
	}
	return nil
}
