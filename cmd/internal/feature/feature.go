// Package feature is the CodeSpec method: a design agent writes functional chains
// and their tests, and a coding agent edits until both kinds of spec pass.
package feature

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/show"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = agent.ParsePrompts(promptFiles)

// A Variant is the method, or one of the paper's ablations.
type Variant string

// The variants.
const (
	Full           Variant = "full"
	NoSpecs        Variant = "no-specs"
	NoArchitecture Variant = "no-architecture"
	NoBehavior     Variant = "no-behavior"
	NoEvidence     Variant = "no-evidence"
	TextOnly       Variant = "text" // the chains are shown, and never run
)

// Variants lists every Variant.
var Variants = []Variant{Full, NoSpecs, NoArchitecture, NoBehavior, NoEvidence, TextOnly}

func (v Variant) executable() bool { return v != NoSpecs && v != TextOnly }
func (v Variant) behavior() bool   { return v.executable() && v != NoBehavior }

// checkFlags are those with which "chain check" runs the variant's specs.
func (v Variant) checkFlags() string {
	return map[Variant]string{NoArchitecture: "--no-architecture ", NoBehavior: "--no-behavior "}[v]
}

// Options say how to run.
type Options struct {
	Instruction string
	Repo, Out   string
	Variant     Variant
	Model       llm.Model
	Config      llm.Config
	Limits      agent.Limits
	MaxRounds   int // zero for as many as the limits allow
	View        agent.View
	Command     string // of an outside agent, which stands in for the model
	Chains      string // a folder with a design, which takes the place of the design phase
	DesignOnly  bool   // to stop once the design is frozen; without it, the same run goes on
	KeepChains  bool   // to put the chains into the patch
	Copied      bool   // Repo was made by [CopyRepo]
}

// Check reports what is wrong with the options, without doing any work.
func (o Options) Check() error {
	switch info, err := os.Stat(o.Repo); {
	case strings.TrimSpace(o.Instruction) == "":
		return errors.New("the instruction is empty")
	case err != nil || !info.IsDir():
		return fmt.Errorf("the repository %s is not a folder; for a new project, make an empty one", o.Repo)
	case o.MaxRounds < 0:
		return errors.New("the number of rounds cannot be negative")
	case !slices.Contains(Variants, o.Variant):
		return fmt.Errorf("unknown variant %q; choose from %v", o.Variant, Variants)
	case o.Variant == NoSpecs && (o.Chains != "" || o.DesignOnly):
		return errors.New("the variant no-specs has no design")
	case o.Chains != "" && !files.Exists(o.Chains):
		return fmt.Errorf("there is no folder %s", o.Chains)
	}
	return o.Limits.Check(o.Config.Price, o.Command != "")
}

// state is what a run has finished, as saved in its folder.
type state struct {
	Tree       string // of the repository as it was
	Greenfield bool
	Passed     []string // the tests that passed before
	Failed     []string // those that did not
	Lost       []string // those of them that pass with the files which our copy lacks
	Ruling     string   // on a dispute, until the coding agent is told
	Endings    map[string]agent.Ending
	Dialogs    map[string]*dialog
	Rounds     []Round
	Best       int
	Last       verdict
	BestChecks []chain.Check
	Revisions  []Revision
}

type run struct {
	Options
	state
	git     git
	machine *agent.Machine
	team    *agent.Team
}

// The folders of a run, below "work".
const (
	originalDir = "original" // the repository as it was
	baseDir     = "base"     // that, with a skeleton if it was empty
	frozenDir   = "frozen"   // that, with the specs
)

func (r *run) work(names ...string) string {
	return filepath.Join(append([]string{r.Out, "work"}, names...)...)
}

func (r *run) save() error { return agent.WriteJSON(r.work("state.json"), r.state) }

// Run does a run, or what is left of the one in o.Out. It changes nothing in o.Repo.
func Run(ctx context.Context, o Options) (result *Result, err error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o.Instruction = strings.TrimSpace(string(files.Clean([]byte(o.Instruction))))
	if o.Repo, err = files.RealPath(o.Repo); err != nil {
		return nil, err
	}
	r := &run{Options: o}
	var release func()
	settings := []any{o.Repo, o.Instruction, o.Variant, cmp.Or(o.Command, o.Config.Name), o.Config.Effort}
	if o.Chains != "" {
		digest, err := source.Digest(o.Chains)
		if settings = append(settings, digest); err != nil {
			return nil, err
		}
	}
	if r.Out, release, err = agent.Claim(o.Out, settings...); err != nil {
		return nil, err
	}
	defer release()
	if found, err := agent.ReadJSON(filepath.Join(r.Out, "result.json"), &result); found || err != nil {
		return result, err
	}
	r.git = git(r.work("git"))
	if o.Command != "" {
		program, err := sandbox.ParseProgram(o.Command)
		if err != nil {
			return nil, err
		}
		o.View.Read = append(slices.Clip(o.View.Read), slices.DeleteFunc(program.Command, func(word string) bool { return !filepath.IsAbs(word) })...)
	}
	if r.machine, err = newMachine(ctx, o.View, o.Repo, r.Out); err != nil {
		return nil, err
	}
	defer r.machine.Close()
	r.team = &agent.Team{Model: o.Model, Limits: o.Limits, Dir: filepath.Join(r.Out, "transcripts")}
	if found, err := agent.ReadJSON(r.work("state.json"), &r.state); err != nil {
		return nil, err
	} else if !found {
		if err := r.begin(ctx); err != nil {
			return nil, err
		}
	}
	if r.Greenfield && o.Chains == "" {
		if err := r.phase(ctx, "skeleton", baseDir, r.sketch); err != nil {
			return nil, err
		}
	}
	if o.Variant != NoSpecs {
		design := r.design
		if o.Chains != "" {
			design = r.adopt
		}
		if err := r.phase(ctx, "design", baseDir, design); err != nil {
			return nil, err
		}
	}
	if o.DesignOnly && r.Endings["design"] == agent.Done {
		return r.pause()
	}
	if o.Variant == NoSpecs || r.Endings["design"] == agent.Done {
		for i := range r.Revisions { // so that a resumed run counts what they cost
			if err := r.phase(ctx, reviser(i), frozenDir, nil); err != nil {
				return nil, err
			}
		}
		if err := r.phase(ctx, "coding", r.specDir(), r.code); err != nil {
			return nil, err
		}
	}
	return r.finish()
}

