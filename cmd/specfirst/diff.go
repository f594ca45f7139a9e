package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) diffCommand() *cobra.Command {
	var (
		spec    target.Spec
		e       suite.Exploration
		g       suite.Gating
		compare compareFlags
		shown   int
	)
	cmd := &cobra.Command{
		Use:   "diff TARGET CANDIDATE",
		Short: "List the distinct ways in which two programs differ",
		Long: `Explore TARGET, run what that finds on CANDIDATE, hunt for more, and list the
differences by cause, each with its smallest input. CANDIDATE is a command, or is
named as a TARGET is. The evidence stays, for gate, accept and show.

` + targetHelp,
		Example: `  specfirst diff /usr/bin/cut 'busybox cut'
  specfirst diff github.com/itchyny/gojq/cmd/gojq@v0.12.16 github.com/itchyny/gojq/cmd/gojq@v0.12.20
  specfirst diff /usr/bin/numfmt ./port --budget 2m`,
		Args: cli.Args(2, 2),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			spec.Name, g.Candidate = args[0], args[1]
			return a.chooseDir(cmd, spec)
		},
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, _ []string) (err error) {
			if g.Replay, err = compare.replay(); err != nil {
				return err
			}
			result, err := s.Diff(cmd.Context(), spec, e, g)
			if err != nil {
				return err
			}
			if err := a.Print(struct {
				*gate.Result
				Dir string `json:"dir"`
			}{result, a.dir}, func() { a.printDiff(s, result, g.Candidate, shown) }); err != nil {
				return err
			}
			return exitOf(result)
		}),
	}
	specFlags(cmd, &spec)
	compare.register(cmd)
	searchFlags(cmd, &e)
	cmd.Flags().IntVar(&shown, "show", 15, "show the inputs of this many differences, and one line for each of the rest")
	return cmd
}

// chooseDir gives a diff a folder of its own, if the usual one holds other evidence.
func (a *app) chooseDir(cmd *cobra.Command, spec target.Spec) error {
	s, err := suite.Open(a.dir, suite.Options{})
	if err != nil {
		return err
	}
	t, err := target.Resolve(cmd.Context(), spec)
	switch {
	case err != nil || s.Suits(t):
	case !cmd.Flags().Changed("dir"):
		a.dir += "-" + t.Key()[:6]
	case s.IsFrozen():
		err = fmt.Errorf("%s is frozen, and a diff adds oracles; choose another folder with --dir", a.dir)
	}
	return err
}

func (a *app) printDiff(s *suite.Suite, r *gate.Result, candidate string, shown int) {
	const lineBytes = 300
	for i, c := range r.Clusters {
		if c.Wording && (i == 0 || !r.Clusters[i-1].Wording) {
			fmt.Print("\nOnly in wording:\n")
		}
		fmt.Printf("%s  %d× %s\n", c.Example, c.Count, c.Cause)
		if i < shown && !c.Wording {
			fmt.Println(gate.Example(c.Smallest, lineBytes))
		}
	}
	fmt.Printf("\n%s, from %s.\n%s", show.Plural(len(r.Clusters), "distinct difference"), show.Plural(r.Passed+r.Failed, "oracle"), r.Headline())
	if len(r.Clusters) > 0 {
		fmt.Printf("\nBoth outcomes of each are in %s. Next:\n", s.ReportPath())
		for _, next := range []string{"show ID", "accept ID --like --why TEXT", "gate " + show.ShellWord(candidate)} {
			fmt.Println("  " + a.command(next))
		}
	}
}
