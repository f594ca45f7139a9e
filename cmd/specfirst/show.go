package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/export"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) showCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Print a probe, or lay it out for a debugger",
		Example: "  specfirst show 3fa9c1\n  specfirst show 3fa9c1 --unpack case && case/run.sh gdb --args ./port",
		Args:    cli.Args(1, 1),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			entry, p, err := s.Find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			result := map[string]string{"id": entry.ID, "path": entry.Path, "command": p.Command(), "archive": string(probe.Format(p))}
			if dir == "" {
				return a.Print(result, func() { fmt.Print(show.Visible(result["archive"])) })
			}
			if err := export.Unpack(p, dir); err != nil {
				return err
			}
			result["script"] = filepath.Join(dir, "run.sh")
			return a.Print(result, func() {
				fmt.Printf("Laid out %s. To make the call: %s PROGRAM\n", entry.ID, show.ShellWord(result["script"]))
			})
		}),
	}
	cmd.Flags().StringVar(&dir, "unpack", "", "lay out its files in this new `folder`, with a script that makes the call")
	return cmd
}
