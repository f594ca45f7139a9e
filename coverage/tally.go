package coverage

import (
	"math"
	"path"
	"slices"

	"github.com/specfirst/specfirst/probe"
)

// A Run is what one probe executed.
type Run struct {
	Blocks Set
	Lost   bool // some step wrote no counters
}

// A Tally holds what each probe executed, and who made it.
type Tally struct {
	Map     *Map
	Lines   []Line // every executable line, sorted; sets of lines index this
	Runs    map[string]Run
	Credits []probe.Credit

	linesOf [][]int // by block
	imports map[string]Import
}

// NewTally returns the tally of runs, by probe ID, and their credits.
func NewTally(m *Map, runs map[string]Run, credits []probe.Credit) *Tally {
	t := &Tally{Map: m, Runs: runs, Credits: credits, linesOf: make([][]int, len(m.Blocks)), imports: map[string]Import{}}
	for _, b := range m.Blocks {
		for _, n := range b.Lines {
			t.Lines = append(t.Lines, Line{b.File, n})
		}
	}
	slices.SortFunc(t.Lines, compareLines)
	t.Lines = slices.Compact(t.Lines)
	for i, b := range m.Blocks {
		for _, n := range b.Lines {
			index, _ := t.indexOf(Line{b.File, n})
			t.linesOf[i] = append(t.linesOf[i], index)
		}
	}
	return t
}

// indexOf returns the index of a line in t.Lines, and whether it is there.
func (t *Tally) indexOf(line Line) (int, bool) {
	return slices.BinarySearchFunc(t.Lines, line, compareLines)
}

// LinesOf returns the lines that the blocks have code on.
func (t *Tally) LinesOf(blocks Set) Set {
	var lines Set
	for b := range blocks.All() {
		for _, line := range t.linesOf[b] {
			lines.Add(line)
		}
	}
	return lines
}

// Executed returns the blocks that any probe executed.
func (t *Tally) Executed() Set {
	var all Set
	for _, run := range t.Runs {
		all.Merge(run.Blocks)
	}
	return all
}

// A Count is executed lines out of executable ones.
type Count struct {
	Percent    float64 `json:"percent"`
	Executed   int     `json:"executed_lines"`
	Executable int     `json:"executable_lines"`
}

func count(executed, executable int) Count {
	return Count{percent(executed, executable), executed, executable}
}

func percent(part, whole int) float64 {
	return math.Round(10000*float64(part)/float64(max(whole, 1))) / 100
}

// Figures are the coverage of a suite. An [Import] shows only in Agents and Combined, so it
// cannot make a suite look stronger.
type Figures struct {
	Count
	StatementPercent float64           `json:"statement_percent"`
	Probes           int               `json:"probes"`
	Lost             int               `json:"lost"` // probes whose counters were lost
	Agents           map[string]*Agent `json:"agents"`
	Packages         map[string]Count  `json:"packages"`
	Files            map[string]Count  `json:"files"`
	Unreached        []Position        `json:"unreached_functions"`
	// Reachable leaves out the code that the executable cannot call.
	Reachable Count `json:"reachable"`
	// Combined counts the lines of the probes and the imports together. It is nil without imports.
	Combined *Count `json:"combined,omitempty"`
}

// An Agent is the coverage of the probes that one agent made, or of an [Import].
type Agent struct {
	Count
	Unique  int            `json:"unique_lines"` // that no other agent reached
	Probes  int            `json:"probes"`
	GreyBox bool           `json:"grey_box"`
	Shared  map[string]int `json:"shared_lines"` // with each other agent
	// Curve has a point, [probes so far, lines so far], for each probe that
	// reached a new line.
	Curve [][2]int `json:"curve"`

	// These are set for an import alone.
	Imported bool `json:"imported,omitempty"`
	// UniqueRanges has the unique lines of each file, as pairs of a first and a last number.
	UniqueRanges map[string][][2]int `json:"unique_ranges,omitzero"`
	Skipped      []string            `json:"skipped_files,omitempty"` // see [Import]

	Lines  Set `json:"-"`
	blocks Set
}

// A Position is a named place in the source.
type Position struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// Count returns the lines that any probe executed, out of all.
func (t *Tally) Count() Count { return count(t.LinesOf(t.Executed()).Len(), len(t.Lines)) }

// Reachable returns the lines that any probe executed, out of those that the executable can reach.
func (t *Tally) Reachable() Count {
	live := t.Executed()
	for i, b := range t.Map.Blocks {
		if !b.Dead {
			live.Add(i)
		}
	}
	return count(t.Count().Executed, t.LinesOf(live).Len())
}

