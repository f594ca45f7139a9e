package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/sweep"
	"github.com/specfirst/specfirst/cmd/internal/sweep/temporal"
)

func (a *app) workerCommand() *cobra.Command {
	var server temporal.Server
	var cells int
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the cells that are queued on a Temporal server",
		Long: `Run cells from a Temporal server until interrupted. The worker needs the models'
keys in its environment, and the sweep's folder and tasks at the same paths.`,
		Example: "  specfirst-agent worker --temporal temporal.internal:7233 --cells 4",
		Args:    cli.Args(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cells < 1 {
				return errors.New("--cells must be at least 1")
			}
			if err := a.runner().Check(cmd.Context(), &sweep.Plan{}); err != nil {
				return err
			}
			return server.Work(cmd.Context(), a.runner(), cells)
		},
	}
	serverFlags(cmd, &server, "localhost:7233")
	cmd.Flags().IntVar(&cells, "cells", 2, "the most cells to run at once")
	return cmd
}
