package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/cmd/internal/rebuild"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) rebuildCommand() *cobra.Command {
	var (
		o    rebuild.Options
		f    runFlags
		both string
	)
	cmd := &cobra.Command{
		Use:   "rebuild",
		Short: "Have a spec agent probe the target, and a coding agent rewrite it",
		Long: `Run SpecFirst on the evidence folder's target. A spec agent probes it and writes
SPEC.md; a coding agent rewrites it from that, and repairs its work until the gate
passes. Both are blind, and every call that they make is recorded.

Run the same command again to resume an interrupted run.`,
		Example: `  specfirst-agent rebuild --out run --model openai/MODEL --effort high
  specfirst-agent rebuild --out run --model openai/qwen --base-url http://localhost:8000/v1
  specfirst-agent rebuild --out run --agent ./my-agent.sh`,
		Args: cli.Args(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			o.Config, o.Limits, o.View = f.config, f.limits, agent.View{Sandbox: a.Sandbox(), Read: f.read}
			o.CodingCommand = cmp.Or(o.CodingCommand, both)
			if o.Mode != rebuild.Baseline {
				o.SpecCommand = cmp.Or(o.SpecCommand, both)
			}
			if err := o.Check(); err != nil {
				return err
			}
			if o.NeedsModel() {
				if o.Model, err = f.model(cmd.Context()); err != nil {
					return err
				}
			}
			result, err := rebuild.Run(cmd.Context(), o)
			if err != nil {
				return err
			}
			if err := a.Print(result, func() { printRebuilt(result, o.Out) }); err != nil {
				return err
			}
			return cli.Answer(result.Passed)
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.Evidence, "dir", "evidence", "the evidence `folder`")
	flags.StringVar(&o.Out, "out", "", "the `folder` for the spec, the code, the transcripts and the result")
	flags.StringVar((*string)(&o.Mode), "mode", string(rebuild.Gated), "baseline (no spec phase), spec (the paper) or gated")
	flags.StringVar(&both, "agent", "", "run this `command` as both agents, in place of a model")
	flags.StringVar(&o.SpecCommand, "spec-agent", "", "run this `command` as the spec agent")
	flags.StringVar(&o.CodingCommand, "coding-agent", "", "run this `command` as the coding agent")
	flags.IntVar(&o.MaxRounds, "max-rounds", 0, "the most rounds of the gate (default: as the other limits allow)")
	flags.Float64Var(&o.HoldOut, "holdout", rebuild.DefaultHoldOut, "keep this `share` of the folder's earlier oracles from all feedback")
	flags.DurationVar(&o.Explore, "explore", 0, "first run the blind explorer this long, and give the spec agent its findings")
	flags.DurationVar(&o.Hunt, "hunt", rebuild.DefaultHunt, "once all oracles pass, hunt this long for a difference; 0 for no hunt")
	flags.StringArrayVar(&o.Docs, "docs", nil, "give agents the docs at this `path` in place of the target's own")
	flags.StringVar((*string)(&o.Rules), "rules", string(judge.SpecFirst), "the judge's rules: specfirst or programbench")
	return cmd
}

func printRebuilt(r *rebuild.Result, out string) {
	word := cli.PassOrFail(r.Passed)
	if r.Verdict == judge.Review {
		word = "REVIEW"
	}
	fmt.Printf("%s: score %s on %s", word, oracle.FormatScore(r.Score), show.Plural(r.Oracles, "oracle"))
	if r.HeldOutScore != nil {
		fmt.Printf(", and %s on %d held out", oracle.FormatScore(*r.HeldOutScore), r.HeldOut)
	}
	fmt.Printf("; verdict %s; cost %s.\n", r.Verdict, llm.Dollars(r.Cost))
	for _, name := range []string{rebuild.SpecAgent, rebuild.CodingAgent} {
		phase := r.Agents[name]
		if phase == nil {
			continue
		}
		fmt.Printf("  %-6s  %s, %s", name, show.Plural(phase.Turns, "turn"), show.Plural(phase.Probes, "probe"))
		if phase.Percent != nil {
			fmt.Printf(", %.1f%% of lines", *phase.Percent)
		}
		fmt.Printf("; ended by: %s\n", phase.EndedBy)
		if !phase.Protections.NoNetwork {
			fmt.Println("          it had the network and your environment")
		}
		for _, f := range phase.Findings {
			fmt.Printf("          %s, %s: %s  %s\n", f.Verdict, f.Rule, show.Visible(f.Reason), show.Visible(f.Words))
		}
	}
	if r.GreyBox {
		fmt.Println("Grey-box: the feedback drew on probes that were made with the source.")
	}
	fmt.Printf("The code of round %d of %d is in %s/code, beside the rest of the result.\n", r.BestRound, len(r.Rounds), out)
}
