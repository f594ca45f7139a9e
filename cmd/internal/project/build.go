package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Build is a target's executables, in the cache.
type Build struct {
	coverage.Build
	Map *coverage.Map // nil without coverage

	// Origin is the folder or executable that it was made from.
	Origin     string
	OriginTime time.Time
	OriginSize int64

	target Target
	dir    string
}

// Target returns what was built.
func (b *Build) Target() Target { return b.target }

// Toolchain returns the toolchain that reads the build's counters, or nil.
func (b *Build) Toolchain() coverage.Toolchain { return toolchains[b.target.Kind] }

// Reference returns the plain build. A bare executable runs from where it is
// installed, as it may look for files beside itself; the copy in the cache
// serves once that file has changed.
func (b *Build) Reference() sandbox.Program {
	if b.target.Kind == Executable {
		if info, err := os.Stat(b.Origin); err == nil && info.Size() == b.OriginSize && info.ModTime().Equal(b.OriginTime) {
			return sandbox.Executable(b.Origin)
		}
	}
	return sandbox.Executable(b.Plain)
}

// measuring returns a job that runs p on the instrumented build.
func (b *Build) measuring(p *probe.Probe) sandbox.Job {
	return sandbox.Job{Probe: p, Program: sandbox.Program{Command: []string{b.Instrumented}}, CounterEnv: b.Env}
}

// cached returns the target's build, and whether it exists.
func (p *Project) cached(t Target) (*Build, bool) {
	b := &Build{dir: filepath.Join(p.cache, "builds", t.key())}
	ok := loadGob(filepath.Join(b.dir, "build"), b) && source.Exists(b.Plain)
	b.target = t
	b.target.Name = cmp.Or(t.Name, b.Name)
	return b, ok
}

// makeBuild returns the build of a resolved target, building it if need be.
func (p *Project) makeBuild(ctx context.Context, t Target) (*Build, error) {
	b, ok := p.cached(t)
	if ok {
		return b, b.moveOrigin(t.local)
	}
	if err := os.MkdirAll(filepath.Dir(b.dir), 0o755); err != nil {
		return nil, err
	}
	unlock, err := lockedfile.MutexAt(b.dir + ".lock").Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if b, ok = p.cached(t); ok {
		return b, nil
	}
	if err := errors.Join(os.RemoveAll(b.dir), os.Mkdir(b.dir, 0o755)); err != nil {
		return nil, err
	}
	if t.Kind == Executable {
		err = b.copyExecutable()
	} else {
		err = p.compile(ctx, b)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("building %s: %w", cmp.Or(t.Release, t.local), err), os.RemoveAll(b.dir))
	}
	b.target.Name = b.Name
	return b, b.save(t.local)
}

// moveOrigin notes that the same target was now found at another path.
func (b *Build) moveOrigin(origin string) error {
	if origin == "" || origin == b.Origin && b.Reference().Command[0] != b.Plain {
		return nil
	}
	return b.save(origin)
}

func (b *Build) save(origin string) error {
	if info, err := os.Stat(origin); err == nil {
		b.Origin, b.OriginTime, b.OriginSize = origin, info.ModTime(), info.Size()
	}
	return saveGob(filepath.Join(b.dir, "build"), b)
}

func (b *Build) copyExecutable() error {
	b.Name = b.target.Name
	b.Plain = filepath.Join(b.dir, "bin", b.Name)
	actual, err := filepath.EvalSymlinks(b.target.local)
	if err != nil {
		return err
	}
	return errors.Join(os.Mkdir(filepath.Dir(b.Plain), 0o755), source.Copy(actual, b.Plain))
}

func (p *Project) compile(ctx context.Context, b *Build) error {
	pool, err := p.Pool()
	if err != nil {
		return err
	}
	t := b.target
	cli.Notef("building %s", cmp.Or(t.Release, t.local))
	built, err := b.Toolchain().Build(ctx, coverage.Request{
		Source: cmp.Or(t.Release, t.local), Exe: t.Exe, Command: t.Command, Out: b.dir, Log: os.Stderr,
	})
	if err != nil {
		return err
	}
	b.Build = *built
	// One run proves that counters get written, and tells what they stand for.
	for _, args := range [][]probe.Text{{"--help"}, {"--version"}, {"-h"}, nil} {
		job := b.measuring(&probe.Probe{Program: b.Name, Steps: []probe.Step{{Call: probe.Call{Args: args}}}})
		job.Metadata, job.Timeout = true, 5*time.Second
		result, err := pool.Run(ctx, job)
		if err != nil {
			return err
		}
		if got := result.Outcomes[0]; got.Status == probe.NotStarted {
			return errors.New(string(got.Stderr))
		}
		b.Map, err = b.Toolchain().Map(ctx, built, result.Counters[0])
		if err == nil && len(b.Map.Blocks) > 0 || err != nil && !errors.Is(err, coverage.ErrLost) {
			return err
		}
	}
	return fmt.Errorf("the instrumented build wrote no counters for --help, --version, -h or no arguments; " +
		"to work without coverage, build it yourself and name the executable")
}
