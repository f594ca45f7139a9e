package main

import (
	"cmp"
	"errors"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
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
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			if len(args) == 0 {
				args = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}
				if s.Target.Kind != "" {
					cli.Notef("specfirst: recording calls of %s until you exit this shell", s.Target.Name)
				}
			}
			var code int
			err := s.Record(cmd.Context(), agent, args, func(command *exec.Cmd) (err error) {
				code, err = cli.Foreground(command)
				return err
			})
			// A Ctrl-C so far was meant for the command.
			ctx, stop := cli.Interruptible()
			defer stop()
			in, admitErr := s.Admit(ctx)
			if err := errors.Join(err, admitErr); err != nil {
				return err
			}
			if err := a.Print(in, func() { a.printIntake(s, in) }); err != nil || code == 0 {
				return err
			}
			return cli.Exit(code)
		}),
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&agent, "agent", "user", "the `name` to credit with the probes")
	return cmd
}

func (a *app) printIntake(s *suite.Suite, in *suite.Intake) {
	if in.Withheld > 0 {
		cli.Notef("specfirst: stored nothing of %s, whose outcome needs or shows a real secret", show.Plural(in.Withheld, "call"))
	}
	switch {
	case in.Oracles+in.Quarantined == 0 && in.Withheld > 0:
	case in.Oracles+in.Quarantined == 0:
		cli.Notef("specfirst: nothing was recorded; call the target as %s or \"$SPECFIRST_TARGET\"", s.Target.Name)
	case in.Quarantined == 0:
		cli.Notef("specfirst: %s (%d new)", show.Plural(in.Oracles, "oracle"), in.New)
	default:
		cli.Notef("specfirst: %s, %d quarantined (%d new); for the reasons: %s",
			show.Plural(in.Oracles, "oracle"), in.Quarantined, in.New, a.command("list --quarantined"))
	}
}
