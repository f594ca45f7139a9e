package chain_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
	"pgregory.net/rapid"

	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/oracle/chain/chaintest"
)

func needPytest(t testing.TB) {
	if err := exec.Command("python3", "-c", "import pytest").Run(); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("install python3 and pytest to run this test")
	}
}

func unpack(t testing.TB, name string) (dir, comment string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	dir = t.TempDir()
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir, string(archive.Comment)
}

func run(t testing.TB, dir string, chains ...*chain.Chain) []chain.Check {
	checks, err := chain.Run(t.Context(), dir, chains, chain.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return checks
}

// Each line of a fixture's comment is: STATUS FROM RELATION TO [DATA] [# words of the message].
// The status is that of the link's last check.
func TestLinks(t *testing.T) {
	for _, name := range []string{"go", "go_broken", "python"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "python" {
				needPytest(t)
			}
			dir, comment := unpack(t, name)
			var chains []*chain.Chain
			for line := range strings.Lines(comment) {
				link, _, _ := strings.Cut(line, "#")
				if f := append(strings.Fields(link), ""); len(f) > 4 {
					chains = append(chains, &chain.Chain{Requirement: strings.TrimSpace(line), Links: []chain.Link{
						{Unit: f[1]}, {Unit: f[3], Relation: chain.Relation(f[2]), Data: f[4]},
					}})
				}
			}
			last := map[string]chain.Check{}
			for _, c := range run(t, dir, chains...) {
				last[c.Requirement] = c
			}
			if compiles := last[""].Kind == ""; compiles != (name == "go") {
				t.Errorf("compile check: %v", last[""])
			}
			for _, c := range chains {
				_, words, _ := strings.Cut(c.Requirement, "# ")
				if got := last[c.Requirement]; !strings.HasPrefix(c.Requirement, string(got.Status)+" ") || !strings.Contains(got.Position+" "+got.Message, words) {
					t.Errorf("%v", got)
				}
			}
		})
	}
}

func failures(t *testing.T, dir string) (text string) {
	chains, err := chain.ReadFiles(filepath.Join(dir, "chain.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range run(t, dir, chains...) {
		if c.Status != chain.Holds {
			text += fmt.Sprintf("%s %s: %s\n", c.Kind, c.Status, c.Message)
		}
	}
	return text
}

// Each fixture's comment has the checks that do not hold.
func TestSpecs(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs go test and pytest")
	}
	for _, name := range []string{"go_behavior", "python_behavior", "python_figure4"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name != "go_behavior" {
				needPytest(t)
			}
			dir, comment := unpack(t, name)
			_, want, _ := strings.Cut(comment, "\n\n")
			if diff := cmp.Diff(want, failures(t, dir)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOwnDesign(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the whole module, with the models' SDKs")
	}
	chaintest.Run(t, "../..", "testdata/own.yaml")
}

const good = `requirement: "a: b"
chain:
  - unit: a.py:f
  - unit: b.py:C.g
    relation: calls
    data: x
behaviors:
  - {test: "t.py::T::test_f", kind: output, observes: [f, b.py:C.g]}
`

func TestFaultsHaveLinesAndSuggestions(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"relation:", "relaton:"}:                         `f.yaml:5: unknown key "relaton"; did you mean "relation"?`,
		{"calls", "cals"}:                                 `f.yaml:5: unknown relation "cals"; did you mean "calls"?`,
		{"[f,", "[ff,"}:                                   `f.yaml:8: "ff" is not a unit of this chain; the nearest name is "a.py:f"`,
		{"output", "outptu"}:                              `f.yaml:8: unknown kind "outptu"; did you mean "output"?`,
		{"a.py:f", "../a.py:f"}:                           `f.yaml:3: "../a.py" is not a path inside`,
		{"a.py:f", "a.rs:f"}:                              `f.yaml:3: "a.rs:f" is not FILE:NAME`,
		{"calls", ""}:                                     `f.yaml:5: "relation" is missing`,
		{"    data", "\tdata"}:                            `f.yaml:6: `,
		{good, good + "---\n# none\n---\nchian: x"}:       `f.yaml:12: unknown key "chian"`,
		{good, "requirement: &a x\n---\nrequirement: *a"}: `f.yaml:3: there is no anchor a`,
		{good, "# nothing\n"}:                             `f.yaml:1: the file is empty`,
	} {
		if _, err := chain.Parse("f.yaml", []byte(strings.Replace(good, edit[0], edit[1], 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", edit, err, want)
		}
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	want, err := chain.Parse("f", []byte(good))
	if err != nil || want[0].Behaviors[0].Test != "t.py:T.test_f" {
		t.Fatal(want, err)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := good
		for _, edit := range rapid.SliceOf(rapid.SampledFrom([][2]string{
			{"calls", "Calls"}, {"chain:", "CHAIN:"}, {"behaviors", "behaviours"}, {": x", ": 'x'  # note"}, {"unit: a.py", "unit: ./a.py"},
		})).Draw(t, "edits") {
			text = strings.Replace(text, edit[0], edit[1], 1)
		}
		text = strings.ReplaceAll(text+"\n\n", "\n", rapid.SampledFrom([]string{"\n", "\r\n", " \n"}).Draw(t, "end"))
		got, err := chain.Parse("f", []byte(rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "start")+text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestMermaid(t *testing.T) {
	dir, _ := unpack(t, "go_broken")
	c := &chain.Chain{Requirement: `"]; <b>`, Links: []chain.Link{{Unit: "a/a.go:Forgets"}, {Unit: "b/b.go:Make", Relation: chain.Calls}}}
	got := chain.Mermaid([]*chain.Chain{c}, run(t, dir, c))
	if !strings.Contains(got, `c0u0 -.-x|"calls: VIOLATED"| c0u1`) || !strings.Contains(got, `c0["#34;#93;#59; #60;b#62;"]`) {
		t.Error(got)
	}
}

// BenchmarkManyChains reports the time for 20 chains over the time for one.
func BenchmarkManyChains(b *testing.B) {
	for _, name := range []string{"go", "python"} {
		b.Run(name, func(b *testing.B) {
			dir, comment := unpack(b, name)
			var chains []*chain.Chain
			for line := range strings.Lines(comment) {
				if f := strings.Fields(line); len(f) > 3 && f[0] == "holds" {
					chains = append(chains, &chain.Chain{Links: []chain.Link{{Unit: f[1]}, {Unit: f[3], Relation: chain.Relation(f[2])}}})
				}
			}
			run(b, dir, chains[0])
			var took [2]float64
			for b.Loop() {
				for i, n := range []int{1, 20} {
					start := b.Elapsed()
					run(b, dir, chains[:n]...)
					took[i] += (b.Elapsed() - start).Seconds()
				}
			}
			b.ReportMetric(took[1]/took[0], "x-one")
		})
	}
}
