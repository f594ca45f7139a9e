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
	if b.Map == nil {
		return nil, 0, fmt.Errorf("%s %w", b.Name, ErrNoCoverage)
	}
	credits, err := s.Evidence.Credits(entries)
	if err != nil {
		return nil, 0, err
	}
	pool, err := s.Pool()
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
		id := pr.ID()
		run, known := cache.get(id)
		if slices.ContainsFunc(pr.Steps, func(step probe.Step) bool { return step.Want.Status.Stopped() }) {
			run, known = coverage.Run{Lost: true}, true // it would not end this time either
		}
		if !known {
			s.advance("measuring", i+1, len(entries))
			if run, err = b.Measure(ctx, pool, pr); err != nil {
				return err
			}
		}
		mu.Lock()
		defer mu.Unlock()
		runs[entries[i].ID] = run
		if !known {
			cache.put(id, run)
			ran++
		}
		return nil
	})
	if err = errors.Join(err, cache.save()); err != nil {
		return nil, 0, err
	}
	return coverage.NewTally(b.Map, runs, credits), ran, nil
}

// measurements are what probes execute on one build, by the ID of their calls.
type measurements struct {
	file    string
	mu      sync.Mutex
	runs    map[string]coverage.Run
	changed bool
}

func loadMeasurements(b *target.Build) *measurements {
	m := &measurements{file: b.Path("runs"), runs: map[string]coverage.Run{}}
	_ = files.LoadGob(m.file, &m.runs) // what the cache has lost is found out again
	return m
}

func (m *measurements) get(id string) (run coverage.Run, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	run, known = m.runs[id]
	return run, known
}

func (m *measurements) put(id string, run coverage.Run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs[id], m.changed = run, true
}

func (m *measurements) save() error {
	if !m.changed {
		return nil
	}
	return files.SaveGob(m.file, m.runs)
}
