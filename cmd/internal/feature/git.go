package feature

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// git is the path of a repository of our own, apart from every working tree. It
// reads no settings, so no file of an agent's can make it run a program.
type git string

func (g git) run(ctx context.Context, dir string, args ...string) (string, error) {
	runner := source.Runner{Dir: dir, Env: []string{
		"GIT_DIR=" + string(g), "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + filepath.Join(string(g), "index"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME=" + string(g),
	}}
	if attributes := filepath.Join(string(g), "info", "attributes"); !files.Exists(attributes) {
		_, err := runner.Run(ctx, "git", "init", "-q")
		if err := errors.Join(err, files.Write(attributes, []byte("* -text -ident !filter !working-tree-encoding\n"))); err != nil {
			return "", err
		}
	}
	out, err := runner.Run(ctx, append([]string{"git"}, args...)...)
	return string(out), err
}

// tree stores a folder, and returns its ID. Of the files that git ignores, it has
// only those that the tree base has, or all without a base.
func (g git) tree(ctx context.Context, dir string, base string) (id string, err error) {
	steps := [][]string{{"read-tree", "--empty"}, {"add", "-A", "-f"}, {"write-tree"}}
	if base != "" {
		steps = [][]string{{"read-tree", base}, {"add", "-A"}, {"write-tree"}}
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
	if err := files.Write(file, []byte(strings.TrimSuffix(patch, "\n")+"\n")); err != nil {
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
	dir, err := files.RealPath(dir)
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

// ApplyOnce applies the run's patch to its repository, unless that has it already.
func ApplyOnce(ctx context.Context, o Options) error {
	patch, err := os.ReadFile(PatchPath(o.Out))
	if err != nil || Apply(ctx, string(patch), o.Repo, "--reverse", "--check") == nil {
		return err
	}
	return Apply(ctx, string(patch), o.Repo)
}
