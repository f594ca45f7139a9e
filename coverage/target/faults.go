package target

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/fault"
	"github.com/specfirst/specfirst/coverage/golang"
	"github.com/specfirst/specfirst/coverage/search"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Faults are the faults that can be seeded into a build, each known by its index in List.
// They are safe for concurrent use.
type Faults interface {
	List() []fault.Fault
	// Sound runs a probe with no fault. It also returns the faults whose code the run reaches,
	// and those of them that would have changed some value.
	Sound(ctx context.Context, p *probe.Probe, limit time.Duration) (_ *sandbox.Result, reached, felt []int, err error)
	// Prepare must be called before a fault is used. It reports whether that compiles.
	Prepare(ctx context.Context, i int) (bool, error)
	// With runs a probe with one fault.
	With(ctx context.Context, i int, p *probe.Probe, limit time.Duration) (*sandbox.Result, error)
	Close()
}

// SwitchesFaults reports whether one build holds all faults, so that many can be judged a second.
func (b *Build) SwitchesFaults() bool { return b.Target.Kind == golang.Toolchain{}.Name() }

// Faults lists the faults of a build that has a Map. measure is [Build.Measure], or a cache
// in front of it.
func (b *Build) Faults(ctx context.Context, pool *sandbox.Pool, measure func(context.Context, *probe.Probe) (coverage.Run, error)) (Faults, error) {
	if b.SwitchesFaults() {
		return b.switchedFaults(ctx, pool)
	} else if tools, ok := toolchain(b.Target.Kind).(coverage.Rebuilder); ok {
		return b.rebuiltFaults(tools, pool, measure)
	}
	return nil, fmt.Errorf("faults cannot be seeded into a program of the kind %q", b.Target.Kind)
}

// switched are the faults of a Go program, all in one executable.
type switched struct {
	list    []fault.Fault
	program sandbox.Program
	forker  *sandbox.Forker
	early   sync.Map // the faults that are felt before the program could fork
}

func (b *Build) switchedFaults(ctx context.Context, pool *sandbox.Pool) (Faults, error) {
	const name = "faults"
	exe := filepath.Join(b.Path(name), b.Name)
	list, err := derive(b, name, "building with faults", func(dir string) ([]fault.Fault, error) {
		pkg, run := golang.Main(&b.Build)
		schemata, err := fault.Go(ctx, run, pkg, filepath.Join(dir, "overlay"))
		if err != nil {
			return nil, err
		}
		err = schemata.Build(ctx, "build", "-trimpath", "-buildvcs=false", search.GoLinkFlags, "-o", exe, pkg)
		return schemata.Faults, err
	})
	return &switched{list: list, program: sandbox.Program{Command: []string{exe}}, forker: sandbox.NewForker(pool)}, err
}

func (s *switched) List() []fault.Fault                      { return s.list }
func (*switched) Prepare(context.Context, int) (bool, error) { return true, nil }
func (s *switched) Close()                                   { s.forker.Close() }

func (s *switched) Sound(ctx context.Context, p *probe.Probe, limit time.Duration) (_ *sandbox.Result, reached, felt []int, err error) {
	const wasFelt, wasFeltEarly = 1, 2 // the levels of the runtime's marks
	result, err := s.forker.Run(ctx, sandbox.Job{Probe: p, Program: s.program, Timeout: limit, Inside: &sandbox.Inside{Fork: true}})
	for _, signal := range result.Signals {
		i := signal.Place() - 1
		if i < 0 || i >= len(s.list) {
			continue
		}
		if reached = append(reached, i); signal.Level() >= wasFelt {
			felt = append(felt, i)
		}
		if _, known := s.early.Load(i); signal.Level() == wasFeltEarly && !known {
			s.early.Store(i, true)
		}
	}
	return &result, reached, felt, err
}

func (s *switched) With(ctx context.Context, i int, p *probe.Probe, limit time.Duration) (*sandbox.Result, error) {
	_, early := s.early.Load(i)
	result, err := s.forker.Run(ctx, sandbox.Job{Probe: p, Program: s.program, Timeout: limit, Inside: &sandbox.Inside{Fork: !early, Fault: i + 1}})
	return &result, err
}

// rebuilt are faults that each take a build.
type rebuilt struct {
	build   *Build
	tools   coverage.Rebuilder
	pool    *sandbox.Pool
	measure func(context.Context, *probe.Probe) (coverage.Run, error)
	list    []fault.Fault
	onLine  map[int][]int // by block of the map
	dir     string        // for the builds, and the executable of each fault
	mu      sync.Mutex    // held for a build
	builds  bool          // without a fault
}

func (b *Build) rebuiltFaults(tools coverage.Rebuilder, pool *sandbox.Pool, measure func(context.Context, *probe.Probe) (coverage.Run, error)) (_ Faults, err error) {
	r := &rebuilt{build: b, tools: tools, pool: pool, measure: measure, onLine: map[int][]int{}}
	for _, name := range b.Map.Files {
		src, _ := os.ReadFile(filepath.Join(b.Source, name)) // one that the build removed again has none
		for _, f := range fault.InLines(name, src, func(line int) bool { _, ok := b.Map.BlockOfLine(name, line); return ok }) {
			block, _ := b.Map.BlockOfLine(name, f.Line)
			r.onLine[block], r.list = append(r.onLine[block], len(r.list)), append(r.list, f)
		}
	}
	if len(r.list) == 0 {
		return nil, fault.ErrNone
	}
	r.dir, err = os.MkdirTemp(b.dir, "faults")
	return r, err
}

func (r *rebuilt) List() []fault.Fault { return r.list }
func (r *rebuilt) Close()              { _ = os.RemoveAll(r.dir) }
func (r *rebuilt) path(i int) string   { return filepath.Join(r.dir, fmt.Sprint(i)) }

func (r *rebuilt) Sound(ctx context.Context, p *probe.Probe, limit time.Duration) (_ *sandbox.Result, reached, felt []int, err error) {
	result, err := r.pool.Run(ctx, sandbox.Job{Probe: p, Program: r.build.Reference(), Timeout: limit})
	if err != nil || result.Outcomes[len(result.Outcomes)-1].Status.Stopped() {
		return &result, nil, nil, err
	}
	run, err := r.measure(ctx, p)
	for block := range run.Blocks.All() {
		reached = append(reached, r.onLine[block]...)
	}
	return &result, reached, reached, err
}

func (r *rebuilt) Prepare(ctx context.Context, i int) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.list[i]
	src, err := os.ReadFile(filepath.Join(r.build.Source, f.File))
	if _, missing := os.Stat(r.path(i)); err != nil || missing == nil {
		return err == nil, err
	}
	if !r.builds {
		// Or every fault would seem not to compile.
		if _, err := r.tools.Rebuild(ctx, &r.build.Build, r.dir, nil); err != nil {
			return false, fmt.Errorf("building %s again: %w", r.build.Name, err)
		}
		r.builds = true
	}
	exe, err := r.tools.Rebuild(ctx, &r.build.Build, r.dir, map[string][]byte{f.File: f.Apply(src)})
	if err != nil {
		return false, ctx.Err()
	}
	return true, source.Copy(exe, r.path(i))
}

func (r *rebuilt) With(ctx context.Context, i int, p *probe.Probe, limit time.Duration) (*sandbox.Result, error) {
	result, err := r.pool.Run(ctx, sandbox.Job{Probe: p, Program: sandbox.Executable(r.path(i)), Timeout: limit})
	return &result, err
}
