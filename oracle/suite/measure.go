package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// ErrNoCoverage means that the target is a bare executable.
var ErrNoCoverage = errors.New("is a bare executable, so it has no coverage; build it from its source to get that")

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
	file := b.Path("runs")
	cache, runs := map[string]coverage.Run{}, make(map[string]coverage.Run, len(entries))
	_ = files.LoadGob(file, &cache) // what the cache has lost is found out again
	var mu sync.Mutex
	err = oracle.ForEach(ctx, pool, len(entries), func(ctx context.Context, i int) error {
		pr, err := entries[i].Load()
		if err != nil {
			return err
		}
		id := pr.ID()
		mu.Lock()
		run, known := cache[id]
		mu.Unlock()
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
			cache[id] = run
			ran++
		}
		return nil
	})
	if ran > 0 {
		err = errors.Join(err, files.SaveGob(file, cache))
	}
	if err != nil {
		return nil, 0, err
	}
	return coverage.NewTally(b.Map, runs, credits), ran, nil
}
