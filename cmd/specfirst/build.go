package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/suite"
)

const targetHelp = `TARGET is one of:
  path/to/pkg@version   a Go package
  cargo:NAME@VERSION    a Rust crate
  a source folder       Go, Cargo, Make, CMake, or C and C++ with --build
  an executable         everything works but coverage`

func specFlags(cmd *cobra.Command, spec *target.Spec) {
	cmd.Flags().StringVar(&spec.Exe, "exe", "", "the `name` of the executable, where the source has several")
	cmd.Flags().StringVar(&spec.Command, "build", "", "the shell `command` that builds a C or C++ program")
}

func (a *app) buildCommand() *cobra.Command {
	var spec target.Spec
	cmd := &cobra.Command{
		Use:   "build TARGET",
		Short: "Build a program, plainly and with coverage, and make it the target",
		Long:  "Build a program, plainly and with coverage, and make it the evidence folder's\ntarget. Its source is not changed.\n\n" + targetHelp,
		Example: `  specfirst build mvdan.cc/sh/v3/cmd/shfmt@v3.14.1
  specfirst build ./cmd/mytool
  specfirst build ./src --build 'cc -o tool *.c'
  specfirst build /usr/bin/sed`,
		Args: cli.Args(1, 1),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			spec.Name = args[0]
			b, err := s.SetTarget(cmd.Context(), spec)
			if err != nil {
				return err
			}
			result := struct {
				target.Target
				Reference string `json:"reference"`
				Coverage  bool   `json:"coverage"`
			}{b.Target, b.Reference().Command[0], b.Map != nil}
			return a.Print(result, func() {
				with := "without"
				if result.Coverage {
					with = "with"
				}
				fmt.Printf("The target of %s is %s, %s coverage.\n", a.dir, b.Target, with)
				fmt.Printf("Next: %s, or %s\n", a.command("explore"), a.command("record"))
			})
		}),
	}
	specFlags(cmd, &spec)
	return cmd
}
