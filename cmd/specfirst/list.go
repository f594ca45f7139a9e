package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) listCommand() *cobra.Command {
	var quarantined bool
	var agent string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the probes, and why any is quarantined",
		Example: "  specfirst list --quarantined\n  specfirst list --agent explorer --json",
		Args:    cli.Args(0, 0),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, _ []string) error {
			entries, err := s.Refresh(cmd.Context())
			if err != nil {
				return err
			}
			rows, err := s.List(entries)
			if err != nil {
				return err
			}
			rows = slices.DeleteFunc(rows, func(r *suite.Listed) bool {
				return quarantined && r.Quarantine == "" || agent != "" && !slices.Contains(r.Agents, agent)
			})
			return a.Print(rows, func() {
				for _, r := range rows {
					fmt.Printf("%-12s  %-7s  %s\n", r.ID, r.Status, show.Clip(r.Command, 160))
					if r.Quarantine != "" {
						fmt.Printf("%14s%s\n", "", strings.ReplaceAll(show.Visible(r.Quarantine), "\n", " "))
					}
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&quarantined, "quarantined", false, "list only the probes that are not oracles")
	cmd.Flags().StringVar(&agent, "agent", "", "list only the probes of the agent with this `name`")
	return cmd
}
