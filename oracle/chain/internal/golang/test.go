package golang

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

// run returns a command's output, and whether it succeeded.
func run(ctx context.Context, dir string, argv ...string) (out []byte, ok bool, err error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	out, err = cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		return nil, false, cmp.Or(ctx.Err(), err)
	}
	return out, cmd.ProcessState.Success(), nil
}

// Test implements [facts.Language]. It builds each package once, and runs each
// test alone, so that its coverage is its own.
func (Language) Test(ctx context.Context, repo string, tests, files []string) (map[string]facts.Test, error) {
	temp, err := os.MkdirTemp("", "specfirst-test")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	results, byDir := map[string]facts.Test{}, map[string][]string{}
	for _, test := range tests {
		dir := filepath.Join(repo, path.Dir(facts.FileOf(test)))
		byDir[dir] = append(byDir[dir], test)
	}
	for dir, tests := range byDir {
		covered, err := importPaths(ctx, repo, dir, files)
		if err != nil {
			return nil, err
		}
		binary, profile, packages := filepath.Join(temp, "test"), filepath.Join(temp, "profile"), []string{"."}
		for name := range covered {
			packages = append(packages, path.Dir(name))
		}
		_ = os.Remove(binary)
		out, built, err := run(ctx, dir, "go", "test", "-c", "-vet=off", "-covermode=set", "-coverpkg="+strings.Join(packages, ","), "-o", binary)
		if err != nil {
			return nil, err
		}
		for _, test := range tests {
			results[test] = (facts.Test{Outcome: facts.Failed, Output: string(out)})
			if !built {
				continue
			}
			_, name, _ := strings.Cut(test, ":")
			_ = os.Remove(profile)
			out, passed, err := run(ctx, dir, binary, "-test.v=test2json", "-test.timeout=5m", "-test.paniconexit0", "-test.run=^"+name+"$", "-test.coverprofile="+profile)
			if err != nil && !errors.Is(err, os.ErrNotExist) { // a folder without tests gives no binary
				return nil, err
			}
			result := outcome(string(out), name, passed || err != nil)
			result.Executed = executed(profile, covered)
			results[test] = result
		}
	}
	return results, nil
}

// importPaths maps the names that a profile gives the files to theirs in the repository.
func importPaths(ctx context.Context, repo, dir string, files []string) (map[string]string, error) {
	argv := []string{"go", "list", "-e", "-f", "{{.Dir}}\t{{.ImportPath}}"}
	for _, file := range files {
		argv = append(argv, filepath.Join(repo, path.Dir(file)))
	}
	out, _, err := run(ctx, dir, argv...)
	names := map[string]string{}
	for line := range strings.Lines(string(out)) {
		pkgDir, importPath, _ := strings.Cut(strings.TrimSpace(line), "\t")
		for _, file := range files {
			if filepath.Join(repo, path.Dir(file)) == pkgDir {
				names[importPath+"/"+path.Base(file)] = file
			}
		}
	}
	return names, err
}

// outcome reads the output of a test binary, which marks its own lines with ^V.
func outcome(out, name string, succeeded bool) facts.Test {
	var test facts.Test
	for line := range strings.Lines(out) {
		line, marked := strings.CutPrefix(line, "\x16")
		switch line := strings.TrimSpace(line); {
		case marked && strings.HasPrefix(line, "--- SKIP: "):
			test.Outcome = facts.Skipped
		case marked && strings.HasPrefix(line, "--- PASS: "+name+" ("):
			test.Outcome = cmp.Or(test.Outcome, facts.Passed)
		}
		if !marked && !strings.HasPrefix(line, "coverage: ") {
			test.Output += line
		}
	}
	if !succeeded {
		test.Outcome = facts.Failed
	}
	return test
}

func executed(profile string, files map[string]string) (lines []facts.Position) {
	data, _ := os.ReadFile(profile)
	for line := range strings.Lines(string(data)) {
		name, rest, _ := strings.Cut(line, ":")
		if files[name] != "" && !strings.HasSuffix(rest, " 0\n") {
			first, _, _ := strings.Cut(rest, ".")
			number, _ := strconv.Atoi(first)
			lines = append(lines, facts.Position{File: files[name], Line: number})
		}
	}
	return lines
}

// Suite implements [facts.Language]. A test is named PACKAGE:NAME.
func (Language) Suite(ctx context.Context, repo string) (map[string]facts.Test, error) {
	pattern := "./..."
	if _, err := os.Stat(filepath.Join(repo, "go.work")); err == nil {
		pattern = "work"
	} else if _, err := os.Stat(filepath.Join(repo, "go.mod")); err != nil {
		return nil, nil
	}
	out, _, err := run(ctx, repo, "go", "test", "-json", "-vet=off", pattern)
	if err != nil {
		return nil, fmt.Errorf("running go test: %w", err)
	}
	tests, output := map[string]facts.Test{}, map[string][]string{}
	for line := range bytes.Lines(out) {
		var e struct{ Action, Package, ImportPath, Test, Output string }
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		name, _, _ := strings.Cut(e.Package+e.ImportPath, " ")
		if top, _, _ := strings.Cut(e.Test, "/"); top != "" {
			name += ":" + top // the names of subtests need not be steady
		}
		output[name] = append(output[name], e.Output)
		i := slices.Index([]string{"pass", "fail", "skip"}, e.Action)
		if i >= 0 && !strings.Contains(e.Test, "/") && (e.Test != "" || e.Action == "fail") {
			tests[name] = facts.Test{Outcome: []facts.Outcome{facts.Passed, facts.Failed, facts.Skipped}[i], Output: strings.Join(output[name], "")}
		}
	}
	return tests, nil
}
