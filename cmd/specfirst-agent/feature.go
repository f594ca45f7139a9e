package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/chaincmd"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/feature"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/coverage/source"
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
			if o.Command == "" && (o.Chains == "" || !o.DesignOnly) {
				if o.Model, err = f.model(cmd.Context()); err != nil {
					return err
				}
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
			return cli.Answer(result.Passed || result.Designed != "")
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.Repo, "repo", ".", "the repository's `folder`, which may be empty")
	flags.StringVar(&o.Out, "out", "", "the `folder` for the patch, the specs and the report (default: one in the cache)")
	flags.StringVar((*string)(&o.Variant), "variant", string(feature.Full), fmt.Sprint("the method, or one of the paper's ablations: ", feature.Variants))
	flags.IntVar(&o.MaxRounds, "max-rounds", 0, "the most rounds of feedback (default: as the other limits allow)")
	flags.StringVar(&o.Command, "agent", "", "run this `command` as each agent, in place of a model")
	flags.StringVar(&o.Chains, "chains", "", "take the design in this `folder`, in place of the design phase")
	flags.BoolVar(&o.DesignOnly, "design-only", false, "stop once the design is accepted, so that you can review it")
	flags.BoolVar(&o.KeepChains, "keep-chains", false, "put the chains into the patch, in codespec/")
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
	settings := []any{repo, o.Instruction, o.Variant, cmp.Or(o.Command, o.Config.Name), o.Config.Effort}
	if o.Chains != "" {
		digest, _ := source.Digest(o.Chains) // the run reports a folder that cannot be read
		settings = append(settings, digest)
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q", settings))
	return filepath.Join(cache, "features", fmt.Sprintf("%.6x", key)), err
}

func printFeature(r *feature.Result, applied bool) {
	if r.Designed != "" {
		fmt.Printf("The design and its tests are in %s.\nTo go on with it as it is, run this again without --design-only. After an edit, give it to a new run with --chains.\n", r.Designed)
		return
	}
	fmt.Printf("%s: score %s after %s and %s; cost %s.\n", cli.PassOrFail(r.Passed), oracle.FormatScore(r.Score), show.Plural(len(r.Rounds), "round"), show.Plural(r.Turns, "turn"), llm.Dollars(r.Cost))
	for _, c := range r.Checks {
		if c.Status != chain.Holds {
			fmt.Print(c)
		}
	}
	for _, w := range r.Unchecked {
		fmt.Printf("unchecked: %q\n", w.Quote)
	}
	for _, fault := range r.DesignFaults {
		fmt.Println(show.Visible(fault))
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
	}}, &cobra.Command{Use: "evidence INSTRUCTION FILE...", Hidden: true, Args: cli.Args(2, -1), RunE: func(cmd *cobra.Command, args []string) error {
		instruction, unread := files.Read(args[0], files.MaxText)
		chains, err := chain.ReadFiles(args[1:]...)
		if err := cmp.Or(unread, err); err != nil {
			return err
		}
		return answer(chain.ReviewEvidence(cmd.Context(), ".", string(instruction), chains))
	}}, &cobra.Command{Use: "tests FILE...", Hidden: true, RunE: func(cmd *cobra.Command, files []string) error {
		return answer(chain.RunTests(cmd.Context(), ".", files))
	}})
	return cmd
}
