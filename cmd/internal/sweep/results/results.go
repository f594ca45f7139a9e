// Package results turns a sweep's cells into the papers' tables.
package results

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/feature"
	"github.com/specfirst/specfirst/cmd/internal/sweep"
	"github.com/specfirst/specfirst/judge"
)

// A Status says what became of a cell. All but Scored count as zero.
type Status string

// The statuses.
const (
	Scored    Status = "scored"
	Violation Status = "violation"
	Missing   Status = "missing" // not finished, or not yet evaluated by the benchmark
	Broken    Status = "infrastructure"
	Declined  Status = "declined"        // the server refused or aborted the replies of a phase
	Rejected  Status = "design-rejected" // so no code was written
)

// Causes count failed tests by where their behaviour was lost.
type Causes struct {
	NeverProbed int `json:"never_probed"`
	NotInSpec   int `json:"not_in_spec"` // probed, and SPEC.md lacks it
	Code        int `json:"code"`        // probed, and in SPEC.md if there is one
	Unknown     int `json:"unknown"`
}

// A Row is one cell.
type Row struct {
	Cell       string         `json:"cell"`
	Task       string         `json:"task"`
	Difficulty string         `json:"difficulty,omitempty"`
	Model      string         `json:"model"`
	Mode       string         `json:"mode"`
	Repeat     int            `json:"repeat"`
	Status     Status         `json:"status"`
	Score      float64        `json:"score"`
	Error      string         `json:"error,omitempty"`
	Causes     Causes         `json:"failed_tests"`
	Outcome    *sweep.Outcome `json:"outcome"` // nil unless it finished
}

// A Group is the cells of one model and mode. Shares are from 0 to 1. The means of
// turns, lines, cost and coverage are over the cells that finished.
type Group struct {
	Model        string             `json:"model"`
	Mode         string             `json:"mode"`
	Cells        int                `json:"cells"`
	Mean         float64            `json:"mean"`
	Deviation    float64            `json:"deviation"` // of the mean, by resampling tasks
	Resolved     float64            `json:"resolved"`
	AtLeast95    float64            `json:"at_least_95"`
	AtLeast90    float64            `json:"at_least_90"`
	ByDifficulty map[string]float64 `json:"by_difficulty"`
	Coverage     map[string]float64 `json:"coverage"` // percent, by agent
	Turns        float64            `json:"turns"`
	Rounds       float64            `json:"rounds"`
	SpecsHold    float64            `json:"specs_hold"` // the share of finished feature cells whose own specs passed
	Lines        float64            `json:"code_lines"`
	Cost         *float64           `json:"cost"` // nil if any is unknown
	Statuses     map[Status]int     `json:"statuses"`
	Causes       Causes             `json:"failed_tests"`
	TaskScores   []float64          `json:"task_scores"` // means over the repeats, in the order of the tasks
}

// A Comparison pairs a model's mode with its baseline, task by task.
type Comparison struct {
	Model    string   `json:"model"`
	Mode     string   `json:"mode"`
	Baseline string   `json:"baseline"`
	Wins     int      `json:"wins"`
	Losses   int      `json:"losses"`
	Ties     int      `json:"ties"`
	Gain     *float64 `json:"relative_gain"` // nil if the baseline scored nothing
	P        float64  `json:"p"`             // of Wilcoxon's signed-rank test
}

// Results are all that a sweep has shown so far.
type Results struct {
	Method      string       `json:"method"`
	Groups      []*Group     `json:"groups"`
	Comparisons []Comparison `json:"comparisons"`
	Rows        []Row        `json:"cells"`
	Spent       float64      `json:"spent"` // the known cost, with that of unfinished cells
}

// Read reads a sweep's cells. It keeps each failed test only if asked to.
func Read(p *sweep.Plan, failures bool) (*Results, error) {
	r := &Results{Method: p.Method, Spent: p.Spent(), Comparisons: []Comparison{}}
	benchmarks, byGroup := map[string]*sweep.Benchmark{}, map[[2]string][]Row{}
	for _, c := range p.Cells() {
		var err error
		if c.Task.Benchmark != "" && benchmarks[c.Task.Name] == nil {
			benchmarks[c.Task.Name], err = sweep.ReadBenchmark(c.Task.Benchmark)
		}
		row, rowErr := readRow(p.Dir(c), c, benchmarks[c.Task.Name])
		if err := cmp.Or(err, rowErr); err != nil {
			return nil, err
		}
		if row.Outcome != nil && !failures {
			row.Outcome.Failures = nil
		}
		key := [2]string{row.Model, row.Mode}
		r.Rows, byGroup[key] = append(r.Rows, row), append(byGroup[key], row)
	}
	baseline := max(0, slices.Index(p.Modes, "baseline"), slices.Index(p.Modes, "no-specs"))
	for _, m := range p.Models {
		var groups []*Group
		for _, mode := range p.Modes {
			groups = append(groups, summarize(byGroup[[2]string{m.Label, mode}], len(p.Tasks)))
		}
		for i, g := range groups {
			r.Groups = append(r.Groups, g)
			if i != baseline {
				r.Comparisons = append(r.Comparisons, compare(g, groups[baseline]))
			}
		}
	}
	return r, nil
}

