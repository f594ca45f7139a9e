package rebuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/spec"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

const (
	mostSendBacks = 8
	mostFindings  = 40 // in one message
)

// specify is the spec phase. Of all that it does, only SPEC.md goes on.
func (r *run) specify(ctx context.Context, a *agent.Agent, room *agent.Room) (agent.Ending, error) {
	if r.Explore > 0 && !r.Explored {
		if err := r.explore(ctx, room); err != nil {
			return "", err
		}
	}
	for {
		prompt := r.task("spec", room)
		if r.SentBack > 0 {
			prompt = prompts.Text("spec-feedback", r.Findings[:min(len(r.Findings), mostFindings)])
		}
		ending, err := a.Work(ctx, room, r.SentBack, prompt)
		if err != nil {
			return "", err
		}
		text, unread := agent.ReadFile(room.Dir, "SPEC.md")
		if r.Findings, err = r.checkSpec(ctx, text, unread); err != nil {
			return "", err
		}
		cli.Notef("SPEC.md: %s", show.Plural(len(r.Findings), "finding"))
		if len(r.Findings) == 0 || ending != agent.Done || r.SentBack == mostSendBacks {
			if unread == nil {
				err = errors.Join(files.Write(r.path("SPEC.md"), text), files.Write(r.path("work", CodingAgent, "SPEC.md"), text))
			}
			return ending, err
		}
		r.SentBack++
		if err := r.save(); err != nil {
			return "", err
		}
	}
}

// explore gives the spec agent what the blind explorer finds.
func (r *run) explore(ctx context.Context, room *agent.Room) error {
	r.suite.Withheld = r.HeldOut
	if _, err := r.suite.Explore(ctx, suite.Exploration{Budget: r.Explore, Seed: 1, Blind: true, Docs: r.Docs}); err != nil {
		return err
	}
	evidence, err := r.evidenceOf(ctx, suite.Explorer)
	if err != nil {
		return err
	}
	r.Explored = true
	return errors.Join(agent.WriteFile(room.Dir, "FINDINGS.md", evidence.Markdown()), r.save())
}

// evidenceOf returns the probes that the agents made blind, and that are not held out.
func (r *run) evidenceOf(ctx context.Context, agents ...string) (*spec.Evidence, error) {
	visible, _, credits, err := r.oracles(ctx)
	if err != nil {
		return nil, err
	}
	theirs := map[string]bool{}
	for _, c := range credits {
		theirs[c.ID] = theirs[c.ID] || slices.Contains(agents, c.Agent) && !c.GreyBox
	}
	return r.suite.SpecEvidence(slices.DeleteFunc(visible, func(e probe.Entry) bool { return !theirs[e.ID] }))
}

func (r *run) checkSpec(ctx context.Context, text []byte, unread error) ([]string, error) {
	agents := []string{SpecAgent + r.Suffix}
	if r.Explored {
		agents = append(agents, suite.Explorer)
	}
	evidence, err := r.evidenceOf(ctx, agents...)
	switch {
	case err != nil:
		return nil, err
	case errors.Is(unread, fs.ErrNotExist):
		return []string{"there is no ./SPEC.md"}, nil
	case unread != nil || len(text) > spec.MaxSize:
		return []string{"./SPEC.md must be a plain file of at most 2 MiB"}, nil
	}
	verifier, err := r.suite.Verifier(ctx)
	if err != nil {
		return nil, err
	}
	findings, err := evidence.Check(ctx, text, verifier)
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("line %d: %s", f.Line, f.Message))
	}
	return lines, err
}
