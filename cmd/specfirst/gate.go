package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/stophook"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) gateCommand() *cobra.Command {
	var (
		g       suite.Gating
		compare compareFlags
		budget  int
		hook    stophook.Hook
	)
	// check returns the verdict, and the feedback on it.
	check := func(cmd *cobra.Command, args []string) (result *gate.Result, feedback string, err error) {
		if budget < gate.LeastBudget {
			return nil, "", fmt.Errorf("--max-bytes must be at least %d", gate.LeastBudget)
		}
		if g.Replay, err = compare.replay(); err != nil {
			return nil, "", err
		}
		g.Candidate, g.Seed = args[0], cmp.Or(g.Seed, rand.Uint64())
		if err := a.run(func(cmd *cobra.Command, s *suite.Suite, _ []string) (err error) {
			result, err = s.Gate(cmd.Context(), g)
			return err
		})(cmd, args); err != nil {
			return nil, "", err
		}
		rerun := "replay " + show.ShellWord(args[0])
		if g.Exe != "" {
			rerun += " --exe " + show.ShellWord(g.Exe)
		}
		if len(compare.ignore) > 0 {
			rerun += " --ignore " + strings.Join(compare.ignore, ",")
		}
		if compare.timeout > 0 {
			rerun += " --timeout " + compare.timeout.String()
		}
		return result, result.Feedback(budget, func(id string) string { return a.command(rerun + " --only " + show.ShellWord(id)) }), nil
	}
	cmd := &cobra.Command{
		Use:   "gate CANDIDATE",
		Short: "Give a repair loop its verdict, with short feedback",
		Long: `Build CANDIDATE if asked, run the oracles on it with the last failures first, and
print the failures clustered by likely cause. While it is checked, the candidate
can neither read the oracles nor run the reference.

CANDIDATE is a command, a source folder or a release. Source is built and measured,
and steers the hunt.`,
		Example: `  specfirst gate ./port
  specfirst gate 'python3 port.py'
  specfirst gate ./tool --build 'make tool'
  specfirst gate ./port --hunt 30s
  specfirst gate ./port --holdout 0.2 --final`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if hook.On() {
				return hook.Run(func() (stophook.Answer, error) { return answerOf(check(cmd, args)) })
			}
			result, feedback, err := check(cmd, args)
			if err != nil {
				return err
			}
			if err := a.Print(struct {
				*gate.Result
				Feedback string `json:"feedback"`
			}{result, feedback}, func() { fmt.Print(feedback) }); err != nil {
				return err
			}
			return exitOf(result)
		},
	}
	compare.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&g.Build, "build", "", "first run this shell `command`; its failure is feedback")
	flags.DurationVar(&g.Hunt, "hunt", 0, "if all oracles pass, look this long for a new difference, and keep it as an oracle")
	flags.Uint64Var(&g.Seed, "seed", 0, "the seed of the hunt (default: a new one each time)")
	flags.BoolVar(&g.FailFast, "fail-fast", false, "stop at the first failure")
	flags.Float64Var(&g.HoldOut, "holdout", 0, "keep this `share` of the oracles, such as 0.2, from all feedback")
	flags.BoolVar(&g.Final, "final", false, "also score the held-out oracles")
	flags.StringVar(&g.Frozen, "frozen", "", "answer only if the suite has this `digest`, as freeze printed it")
	flags.IntVar(&budget, "max-bytes", gate.DefaultBudget, "the most feedback to print")
	flags.StringVar(&g.Exe, "exe", "", "the `name` of the executable, where the candidate's source has several")
	hook.Register(cmd)
	cmd.MarkFlagsMutuallyExclusive("frozen", "hunt")
	return cmd
}

func exitOf(result *gate.Result) error {
	if !result.OK() && !result.Fails() {
		return cli.NoAnswer
	}
	return cli.Answer(result.OK())
}

// answerOf returns a gate's outcome as a Stop hook needs it.
func answerOf(result *gate.Result, feedback string, err error) (stophook.Answer, error) {
	if errors.Is(err, suite.ErrFrozenChanged) {
		return stophook.Answer{Fails: true, Feedback: "specfirst: " + suite.ErrFrozenChanged.Error() + "; restore the oracles"}, nil
	} else if err != nil {
		return stophook.Answer{}, err
	}
	return stophook.Answer{Passes: result.OK(), Fails: result.Fails(), Moved: result.Moved, Feedback: feedback}, nil
}
