// Package cli holds what both commands do alike: exit codes, signals, progress
// and output.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/specfirst/specfirst/probe/show"
)

// version is set by the release build.
var version string

// An Exit is an error that has been reported, and ends the command with a code.
type Exit int

func (e Exit) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// The codes besides 0. Any error that is not an Exit also means NoAnswer.
const (
	No       = Exit(1)
	NoAnswer = Exit(2)
)

// Answer returns nil for yes and [No] for no.
func Answer(yes bool) error {
	if yes {
		return nil
	}
	return No
}

// Main runs the root command, and returns its exit code.
func Main(root *cobra.Command) int {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	root.Version, root.SilenceErrors, root.SilenceUsage = version, true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
	})
	root.PersistentPreRunE = refuseEmptyFlags
	ctx, stop := Interruptible()
	defer stop()
	err := root.ExecuteContext(ctx)
	var exit Exit
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return int(exit)
	case errors.Is(err, context.Canceled):
		Notef("%s: interrupted; what was finished is kept", root.Name())
	default:
		Notef("%s: %s", root.Name(), Explain(err))
	}
	// To a Stop hook, 2 would mean "keep working", and a model cannot mend the hook.
	if slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "--stop-hook") }) {
		return int(No)
	}
	return int(NoAnswer)
}

// refuseEmptyFlags keeps an unset shell variable from turning a check off.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if value := strings.TrimSpace(f.Value.String()); value == "" || value == "[]" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", f.Name)
		}
	})
	return err
}

// Interruptible returns a context that Ctrl-C and SIGTERM cancel.
func Interruptible() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

// Args returns a check that a command has from least to most arguments, whose
// error shows the usage. A negative most means any number.
func Args(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("got %s; usage: %s", show.Plural(len(args), "argument"), cmd.UseLine())
		}
		return nil
	}
}

func printJSON(v any) error {
	enc := json.NewEncoder(os.Stdout)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// sameInterrupt is how long further signals count as the same interrupt. A program such as
// timeout signals the process and then its group.
const sameInterrupt = 500 * time.Millisecond

// Grace returns a context for winding up after ctx is cancelled. It says so with
// the note, and is itself cancelled by a second interrupt.
func Grace(ctx context.Context, note string) (work context.Context, release func()) {
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Notef("%s", note)
		time.Sleep(sameInterrupt)
		second, release := Interruptible()
		defer release()
		select {
		case <-second.Done():
			cancel()
		case <-work.Done():
		}
	})
	return work, func() {
		stop()
		cancel()
	}
}
