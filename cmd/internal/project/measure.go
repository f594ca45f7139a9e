package project

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// ErrNoCoverage means that the target is a bare executable.
var ErrNoCoverage = errors.New("is a bare executable, so it has no coverage; build it from its source to get that")

// Measure returns what each probe executes, and how many it had to run to find
// out. Results are cached by build and by the probe's calls.
func (p *Project) Measure(ctx context.Context, entries []probe.Entry) (tally *coverage.Tally, ran int, err error) {
	b, err := p.Build(ctx)
	if err != nil {
		return nil, 0, err
	}
	if b.Map == nil {
		return nil, 0, fmt.Errorf("%s %w", b.Name, ErrNoCoverage)
	}
	credits, err := p.Evidence.Credits(entries)
	if err != nil {
		return nil, 0, err
	}
	pool, err := p.Pool()
	if err != nil {
		return nil, 0, err
	}
	file := filepath.Join(b.dir, "runs")
	cache, runs := map[string]coverage.Run{}, make(map[string]coverage.Run, len(entries))
	loadGob(file, &cache)
	var mu sync.Mutex
	defer cli.Done()
	err = oracle.ForEach(ctx, pool, len(entries), func(ctx context.Context, i int) error {
		pr, err := entries[i].Load()
		if err != nil {
			return err
		}
		id := pr.ID()
		mu.Lock()
		run, known := cache[id]
		mu.Unlock()
		if slices.ContainsFunc(pr.Steps, func(s probe.Step) bool { return s.Want.Status.Stopped() }) {
			run, known = coverage.Run{Lost: true}, true // it would not end this time either
		}
		if !known {
			cli.Progressf("measuring: %d of %d", i+1, len(entries))
			if run, err = b.measure(ctx, pool, pr); err != nil {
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
		err = errors.Join(err, saveGob(file, cache))
	}
	if err != nil {
		return nil, 0, err
	}
	return coverage.NewTally(b.Map, runs, credits), ran, nil
}

func (b *Build) measure(ctx context.Context, pool *sandbox.Pool, p *probe.Probe) (coverage.Run, error) {
	job := b.measuring(p)
	job.Timeout = 3 * max(p.Timeout, sandbox.DefaultTimeout) // counting slows a program down
	result, err := pool.Run(ctx, job)
	if err != nil {
		return coverage.Run{}, err
	}
	run := coverage.Run{Lost: len(result.Counters) < len(p.Steps)}
	for _, counters := range result.Counters {
		blocks, err := b.Toolchain().Read(ctx, &b.Build, b.Map, counters)
		// A program that is killed while it writes its counters leaves them torn.
		killed := slices.ContainsFunc(result.Outcomes, func(o probe.Outcome) bool {
			return o.Status.Stopped() || o.Status.Signaled() || o.Status == probe.CutOff
		})
		if err != nil && (ctx.Err() != nil || !errors.Is(err, coverage.ErrLost) && !killed) {
			return run, err
		}
		run.Lost = run.Lost || err != nil
		run.Blocks.Merge(blocks)
	}
	return run, nil
}
