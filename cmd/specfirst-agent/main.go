// Specfirst-agent runs the methods that need a language model, alone or in
// sweeps. Run "specfirst-agent help" for its commands.
package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/cmd/internal/llm/provider"
)

func main() { os.Exit(cli.Main(newRoot())) }

type app struct{ cli.Flags }

func newRoot() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "specfirst-agent",
		Short: "Rewrite a program, or add a feature, with a model and executable specs",
		Long: `Specfirst-agent runs two published methods. SpecFirst (rebuild) has one agent
probe a program before another rewrites it. CodeSpec (feature) compiles a design
into executable specs before the code is written.

Exit status: 0 means yes, 1 means no, 2 means that there is no answer.`,
		Example: `  specfirst build ./legacy-tool
  specfirst-agent rebuild --out run --model anthropic/MODEL`,
	}
	a.Register(root)
	root.AddCommand(a.rebuildCommand(), a.featureCommand(), a.sweepCommand(), a.cellCommand(), a.workerCommand(), a.resultsCommand(), a.sandboxedCommand())
	return root
}

// runFlags are the flags of the commands that run agents.
type runFlags struct {
	config llm.Config
	limits agent.Limits
	read   []string
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags, defaults := cmd.Flags(), agent.DefaultLimits
	flags.StringVar(&f.config.Name, "model", "", "the model: openai/`NAME`, anthropic/NAME or responses/NAME")
	flags.StringVar(&f.config.BaseURL, "base-url", "", "the `URL` of another server; with openai/NAME it speaks Chat Completions")
	flags.StringVar(&f.config.KeyEnv, "key-env", "", "the `variable` that holds the key (default: OPENAI_API_KEY or ANTHROPIC_API_KEY)")
	flags.StringVar(&f.config.Effort, "effort", "", "the reasoning `effort`, such as low or high")
	flags.StringVar(&f.config.Price, "price", "", "dollars for a million tokens: `INPUT,OUTPUT`[,CACHE_READ[,CACHE_WRITE]]")
	flags.Float64Var(&f.limits.Cost, "max-cost", 0, "make no request once this many `dollars` are spent")
	flags.IntVar(&f.limits.Turns, "max-turns", defaults.Turns, "the most turns of a phase")
	flags.DurationVar(&f.limits.Time, "max-time", defaults.Time, "the most time of a phase")
	flags.DurationVar(&f.limits.Command, "command-timeout", defaults.Command, "the most time of a command")
	flags.StringArrayVar(&f.read, "allow-read", nil, "let agents read this `path` too, such as a compiler in an unusual place")
}

func (f *runFlags) model(ctx context.Context) (llm.Model, error) {
	if f.config.Name == "" {
		return nil, errors.New("name a model with --model PROVIDER/NAME")
	}
	return provider.Open(ctx, f.config)
}
