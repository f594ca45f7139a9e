package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/stophook"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) initCommand() *cobra.Command {
	var (
		candidate string
		hunt      time.Duration
		design    bool
	)
	cmd := &cobra.Command{
		Use:   "init claude|codex",
		Short: "Set up the porting or the design loop for Claude Code or Codex",
		Long: `Add a Stop hook that keeps the agent working until the gate passes, and short
instructions. The files in this folder keep what they already hold.`,
		Example:   "  specfirst init claude --gate ./port\n  specfirst init codex --gate 'python3 port.py'\n  specfirst init claude --design",
		Args:      cli.Args(1, 1),
		ValidArgs: []string{stophook.Claude, stophook.Codex},
		RunE: func(cmd *cobra.Command, args []string) error {
			check := "gate " + show.ShellWord(candidate)
			if hunt > 0 {
				check += " --hunt " + hunt.String()
			}
			var loops []stophook.Loop
			if !design || cmd.Flags().Changed("gate") {
				loops = append(loops, stophook.Loop{
					Name: "porting", Verb: "specfirst gate", Check: a.command(check), Evidence: a.dir, Dir: strings.TrimPrefix(a.command(""), "specfirst "),
				})
			}
			if design {
				loops = append(loops, stophook.Loop{Name: "design", Verb: "specfirst chain check", Check: "specfirst chain check codespec --instruction codespec/REQUEST.md"})
			}
			paths, err := stophook.Install(args[0], loops...)
			if err != nil {
				return err
			}
			return a.Print(map[string]any{"files": paths}, func() {
				fmt.Printf("Wrote %s. The agent may ask you to trust the hook when it next starts.\n", strings.Join(paths, " and "))
			})
		},
	}
	cmd.Flags().StringVar(&candidate, "gate", ".", "the `candidate`: a source folder or a command")
	cmd.Flags().DurationVar(&hunt, "hunt", 20*time.Second, "how long the gate hunts once all oracles pass")
	cmd.Flags().BoolVar(&design, "design", false, "check a new feature against its chains, in place of the gate or beside --gate")
	return cmd
}
