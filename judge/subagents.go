package judge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A spawn is a call that starts or resumes a subagent.
type spawn struct {
	step   int    // an index into the steps of its transcript
	agent  string // the subagent's ID, if the transcript has it
	prompt string
	inline bool // the subagent's records are in the same file
}

// A subagent is the history in a file of its own.
type subagent struct {
	*transcript
	file   string
	named  bool // a call gives its ID, so it is no other call's
	placed bool
}

// A family is the subagents of a session, at any depth.
type family struct {
	all      []*subagent
	byID     map[string]*subagent
	byPrompt map[string][]*subagent
	room     int // bytes that may still be read
	count    int // steps that were read
	steps    []Step
}

// withSubagents returns the steps of a session, with those of each subagent after the
// call that started it, and under that call's number. Histories are sought in
// SESSION/subagents, beside the file SESSION.jsonl. Those that no call accounts for come last.
func withSubagents(session *transcript, file string, room int) ([]Step, error) {
	f := &family{byID: map[string]*subagent{}, byPrompt: map[string][]*subagent{}, room: room, count: len(session.Steps)}
	if file != "" && session.Format == claudeFormat {
		if err := f.find(file); err != nil {
			return nil, err
		}
	}
	f.reserve(session)
	for _, a := range f.all {
		f.reserve(a.transcript)
	}
	f.splice(session, Step{})
	number := session.number
	for _, a := range f.all {
		if !a.placed {
			a.placed = true
			number++
			f.splice(a.transcript, Step{Number: number, subagent: a.file, unplaced: true})
		}
	}
	return f.steps, nil
}

func (f *family) find(session string) error {
	if target, err := filepath.EvalSymlinks(session); err == nil {
		if _, err := os.Stat(subagentDir(session)); err != nil {
			session = target
		}
	}
	dir := subagentDir(session)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil // each call of a subagent then stays unread
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		if entry.IsDir() || filepath.Ext(name) != ".jsonl" {
			return nil
		}
		t, err := f.read(filepath.Join(dir, name))
		if errors.Is(err, ErrTooComplex) {
			return fmt.Errorf("%s: %w", name, err)
		} else if err != nil {
			t = &transcript{History: History{Steps: []Step{{Unread: name + ": " + err.Error()}}}}
		}
		if f.count += len(t.Steps); f.count > maxSteps {
			return errTooManySteps
		}
		a := &subagent{transcript: t, file: entry.Name()}
		f.all = append(f.all, a)
		f.byID[strings.TrimSuffix(strings.TrimPrefix(a.file, "agent-"), ".jsonl")] = a
		f.byPrompt[t.prompt] = append(f.byPrompt[t.prompt], a)
		return nil
	})
}

func subagentDir(session string) string {
	return filepath.Join(strings.TrimSuffix(session, filepath.Ext(session)), "subagents")
}

func (f *family) read(name string) (*transcript, error) {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, errors.New("it is not a regular file"))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := readText(file, f.room)
	if f.room = max(0, f.room-len(data)); err != nil {
		return nil, err
	}
	t, err := readTranscript(data)
	if err == nil && t.Format != claudeFormat {
		return nil, errors.New("it holds no message")
	}
	return t, err
}

// reserve keeps each history that a call names for that call.
func (f *family) reserve(t *transcript) {
	for _, s := range t.spawns {
		if a := f.byID[s.agent]; a != nil {
			a.named = true
		}
	}
}

// match returns the history that belongs to a call: the one with its ID, or else one
// that starts with its prompt or with none.
func (f *family) match(s *spawn) *subagent {
	if s.agent != "" {
		return f.byID[s.agent]
	}
	for _, prompt := range []string{s.prompt, ""} {
		for len(f.byPrompt[prompt]) > 0 {
			a := f.byPrompt[prompt][0]
			f.byPrompt[prompt] = f.byPrompt[prompt][1:]
			if !a.named && !a.placed {
				return a
			}
		}
	}
	return nil
}

// splice adds the steps of t. If t is a subagent's, origin says whose, and where it belongs.
func (f *family) splice(t *transcript, origin Step) {
	spawns := t.spawns
	for i, step := range t.Steps {
		step.Number, step.subagent, step.unplaced = cmp.Or(origin.Number, step.Number), origin.subagent, origin.unplaced
		var a *subagent
		if len(spawns) > 0 && spawns[0].step == i {
			if spawns[0].inline {
				step.Unread = ""
			} else if a = f.match(spawns[0]); a != nil {
				step.Unread = ""
			} else if t.sidechains > 0 {
				step.Unread = ""
				t.sidechains--
			}
			spawns = spawns[1:]
		}
		f.steps = append(f.steps, step)
		if a != nil && !a.placed {
			a.placed, step.subagent = true, a.file
			f.splice(a.transcript, step)
		}
	}
}