// Figures computes the figures.
func (t *Tally) Figures() *Figures {
	blocks := t.Executed()
	lines := t.LinesOf(blocks)
	f := &Figures{
		Count: count(lines.Len(), len(t.Lines)), Probes: len(t.Runs), Agents: t.agents(), Reachable: t.Reachable(),
		Packages: map[string]Count{}, Files: map[string]Count{}, Unreached: []Position{},
	}
	for _, run := range t.Runs {
		if run.Lost {
			f.Lost++
		}
	}
	executed, all := 0, 0
	for i, b := range t.Map.Blocks {
		all += b.Statements
		if blocks.Has(i) {
			executed += b.Statements
		}
	}
	f.StatementPercent = percent(executed, all)
	for i, line := range t.Lines {
		hit, name := 0, t.Map.Files[line.File]
		if lines.Has(i) {
			hit = 1
		}
		f.Files[name] = count(f.Files[name].Executed+hit, f.Files[name].Executable+1)
		dir := path.Dir(name)
		f.Packages[dir] = count(f.Packages[dir].Executed+hit, f.Packages[dir].Executable+1)
	}
	for _, fn := range t.Map.Funcs {
		if !blocks.Has(fn.Block) {
			f.Unreached = append(f.Unreached, Position{fn.Name, t.Map.Files[fn.File], fn.Line})
		}
	}
	if len(t.imports) > 0 {
		for _, in := range t.imports {
			lines.Merge(in.Lines)
		}
		f.Combined = new(count(lines.Len(), len(t.Lines)))
	}
	return f
}

func (t *Tally) agents() map[string]*Agent {
	agents := map[string]*Agent{}
	for _, c := range t.Credits {
		a := agents[c.Agent]
		if a == nil {
			a = &Agent{Shared: map[string]int{}, Curve: [][2]int{}}
			agents[c.Agent] = a
		}
		a.Probes++
		a.GreyBox = a.GreyBox || c.GreyBox
		if blocks := t.Runs[c.ID].Blocks; blocks.Without(a.blocks) > 0 {
			a.blocks.Merge(blocks)
			a.Lines = t.LinesOf(a.blocks)
			a.Curve = append(a.Curve, [2]int{a.Probes, a.Lines.Len()})
		}
	}
	for name, in := range t.imports {
		agents[name] = &Agent{Shared: map[string]int{}, Curve: [][2]int{}, Imported: true, Skipped: in.Skipped, Lines: in.Lines}
	}
	for name, a := range agents {
		var others Set
		for otherName, other := range agents {
			if otherName != name {
				others.Merge(other.Lines)
				a.Shared[otherName] = a.Lines.Len() - a.Lines.Without(other.Lines)
			}
		}
		a.Count, a.Unique = count(a.Lines.Len(), len(t.Lines)), a.Lines.Without(others)
		if a.Imported {
			a.UniqueRanges = t.ranges(a.Lines, others)
		}
	}
	return agents
}

// Subset returns few of the probes with the given IDs that together execute the
// same lines as all of them. None of its probes can be spared, though a smaller
// subset may exist: finding the very smallest is NP-hard.
func (t *Tally) Subset(ids []string) []string {
	type candidate struct {
		id    string
		lines Set
		gain  int // an upper bound, as gains only fall
	}
	var queue, chosen []candidate
	for _, id := range ids {
		lines := t.LinesOf(t.Runs[id].Blocks)
		queue = append(queue, candidate{id, lines, lines.Len()})
	}
	byGain := func(a, b candidate) int { return b.gain - a.gain }
	var covered Set
	for len(queue) > 0 {
		slices.SortStableFunc(queue, byGain)
		best := 0
		for i := 0; i < len(queue) && queue[i].gain >= queue[best].gain; i++ {
			queue[i].gain = queue[i].lines.Without(covered)
			if queue[i].gain > queue[best].gain {
				best = i
			}
		}
		if queue[best].gain > 0 {
			chosen = append(chosen, queue[best])
			covered.Merge(queue[best].lines)
			queue[best].gain = 0
		}
		queue = slices.DeleteFunc(queue, func(c candidate) bool { return c.gain == 0 })
	}
	reach := make([]int, len(t.Lines))
	for _, c := range chosen {
		for line := range c.lines.All() {
			reach[line]++
		}
	}
	var subset []string
	for _, c := range chosen {
		lines := slices.Collect(c.lines.All())
		if slices.ContainsFunc(lines, func(line int) bool { return reach[line] == 1 }) {
			subset = append(subset, c.id)
			continue
		}
		for _, line := range lines {
			reach[line]--
		}
	}
	slices.Sort(subset)
	return subset
}
