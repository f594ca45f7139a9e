package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/specfirst/specfirst/coverage/report"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/spec"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/files"
)

// SpecPath returns where the suite's specification is.
func (s *Suite) SpecPath() string { return filepath.Join(string(s.Evidence), "SPEC.md") }

// ReportPath returns where the suite's report is.
func (s *Suite) ReportPath() string { return filepath.Join(string(s.Evidence), "report.html") }

// SpecEvidence loads the entries for writing or checking a specification.
func (s *Suite) SpecEvidence(entries []probe.Entry) (*spec.Evidence, error) {
	credits, err := s.Evidence.Credits(entries)
	if err != nil {
		return nil, err
	}
	natural := map[string]bool{}
	for _, c := range credits {
		natural[c.ID] = natural[c.ID] || !explore.IsMutation(c.Pattern)
	}
	var probes []*spec.Probe
	name, manual := s.Target.Name, ""
	for _, entry := range entries {
		loaded, err := entry.Load()
		if err != nil {
			return nil, err
		}
		probes, name = append(probes, &spec.Probe{Probe: loaded, ID: entry.ID, Mutated: !natural[entry.ID]}), loaded.Program
	}
	if b, built := s.cache.Find(s.Target); built {
		docs, err := b.Docs(nil)
		if err != nil {
			return nil, err
		}
		if len(docs) > 0 && strings.HasPrefix(filepath.Base(docs[0].Name), b.Name+".") {
			manual = docs[0].Plain()
		}
	}
	return spec.NewEvidence(name, probes, manual), nil
}

// ErrEdited means that a specification is someone's own work.
var ErrEdited = errors.New("was written or edited by someone else, so it stays as it is")

// WriteSpec writes the specification to path, and returns its size.
func (s *Suite) WriteSpec(ctx context.Context, path string) (size int, err error) {
	if old, err := files.Read(path, files.MaxText); err == nil && !spec.Generated(old) {
		return 0, fmt.Errorf("%s %w", path, ErrEdited)
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, err
	}
	entries, err := s.Refresh(ctx)
	if err != nil {
		return 0, err
	}
	if len(probe.Oracles(entries)) == 0 {
		return 0, oracle.ErrNoOracles
	}
	evidence, err := s.SpecEvidence(entries)
	if err != nil {
		return 0, err
	}
	text := evidence.Markdown()
	return len(text), files.Write(path, text)
}

// CheckSpec returns the faults of the specification at path.
func (s *Suite) CheckSpec(ctx context.Context, path string) ([]spec.Finding, error) {
	text, err := files.Read(path, files.MaxText)
	if err != nil {
		return nil, err
	}
	entries, err := s.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	evidence, err := s.SpecEvidence(entries)
	if err != nil {
		return nil, err
	}
	verifier, err := s.Verifier(ctx)
	if err != nil {
		return nil, err
	}
	return evidence.Check(ctx, text, verifier)
}

// WriteReport writes the HTML report to path, with an agent's run if there is one.
func (s *Suite) WriteReport(ctx context.Context, path string, run any) error {
	in := report.Input{Title: s.Target.String(), Run: run}
	var err error
	if in.Entries, err = s.Refresh(ctx); err != nil {
		return err
	}
	if in.Credits, err = s.Evidence.Credits(in.Entries); err != nil {
		return err
	}
	if s.Target.Kind != target.Executable {
		if in.Tally, _, err = s.Measure(ctx, in.Entries); err != nil {
			return err
		}
		in.Source, in.Survivors = s.build.Source, s.lastSurvivors(s.build)
	}
	if last := (lastGate{}); files.LoadGob(s.lastGateFile(), &last) == nil {
		in.Gate = &last.Page
	}
	page, err := report.Write(in)
	if err != nil {
		return err
	}
	return errors.Join(s.Evidence.Init(), files.Write(path, page))
}
