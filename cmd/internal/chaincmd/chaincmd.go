// Package chaincmd is the command "chain". Both binaries have it, as
// specfirst-agent runs it inside the sandbox.
package chaincmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/chain"
)

// A Report is what "chain check" prints as JSON.
type Report struct {
	Holds    int           `json:"holds"`
	Violated int           `json:"violated"`
	Unknown  int           `json:"unknown"`
	Checks   []chain.Check `json:"checks"`
}

// Command returns the command.
func Command(flags *cli.Flags) *cobra.Command {
	var (
		repo    string
		opts    chain.Options
		verbose bool
	)
	run := func(cmd *cobra.Command, files []string) ([]*chain.Chain, []chain.Check, error) {
		chains, err := chain.ReadFiles(files...)
		if err != nil {
			return nil, nil, err
		}
		checks, err := chain.Run(cmd.Context(), repo, chains, opts)
		return chains, checks, err
	}
	check := &cobra.Command{
		Use:   "check FILE...",
		Short: "Check each unit, relation, data flow and behaviour of the chains",
		Long: `Check the chains in each FILE against a Go or Python repository. A check holds,
is violated or is unknown, and only the first is a pass. Behaviour specs run the
repository's own tests, with your rights.`,
		Example: "  specfirst chain check design/*.yaml\n  specfirst chain check pricing.yaml --repo ../shop --no-behavior",
		Args:    cli.Args(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, checks, err := run(cmd, args)
			if err != nil {
				return err
			}
			count := map[chain.Status]int{}
			for _, c := range checks {
				count[c.Status]++
			}
			r := Report{count[chain.Holds], count[chain.Violated], count[chain.Unknown], checks}
			if err := flags.Print(r, func() {
				for _, c := range checks {
					if verbose || c.Status != chain.Holds {
						fmt.Print(c)
					}
				}
				fmt.Printf("%s: %d hold, %d violated, %d unknown\n", cli.PassOrFail(chain.Pass(checks)), r.Holds, r.Violated, r.Unknown)
			}); err != nil {
				return err
			}
			return cli.Answer(chain.Pass(checks))
		},
	}
	check.Flags().BoolVar(&opts.NoBehavior, "no-behavior", false, "run no test")
	check.Flags().BoolVar(&opts.NoArchitecture, "no-architecture", false, "run only the behaviour specs")
	check.Flags().BoolVarP(&verbose, "verbose", "v", false, "also show the checks that hold")
	draw := &cobra.Command{
		Use:     "draw FILE...",
		Short:   "Draw the chains in Mermaid, with the broken links marked",
		Example: "  specfirst chain draw design/*.yaml >design.mmd",
		Args:    cli.Args(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.NoBehavior = true
			chains, checks, err := run(cmd, args)
			if err != nil {
				return err
			}
			text := chain.Mermaid(chains, checks)
			return flags.Print(map[string]string{"mermaid": text}, func() { fmt.Print(text) })
		},
	}
	cmd := &cobra.Command{
		Use: "chain", Short: "Check a feature's design, as functional chains, against its code",
		Args: cli.Args(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&repo, "repo", ".", "the repository's `folder`")
	cmd.AddCommand(check, draw)
	return cmd
}
