// Specfirst turns a program that you can only run into a specification that you
// can execute. Run "specfirst help" for its commands.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/chaincmd"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
)

func main() { os.Exit(cli.Main(newRoot())) }

// app holds the flags that all commands share.
type app struct {
	cli.Flags
	dir string
}

func newRoot() *cobra.Command {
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
	a.Register(root)
	root.PersistentFlags().StringVar(&a.dir, "dir", "evidence", "the evidence `folder`")
	root.AddCommand(
		a.probeCommand(), a.buildCommand(), a.recordCommand(), a.exploreCommand(),
		a.listCommand(), a.coverCommand(), a.strengthCommand(), a.specCommand(), a.reportCommand(),
		a.showCommand(), a.replayCommand(), a.updateCommand(), a.exportCommand(),
		a.diffCommand(), a.gateCommand(), a.acceptCommand(), a.initCommand(), a.freezeCommand(), a.judgeCommand(), chaincmd.Command(&a.Flags),
	)
	return root
}

// run returns a command's RunE, which calls f with the open project.
func (a *app) run(f func(cmd *cobra.Command, s *suite.Suite, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := suite.Open(a.dir, cli.SuiteOptions(a.Sandbox()))
		if err != nil {
			return err
		}
		defer s.Close()
		defer cli.Done()
		return f(cmd, s, args)
	}
}

// command returns a command line for the user to run on the same evidence.
func (a *app) command(words string) string {
	if a.dir != "evidence" {
		words += " --dir " + show.ShellWord(a.dir)
	}
	return "specfirst " + words
}
