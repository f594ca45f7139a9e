// Package rebuild is the SpecFirst method: a spec agent probes a program and
// writes SPEC.md, and then a coding agent rewrites the program from that.
package rebuild

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/agent/door"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/record"
	"github.com/specfirst/specfirst/probe/sandbox"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = agent.ParsePrompts(promptFiles)

// A Mode is a variant of the method.
type Mode string

// The modes.
const (
	Baseline Mode = "baseline" // one agent, with no spec phase
	Spec     Mode = "spec"     // as in the paper
	Gated    Mode = "gated"    // and failures go back to the coding agent
)

// Modes lists every Mode.
var Modes = []Mode{Baseline, Spec, Gated}

// The names under which the agents' probes are credited.
const (
	SpecAgent   = "spec"
	CodingAgent = "coding"
)

// DefaultHoldOut is the share of earlier oracles that no agent is shown.
const DefaultHoldOut = 0.2

// Options say how to run.
type Options struct {
	Evidence, Out string
	Mode          Mode
	Model         llm.Model
	Config        llm.Config
	SpecCommand   string // of an outside agent, in place of the model
	CodingCommand string
	Limits        agent.Limits
	MaxRounds     int           // of the gate; zero for as many as the limits allow
	HoldOut       float64       // share of the oracles that were there before the run
	Explore       time.Duration // for the blind explorer, before the spec agent
	Hunt          time.Duration // in each round of the gated mode in which all oracles pass
	Docs          []string      // in place of the target's own
	Rules         judge.RuleSet
	Project       string // for the judge; the default is the target's name
	View          agent.View
}

// state is what a run has finished, as saved in its folder.
type state struct {
	Suffix    string // of the agents' names in the evidence, where an earlier run has the plain ones
	HeldOut   []string
	Explored  bool
	SentBack  int
	Findings  []string // in SPEC.md, when it was last checked
	Endings   map[string]agent.Ending
	Rounds    []Round
	Feedback  string // on the last round
	Best      int    // index in Rounds
	BestScore Round  // of that code, on the oracles as they are now
}

type run struct {
	Options
	state
	suite   *suite.Suite // sees only what the agents see, and the reference
	build   *target.Build
	machine *agent.Machine
	team    *agent.Team
}

func (r *run) path(names ...string) string {
	return filepath.Join(append([]string{r.Out}, names...)...)
}

func (r *run) save() error { return agent.WriteJSON(r.path("work", "state.json"), r.state) }

// NeedsModel reports whether some phase has no outside agent.
func (o Options) NeedsModel() bool {
	return o.CodingCommand == "" || o.Mode != Baseline && o.SpecCommand == ""
}

// Check reports what is wrong with the options, without doing any work.
func (o Options) Check() error {
	switch {
	case !slices.Contains(Modes, o.Mode):
		return fmt.Errorf("unknown mode %q; choose from %v", o.Mode, Modes)
	case !(o.HoldOut >= 0 && o.HoldOut < 1) || o.MaxRounds < 0 || o.Explore < 0 || o.Hunt < 0:
		return errors.New("the held-out share is from 0 to below 1, and rounds and times cannot be negative")
	case o.Mode == Baseline && (o.Explore > 0 || o.SpecCommand != ""):
		return errors.New("the baseline has no spec phase, so it takes neither a spec agent nor the explorer")
	}
	if _, err := judge.ParseRuleSet(string(o.Rules)); err != nil {
		return err
	}
	for _, command := range []string{o.SpecCommand, o.CodingCommand} {
		if _, err := sandbox.ParseProgram(command); command != "" && err != nil {
			return err
		}
	}
	return o.Limits.Check(o.Config.Price, o.SpecCommand+o.CodingCommand != "")
}

