// Package chaincmd is the command "chain". Both binaries have it, as
// specfirst-agent runs it inside the sandbox.
package chaincmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/stophook"
	"github.com/specfirst/specfirst/oracle/chain"
)

// Command returns the command.
func Command(flags *cli.Flags) *cobra.Command {
	var (
		c    checker
		hook stophook.Hook
	)
	check := &cobra.Command{
		Use:   "check FILE...",
		Short: "Check each unit, relation, data flow and behaviour of the chains",
		Long: `Check the chains in each FILE, or folder, against a Go or Python repository. A
check holds, is violated or is unknown, and only the first is a pass. Behaviour
specs run the repository's own tests, with your rights.`,
		Example: "  specfirst chain check codespec --instruction request.md\n  specfirst chain check pricing.yaml --repo ../shop --no-behavior",
		Args:    cli.Args(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if hook.On() {
				return hook.Run(func() (stophook.Answer, error) { return c.answer(cmd.Context(), args) })
			}
			r, err := c.check(cmd.Context(), args)
			if err != nil {
				return err
			}
			if err := flags.Print(r, func() { fmt.Print(r.text(c.verbose)) }); err != nil {
				return err
			}
			return cli.Answer(r.passes())
		},
	}
	check.Flags().BoolVar(&c.opts.NoBehavior, "no-behavior", false, "run no test")
	check.Flags().BoolVar(&c.opts.NoArchitecture, "no-architecture", false, "run only the behaviour specs")
	check.Flags().BoolVarP(&c.verbose, "verbose", "v", false, "also show the checks that hold")
	check.Flags().StringVar(&c.instruction, "instruction", "", "also check the evidence against this `file`, and list what no chain quotes")
	hook.Register(check)
	freeze := &cobra.Command{
		Use:     "freeze FILE...",
		Short:   "Make a check fail if the chains or their tests are changed",
		Example: "  specfirst chain freeze codespec --instruction codespec/REQUEST.md",
		Args:    cli.Args(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := c.freeze(cmd.Context(), args)
			if err != nil {
				return err
			}
			return flags.Print(map[string]string{"file": file}, func() { fmt.Println("Frozen in", file) })
		},
	}
	freeze.Flags().StringVar(&c.instruction, "instruction", "", "freeze this `file` too, and refuse a design that does not cover it")
	draw := &cobra.Command{
		Use:     "draw FILE...",
		Short:   "Draw the chains in Mermaid, with the broken links marked",
		Example: "  specfirst chain draw design/*.yaml >design.mmd",
		Args:    cli.Args(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			chains, _, err := read(args)
			if err != nil {
				return err
			}
			checks, err := chain.Run(cmd.Context(), c.repo, chains, chain.Options{NoBehavior: true})
			if err != nil {
				return err
			}
			text := chain.Mermaid(chains, checks)
			return flags.Print(map[string]string{"mermaid": text}, func() { fmt.Print(text) })
		},
	}
	cmd := &cobra.Command{
		Use: "chain", Short: "Check a feature's design, as functional chains, against its code",
		Args: cli.Args(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&c.repo, "repo", ".", "the repository's `folder`")
	cmd.AddCommand(check, freeze, draw)
	return cmd
}
