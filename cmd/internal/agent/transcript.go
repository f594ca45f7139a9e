package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/llm"
)

// An entry is a line of a transcript: a message, or a compaction.
type entry struct {
	llm.Message
	Elapsed time.Duration `json:"elapsed"`           // of the phase's time
	Prompt  bool          `json:"prompt,omitempty"`  // it begins a round
	Refused bool          `json:"refused,omitempty"` // it answers a malformed call
	Coding  bool          `json:"coding,omitempty"`  // its command was the first to write code
	// Forget makes the entry a compaction: its text stands in for that many
	// entries at the start.
	Forget int `json:"forget,omitempty"`
}

func (e entry) isEmpty() bool {
	return e.Role == llm.Assistant && len(e.Calls) == 0 && strings.TrimSpace(e.Text) == ""
}

func (e entry) isDone() bool {
	return e.Role == llm.Assistant && len(e.Calls) == 0 && !e.Cut && !e.Interim && !e.isEmpty()
}

// A transcript is a file of JSON lines that only grows.
type transcript struct {
	path    string
	entries []entry
	zero    time.Time // when the phase would have begun, had it never paused
}

func openTranscript(path string) (*transcript, error) {
	t := &transcript{path: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return t, os.MkdirAll(filepath.Dir(path), 0o777)
	} else if err != nil {
		return nil, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1] // a kill may have torn the last line
	for line := range bytes.Lines(data) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(t.entries)+1, err)
		}
		t.entries = append(t.entries, e)
	}
	return t, os.Truncate(path, int64(len(data)))
}

// begin starts the clock.
func (t *transcript) begin() { t.zero = time.Now().Add(-t.last().Elapsed) }

func (t *transcript) elapsed() time.Duration { return time.Since(t.zero) }

func (t *transcript) add(e entry) error {
	e.Elapsed = t.elapsed()
	f, err := os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	enc := json.NewEncoder(f)
	enc.SetEscapeHTML(false)
	t.entries = append(t.entries, e)
	return errors.Join(enc.Encode(e), f.Close())
}

func (t *transcript) last() entry {
	if len(t.entries) == 0 {
		return entry{}
	}
	return t.entries[len(t.entries)-1]
}

func (t *transcript) rounds() (n int) {
	for _, e := range t.entries {
		if e.Prompt {
			n++
		}
	}
	return n
}

// unanswered returns the calls of the last reply that have no result yet.
func (t *transcript) unanswered() []llm.Call {
	for i, e := range slices.Backward(t.entries) {
		if e.Role != llm.Tool {
			return e.Calls[min(len(e.Calls), len(t.entries)-1-i):]
		}
	}
	return nil
}

// unusable counts the replies since a command last ran, or the round began.
func (t *transcript) unusable() (n int) {
	for _, e := range slices.Backward(t.entries) {
		if e.Prompt || e.Role == llm.Tool && !e.Refused {
			break
		}
		if e.Role == llm.Assistant {
			n++
		}
	}
	return n
}

func commands(entries []entry) (all []string) {
	for _, e := range entries {
		for _, call := range e.Calls {
			if command, err := call.Command(); err == nil {
				all = append(all, command)
			}
		}
	}
	return all
}

// WriteTrajectory writes the conversations, one after another, in the format of
// mini-swe-agent. The judge and ProgramBench's tools read that.
func (t *Team) WriteTrajectory(path, instance string) error {
	type object = map[string]any
	messages, usage, turns := []object{}, llm.Free(), 0
	for _, a := range t.Agents {
		usage, turns = usage.Plus(a.Stats().Usage), turns+a.Stats().Turns
		for _, e := range a.log.entries {
			actions := []object{}
			for _, command := range commands([]entry{e}) {
				actions = append(actions, object{"command": command})
			}
			messages = append(messages, object{"role": e.Role, "content": e.Text, "extra": object{"agent": a.Name, "actions": actions}})
		}
	}
	return WriteJSON(path, object{
		"trajectory_format": "mini-swe-agent-1.1", "instance_id": instance, "messages": messages,
		"info": object{"model_stats": object{"instance_cost": usage.Cost, "api_calls": turns}},
	})
}
