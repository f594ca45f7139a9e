package judge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxSize is the size of the largest history that is read.
const maxSize = 512 << 20

// A History is what an agent did, in order.
type History struct {
	Format   string
	Steps    []Step
	Dir      string // the folder that it started in, if known
	Project  string // if the transcript names it
	KeepsDir bool   // a cd lasts beyond its command
}

// A Step is a shell command, or what another tool did.
type Step struct {
	Number  int
	Command string
	Dir     string // where it ran, if not in the history's folder

	Python      string // a program
	Read        string // a file
	Fetch       string // a URL
	Write, Text string // a file, and its content
	Append      bool

	stmt *syntax.Stmt // Command, if it is parsed already
}

func (h *History) add(s Step) {
	s.Number = len(h.Steps) + 1
	h.Steps = append(h.Steps, s)
}

var jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*(\{|\]))`)

// Read reads a shell script, a shell history, or a transcript of mini-swe-agent,
// Claude Code or Codex. It recognises which.
func Read(r io.Reader) (*History, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxSize:
		return nil, fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	case bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("it is not UTF-8 text")
	case !jsonStart.Match(data):
		return readScript(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	}
	var records []json.RawMessage
	for dec := json.NewDecoder(bytes.NewReader(data)); ; {
		var record json.RawMessage
		if err := dec.Decode(&record); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("record %d is not valid JSON: %w", len(records)+1, err)
		}
		records = append(records, record)
	}
	for _, read := range []func([]json.RawMessage) (*History, error){readMini, readClaude, readCodex} {
		if h, err := read(records); err != nil || len(h.Steps) > 0 {
			return h, err
		}
	}
	return nil, errors.New("it holds no command in the format of mini-swe-agent, Claude Code or Codex")
}

// lenient decodes what fits of a record. Transcripts give one field many types.
func lenient(record []byte, v any) { _ = json.Unmarshal(record, v) }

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
		h.add(Step{Command: command})
	}
	return h
}

// readScript makes a step of each top-level command.
func readScript(text string) (*History, error) {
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
