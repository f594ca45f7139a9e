package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/record"
	"github.com/specfirst/specfirst/probe/sandbox"
)

func (a *Agent) outsideTranscript(round int) string {
	return filepath.Join(a.team.Dir, fmt.Sprintf("%s.%d.transcript", a.Name, round+1))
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
	promptFile, history := filepath.Join(shell.home, "prompt.md"), filepath.Join(shell.home, "transcript")
	if err := errors.Join(probe.WriteFile(promptFile, []byte(prompt+"\n")), os.RemoveAll(history)); err != nil {
		return "", err
	}
	cli.Notef("%s agent: round %d", a.Name, round+1)
	out, err := shell.run(ctx, sandbox.Command{
		Argv: append([]string{"/bin/sh", "-c", `exec "$@" <"$SPECFIRST_PROMPT"`, "-"}, program.Command...),
		Env: []string{
			"SPECFIRST_PROMPT=" + promptFile, "SPECFIRST_TRANSCRIPT=" + history,
			"SPECFIRST_PHASE=" + a.Name, "SPECFIRST_ROUND=" + strconv.Itoa(round+1),
		},
		Timeout: a.team.Limits.Time, Keep: 1 << 20,
	})
	if data, missing := ReadFile(shell.home, "transcript"); missing == nil {
		err = errors.Join(err, probe.WriteFile(a.outsideTranscript(round), []byte(record.Redact(string(data)))))
	}
	if err != nil {
		return "", err
	}
	text := record.Redact(out.String())
	if out.Status != probe.Exit(0) {
		return "", fmt.Errorf("the %s agent failed; run again to retry this round:\n%s", a.Name, text[max(0, len(text)-2000):])
	}
	return Done, a.log.add(entry{Message: llm.Message{Role: llm.Assistant, Text: text}})
}
