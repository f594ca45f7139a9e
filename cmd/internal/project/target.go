package project

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/gcc"
	"github.com/specfirst/specfirst/coverage/golang"
	"github.com/specfirst/specfirst/coverage/rust"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

const targetFile = "target.json"

// A Kind is a way to build a target.
type Kind string

// The kinds. An Executable is not built, and has no coverage.
const (
	Go         Kind = "go"
	Rust       Kind = "rust"
	C          Kind = "c"
	Executable Kind = "executable"
)

var toolchains = map[Kind]coverage.Toolchain{Go: golang.Toolchain{}, Rust: rust.Toolchain{}, C: gcc.Toolchain{}}

// A Target describes the program under study, in terms that hold on any machine.
type Target struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Kind    Kind   `json:"kind"`
	Release string `json:"release,omitempty"` // a package and its version
	Path    string `json:"path,omitempty"`    // from the evidence folder's parent, if it lies there
	Digest  string `json:"digest,omitempty"`  // of a folder or an executable
	Exe     string `json:"exe,omitempty"`
	Command string `json:"build_command,omitempty"`

	local string // its absolute path on this machine, if known
}

func (t Target) String() string {
	if t.Release != "" {
		return t.Release
	}
	return fmt.Sprintf("%s (%.8s)", t.Name, t.Digest)
}

// key names the target's build in the cache.
func (t Target) key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{string(t.Kind), t.Release, t.Digest, t.Exe, t.Command}))
	return hex.EncodeToString(sum[:8])
}

// A Spec is a target as a user names it.
type Spec struct {
	Target  string // pkg@version, cargo:NAME@VERSION, a folder or an executable
	Exe     string
	Command string
}

// resolve finds out what a Spec names.
func resolve(ctx context.Context, spec Spec) (Target, error) {
	t := Target{Version: probe.Version, Exe: spec.Exe, Command: spec.Command}
	info, err := os.Stat(spec.Target)
	switch {
	case err == nil && info.IsDir():
		return t, t.resolveFolder(ctx, spec.Target)
	case spec.Command != "":
		return t, fmt.Errorf("--build needs a source folder, and %q is not one", spec.Target)
	case err == nil:
		return t, t.resolveExecutable(spec.Target)
	case strings.HasPrefix(spec.Target, rust.Prefix):
		t.Kind, t.Release = Rust, spec.Target
		return t, nil
	case strings.Contains(spec.Target, "@"):
		t.Kind = Go
		t.Release, err = pinVersion(ctx, spec.Target)
		return t, err
	}
	if found, err := exec.LookPath(spec.Target); err == nil {
		return t, t.resolveExecutable(found)
	}
	return t, fmt.Errorf("%q is no file or folder; a Go package needs a version, as in %[1]s@latest", spec.Target)
}

// pinVersion turns a query such as @latest into the version that it means now.
func pinVersion(ctx context.Context, release string) (string, error) {
	pkg, query, _ := strings.Cut(release, "@")
	if semver.Canonical(query) == strings.TrimSuffix(query, "+incompatible") && query != "" {
		return release, nil
	}
	err := fmt.Errorf("%q is not a Go package", pkg)
	for module := pkg; strings.Contains(module, "/") && !strings.HasPrefix(module, "-") && module != "/"; module = path.Dir(module) {
		var out []byte
		if out, err = (source.Runner{Dir: "/"}).Run(ctx, "go", "list", "-m", "-f", "{{.Version}}", module+"@"+query); err == nil {
			return pkg + "@" + strings.TrimSpace(string(out)), nil
		}
	}
	return "", err
}

func (t *Target) resolveExecutable(file string) (err error) {
	if t.local, err = filepath.Abs(file); err != nil {
		return err
	}
	if info, err := os.Stat(t.local); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return fmt.Errorf("%s is not executable; name a program, or the folder of its source", file)
	}
	actual, err := filepath.EvalSymlinks(t.local)
	if err != nil {
		return err
	}
	t.Kind, t.Name = Executable, filepath.Base(t.local)
	t.Exe = t.Name // one file may be many programs, by its name
	t.Digest, err = source.Digest(actual)
	return err
}

func (t *Target) resolveFolder(ctx context.Context, dir string) (err error) {
	if t.local, err = probe.RealPath(dir); err != nil {
		return err
	}
	root := t.local
	goFiles, _ := fs.Glob(os.DirFS(root), "*.go")
	switch {
	case t.Command != "":
		t.Kind = C
	case source.Exists(root, "Cargo.toml"):
		t.Kind, root = Rust, rust.Root(ctx, root)
	case len(goFiles) > 0 || source.Exists(root, "go.mod") || source.Exists(root, "go.work"):
		t.Kind, root = Go, golang.Root(ctx, root)
		if root == "" {
			return fmt.Errorf("%s is not in a Go module, or go is not on PATH", dir)
		}
	case gcc.Command(root) != "":
		t.Kind = C
	default:
		return fmt.Errorf("%s has no go.mod, Cargo.toml, Makefile or CMakeLists.txt; for C or C++, give a command with --build", dir)
	}
	if t.Digest, err = source.Digest(root); err != nil {
		return err
	}
	// Two folders of one module are two programs.
	sum := sha256.Sum256([]byte(t.Digest + strings.TrimPrefix(t.local, root)))
	t.Digest = hex.EncodeToString(sum[:])
	return nil
}

func readTarget(evidence probe.Evidence) (Target, error) {
	var t Target
	file := filepath.Join(string(evidence), targetFile)
	data, err := files.Read(file, files.MaxText)
	if err != nil {
		return t, err
	}
	err = json.Unmarshal(probe.Clean(data), &t)
	switch _, known := toolchains[t.Kind]; {
	case t.Version > probe.Version:
		return t, fmt.Errorf("%s: format version %d is newer than this specfirst reads (%d); upgrade specfirst", file, t.Version, probe.Version)
	case err != nil:
		return t, fmt.Errorf("%s is damaged: %w", file, err)
	case t.Version < 1 || !known && t.Kind != Executable || t.Name != filepath.Base(t.Name) || t.Name == ".." || t.Release+t.Digest == "":
		return t, errors.New(file + " is damaged: it needs a version, a name, a kind, and a release or digest")
	}
	return t, nil
}

func (t Target) write(evidence probe.Evidence) error {
	dir, err := filepath.Abs(string(evidence))
	if err != nil {
		return err
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(dir)); err == nil && t.local != "" && parent != "/" {
		if rel, err := filepath.Rel(parent, t.local); err == nil && filepath.IsLocal(rel) {
			t.Path = rel
		}
	}
	data, err := json.MarshalIndent(t, "", "  ")
	if err != nil {
		return err
	}
	if err := evidence.Init(); err != nil {
		return err
	}
	return probe.WriteFile(filepath.Join(dir, targetFile), append(data, '\n'))
}
