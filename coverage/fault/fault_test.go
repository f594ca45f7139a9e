package fault

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

const program = `package main

import "fmt"

type level uint8

const limit = 3

func main() {
	var top level = 255
	sum, odd := 0, false
	for _, n := range [limit]int{1, 2, 5} {
		if n > 1 && !odd && n < 5 {
			sum += n * 2
		}
		odd = n%2 == 0
	}
	fmt.Println(sum, top, true)
}
`

// Each switched fault must do what that edit of the source does.
func TestSchemataAgreeWithEdits(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program for each fault")
	}
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	run, main := source.Runner{Dir: dir + "/src"}, dir+"/src/main.go"
	must(files.Write(dir+"/src/go.mod", []byte("module app\n\ngo 1.16\n")))
	must(files.Write(main, []byte(program)))
	s, err := Go(t.Context(), run, ".", dir+"/scratch")
	must(err)
	must(s.Build(t.Context(), "build", "-o", dir+"/all", "."))
	var changes []string
	for i, f := range s.Faults {
		changes = append(changes, f.Change)
		switched := exec.Command(filepath.Join(dir, "all"))
		switched.Env = []string{Switch + "=" + strconv.Itoa(i+1)}
		got, _ := switched.Output()
		must(os.WriteFile(main, f.Apply([]byte(program)), 0o600))
		if want, err := run.Run(t.Context(), "go", "run", "."); err != nil || string(got) != string(want) {
			t.Errorf("%s, %s: got %q, want %q, %v", f.Position(), f.Change, got, want, err)
		}
	}
	all := strings.Join(changes, "\n")
	for _, want := range []string{"> becomes >=", "&& becomes ||", "* becomes /", "5 becomes 6", "true becomes false", "! is left out", neverHolds, leftOut} {
		if !strings.Contains(all, want) {
			t.Errorf("no fault in which %s", want)
		}
	}
	if strings.Contains(all, "255") || strings.Contains(all, "3 becomes") {
		t.Errorf("a fault overflows, or changes a constant:\n%s", all)
	}
}
