package cli

import (
	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/probe/sandbox"
)

// Flags are those that every command has.
type Flags struct {
	JSON      bool
	NoSandbox bool
	Jobs      int
}

// Register adds the flags to the root command.
func (f *Flags) Register(root *cobra.Command) {
	cobra.EnableCommandSorting = false
	flags := root.PersistentFlags()
	flags.BoolVar(&f.JSON, "json", false, "print the result as JSON")
	flags.BoolVar(&f.NoSandbox, "no-sandbox", false, "run programs with your own rights, files and network")
	flags.IntVarP(&f.Jobs, "jobs", "j", 0, "run this many programs at once (default: one per CPU)")
}

// Sandbox returns the sandbox that the flags ask for.
func (f *Flags) Sandbox() sandbox.Options {
	options := sandbox.Options{Workers: min(f.Jobs, 256)}
	if f.NoSandbox {
		options.Isolation = sandbox.None
	}
	return options
}

// Print writes a result: v as JSON if that was asked for, or else by text.
func (f *Flags) Print(v any, text func()) error {
	Done()
	if f.JSON {
		return printJSON(v)
	}
	text()
	return nil
}

// PassOrFail returns the word for a verdict.
func PassOrFail(passed bool) string {
	if passed {
		return "PASS"
	}
	return "FAIL"
}
