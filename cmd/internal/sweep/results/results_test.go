package results

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/sweep"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/probe/files"
)

// The p-values are those of scipy.stats.wilcoxon 1.17.1, on each side of its changes of method.
func TestWilcoxonAgreesWithSciPy(t *testing.T) {
	for _, c := range []struct {
		n, spread int // a spread gives ties and zeros
		p         float64
	}{
		{8, 0, 0.4609375},
		{13, 4, 0.0078125},
		{14, 4, 0.005749708623335458},
		{50, 0, 0.03996834652842374},
		{51, 0, 0.02568873999366418},
		{200, 9, 2.2470502867484904e-07},
		{1, 0, 1.0},
	} {
		d := make([]float64, c.n)
		for i := range d {
			d[i] = float64(i + 1)
			if c.spread > 0 {
				d[i] = float64((7*i*i+3*i)%(2*c.spread+2) - c.spread)
			} else if i%3 == 0 {
				d[i] = -d[i]
			}
		}
		if got := wilcoxon(d); math.Abs(got/c.p-1) > 1e-9 {
			t.Errorf("%v: got %v, want %v", d, got, c.p)
		}
	}
	if got := wilcoxon([]float64{0, 0}); got != 1 {
		t.Errorf("without a difference: got %v", got)
	}
}

func TestBootstrapNearsTheStandardError(t *testing.T) {
	values := []float64{0, 0, 0.1, 0.4, 0.5, 0.9, 1, 1}
	if got, want := bootstrap(values), stat.PopStdDev(values, nil)/math.Sqrt(8); math.Abs(got/want-1) > 0.02 || got != bootstrap(values) {
		t.Errorf("got %v, want about %v", got, want)
	}
}

func plan(dir string, tasks, models int) *sweep.Plan {
	p := &sweep.Plan{Out: dir, Modes: []string{"baseline", "spec"}, Repeats: 1}
	for i := range tasks {
		p.Tasks = append(p.Tasks, sweep.Task{Name: fmt.Sprint("task", i), Difficulty: []string{"easy", "medium", "hard"}[i%3]})
	}
	for i := range models {
		p.Models = append(p.Models, sweep.Model{Label: fmt.Sprint("model", i)})
	}
	return p
}

func write(t testing.TB, v any, path ...string) {
	if err := agent.WriteJSON(filepath.Join(path...), v); err != nil {
		t.Fatal(err)
	}
}

func TestEveryCellStaysInTheDenominator(t *testing.T) {
	p := plan(t.TempDir(), 4, 1)
	p.Tasks[0].Difficulty = "=cmd()"
	yes, no := new(true), new(false)
	for id, o := range map[string]sweep.Outcome{
		"baseline/1/task0": {Score: new(0.5)},
		"spec/1/task0":     {Score: new(1.0), Resolved: true},
		"spec/1/task1":     {Score: new(1.0), Resolved: true, Verdict: judge.Violation},
		"spec/1/task2":     {Score: new(0.9), Failures: []sweep.Failure{{Probed: no}, {Probed: yes, Cited: no}, {Probed: yes, Cited: yes}, {}}},
	} {
		write(t, o, p.Out, "cells/model0", id, sweep.OutcomeFile)
	}
	write(t, "disk full", p.Out, "cells/model0/spec/1/task3", sweep.ErrorFile)
	r, err := Read(p, false)
	if err != nil {
		t.Fatal(err)
	}
	g, c := r.Groups[1], r.Comparisons[0]
	if g.Mean != 0.475 || g.Resolved != 0.25 || g.AtLeast90 != 0.5 || g.AtLeast95 != 0.25 || g.Cost != nil || g.Causes != (Causes{1, 1, 1, 1}) ||
		g.Statuses[Broken] != 1 || r.Groups[0].Statuses[Missing] != 3 || c.Wins != 2 || c.Ties != 2 || math.Abs(*c.Gain-2.8) > 1e-9 {
		t.Errorf("got %+v and %+v", g, c)
	}
	if !strings.Contains(r.Text(), "disk full") || !strings.Contains(string(r.CSV()), "task0,'=cmd(),") {
		t.Errorf("%s\n%s", r.Text(), r.CSV())
	}
}

// BenchmarkStudy reads a study of the paper's size, of made-up cells. With
// $SPECFIRST_TEST_PAGE set, it writes the page there.
func BenchmarkStudy(b *testing.B) {
	p, r := plan(b.TempDir(), 200, 4), rand.New(rand.NewPCG(1, 1))
	for i, c := range p.Cells() {
		score := min(1, max(0, float64(i/8%17)/20+r.NormFloat64()/10+float64(i%8)/40))
		write(b, sweep.Outcome{
			Score: &score, Resolved: score == 1, Turns: r.IntN(200), Cost: new(3 * r.Float64()), Lines: r.IntN(3000),
			Coverage: map[string]float64{"all": 60 * r.Float64()}, Failures: make([]sweep.Failure, int(1000*(1-score))),
		}, p.Dir(c), sweep.OutcomeFile)
	}
	for b.Loop() {
		results, err := Read(p, false)
		if err != nil {
			b.Fatal(err)
		}
		page, err := results.HTML("made-up cells")
		if file := os.Getenv("SPECFIRST_TEST_PAGE"); file != "" && err == nil {
			err = files.Write(file, page)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
