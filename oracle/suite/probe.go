package suite

import (
	"context"
	"errors"
	"time"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/target"
)

// Probed is the result of the main job.
type Probed struct {
	*Explored
	Target   target.Target     `json:"target"`
	Coverage *coverage.Figures `json:"coverage"` // nil for a bare executable
	// Strength is nil unless the search was grey-box, had a budget, and the program is in Go.
	Strength *Strength `json:"strength"`
	Spec     string    `json:"spec"`
	Report   string    `json:"report"`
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
	if err := s.exploreAndImprove(ctx, build, e, result); err != nil {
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

// exploreAndImprove divides the budget between exploring and, where faults are cheap to judge,
// measuring and improving the strength.
func (s *Suite) exploreAndImprove(ctx context.Context, b *target.Build, e Exploration, result *Probed) (err error) {
	const (
		judging, improving = 0.07, 0.07       // of the budget
		leastBudget        = 10 * time.Second // below which too few faults would be judged to tell anything
	)
	share := func(part float64) time.Duration { return time.Duration(part * float64(e.Budget)) }
	var d *seeding
	if b.SwitchesFaults() && !e.Blind && e.Runs == 0 && e.Budget >= leastBudget-leastBudget/20 {
		if d, err = s.startSeeding(ctx, b, Seeding{Budget: share(judging), Seed: e.Seed}); err != nil {
			s.notef("the strength is not measured: %v", err)
		}
	}
	if d == nil {
		result.Explored, err = s.Explore(ctx, e)
		return err
	}
	defer d.faults.Close()
	exploring := e
	exploring.Budget = share(1 - judging - improving)
	if _, err := s.searcherOf(ctx, b); err != nil {
		return err
	}
	end := time.Now().Add(e.Budget)
	if result.Explored, err = s.Explore(ctx, exploring); err != nil {
		return err
	}
	if result.Strength, err = d.measure(ctx); err != nil || time.Until(end) <= 0 {
		return err
	}
	added, err := d.improve(ctx, time.Until(end), result.Spare)
	// A sample keeps its figure from before, as improving on it would flatter the suite.
	if err == nil && result.Strength.Faults == result.Strength.Possible {
		result.Strength, err = d.sample(ctx, time.Now())
	}
	if err == nil {
		result.Strength.Added, result.Oracles, result.New = added, result.Oracles+added, result.New+added
	}
	return err
}
