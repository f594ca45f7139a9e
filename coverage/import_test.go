package coverage_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// newTally has the lines 2, 3, 5, 6 and 8 of src/a.c, and line 1 of b.c. A probe of ann's
// executes line 2.
func newTally() *coverage.Tally {
	lines := []coverage.NamedLine{{File: "b.c", Number: 1}}
	for _, n := range []int{2, 3, 5, 6, 8} {
		lines = append(lines, coverage.NamedLine{File: "src/a.c", Number: n, Hit: n == 2})
	}
	m := coverage.MapOfLines(lines)
	return coverage.NewTally(m, map[string]coverage.Run{"p": {Blocks: m.SetOfLines(lines)}}, []probe.Credit{{Agent: "ann", ID: "p"}})
}

func TestMatchFiles(t *testing.T) {
	known := []string{"main.go", "lib/lib.go"}
	for _, c := range []struct {
		reason   string
		reported []string
		want     map[string]int
	}{
		{"a root comes before the names", []string{"x.org/app/main.go"}, map[string]int{"x.org/app/main.go": 0}},
		{"there may be none", []string{"./lib/lib.go"}, map[string]int{"./lib/lib.go": 1}},
		{"another command's main.go is not ours", []string{"app/cmd/other/main.go", "app/main.go"}, map[string]int{"app/main.go": 0}},
		{"nor is a dependency's", []string{"x/main.go", "app/main.go", "app/lib/lib.go"}, map[string]int{"app/main.go": 0, "app/lib/lib.go": 1}},
		{"two checkouts may be merged", []string{"/a/main.go", "/a/lib/lib.go", "/b/main.go", "/b/lib/lib.go"}, map[string]int{"/a/main.go": 0, "/a/lib/lib.go": 1, "/b/main.go": 0, "/b/lib/lib.go": 1}},
		{"a report may come from Windows", []string{`C:\app\lib\lib.go`}, map[string]int{`C:\app\lib\lib.go`: 1}},
		{"or from a subfolder", []string{"lib.go"}, map[string]int{"lib.go": 1}},
		{"half a name is no match", []string{"app/domain.go"}, nil},
	} {
		got, skipped, err := coverage.MatchFiles(c.reported, known)
		if !cmp.Equal(got, c.want) || errors.Is(err, coverage.ErrNoSuchSource) != (c.want == nil) || err == nil && len(got)+len(skipped) != len(c.reported) {
			t.Errorf("%s: got %v, skipping %v, and %v", c.reason, got, skipped, err)
		}
	}
}

func TestReadLCOV(t *testing.T) {
	root := t.TempDir()
	if err := files.Write(root+"/src/a.c", []byte(strings.Repeat("\n", 9))); err != nil {
		t.Fatal(err)
	}
	const start = "TN:\nSF:/ci/src/a.c\n"
	for _, c := range []struct {
		reason, text string
		only         [][2]int
		err          string
	}{
		{"a range spans what is not executable", start + "DA:2,1\nDA:3,4\nDA:5,1\nDA:6,0\nDA:8,1e+06,checksum\n", [][2]int{{3, 5}, {8, 8}}, ""},
		{"CRLF and a byte order mark change nothing", "\ufeffSF:src/a.c\r\nDA:3,1\r\n", [][2]int{{3, 3}}, ""},
		{"a file's records add up", start + "DA:3,1\nDA:5,0\nend_of_record\n" + start + "DA:3,0\nDA:5,1\n", [][2]int{{3, 5}}, ""},
		{"another tool may count more lines", start + "DA:1,1\nDA:2,0\nDA:3,0\nDA:4,1\nDA:5,0\nDA:6,1\nDA:7,1\nDA:8,0\n", [][2]int{{6, 6}}, ""},
		{"a line past the end is of other source", start + "DA:3,1\nDA:99,0\n", nil, "other source: src/a.c has no line 99"},
		{"so are lines that have moved", start + "DA:3,1\nDA:4,1\nDA:6,1\nDA:7,1\nDA:9,1\n", nil, "other source: it agrees on only 2 of 5"},
		{"another program's files match nothing", "SF:z.c\nDA:1,1\n", nil, "no source file"},
		{"a damaged line is named", start + "DA:3\n", nil, "line 3"},
		{"an empty file is no report", "", nil, "neither"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			tally := newTally()
			in, err := tally.ReadLCOV([]byte(c.text), root)
			if err = errors.Join(err, tally.AddImport("unit", in)); err != nil != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) {
				t.Fatalf("got %v, want %q", err, c.err)
			}
			if diff := cmp.Diff(c.only, tally.Figures().Agents["unit"].UniqueRanges["src/a.c"]); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestImportLeavesTheSuitesFigures(t *testing.T) {
	tally, plain := newTally(), newTally()
	in, err := tally.ReadLCOV([]byte("SF:src/a.c\nDA:2,1\nDA:3,1\n"), t.TempDir())
	if err := errors.Join(err, tally.AddImport("unit", in)); err != nil {
		t.Fatal(err)
	}
	got, want := tally.Figures(), plain.Figures()
	if got.Combined.Executed != 2 || got.Agents["ann"].Unique != 0 || got.Agents["ann"].Shared["unit"] != 1 {
		t.Errorf("together %+v, and ann has %+v", got.Combined, got.Agents["ann"])
	}
	got.Combined, got.Agents, want.Agents = nil, nil, nil
	if diff := cmp.Diff(want, got) + cmp.Diff(plain.LCOV(), tally.LCOV()); diff != "" {
		t.Error(diff)
	}
	if credits, imports, err := tally.Who("a.c", 3); len(credits) > 0 || !slices.Equal(imports, []string{"unit"}) {
		t.Errorf("line 3 is executed by %v and %v: %v", credits, imports, err)
	}
	for name, want := range map[string]string{"ann": "already", "unit": "already", "a/b": "cannot name", "": "cannot name"} {
		if err := tally.AddImport(name, in); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the name %q gives %v, want %q", name, err, want)
		}
	}
}
