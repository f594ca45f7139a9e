package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/show"
)

func exploreFlags(cmd *cobra.Command, e *suite.Exploration) {
	searchFlags(cmd, e)
	cmd.Flags().IntVar(&e.Runs, "runs", 0, "try this many inputs in place of a budget; with --seed it repeats a suite")
	cmd.MarkFlagsMutuallyExclusive("budget", "runs")
}

func searchFlags(cmd *cobra.Command, e *suite.Exploration) {
	flags := cmd.Flags()
	flags.DurationVar(&e.Budget, "budget", 30*time.Second, "about how long to explore")
	flags.Uint64Var(&e.Seed, "seed", 1, "the seed of the random choices")
	flags.BoolVar(&e.Blind, "blind", false, "use only docs and behaviour, and neither coverage nor source")
	flags.StringArrayVar(&e.Docs, "docs", nil, "read the docs at this `path` in place of the target's own")
	flags.StringArrayVar(&e.Samples, "samples", nil, "also start from the input files at this `path`")
}

// stoppable makes a first interrupt end the search, and only a second one all work.
func stoppable(ctx context.Context, e *suite.Exploration) (work context.Context, release func()) {
	e.Stop = ctx.Done()
	return cli.Grace(ctx, "stopping; press Ctrl-C again to give up what is not yet verified")
}

func (a *app) exploreCommand() *cobra.Command {
	var e suite.Exploration
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Probe the target automatically, with no model",
		Long: `Probe the target in the sandbox, starting from its help, its docs and the probes
that the evidence has, and keep what shows something new. Running it again goes
on from there. Ctrl-C ends the search and keeps what it found.`,
		Example: `  specfirst explore --budget 2m
  specfirst explore --blind --docs manual.md --samples inputs/
  specfirst explore --seed 7 --runs 5000`,
		Args: cli.Args(0, 0),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, _ []string) error {
			ctx, release := stoppable(cmd.Context(), &e)
			defer release()
			explored, err := s.Explore(ctx, e)
			if err != nil {
				return err
			}
			return a.Print(explored, func() {
				printExplored(explored)
				printShortfall(s.Target.Name, explored.Shortfall)
			})
		}),
	}
	exploreFlags(cmd, &e)
	return cmd
}

func printExplored(e *suite.Explored) {
	mode := "blind"
	if e.GreyBox {
		mode = "grey-box"
	}
	fmt.Printf("Explored (%s): %s, from %s.\n", mode, show.Plural(e.Oracles, "oracle"), show.Plural(e.Runs, "run"))
	if e.NoSearchBuild != "" {
		fmt.Printf("  It saw only the lines that ran, as there is no search build: %s\n", show.Clip(e.NoSearchBuild, 300))
	}
	for i, f := range e.Findings {
		if i == 10 {
			fmt.Printf("  and %d more\n", len(e.Findings)-i)
			break
		}
		fmt.Printf("  %-5s %s  %s\n", f.Kind, f.ID, show.Clip(f.Command, 100))
	}
}

// printShortfall says what the explorer could not do, and what would help it.
func printShortfall(name string, s explore.Shortfall) {
	const mostNames = 12
	list := func(what string, names []string, prefix, advice string) {
		if len(names) == 0 {
			return
		}
		var shown []string
		for _, n := range names[:min(len(names), mostNames)] {
			shown = append(shown, show.Visible(strings.TrimSpace(prefix+" "+n)))
		}
		if more := len(names) - len(shown); more > 0 {
			shown = append(shown, fmt.Sprintf("and %d more", more))
		}
		fmt.Printf("%s: %s.\n  %s\n", what, strings.Join(shown, ", "), advice)
	}
	list("Never succeeded", s.Commands, name, "Show it a call that works, with specfirst record or with examples in --docs.")
	list("Input never accepted", s.Inputs, name, "Give it valid input files with --samples.")
	list("Flags with no effect seen", s.Flags, "", "Give it more time with --budget, or record a call on which each one matters.")
}
