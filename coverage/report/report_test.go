package report_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/report"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

func TestWrite(t *testing.T) {
	const markup = "</script><img src=x>"
	dir := t.TempDir()
	evidence := probe.Evidence(dir)
	p := &probe.Probe{Program: "tool", Steps: []probe.Step{{Want: probe.Outcome{Status: probe.Exit(0), Stdout: probe.Text(markup + strings.Repeat("long\n", 100_000))}}}}
	if err := errors.Join(evidence.Put("p", p), files.Write(dir+"/a.c", []byte("one\r\ntwo"+markup))); err != nil {
		t.Fatal(err)
	}
	entry, _ := evidence.Find("p")
	entries, credits := []probe.Entry{entry}, []probe.Credit{{Agent: "bob", ID: "p"}, {Agent: "ann", ID: "p"}}
	lines := []coverage.NamedLine{{File: "a.c", Number: 1, Hit: true}, {File: "a.c", Number: 2}}
	m := coverage.MapOfLines(lines)
	tally := coverage.NewTally(m, map[string]coverage.Run{"p": {Blocks: m.SetOfLines(lines)}}, credits)
	for _, c := range []struct {
		reason string
		in     report.Input
		want   string
	}{
		{"a probe of two agents has one row", report.Input{Entries: entries, Credits: credits}, `"agents":[1,0]`},
		{"a bare executable has no figures", report.Input{Entries: entries, Credits: credits}, `"figures":null`},
		{"each line lists its probes and agents", report.Input{Entries: entries, Credits: credits, Tally: tally, Source: dir}, `"lines":[[1,1,0,0,1],[2,0,1]]`},
		{"source is shown without CRLF", report.Input{Entries: entries, Credits: credits, Tally: tally, Source: dir}, `"source":"one\ntwo`},
		{"generated source may be gone", report.Input{Entries: entries, Credits: credits, Tally: tally, Source: dir + "/gone"}, `"source":""`},
		{"there may be no probes", report.Input{}, `"files":[]`},
	} {
		t.Run(c.reason, func(t *testing.T) {
			c.in.Title = markup
			page, err := report.Write(c.in)
			switch text := string(page); {
			case err != nil || !strings.Contains(text, c.want):
				t.Errorf("%s is not in the page: %v", c.want, err)
			case strings.Contains(text, markup):
				t.Error("the evidence has become markup")
			case len(text) > 100_000:
				t.Errorf("a long archive makes the page %d bytes", len(text))
			}
		})
	}
}
