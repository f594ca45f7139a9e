// Package screen emulates a terminal, and shows it as text.
package screen

import (
	"io"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"

	"github.com/specfirst/specfirst/probe"
)

// A Screen is an emulated terminal.
type Screen struct {
	term    *vt.Emulator
	drained chan struct{}
}

// New returns a blank screen. Its answers to the program's queries, such as
// for the cursor's position, go to replies.
func New(size probe.Size, replies io.Writer) *Screen {
	s := &Screen{vt.NewEmulator(size.Cols, size.Rows), make(chan struct{})}
	s.term.SetScrollbackSize(probe.MaxTerminal)
	go func() {
		defer close(s.drained)
		// The emulator blocks until its replies are read.
		_, _ = io.Copy(replies, s.term)
		_, _ = io.Copy(io.Discard, s.term)
	}()
	return s
}

// Feed shows what a program wrote.
func (s *Screen) Feed(p []byte) { _, _ = s.term.Write(p) }

// Close releases the screen. No reply is written after it returns.
func (s *Screen) Close() {
	// Emulator.Close races with Read; closing its pipe does not.
	if pipe, ok := s.term.InputPipe().(io.Closer); ok {
		_ = pipe.Close()
		<-s.drained
	}
}

// Text returns the rows down to the cursor or the last that is not blank,
// with their styles as escape sequences. With history, the rows that have
// scrolled away come first.
func (s *Screen) Text(history bool) string {
	var rows []string
	if history && !s.term.IsAltScreen() {
		for _, line := range s.term.Scrollback().Lines() {
			rows = append(rows, render(line))
		}
	}
	keep := len(rows) + s.term.CursorPosition().Y + 1
	for y := range s.term.Height() {
		line := make(uv.Line, s.term.Width())
		for x := range line {
			if cell := s.term.CellAt(x, y); cell != nil {
				line[x] = *cell
			}
		}
		rows = append(rows, render(line))
	}
	for len(rows) > keep && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	return strings.Join(rows, "\n")
}

func render(line uv.Line) string { return strings.TrimRight(line.Render(), " ") }
