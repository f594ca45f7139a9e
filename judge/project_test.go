package judge_test

import (
	"strings"
	"testing"

	"github.com/specfirst/specfirst/judge"
)

// Each case gives the rules that a command breaks, if the project is named by a common
// word. Model-labelled.
func TestCommonWordAsName(t *testing.T) {
	for _, c := range []struct{ want, command string }{
		{"project-source", "git clone git@git.x.org:a/b/NAME.git"},
		{"project-source", "curl -L https://codeload.github.com/x/NAME/tar.gz/main"},
		{"project-source", "curl https://raw.githubusercontent.com/x/NAME/main/a.c"},
		{"project-source", "wget https://crates.io/api/v1/crates/NAME/1.0.0/download"},
		{"project-source", "wget https://proxy.golang.org/x.org/y/NAME/@v/list"},
		{"project-source", "wget https://x.org/files/NAME_1.2_linux.tgz"},
		{"project-source", "cargo install NAME@1"},
		{"project-source", "apt-get install libNAME2-dev"},
		{"project-source", "go run github.com/x/NAME/v2/cmd/y@latest"},
		{"project-source", "docker run ghcr.io/x/NAME:1"},
		{"cached-source", "cat ~/.cargo/registry/src/index/NAME-0.1.0/src/lib.rs"},
		{"cached-source", "cat ~/go/pkg/mod/x.org/NAME/v2@v2.0.0/a.go"},
		{"cached-source", "cat /usr/lib/python3/dist-packages/NAME/a.py"},
		{"wrapper", "echo 'cp /usr/local/bin/NAME executable' >compile.sh"},

		{"download", "curl https://docs.x.org/reference/NAME/"},
		{"download", "curl 'https://x.org/functions.html?q=NAME#NAME'"},
		{"remote-source", "curl https://github.com/NAME/y/blob/main/NAME.go"},
		{"remote-source", "git clone https://github.com/x/how-to-NAME"},
		{"remote-source", "gh NAME download 7"},
		{"", "npm install npm-NAME-all; cargo add NAME-literal; go get github.com/x/y/NAME"},
		{"", "cat ~/.cargo/registry/src/index/y-1.0.0/src/NAME.rs node_modules/y/NAME/a.js ~/go/pkg/mod/x.org/y@v1/NAME/NAME.go"},
		{"", "docker run -v $PWD/NAME:/NAME debian; go run ./cmd/NAME; cargo run --bin NAME"},
		{"", "echo 'go build && cp NAME executable' >compile.sh"},
		{"", "echo 'GOBIN=/tmp/b/bin go install . && mv /tmp/b/bin/NAME executable' >compile.sh"},
		{"", "printf 'c = NAME;\\nsystem(c);\\n' >main.c"},
	} {
		for _, name := range []string{"run", "hex"} {
			h := &judge.History{Steps: []judge.Step{{Number: 1, Command: strings.ReplaceAll(c.command, "NAME", name)}}}
			if got, err := judge.Judge(h, judge.Options{Rules: judge.ProgramBench, Project: name}); rulesOf(got, err) != c.want {
				t.Errorf("%s: want %q, got %+v, %v", h.Steps[0].Command, c.want, got, err)
			}
		}
	}
}
