package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A session is a call on a terminal, and what is typed in it.
type session struct {
	args []string
	size probe.Size
	keys []string
	exit []string // typed after the keys, until the program has ended

	run *sandbox.Result
}

// typedFile is the file that a session may open. It is longer and wider than a screen.
const typedFile = "notes.txt"

var typedText = func() probe.Text {
	text := "The first line\n\tnaïve 世界 (a [b] c)\n\n" + strings.Repeat("a long line goes on ", 8) + "\n"
	for i := 5; i <= 60; i++ {
		text += fmt.Sprintln(i, []string{"apple pie", "Banana", "cherry, apple"}[i%3])
	}
	return probe.Text(text)
}()

var terminalSizes = []probe.Size{{Cols: 80, Rows: 24}, {Cols: 40, Rows: 10}, {Cols: 120, Rows: 30}}

func (s *session) probe(name string, keys []probe.Key) *probe.Probe {
	c := probe.Call{Terminal: s.size, Stdin: probe.Input{Device: probe.TTY}, Stdout: probe.TTY, Stderr: probe.TTY, Keys: keys}
	for _, arg := range s.args {
		c.Args = append(c.Args, probe.Quote(arg))
	}
	if slices.Contains(s.args, typedFile) {
		c.Files = []probe.File{{Path: "work/" + typedFile, Kind: probe.Plain, Mode: 0o644, Data: typedText}}
	}
	return &probe.Probe{Program: name, Steps: []probe.Step{{Call: c}}}
}

// typed returns the keys that the program took, in the modes in which it did, or else all of them.
func (s *session) typed() (keys []probe.Key) {
	for _, key := range slices.Concat(s.keys, s.exit) {
		keys = append(keys, probe.Key{Data: probe.Quote(key)})
	}
	if s.run != nil {
		keys = keys[:min(len(keys), len(s.run.Modes))]
		for i := range keys {
			keys[i].Mode = s.run.Modes[i]
		}
	}
	return keys
}

func (s *session) ended() bool { return !s.run.Outcomes[0].Status.Stopped() }

// screen returns what the program showed after the session's own keys.
func (s *session) screen() string {
	screens := s.run.Outcomes[0].Screens
	if len(screens) == 0 {
		return ""
	}
	return string(screens[min(len(s.keys), len(screens)-1)])
}

// waits reports whether the program asked for more after those keys. One that silently reads
// lines, as cat does, is a filter and asks nothing.
func (s *session) waits() bool {
	n := len(s.keys)
	return len(s.run.Modes) > n && (s.run.Modes[n] != probe.Line || strings.TrimSpace(s.screen()) != "")
}
