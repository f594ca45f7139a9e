package testscripts

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The manual's program is the runnable example, and needs nothing that only this module can import.
func TestLibraryFromAnotherModule(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	clone, _ := filepath.Abs("..")
	program := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(f.must("cat", clone+"/docs/library.md"))[1]
	example := regexp.MustCompile(`(?s)func Example\(\) \{\n(.*)\t// Output:\n(.*)\}`).FindStringSubmatch(f.must("cat", clone+"/oracle/suite/example_linux_test.go"))
	holds(t, program, "func main() {\n"+example[1]+"}\n")

	// The clone's own requirements stand in for "go mod tidy", which would need the network.
	const module = "github.com/specfirst/specfirst"
	f.env = []string{"GOPROXY=off", "GOWORK=off"}
	f.write("main.go", program)
	f.must("cp", clone+"/go.mod", clone+"/go.sum", ".")
	f.must("go", "mod", "edit", "-module", "example.com/user", "-require", module+"@v0.0.0", "-replace", module+"="+clone)
	if got, want := f.must("go", "run", "."), strings.ReplaceAll(example[2], "\t// ", ""); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