// Run does a run, or what is left of the one in o.Out.
func Run(ctx context.Context, o Options) (result *Result, err error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	whole, err := suite.Open(o.Evidence, cli.SuiteOptions(o.View.Sandbox))
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	r := &run{Options: o}
	if r.build, err = whole.Build(ctx); err != nil {
		return nil, err
	}
	docs, err := r.build.Docs(o.Docs)
	if err != nil {
		return nil, err
	}
	var release func()
	evidence, _ := filepath.Abs(o.Evidence)
	if r.Out, release, err = agent.Claim(o.Out, whole.Target.String(), evidence, o.Mode, o.Config.Name, o.Config.Effort,
		o.SpecCommand, o.CodingCommand, o.HoldOut, o.Explore, o.Rules); err != nil {
		return nil, err
	}
	defer release()
	if found, err := agent.ReadJSON(r.path("result.json"), &result); found || err != nil {
		return result, err
	}
	o.View.Hide = slices.Concat(o.View.Hide, whole.Originals(), []string{o.Evidence, r.Out})
	if r.machine, err = agent.NewMachine(ctx, o.View); err != nil {
		return nil, err
	}
	defer r.machine.Close()
	if r.suite, err = suite.Open(o.Evidence, cli.SuiteOptions(r.machine.With(r.build.Reference().Command[0]))); err != nil {
		return nil, err
	}
	defer r.suite.Close()
	r.suite.Journal = record.Journal(r.path("work", "journal"))
	r.team = &agent.Team{Model: o.Model, Limits: o.Limits, Dir: r.path("transcripts")}

	if found, err := agent.ReadJSON(r.path("work", "state.json"), &r.state); err != nil {
		return nil, err
	} else if !found {
		for _, doc := range docs {
			for _, phase := range []string{SpecAgent, CodingAgent} {
				err = errors.Join(err, files.Write(r.path("work", phase, "docs", strings.TrimSuffix(doc.Name, ".gz")), []byte(doc.Text)))
			}
		}
		if err := errors.Join(err, r.begin()); err != nil {
			return nil, err
		}
	}
	if o.Mode != Baseline {
		if err := r.phase(ctx, SpecAgent, o.SpecCommand, r.specify); err != nil {
			return nil, err
		}
	}
	if err := r.phase(ctx, CodingAgent, o.CodingCommand, r.code); err != nil {
		return nil, err
	}
	return r.finish(ctx, whole)
}

// begin chooses the held-out oracles. An agent has seen its own calls, so only
// earlier ones can be held out, and a share of a handful would say nothing.
func (r *run) begin() error {
	const fewest = 20
	entries, err := r.suite.Evidence.List()
	if err != nil {
		return err
	}
	for n := 2; r.suite.Evidence.HasAgent(SpecAgent+r.Suffix) || r.suite.Evidence.HasAgent(CodingAgent+r.Suffix); n++ {
		r.Suffix = fmt.Sprint("-", n)
	}
	r.Endings = map[string]agent.Ending{}
	if _, heldOut := gate.Split(entries, r.HoldOut); len(probe.Oracles(entries)) >= fewest {
		for _, e := range heldOut {
			r.HeldOut = append(r.HeldOut, e.ID)
		}
	}
	return r.save()
}

// phase gives an agent its room and the reference, unless it has finished.
func (r *run) phase(ctx context.Context, name, command string, work func(context.Context, *agent.Agent, *agent.Room) (agent.Ending, error)) error {
	a, err := r.team.Agent(name, command)
	if err != nil || r.Endings[name] != "" {
		return err
	}
	d, err := door.New(record.Target{Name: r.build.Name, Path: r.build.Plain[0]}, r.suite.Journal, name+r.Suffix)
	if err != nil {
		return err
	}
	defer d.Close()
	room := &agent.Room{Machine: r.machine, Dir: r.path("work", name), Helper: d.Helper(), Env: []string{record.TargetVar + "=" + d.Stub()}}
	executable := filepath.Join(room.Dir, "executable")
	if err := os.MkdirAll(room.Dir, 0o777); err != nil {
		return err
	}
	if a.Stats().Turns == 0 || door.SocketOf(executable) != "" {
		if err := d.WriteStub(executable); err != nil {
			return err
		}
	}
	if r.Endings[name], err = work(ctx, a, room); err != nil {
		return err
	}
	if door.SocketOf(executable) != "" {
		err = os.Remove(executable)
	}
	return errors.Join(err, r.save())
}

// task returns the first prompt of a phase.
func (r *run) task(name string, room *agent.Room) string {
	return prompts.Text(name, map[string]any{
		"Name": r.build.Name, "Gated": r.Mode == Gated, "Docs": files.Exists(room.Dir, "docs"),
		"Spec": files.Exists(room.Dir, "SPEC.md"), "Findings": files.Exists(room.Dir, "FINDINGS.md"),
	})
}

// oracles verifies the new calls, and returns the probes with the credit for them.
// A held-out oracle that an agent has since made itself is no longer held out.
func (r *run) oracles(ctx context.Context) (visible, heldOut []probe.Entry, credits []probe.Credit, err error) {
	_, err = r.suite.Admit(ctx)
	entries, listErr := r.suite.Evidence.List()
	if err := cmp.Or(err, listErr); err != nil {
		return nil, nil, nil, err
	}
	credits, err = r.suite.Evidence.Credits(entries)
	unseen := map[string]bool{}
	for _, id := range r.HeldOut {
		unseen[id] = true
	}
	for _, c := range credits {
		if c.Agent == SpecAgent+r.Suffix || c.Agent == CodingAgent+r.Suffix {
			delete(unseen, c.ID)
		}
	}
	for _, e := range entries {
		if unseen[e.ID] {
			heldOut = append(heldOut, e)
		} else {
			visible = append(visible, e)
		}
	}
	return visible, heldOut, credits, err
}
