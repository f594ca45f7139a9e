package source_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// shell runs a script in a folder.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	out, err := source.Runner{Dir: dir}.Run(t.Context(), "sh", "-ec", script)
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestDigest(t *testing.T) {
	for _, c := range []struct {
		reason, change string
		counts         bool
	}{
		{"content is source", "echo b >a.c", true},
		{"so is a name", "mv a.c b.c", true},
		{"a time is not", "touch -t 200101010000 a.c", false},
		{"nor is version control", "mkdir .git; touch .git/HEAD", false},
		{"nor what a build left", "mkdir out; touch a.o out/CACHEDIR.TAG out/app", false},
		{"nor an evidence folder", "mkdir e; touch e/target.json e/.gitattributes", false},
		{"a file named like its marker is", "mkdir e; touch e/target.json", true},
	} {
		dir := t.TempDir()
		shell(t, dir, "echo a >a.c")
		before, err1 := source.Digest(dir)
		shell(t, dir, c.change)
		after, err2 := source.Digest(dir)
		if err := errors.Join(err1, err2); err != nil || before != after != c.counts {
			t.Errorf("%s: %.8s became %.8s, %v", c.reason, before, after, err)
		}
	}
}

func TestBuildCannotWriteThroughACopiedLink(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "mkdir src; echo old >outside; ln -s ../outside src/link; ln -s .. src/loop")
	if err := source.Copy(dir+"/src", dir+"/copy"); err != nil {
		t.Fatal(err)
	}
	if got := shell(t, dir, "cat copy/link; echo new >copy/link; cat outside"); got != "old\nold\n" || files.Exists(dir, "copy/loop") {
		t.Errorf("got %q, or a link to the tree's parent was followed", got)
	}
}

func TestMirrorFindsNeighbours(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "mkdir app lib; echo a >app/a; echo b >lib/b")
	mirror, err := source.Mirror(dir+"/app", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if got := shell(t, mirror, "cat a ../lib/b; touch built"); got != "a\nb\n" || files.Exists(dir, "app/built") {
		t.Errorf("got %q, or the original was changed", got)
	}
}

func TestChoose(t *testing.T) {
	two := []string{"cmd/tool", "cmd/mytool"}
	for _, c := range []struct {
		reason    string
		paths     []string
		exe, want string
	}{
		{"the only one needs no name", two[:1], "", "cmd/tool"},
		{"a name is a whole element", two, "tool", "cmd/tool"},
		{"a path will do", two, "./cmd/mytool", "cmd/mytool"},
		{"several are listed", two, "", "several executables:\n  cmd/tool\n  cmd/mytool"},
		{"none hints at a library", nil, "", "is it a library?"},
	} {
		if got, err := source.Choose(c.paths, c.exe, ""); got != c.want && !strings.HasSuffix(fmt.Sprint(err), c.want) || err != nil && slices.Contains(two, c.want) {
			t.Errorf("%s: got %q, %v", c.reason, got, err)
		}
	}
}

func TestRunnerExplainsAFailure(t *testing.T) {
	for _, c := range []struct {
		reason, want string
		argv         []string
	}{
		{"a missing tool is named", "no-such-tool is needed", []string{"no-such-tool"}},
		{"only the end of a long log is kept", "):\n  81\n", []string{"sh", "-c", "seq 100 >&2; exit 1"}},
		{"some tools complain on stdout", "broken", []string{"sh", "-c", "echo broken; exit 1"}},
	} {
		if _, err := (source.Runner{}).Run(t.Context(), c.argv...); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v", c.reason, err)
		}
	}
}
