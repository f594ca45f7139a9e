package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"
)

// A Program is what a job runs: the reference or a candidate.
type Program struct {
	// Command is an executable's absolute path, and the arguments that come
	// before a probe's own.
	Command []string
	// Script is the file that an interpreter runs, if any. A script cannot be
	// given the probe's program name as argv[0], so where it prints its own
	// name, that is read as the probe's.
	Script string
	// Env holds settings that the program needs to start, where a probe has none of
	// that name.
	Env map[string]string
}

// Executable returns the Program that is the file at the absolute path.
func Executable(path string) Program {
	p := Program{Command: []string{path}}
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		start := make([]byte, 2)
		if _, err := io.ReadFull(f, start); err == nil && string(start) == "#!" {
			p.Script = path
		}
	}
	return p
}

// ParseProgram reads a command string such as "./jq" or "python3 port.py".
// Words that name files are made absolute, as probes run in another folder.
func ParseProgram(command string) (Program, error) {
	words, err := SplitCommand(command)
	if err != nil {
		return Program{}, err
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		hint := ""
		if info, statErr := os.Stat(words[0]); statErr == nil && info.Mode().IsRegular() && !strings.Contains(words[0], "/") {
			hint = "; write ./" + words[0]
		}
		return Program{}, fmt.Errorf("cannot run %q: %w%s", words[0], errors.Unwrap(err), hint)
	}
	if path, err = filepath.Abs(path); err != nil {
		return Program{}, err
	}
	p := Executable(path)
	for i, word := range words[1:] {
		if names(word, words[:i+1]) {
			if word, err = absolute(word); err != nil {
				return Program{}, err
			}
			if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && (i == 0 || strings.HasPrefix(words[i], "-") && p.Script == "") {
				p.Script = word
			}
		}
		p.Command = append(p.Command, word)
	}
	// These look for their code in the folder that the command was typed in.
	dir, err := os.Getwd()
	if name := filepath.Base(words[0]); strings.HasPrefix(name, "python") && slices.Contains(words, "-m") {
		p.Env = map[string]string{"PYTHONPATH": dir}
	} else if name == "java" && !slices.ContainsFunc(words, func(w string) bool { return w == "-jar" || w == "-cp" || strings.Contains(w, "class") }) {
		p.Env = map[string]string{"CLASSPATH": dir}
	}
	return p, err
}

// interpreter matches the programs whose operand is a file or folder of code.
var interpreter = regexp.MustCompile(`^(python|pypy|node|nodejs|ruby|perl|php|lua|java)[0-9.]*$`)

// names reports whether a word of a command, which follows the given ones, is a path
// or a list of paths, as a class path is.
func names(word string, before []string) bool {
	if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
		return true
	}
	first, _, _ := strings.Cut(word, ":")
	info, err := os.Stat(strings.TrimSuffix(first, "*"))
	switch last := before[len(before)-1]; {
	case err != nil || first == "":
		return false
	case info.Mode().IsRegular() || strings.Contains(first, "/") || first == "." || first == "..":
		return true
	case last == "-m": // a module of Python's or Java's
		return false
	default:
		// A bare word that names a folder, such as "test", is otherwise a subcommand.
		return strings.HasPrefix(last, "-") || len(before) == 1 && interpreter.MatchString(filepath.Base(last))
	}
}

// absolute makes a path, or each of a list of them, absolute.
func absolute(word string) (string, error) {
	if _, err := os.Stat(word); err == nil {
		return filepath.Abs(word)
	}
	paths := strings.Split(word, ":")
	for i, path := range paths {
		var err error
		if paths[i], err = filepath.Abs(path); err != nil {
			return "", err
		}
	}
	return strings.Join(paths, ":"), nil
}

// SplitCommand splits a command string that a user configured into words.
func SplitCommand(command string) ([]string, error) {
	if info, err := os.Stat(command); err == nil && info.Mode().IsRegular() {
		return []string{command}, nil
	}
	parser := shellwords.NewParser()
	words, err := parser.Parse(command)
	switch {
	case err != nil:
		return nil, fmt.Errorf("command %q: %w", command, err)
	case parser.Position >= 0:
		return nil, fmt.Errorf("command %q needs a shell; put it in a script", command)
	case len(words) == 0:
		return nil, errors.New("the command is empty")
	}
	return words, nil
}
