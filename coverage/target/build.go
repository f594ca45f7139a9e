package target

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/usage"
)

// A Build is a target's executables, in the cache.
type Build struct {
	coverage.Build
	Map    *coverage.Map // nil without coverage
	Target Target        // what was built

	// Origin is the folder or executable that it was made from.
	Origin     string
	OriginTime time.Time
	OriginSize int64

	dir    string
	reader coverage.Reader
	note   func(string)
}

// Path returns the path of a file that is kept with the build, such as what was measured on it.
func (b *Build) Path(name string) string { return filepath.Join(b.dir, name) }

// Reference returns the plain build. A bare executable runs from where it is
// installed, as it may look for files beside itself; the copy in the cache
// serves once that file has changed.
func (b *Build) Reference() sandbox.Program {
	if b.Target.Kind == Executable && b.originIsUnchanged() {
		return sandbox.Executable(b.Origin)
	}
	program := sandbox.Executable(b.Plain[0])
	program.Command, program.Script = b.Plain, cmp.Or(b.Script, program.Script)
	return program
}

func (b *Build) originIsUnchanged() bool {
	info, err := os.Stat(b.Origin)
	return err == nil && info.Size() == b.OriginSize && info.ModTime().Equal(b.OriginTime)
}

// call returns a probe of one call.
func (b *Build) call(args ...probe.Text) *probe.Probe {
	return &probe.Probe{Program: b.Name, Steps: []probe.Step{{Call: probe.Call{Args: args}}}}
}

// Measuring returns a job that runs p on the instrumented build.
func (b *Build) Measuring(p *probe.Probe) sandbox.Job {
	return sandbox.Job{Probe: p, Program: sandbox.Program{Command: b.Instrumented}, CounterEnv: b.Env, Leave: b.Constant}
}

// Measure runs a probe, and returns what it executes and does. The build must have a Map.
func (b *Build) Measure(ctx context.Context, pool *sandbox.Pool, p *probe.Probe) (coverage.Run, []probe.Outcome, error) {
	job := b.Measuring(p)
	job.Timeout = 3 * max(p.Timeout, sandbox.DefaultTimeout) // counting slows a program down
	result, err := pool.Run(ctx, job)
	if err != nil {
		return coverage.Run{}, nil, err
	}
	run := coverage.Run{Lost: len(result.Counters) < len(p.Steps)}
	for _, counters := range result.Counters {
		blocks, err := b.reader.Read(ctx, counters)
		// A program that is killed while it writes its counters leaves them torn.
		killed := slices.ContainsFunc(result.Outcomes, func(o probe.Outcome) bool {
			return o.Status.Stopped() || o.Status.Signaled() || o.Status == probe.CutOff
		})
		if err != nil && (ctx.Err() != nil || !errors.Is(err, coverage.ErrLost) && !killed) {
			return run, nil, err
		}
		run.Lost = run.Lost || err != nil
		run.Blocks.Merge(blocks)
	}
	return run, result.Outcomes, nil
}

// Docs returns the docs in the given files and folders, or else the target's own.
func (b *Build) Docs(paths []string) ([]usage.Doc, error) {
	if len(paths) == 0 && b.Source != "" {
		paths = []string{b.Source}
	} else if len(paths) == 0 {
		// An installed program's manual lies beside its bin folder.
		paths, _ = filepath.Glob(filepath.Join(filepath.Dir(b.Origin), "..", "share", "man", "man[168]", b.Name+".[168]*"))
	}
	var docs []usage.Doc
	for _, path := range paths {
		more, err := usage.ReadDocs(path, b.Name)
		if err != nil {
			return nil, err
		}
		docs = append(docs, more...)
	}
	return docs, nil
}
