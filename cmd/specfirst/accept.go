package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) acceptCommand() *cobra.Command {
	var how suite.Accepting
	cmd := &cobra.Command{
		Use:   "accept ID... --why TEXT",
		Short: "Accept a difference that the candidate is meant to have",
		Long: `Accept what the candidate of the last gate now does on these oracles. Any other
change there still fails. It is noted in accepted.txt in the evidence folder.`,
		Example: `  specfirst accept 3fa9c1 --why 'The port has its own version.'
  specfirst accept 3fa9c1 --like --why 'Long options are not supported.'
  specfirst accept --wording --why 'Messages need not match.'`,
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			how.IDs = args
			ids, err := s.Accept(cmd.Context(), how)
			if err != nil {
				return err
			}
			return a.Print(map[string]any{"accepted": ids}, func() {
				fmt.Printf("Accepted the difference on %s, in %s.\n", show.Plural(len(ids), "oracle"), s.Evidence.AcceptedPath())
				if s.IsFrozen() {
					fmt.Printf("The suite is frozen, so the gate refuses this until you run: %s\n", a.command("freeze"))
				}
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&how.Why, "why", "", "the `reason`, which is required")
	flags.BoolVar(&how.Like, "like", false, "accept the whole cluster of each oracle")
	flags.BoolVar(&how.Wording, "wording", false, "accept every cluster that differs only in a message, the help or the version")
	flags.StringVar(&how.Candidate, "candidate", "", "the `candidate` (default: that of the last gate or diff)")
	return cmd
}
