// Package agent runs a model, or someone else's agent, in a sandboxed shell.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/probe/files"
)

// Limits bound one phase. Cost bounds all the phases that share a [Team].
type Limits struct {
	Turns   int
	Time    time.Duration
	Command time.Duration
	Cost    float64 // in dollars; zero for no cap
}

// DefaultLimits are those of the SpecFirst paper and of ProgramBench.
var DefaultLimits = Limits{Turns: 1000, Time: 6 * time.Hour, Command: 180 * time.Second}

// An Ending says what ended a round of work.
type Ending string

// The endings. After any but Done, the agent can do no more.
const (
	Done         Ending = "done"
	OutOfTurns   Ending = "turn-limit"
	OutOfTime    Ending = "time-limit"
	OutOfMoney   Ending = "cost-cap"
	OutOfContext Ending = "context" // even compacted, the conversation does not fit
	Unusable     Ending = "unusable-replies"
	Refused             = Ending(llm.Refused) // even with nothing but the task before it
	Aborted             = Ending(llm.Aborted)
	OutOfRounds  Ending = "round-limit"
	Stalled      Ending = "stalled" // three rounds of feedback changed nothing
)

// GiveUp returns why a loop of feedback should end after the given rounds, or "".
// A most of zero is no limit.
func GiveUp[Round any](rounds []Round, digest func(Round) string, most int) Ending {
	const same = 4
	recent := rounds[max(0, len(rounds)-same):]
	switch {
	case len(rounds) == most:
		return OutOfRounds
	case len(recent) == same && !slices.ContainsFunc(recent, func(r Round) bool { return digest(r) != digest(recent[0]) }):
		return Stalled
	}
	return ""
}

// A Team holds what the agents of one run share.
type Team struct {
	Model  llm.Model
	Limits Limits
	Dir    string   // for the transcripts
	Agents []*Agent // those that have been opened
}

// Check reports limits that make no sense, or cannot be enforced.
func (l Limits) Check(price string, outside bool) error {
	switch {
	case l.Turns <= 0 || l.Time <= 0 || l.Command <= 0 || !(l.Cost >= 0):
		return errors.New("the limits on turns, time and cost must be positive")
	case l.Cost > 0 && outside:
		return errors.New("a cost cap cannot be enforced on an outside agent; use its own")
	case l.Cost > 0 && price == "":
		return errors.New("a cost cap cannot be enforced without the model's price; give that too")
	}
	return nil
}

// An Agent is one conversation. It is saved after every message, so it goes on
// where an interrupted run stopped.
type Agent struct {
	Name    string
	Command string // of an outside agent, which stands in for the team's model
	// AfterCommand, if set, reports whether the agent has begun to write code.
	AfterCommand func() (coding bool)

	team *Team
	log  *transcript
}

// Agent opens the conversation with the given name.
func (t *Team) Agent(name, command string) (*Agent, error) {
	log, err := openTranscript(filepath.Join(t.Dir, name+".jsonl"))
	if err != nil {
		return nil, err
	}
	a := &Agent{Name: name, Command: command, team: t, log: log}
	t.Agents = append(t.Agents, a)
	return a, nil
}

// Usage returns what all the agents have used.
func (t *Team) Usage() llm.Usage {
	sum := llm.Free()
	for _, a := range t.Agents {
		sum = sum.Plus(a.Stats().Usage)
	}
	return sum
}

// Work gives the agent the prompt of a round, counted from 0, and lets it work in
// the room until it says that it is done. A round that is finished costs nothing
// to ask for again.
func (a *Agent) Work(ctx context.Context, room *Room, round int, prompt string) (Ending, error) {
	if round < a.log.rounds()-1 {
		return Done, nil
	}
	a.log.begin()
	if round == a.log.rounds() {
		if err := a.log.add(entry{Message: llm.Message{Role: llm.User, Text: prompt}, Prompt: true}); err != nil {
			return "", err
		}
	}
	if last := a.log.last(); last.isDone() {
		return Done, nil
	}
	work, outside := a.converse, a.Command != ""
	if outside {
		work, room = a.runOutside, a.outsideRoom(*room)
	}
	shell, err := room.Open(outside)
	if err != nil {
		return "", err
	}
	defer shell.Close()
	timed, cancel := context.WithTimeout(ctx, a.team.Limits.Time-a.log.elapsed())
	defer cancel()
	ending, err := work(timed, shell)
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		return OutOfTime, nil
	}
	return ending, err
}

// Stats describe a phase.
type Stats struct {
	Turns       int       `json:"turns"`
	Seconds     float64   `json:"seconds"`
	Usage       llm.Usage `json:"usage"`
	Compactions int       `json:"compactions"`
	CodingBegan int       `json:"coding_began,omitempty"` // the turn
	EndedBy     Ending    `json:"ended_by"`
}

// Stats returns the agent's figures so far, but for EndedBy.
func (a *Agent) Stats() Stats {
	s := Stats{Usage: llm.Free()}
	for _, e := range a.log.entries {
		s.Seconds = e.Elapsed.Seconds()
		switch {
		case e.Role == llm.Assistant:
			s.Turns, s.Usage = s.Turns+1, s.Usage.Plus(e.Usage)
		case e.Forget > 0:
			s.Compactions++
		case e.Coding && s.CodingBegan == 0:
			s.CodingBegan = s.Turns
		}
	}
	return s
}

// Histories returns what the agent ran, for the judge. For an outside agent that
// is each transcript that it left, and the error tells of any that it did not.
func (a *Agent) Histories(dir string) (histories []*judge.History, missing error) {
	if a.Command == "" {
		h := &judge.History{Format: "specfirst", Dir: dir}
		for _, command := range commands(a.log.entries) {
			h.Steps = append(h.Steps, judge.Step{Number: len(h.Steps) + 1, Command: command})
		}
		if len(h.Steps) == 0 {
			return nil, nil
		}
		return append(histories, h), nil
	}
	for round := range a.log.rounds() {
		data, err := files.Read(a.outsideTranscript(round), 512<<20)
		var h *judge.History
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("it wrote nothing to $SPECFIRST_TRANSCRIPT")
		} else if err == nil {
			h, err = judge.Read(strings.NewReader(string(data)))
		}
		if err != nil {
			missing = errors.Join(missing, fmt.Errorf("round %d: %w", round+1, err))
			continue
		}
		h.Dir, histories = dir, append(histories, h)
	}
	return histories, missing
}
