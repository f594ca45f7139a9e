// Package python is the toolchain for Python, with coverage.py's idea of an executable line.
//
// It takes a release such as pypi:sqlparse@0.5.3, a folder with a pyproject.toml or with
// scripts, or one script. A package is installed into a virtual environment below the
// request's Out:
//
//	build, err := python.Toolchain{}.Build(ctx, coverage.Request{Source: "/src/tool.py", Out: emptyFolder})
//
// The instrumented build is the same files, compiled with a counter before each statement. It is
// also the search build. Most callers use package target, which chooses the toolchain.
package python

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// prefix marks a target that is a package of the index.
const prefix = "pypi:"

// Toolchain builds a Python package or script.
type Toolchain struct{}

// Name implements [coverage.Toolchain].
func (Toolchain) Name() string { return "python" }

var (
	interpreterName = regexp.MustCompile(`^python(3[0-9.]*)?$`)
	release         = regexp.MustCompile(`^` + prefix + `(\w[\w.-]*)(?:@(\w[\w.+!-]*))?$`)
	declaresPackage = regexp.MustCompile(`(?m)^\W*\[(project|tool\.poetry|options)\]|\bsetup\(`)
	declaresCommand = regexp.MustCompile(`\.scripts\]|scripts\s*=|console_scripts`)
	mainGuard       = regexp.MustCompile(`__name__\s*==\s*['"]__main__`)
	importLine      = regexp.MustCompile(`(?m)^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., ]+))`)
)

// IsScript reports whether a file is a Python program.
func IsScript(path string) bool { return source.IsScript(path, interpreterName, ".py") }

// Detect implements [coverage.Toolchain].
func (Toolchain) Detect(ctx context.Context, req coverage.Request) (*coverage.Project, error) {
	switch {
	case strings.HasPrefix(req.Source, prefix):
		pinned, err := pinVersion(ctx, req.Source)
		return &coverage.Project{Release: pinned}, err
	case req.Command != "" || !filepath.IsAbs(req.Source):
	case IsScript(req.Source):
		return &coverage.Project{Root: req.Source, Parts: closure(req.Source)[1:]}, nil
	case declares(req.Source, declaresCommand),
		!source.HasOtherBuild(req.Source) && (declares(req.Source, declaresPackage) || len(scriptsIn(req.Source)) > 0):
		return &coverage.Project{Root: req.Source}, nil
	}
	return nil, nil
}

// declares reports whether one of the files that describe a package has a match.
func declares(dir string, what *regexp.Regexp) bool {
	return slices.ContainsFunc([]string{"pyproject.toml", "setup.cfg", "setup.py"}, func(name string) bool {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return what.Match(data)
	})
}

// pinVersion turns a release with no version, or with "latest", into the one that it means now.
func pinVersion(ctx context.Context, name string) (string, error) {
	m := release.FindStringSubmatch(name)
	if m == nil {
		return "", fmt.Errorf("%q is not of the form pypi:NAME@VERSION", name)
	} else if m[2] != "" && m[2] != "latest" {
		return name, nil
	}
	out, err := source.Runner{Dir: "/"}.Run(ctx, "python3", "-m", "pip", "index", "versions", m[1])
	_, version, _ := strings.Cut(string(out), "(")
	version, _, _ = strings.Cut(version, ")")
	return prefix + m[1] + "@" + version, err
}

// scriptsIn lists the files of a folder that could start its program.
func scriptsIn(dir string) (names []string) {
	var guarded []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if name == "__main__.py" || name == "main.py" {
			return []string{name}
		} else if !IsScript(path) || isTest(name) {
			continue
		}
		if data, _ := os.ReadFile(path); mainGuard.Match(data) {
			guarded = append(guarded, name)
		}
		names = append(names, name)
	}
	if len(guarded) > 0 {
		return guarded
	}
	return names
}

var isTest = regexp.MustCompile(`(^|/)(tests?/|test_|conftest\.py|setup\.py)|_test\.py$`).MatchString

// closure returns a script, and the modules and packages beside it that it imports.
func closure(script string) []string {
	return source.Closure(script, func(file string) (used []string) {
		data, _ := os.ReadFile(file)
		for _, m := range importLine.FindAllStringSubmatch(string(data), -1) {
			for name := range strings.SplitSeq(m[1]+m[2], ",") {
				name, _, _ = strings.Cut(strings.TrimSpace(strings.ReplaceAll(name, ".", " ")), " ")
				if path := filepath.Join(filepath.Dir(script), name); files.Exists(path + ".py") {
					used = append(used, path+".py")
				} else if name != "" {
					used = append(used, modulesBelow(path)...)
				}
			}
		}
		return used
	})
}

func modulesBelow(dir string) []string {
	return source.Find(dir, func(name string) bool { return filepath.Ext(name) == ".py" })
}
