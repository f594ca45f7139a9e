// Package python analyses Python with a helper that uses Python's own parser, and
// runs tests with pytest.
package python

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

//go:embed helper/*.py
var helper embed.FS

// Language implements [facts.Language].
type Language struct{}

// Venv returns the active virtual environment, or else the repository's own, or "".
func Venv(repo string) string {
	for _, dir := range []string{os.Getenv("VIRTUAL_ENV"), filepath.Join(repo, ".venv"), filepath.Join(repo, "venv")} {
		if _, err := os.Stat(filepath.Join(dir, "pyvenv.cfg")); err == nil && dir != "" {
			return dir
		}
	}
	return ""
}

func interpreter(repo string) string {
	if venv := Venv(repo); venv != "" {
		return filepath.Join(venv, "bin", "python")
	}
	return "python3"
}

// call runs one of the helper's scripts, which reads a request and writes a reply.
func call(ctx context.Context, repo string, args []string, request, reply any) error {
	temp, err := os.MkdirTemp("", "specfirst-python")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	input, err := json.Marshal(request)
	if err := errors.Join(err, os.CopyFS(temp, helper)); err != nil {
		return err
	}
	replyFile := filepath.Join(temp, "reply.json")
	cmd := exec.CommandContext(ctx, interpreter(repo), append(args[1:], "-B", filepath.Join(temp, "helper", args[0]), replyFile)...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = repo, bytes.NewReader(input), time.Second
	out, err := cmd.CombinedOutput()
	data, missing := os.ReadFile(replyFile)
	if err := cmp.Or(ctx.Err(), err); missing != nil {
		return fmt.Errorf("running %s (3.10 or later is needed): %w\n%s", interpreter(repo), cmp.Or(err, missing), out[max(0, len(out)-2000):])
	}
	return json.Unmarshal(data, reply)
}

// Analyze implements [facts.Language]. It runs none of the repository's code.
func (Language) Analyze(ctx context.Context, repo string, questions []facts.Question) (found *facts.Facts, err error) {
	err = call(ctx, repo, []string{"analyze.py", "-E", "-S"}, questions, &found)
	return found, err
}

// Test implements [facts.Language].
func (Language) Test(ctx context.Context, repo string, tests, files []string) (results map[string]facts.Test, err error) {
	err = call(ctx, repo, []string{"run_tests.py"}, map[string]any{"tests": tests, "files": append([]string{}, files...)}, &results)
	return results, err
}

// Suite implements [facts.Language]. A test is named by pytest's node ID.
func (l Language) Suite(ctx context.Context, repo string) (map[string]facts.Test, error) {
	hasTests := false
	_ = fs.WalkDir(os.DirFS(repo), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() && path != "." && (d.Name()[0] == '.' || d.Name() == "testdata" || d.Name() == "venv") {
			return fs.SkipDir
		}
		hasTests = hasTests || strings.HasSuffix(path, ".py") && (strings.HasPrefix(d.Name(), "test") || strings.HasSuffix(path, "_test.py"))
		return nil
	})
	if !hasTests {
		return nil, nil
	}
	return l.Test(ctx, repo, []string{}, nil)
}
