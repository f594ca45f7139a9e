// Package target turns the name of a program into builds of it, which it keeps in a cache.
// It serves references and candidates alike.
//
//	t, err := target.Resolve(ctx, target.Spec{Name: "github.com/itchyny/gojq/cmd/gojq@latest"})
//	b, err := target.Cache{Dir: dir, Pool: pool}.Build(ctx, t)
//
// [Build.Reference] is then the program as a user has it. If it was built from source,
// [Build.Measure] tells which of its lines a probe executes, and [Build.Import] which of them
// another tool has seen executed.
package target

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/gcc"
	"github.com/specfirst/specfirst/coverage/golang"
	"github.com/specfirst/specfirst/coverage/node"
	"github.com/specfirst/specfirst/coverage/python"
	"github.com/specfirst/specfirst/coverage/rust"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// Executable is the kind of a target that is not built, and so has no coverage. The other
// kinds are the names of the toolchains.
const Executable = "executable"

// toolchains are asked in this order whether a project is theirs. Many projects of other
// languages have a Makefile too, so C comes last.
var toolchains = []coverage.Toolchain{rust.Toolchain{}, golang.Toolchain{}, node.Toolchain{}, python.Toolchain{}, gcc.Toolchain{}}

// toolchain returns the toolchain of a kind, or nil.
func toolchain(kind string) coverage.Toolchain {
	for _, t := range toolchains {
		if t.Name() == kind {
			return t
		}
	}
	return nil
}

// A Target describes the program under study, in terms that hold on any machine.
type Target struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Release string `json:"release,omitempty"` // a package and its version
	Path    string `json:"path,omitempty"`    // from the evidence folder's parent, if it lies there
	Digest  string `json:"digest,omitempty"`  // of a folder or an executable
	Exe     string `json:"exe,omitempty"`
	Command string `json:"build_command,omitempty"`

	Local string `json:"-"` // its absolute path on this machine, if known
}

func (t Target) String() string {
	if t.Release != "" {
		return t.Release
	}
	return fmt.Sprintf("%s (%.8s)", t.Name, t.Digest)
}

// Key is the same for two targets that have the same builds.
func (t Target) Key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{t.Kind, t.Release, t.Digest, t.Exe, t.Command}))
	return hex.EncodeToString(sum[:8])
}

// A Spec is a target as a user names it.
type Spec struct {
	Name    string // a release such as pkg@version, a source folder, a script or an executable
	Exe     string // which executable, where the source has several
	Command string // the shell command that builds a C or C++ program, if none is found
}

// NamesSource reports whether a word names a folder, a script or a release, and so no command.
func NamesSource(word string) bool {
	info, err := os.Stat(word)
	return err == nil && (info.IsDir() || isScript(word)) || err != nil && release.MatchString(word)
}

func isScript(path string) bool {
	path, _ = filepath.Abs(path)
	return python.IsScript(path) || node.IsScript(path)
}

var release = regexp.MustCompile(`^[\w:@][\w.:/@~-]*@[\w.+-]+$`)

// Resolve finds out what a Spec names. It builds nothing.
func Resolve(ctx context.Context, spec Spec) (Target, error) {
	t := Target{Version: probe.Version, Exe: spec.Exe, Command: spec.Command}
	info, err := os.Stat(spec.Name)
	switch {
	case err == nil && (info.IsDir() || isScript(spec.Name) && spec.Command == ""):
		err = t.resolveFolder(ctx, spec.Name)
		return t, err
	case spec.Command != "":
		return t, fmt.Errorf("a build command needs a source folder, and %q is not one", spec.Name)
	case err == nil:
		err = t.resolveExecutable(spec.Name)
		return t, err
	}
	if project, err := t.detect(ctx, spec.Name); project != nil || err != nil {
		return t, err
	}
	if found, err := exec.LookPath(spec.Name); err == nil {
		err = t.resolveExecutable(found)
		return t, err
	}
	return t, fmt.Errorf("%q is no file or folder; a Go package needs a version, as in %[1]s@latest", spec.Name)
}

// detect finds the toolchain of a folder or a release, and returns nil if there is none.
func (t *Target) detect(ctx context.Context, name string) (*coverage.Project, error) {
	for _, tools := range toolchains {
		project, err := tools.Detect(ctx, coverage.Request{Source: name, Exe: t.Exe, Command: t.Command})
		if err != nil {
			return nil, err
		}
		if project != nil {
			t.Kind, t.Release = tools.Name(), project.Release
			return project, nil
		}
	}
	return nil, nil
}

func (t *Target) resolveExecutable(file string) (err error) {
	if t.Local, err = filepath.Abs(file); err != nil {
		return err
	}
	if info, err := os.Stat(t.Local); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return fmt.Errorf("%s is not executable; name a program, or the folder of its source", file)
	}
	actual, err := filepath.EvalSymlinks(t.Local)
	if err != nil {
		return err
	}
	t.Kind, t.Name = Executable, filepath.Base(t.Local)
	t.Exe = t.Name // one file may be many programs, by its name
	if t.Digest, err = source.Digest(actual); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s can be run but not read, and it must be copied into the sandbox; run as its owner after \"chmod u+r\", or as root: %w", file, err)
	}
	return err
}

func (t *Target) resolveFolder(ctx context.Context, dir string) (err error) {
	if t.Local, err = files.RealPath(dir); err != nil {
		return err
	}
	project, err := t.detect(ctx, t.Local)
	if err != nil {
		return err
	} else if project == nil {
		return fmt.Errorf("%s has no go.mod, Cargo.toml, pyproject.toml, package.json, Makefile or other build file; if it is C or C++, %w", dir, coverage.ErrNeedCommand)
	}
	root := project.Root
	if t.Digest, err = source.Digest(root); err != nil {
		return err
	}
	for _, part := range project.Parts {
		digest, err := source.Digest(part)
		if t.Digest += digest; err != nil {
			return err
		}
	}
	// Two folders of one module are two programs.
	sum := sha256.Sum256([]byte(t.Digest + strings.TrimPrefix(t.Local, root)))
	t.Digest = hex.EncodeToString(sum[:])
	return nil
}
