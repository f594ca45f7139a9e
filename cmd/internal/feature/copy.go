package feature

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

// isInstalled reports whether a path is a cache or an installed environment.
func isInstalled(root, name string, d fs.DirEntry) bool {
	return d.Name() == "node_modules" || d.Name() == "__pycache__" ||
		d.IsDir() && (files.Exists(root, name, "pyvenv.cfg") || files.Exists(root, name, "CACHEDIR.TAG"))
}

var (
	isKeyFile = regexp.MustCompile(`(^|/)\.env(rc|\.[^/]*)?$`).MatchString
	isFixture = regexp.MustCompile(`(^|/)(tests?|testdata|testing|fixtures?|examples?)/|\.(example|sample|template|test)$`).MatchString
)

// notSource reports whether a path is version control, installed, or a file of keys other than a
// fixture. Agents get none of those, and patches lack them.
func notSource(root, name string, d fs.DirEntry) bool {
	return slices.Contains([]string{".git", ".hg", ".jj", ".svn"}, d.Name()) || isInstalled(root, name, d) || isKeyFile(name) && !isFixture(name)
}

// CopyRepo copies a user's working tree, with its uncommitted files, but for the given paths.
// A fixture such as tests/.env is copied only if git tracks it, as it may hold real keys otherwise.
func CopyRepo(from, to string, without ...string) error {
	listed, _ := source.Runner{Dir: from}.Run(context.Background(), "git", "-c", "core.fsmonitor=", "ls-files", "-z") // it may be no repository
	tracked := strings.Split(string(listed), "\x00")
	_, err := agent.CopyTree(from, to, func(name string, d fs.DirEntry) bool {
		return notSource(from, name, d) || slices.Contains(without, filepath.Join(from, name)) || isKeyFile(name) && !slices.Contains(tracked, name)
	})
	return err
}

// copyOwn copies a tree that has come from [CopyRepo].
func copyOwn(from, to string) error {
	_, err := agent.CopyTree(from, to, func(name string, d fs.DirEntry) bool { return notSource(from, name, d) })
	return err
}

func (r *run) copyRepo(to string) error {
	if r.Copied {
		return copyOwn(r.Repo, to)
	}
	return CopyRepo(r.Repo, to, r.Out)
}

// onlyAdds reports whether a file has more lines in the folder to than in from, and all of those in order.
func onlyAdds(from, to, name string) bool {
	before, err := agent.ReadFile(from, name)
	after, unread := agent.ReadFile(to, name)
	left := slices.Collect(bytes.Lines(before))
	for line := range bytes.Lines(after) {
		if len(left) > 0 && bytes.Equal(bytes.TrimSuffix(line, []byte("\n")), bytes.TrimSuffix(left[0], []byte("\n"))) {
			left = left[1:]
		}
	}
	return err == nil && unread == nil && len(left) == 0 && len(after) > len(before)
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
