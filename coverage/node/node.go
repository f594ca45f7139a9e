// Package node is the toolchain for JavaScript, with the coverage that V8 reports.
//
// It takes a release such as npm:semver@7.6.3, a folder with a package.json, or one script.
// A package is installed below the request's Out:
//
//	build, err := node.Toolchain{}.Build(ctx, coverage.Request{Source: "/src/tool.js", Out: emptyFolder})
//
// Most callers use package target, which chooses the toolchain and keeps the builds.
package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// prefix marks a target that is a package of the registry.
const prefix = "npm:"

// Toolchain builds a JavaScript package or script.
type Toolchain struct{}

// Name implements [coverage.Toolchain].
func (Toolchain) Name() string { return "javascript" }

var (
	endings         = []string{".js", ".cjs", ".mjs"}
	interpreterName = regexp.MustCompile(`^node(js)?$`)
	release         = regexp.MustCompile(`^` + prefix + `((?:@\w[\w.-]*/)?\w[\w.-]*)(?:@(\w[\w.+-]*))?$`)
	exactVersion    = regexp.MustCompile(`^\d+\.\d+\.\d+`)
)

// IsScript reports whether a file is a JavaScript program.
func IsScript(path string) bool { return source.IsScript(path, interpreterName, endings...) }

// A manifest is a package.json.
type manifest struct {
	Name, Main                    string
	Bin                           any // one path, or paths by the names of commands
	Scripts                       struct{ Build string }
	Dependencies, DevDependencies map[string]string
}

func readManifest(dir string) (m manifest, err error) {
	file := filepath.Join(dir, "package.json")
	data, err := os.ReadFile(file)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &m); err != nil {
		return m, fmt.Errorf("%s: %w", file, err)
	}
	return m, nil
}

// commands returns the package's scripts, by the names under which they are installed.
func (m manifest) commands() map[string]string {
	all := map[string]string{}
	switch bin := m.Bin.(type) {
	case string:
		all[path.Base(cmp.Or(m.Name, bin))] = bin
	case map[string]any:
		for name, script := range bin {
			all[path.Base(name)] = fmt.Sprint(script)
		}
	default:
		all[path.Base(cmp.Or(m.Name, "main"))] = cmp.Or(m.Main, "index.js")
	}
	return all
}

// Detect implements [coverage.Toolchain].
func (Toolchain) Detect(ctx context.Context, req coverage.Request) (*coverage.Project, error) {
	switch {
	case strings.HasPrefix(req.Source, prefix):
		pinned, err := pinVersion(ctx, req.Source)
		return &coverage.Project{Release: pinned}, err
	case req.Command != "" || !filepath.IsAbs(req.Source):
	case IsScript(req.Source):
		return &coverage.Project{Root: req.Source, Parts: closure(req.Source, false)[1:]}, nil
	case files.Exists(req.Source, "package.json"):
		if m, _ := readManifest(req.Source); m.Bin != nil || !source.HasOtherBuild(req.Source) && !files.Exists(req.Source, "pyproject.toml") {
			return &coverage.Project{Root: req.Source}, nil
		}
	}
	return nil, nil
}

// pinVersion turns a tag such as latest into the version that it means now.
func pinVersion(ctx context.Context, name string) (string, error) {
	m := release.FindStringSubmatch(name)
	if m == nil {
		return "", fmt.Errorf("%q is not of the form npm:NAME@VERSION", name)
	} else if exactVersion.MatchString(m[2]) {
		return name, nil
	}
	out, err := source.Runner{Dir: "/"}.Run(ctx, "npm", "view", m[1]+"@"+cmp.Or(m[2], "latest"), "version")
	version := strings.TrimSpace(string(out))
	if err == nil && !exactVersion.MatchString(version) {
		err = fmt.Errorf("%q is not one version; write one such as 1.2.3, or latest", m[2])
	}
	return prefix + m[1] + "@" + version, err
}

// Build implements [coverage.Toolchain].
func (Toolchain) Build(ctx context.Context, req coverage.Request) (*coverage.Build, error) {
	// What is on PATH may be a stub that chooses a version.
	out, err := source.Runner{Dir: "/"}.Run(ctx, "node", "-p", "process.execPath")
	if err != nil {
		return nil, err
	}
	node := strings.TrimSpace(string(out))
	b := &coverage.Build{Source: filepath.Join(req.Out, "source"), Env: []string{"NODE_V8_COVERAGE={{counters}}"}}
	var entry string
	if IsScript(req.Source) {
		b.Name = filepath.Base(req.Source)
		entry, err = source.CopyScript(closure(req.Source, false), b.Source)
		err = errors.Join(err, linkSurroundings(req.Source, req.Out))
	} else {
		entry, err = install(ctx, req, b)
	}
	if err != nil {
		return nil, err
	}
	if _, err := (source.Runner{Dir: req.Out}).Run(ctx, node, "--check", entry); err != nil {
		return nil, err
	}
	// A command is started through a link of its own name, as after "npm install".
	b.Script, b.Recipe = filepath.Join(req.Out, "link", b.Name), []string{entry}
	b.Plain, b.Instrumented = []string{filepath.Join(req.Out, "bin", b.Name)}, []string{node, b.Script}
	return b, errors.Join(os.Mkdir(filepath.Dir(b.Script), 0o755), os.Symlink(entry, b.Script), source.WriteLauncher(b.Plain[0], b.Instrumented...))
}

// linkSurroundings lets a script's copy below out find the nearest modules and package.json
// above the script itself.
func linkSurroundings(script, out string) (err error) {
	for dir := filepath.Dir(script); dir != "/"; dir = filepath.Dir(dir) {
		for _, name := range []string{"node_modules", "package.json"} {
			if files.Exists(dir, name) && !files.Exists(out, name) {
				err = errors.Join(err, os.Symlink(filepath.Join(dir, name), filepath.Join(out, name)))
			}
		}
	}
	return err
}

// install lays out a release or a folder, and returns the script that starts its command.
func install(ctx context.Context, req coverage.Request, b *coverage.Build) (entry string, err error) {
	npm := func(dir string, args ...string) error {
		_, err := source.Runner{Dir: dir}.Run(ctx, append([]string{"npm", "--prefix", dir, "--global=false", "--no-audit", "--no-fund", "--no-update-notifier"}, args...)...)
		return err
	}
	named := release.FindStringSubmatch(req.Source)
	if named != nil {
		b.Source = filepath.Join(req.Out, "node_modules", named[1])
		err = npm(req.Out, "install", named[1]+"@"+named[2])
	} else {
		err = source.Sync(req.Source, b.Source, nil)
	}
	if err != nil {
		return "", err
	}
	m, err := readManifest(b.Source)
	switch {
	case err != nil || named != nil:
	case m.Scripts.Build != "":
		if err = npm(b.Source, "install", "--include=dev"); err == nil {
			err = npm(b.Source, "run", "build")
		}
	case len(m.Dependencies) > 0:
		err = npm(b.Source, "install", "--omit=dev", "--prefer-offline")
	}
	if err != nil {
		return "", err
	}
	commands := m.commands()
	if b.Name, err = source.Choose(slices.Sorted(maps.Keys(commands)), req.Exe, m.Name); err != nil {
		return "", err
	}
	if entry = resolve(filepath.Join(b.Source, commands[b.Name])); entry == "" {
		return "", fmt.Errorf("the package has no file %s; name its command under \"bin\" in package.json", commands[b.Name])
	}
	return entry, nil
}
