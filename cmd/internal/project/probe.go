package project

import (
	"context"
	"errors"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/coverage"
)

// Probed is the result of the main job.
type Probed struct {
	*Explored
	Target   Target            `json:"target"`
	Coverage *coverage.Figures `json:"coverage"` // nil for a bare executable
	Spec     string            `json:"spec"`
	Report   string            `json:"report"`
}

// Probe builds, explores and measures a target, and writes SPEC.md and the report.
func (p *Project) Probe(ctx context.Context, spec Spec, e Exploration) (*Probed, error) {
	build, err := p.SetTarget(ctx, spec)
	if err != nil {
		return nil, err
	}
	result := &Probed{Target: p.Target, Spec: p.SpecPath(), Report: p.ReportPath()}
	if result.Explored, err = p.Explore(ctx, e); err != nil {
		return nil, err
	}
	if build.Map != nil {
		entries, err := p.Entries(ctx)
		if err != nil {
			return nil, err
		}
		tally, _, err := p.Measure(ctx, entries)
		if err != nil {
			return nil, err
		}
		result.Coverage = tally.Figures()
	}
	if _, err := p.WriteSpec(ctx, result.Spec); errors.Is(err, ErrEdited) {
		cli.Notef("%v", err)
	} else if err != nil {
		return nil, err
	}
	return result, p.WriteReport(ctx, result.Report, nil)
}
