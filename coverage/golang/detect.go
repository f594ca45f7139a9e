package golang

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// Name implements [coverage.Toolchain].
func (Toolchain) Name() string { return "go" }

// Detect implements [coverage.Toolchain].
func (Toolchain) Detect(ctx context.Context, req coverage.Request) (*coverage.Project, error) {
	if !filepath.IsAbs(req.Source) {
		if !strings.Contains(req.Source, "@") || strings.Contains(req.Source, ":") {
			return nil, nil
		}
		release, err := pinVersion(ctx, req.Source)
		return &coverage.Project{Release: release}, err
	}
	goFiles, _ := fs.Glob(os.DirFS(req.Source), "*.go")
	if req.Command != "" || len(goFiles) == 0 && !files.Exists(req.Source, "go.mod") && !files.Exists(req.Source, "go.work") {
		return nil, nil
	}
	root := moduleRoot(ctx, req.Source)
	if root == "" {
		return nil, fmt.Errorf("%s is not in a Go module, or go is not on PATH", req.Source)
	}
	return &coverage.Project{Root: root, Parts: siblings(root)}, nil
}

// siblings returns the folders outside root with which its go.mod or go.work replaces modules.
func siblings(root string) (dirs []string) {
	for _, name := range []string{"go.mod", "go.work"} {
		data, _ := os.ReadFile(filepath.Join(root, name))
		var paths []string
		// The go command reports a file that is bad.
		if mod, err := modfile.Parse(name, data, nil); err == nil {
			for _, r := range mod.Replace {
				paths = append(paths, r.New.Path)
			}
		} else if work, err := modfile.ParseWork(name, data, nil); err == nil {
			for _, use := range work.Use {
				paths = append(paths, use.Path)
			}
		}
		for _, dir := range paths {
			if !modfile.IsDirectoryPath(dir) {
				continue
			} else if !filepath.IsAbs(dir) {
				dir = filepath.Join(root, dir)
			}
			if !files.Within(dir, root) && files.Exists(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// moduleRoot returns the workspace or module that holds dir, or "" if there is none.
func moduleRoot(ctx context.Context, dir string) string {
	out, _ := source.Runner{Dir: dir}.Run(ctx, "go", "env", "GOWORK", "GOMOD")
	for file := range strings.SplitSeq(string(out), "\n") {
		if filepath.IsAbs(file) && file != os.DevNull {
			return filepath.Dir(file)
		}
	}
	return ""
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
