package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/secret"
)

// Files in the room's home.
const promptFile, historyFile = "prompt.md", "transcript"

func (a *Agent) outsideTranscript(round int) string {
	return filepath.Join(a.team.Dir, fmt.Sprintf("%s.%d.transcript", a.Name, round+1))
}

// outsideRoom adds the agent's variables to the room. Were they the command's alone,
// the recorder would take them for inputs of its calls.
func (a *Agent) outsideRoom(r Room) *Room {
	r.Env = slices.Concat(r.Env, []string{
		"SPECFIRST_PROMPT=" + filepath.Join(r.home(), promptFile), "SPECFIRST_TRANSCRIPT=" + filepath.Join(r.home(), historyFile),
		"SPECFIRST_PHASE=" + a.Name, "SPECFIRST_ROUND=" + strconv.Itoa(a.log.rounds()),
	})
	return &r
}

// runOutside runs an outside agent once. It has no memory that we know of, so
// each round's prompt repeats the task.
func (a *Agent) runOutside(ctx context.Context, shell *Shell) (Ending, error) {
	if ending, err := a.overLimit(); ending != "" || err != nil {
		return ending, err
	}
	program, err := sandbox.ParseProgram(a.Command)
	if err != nil {
		return "", err
	}
	round, prompt := a.log.rounds()-1, a.log.entries[0].Text
	if round > 0 {
		prompt = prompts.Text("again", map[string]string{"Task": prompt, "Feedback": a.log.last().Text})
	}
	if err := errors.Join(WriteFile(shell.home, promptFile, []byte(prompt+"\n")), RemoveFile(shell.home, historyFile)); err != nil {
		return "", err
	}
	cli.Notef("%s agent: round %d", a.Name, round+1)
	out, err := shell.run(ctx, sandbox.Command{
		Argv:    append([]string{"/bin/sh", "-c", `exec "$@" <"$SPECFIRST_PROMPT"`, "-"}, program.Command...),
		Timeout: a.team.Limits.Time, Keep: 1 << 20,
	})
	if data, missing := ReadFile(shell.home, historyFile); missing == nil {
		err = errors.Join(err, files.Write(a.outsideTranscript(round), []byte(secret.Redact(string(data)))))
	}
	if err != nil {
		return "", err
	}
	text := secret.Redact(out.String())
	if out.Status != probe.Exit(0) {
		return "", fmt.Errorf("the %s agent failed; run again to retry this round:\n%s", a.Name, text[max(0, len(text)-2000):])
	}
	return Done, a.log.add(entry{Message: llm.Message{Role: llm.Assistant, Text: text}})
}
