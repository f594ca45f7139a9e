// Specfirst turns a program that you can only run into a specification that you
// can execute. Run "specfirst help" for its commands.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/project"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

func main() { os.Exit(cli.Main(newRoot())) }

// app holds the flags that all commands share.
type app struct {
	dir       string
	json      bool
	noSandbox bool
	jobs      int
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	a := &app{}
	root := &cobra.Command{
		Use:   "specfirst",
		Short: "Turn a program you can only run into a specification you can execute",
		Long: `Specfirst records what a command-line program does as probes, measures the lines
that they reach, and replays them on a port, a rewrite or a later version.

Exit status: 0 means yes, 1 means no, 2 means that there is no answer.`,
		Example: `  specfirst probe github.com/itchyny/gojq/cmd/gojq@v0.12.20
  specfirst replay ./my-jq`,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.dir, "dir", "evidence", "the evidence `folder`")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.BoolVar(&a.noSandbox, "no-sandbox", false, "run programs with your own rights, files and network")
	flags.IntVarP(&a.jobs, "jobs", "j", 0, "run this many programs at once (default: one per CPU)")
	root.AddCommand(
		a.probeCommand(), a.buildCommand(), a.recordCommand(), a.exploreCommand(),
		a.listCommand(), a.coverCommand(), a.specCommand(), a.reportCommand(),
		a.replayCommand(), a.updateCommand(), a.exportCommand(),
		a.gateCommand(), a.freezeCommand(), a.judgeCommand(),
	)
	return root
}

// run returns a command's RunE, which calls f with the open project.
func (a *app) run(f func(cmd *cobra.Command, p *project.Project, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		options := sandbox.Options{Workers: min(a.jobs, 256)}
		if a.noSandbox {
			options.Isolation = sandbox.None
		}
		p, err := project.Open(a.dir, options)
		if err != nil {
			return err
		}
		defer p.Close()
		return f(cmd, p, args)
	}
}

// print writes a result: v as JSON if that was asked for, or else by text.
func (a *app) print(v any, text func()) error {
	if cli.Done(); a.json {
		return cli.PrintJSON(v)
	}
	text()
	return nil
}

// command returns a command line for the user to run on the same evidence.
func (a *app) command(words string) string {
	if a.dir != "evidence" {
		words += " --dir " + probe.ShellWord(a.dir)
	}
	return "specfirst " + words
}
