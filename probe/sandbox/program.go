package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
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
		// A bare word that names a folder, such as "test", is more likely a
		// subcommand.
		if info, err := os.Stat(word); err == nil && (info.Mode().IsRegular() || strings.Contains(word, "/")) {
			if word, err = filepath.Abs(word); err != nil {
				return Program{}, err
			}
			if i == 0 || strings.HasPrefix(words[i], "-") && p.Script == "" {
				p.Script = word
			}
		}
		p.Command = append(p.Command, word)
	}
	return p, nil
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
