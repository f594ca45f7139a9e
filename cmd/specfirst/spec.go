package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) specCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "spec",
		Short:   "Write SPEC.md from the evidence, or check one against it",
		Long:    "Write SPEC.md in the evidence folder, with a probe cited for every claim.\nA file that someone wrote or edited is never overwritten.",
		Example: "  specfirst spec\n  specfirst spec check my-spec.md",
		Args:    cli.Args(0, 0),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, _ []string) error {
			path := cmp.Or(out, s.SpecPath())
			size, err := s.WriteSpec(cmd.Context(), path)
			if err != nil {
				return err
			}
			return a.Print(map[string]any{"path": path, "bytes": size}, func() { fmt.Printf("Wrote %s (%d KB).\n", path, (size+1023)/1024) })
		}),
	}
	cmd.Flags().StringVar(&out, "out", "", "write to this `file` instead")
	cmd.AddCommand(a.specCheckCommand())
	return cmd
}

func (a *app) specCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check [FILE]",
		Short: "Check a SPEC.md against the evidence and the reference",
		Long: `Check FILE, or the evidence folder's SPEC.md, for missing or empty headings,
citations of probes that do not exist, examples that the reference contradicts,
and probed flags and errors that it omits.`,
		Example: "  specfirst spec check notes/SPEC.md",
		Args:    cli.Args(0, 1),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			path := cmp.Or(strings.Join(args, ""), s.SpecPath())
			findings, err := s.CheckSpec(cmd.Context(), path)
			if err != nil {
				return err
			}
			if err := a.Print(map[string]any{"file": path, "findings": findings}, func() {
				for _, f := range findings {
					fmt.Printf("%s:%d: %s\n", path, f.Line, f.Message)
				}
				fmt.Println(show.Plural(len(findings), "finding"))
			}); err != nil {
				return err
			}
			return cli.Answer(len(findings) == 0)
		}),
	}
}
