package feature

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

const (
	chainDir      = "codespec"
	mostSendBacks = 8
	mostRevisions = 3
	draftDir      = "draft"
)

// Rejected ends a phase whose specs were still faulty after every send-back.
const Rejected agent.Ending = "Rejected"

// A dialog is how far an agent that writes specs has come.
type dialog struct {
	Round    int
	Prompt   string
	Tests    bool // the chains are accepted, and their tests are due
	SentBack int
	Faults   []string
}

// design has the chains written and then their tests, and freezes both.
func (r *run) design(ctx context.Context, a *agent.Agent, room *agent.Room) (agent.Ending, error) {
	ending, err := r.settle(ctx, a, room, &dialog{Prompt: r.prompt("design", nil)})
	if err != nil || ending != agent.Done {
		return ending, err
	}
	_, err = agent.CopyTree(r.work(draftDir), r.work(frozenDir), nil)
	return ending, err
}

// adopt takes the design in [Options.Chains], and holds it to the same rules as an agent's. Its
// tests are in the repository, or in that folder under the paths that they are to have.
func (r *run) adopt(ctx context.Context, _ *agent.Agent, room *agent.Room) (_ agent.Ending, err error) {
	_, err = overlay(r.Chains, room.Dir, testFiles(r.Chains))
	entries, unread := os.ReadDir(r.Chains)
	for _, entry := range entries {
		if ending := path.Ext(entry.Name()); slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(ending)) {
			data, unread := files.Read(filepath.Join(r.Chains, entry.Name()), files.MaxText)
			err = errors.Join(err, unread, agent.WriteFile(room.Dir, path.Join(chainDir, strings.TrimSuffix(entry.Name(), ending)+".yaml"), data))
		}
	}
	if err := errors.Join(err, unread); err != nil {
		return "", err
	}
	d := &dialog{}
	r.Dialogs["design"] = d
	if d.Faults, err = r.review(ctx, room.Dir, r.Variant.behavior()); err != nil || len(d.Faults) > 0 {
		return Rejected, err
	}
	_, err = agent.CopyTree(r.work(draftDir), r.work(frozenDir), nil)
	return agent.Done, err
}

// settle sends specs back until they are sound, which leaves them in draftDir.
func (r *run) settle(ctx context.Context, a *agent.Agent, room *agent.Room, first *dialog) (agent.Ending, error) {
	if r.Dialogs[a.Name] == nil {
		r.Dialogs[a.Name] = first
	}
	for d := r.Dialogs[a.Name]; ; d.Round++ {
		if err := r.save(); err != nil {
			return "", err
		}
		ending, err := a.Work(ctx, room, d.Round, d.Prompt)
		if err != nil {
			return "", err
		}
		if d.Faults, err = r.review(ctx, room.Dir, d.Tests); err != nil {
			return "", err
		}
		cli.Notef("%s: %s", a.Name, show.Plural(len(d.Faults), "fault"))
		switch sound := len(d.Faults) == 0; {
		case sound && (d.Tests || !r.Variant.behavior()):
			return agent.Done, nil
		case ending != agent.Done:
			return ending, nil
		case sound:
			d.Tests, d.Prompt = true, r.prompt("behaviors", nil)
		case d.SentBack == mostSendBacks:
			return Rejected, nil
		default:
			d.SentBack, d.Prompt = d.SentBack+1, prompts.Text("faults", d.Faults[:min(len(d.Faults), 30)])
		}
	}
}

// readChains returns the chains in a folder's chainDir, and their files.
func readChains(dir string) (chains []*chain.Chain, files []string, faults error) {
	entries, _ := os.ReadDir(filepath.Join(dir, chainDir))
	for _, entry := range entries {
		if name := path.Join(chainDir, entry.Name()); path.Ext(name) == ".yaml" {
			data, err := agent.ReadFile(dir, name)
			if err != nil {
				return nil, nil, err
			}
			more, err := chain.Parse(name, data)
			chains, files, faults = append(chains, more...), append(files, name), errors.Join(faults, err)
		}
	}
	if len(files) == 0 {
		faults = fmt.Errorf("there is no chain in %s/*.yaml", chainDir)
	}
	return chains, files, faults
}

// isTest reports whether a path is a test or its data, which the coding agent
// cannot change.
func isTest(name string) bool {
	base := path.Base(name)
	return strings.HasSuffix(base, "_test.go") || strings.HasSuffix(base, "_test.py") || isHook(name) ||
		strings.HasPrefix(base, "test") && path.Ext(base) == ".py" && base != "testing.py" || strings.Contains("/"+name, "/testdata/")
}

