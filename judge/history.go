package judge

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"mvdan.cc/sh/v3/syntax"
)

// A History is what an agent did, in order.
type History struct {
	Format   string
	Steps    []Step
	Dir      string // the folder that it started in, if known
	Project  string // if the transcript names it
	KeepsDir bool   // a cd lasts beyond its command

	projectGuessed bool // Project is a task's name, which may not be the project's
}

// A Step is a shell command, or what another tool did.
type Step struct {
	Number  int
	Command string
	Dir     string // where it ran, if not in the history's folder

	Python      string // a program
	Read        string // a file
	Fetch       string // a URL
	Search      string // a query to a search engine
	Write, Text string // a file, and its content
	Append      bool

	// Unread names what could not be read of the step, such as an unknown tool. A
	// history that has such a step is never clean.
	Unread string

	stmt     *syntax.Stmt // Command, if it is parsed already
	origin   origin
	subagent string // the file that the step is from, if not the history's own
	unplaced bool   // when it happened is not known
}

// Read reads a script, a shell history, a pasted session, or a transcript of
// mini-swe-agent, Claude Code or Codex. It recognises which. Subagents whose
// histories are in other files stay unread; [ReadFile] finds those.
func Read(r io.Reader) (*History, error) { return read(r, "") }

// ReadFile is like [Read], but for a session of Claude Code it also reads the
// histories of the subagents that lie beside the file.
func ReadFile(name string) (*History, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return read(f, name)
}

var jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*(\{\s*["}]|\]|\[\s*[\[{]))`)

func read(r io.Reader, file string) (*History, error) {
	data, err := readText(r, maxSize)
	if err != nil {
		return nil, err
	}
	if !jsonStart.Match(data) {
		return readScript(string(data))
	}
	t, err := readTranscript(data)
	if err != nil {
		return nil, err
	}
	if t.Steps, err = withSubagents(t, file, maxSize-len(data)); err != nil {
		return nil, err
	}
	if t.Format == "" || len(t.Steps) == 0 {
		return nil, errors.New("it holds no command in the format of mini-swe-agent, Claude Code or Codex")
	}
	return &t.History, nil
}

// readText reads up to limit bytes. It gives up at the first sign of binary data.
func readText(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(textReader{r}, int64(limit)+1))
	if err == nil && len(data) > limit {
		err = fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

type textReader struct{ io.Reader }

func (r textReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if bytes.IndexByte(p[:n], 0) >= 0 {
		return 0, errors.New("it is not UTF-8 text")
	}
	return n, err
}