func readRow(dir string, c sweep.Cell, benchmark *sweep.Benchmark) (Row, error) {
	row := Row{Cell: c.ID(), Task: c.Task.Name, Difficulty: c.Task.Difficulty, Model: c.Model.Label, Mode: c.Mode, Repeat: c.Repeat, Status: Missing}
	_, err := agent.ReadJSON(filepath.Join(dir, sweep.OutcomeFile), &row.Outcome)
	o := row.Outcome
	if o == nil {
		if text, none := os.ReadFile(filepath.Join(dir, sweep.ErrorFile)); none == nil {
			row.Status, row.Error = Broken, strings.TrimSpace(string(text))
		}
		return row, err
	}
	if err == nil && benchmark != nil {
		err = benchmark.Score(dir, o)
	}
	if o.Verdict == judge.Violation {
		row.Status = Violation
	} else if o.EndedBy == feature.Rejected {
		row.Status = Rejected
	} else if o.EndedBy != "" {
		row.Status, row.Error = Declined, string(o.EndedBy)
	} else if o.Score != nil {
		row.Status, row.Score = Scored, *o.Score
	}
	for _, f := range o.Failures {
		switch {
		case f.Probed == nil:
			row.Causes.Unknown++
		case !*f.Probed:
			row.Causes.NeverProbed++
		case f.Cited != nil && !*f.Cited:
			row.Causes.NotInSpec++
		default:
			row.Causes.Code++
		}
	}
	return row, err
}

func means(samples map[string][]float64) map[string]float64 {
	m := map[string]float64{}
	for name, values := range samples {
		m[name] = stat.Mean(values, nil)
	}
	return m
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// summarize takes the rows of a group, repeat after repeat.
func summarize(rows []Row, tasks int) *Group {
	g := &Group{Model: rows[0].Model, Mode: rows[0].Mode, Cells: len(rows), Statuses: map[Status]int{}, TaskScores: make([]float64, tasks)}
	levels, coverage, figures := map[string][]float64{}, map[string][]float64{}, map[string][]float64{}
	add := func(name string, v float64) { figures[name] = append(figures[name], v) }
	for i, row := range rows {
		g.Statuses[row.Status]++
		g.TaskScores[i%tasks] += row.Score / float64(len(rows)/tasks)
		c := &g.Causes
		*c = Causes{c.NeverProbed + row.Causes.NeverProbed, c.NotInSpec + row.Causes.NotInSpec, c.Code + row.Causes.Code, c.Unknown + row.Causes.Unknown}
		add("resolved", one(row.Status == Scored && row.Outcome.Resolved))
		add("95", one(row.Score >= 0.95))
		add("90", one(row.Score >= 0.9))
		if row.Difficulty != "" {
			levels[row.Difficulty] = append(levels[row.Difficulty], row.Score)
		}
		if o := row.Outcome; o != nil {
			add("turns", float64(o.Turns))
			add("lines", float64(o.Lines))
			add("rounds", float64(o.Rounds))
			add("hold", one(o.SpecsHold))
			if o.Cost != nil {
				add("cost", *o.Cost)
			}
			for name, percent := range o.Coverage {
				coverage[name] = append(coverage[name], percent)
			}
		}
	}
	m := means(figures)
	g.Mean, g.Deviation, g.ByDifficulty, g.Coverage = stat.Mean(g.TaskScores, nil), bootstrap(g.TaskScores), means(levels), means(coverage)
	g.Resolved, g.AtLeast95, g.AtLeast90, g.Turns, g.Lines = m["resolved"], m["95"], m["90"], m["turns"], m["lines"]
	g.Rounds, g.SpecsHold = m["rounds"], m["hold"]
	if n := len(figures["cost"]); n > 0 && n == len(figures["turns"]) {
		g.Cost = new(m["cost"])
	}
	return g
}

func compare(g, baseline *Group) Comparison {
	c := Comparison{Model: g.Model, Mode: g.Mode, Baseline: baseline.Mode}
	differences := make([]float64, len(g.TaskScores))
	for i := range differences {
		// Rounding makes ties of what differs only by floating-point error.
		differences[i] = math.Round((g.TaskScores[i]-baseline.TaskScores[i])*1e12) / 1e12
		switch {
		case differences[i] > 0:
			c.Wins++
		case differences[i] < 0:
			c.Losses++
		default:
			c.Ties++
		}
	}
	c.P = wilcoxon(differences)
	if baseline.Mean > 0 {
		c.Gain = new(g.Mean/baseline.Mean - 1)
	}
	return c
}
