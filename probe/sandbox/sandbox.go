// Package sandbox runs probes. It is the one runner behind verification,
// replay, coverage and exploration.
//
// Open a [Pool] once, and give it a [Job] for each run, from any number of goroutines:
//
//	pool, err := sandbox.Open(sandbox.Options{})
//	defer pool.Close()
//	result, err := pool.Run(ctx, sandbox.Job{Probe: p, Program: sandbox.Executable("/bin/cat")})
//	fmt.Print(result.Outcomes[0].Stdout)
//
// Each job gets a fresh scratch folder, which is all that it can change. A program that fails,
// crashes or hangs gives an outcome, and no error.
//
// A pool keeps worker processes that are confined once and then run many
// probes. A worker is the current executable started again: importing this
// package is all that a program or test needs to do for that to work.
// docs/sandbox.md states the guarantees and their limits.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/specfirst/specfirst/probe"
)

// Limits on one step, over its whole process tree.
const (
	DefaultTimeout = 10 * time.Second
	maxMemory      = 2 << 30
	maxProcesses   = 1000
	maxScratch     = 1 << 30
)

// Scout is a user for a probe's pin that no oracle has, and that is unlike any real machine in
// each respect, even in its number of cores.
const Scout = "scout"

// An Isolation is a way to confine a program.
type Isolation string

// The isolations, strongest first.
const (
	Namespaces Isolation = "namespaces"
	Landlock   Isolation = "landlock"
	None       Isolation = "none"
)

// Options configure a [Pool]. The zero value is the safe default.
type Options struct {
	// Isolation defaults to $SPECFIRST_SANDBOX, or else the strongest that
	// works. None is never chosen by default.
	Isolation Isolation
	Workers   int // defaults to the number of CPUs
	// Read, if set, lists all that programs may read or run. Hide lists what they
	// may not. Paths are absolute and have no links, and the longest one decides.
	Read, Hide []string
}

// A Job is one run of a probe.
type Job struct {
	Probe   *probe.Probe
	Program Program
	Timeout time.Duration // for each step; zero means the probe's, or DefaultTimeout

	// Variant chooses the scratch folder's name and depth, and the order in which files
	// are created, so that a probe which depends on either shows it.
	Variant int
	// CounterEnv is added to the environment. {{counters}} in it stands for a
	// folder whose new files come back in the result.
	CounterEnv []string
	// Leave, if set, starts the names of the counter files that stay in that folder for
	// the next job, and do not come back.
	Leave string
	// Inside is set for a search build.
	Inside *Inside
}

// A Result is what a job did. It has an outcome for each step, up to and
// including the first that was stopped.
type Result struct {
	Outcomes []probe.Outcome
	Counters []map[string][]byte // for each outcome: path in {{counters}} to content
	Slowest  time.Duration       // the longest that a step took
	// Consulted says that a probe with pins asked for the time, the user, the disk or a listing.
	// It is not set for a look at one file, or at the number of cores.
	Consulted bool
	// Modes has the terminal's mode for each key that was typed. A search may leave the mode
	// of a key empty, to have it typed as soon as the program waits. The zero key stops the run.
	Modes []probe.KeyMode

	// These are from all steps of a search build.
	Signals  []Signal
	Compared []Comparison
}

// A Pool runs jobs on a fixed number of workers. It is safe for concurrent use.
type Pool struct {
	config config
	idle   chan *worker // nil stands for a worker that is not started
}

// ErrNoIsolation means that no sandbox works here. [None] runs programs without one.
var ErrNoIsolation = errors.New("this machine cannot isolate programs")

// Open checks that programs can be confined, and returns a pool that does so.
func Open(opts Options) (*Pool, error) {
	first, err := startFirst(config{ShellOptions: ShellOptions{Options: opts}})
	if err != nil {
		return nil, err
	}
	if opts.Workers <= 0 {
		opts.Workers = runtime.GOMAXPROCS(0)
	}
	p := &Pool{config: first.config, idle: make(chan *worker, opts.Workers)}
	p.idle <- first
	for range opts.Workers - 1 {
		p.idle <- nil
	}
	return p, nil
}

// startFirst starts a worker with the chosen isolation, or the best there is.
func startFirst(c config) (*worker, error) {
	chosen := cmp.Or(c.Isolation, Isolation(os.Getenv("SPECFIRST_SANDBOX")))
	choices := []Isolation{chosen}
	switch chosen {
	case "":
		choices = []Isolation{Namespaces, Landlock}
	case Namespaces, Landlock, None:
	default:
		return nil, fmt.Errorf("unknown sandbox %q; choose from %s, %s and %s", chosen, Namespaces, Landlock, None)
	}
	var reasons string
	for _, c.Isolation = range choices {
		w, err := startWorker(c)
		if err == nil {
			return w, nil
		}
		reasons += fmt.Sprintf("\n  %s: %v", c.Isolation, err)
	}
	return nil, fmt.Errorf("%w:%s", ErrNoIsolation, reasons)
}

// Isolation returns the isolation in use.
func (p *Pool) Isolation() Isolation { return p.config.Isolation }

// Workers returns how many jobs the pool runs at once.
func (p *Pool) Workers() int { return cap(p.idle) }

// Run runs a job. Whatever the program does is in the result; an error means
// that the job could not be run.
func (p *Pool) Run(ctx context.Context, job Job) (Result, error) {
	var w *worker
	select {
	case w = <-p.idle:
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	defer func() { p.idle <- w }()
	if w == nil {
		var err error
		if w, err = startWorker(p.config); err != nil {
			return Result{}, fmt.Errorf("starting a sandbox: %w", err)
		}
	}
	reply, err := w.call(ctx, request{Job: &job})
	if err != nil {
		w.stop()
		w = nil
		return Result{}, err
	}
	if reply.Error != "" {
		return Result{}, errors.New(reply.Error)
	}
	return reply.Result, nil
}

// Close waits for running jobs, ends the workers and removes their folders.
func (p *Pool) Close() {
	for range cap(p.idle) {
		if w := <-p.idle; w != nil {
			w.stop()
		}
	}
}
