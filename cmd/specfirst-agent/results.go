package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/sweep"
	"github.com/specfirst/specfirst/cmd/internal/sweep/results"
)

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
