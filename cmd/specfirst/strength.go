package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) strengthCommand() *cobra.Command {
	var (
		how     suite.Seeding
		compare compareFlags
		shown   int
	)
	cmd := &cobra.Command{
		Use:   "strength [CANDIDATE]",
		Short: "Seed faults into the source, and show how many the oracles catch",
		Long: `Seed small faults into the source of the target, or of CANDIDATE, one at a time,
and run on each the oracles that reach it. A fault that no oracle notices is a
survivor: a port could have that mistake and still pass.`,
		Example: `  specfirst strength
  specfirst strength --improve 1m
  specfirst strength ./port --improve 1m`,
		Args: cli.Args(0, 1),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			replay, err := compare.replay()
			if err != nil {
				return err
			}
			if how.Ignore = replay.Ignore; len(args) > 0 {
				how.Candidate.Name = args[0]
			}
			result, err := s.Strength(cmd.Context(), how)
			if err != nil {
				return err
			}
			if err := a.Print(result, func() { printStrength(result); printSurvivors(result, shown) }); err != nil || result.Faults > 0 {
				return err
			}
			return cli.NoAnswer
		}),
	}
	compare.registerIgnore(cmd)
	specFlags(cmd, &how.Candidate)
	flags := cmd.Flags()
	flags.DurationVar(&how.Budget, "budget", time.Minute, "judge a random sample if all faults take longer than this; 0 for no limit")
	flags.IntVar(&how.Faults, "faults", 0, "judge at most this many (default: all)")
	flags.DurationVar(&how.Improve, "improve", 0, "search this long for oracles that catch the survivors, and add them")
	flags.Uint64Var(&how.Seed, "seed", 1, "the seed of the sample and of the search")
	flags.IntVar(&shown, "show", 40, "list this many survivors")
	return cmd
}

func printStrength(r *suite.Strength) {
	if r.Faults == 0 {
		fmt.Println("No fault was judged in the time given.")
		return
	}
	fmt.Printf("Caught %.1f%% of the seeded faults in executed code (%d of %d); %d more are in code that no oracle reaches.\n",
		r.Percent, r.Caught, r.Faults-r.Unreached, r.Unreached)
	if r.Faults < r.Possible {
		fmt.Printf("  Those are a random %d of %d faults.\n", r.Faults, r.Possible)
	}
	if r.Added > 0 {
		fmt.Printf("  Added %s for faults that survived.\n", show.Plural(r.Added, "oracle"))
	}
	if r.Failing > 0 {
		fmt.Printf("  Left out %s that the program fails even without a fault.\n", show.Plural(r.Failing, "oracle"))
	}
}

func printSurvivors(r *suite.Strength, most int) {
	listed := 0
	for _, s := range r.Survivors {
		if !s.Reached {
			continue
		}
		if listed++; listed == 1 {
			fmt.Println("\nSurvivors in executed code:")
		}
		if listed <= most {
			fmt.Printf("  %s: %s\n", show.Visible(s.Position), s.Change)
		}
	}
	if listed > most {
		fmt.Printf("  and %d more; --json and the report have all\n", listed-most)
	}
}
