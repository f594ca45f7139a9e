package feature

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe"
)

// notSource reports whether a path is version control, a cache, an installed
// environment or a file of keys. Agents get none of those, and patches lack them.
func notSource(root, name string, d fs.DirEntry) bool {
	path := filepath.Join(root, name)
	return slices.Contains([]string{".git", ".hg", ".jj", ".svn", "node_modules", "__pycache__", ".env", ".envrc"}, d.Name()) ||
		strings.HasPrefix(d.Name(), ".env.") || d.IsDir() && (source.Exists(path, "pyvenv.cfg") || source.Exists(path, "CACHEDIR.TAG"))
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// CopyRepo copies a working tree, with its uncommitted files, but for the given paths.
func CopyRepo(from, to string, without ...string) error {
	_, err := agent.CopyTree(from, to, func(name string, d fs.DirEntry) bool {
		return notSource(from, name, d) || slices.Contains(without, filepath.Join(from, name))
	})
	return err
}

// overlay makes the named files in the folder to as they are in from, and returns
// those that were not.
func overlay(from, to string, names []string) (changed []string, err error) {
	for _, name := range names {
		want, err := agent.ReadFile(from, name)
		if errors.Is(err, fs.ErrNotExist) {
			changed, err = append(changed, name), agent.RemoveFile(to, name)
		} else if got, unread := agent.ReadFile(to, name); err == nil && (unread != nil || !bytes.Equal(got, want)) {
			changed, err = append(changed, name), agent.WriteFile(to, name, want)
		}
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// git is the path of a repository of our own, apart from every working tree. It
// reads no settings, so no file of an agent's can make it run a program.
type git string

func (g git) run(ctx context.Context, dir string, args ...string) (string, error) {
	runner := source.Runner{Dir: dir, Env: []string{
		"GIT_DIR=" + string(g), "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + filepath.Join(string(g), "index"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME=" + string(g),
	}}
	if attributes := filepath.Join(string(g), "info", "attributes"); !source.Exists(attributes) {
		_, err := runner.Run(ctx, "git", "init", "-q")
		if err := errors.Join(err, probe.WriteFile(attributes, []byte("* -text -ident !filter !working-tree-encoding\n"))); err != nil {
			return "", err
		}
	}
	out, err := runner.Run(ctx, append([]string{"git"}, args...)...)
	return string(out), err
}

// tree stores a folder, and returns its ID. Of the files that git ignores, it has
// only those that the tree base has, or all without a base.
func (g git) tree(ctx context.Context, dir string, base ...string) (id string, err error) {
	steps := [][]string{{"read-tree", "--empty"}, {"add", "-A", "-f"}, {"write-tree"}}
	if len(base) > 0 {
		steps = [][]string{{"read-tree", base[0]}, {"add", "-A"}, {"write-tree"}}
	}
	for _, args := range steps {
		if id, err = g.run(ctx, dir, args...); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(id), nil
}

// diff returns the patch from a stored tree to a folder.
func (g git) diff(ctx context.Context, from, dir string) (string, error) {
	to, err := g.tree(ctx, dir, from)
	if err != nil {
		return "", err
	}
	return g.run(ctx, dir, "diff", "--binary", "--no-renames", from, to)
}

// apply applies a patch to a folder, whole or not at all.
func (g git) apply(ctx context.Context, dir, patch string, flags ...string) error {
	if patch == "" {
		return nil
	}
	file := filepath.Join(string(g), "patch")
	if err := probe.WriteFile(file, []byte(strings.TrimSuffix(patch, "\n")+"\n")); err != nil {
		return err
	}
	_, err := g.run(ctx, dir, append([]string{"apply", "--whitespace=nowarn", file}, flags...)...)
	return err
}

// PatchPath returns where the run in out has its patch.
func PatchPath(out string) string { return filepath.Join(out, "feature.patch") }

// Apply applies a patch to a working tree, whole or not at all. The flags are those
// of "git apply".
func Apply(ctx context.Context, patch, dir string, flags ...string) error {
	dir, err := realPath(dir)
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "specfirst-git")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	return git(temp).apply(ctx, dir, patch, flags...)
}
