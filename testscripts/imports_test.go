package testscripts

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe/files"
)

// mayImport lists what each part may import besides its own packages. The longest name that
// fits a package decides, so that only oracle/suite joins oracle and coverage.
var mayImport = map[string][]string{
	"probe":        {"probe"},
	"probe/files":  {"probe/files"},
	"probe/show":   {"probe/internal"},
	"judge":        {"judge"},
	"coverage":     {"coverage", "probe"},
	"oracle":       {"oracle", "probe"},
	"oracle/suite": {"oracle", "coverage", "probe"},
	"cmd":          {"cmd", "coverage", "judge", "oracle", "probe"},
	"testscripts":  nil,
}

func TestImportGraph(t *testing.T) {
	const module = "github.com/specfirst/specfirst/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		pkg, deps, _ := strings.Cut(strings.TrimPrefix(line, module), " ")
		part := pkg
		for _, known := mayImport[part]; !known; _, known = mayImport[part] {
			if part = path.Dir(part); part == "." {
				t.Fatalf("%s is in no known folder", pkg)
			}
		}
		for dep := range strings.FieldsSeq(deps) {
			dep, ours := strings.CutPrefix(dep, module)
			allowed := slices.ContainsFunc(mayImport[part], func(dir string) bool { return files.Within(dep, dir) })
			heavy := strings.Contains(dep, "openai") || strings.Contains(dep, "anthropic") || strings.Contains(dep, "temporal") || dep == "net/http"
			if ours && !allowed || heavy && (pkg == "cmd/specfirst" || part != "cmd") {
				t.Errorf("%s imports %s", pkg, dep)
			}
		}
	}
}
