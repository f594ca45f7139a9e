package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// ErrNoCoverage means that the target is a bare executable.
var ErrNoCoverage = errors.New("is a bare executable, so it has no coverage; build it from its source to get that")

// An Import is a Go profile or an lcov file, which counts as one more agent.
type Import struct{ Name, File string }

// Covered is what a suite executes.
type Covered struct {
	*coverage.Tally
	Entries  []probe.Entry
	Source   string // the folder that the tally's files are in
	Measured int    // probes that were not in the cache
}

// Cover measures every probe, and sets the imports beside them.
func (s *Suite) Cover(ctx context.Context, imports []Import) (c *Covered, err error) {
	c = &Covered{}
	if c.Entries, err = s.Refresh(ctx); err != nil {
		return nil, err
	}
	if c.Tally, c.Measured, err = s.Measure(ctx, c.Entries); err != nil {
		return nil, err
	}
	for _, in := range imports {
		if err := s.build.Import(c.Tally, in.Name, in.File); err != nil {
			return nil, err
		}
	}
	c.Source = s.build.Source
	return c, nil
}

// Measure returns what each probe executes, and how many it had to run to find
// out. Results are cached by build and by the probe's calls.
func (s *Suite) Measure(ctx context.Context, entries []probe.Entry) (tally *coverage.Tally, ran int, err error) {
	b, err := s.Build(ctx)
	if err != nil {
		return nil, 0, err
	}
	pool, err := s.Pool()
	if err != nil {
		return nil, 0, err
	}
	return s.measureOn(ctx, pool, b, entries)
}

func (s *Suite) measureOn(ctx context.Context, pool *sandbox.Pool, b *target.Build, entries []probe.Entry) (tally *coverage.Tally, ran int, err error) {
	if b.Map == nil {
		return nil, 0, fmt.Errorf("%s %w", b.Name, ErrNoCoverage)
	}
	credits, err := s.Evidence.Credits(entries)
	if err != nil {
		return nil, 0, err
	}
	cache, runs := loadMeasurements(b), make(map[string]coverage.Run, len(entries))
	var mu sync.Mutex
	err = oracle.ForEach(ctx, pool, len(entries), func(ctx context.Context, i int) error {
		pr, err := entries[i].Load()
		if err != nil {
			return err
		}
		s.advance("measuring", i+1, len(entries))
		run, err := cache.measure(ctx, pool, pr)
		mu.Lock()
		defer mu.Unlock()
		runs[entries[i].ID] = run
		return err
	})
	if err = errors.Join(err, cache.save()); err != nil {
		return nil, 0, err
	}
	return coverage.NewTally(b.Map, runs, credits), cache.ran, nil
}

// measurements are what probes execute on one build, by the ID of their calls.
type measurements struct {
	build *target.Build
	mu    sync.Mutex
	runs  map[string]coverage.Run
	ran   int // of them, those that the cache did not have
}

func loadMeasurements(b *target.Build) *measurements {
	m := &measurements{build: b, runs: map[string]coverage.Run{}}
	_ = files.LoadGob(b.Path("runs"), &m.runs) // what the cache has lost is found out again
	return m
}

func (m *measurements) measure(ctx context.Context, pool *sandbox.Pool, p *probe.Probe) (coverage.Run, error) {
	run, _, err := m.run(ctx, pool, p)
	return run, err
}

// run also returns the outcomes, unless the cache has saved the run.
func (m *measurements) run(ctx context.Context, pool *sandbox.Pool, p *probe.Probe) (run coverage.Run, got []probe.Outcome, err error) {
	if slices.ContainsFunc(p.Steps, func(step probe.Step) bool { return step.Want.Status.Stopped() }) {
		return coverage.Run{Lost: true}, nil, nil // it would not end this time either
	}
	id := p.ID()
	m.mu.Lock()
	run, known := m.runs[id]
	m.mu.Unlock()
	if known {
		return run, nil, nil
	}
	if run, got, err = m.build.Measure(ctx, pool, p); err != nil {
		return run, nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs[id] = run
	m.ran++
	return run, got, nil
}

func (m *measurements) save() error {
	if m.ran == 0 {
		return nil
	}
	return files.SaveGob(m.build.Path("runs"), m.runs)
}
