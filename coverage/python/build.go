package python

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

var (
	//go:embed helper/instrument.py
	instrumentHelper string
	//go:embed helper/runtime.py
	runtimeHelper []byte
)

// A program is what a build has laid out.
type program struct {
	python string
	Entry  string            `json:"entry"`
	Files  map[string]string `json:"files"` // by its name in the source: the path from which each runs
	Out    string            `json:"out"`
}

// Build implements [coverage.Toolchain].
func (Toolchain) Build(ctx context.Context, req coverage.Request) (_ *coverage.Build, err error) {
	b := &coverage.Build{Source: filepath.Join(req.Out, "source"), Env: []string{"SPECFIRST_COUNTERS={{counters}}"}}
	p := &program{Files: map[string]string{}, Out: filepath.Join(req.Out, "counted")}
	if p.python, err = interpreter(ctx, req.Source); err != nil {
		return nil, err
	}
	switch {
	case IsScript(req.Source):
		p.Entry, err = source.CopyScript(closure(req.Source), b.Source)
		p.addModules(b.Source)
	case strings.HasPrefix(req.Source, prefix) || declares(req.Source, declaresCommand) || len(scriptsIn(req.Source)) == 0:
		err = p.install(ctx, req, b)
	default:
		err = p.copyFolder(ctx, req, b)
	}
	if err != nil {
		return nil, err
	}
	b.Name, b.Script = filepath.Base(p.Entry), p.Entry
	b.Plain = []string{filepath.Join(req.Out, "bin", b.Name)}
	if err := source.WriteLauncher(b.Plain[0], p.python, p.Entry); err != nil {
		return nil, err
	}
	return b, p.instrument(ctx, b)
}

// interpreter returns the Python that a script's first line names, or else the one on PATH.
// It asks that for its path, as what is on PATH may be a slow stub that chooses a version.
func interpreter(ctx context.Context, script string) (string, error) {
	name := "python3"
	if words := source.Shebang(script); len(words) > 0 && interpreterName.MatchString(filepath.Base(words[0])) && files.Exists(words[0]) {
		name = words[0]
	}
	out, err := source.Runner{Dir: "/"}.Run(ctx, name, "-c", "import sys; print(sys.executable)")
	return strings.TrimSpace(string(out)), err
}

// addModules counts the entry, and the modules below root that it imports.
func (p *program) addModules(root string) {
	if p.Entry != "" {
		for _, path := range closure(p.Entry) {
			p.Files[strings.TrimPrefix(path, root+"/")] = path
		}
	}
}

// copyFolder lays out a folder of scripts, with what it lists as its requirements.
func (p *program) copyFolder(ctx context.Context, req coverage.Request, b *coverage.Build) error {
	name, err := source.Choose(scriptsIn(req.Source), req.Exe, req.Source)
	if err != nil {
		name, err = source.Choose(scriptsIn(req.Source), cmp.Or(req.Exe, filepath.Base(req.Source))+".py", "")
	}
	// Compiled modules go too, as one could outlive an edit that keeps the size and the second.
	if err := errors.Join(err, files.RemoveAll(b.Source), source.Copy(req.Source, b.Source)); err != nil {
		return err
	}
	p.Entry = filepath.Join(b.Source, name)
	p.addModules(b.Source)
	if files.Exists(b.Source, "requirements.txt") {
		_, err = p.pip(ctx, req, "-r", filepath.Join(b.Source, "requirements.txt"))
	} else if declares(b.Source, declaresDependency) {
		_, err = p.pip(ctx, req, b.Source)
	}
	return err
}

func (p *program) instrument(ctx context.Context, b *coverage.Build) error {
	request, _ := json.Marshal(p)
	b.Instrumented, b.Dir = []string{p.python, filepath.Join(p.Out, "runtime.pyc")}, p.Out
	if err := errors.Join(files.Write(filepath.Join(p.Out, "request.json"), request), files.Write(filepath.Join(p.Out, "runtime.py"), runtimeHelper)); err != nil {
		return err
	}
	run := source.Runner{Dir: p.Out}
	lines, err := run.Run(ctx, p.python, "-I", "-c", instrumentHelper, "request.json")
	if err != nil {
		return err
	}
	if _, err := run.Run(ctx, p.python, "-I", "-m", "compileall", "-qb", "runtime.py"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.Out, linesFile), lines, 0o644)
}

// BuildSearch implements [coverage.Searcher].
func (Toolchain) BuildSearch(_ context.Context, b *coverage.Build, _ string) ([]string, error) {
	return b.Instrumented, nil
}
