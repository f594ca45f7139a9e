package target_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

func write(t *testing.T, path, text string, mode fs.FileMode) {
	t.Helper()
	if err := errors.Join(files.Write(path, []byte(text)), os.Chmod(path, mode)); err != nil {
		t.Fatal(err)
	}
}

func TestResolve(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "tool", "#!/bin/sh\n", 0o755)
	for _, name := range []string{"notes/a.txt", "c/Makefile", "go/Makefile"} {
		write(t, name, "", 0o644)
	}
	write(t, "go/go.mod", "module example.com/app\n", 0o644)
	for _, c := range []struct {
		reason    string
		spec      target.Spec
		kind, err string
	}{
		{"a file is an executable", target.Spec{Name: "./tool"}, target.Executable, ""},
		{"so is a name on PATH", target.Spec{Name: "sh"}, target.Executable, ""},
		{"a Makefile means C", target.Spec{Name: "c"}, "c", ""},
		{"unless the folder is a Go module", target.Spec{Name: "go"}, "go", ""},
		{"a build command means C in any folder", target.Spec{Name: "notes", Command: "cc a.c"}, "c", ""},
		{"a folder of no known kind needs one", target.Spec{Name: "notes"}, "", "needs a build command"},
		{"a file cannot have one", target.Spec{Name: "./tool", Command: "make"}, "", "needs a source folder"},
		{"a plain file is no program", target.Spec{Name: "notes/a.txt"}, "", "is not executable"},
		{"a package needs a version", target.Spec{Name: "example.com/app"}, "", "example.com/app@latest"},
	} {
		got, err := target.Resolve(t.Context(), c.spec)
		if err != nil != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) || got.Kind != c.kind {
			t.Errorf("%s: got %q, %v", c.reason, got.Kind, err)
		}
	}
}

func TestBuildOutlivesItsOrigin(t *testing.T) {
	path, cache := filepath.Join(t.TempDir(), "tool"), target.Cache{Dir: t.TempDir()}
	write(t, path, "#!/bin/sh\necho 1\n", 0o755)
	first, err := target.Resolve(t.Context(), target.Spec{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	if _, found := cache.Find(first); found {
		t.Error("an empty cache has a build")
	}
	b, err := cache.Build(t.Context(), first)
	if err != nil || b.Reference().Command[0] != path {
		t.Fatalf("an unchanged executable must run from its own place: %+v, %v", b, err)
	}
	write(t, path, "#!/bin/sh\necho 22\n", 0o755)
	b, found := cache.Find(first)
	if text, _ := os.ReadFile(b.Reference().Command[0]); !found || !strings.Contains(string(text), "echo 1") {
		t.Errorf("the reference has become %q", text)
	}
	if second, _ := target.Resolve(t.Context(), target.Spec{Name: path}); second.Key() == first.Key() {
		t.Error("two versions share a build")
	}
}

func TestRead(t *testing.T) {
	const good = `{"version": 1, "name": "tool", "kind": "executable", "digest": "ab"}`
	for _, c := range []struct{ reason, text, err string }{
		{"an editor's marks do no harm", "\ufeff" + good + "\r\n", ""},
		{"a newer format asks for an upgrade", `{"version": 99, "name": 1}`, "upgrade"},
		{"half a file is damaged", good[:20], "damaged"},
		{"a name cannot be a path", strings.Replace(good, "tool", "../tool", 1), "damaged"},
		{"a kind must be known", strings.Replace(good, "executable", "cobol", 1), "damaged"},
	} {
		dir := t.TempDir()
		write(t, dir+"/target.json", c.text, 0o644)
		if _, err := target.Read(probe.Evidence(dir)); err != nil != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s: got %v", c.reason, err)
		}
	}
}
