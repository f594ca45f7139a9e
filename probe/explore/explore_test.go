package explore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A fake is a program without a process. It scales numbers, and rounds only what it has scaled.
type fake struct{}

const fakeHelp = `Usage: scale [OPTION]...
Scales the numbers on stdin.
  -d, --divide=N      divide by N
      --round=METHOD  one of: up, down
      --idle          do as usual
      --version       say the version
`

func (fake) Run(_ context.Context, p *probe.Probe, _ time.Duration) (*sandbox.Result, error) {
	result := &sandbox.Result{}
	for _, step := range p.Steps {
		result.Outcomes = append(result.Outcomes, scale(step.Args, string(step.Stdin.Data)))
	}
	return result, nil
}

func scale(args []probe.Text, stdin string) (got probe.Outcome) {
	fail := func(format string, args ...any) probe.Outcome {
		return probe.Outcome{Status: probe.Exit(1), Stdout: got.Stdout, Stderr: probe.Text(fmt.Sprintf("scale: "+format+"\n", args...))}
	}
	divisor, up := 1, 0
	for args = append(slices.Clone(args), ""); len(args) > 1; args = args[1:] {
		switch value := string(args[1]); args[0] {
		case "--help":
			return probe.Outcome{Status: probe.Exit(0), Stdout: fakeHelp}
		case "--version":
			return probe.Outcome{Status: probe.Exit(0), Stdout: "scale 1\n"}
		case "-d", "--divide":
			if divisor, _ = strconv.Atoi(value); divisor < 1 || divisor > 700 {
				return fail("bad divisor '%s'", value)
			}
			args = args[1:]
		case "--round":
			if up = slices.Index([]string{"down", "up"}, value); up < 0 {
				return fail("bad method '%s'", value)
			}
			args = args[1:]
		case "--idle":
		default:
			return fail("unknown option '%s'", args[0])
		}
	}
	for line := range strings.Lines(stdin[:min(len(stdin), 200)]) {
		n, err := strconv.Atoi(strings.TrimSpace(line))
		if err != nil {
			return fail("not a number: '%s'", strings.TrimSpace(line))
		}
		got.Stdout += probe.Text(fmt.Sprintln((n + up*(divisor-1)) / divisor))
	}
	got.Status = probe.Exit(0)
	return got
}

func explore(t *testing.T, seed uint64) (result *Result, commands []string, found []Found) {
	result, err := Run(t.Context(), Options{Name: "scale", Runner: fake{}, Runs: 4000, Seed: seed, Keep: func(_ context.Context, batch []Found) error {
		found = append(found, batch...)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range found {
		commands = append(commands, f.Command())
	}
	return result, commands, found
}

func TestSearch(t *testing.T) {
	result, commands, found := explore(t, 1)
	if !slices.Equal(result.Shortfall.Flags, []string{"--idle"}) || len(result.Shortfall.Inputs)+len(result.Shortfall.Commands) > 0 {
		t.Errorf("shortfall: %+v", result.Shortfall)
	}
	for why, parts := range map[string][]string{
		"a flag that matters only beside another": {"--round up", "-d"},
		"the last value that works":               {" 700"},
		"the first value that fails":              {" 701"},
	} {
		if !slices.ContainsFunc(commands, func(c string) bool { return strings.Contains(c, parts[0]) && strings.Contains(c, parts[len(parts)-1]) }) {
			t.Errorf("no probe has %s", why)
		}
	}
	ended, withFiles := 0, 0
	for _, f := range found {
		if got := f.Run.Outcomes[0].Stdout; got == fakeHelp || got == "scale 1\n" {
			ended++
		}
		withFiles += len(f.Steps[0].Files)
	}
	if ended > 4 || withFiles > 0 {
		t.Errorf("%d probes end at help or version, and there are %d files that the program never reads", ended, withFiles)
	}
	if _, again, _ := explore(t, 1); !slices.Equal(commands, again) {
		t.Error("the same seed gave another suite")
	}
}

func TestReadSamples(t *testing.T) {
	dir := t.TempDir()
	write := func(name, data string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for i := range 300 {
		write(fmt.Sprint(i, ".json"), strings.Repeat("1 ", i+1))
	}
	write("rare.log", probe.Count(9000))
	blob := write("large.bin", strings.Repeat("\x00", 9000))
	samples, err := ReadSamples([]string{dir})
	i := slices.IndexFunc(samples, func(s Sample) bool { return s.Name == "rare.log" })
	if err != nil || len(samples) != mostSamples || i < 0 || !strings.HasSuffix(samples[i].Data, "\n") {
		t.Errorf("%d samples, the rare kind at %d, and %v", len(samples), i, err)
	}
	if _, err := ReadSamples([]string{blob}); err == nil || !strings.Contains(err.Error(), "no sample to use") {
		t.Errorf("a large binary file gave %v", err)
	}
}
