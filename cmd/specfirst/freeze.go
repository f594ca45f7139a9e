package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
)

func (a *app) freezeCommand() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{
		Use:     "freeze",
		Short:   "Freeze the oracles, so that the gate notices any change to them",
		Example: "  specfirst freeze\n  specfirst gate ./port --frozen DIGEST",
		Args:    cli.Args(0, 0),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, _ []string) error {
			if undo {
				if err := s.Thaw(); err != nil {
					return err
				}
				return a.Print(map[string]any{"digest": nil}, func() { fmt.Println("No longer frozen") })
			}
			if _, err := s.Refresh(cmd.Context()); err != nil {
				return err
			}
			digest, err := s.Freeze()
			if err != nil {
				return err
			}
			return a.Print(map[string]string{"digest": digest}, func() { fmt.Println("Frozen with digest", digest) })
		}),
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "let the oracles change again")
	return cmd
}
