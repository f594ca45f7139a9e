// Package golang is the Go toolchain.
//
// It builds a folder in a module, or a release named as path@version, and counts the lines of
// that module alone:
//
//	req := coverage.Request{Source: "/src/app/cmd/app", Out: emptyFolder}
//	build, err := golang.Toolchain{}.Build(ctx, req)
//
// Most callers use package target for that, which chooses the toolchain and keeps the builds.
// Two functions connect a tally to Go's own tools: [Profile] writes a file for "go tool cover",
// and [ReadProfile] reads one that "go test -coverprofile" wrote.
package golang

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// Toolchain builds a package given as path@version, or a folder in a module.
type Toolchain struct{}

// Build implements [coverage.Toolchain].
func (Toolchain) Build(ctx context.Context, req coverage.Request) (*coverage.Build, error) {
	b := &coverage.Build{Instrumented: []string{filepath.Join(req.Out, "instrumented")}, Constant: metaPrefix, Env: []string{"GOCOVERDIR={{counters}}"}}
	prepare := prepareRelease
	if filepath.IsAbs(req.Source) {
		prepare = prepareFolder
	}
	run, pkg, err := prepare(ctx, req, b)
	if err != nil {
		return nil, err
	}
	b.Dir, b.Recipe = run.Dir, append([]string{pkg}, run.Env...)
	req.Notef("building with coverage")
	own, err := ownPackages(ctx, run, pkg, b)
	if err != nil {
		return nil, err
	}
	if err := dropLineDirectives(b.Source); err != nil {
		return nil, err
	}
	return b, withKeeper(ctx, run, pkg, func() error {
		_, err := run.Run(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-checklinkname=0 -compressdwarf=false",
			"-cover", "-covermode=set", "-coverpkg="+strings.Join(own, ","), "-o", b.Instrumented[0], pkg)
		return err
	})
}

// ownPackages returns the packages that pkg has from its own module, and from those that this
// replaces with folders outside it. It notes where their source is in b. A pattern such as
// MODULE/... would also take other modules below that path.
func ownPackages(ctx context.Context, run source.Runner, pkg string, b *coverage.Build) (own []string, err error) {
	out, err := run.Run(ctx, "go", "list", "-deps", "-f", "{{.ImportPath}}\t{{with .Module}}{{.Dir}}\t{{.Path}}\t{{with .Replace}}{{.Path}}{{end}}{{end}}", pkg)
	if err != nil {
		return nil, err
	}
	deps := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	b.Source, b.Modules = strings.Split(deps[len(deps)-1], "\t")[1], map[string]string{}
	for _, dep := range deps {
		switch f := append(strings.Split(dep, "\t"), "", ""); {
		case f[1] == b.Source:
			own = append(own, f[0])
		case f[1] != "" && modfile.IsDirectoryPath(f[3]) && !files.Within(f[1], b.Source):
			own = append(own, f[0])
			if b.Modules[f[2]], err = filepath.Rel(b.Source, f[1]); err != nil {
				return nil, err
			}
		}
	}
	return own, nil
}

// prepareRelease makes the plain build, which knows its version as an installed
// one does, and a copy of the module to instrument. It does without "go install",
// which refuses a module that has a replace directive.
func prepareRelease(ctx context.Context, req coverage.Request, b *coverage.Build) (run source.Runner, pkg string, err error) {
	run = source.Runner{Dir: filepath.Join(req.Out, "module"), Env: []string{"GOWORK=off", "GOFLAGS=" + os.Getenv("GOFLAGS") + " -mod=mod"}}
	pkg, _, _ = strings.Cut(req.Source, "@")
	if module.CheckImportPath(pkg) != nil || strings.Contains(pkg, "...") {
		return run, "", fmt.Errorf("%q is not the import path of one package", pkg)
	}
	b.Name = exeName(pkg)
	b.Plain = []string{filepath.Join(req.Out, "bin", b.Name)}
	if err := os.Mkdir(run.Dir, 0o755); err != nil {
		return run, "", err
	}
	var name []byte
	for _, args := range [][]string{{"mod", "init", "build"}, {"get", req.Source}, {"list", "-f", "{{.Name}} {{.Module.GoVersion}}", pkg}} {
		if name, err = run.Run(ctx, append([]string{"go"}, args...)...); err != nil {
			return run, "", err
		}
	}
	// The main module's Go version decides GODEBUG, which changes behaviour.
	kind, goVersion, _ := strings.Cut(strings.TrimSpace(string(name)), " ")
	if kind != "main" {
		return run, "", fmt.Errorf("%s is no main package; is it a library?", pkg)
	}
	if _, err := run.Run(ctx, "go", "mod", "edit", "-godebug", "default=go"+defaults(goVersion)); err != nil {
		return run, "", err
	}
	if _, err := run.Run(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", b.Plain[0], pkg); err != nil {
		return run, "", err
	}
	info, err := buildinfo.ReadFile(b.Plain[0])
	if err != nil {
		return run, "", err
	}
	out, err := run.Run(ctx, "go", "mod", "download", "-json", info.Main.Path+"@"+info.Main.Version)
	if err != nil {
		return run, "", err
	}
	var downloaded struct{ Dir, GoMod string }
	if err := json.Unmarshal(out, &downloaded); err != nil {
		return run, "", err
	}
	run.Dir = filepath.Join(req.Out, "source")
	if err := source.Copy(downloaded.Dir, run.Dir); err != nil {
		return run, "", err
	}
	return run, pkg, copyWithoutReplaces(downloaded.GoMod, filepath.Join(run.Dir, "go.mod"))
}

