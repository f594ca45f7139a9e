package judge

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var historyPrefix = regexp.MustCompile(`(?m)^(: [0-9]+:[0-9]+;| *[0-9]+\*?  (?:[0-9][0-9/.:T+-]{4,} +){0,2}|- cmd: )`)

// prompt starts a command in a pasted session or in the trace of "set -x".
var prompt = regexp.MustCompile(`(?m)^(\$|\++|(\([\w.-]+\) )?\[?[\w.-]+@[\w.-]+[: ][^\n$#]*[$#]) `)

var pythonScript = regexp.MustCompile(`^#!.*python`)

// readSession makes a step of each line that has a prompt. The others are output,
// unless the command needs them.
func readSession(text string) *History {
	h := &History{Format: "terminal session", KeepsDir: true}
	for _, part := range prompt.Split(text, -1)[1:] {
		command, _, _ := strings.Cut(part, "\n")
		if parse(command, func(*syntax.Stmt) {}) != nil || strings.HasSuffix(command, `\`) {
			command = strings.ReplaceAll(part, "\n> ", "\n")
		}
		h.Steps = append(h.Steps, Step{Number: len(h.Steps) + 1, Command: command})
	}
	return h
}

// readScript makes a step of each top-level command.
func readScript(text string) (*History, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if pythonScript.MatchString(text) {
		return &History{Format: "Python script", Steps: []Step{{Number: 1, Python: text}}}, nil
	}
	if loc := prompt.FindStringIndex(strings.TrimLeft(text, "\n")); loc != nil && loc[0] == 0 {
		return readSession(text), nil
	}
	h := &History{Format: "shell script", KeepsDir: true}
	if loc := historyPrefix.FindStringIndex(strings.TrimLeft(text, "\n")); loc != nil && loc[0] == 0 {
		h.Format, text = "shell history", historyPrefix.ReplaceAllString(text, "")
	}
	broken := 0
	// A history holds typing errors, so reading resumes on the line after one.
	for line := 1; text != ""; {
		done := 0
		err := parse(text, func(stmt *syntax.Stmt) {
			from := int(stmt.Pos().Offset())
			done = end(stmt, text)
			h.Steps = append(h.Steps, Step{Number: line + int(stmt.Pos().Line()) - 1, stmt: stmt, Command: text[from:done]})
		})
		if err == nil {
			break
		}
		broken++
		if errors.Is(err, ErrTooComplex) || broken > 200 || broken > 3 && broken > len(h.Steps) {
			return nil, fmt.Errorf("it cannot be read as shell: %w", err)
		}
		done += len(text[done:]) - len(strings.TrimLeft(text[done:], " \t\n"))
		bad, rest, _ := strings.Cut(text[done:], "\n")
		line += strings.Count(text[:done], "\n")
		h.Steps = append(h.Steps, Step{Number: line, Command: bad})
		line, text = line+1, rest
	}
	if broken > 0 && broken == len(h.Steps) {
		return nil, errors.New("it cannot be read as shell")
	}
	return h, nil
}

// end returns the offset after a statement, its here-documents included.
func end(stmt *syntax.Stmt, text string) int {
	last := int(stmt.End().Offset())
	syntax.Walk(stmt, func(n syntax.Node) bool {
		if r, ok := n.(*syntax.Redirect); ok && r.Hdoc != nil {
			last = max(last, int(r.Hdoc.End().Offset()))
		}
		return true
	})
	return min(last, len(text))
}
