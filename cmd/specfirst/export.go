package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/export"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) exportCommand() *cobra.Command {
	var candidate string
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Write the oracles as a Go test package that needs only testscript",
		Long: `Write the oracles to DIR as a Go test package that needs only
github.com/rogpeppe/go-internal. It tests $SPECFIRST_CANDIDATE, or the default
that is set here. Unlike replay, it runs the program without a sandbox.`,
		Example: `  specfirst export ./paritytest --candidate ../bin/jq
  go get github.com/rogpeppe/go-internal/testscript && go test ./paritytest`,
		Args: cli.Args(1, 1),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			entries, err := s.Refresh(cmd.Context())
			if err != nil {
				return err
			}
			result, err := export.Write(args[0], entries, cmp.Or(candidate, s.Target.Name, "candidate"))
			if err != nil {
				return err
			}
			return a.Print(result, func() {
				for _, l := range result.LeftOut {
					fmt.Printf("left out %s (%s)  %s\n", l.ID, l.Reason, show.Clip(l.Command, 80))
				}
				fmt.Printf("Exported %s to %s; left out %d. In a Go module, run:\n", show.Plural(result.Exported, "oracle"), args[0], len(result.LeftOut))
				fmt.Printf("  cd %s && go mod tidy && SPECFIRST_CANDIDATE=/path/to/program go test -count=1\n", show.ShellWord(args[0]))
			})
		}),
	}
	cmd.Flags().StringVar(&candidate, "candidate", "", "the `command` to test by default, relative to DIR (default: the target's name, on PATH)")
	return cmd
}