// defaults returns the Go release whose GODEBUG a module of the given version gets.
func defaults(goVersion string) string {
	if version.Compare("go"+goVersion, "go1.21") < 0 {
		return "1.20"
	}
	return strings.TrimPrefix(version.Lang("go"+goVersion), "go")
}

// copyWithoutReplaces copies a go.mod file as its dependents read it.
func copyWithoutReplaces(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	file, err := modfile.Parse(from, data, nil)
	if err != nil {
		return err
	}
	for _, r := range file.Replace {
		err = errors.Join(err, file.DropReplace(r.Old.Path, r.Old.Version))
	}
	file.Cleanup()
	return errors.Join(err, os.WriteFile(to, modfile.Format(file.Syntax), 0o644))
}

func prepareFolder(ctx context.Context, req coverage.Request, b *coverage.Build) (run source.Runner, pkg string, err error) {
	root := moduleRoot(ctx, req.Source)
	if root == "" {
		return run, "", fmt.Errorf("%s is not in a Go module; run \"go mod init\" there", req.Source)
	}
	mirror, err := source.Mirror(root, filepath.Join(req.Out, "source"), siblings(root)...)
	if err != nil {
		return run, "", err
	}
	run = source.Runner{Dir: filepath.Join(mirror, strings.TrimPrefix(req.Source, root)), Env: []string{"GOWORK="}}
	patterns := []string{".", "./..."}
	if files.Exists(run.Dir, "go.work") && !files.Exists(run.Dir, "go.mod") {
		patterns = []string{"work"}
	} else if req.Exe != "" {
		patterns = patterns[1:]
	}
	var mains []string
	for _, pattern := range patterns {
		out, err := run.Run(ctx, "go", "list", "-e", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, pattern)
		if err != nil {
			return run, "", err
		}
		mains = strings.Fields(string(out))
		if len(mains) > 0 {
			break
		}
	}
	if len(mains) == 0 {
		return run, "", fmt.Errorf("%s has no main package; is it a library?", req.Source)
	}
	if pkg, err = source.Choose(mains, req.Exe, req.Source); err != nil {
		return run, "", err
	}
	b.Name = exeName(pkg)
	b.Plain = []string{filepath.Join(req.Out, "bin", b.Name)}
	_, err = run.Run(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", b.Plain[0], pkg)
	return run, pkg, err
}

// exeName returns the name that "go install" gives to a package's executable.
func exeName(pkg string) string {
	if prefix, major, _ := module.SplitPathVersion(pkg); strings.HasPrefix(major, "/") {
		pkg = prefix
	}
	return path.Base(pkg)
}

// A //line directive, and what [dropLineDirectives] makes of it.
var (
	directive        = regexp.MustCompile(`(?m)(^//|/\*)line (\S*:[0-9]+)`)
	droppedDirective = regexp.MustCompile(strings.Replace(directive.String(), "line", "Line", 1))
)

// dropLineDirectives turns //line directives into comments of the same size.
// With them, as goyacc writes them, blocks are reported in files that do not
// exist, and Go's own tools reject the profile.
func dropLineDirectives(root string) error {
	return source.Tree(root).Walk(func(name string, info fs.FileInfo) error {
		if !info.Mode().IsRegular() || filepath.Ext(name) != ".go" {
			return nil
		}
		file := filepath.Join(root, name)
		data, err := os.ReadFile(file)
		if err != nil || !bytes.Contains(data, []byte("line ")) || !directive.Match(data) {
			return err
		}
		return os.WriteFile(file, directive.ReplaceAll(data, []byte("${1}Line $2")), 0o600)
	})
}
