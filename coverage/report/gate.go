package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// A Gate is the page on the last gate or diff.
type Gate struct {
	Candidate string     `json:"candidate"`
	Verdict   string     `json:"verdict"`
	Clusters  []Cluster  `json:"clusters"`
	Files     []PortFile `json:"files"` // of the candidate, if it was built from source
	Source    string     `json:"-"`     // the folder of those
}

// A Cluster is failures of one cause, with the smallest of them.
type Cluster struct {
	Cause   string `json:"cause"`
	Count   int    `json:"count"`
	Wording bool   `json:"wording"`
	ID      string `json:"id"`
	Call    string `json:"call"`
	Want    string `json:"want"` // the reference's outcome
	Got     string `json:"got"`
}

// A PortFile is a file of the candidate, with its executable lines.
type PortFile struct {
	Name      string `json:"name"`
	Source    string `json:"source"`
	Checked   []int  `json:"checked"`
	Unchecked []int  `json:"unchecked"`
}

// PortFiles returns the files of a tally, without their source yet.
func PortFiles(t *coverage.Tally) []PortFile {
	all, executed := make([]PortFile, len(t.Map.Files)), t.LinesOf(t.Executed())
	for i, name := range t.Map.Files {
		all[i].Name = name
	}
	for i, line := range t.Lines {
		if f := &all[line.File]; executed.Has(i) {
			f.Checked = append(f.Checked, line.Number)
		} else {
			f.Unchecked = append(f.Unchecked, line.Number)
		}
	}
	return all
}

func (g *Gate) readSource() {
	for i, f := range g.Files {
		src, _ := os.ReadFile(filepath.Join(g.Source, f.Name)) // a later build may have removed it
		g.Files[i].Source = string(files.Clean(src))
	}
}

// Describe returns an outcome as text, with a title before each part.
func Describe(o *probe.Outcome) string {
	const most = 4000 // bytes of a part
	text := string(o.Status) + "\n"
	add := func(title string, content probe.Text) {
		if content != "" {
			text += "-- " + title + " --\n" + show.Visible(show.Clip(string(content), most))
		}
		if !strings.HasSuffix(text, "\n") {
			text += "\n[no final newline]\n"
		}
	}
	add("stdout", o.Stdout)
	add("stderr", o.Stderr)
	for i, screen := range o.Screens {
		add(probe.ScreenName(i, len(o.Screens)), screen)
	}
	for _, f := range o.Changes[:min(len(o.Changes), mostFilesShown)] {
		add(fmt.Sprintf("%s %s %o", show.Visible(f.Path), f.Kind, f.Mode), cmp.Or(f.Data, "\n"))
	}
	return text
}

const mostFilesShown = 10
