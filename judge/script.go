package judge

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	// historyPrefix matches what zsh, "history" and fish put around a command.
	historyPrefix = regexp.MustCompile(`(?m)^(: [0-9]+:[0-9]+;|- cmd: |  when: [0-9]+(\n  paths:(\n    - .*)*)?$|` +
		` *[0-9]+(\* |\*?  |\t)[ \t]*(\[[^\]\n]*[0-9]\] +|([0-9][0-9/.:T+-]{4,}[ \t]+){0,2}))`)
	pythonScript = regexp.MustCompile(`^#!.*python`)
	newlines     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// readScript reads a history that is not JSON.
func readScript(text string) (*History, error) {
	if len(text) > maxScript {
		return nil, fmt.Errorf("it is larger than %d MiB, and is no transcript", maxScript>>20)
	}
	text = newlines.Replace(text)
	switch first, _, _ := strings.Cut(text, "\n"); {
	case pythonScript.MatchString(first):
		return &History{Format: "Python script", Steps: []Step{{Number: 1, Python: text}}}, nil
	case shellScript.MatchString(first):
		return readShell(text, "shell script", recorded)
	case strings.HasPrefix(first, "#!"):
		return nil, fmt.Errorf("it is a script for neither the shell nor Python: %.80q", first)
	}
	text = plainText(text)
	if session, found := sessionIn(text); found {
		return readSession(session)
	}
	first, _, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	if historyPrefix.MatchString(first) {
		return readShell(historyPrefix.ReplaceAllStringFunc(text, onlyNewlines), "shell history", bareLine)
	}
	return readShell(withoutPrompts(text), "shell script", bareLine)
}

func onlyNewlines(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// readShell makes a step of each top-level command.
func readShell(text, format string, from origin) (*History, error) {
	h := &History{Format: format, KeepsDir: true}
	broken, nodes := 0, 0
	// A history holds typing errors, so reading resumes on the line after one.
	for line := 1; text != ""; {
		done := 0
		stmts, err := parseWithin(text, &nodes)
		if len(h.Steps)+len(stmts) > maxSteps {
			return nil, errTooManySteps
		}
		for _, stmt := range stmts {
			done = end(stmt, text)
			h.Steps = append(h.Steps, Step{Number: line + int(stmt.Pos().Line()) - 1, stmt: stmt, Command: text[stmt.Pos().Offset():done], origin: from})
		}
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
		step := Step{Number: line, Command: bad}
		if from == bareLine && !startsWithCommand(bad) {
			step.Unread = bad
		}
		h.Steps = append(h.Steps, step)
		line, text = line+1, rest
	}
	if broken > 0 && broken == len(h.Steps) {
		return nil, errors.New("it cannot be read as shell")
	}
	return h, nil
}
