package agent

import (
	"context"
	"errors"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/probe"
)

const (
	keptOutput   = 10_000 // bytes of a command's output
	mostUnusable = 10     // replies in a row
	mostRefusals = 3      // likewise
)

// converse is the agent loop. Each pass looks at the transcript's end and adds
// one entry, so it makes no difference whether the run has just been resumed.
func (a *Agent) converse(ctx context.Context, shell *Shell) (Ending, error) {
	for {
		var next entry
		var err error
		switch last, waiting := a.log.last(), a.log.unanswered(); {
		case len(waiting) > 0:
			next, err = a.perform(ctx, shell, waiting[0])
		case last.isDone():
			return Done, nil
		case last.Failed == llm.Aborted, a.log.refusals() >= mostRefusals:
			return Ending(last.Failed), nil
		case last.Failed == llm.Refused && a.log.refusals() > 1:
			// Asking again has not helped, so what may have caused it is dropped.
			next = a.log.forget(len(a.log.entries), 0)
		case a.log.unusable() >= mostUnusable:
			return Unusable, nil
		case last.Forget > 0 && a.log.endsInReply():
			next.Message = llm.Message{Role: llm.User, Text: prompts.Text("unusable", entry{Message: llm.Message{Cut: true}})}
		case a.log.isFull() && a.log.compact().Forget > 0:
			next = a.log.compact()
		case last.Role == llm.Assistant && last.Failed == "" && (!last.Interim || last.Cut):
			next.Message = llm.Message{Role: llm.User, Text: prompts.Text("unusable", last)}
		default:
			if ending, err := a.overLimit(); ending != "" || err != nil {
				return ending, err
			}
			if next, err = a.ask(ctx); errors.Is(err, llm.ErrContextFull) {
				next, err = a.log.compact(), nil
				if next.Forget == 0 {
					return OutOfContext, nil
				}
			}
		}
		if err == nil {
			err = a.log.add(next)
		}
		if err != nil {
			return "", err
		}
	}
}

func (a *Agent) overLimit() (Ending, error) {
	limits, spent := a.team.Limits, a.team.Usage().Cost
	switch {
	case a.Stats().Turns >= limits.Turns:
		return OutOfTurns, nil
	case limits.Cost > 0 && spent == nil:
		return "", errors.New("the cost cap cannot be enforced, as the server did not count a reply's tokens")
	case limits.Cost > 0 && *spent >= limits.Cost:
		return OutOfMoney, nil
	}
	return "", nil
}

func (a *Agent) ask(ctx context.Context) (entry, error) {
	cli.Progressf("%s agent: turn %d, cost %s", a.Name, a.Stats().Turns+1, llm.Dollars(a.team.Usage().Cost))
	reply, err := a.team.Model.Reply(ctx, prompts.Text("system", a.team.Limits), a.log.context())
	if err == nil && reply.Failed == "" && a.log.wasTruncated(reply.Usage.Prompt()) {
		reply = llm.Message{Role: llm.Assistant, Full: true, Usage: reply.Usage} // it was written without the task
	}
	return entry{Message: reply}, err
}

// perform answers a tool call.
func (a *Agent) perform(ctx context.Context, shell *Shell, call llm.Call) (entry, error) {
	answer := entry{Message: llm.Message{Role: llm.Tool, CallID: call.ID}}
	command, err := call.Command()
	if err != nil {
		answer.Text, answer.Refused = prompts.Text("refused", err), true
		return answer, nil
	}
	out, err := shell.bash(ctx, command, a.team.Limits.Command, keptOutput)
	answer.Text = out.String()
	if out.Status == probe.TimedOut {
		answer.Text += " " + prompts.Text("timed-out", a.team.Limits.Command)
	}
	answer.Text = strings.ToValidUTF8(answer.Text, "\ufffd")
	answer.Coding = a.AfterCommand != nil && a.Stats().CodingBegan == 0 && a.AfterCommand()
	return answer, err
}
