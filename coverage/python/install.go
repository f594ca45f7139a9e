package python

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

//go:embed helper/describe.py
var describeHelper string

var declaresDependency = regexp.MustCompile(`(?m)^(dependencies|install_requires)\s*=\s*\[?\s*["'\w]`)

// pip installs into the build's own environment, which becomes the program's. It returns the
// name of the package that was asked for.
func (p *program) pip(ctx context.Context, req coverage.Request, args ...string) (name string, err error) {
	run, env := source.Runner{Dir: req.Out, Env: []string{"PIP_USER=0", "PIP_TARGET=", "PIP_PREFIX="}}, filepath.Join(req.Out, "plain")
	if !files.Exists(env, "bin", "pip") {
		if _, err := run.Run(ctx, p.python, "-I", "-m", "venv", env); err != nil {
			return "", fmt.Errorf("%w\nPython needs its venv module, as from \"apt-get install python3-venv\"", err)
		}
	}
	p.python = filepath.Join(env, "bin", "python")
	if _, err := run.Run(ctx, append([]string{p.python, "-I", "-m", "pip", "install", "-q", "--disable-pip-version-check", "--report", "installed.json"}, args...)...); err != nil {
		return "", err
	}
	var report struct {
		Install []struct {
			Requested bool
			Metadata  struct{ Name string }
		}
	}
	data, err := os.ReadFile(filepath.Join(req.Out, "installed.json"))
	err = errors.Join(err, json.Unmarshal(data, &report))
	for _, item := range report.Install {
		if item.Requested {
			name = item.Metadata.Name
		}
	}
	return name, err
}

// install lays out a release, or a folder that is a package.
func (p *program) install(ctx context.Context, req coverage.Request, b *coverage.Build) error {
	wanted, isRelease := strings.CutPrefix(req.Source, prefix)
	if isRelease {
		if !release.MatchString(req.Source) {
			return fmt.Errorf("%q is not of the form pypi:NAME@VERSION", req.Source)
		}
		wanted = strings.Replace(wanted, "@", "==", 1)
	} else {
		// An install writes into the folder, so it gets a copy of its own.
		wanted = filepath.Join(req.Out, "project")
		if err := errors.Join(source.Copy(req.Source, wanted), files.RemoveAll(filepath.Join(wanted, "build", "lib")), source.Sync(req.Source, b.Source, nil)); err != nil {
			return err
		}
	}
	name, err := p.pip(ctx, req, wanted)
	if err != nil {
		return err
	}
	out, err := source.Runner{Dir: req.Out}.Run(ctx, p.python, "-I", "-c", describeHelper, name)
	var has struct {
		Modules     map[string]string
		Commands    []string
		Description string
	}
	if err != nil {
		return err
	} else if err := json.Unmarshal(out, &has); err != nil {
		return err
	}
	if isRelease {
		err = files.Write(filepath.Join(b.Source, "README.md"), []byte(has.Description))
	}
	for module, path := range has.Modules {
		if isTest(module) {
			continue
		} else if files.Exists(b.Source, "src", module) {
			module = "src/" + module
		}
		data, readErr := os.ReadFile(path)
		p.Files[module], err = path, errors.Join(err, readErr, files.Write(filepath.Join(b.Source, module), data))
	}
	if err != nil {
		return err
	}
	if main := mainModules(has.Modules); len(has.Commands) == 0 && len(main) == 1 {
		p.Entry = filepath.Join(req.Out, "entry", name)
		return files.Write(p.Entry, fmt.Appendf(nil, "import runpy\nrunpy.run_module(%q, run_name='__main__')\n", main[0]))
	}
	p.Entry, err = source.Choose(has.Commands, req.Exe, name)
	return err
}

// mainModules returns the packages that "python -m" can run.
func mainModules(modules map[string]string) (names []string) {
	for module := range modules {
		if name, ok := strings.CutSuffix(module, "/__main__.py"); ok && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names
}
