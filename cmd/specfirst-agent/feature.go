package main

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/chaincmd"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/feature"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

func (a *app) featureCommand() *cobra.Command {
	var (
		o     feature.Options
		f     runFlags
		apply bool
	)
	cmd := &cobra.Command{
		Use:   "feature INSTRUCTION.md",
		Short: "Design a feature as executable specs, and then implement it",
		Long: `Run CodeSpec on a copy of a Go or Python repository. A design agent writes
functional chains and their tests, which are checked and frozen; a coding agent
edits until they pass. The result is a patch and a report.

Run the same command again to resume an interrupted run.`,
		Example: `  specfirst-agent feature request.md --repo . --model anthropic/MODEL
  specfirst-agent feature request.md --repo empty/ --model openai/MODEL --out run --apply`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			instruction, err := files.Read(args[0], files.MaxText)
			if err != nil {
				return err
			}
			o.Instruction, o.Config, o.Limits, o.View = string(instruction), f.config, f.limits, agent.View{Sandbox: a.Sandbox(), Read: f.read}
			if err := o.Check(); err != nil {
				return err
			}
			if o.Model, err = f.model(cmd.Context()); err != nil {
				return err
			}
			if o.Out == "" {
				if o.Out, err = defaultOut(o); err != nil {
					return err
				}
				cli.Notef("the run's folder is %s; to start afresh, name another with --out", o.Out)
			}
			result, err := feature.Run(cmd.Context(), o)
			if err != nil {
				return err
			}
			apply = apply && result.Passed
			if apply {
				if err := feature.ApplyOnce(cmd.Context(), o); err != nil {
					return fmt.Errorf("%s no longer applies, so nothing was changed: %w", result.Patch, err)
				}
			}
			if err := a.Print(result, func() { printFeature(result, apply) }); err != nil {
				return err
			}
			return cli.Answer(result.Passed)
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.Repo, "repo", ".", "the repository's `folder`, which may be empty")
	flags.StringVar(&o.Out, "out", "", "the `folder` for the patch, the specs and the report (default: one in the cache)")
	flags.StringVar((*string)(&o.Variant), "variant", string(feature.Full), fmt.Sprint("the method, or one of the paper's ablations: ", feature.Variants))
	flags.IntVar(&o.MaxRounds, "max-rounds", 0, "the most rounds of feedback (default: as the other limits allow)")
	flags.BoolVar(&apply, "apply", false, "if it passes, apply the patch to the repository")
	return cmd
}

// defaultOut is outside the repository, and the same for the same request.
func defaultOut(o feature.Options) (string, error) {
	cache, err := target.CacheDir()
	if err != nil {
		return "", err
	}
	if err := (target.Cache{Dir: cache}).Init(); err != nil {
		return "", err
	}
	repo, err := filepath.Abs(o.Repo)
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []any{repo, o.Instruction, o.Variant, o.Config.Name, o.Config.Effort}))
	return filepath.Join(cache, "features", fmt.Sprintf("%.6x", key)), err
}

func printFeature(r *feature.Result, applied bool) {
	fmt.Printf("%s: score %s after %s and %s; cost %s.\n", cli.PassOrFail(r.Passed), oracle.FormatScore(r.Score), show.Plural(len(r.Rounds), "round"), show.Plural(r.Turns, "turn"), llm.Dollars(r.Cost))
	for _, c := range r.Checks {
		if c.Status != chain.Holds {
			fmt.Print(c)
		}
	}
	fmt.Println("Report:", r.Report)
	switch {
	case r.Patch == "":
		fmt.Printf("No design was accepted (%s), so no code was written.\n", r.Agents["design"].EndedBy)
	case applied:
		fmt.Println("Applied", r.Patch)
	default:
		fmt.Println("To take the change: git apply", show.ShellWord(r.Patch))
	}
}

// sandboxedCommand is what package feature runs inside its rooms.
func (a *app) sandboxedCommand() *cobra.Command {
	cmd := chaincmd.Command(&a.Flags)
	cmd.Use, cmd.Hidden = "sandboxed", true
	answer := func(v any, err error) error {
		if err != nil {
			return err
		}
		return a.Print(v, func() { fmt.Println(v) })
	}
	cmd.AddCommand(&cobra.Command{Use: "suite", Hidden: true, RunE: func(cmd *cobra.Command, _ []string) error {
		return answer(chain.RunSuite(cmd.Context(), "."))
	}}, &cobra.Command{Use: "missing UNIT...", Hidden: true, RunE: func(cmd *cobra.Command, units []string) error {
		return answer(chain.Missing(cmd.Context(), ".", units))
	}}, &cobra.Command{Use: "tests FILE...", Hidden: true, RunE: func(cmd *cobra.Command, files []string) error {
		return answer(chain.RunTests(cmd.Context(), ".", files))
	}})
	return cmd
}
