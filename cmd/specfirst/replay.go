package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// compareFlags are the flags of the commands that run oracles.
type compareFlags struct {
	ignore  []string
	timeout time.Duration
}

func (f *compareFlags) registerIgnore(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.ignore, "ignore", nil, fmt.Sprintf("relax the comparison of a `part`: %v", probe.Relaxations))
}

func (f *compareFlags) register(cmd *cobra.Command) {
	f.registerIgnore(cmd)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "the time limit of each call (default 10s, or the probe's own)")
}

func (f *compareFlags) replay() (oracle.Replay, error) {
	r := oracle.Replay{Timeout: f.timeout}
	if f.timeout < 0 {
		return r, errors.New("--timeout cannot be negative")
	}
	for _, name := range f.ignore {
		relaxation, err := probe.ParseRelaxation(name)
		if err != nil {
			return r, err
		}
		r.Ignore = append(r.Ignore, relaxation)
	}
	return r, nil
}

func (a *app) replayCommand() *cobra.Command {
	var (
		compare              compareFlags
		only                 []string
		onlyFrom, junit, exe string
		show                 int
	)
	cmd := &cobra.Command{
		Use:   "replay [CANDIDATE]",
		Short: "Run the oracles on a program, and show how it differs",
		Long:  "Run the oracles on CANDIDATE, a command, a source folder or a release, or else on the reference.",
		Example: `  specfirst replay ./my-jq
  specfirst replay 'python3 port.py' --ignore stderr-wording --junit results.xml
  specfirst replay ./my-jq --only 3fa9c1`,
		Args: cli.Args(0, 1),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, args []string) error {
			r, err := compare.replay()
			if err != nil {
				return err
			}
			entries, err := s.Refresh(cmd.Context())
			if err != nil {
				return err
			}
			if entries, err = selectEntries(entries, only, onlyFrom); err != nil {
				return err
			}
			release, err := setProgram(cmd.Context(), s, &r, args, exe)
			if err != nil {
				return err
			}
			defer release()
			report, err := s.Replay(cmd.Context(), r, entries)
			if err != nil {
				return err
			}
			if junit != "" {
				data, err := report.JUnit()
				if err := errors.Join(err, os.WriteFile(junit, data, 0o666)); err != nil {
					return err
				}
			}
			if err := a.Print(replayJSON(report), func() { a.printReplay(report, show) }); err != nil {
				return err
			}
			return cli.Answer(report.OK())
		}),
	}
	compare.register(cmd)
	cmd.Flags().StringSliceVar(&only, "only", nil, "run only the probes with these `IDs`, or starts of IDs")
	cmd.Flags().StringVar(&onlyFrom, "only-from", "", "run only the probes whose IDs are in `file`")
	cmd.Flags().StringVar(&exe, "exe", "", "the `name` of the executable, where the candidate's source has several")
	cmd.Flags().StringVar(&junit, "junit", "", "also write the result to `file` as JUnit XML")
	cmd.Flags().IntVar(&show, "show", 20, "show the diffs of this many failures, and one line for each of the rest")
	return cmd
}

func selectEntries(entries []probe.Entry, names []string, file string) ([]probe.Entry, error) {
	if file != "" {
		data, err := files.Read(file, files.MaxText)
		if err != nil {
			return nil, err
		}
		names = append(names, strings.Fields(string(files.Clean(data)))...)
		if len(names) == 0 {
			return nil, fmt.Errorf("%s names no probe", file)
		}
	}
	if len(names) == 0 {
		return entries, nil
	}
	return probe.Select(entries, names)
}

// setProgram gives a replay its candidate, or the reference if there is none.
func setProgram(ctx context.Context, s *suite.Suite, r *oracle.Replay, args []string, exe string) (release func(), err error) {
	if len(args) == 0 {
		verifier, err := s.Verifier(ctx)
		r.Program = verifier.Reference
		return func() {}, err
	}
	if r.Accepted, err = oracle.ReadAcceptances(s.Evidence); err == nil {
		r.Program, release, err = s.Candidate(ctx, args[0], exe)
	}
	return release, err
}

func replayJSON(report *oracle.Report) any {
	type failure struct {
		ID      string        `json:"id"`
		Command string        `json:"command"`
		Parts   []oracle.Part `json:"parts"`
		Diff    string        `json:"diff"`
	}
	failures := []failure{}
	for _, v := range report.Verdicts {
		if !v.Passed() {
			failures = append(failures, failure{v.ID, v.Command, v.Parts(), v.Explain()})
		}
	}
	return struct {
		*oracle.Report
		Failures []failure `json:"failures"`
	}{report, failures}
}

func (a *app) printReplay(report *oracle.Report, shown int) {
	for _, v := range report.Verdicts {
		if v.Passed() {
			continue
		}
		shown--
		if shown >= 0 {
			fmt.Printf("FAIL %s  %s\n%s\n", v.ID, v.Command, indent(v.Explain()))
		} else {
			fmt.Printf("FAIL %s  %s  (%s)\n", v.ID, show.Clip(v.Command, 60), v.Differences[0].Summary())
		}
	}
	if shown < 0 {
		fmt.Printf("\nFor the diff of one, add --only ID.\n")
	}
	fmt.Print(report.Summary())
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ") + "\n"
}
