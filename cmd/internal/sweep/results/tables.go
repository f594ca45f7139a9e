package results

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/cmd/internal/sweep"
	"github.com/specfirst/specfirst/coverage/report"
	"github.com/specfirst/specfirst/probe/show"
)

// A table is shown alike on a terminal and on the page. Its first row is its heads.
type table struct {
	Title string     `json:"title"`
	Rows  [][]string `json:"rows"`
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// byKey returns a column for each key that some group has in one of its maps.
func (r *Results) byKey(title string, of func(*Group) map[string]float64, scale float64) table {
	all := map[string]float64{}
	for _, g := range r.Groups {
		maps.Copy(all, of(g))
	}
	order := []string{"easy", "medium", "hard", "spec", "coding", "all"}
	keys := slices.Sorted(maps.Keys(all))
	slices.SortStableFunc(keys, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
	if len(keys) == 0 {
		return table{}
	}
	return r.byGroup(title, keys, func(g *Group) (cells []string) {
		for _, key := range keys {
			if v, ok := of(g)[key]; ok {
				cells = append(cells, percent(v/scale))
			} else {
				cells = append(cells, "-")
			}
		}
		return cells
	})
}

func (r *Results) byGroup(title string, heads []string, cells func(*Group) []string) table {
	t := table{title, [][]string{append([]string{"model", "mode"}, heads...)}}
	for _, g := range r.Groups {
		t.Rows = append(t.Rows, append([]string{g.Model, g.Mode}, cells(g)...))
	}
	return t
}

func counts(numbers ...int) (texts []string) {
	for _, n := range numbers {
		texts = append(texts, strconv.Itoa(n))
	}
	return texts
}

func (r *Results) tables() []table {
	paired := table{"Paired by task (Wilcoxon's signed-rank test)", [][]string{{"model", "mode", "against", "gain", "wins", "losses", "ties", "p"}}}
	for _, c := range r.Comparisons {
		gain := "-"
		if c.Gain != nil {
			gain = fmt.Sprintf("%+.1f%%", 100**c.Gain)
		}
		paired.Rows = append(paired.Rows, slices.Concat([]string{c.Model, c.Mode, c.Baseline, gain}, counts(c.Wins, c.Losses, c.Ties), []string{fmt.Sprintf("%.2g", c.P)}))
	}
	broken := table{"Failures of the infrastructure (run the sweep again to retry them)", [][]string{{"cell", "error"}}}
	declined := table{"Cells that the model's server ended (delete a cell's folder to run it again)", [][]string{{"cell", "ended by"}}}
	for _, row := range r.Rows {
		if row.Status == Declined {
			declined.Rows = append(declined.Rows, []string{row.Cell, row.Error})
		}
		if first, _, _ := strings.Cut(row.Error, "\n"); row.Status == Broken {
			broken.Rows = append(broken.Rows, []string{row.Cell, fmt.Sprintf("%.160s", first)})
		}
	}
	heads := []string{"all", string(Scored), string(Violation), string(Missing), string(Broken), string(Declined)}
	effort := r.byGroup("Effort of a finished cell", []string{"turns", "lines of code", "cost"}, func(g *Group) []string {
		return []string{fmt.Sprintf("%.1f", g.Turns), fmt.Sprintf("%.0f", g.Lines), llm.Dollars(g.Cost)}
	})
	causes := r.byGroup("Failed tests, by where their behaviour was lost", []string{"never probed", "not in SPEC.md", "in the code", "unknown"}, func(g *Group) []string {
		return counts(g.Causes.NeverProbed, g.Causes.NotInSpec, g.Causes.Code, g.Causes.Unknown)
	})
	if r.Method == sweep.Feature {
		heads[2], effort.Rows[0][3] = string(Rejected), "lines added"
		causes = r.byGroup("The repair loop", []string{"rounds", "own specs hold"}, func(g *Group) []string {
			return []string{fmt.Sprintf("%.1f", g.Rounds), percent(g.SpecsHold)}
		})
	}
	return slices.DeleteFunc([]table{
		r.byGroup("Pass rate on the hidden tests", []string{"mean", "deviation", "resolved", "≥95%", "≥90%"}, func(g *Group) []string {
			return []string{percent(g.Mean), fmt.Sprintf("±%.1f", 100*g.Deviation), percent(g.Resolved), percent(g.AtLeast95), percent(g.AtLeast90)}
		}),
		paired,
		r.byKey("Pass rate by difficulty", func(g *Group) map[string]float64 { return g.ByDifficulty }, 1),
		r.byKey("Lines of the reference that each agent reached", func(g *Group) map[string]float64 { return g.Coverage }, 100),
		effort, causes,
		r.byGroup("Cells (all but the scored count as zero)", heads, func(g *Group) []string {
			row := counts(g.Cells)
			for _, status := range heads[1:] {
				row = append(row, strconv.Itoa(g.Statuses[Status(status)]))
			}
			return row
		}),
		broken, declined,
	}, func(t table) bool { return len(t.Rows) < 2 })
}

// Text returns the tables for a terminal.
func (r *Results) Text() string {
	const mostRows = 60
	var b strings.Builder
	for _, t := range r.tables() {
		w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		fmt.Fprintf(w, "\n%s\n", t.Title)
		for _, row := range t.Rows[:min(mostRows, len(t.Rows))] {
			for _, cell := range row {
				fmt.Fprint(w, "\t", strings.Join(strings.Fields(show.Visible(cell)), " "))
			}
			fmt.Fprintln(w)
		}
		_ = w.Flush()
		if len(t.Rows) > mostRows {
			fmt.Fprintf(&b, "  and %d more\n", len(t.Rows)-mostRows)
		}
	}
	return b.String()[1:]
}

// HTML returns a self-contained page with the tables and plots.
func (r *Results) HTML(title string) ([]byte, error) {
	return report.Page(title, "results.js", map[string]any{"tables": r.tables(), "groups": r.Groups, "comparisons": r.Comparisons})
}

// CSV returns a line for each cell.
func (r *Results) CSV() []byte {
	var b bytes.Buffer
	w := csv.NewWriter(&b)
	_ = w.Write(strings.Fields("task difficulty model mode repeat status score resolved turns code_lines cost coverage_spec coverage_coding coverage_all"))
	number := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	for _, row := range r.Rows {
		if strings.IndexAny(row.Difficulty, "=+-@\t\r") == 0 {
			row.Difficulty = "'" + row.Difficulty // or a spreadsheet takes it for a formula
		}
		record := append([]string{row.Task, row.Difficulty, row.Model, row.Mode, strconv.Itoa(row.Repeat), string(row.Status), number(row.Score), "false"}, make([]string, 6)...)
		if o := row.Outcome; o != nil {
			record[7], record[8], record[9] = strconv.FormatBool(o.Resolved && row.Status == Scored), strconv.Itoa(o.Turns), strconv.Itoa(o.Lines)
			if o.Cost != nil {
				record[10] = number(*o.Cost)
			}
			for i, name := range []string{"spec", "coding", "all"} {
				if v, ok := o.Coverage[name]; ok {
					record[11+i] = number(v)
				}
			}
		}
		_ = w.Write(record)
	}
	w.Flush()
	return b.Bytes()
}
