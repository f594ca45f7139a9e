package testscripts

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportGraph(t *testing.T) {
	const module = "github.com/specfirst/specfirst/"
	allowed := map[string][]string{
		"probe": {"probe"}, "judge": {"judge"}, "coverage": {"coverage", "probe"}, "oracle": {"oracle", "probe"},
		"cmd": {"cmd", "coverage", "judge", "oracle", "probe"}, "testscripts": nil,
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	top := func(pkg string) string { return strings.Split(strings.TrimPrefix(pkg, module), "/")[0] }
	for line := range strings.Lines(string(out)) {
		pkg, deps, _ := strings.Cut(line, " ")
		if _, known := allowed[top(pkg)]; !known {
			t.Errorf("%s is in no known folder", pkg)
		}
		for dep := range strings.FieldsSeq(deps) {
			heavy := strings.Contains(dep, "openai") || strings.Contains(dep, "anthropic") || strings.Contains(dep, "temporal") || dep == "net/http"
			if strings.HasPrefix(dep, module) && !slices.Contains(allowed[top(pkg)], top(dep)) || heavy && pkg == module+"cmd/specfirst" {
				t.Errorf("%s imports %s", pkg, dep)
			}
		}
	}
}
