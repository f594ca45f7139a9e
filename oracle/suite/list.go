package suite

import (
	"context"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// A Listed is a probe in a few words.
type Listed struct {
	ID         string   `json:"id"`
	Path       string   `json:"path"`
	Command    string   `json:"command"`
	Status     string   `json:"status"` // of its last step
	Steps      int      `json:"steps"`
	Agents     []string `json:"agents"`
	Pattern    string   `json:"pattern,omitempty"`
	Quarantine string   `json:"quarantine,omitempty"`
}

// List returns a row for each entry, in probing order.
func (s *Suite) List(entries []probe.Entry) ([]*Listed, error) {
	const longestCommand = 2000
	credits, err := s.Evidence.Credits(entries)
	if err != nil {
		return nil, err
	}
	byID := map[string]*Listed{}
	for _, e := range entries {
		p, err := e.Load()
		if err != nil {
			return nil, err
		}
		byID[e.ID] = &Listed{
			ID: e.ID, Path: e.Path, Command: show.Clip(p.Command(), longestCommand), Status: string(p.Steps[len(p.Steps)-1].Want.Status),
			Steps: len(p.Steps), Quarantine: p.Quarantine,
		}
	}
	var rows []*Listed
	for _, c := range credits {
		r := byID[c.ID]
		r.Agents = append(r.Agents, c.Agent)
		if len(r.Agents) == 1 {
			rows, r.Pattern = append(rows, r), c.Pattern
		}
	}
	return rows, nil
}

// Find returns the probe with an ID, or the start of one.
func (s *Suite) Find(ctx context.Context, id string) (probe.Entry, *probe.Probe, error) {
	entries, err := s.Refresh(ctx)
	if err == nil {
		entries, err = probe.Select(entries, []string{id})
	}
	if err != nil {
		return probe.Entry{}, nil, err
	}
	p, err := entries[0].Load()
	return entries[0], p, err
}
