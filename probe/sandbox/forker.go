package sandbox

import (
	"context"
	"slices"
	"sync"

	"github.com/specfirst/specfirst/probe"
)

// A Forker runs the jobs of one search build, by a fork wherever that gives the same outcomes
// as an ordinary start. It compares the two on the first jobs, on a few later ones, and on
// those that end badly. Where they disagree it returns the ordinary result, and once that has
// happened often, it forks no more. It is safe for concurrent use.
type Forker struct {
	pool  *Pool
	forks *Pool // an ordinary start ends a worker's server, so forks have workers of their own

	mu              sync.Mutex
	jobs, bad       int // that were forked, and those of them that ended badly
	checks, differs int
}

// NewForker returns a forker that leaves ordinary starts to pool, and is confined as that is.
func NewForker(pool *Pool) *Forker {
	// A forked run is so short that a core would idle between two, if it had but one worker.
	forks := &Pool{config: pool.config, idle: make(chan *worker, pool.Workers()*3/2)}
	for range forks.Workers() {
		forks.idle <- nil
	}
	return &Forker{pool: pool, forks: forks}
}

// Close ends the forker's own workers.
func (f *Forker) Close() { f.forks.Close() }

// Forks reports whether the program has turned out to bear forking, so far.
func (f *Forker) Forks() bool {
	const leastDiffers, share = 4, 5 // and more than one check in so many
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.differs < leastDiffers || f.differs*share <= f.checks
}

// Run is [Pool.Run], for a job that has an [Inside]. One with a fault may well end badly, so
// it is not compared.
func (f *Forker) Run(ctx context.Context, job Job) (Result, error) {
	ordinary := job
	ordinary.Inside = new(*job.Inside)
	if ordinary.Inside.Fork = false; !job.Inside.Fork || !canFork(job.Probe) || !f.Forks() {
		return f.pool.Run(ctx, ordinary)
	}
	forked, err := f.forks.Run(ctx, job)
	if err != nil || job.Inside.Fault > 0 && forked.Outcomes[0].Status != probe.NotStarted || !f.needsCheck(forked.Outcomes[len(forked.Outcomes)-1].Status) {
		return forked, err
	}
	result, err := f.pool.Run(ctx, ordinary)
	differs := err == nil && !sameResult(forked, result)
	if differs {
		again, err := f.pool.Run(ctx, ordinary)
		differs = err == nil && sameResult(result, again) // or else the program itself varies
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.checks++; differs && job.Inside.Fault == 0 {
		f.differs++
	}
	return result, err
}

func (f *Forker) needsCheck(status probe.Status) bool {
	const first, thenEvery, firstBad, badEvery = 24, 200, 4, 8
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.jobs++; status.Stopped() || status == probe.NotStarted {
		f.bad++
		return f.bad <= firstBad || f.bad%badEvery == 0 || f.differs > 0 || status == probe.NotStarted
	}
	return f.jobs <= first || f.jobs%thenEvery == 0
}

func sameResult(a, b Result) bool {
	return slices.EqualFunc(a.Outcomes, b.Outcomes, func(a, b probe.Outcome) bool {
		// A traceback of a forked program has other addresses.
		sameStderr := a.Stderr == b.Stderr || a.Status != probe.Exit(0) && len(a.Stderr) > tracebackBytes && len(b.Stderr) > tracebackBytes
		return a.Status == b.Status && (a.Status.Stopped() || a.Stdout == b.Stdout && sameStderr && slices.Equal(a.Changes, b.Changes))
	})
}

// tracebackBytes is less than any traceback, and more than most messages.
const tracebackBytes = 200
