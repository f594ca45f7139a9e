package coverage

import (
	"slices"
)

// A Gap is executable lines in a row that no probe executes.
type Gap struct {
	File     string
	Line     int
	Lines    int
	Function string // that it lies in, or ""
	Whole    bool   // it is all of that function
}

// Gaps returns the functions that no probe reaches and the branches that none takes, the
// longest first.
func (t *Tally) Gaps() (gaps []Gap) {
	blocks, funcs := t.Executed(), slices.Clone(t.Map.Funcs)
	start := func(f Func) Line { return Line{f.File, f.Line} }
	slices.SortStableFunc(funcs, func(a, b Func) int { return compareLines(start(a), start(b)) })
	executed, next, open := t.LinesOf(blocks), 0, false
	var within Func
	for i, line := range t.Lines {
		if i > 0 && t.Lines[i-1].File != line.File {
			within, open = Func{}, false
		}
		for ; next < len(funcs) && compareLines(start(funcs[next]), line) <= 0; next++ {
			if funcs[next].File == line.File {
				within, open = funcs[next], false
			}
		}
		switch {
		case executed.Has(i):
			open = false
		case open:
			gaps[len(gaps)-1].Lines++
		default:
			gaps, open = append(gaps, Gap{t.Map.Files[line.File], line.Number, 1, within.Name, within.Name != "" && !blocks.Has(within.Block)}), true
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return b.Lines - a.Lines })
	return gaps
}

// Near returns, for each of the given lines, one of the probes that execute it or else the
// nearest executed line before it. It prefers one that executes little else.
func (t *Tally) Near(lines []Line) (ids []string) {
	const farthest = 12 // executable lines
	best, size := make([]string, len(t.Lines)), make([]int, len(t.Lines))
	for id, run := range t.Runs {
		executed := t.LinesOf(run.Blocks)
		n := executed.Len()
		for i := range executed.All() {
			if best[i] == "" || n < size[i] || n == size[i] && id < best[i] {
				best[i], size[i] = id, n
			}
		}
	}
	for _, line := range lines {
		at, found := t.indexOf(line)
		for i := at; found && i >= max(at-farthest, 0) && t.Lines[i].File == line.File; i-- {
			if best[i] != "" {
				if !slices.Contains(ids, best[i]) {
					ids = append(ids, best[i])
				}
				break
			}
		}
	}
	return ids
}
