// Package report writes the evidence and its coverage as one HTML file that
// needs no network.
//
// Give [Write] the probes and who made them. With a tally and its source, the page also colours
// each line by the agents that reach it:
//
//	entries, err := evidence.List()
//	credits, err := evidence.Credits(entries)
//	page, err := report.Write(report.Input{Title: "jq", Entries: entries, Credits: credits})
//
// Whatever a program printed is shown as text, never as markup. Package suite gathers the input
// and writes the file in one call.
package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/binary"
	"html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/fault"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

//go:embed page.html style.css report.js results.js widgets.js
var assets embed.FS

// Limits that keep the file small however many probes there are.
const (
	archiveBytes  = 6 << 20 // over all probes
	probesPerLine = 5000
)

// Input is what a report shows.
type Input struct {
	Title     string
	Entries   []probe.Entry
	Credits   []probe.Credit
	Tally     *coverage.Tally // nil without coverage
	Source    string          // the folder of the tally's files
	Gate      *Gate           // nil if there has been none
	Survivors []fault.Fault   // seeded faults that no oracle caught
	Run       any             // the result of an agent's run, if there was one
}

// data is what the page's script reads.
type data struct {
	Agents  []string          `json:"agents"`
	Probes  []*probeRow       `json:"probes"`
	Figures *coverage.Figures `json:"figures"`
	Files   []*fileRow        `json:"files"`
	// Sets are lists of probes, as varint gaps between their indexes.
	Sets [][]byte `json:"sets"`
	Run  any      `json:"run"`
	Gate *Gate    `json:"gate"`
}

type probeRow struct {
	ID         string `json:"id"`
	Command    string `json:"command"`
	Status     string `json:"status"`
	Agents     []int  `json:"agents"`
	Quarantine string `json:"quarantine,omitempty"`
	Archive    string `json:"archive"`
}

type fileRow struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Lines has [number, probes that reach it, index in Sets, agents...] for each
	// executable line.
	Lines     [][]int          `json:"lines"`
	Survivors map[int][]string `json:"survivors"` // by line
}

// Write returns the report.
func Write(in Input) ([]byte, error) {
	d := data{Run: in.Run, Gate: in.Gate, Files: []*fileRow{}}
	if d.Gate != nil {
		d.Gate.readSource()
	}
	if err := d.addProbes(in); err != nil {
		return nil, err
	}
	if in.Tally != nil {
		d.Figures = in.Tally.Figures()
		d.addLines(in)
	}
	return Page(in.Title, "report.js", d)
}

// Page returns a self-contained page whose script draws v.
func Page(title, script string, v any) ([]byte, error) {
	page, err := template.ParseFS(assets, "page.html")
	if err != nil {
		return nil, err
	}
	var parts [3][]byte
	for i, name := range []string{"style.css", "widgets.js", script} {
		if parts[i], err = assets.ReadFile(name); err != nil {
			return nil, err
		}
	}
	js := slices.Concat(parts[1], parts[2])
	sum := sha256.Sum256(js)
	var out bytes.Buffer
	err = page.Execute(&out, map[string]any{
		"Title": title, "Data": v, "Hash": base64.StdEncoding.EncodeToString(sum[:]),
		"Style": template.CSS(parts[0]), "Script": template.JS(js),
	})
	return out.Bytes(), err
}

func (d *data) addProbes(in Input) error {
	agents := map[string]bool{}
	for _, c := range in.Credits {
		agents[c.Agent] = true
	}
	d.Agents = slices.Sorted(maps.Keys(agents))
	rows := map[string]*probeRow{}
	share := min(20<<10, max(100, archiveBytes/max(1, len(in.Entries))))
	for _, entry := range in.Entries {
		p, err := entry.Load()
		if err != nil {
			return err
		}
		rows[entry.ID] = &probeRow{
			ID: entry.ID, Command: show.Clip(p.Command(), 300), Status: string(p.Steps[len(p.Steps)-1].Want.Status),
			Quarantine: p.Quarantine, Archive: show.Clip(string(probe.Format(p)), share),
		}
	}
	for _, c := range in.Credits {
		row := rows[c.ID]
		row.Agents = append(row.Agents, slices.Index(d.Agents, c.Agent))
		if len(row.Agents) == 1 {
			d.Probes = append(d.Probes, row)
		}
	}
	return nil
}

func (d *data) addLines(in Input) {
	t := in.Tally
	for _, name := range t.Map.Files {
		src, err := os.ReadFile(filepath.Join(in.Source, name))
		if err != nil {
			src = nil // generated and removed by the build
		}
		d.Files = append(d.Files, &fileRow{Name: name, Source: string(files.Clean(src)), Lines: [][]int{}, Survivors: map[int][]string{}})
	}
	for _, f := range in.Survivors {
		if i := slices.Index(t.Map.Files, f.File); i >= 0 {
			d.Files[i].Survivors[f.Line] = append(d.Files[i].Survivors[f.Line], f.Change)
		}
	}
	gaps, last, count := make([][]byte, len(t.Lines)), make([]int, len(t.Lines)), make([]int, len(t.Lines))
	for i, row := range d.Probes {
		for line := range t.LinesOf(t.Runs[row.ID].Blocks).All() {
			count[line]++
			if count[line] <= probesPerLine {
				gaps[line], last[line] = binary.AppendUvarint(gaps[line], uint64(i-last[line])), i
			}
		}
	}
	sets := map[string]int{}
	for i, line := range t.Lines {
		set, known := sets[string(gaps[i])]
		if !known {
			set, d.Sets = len(d.Sets), append(d.Sets, gaps[i])
			sets[string(gaps[i])] = set
		}
		row := []int{line.Number, count[i], set}
		for agent, name := range d.Agents {
			if d.Figures.Agents[name].Lines.Has(i) {
				row = append(row, agent)
			}
		}
		d.Files[line.File].Lines = append(d.Files[line.File].Lines, row)
	}
}
