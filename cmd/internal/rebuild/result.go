package rebuild

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// A Result is the outcome of a run.
type Result struct {
	Target  string        `json:"target"`
	Model   string        `json:"model"`
	Mode    Mode          `json:"mode"`
	Verdict judge.Verdict `json:"verdict"`
	// Passed says that every oracle passed, held out or not, and that the verdict is clean.
	Passed bool `json:"passed"`
	// Score is the share of the visible oracles that passed, or zero for a violation.
	Score        float64  `json:"score"`
	Oracles      int      `json:"oracles"`
	HeldOutScore *float64 `json:"held_out_score"` // nil if none was held out
	HeldOut      int      `json:"held_out_oracles"`
	// GreyBox says that feedback drew on probes made with the source or coverage.
	GreyBox bool `json:"grey_box"`

	Turns        int               `json:"turns"`
	Cost         *float64          `json:"cost"` // nil if unknown
	Agents       map[string]*Phase `json:"agents"`
	Coverage     *float64          `json:"coverage"` // percent of lines, by both agents
	Rounds       []Round           `json:"rounds"`
	BestRound    int               `json:"best_round"` // from 1
	SpecSentBack int               `json:"spec_sent_back"`
	SpecFindings []string          `json:"spec_findings"` // that were left
	Code         Size              `json:"code"`
}

// A Phase is what one agent did.
type Phase struct {
	agent.Stats
	Probes      int               `json:"probes"`
	Percent     *float64          `json:"percent"` // of the reference's lines; nil without coverage
	Protections agent.Protections `json:"protections"`
	Findings    []judge.Finding   `json:"findings"`
}

// A Size measures source code.
type Size struct {
	Files int `json:"files"`
	Lines int `json:"lines"`
}

var codeFiles = strings.Fields(".c .cc .cpp .h .hpp .go .rs .py .js .mjs .ts .java .pl .rb .sh .awk .lua .zig")

func codeSize(dir string) (size Size) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && slices.Contains(codeFiles, filepath.Ext(path)) {
			data, _ := agent.ReadFile(filepath.Dir(path), d.Name())
			size.Files, size.Lines = size.Files+1, size.Lines+bytes.Count(data, []byte("\n"))
		}
		return nil
	})
	return size
}

// finish scores the best version, and writes the run's files.
func (r *run) finish(ctx context.Context, whole *suite.Suite) (*Result, error) {
	visible, heldOut, credits, err := r.oracles(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := agent.CopyTree(r.version(r.Best), r.path("code"), nil); err != nil {
		return nil, err
	}
	res := &Result{
		Target: whole.Target.String(), Model: cmp.Or(r.Config.Name, "outside agent"), Mode: r.Mode, Verdict: judge.Clean,
		Score: r.BestScore.Score, HeldOut: len(heldOut), Cost: r.team.Usage().Cost, Agents: map[string]*Phase{},
		Oracles: len(slices.DeleteFunc(slices.Clone(visible), func(e probe.Entry) bool { return e.Quarantined })),
		GreyBox: len(r.Rounds) > 1 && slices.ContainsFunc(credits, func(c probe.Credit) bool { return c.GreyBox }),
		Rounds:  r.Rounds, BestRound: r.Best + 1, SpecSentBack: r.SentBack, SpecFindings: append([]string{}, r.Findings...), Code: codeSize(r.path("code")),
	}
	if len(heldOut) > 0 {
		unseen, err := r.check(ctx, r.path("code"), heldOut, new(gate.History))
		if err != nil {
			return nil, err
		}
		res.HeldOutScore = &unseen.Score
	}
	for _, a := range r.team.Agents {
		phase := &Phase{Stats: a.Stats(), Protections: r.machine.Protections(a), Findings: r.judge(a)}
		phase.EndedBy, res.Agents[a.Name], res.Turns = r.Endings[a.Name], phase, res.Turns+phase.Turns
		for _, f := range phase.Findings {
			if res.Verdict != judge.Violation {
				res.Verdict = f.Verdict
			}
		}
	}
	if res.Verdict == judge.Violation {
		res.Score = 0
		if res.HeldOutScore != nil {
			*res.HeldOutScore = 0
		}
	}
	res.Passed = res.Verdict == judge.Clean && res.Score == 1 && r.BestScore.Undecided == "" && (res.HeldOutScore == nil || *res.HeldOutScore == 1)
	if len(credits) > 0 {
		if err := errors.Join(res.measure(ctx, whole, slices.Concat(visible, heldOut), credits, r.Suffix), whole.WriteReport(ctx, r.path("report.html"), res)); err != nil {
			return nil, err
		}
	}
	return res, errors.Join(
		files.Write(r.path(".gitignore"), []byte("/report.html\n/work/\n")),
		r.team.WriteTrajectory(r.path("transcripts", "trajectory.json"), cmp.Or(r.Project, r.build.Name)),
		agent.WriteJSON(r.path("result.json"), res),
		files.RemoveAll(r.path("work", "versions")), files.RemoveAll(string(r.suite.Journal)))
}

// judge returns the findings on an agent. What cannot be judged needs review.
func (r *run) judge(a *agent.Agent) []judge.Finding {
	findings := []judge.Finding{}
	histories, unjudged := a.Histories(r.path("work", a.Name))
	for _, h := range histories {
		result, err := judge.Judge(h, judge.Options{Rules: r.Rules, Project: cmp.Or(r.Project, r.build.Name)})
		unjudged = errors.Join(unjudged, err)
		if err == nil {
			findings = append(findings, result.Findings...)
		}
	}
	if unjudged != nil {
		findings = append(findings, judge.Finding{Rule: "unjudged", Verdict: judge.Review, Reason: unjudged.Error()})
	}
	return findings
}

// measure adds each agent's probes and coverage.
func (res *Result) measure(ctx context.Context, p *suite.Suite, entries []probe.Entry, credits []probe.Credit, suffix string) error {
	theirs := map[string]bool{}
	for _, c := range credits {
		if name, ours := strings.CutSuffix(c.Agent, suffix); ours && res.Agents[name] != nil {
			res.Agents[name].Probes++
			theirs[c.ID] = true
		}
	}
	tally, _, err := p.Measure(ctx, slices.DeleteFunc(entries, func(e probe.Entry) bool { return !theirs[e.ID] }))
	if errors.Is(err, suite.ErrNoCoverage) {
		return nil
	} else if err != nil {
		return err
	}
	figures := tally.Figures()
	res.Coverage = &figures.Percent
	for name, phase := range res.Agents {
		phase.Percent = new(0.0)
		if figures.Agents[name+suffix] != nil {
			phase.Percent = &figures.Agents[name+suffix].Percent
		}
	}
	return nil
}
