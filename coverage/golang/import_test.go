package golang_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/golang"
	"github.com/specfirst/specfirst/probe/files"
)

func TestReadProfile(t *testing.T) {
	// Lines 4, 6 and 8 each hold a block. The last two come after one //line directive each,
	// as the copy of the source has them, and so a profile puts both at gen.y:9.
	root := t.TempDir()
	check(t, files.Write(root+"/main.go", []byte("package main\n\nfunc a() {\n\ta() }\n//Line gen.y:9\nfunc b() { b() }\n//Line gen.y:9\nfunc c() { c() }\n")))
	tally := coverage.NewTally(&coverage.Map{Files: []string{"main.go"}, Blocks: []coverage.Block{
		{Lines: []int{4}, Statements: 1, Span: [4]int{3, 10, 4, 7}},
		{Lines: []int{6}, Statements: 1, Span: [4]int{6, 10, 6, 17}},
		{Lines: []int{8}, Statements: 1, Span: [4]int{8, 10, 8, 17}},
	}}, nil, nil)
	const mode, a = "mode: count\n", "x.org/app/main.go:3.10,4.7 1 "
	for _, c := range []struct {
		reason, text string
		lines        []int
		err          string
	}{
		{"a block that ran gives its lines", mode + a + "5\n", []int{4}, ""},
		{"one that did not gives none", mode + a + "0\n", nil, ""},
		{"merged profiles repeat blocks and modes", mode + a + "1\n\nmode: set\n" + a + "0\n", []int{4}, ""},
		{"CRLF and a byte order mark change nothing", "\ufeffmode: set\r\n" + a + "1\r\n", []int{4}, ""},
		{"a name may be an absolute path", mode + "/my src/main.go:6.10,6.17 1 1\n", []int{6}, ""},
		{"directives are followed back", mode + "app/gen.y:9.0,9.0 1 1\napp/gen.y:9.0,9.1 1 1\n", []int{6, 8}, ""},
		{"blocks in one place count only together", mode + "app/gen.y:9.0,9.0 1 1\napp/gen.y:9.0,9.1 1 0\n", nil, ""},
		{"other packages are skipped, however odd", mode + a + "1\nx.org/app/z/z.y:1.0,1.0 1 1\nx.org/app/z/z.y:1.0,1.0 2 1\n", []int{4}, ""},
		{"a block that has moved is of other source", mode + "x.org/app/main.go:4.10,5.7 1 0\n", nil, "other source: main.go has no block at 4.10,5.7"},
		{"another program's files match nothing", mode + "x.org/z/z.go:1.1,2.2 1 1\n", nil, "no source file"},
		{"nor does a profile without blocks", mode, nil, "no source file"},
		{"a damaged line is named", mode + a + "\n", nil, "line 2"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			in, err := golang.ReadProfile(tally, []byte(c.text), root)
			if err != nil != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) || !golang.IsProfile([]byte(c.text)) {
				t.Fatalf("got %v, want %q", err, c.err)
			}
			var lines []int
			for i := range in.Lines.All() {
				lines = append(lines, tally.Lines[i].Number)
			}
			if diff := cmp.Diff(c.lines, lines); diff != "" {
				t.Error(diff)
			}
		})
	}
}
