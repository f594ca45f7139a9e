package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/golang"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

type coverFlags struct {
	profile, lcov, who, subset string
	imports                    []string
	files, unreached, unique   bool
	least                      float64
}

func (a *app) coverCommand() *cobra.Command {
	var f coverFlags
	cmd := &cobra.Command{
		Use:   "cover",
		Short: "Show the lines that the probes execute, in total and by agent",
		Example: `  specfirst cover --files
  specfirst cover --who cli/flags.go:42
  go test -coverpkg ./... -coverprofile unit.out ./... && specfirst cover --import unit=unit.out --unique
  specfirst cover --profile cover.out && go tool cover -html cover.out
  specfirst cover --subset quick.txt && specfirst replay ./port --only-from quick.txt`,
		Args: cli.Args(0, 0),
		RunE: a.run(func(cmd *cobra.Command, s *suite.Suite, _ []string) error {
			if !(f.least >= 0 && f.least <= 100) {
				return errors.New("--min takes a percentage, from 0 to 100")
			}
			imports, err := f.parseImports()
			if err != nil {
				return err
			}
			covered, err := s.Cover(cmd.Context(), imports)
			if err != nil {
				return err
			}
			if err := f.writeFiles(covered); err != nil {
				return err
			}
			if f.who != "" {
				return a.who(s, covered, f.who)
			}
			figures := covered.Figures()
			result := struct {
				*coverage.Figures
				Measured int `json:"measured"` // probes that were not in the cache
			}{figures, covered.Measured}
			if err := a.Print(result, func() { f.print(figures) }); err != nil {
				return err
			}
			if 100*float64(figures.Executed) < f.least*float64(figures.Executable) {
				cli.Notef("specfirst: %.2f%% is below the minimum of %v%%", figures.Percent, f.least)
				return cli.No
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&f.files, "files", false, "show each file rather than each package")
	cmd.Flags().BoolVar(&f.unreached, "unreached", false, "list the functions that no probe reaches")
	cmd.Flags().StringArrayVar(&f.imports, "import", nil, "count a Go profile or an lcov file as one more agent, given as `NAME=FILE`; may be repeated")
	cmd.Flags().BoolVar(&f.unique, "unique", false, "list the lines that only an import reaches")
	cmd.Flags().StringVar(&f.who, "who", "", "list the probes and imports that execute `FILE:LINE`")
	cmd.Flags().Float64Var(&f.least, "min", 0, "exit with 1 below this `percent` of lines")
	cmd.Flags().StringVar(&f.profile, "profile", "", "write a Go coverage profile to `file`")
	cmd.Flags().StringVar(&f.lcov, "lcov", "", "write an lcov tracefile to `file`")
	cmd.Flags().StringVar(&f.subset, "subset", "", "write to `file` the IDs of few oracles that reach the same lines as all")
	cmd.MarkFlagsMutuallyExclusive("who", "min")
	return cmd
}

func (f coverFlags) parseImports() (imports []suite.Import, err error) {
	if f.unique && len(f.imports) == 0 {
		return nil, errors.New("--unique lists the lines of an import, so it needs --import")
	}
	for _, arg := range f.imports {
		name, file, _ := strings.Cut(arg, "=")
		if file == "" {
			return nil, fmt.Errorf("--import takes NAME=FILE, such as unit=cover.out, not %q", arg)
		}
		imports = append(imports, suite.Import{Name: name, File: file})
	}
	return imports, nil
}

func (f coverFlags) writeFiles(c *suite.Covered) error {
	if f.profile != "" {
		data, err := golang.Profile(c.Tally, c.Source)
		if err != nil {
			return err
		}
		if err := os.WriteFile(f.profile, data, 0o666); err != nil {
			return err
		}
	}
	if f.lcov != "" {
		if err := os.WriteFile(f.lcov, c.LCOV(), 0o666); err != nil {
			return err
		}
	}
	if f.subset == "" {
		return nil
	}
	var oracles []string
	for _, e := range probe.Oracles(c.Entries) {
		oracles = append(oracles, e.ID)
	}
	subset := c.Subset(oracles)
	cli.Notef("%d of %s reach the same lines", len(subset), show.Plural(len(oracles), "oracle"))
	return os.WriteFile(f.subset, []byte(strings.Join(subset, "\n")+"\n"), 0o666)
}

func (a *app) who(s *suite.Suite, covered *suite.Covered, position string) error {
	colon := strings.LastIndex(position, ":")
	line, err := strconv.Atoi(position[colon+1:])
	if colon < 0 || err != nil {
		return fmt.Errorf("--who takes FILE:LINE, not %q", position)
	}
	credits, imports, err := covered.Who(position[:colon], line)
	if err != nil {
		return err
	}
	ids := map[string]bool{}
	for _, c := range credits {
		ids[c.ID] = true
	}
	rows, err := s.List(slices.DeleteFunc(covered.Entries, func(e probe.Entry) bool { return !ids[e.ID] }))
	if err != nil {
		return err
	}
	reached := len(rows)+len(imports) > 0
	result := map[string]any{"position": position, "probes": append([]*suite.Listed{}, rows...), "imports": append([]string{}, imports...)}
	if err := a.Print(result, func() {
		for _, r := range rows {
			fmt.Printf("%s  %s  %s\n", r.ID, strings.Join(r.Agents, ","), show.Clip(r.Command, 160))
		}
		if len(rows) == 0 {
			fmt.Println("No probe executes", position)
		}
		for _, name := range imports {
			fmt.Printf("The import %s executes it\n", name)
		}
	}); err != nil {
		return err
	}
	return cli.Answer(reached)
}

func headline(f *coverage.Figures) string {
	line := fmt.Sprintf("%.1f%% of lines (%d of %d), %.1f%% of statements, from %s",
		f.Percent, f.Executed, f.Executable, f.StatementPercent, show.Plural(f.Probes, "probe"))
	const much = 5 // points
	if r := f.Reachable; r.Percent-f.Percent >= much {
		line = fmt.Sprintf("%.1f%% of the lines that the executable can reach (%d of %d); with the rest, %s", r.Percent, r.Executed, r.Executable, line)
	} else if r.Executable < f.Executable {
		line += fmt.Sprintf("; %.1f%% of the lines that the executable can reach", r.Percent)
	}
	if f.Lost > 0 {
		line += fmt.Sprintf("; %d lost their counters", f.Lost)
	}
	return line
}

func (f coverFlags) print(figures *coverage.Figures) {
	fmt.Println(headline(figures))
	if c := figures.Combined; c != nil {
		fmt.Printf("%.1f%% of lines (%d of %d) together with the imports\n", c.Percent, c.Executed, c.Executable)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\nAGENT\tLINES\tUNIQUE\tPROBES\tSHARED WITH")
	for _, name := range slices.Sorted(maps.Keys(figures.Agents)) {
		agent := figures.Agents[name]
		var shared []string
		for _, other := range slices.Sorted(maps.Keys(agent.Shared)) {
			shared = append(shared, fmt.Sprintf("%s %d", other, agent.Shared[other]))
		}
		if agent.GreyBox {
			name += " (grey-box)"
		} else if agent.Imported {
			name += " (imported)"
		}
		fmt.Fprintf(w, "%s\t%.1f%%\t%d\t%d\t%s\n", name, agent.Percent, agent.Unique, agent.Probes, strings.Join(shared, ", "))
	}
	title, counts := "PACKAGE", figures.Packages
	if f.files || len(counts) == 1 {
		title, counts = "FILE", figures.Files
	}
	fmt.Fprintf(w, "\n%s\tLINES\tEXECUTED\tOF\n", title)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(w, "%s\t%.1f%%\t%d\t%d\n", show.Visible(name), counts[name].Percent, counts[name].Executed, counts[name].Executable)
	}
	if f.unreached {
		fmt.Fprintln(w, "\nNEVER REACHED\tAT")
		for _, fn := range figures.Unreached {
			fmt.Fprintf(w, "%s\t%s:%d\n", show.Clip(fn.Name, 80), fn.File, fn.Line)
		}
	}
	_ = w.Flush()
	for _, name := range slices.Sorted(maps.Keys(figures.Agents)) {
		agent := figures.Agents[name]
		if f.unique && agent.Imported {
			printUnique(name, agent)
		}
		if len(agent.Skipped) > 0 {
			cli.Notef("%s: skipped %s that the program does not have, such as %q", name, show.Plural(len(agent.Skipped), "file"), show.Clip(agent.Skipped[0], 200))
		}
	}
}

func printUnique(name string, agent *coverage.Agent) {
	fmt.Printf("\nOnly %s reaches %s\n", name, show.Plural(agent.Unique, "line"))
	for _, file := range slices.Sorted(maps.Keys(agent.UniqueRanges)) {
		var ranges []string
		for _, r := range agent.UniqueRanges[file] {
			text := strconv.Itoa(r[0])
			if r[1] > r[0] {
				text += "-" + strconv.Itoa(r[1])
			}
			ranges = append(ranges, text)
		}
		fmt.Printf("  %s: %s\n", show.Visible(file), strings.Join(ranges, ", "))
	}
}
