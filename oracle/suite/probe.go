package suite

import (
	"context"
	"errors"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/target"
)

// Probed is the result of the main job.
type Probed struct {
	*Explored
	Target   target.Target     `json:"target"`
	Coverage *coverage.Figures `json:"coverage"` // nil for a bare executable
	Spec     string            `json:"spec"`
	Report   string            `json:"report"`
}

// Probe builds, explores and measures a target, and writes SPEC.md and the report.
func (s *Suite) Probe(ctx context.Context, spec target.Spec, e Exploration) (*Probed, error) {
	// Nothing has been found during the build, so a stop ends that at once.
	building, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-e.Stop:
			cancel()
		case <-building.Done():
		}
	}()
	build, err := s.SetTarget(building, spec)
	cancel()
	if err != nil {
		return nil, err
	}
	result := &Probed{Target: s.Target, Spec: s.SpecPath(), Report: s.ReportPath()}
	const afterwards = 40 // a fortieth of the budget is for SPEC.md and the report
	e.Budget -= e.Budget / afterwards
	if result.Explored, err = s.Explore(ctx, e); err != nil {
		return nil, err
	}
	if build.Map != nil {
		covered, err := s.Cover(ctx, nil)
		if err != nil {
			return nil, err
		}
		result.Coverage = covered.Figures()
	}
	if _, err := s.WriteSpec(ctx, result.Spec); errors.Is(err, ErrEdited) {
		s.notef("%v", err)
	} else if err != nil {
		return nil, err
	}
	return result, s.WriteReport(ctx, result.Report, nil)
}
