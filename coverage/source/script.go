package source

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// IsScript reports whether a file has one of the endings, or a first line that names the
// interpreter. An installed command does not count: it is mostly a stub for code elsewhere.
func IsScript(path string, interpreter *regexp.Regexp, endings ...string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	} else if slices.Contains(endings, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	return !strings.HasSuffix(filepath.Dir(path), "bin") && slices.ContainsFunc(Shebang(path), func(word string) bool {
		return interpreter.MatchString(filepath.Base(word))
	})
}

// Shebang returns the words after the #! with which a file starts, if it does.
func Shebang(path string) []string {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	line, _, _ := bufio.NewReader(f).ReadLine()
	if rest, ok := strings.CutPrefix(string(line), "#!"); ok {
		return strings.Fields(rest)
	}
	return nil
}

// Closure returns a script, and then each file that it uses, directly or not.
func Closure(script string, uses func(file string) []string) []string {
	all, seen := []string{script}, map[string]bool{script: true}
	for i := 0; i < len(all); i++ {
		for _, file := range uses(all[i]) {
			if !seen[file] {
				all, seen[file] = append(all, file), true
			}
		}
	}
	return all
}

// CommonDir returns the deepest folder that holds all of the paths.
func CommonDir(paths []string) string {
	dir := filepath.Dir(paths[0])
	for slices.ContainsFunc(paths, func(path string) bool { return !files.Within(path, dir) }) && dir != "/" {
		dir = filepath.Dir(dir)
	}
	return dir
}

// CopyScript copies the files of a [Closure] below the folder to, and returns the script's
// copy. Links stand in for their neighbours, which it may read as data.
func CopyScript(closure []string, to string) (script string, err error) {
	root := CommonDir(closure)
	copyOf := func(path string) string { return filepath.Join(to, strings.TrimPrefix(path, root)) }
	err = files.RemoveAll(to)
	dirs := map[string]bool{root: true}
	for _, file := range closure {
		data, readErr := os.ReadFile(file)
		err, dirs[filepath.Dir(file)] = errors.Join(err, readErr, files.Write(copyOf(file), data)), true
	}
	for dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries[:min(len(entries), mostNeighbours)] {
			if path := filepath.Join(dir, entry.Name()); entry.Name() != "__pycache__" {
				_ = os.Symlink(path, copyOf(path)) // fails for what was copied, as it should
			}
		}
	}
	return copyOf(closure[0]), err
}

// WriteLauncher writes an executable that starts a command, so that the program is one file
// to whoever calls it.
func WriteLauncher(path string, command ...string) error {
	text := "#!/bin/sh\nexec"
	for _, word := range command {
		text += " " + show.ShellWord(word)
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text+" \"$@\"\n"), 0o755))
}

// Need returns an error that says how to get the first of some tools that is not on PATH.
func Need(tools ...string) error {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			return missing(tool)
		}
	}
	return nil
}

// debianPackages has the tools whose package has another name.
var debianPackages = map[string]string{
	"node": "nodejs", "python3": "python3-venv", "autoreconf": "autoconf automake libtool", "ninja": "ninja-build",
	"gcov": "gcc", "cc": "gcc", "go": "golang",
}

func missing(tool string) error {
	name, ok := debianPackages[tool]
	if !ok {
		name = filepath.Base(tool)
	}
	return fmt.Errorf("%s %w, as with \"apt-get install %s\"", tool, ErrMissingTool, name)
}

// HasOtherBuild reports whether a folder has a build file for C or C++. Such a project may have
// a pyproject.toml or package.json for its tools alone.
func HasOtherBuild(dir string) bool {
	return slices.ContainsFunc([]string{"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "configure", "configure.ac", "meson.build"},
		func(name string) bool { return files.Exists(dir, name) })
}
