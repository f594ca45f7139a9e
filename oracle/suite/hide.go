package suite

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Originals returns the paths that hold the oracles, the reference or its source. The first is the cache.
func (s *Suite) Originals() []string {
	dir, _ := filepath.Abs(string(s.Evidence))
	paths := []string{s.cache.Dir}
	paths = append(paths, probe.Evidence(dir).Own()...)
	for ; dir != "/"; dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, ".git")) // which holds committed oracles
	}
	if b, built := s.cache.Find(s.Target); built && b.Origin != "" {
		paths = append(paths, b.Origin)
	}
	if origin := s.origin(); origin != "" {
		paths = append(paths, origin)
	}
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		if installed, err := exec.LookPath(filepath.Join(bin, s.Target.Name)); err == nil {
			paths = append(paths, installed)
		}
	}
	return paths
}

// hiddenPaths returns the paths to hide from a candidate: the originals, except those that
// hold its own command or its interpreter.
func (s *Suite) hiddenPaths(candidate sandbox.Program) []string {
	needed := append(slices.Clone(candidate.Command), interpreter(candidate.Script))
	if actual, err := filepath.EvalSymlinks(needed[len(needed)-1]); err == nil {
		needed = append(needed, actual)
	}
	var hidden, spared []string
	originals := s.Originals()
	// One that was built from source runs from its own part of the cache.
	if ports := filepath.Join(s.cache.Dir, candidatesDir); slices.ContainsFunc(needed, func(n string) bool { return files.Within(n, ports) }) {
		originals = slices.Concat(originals[1:], children(s.cache.Dir), children(ports))
	}
	for _, path := range originals {
		actual, err := filepath.EvalSymlinks(path)
		if err == nil && slices.ContainsFunc(needed, func(n string) bool { return files.Within(n, path) || files.Within(n, actual) }) {
			spared = append(spared, actual)
		} else if err == nil {
			hidden = append(hidden, actual)
		}
	}
	slices.Sort(hidden)
	return slices.DeleteFunc(slices.Compact(hidden), func(path string) bool { return slices.Contains(spared, path) })
}

func children(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// interpreter returns the program that a script's first line names.
func interpreter(script string) string {
	words := source.Shebang(script)
	if len(words) > 1 && filepath.Base(words[0]) == "env" {
		words[0], _ = exec.LookPath(words[len(words)-1])
	}
	if len(words) == 0 {
		return ""
	}
	return words[0]
}
