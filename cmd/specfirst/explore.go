package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/project"
)

func exploreFlags(cmd *cobra.Command, e *project.Exploration) {
	flags := cmd.Flags()
	flags.DurationVar(&e.Budget, "budget", 30*time.Second, "about how long to explore")
	flags.IntVar(&e.Runs, "runs", 0, "try this many inputs in place of a budget; with --seed it repeats a suite")
	flags.Uint64Var(&e.Seed, "seed", 1, "the seed of the random choices")
	flags.BoolVar(&e.Blind, "blind", false, "use only docs and behaviour, and neither coverage nor source")
	flags.StringArrayVar(&e.Docs, "docs", nil, "read the docs at this `path` in place of the target's own")
	flags.StringArrayVar(&e.Samples, "samples", nil, "also start from the input files at this `path`")
	cmd.MarkFlagsMutuallyExclusive("budget", "runs")
}

func (a *app) exploreCommand() *cobra.Command {
	var e project.Exploration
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
		RunE: a.run(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			explored, err := p.Explore(cmd.Context(), e)
			if err != nil {
				return err
			}
			return a.Print(explored, func() { printExplored(explored) })
		}),
	}
	exploreFlags(cmd, &e)
	return cmd
}

func printExplored(e *project.Explored) {
	mode := "blind"
	if e.GreyBox {
		mode = "grey-box"
	}
	fmt.Printf("Explored (%s): %s, from %s.\n", mode, cli.Plural(e.Oracles, "oracle"), cli.Plural(e.Runs, "run"))
	for i, f := range e.Findings {
		if i == 10 {
			fmt.Printf("  and %d more\n", len(e.Findings)-i)
			break
		}
		fmt.Printf("  %-5s %s  %s\n", f.Kind, f.ID, clip(f.Command, 100))
	}
}