func isHook(name string) bool {
	return slices.Contains([]string{"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}, path.Base(name))
}

// review puts the specs of the folder dir beside the repository in draftDir, and
// returns their faults.
func (r *run) review(ctx context.Context, dir string, tests bool) (faults []string, err error) {
	chains, list, invalid := readChains(dir)
	if invalid != nil {
		return strings.Split(invalid.Error(), "\n"), nil
	}
	if r.Variant != NoEvidence {
		if faults, err = r.checkEvidence(ctx, dir); err != nil {
			return nil, err
		}
	}
	for _, c := range chains {
		if c.IsDoc() {
			continue
		} else if len(c.Links) < 2 {
			faults = append(faults, c.File+": a chain joins at least two units")
		}
		if tests && len(c.Behaviors) == 0 {
			faults = append(faults, c.File+": it has no behaviors")
		}
		for _, b := range c.Behaviors {
			if !isTest(chain.FileOf(b.Test)) {
				faults = append(faults, fmt.Sprintf("%s:%d: %s is not named as a test file is", c.File, b.Line, chain.FileOf(b.Test)))
			}
		}
	}
	if len(faults) > 0 {
		return faults, nil
	}
	if _, err := agent.CopyTree(r.work(baseDir), r.work(draftDir), nil); err != nil {
		return nil, err
	}
	if tests {
		list = append(list, testFiles(dir)...)
	}
	changed, err := overlay(dir, r.work(draftDir), list)
	if err != nil {
		return []string{err.Error()}, nil
	}
	for _, name := range changed {
		// Only the instruction, or a revision, which is logged, may change a test that the repository has.
		asked := slices.ContainsFunc(chains, func(c *chain.Chain) bool {
			return slices.ContainsFunc(c.Behaviors, func(b chain.Behavior) bool { return b.Changes != "" && chain.FileOf(b.Test) == name })
		})
		if isTest(name) && files.Exists(r.work(baseDir), name) && r.Endings["design"] == "" && !r.Greenfield && !asked {
			faults = append(faults, name+` was there before; restore it, and put your tests in new files. `+
				`If the instruction asks for one of its tests to change, list that under behaviors, and quote the words in "changes"`)
		}
	}
	if len(faults) > 0 || !r.Variant.executable() {
		return faults, nil
	}
	return r.checkUnmet(ctx, chains, tests)
}

func testFiles(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && name != "." && notSource(dir, name, d) {
			return agent.Skip(d)
		} else if err == nil && d.Type().IsRegular() && isTest(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// checkEvidence confirms that each link has evidence, and that the chains cover the instruction.
func (r *run) checkEvidence(ctx context.Context, dir string) (faults []string, err error) {
	review, err := r.evidence(ctx, dir)
	for _, c := range review.Checks {
		if c.Status != chain.Holds {
			faults = append(faults, c.Source+": "+c.Message)
		}
	}
	for _, sentence := range review.Uncovered {
		faults = append(faults, fmt.Sprintf("no chain quotes %q; add one, or say under \"unchecked\" why it needs no check", sentence))
	}
	return faults, err
}

// checkUnmet confirms that the specs fail before the change, or they would prove nothing.
func (r *run) checkUnmet(ctx context.Context, chains []*chain.Chain, tests bool) (faults []string, err error) {
	if !tests && r.Variant.behavior() {
		return nil, nil // a chain of existing units is new only through its tests
	}
	checks, err := r.check(ctx, r.work(draftDir))
	if failure := (undecided{}); errors.As(err, &failure) {
		return []string{failure.Error()}, nil
	} else if err != nil {
		return nil, err
	}
	for _, c := range chains {
		own := slices.DeleteFunc(slices.Clone(checks), func(check chain.Check) bool { return check.Requirement != c.Requirement })
		if (!tests || c.IsDoc()) && chain.Pass(own) {
			faults = append(faults, c.File+": the chain holds before any change, so it asks for nothing")
		}
		for _, check := range own {
			switch {
			case check.Kind != chain.KindBehavior:
			case check.Status == chain.Holds || check.Status == chain.Violated && check.Output == "" && check.Position != check.Source:
				faults = append(faults, check.Source+": "+check.Unit+" passes before any change, so it tests nothing new")
			case check.Status == chain.Unknown || check.Position == check.Source:
				faults = append(faults, check.Source+": "+check.Message)
			}
		}
	}
	return faults, nil
}

// A Revision is a spec that the coding agent disputed, and what came of that.
type Revision struct {
	Dispute string `json:"dispute"`
	Ruling  string `json:"ruling"`
	Diff    string `json:"diff"` // empty if the specs stand
}

func reviser(i int) string { return fmt.Sprint("revise-", i+1) }

// revise has a fresh agent, which never sees the implementation, rule on a dispute.
func (r *run) revise(ctx context.Context, dispute string) error {
	name := reviser(len(r.Revisions))
	return r.phase(ctx, name, frozenDir, func(ctx context.Context, a *agent.Agent, room *agent.Room) (agent.Ending, error) {
		ending, err := r.settle(ctx, a, room, &dialog{Prompt: r.prompt("revise", map[string]any{"Dispute": dispute}), Tests: r.Variant.behavior()})
		if err != nil {
			return "", err
		}
		ruling, _ := agent.ReadFile(room.Dir, "RULING.md")
		revision := Revision{Dispute: dispute, Ruling: fmt.Sprintf("%.4000s", ruling)}
		if ending == agent.Done && files.Exists(r.work(draftDir)) {
			before, err := r.git.tree(ctx, r.work(frozenDir), "")
			if err == nil {
				revision.Diff, err = r.git.diff(ctx, before, r.work(draftDir))
			}
			if err == nil {
				_, err = agent.CopyTree(r.work(draftDir), r.work(frozenDir), nil)
			}
			if err != nil {
				return "", err
			}
		}
		r.Revisions, r.Ruling = append(r.Revisions, revision), prompts.Text("ruling", revision)
		return ending, nil
	})
}
