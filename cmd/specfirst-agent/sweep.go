package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm/provider"
	"github.com/specfirst/specfirst/cmd/internal/sweep"
	"github.com/specfirst/specfirst/cmd/internal/sweep/temporal"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) runner() sweep.Runner { return sweep.Runner{Open: provider.Open, Sandbox: a.Sandbox()} }

func serverFlags(cmd *cobra.Command, s *temporal.Server, address string) {
	cmd.Flags().StringVar(&s.Address, "temporal", address, "the Temporal server's `HOST:PORT`")
	cmd.Flags().StringVar(&s.Namespace, "namespace", "default", "the Temporal namespace")
	cmd.Flags().StringVar(&s.Queue, "queue", "specfirst", "the Temporal task queue")
}

func (a *app) sweepCommand() *cobra.Command {
	var (
		server    temporal.Server
		heartbeat time.Duration
		dryRun    bool
		one       string
	)
	cmd := &cobra.Command{
		Use:   "sweep FILE",
		Short: "Run every task with every model in every mode",
		Long: `Run the experiment that FILE describes. Running it again resumes, and never pays
twice for a finished cell. It exits with 1 if any cell is left unfinished.`,
		Example: `  specfirst-agent sweep study.yaml --dry-run
  specfirst-agent sweep study.yaml
  specfirst-agent sweep study.yaml --cell "$SLURM_ARRAY_TASK_ID"
  specfirst-agent sweep study.yaml --temporal localhost:7233`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sweep.ReadFile(args[0])
			if err != nil {
				return err
			}
			if heartbeat < time.Second {
				return errors.New("--heartbeat must be at least 1s")
			}
			cells := p.Cells()
			if cmd.Flags().Changed("cell") {
				if cells[0], err = p.Cell(one); err != nil {
					return err
				}
				cells = cells[:1]
			}
			if !dryRun {
				err = p.Save()
				switch {
				case err != nil:
				case one != "":
					err = a.runner().Run(cmd.Context(), p, cells[0])
				case server.Address != "":
					err = server.Run(cmd.Context(), p, heartbeat)
				default:
					err = a.runner().RunAll(cmd.Context(), p)
				}
			}
			if err != nil && !errors.Is(err, sweep.ErrSpent) {
				return err
			}
			return a.printSweep(p, cells, dryRun)
		},
	}
	serverFlags(cmd, &server, "")
	cmd.Flags().DurationVar(&heartbeat, "heartbeat", time.Minute, "on Temporal, retry a cell whose worker is silent for this long")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the file and list the cells")
	cmd.Flags().StringVar(&one, "cell", "", "run only the cell with this `ID` or number")
	cmd.MarkFlagsMutuallyExclusive("cell", "temporal")
	return cmd
}

// cellCommand is what a sweep runs inside its wrapper.
func (a *app) cellCommand() *cobra.Command {
	return &cobra.Command{Use: "cell FOLDER ID", Hidden: true, Args: cli.Args(2, 2), RunE: func(cmd *cobra.Command, args []string) error {
		p, err := sweep.Load(args[0])
		if err != nil {
			return err
		}
		c, err := p.Cell(args[1])
		if p.Wrap = nil; err != nil {
			return err
		}
		return a.runner().Run(cmd.Context(), p, c)
	}}
}

func (a *app) printSweep(p *sweep.Plan, cells []sweep.Cell, dryRun bool) error {
	type listed struct {
		ID       string `json:"id"`
		Finished bool   `json:"finished"`
	}
	var list []listed
	finished, spent := 0, p.Spent()
	for _, c := range cells {
		list = append(list, listed{c.ID(), p.Finished(c)})
		if p.Finished(c) {
			finished++
		}
	}
	err := a.Print(map[string]any{"out": p.Out, "cells": list, "finished": finished, "spent": spent}, func() {
		for i, c := range list {
			if dryRun && c.Finished {
				fmt.Printf("%d\t%s\tfinished\n", i, c.ID)
			} else if dryRun {
				fmt.Printf("%d\t%s\n", i, c.ID)
			}
		}
		fmt.Printf("%d of %s finished, in %s; $%.2f is known to be spent.\n", finished, show.Plural(len(list), "cell"), p.Out, spent)
		if finished < len(list) && p.MaxCost > 0 && spent >= p.MaxCost {
			fmt.Println("The cost cap is reached; raise max-cost to go on.")
		}
	})
	return errors.Join(err, cli.Answer(dryRun || finished == len(list)))
}
