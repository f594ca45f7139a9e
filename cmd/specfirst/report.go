package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
)

func (a *app) reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report",
		Short:   "Write report.html: coverage, source and probes in one offline page",
		Long:    "Write report.html in the evidence folder. It holds the target's source, so git\nignores it; keep it from an agent that must stay blind.",
		Example: "  specfirst report && xdg-open evidence/report.html",
		Args:    cli.Args(0, 0),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, _ []string) error {
			if err := s.WriteReport(cmd.Context(), s.ReportPath(), nil); err != nil {
				return err
			}
			return a.Print(map[string]string{"path": s.ReportPath()}, func() { fmt.Printf("Wrote %s.\n", s.ReportPath()) })
		}),
	}
}