// newMachine returns what agents see while they work on a copy of repo: the
// compilers, Go's modules, and the repository's virtual environment.
func newMachine(ctx context.Context, v agent.View, repo, out string) (*agent.Machine, error) {
	v.Modules, v.Hide, v.Venv = true, append(slices.Clip(v.Hide), out), cmp.Or(v.Venv, chain.Venv(repo))
	return agent.NewMachine(ctx, v)
}

// specDir is the repository with the variant's specs, if it has any.
func (r *run) specDir() string {
	if r.Variant == NoSpecs {
		return baseDir
	}
	return frozenDir
}

func (r *run) begin(ctx context.Context) (err error) {
	r.Endings, r.Dialogs = map[string]agent.Ending{}, map[string]*dialog{}
	if err := errors.Join(r.copyRepo(r.work(originalDir)), copyOwn(r.work(originalDir), r.work(baseDir))); err != nil {
		return err
	}
	if r.Tree, err = r.git.tree(ctx, r.work(baseDir), ""); err != nil {
		return err
	}
	entries, _ := os.ReadDir(r.work(baseDir))
	r.Greenfield = !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return e.Name()[0] != '.' && filepath.Ext(e.Name()) != ".md" && e.Name() != "LICENSE"
	})
	suite, err := r.suite(ctx, r.work(baseDir))
	if err != nil {
		return fmt.Errorf("running the repository's tests: %w", err)
	}
	cli.Notef("before the change, %s pass and %d do not", show.Plural(len(suite.Passed), "test"), len(suite.Failed))
	r.Passed, r.Failed = suite.Passed, slices.Sorted(maps.Keys(suite.Failed))
	if err := r.findLost(ctx); err != nil {
		return err
	}
	return r.save()
}

// findLost names the tests that fail only because our copy lacks keys or version control. No
// agent sees the fuller copy in which it tries them.
func (r *run) findLost(ctx context.Context) error {
	if len(r.Failed) == 0 {
		return nil
	}
	whole := r.work("whole")
	defer files.RemoveAll(whole) //nolint:errcheck // the end of the run removes it too
	if _, err := agent.CopyTree(r.Repo, whole, func(name string, d fs.DirEntry) bool {
		return isInstalled(r.Repo, name, d) || filepath.Join(r.Repo, name) == r.Out
	}); err != nil {
		return err
	}
	suite, err := r.suite(ctx, whole)
	r.Lost = slices.DeleteFunc(suite.Passed, func(name string) bool { return slices.Contains(r.Passed, name) })
	if len(r.Lost) > 0 {
		cli.Notef("these pass only with files that agents do not get, so they check nothing here: %s", strings.Join(r.Lost, ", "))
	}
	return err
}

// phase gives an agent a copy of the folder from, unless it has finished.
func (r *run) phase(ctx context.Context, name, from string, work func(context.Context, *agent.Agent, *agent.Room) (agent.Ending, error)) error {
	a, err := r.team.Agent(name, r.Command)
	if err != nil || r.Endings[name] != "" {
		return err
	}
	room := r.room(r.work(name))
	if a.Stats().Turns == 0 {
		if _, err := agent.CopyTree(r.work(from), room.Dir, nil); err != nil {
			return err
		}
	}
	if r.Endings[name], err = work(ctx, a, room); err != nil {
		return err
	}
	return r.save()
}

func (r *run) prompt(name string, extra map[string]any) string {
	data := map[string]any{
		"Instruction": r.Instruction, "Evidence": r.Variant != NoEvidence, "Executable": r.Variant.executable(),
		"Behavior": r.Variant.behavior(), "CheckFlags": r.Variant.checkFlags(),
	}
	maps.Copy(data, extra)
	return prompts.Text(name, data)
}

// sketch has an empty repository given a skeleton, which the design can cite.
func (r *run) sketch(ctx context.Context, a *agent.Agent, room *agent.Room) (agent.Ending, error) {
	ending, err := a.Work(ctx, room, 0, r.prompt("skeleton", nil))
	if err != nil {
		return "", err
	}
	return ending, copyOwn(room.Dir, r.work(baseDir))
}
