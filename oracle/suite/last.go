package suite

import (
	"os"
	"path/filepath"
	"time"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/report"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// A measuredPort is what the oracles execute in a candidate's source.
type measuredPort struct {
	source string
	tally  *coverage.Tally
}

// lastGate is what the last gate was asked and what it found, for accept and for the report.
type lastGate struct {
	Dir       string // the working folder
	Candidate string
	Exe       string
	Ignore    []probe.Relaxation
	Timeout   time.Duration
	Page      report.Gate
}

func (s *Suite) lastGateFile() string { return filepath.Join(s.state, "last-gate") }

func (s *Suite) remember(g Gating, result *gate.Result) error {
	const mostClusters, lineBytes = 300, 2000
	last := lastGate{Candidate: g.Candidate, Exe: g.Exe, Ignore: g.Replay.Ignore, Timeout: g.Replay.Timeout}
	last.Dir, _ = os.Getwd()
	last.Page = report.Gate{Candidate: g.Candidate, Verdict: result.Headline()}
	for _, c := range result.Clusters[:min(len(result.Clusters), mostClusters)] {
		v := c.Smallest
		step := min(v.Differences[0].Step, len(v.Got)-1)
		last.Page.Clusters = append(last.Page.Clusters, report.Cluster{
			Cause: c.Cause, Count: c.Count, Wording: c.Wording, ID: c.Example, Call: gate.Example(v, lineBytes),
			Want: report.Describe(&v.Probe.Steps[step].Want), Got: report.Describe(&v.Got[step]),
		})
	}
	if port := s.lastPort; port != nil {
		last.Page.Source, last.Page.Files, s.lastPort = port.source, report.PortFiles(port.tally), nil
	}
	return files.SaveGob(s.lastGateFile(), last)
}
