package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm/provider"
	"github.com/specfirst/specfirst/cmd/internal/sweep"
	"github.com/specfirst/specfirst/cmd/internal/sweep/results"
	"github.com/specfirst/specfirst/cmd/internal/sweep/temporal"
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
		fmt.Printf("%d of %s finished, in %s; $%.2f is known to be spent.\n", finished, cli.Plural(len(list), "cell"), p.Out, spent)
		if finished < len(list) && p.MaxCost > 0 && spent >= p.MaxCost {
			fmt.Println("The cost cap is reached; raise max-cost to go on.")
		}
	})
	return errors.Join(err, cli.Answer(dryRun || finished == len(list)))
}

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

func (a *app) resultsCommand() *cobra.Command {
	var csv, html string
	var failures bool
	cmd := &cobra.Command{
		Use:     "results FILE|FOLDER",
		Short:   "Show a sweep's tables",
		Long:    "Show the tables of the sweep that FILE describes, or that has run in FOLDER.",
		Example: "  specfirst-agent results study.yaml --html study.html --csv study.csv\n  specfirst-agent results study.out --json --failures",
		Args:    cli.Args(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			read := sweep.ReadFile
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
				read = sweep.Load
			}
			p, err := read(args[0])
			if err != nil {
				return err
			}
			r, err := results.Read(p, failures)
			if err != nil {
				return err
			}
			if csv != "" {
				err = os.WriteFile(csv, r.CSV(), 0o666)
			}
			if html != "" {
				page, pageErr := r.HTML(filepath.Base(p.Out))
				err = errors.Join(err, pageErr, os.WriteFile(html, page, 0o666))
			}
			return errors.Join(err, a.Print(r, func() { fmt.Print(r.Text()) }))
		},
	}
	cmd.Flags().StringVar(&csv, "csv", "", "also write a line for each cell to `file`")
	cmd.Flags().StringVar(&html, "html", "", "also write a page with plots to `file`")
	cmd.Flags().BoolVar(&failures, "failures", false, "with --json, list each failed test, and whether it was probed and cited")
	return cmd
}
