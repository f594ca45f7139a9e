package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/project"
)

func (a *app) recordCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use:   "record [-- COMMAND...]",
		Short: "Run a shell, script or agent, and keep each call of the target as a probe",
		Long: `Run COMMAND, or your shell, with the target on PATH and its path in
$SPECFIRST_TARGET. Each call of the target becomes a probe, which is then rerun
in the sandbox to see whether it is an oracle.

COMMAND itself runs with your rights, and its streams and status pass through.`,
		Example: `  specfirst record
  specfirst record --agent alice -- bash probes.sh
  echo '{"a":1}' | specfirst record -- gojq .a`,
		RunE: a.run(func(cmd *cobra.Command, p *project.Project, args []string) error {
			if len(args) == 0 {
				args = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}
				if p.Target.Kind != "" {
					cli.Notef("specfirst: recording calls of %s until you exit this shell", p.Target.Name)
				}
			}
			code, err := p.Record(cmd.Context(), agent, args)
			// A Ctrl-C so far was meant for the command.
			ctx, stop := cli.Interruptible()
			defer stop()
			in, admitErr := p.Admit(ctx)
			if err := errors.Join(err, admitErr); err != nil {
				return err
			}
			if err := a.Print(in, func() { a.printIntake(p, in) }); err != nil || code == 0 {
				return err
			}
			return cli.Exit(code)
		}),
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&agent, "agent", "user", "the `name` to credit with the probes")
	return cmd
}

func (a *app) printIntake(p *project.Project, in *project.Intake) {
	if in.Withheld > 0 {
		cli.Notef("specfirst: stored nothing of %s, whose outcome needs or shows a real secret", cli.Plural(in.Withheld, "call"))
	}
	switch {
	case in.Oracles+in.Quarantined == 0 && in.Withheld > 0:
	case in.Oracles+in.Quarantined == 0:
		cli.Notef("specfirst: nothing was recorded; call the target as %s or \"$SPECFIRST_TARGET\"", p.Target.Name)
	case in.Quarantined == 0:
		cli.Notef("specfirst: %s (%d new)", cli.Plural(in.Oracles, "oracle"), in.New)
	default:
		cli.Notef("specfirst: %s, %d quarantined (%d new); for the reasons: %s",
			cli.Plural(in.Oracles, "oracle"), in.Quarantined, in.New, a.command("list --quarantined"))
	}
}
