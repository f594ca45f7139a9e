package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

type listed struct {
	ID         string   `json:"id"`
	Path       string   `json:"path"`
	Command    string   `json:"command"`
	Status     string   `json:"status"`
	Steps      int      `json:"steps"`
	Agents     []string `json:"agents"`
	Pattern    string   `json:"pattern,omitempty"`
	Quarantine string   `json:"quarantine,omitempty"`
}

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
			rows, err := describe(s.Evidence, entries)
			if err != nil {
				return err
			}
			rows = slices.DeleteFunc(rows, func(r *listed) bool {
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

// describe returns a row for each entry, in probing order.
func describe(evidence probe.Evidence, entries []probe.Entry) ([]*listed, error) {
	credits, err := evidence.Credits(entries)
	if err != nil {
		return nil, err
	}
	byID := map[string]*listed{}
	for _, e := range entries {
		p, err := e.Load()
		if err != nil {
			return nil, err
		}
		byID[e.ID] = &listed{
			ID: e.ID, Path: e.Path, Command: show.Clip(p.Command(), 2000), Status: string(p.Steps[len(p.Steps)-1].Want.Status),
			Steps: len(p.Steps), Quarantine: p.Quarantine,
		}
	}
	var rows []*listed
	for _, c := range credits {
		r := byID[c.ID]
		r.Agents = append(r.Agents, c.Agent)
		if len(r.Agents) == 1 {
			rows, r.Pattern = append(rows, r), c.Pattern
		}
	}
	return rows, nil
}
