package target

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// derive returns something that is made from a build when it is first needed, in a folder of
// its own beside it.
func derive[T any](b *Build, name, note string, create func(dir string) (T, error)) (made T, err error) {
	unlock, err := lockedfile.MutexAt(b.Path(name + ".lock")).Lock()
	if err != nil {
		return made, err
	}
	defer unlock()
	if files.LoadGob(b.Path(name+".made"), &made) == nil {
		return made, nil
	}
	coverage.Request{Note: b.note}.Notef("%s", note)
	if err := errors.Join(os.RemoveAll(b.Path(name)), os.Mkdir(b.Path(name), 0o755)); err != nil {
		return made, err
	}
	if made, err = create(b.Path(name)); err != nil {
		return made, err
	}
	return made, files.SaveGob(b.Path(name+".made"), made)
}

// A Searcher runs inputs on a build that reports what goes on inside it. It is safe for
// concurrent use.
type Searcher struct {
	// Fallback says why there is no search build. The instrumented build then serves, which
	// is slower and shows only the code that ran.
	Fallback string

	build   *Build
	pool    *sandbox.Pool
	forker  *sandbox.Forker
	program sandbox.Program
}

// Searcher makes the search build if need be. The build must have a Map.
func (b *Build) Searcher(ctx context.Context, pool *sandbox.Pool) (*Searcher, error) {
	s := &Searcher{build: b, pool: pool, forker: sandbox.NewForker(pool), Fallback: "its toolchain has none"}
	tools, ok := toolchain(b.Target.Kind).(coverage.Searcher)
	if !ok {
		return s, nil
	}
	// A failure is kept too, or each search would begin with it again.
	type outcome struct {
		Command []string
		Failure string
	}
	made, err := derive(b, "search", "building for the search", func(dir string) (outcome, error) {
		command, err := tools.BuildSearch(ctx, &b.Build, dir)
		if err == nil {
			err = b.trySearch(ctx, pool, command)
		}
		if err != nil {
			return outcome{Failure: err.Error()}, ctx.Err()
		}
		return outcome{Command: command}, nil
	})
	s.program, s.Fallback = sandbox.Program{Command: made.Command}, made.Failure
	return s, err
}

func (b *Build) trySearch(ctx context.Context, pool *sandbox.Pool, command []string) error {
	result, err := pool.Run(ctx, sandbox.Job{Probe: b.call("--help"), Program: sandbox.Program{Command: command}, Inside: &sandbox.Inside{}, Timeout: helpLimit})
	if err == nil && len(result.Signals) == 0 {
		return errors.New("it reported nothing when asked for help")
	}
	return err
}

// Close ends the searcher's own workers.
func (s *Searcher) Close() { s.forker.Close() }

// Forks reports whether runs are forked from one start.
func (s *Searcher) Forks() bool { return s.Fallback == "" && s.forker.Forks() }

// Run runs an input, with a time limit for each step. The result has Signals.
func (s *Searcher) Run(ctx context.Context, p *probe.Probe, limit time.Duration, how sandbox.Inside) (*sandbox.Result, error) {
	if s.Fallback == "" {
		result, err := s.forker.Run(ctx, sandbox.Job{Probe: p, Program: s.program, Timeout: limit, Inside: &how})
		return &result, err
	}
	job := s.build.Measuring(p)
	job.Timeout = limit
	result, err := s.pool.Run(ctx, job)
	for _, counters := range result.Counters {
		for _, counter := range s.build.reader.Signals(counters) {
			result.Signals = append(result.Signals, sandbox.EdgeSignal(counter))
		}
	}
	result.Counters = nil
	return &result, err
}
