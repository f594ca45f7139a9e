// Package rust is the Cargo toolchain, with LLVM's source-based coverage.
//
// It builds a Cargo folder, or a release named as cargo:NAME@VERSION:
//
//	req := coverage.Request{Source: "/src/tool", Out: emptyFolder}
//	build, err := rust.Toolchain{}.Build(ctx, req)
//
// Only the project's own crates are counted. It needs cargo, and an llvm-profdata and llvm-cov
// that can read the compiler's profiles. Most callers use package target, which chooses the
// toolchain and keeps the builds.
package rust

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// prefix marks a target that is a crate of the registry, as in cargo:hexyl@0.16.0.
const prefix = "cargo:"

//go:embed wrapper.sh
var wrapper []byte

// Toolchain builds a crate of the registry, or a folder with a Cargo.toml.
type Toolchain struct{}

// Name implements [coverage.Toolchain].
func (Toolchain) Name() string { return "rust" }

// Detect implements [coverage.Toolchain].
func (Toolchain) Detect(ctx context.Context, req coverage.Request) (*coverage.Project, error) {
	switch {
	case strings.HasPrefix(req.Source, prefix):
		return &coverage.Project{Release: req.Source}, nil
	case req.Command == "" && files.Exists(req.Source, "Cargo.toml"):
		root := workspace(ctx, req.Source)
		return &coverage.Project{Root: root, Parts: siblings(root)}, nil
	}
	return nil, nil
}

var pathDependency = regexp.MustCompile(`\bpath\s*=\s*["'](\.\./[^"']*)`)

// siblings returns the crates outside root that it depends on by their paths.
func siblings(root string) []string {
	return source.Closure(root, func(dir string) (used []string) {
		for _, manifest := range source.Find(dir, func(name string) bool { return filepath.Base(name) == "Cargo.toml" }) {
			data, _ := os.ReadFile(manifest)
			for _, m := range pathDependency.FindAllSubmatch(data, -1) {
				if crate := filepath.Join(filepath.Dir(manifest), string(m[1])); !files.Within(crate, root) && files.Exists(crate, "Cargo.toml") {
					used = append(used, crate)
				}
			}
		}
		return used
	})[1:]
}

// workspace returns the workspace that holds dir, or dir if cargo cannot tell.
func workspace(ctx context.Context, dir string) string {
	out, err := source.Runner{Dir: dir}.Run(ctx, "cargo", "locate-project", "--workspace", "--message-format=plain")
	if err != nil {
		return dir
	}
	return filepath.Dir(strings.TrimSpace(string(out)))
}

func cargoHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
}

// Build implements [coverage.Toolchain].
func (Toolchain) Build(ctx context.Context, req coverage.Request) (*coverage.Build, error) {
	// %c keeps the counters in a mapped file, where they survive a crash or a kill.
	b := &coverage.Build{Env: []string{"LLVM_PROFILE_FILE={{counters}}/%p%c.profraw"}}
	dir, err := copySource(ctx, req, b)
	if err != nil {
		return nil, err
	}
	b.Dir = dir
	run := runner(dir, req.Out)
	if b.Tools, err = findTools(ctx, run, req.Out); err != nil {
		return nil, err
	}
	var pkg string
	if pkg, b.Name, err = chooseBinary(ctx, run, req.Exe); err != nil {
		return nil, err
	}
	b.Plain, b.Instrumented = []string{filepath.Join(req.Out, "bin", b.Name)}, []string{filepath.Join(req.Out, "instrumented")}
	b.Recipe = []string{pkg}
	script := filepath.Join(req.Out, "wrapper.sh")
	if err := errors.Join(os.Mkdir(filepath.Dir(b.Plain[0]), 0o755), os.WriteFile(script, wrapper, 0o700), build(ctx, run, pkg, b.Name, b.Plain[0])); err != nil {
		return nil, err
	}
	req.Notef("building with coverage")
	// Cargo uses this wrapper for the workspace's own crates only.
	run.Env = append(run.Env, "RUSTC_WORKSPACE_WRAPPER="+script)
	return b, build(ctx, run, pkg, b.Name, b.Instrumented[0])
}

// runner runs cargo in dir. All builds below out share their compiled dependencies.
func runner(dir, out string) source.Runner {
	return source.Runner{Dir: dir, Env: []string{
		"CARGO_TARGET_DIR=" + filepath.Join(out, "target"), "CARGO_PROFILE_RELEASE_LTO=off", "CARGO_PROFILE_RELEASE_STRIP=debuginfo",
		"CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16", "LLVM_PROFILE_FILE=" + os.DevNull,
	}}
}

// copySource sets b.Source, and returns the folder in it to build from.
func copySource(ctx context.Context, req coverage.Request, b *coverage.Build) (dir string, err error) {
	crate, isCrate := strings.CutPrefix(req.Source, prefix)
	if !isCrate {
		root := workspace(ctx, req.Source)
		b.Source, err = source.Mirror(root, filepath.Join(req.Out, "source"))
		return filepath.Join(b.Source, strings.TrimPrefix(req.Source, root)), err
	}
	if !regexp.MustCompile(`^\w[\w-]*@[0-9]+\.[0-9]+\.[0-9]+[\w.+-]*$`).MatchString(crate) {
		return "", fmt.Errorf("%q is not of the form cargo:NAME@1.2.3", req.Source)
	}
	// "cargo info" unpacks the crate in order to read its manifest.
	if _, err := (source.Runner{Dir: req.Out}).Run(ctx, "cargo", "info", crate); err != nil {
		return "", err
	}
	found, _ := filepath.Glob(filepath.Join(cargoHome(), "registry", "src", "*", strings.Replace(crate, "@", "-", 1)))
	if len(found) == 0 {
		return "", fmt.Errorf("cargo did not unpack %s; check the spelling of its name", crate)
	}
	b.Source = filepath.Join(req.Out, "source")
	return b.Source, source.Copy(found[0], b.Source)
}

func chooseBinary(ctx context.Context, run source.Runner, exe string) (pkg, name string, err error) {
	out, err := run.Run(ctx, "cargo", "metadata", "--no-deps", "--format-version=1")
	if err != nil {
		return "", "", err
	}
	var metadata struct {
		Packages []struct {
			ID       string
			Manifest string `json:"manifest_path"`
			Targets  []struct {
				Name string
				Kind []string
			}
		}
	}
	if err := json.Unmarshal(out, &metadata); err != nil {
		return "", "", err
	}
	var all, here []string
	packages := map[string]string{}
	for _, p := range metadata.Packages {
		for _, t := range p.Targets {
			if slices.Contains(t.Kind, "bin") {
				all, packages[t.Name] = append(all, t.Name), p.ID
				if filepath.Dir(p.Manifest) == run.Dir {
					here = append(here, t.Name)
				}
			}
		}
	}
	if exe == "" && len(here) > 0 {
		all = here
	}
	name, err = source.Choose(all, exe, "")
	return packages[name], name, err
}

func build(ctx context.Context, run source.Runner, pkg, name, to string) error {
	// A panic in a dependency prints its path, which must not be this machine's.
	remap := "build.rustflags=[" + strconv.Quote("--remap-path-prefix="+cargoHome()+"=/cargo") + "]"
	out, err := run.Run(ctx, "cargo", "build", "--release", "--quiet", "--message-format=json-render-diagnostics",
		"--config", remap, "--package", pkg, "--bin", name)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(out) {
		var message struct{ Executable string }
		if json.Unmarshal(line, &message) == nil && filepath.Base(message.Executable) == name {
			return source.Copy(message.Executable, to)
		}
	}
	return fmt.Errorf("cargo did not build %s", name)
}
