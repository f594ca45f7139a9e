package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/suite"
)

func (a *app) probeCommand() *cobra.Command {
	var (
		spec        target.Spec
		exploration suite.Exploration
	)
	cmd := &cobra.Command{
		Use:   "probe TARGET",
		Short: "Build, explore and measure a program, and write SPEC.md and the report",
		Long:  "The main job: build TARGET, explore it, keep the probes that it reproduces,\nmeasure them, and write SPEC.md and the report.\n\n" + targetHelp,
		Example: `  specfirst probe github.com/itchyny/gojq/cmd/gojq@v0.12.20
  specfirst probe cargo:hexyl@0.16.0 --budget 2m
  specfirst probe ./mytool --dir testdata/evidence`,
		Args: cli.Args(1, 1),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			spec.Name = args[0]
			ctx, release := stoppable(cmd.Context(), &exploration)
			defer release()
			result, err := s.Probe(ctx, spec, exploration)
			if err != nil {
				return err
			}
			return a.Print(result, func() { a.printProbed(s, result) })
		}),
	}
	specFlags(cmd, &spec)
	exploreFlags(cmd, &exploration)
	return cmd
}

func (a *app) printProbed(s *suite.Suite, r *suite.Probed) {
	printExplored(r.Explored)
	if r.Coverage != nil {
		fmt.Printf("Executed %s.\n", headline(r.Coverage))
	}
	if r.Strength != nil {
		printStrength(r.Strength)
	}
	printShortfall(s.Target.Name, r.Shortfall)
	fmt.Printf("Wrote %s/probes, %s and %s.\n\nNext:\n", a.dir, s.SpecPath(), s.ReportPath())
	for _, next := range [][2]string{
		{"replay ./your-port", "check another program against the oracles"},
		{"record", "add probes of your own, in a shell"},
		{"explore --budget 2m", "look further"},
		{"export ./paritytest", "run the oracles under go test"},
	} {
		fmt.Printf("  %-*s  %s\n", len(a.command("explore --budget 2m")), a.command(next[0]), next[1])
	}
}
