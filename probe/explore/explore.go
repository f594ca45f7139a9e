// Package explore probes a program without a model.
//
// It reads the program's help, tries each form of call, each flag and each language that the
// program may take, and then keeps changing the inputs that showed something new:
//
//	result, err := explore.Run(ctx, explore.Options{
//		Name: "cut", Runner: explore.Sandboxed{Pool: pool, Program: sandbox.Executable("/usr/bin/cut")},
//		Budget: time.Minute, Keep: store,
//	})
//
// What counts as new is a signal: an error of a new wording, a flag that changes the outcome,
// an output of a new shape, or in a guided search new code. An input with a new signal loses every
// part that has no effect, and joins the corpus. At the end the most worthy inputs go to
// [Options.Keep], which makes oracles of them. Package suite does that.
//
// The search is made of jobs. A job is plain sequential code that runs inputs, such as "try
// each value of this flag", or "apply this operator once". The scheduler keeps several jobs
// waiting on runs, and lets only one of them execute at a time, so nothing here needs a lock.
package explore

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/usage"
)

// A Runner runs an input, with a time limit for each step. It is called from many goroutines.
type Runner interface {
	Run(ctx context.Context, p *probe.Probe, limit time.Duration) (*sandbox.Result, error)
}

// RunnerFunc makes a [Runner] of a function.
type RunnerFunc func(ctx context.Context, p *probe.Probe, limit time.Duration) (*sandbox.Result, error)

// Run implements [Runner].
func (f RunnerFunc) Run(ctx context.Context, p *probe.Probe, limit time.Duration) (*sandbox.Result, error) {
	return f(ctx, p, limit)
}

// Sandboxed is the plain [Runner].
type Sandboxed struct {
	Pool    *sandbox.Pool
	Program sandbox.Program
}

// Run implements [Runner].
func (s Sandboxed) Run(ctx context.Context, p *probe.Probe, limit time.Duration) (*sandbox.Result, error) {
	result, err := s.Pool.Run(ctx, sandbox.Job{Probe: p, Program: s.Program, Timeout: limit})
	return &result, err
}

// Options say what to explore, and for how long.
type Options struct {
	Name   string // of the program
	Runner Runner
	// Guided says that the runner's results have signals from inside the program.
	Guided bool
	// Comparer, if set, is a runner whose results also list what the program compared.
	Comparer Runner
	Source   *Source // nil to explore blind

	Docs    []usage.Doc
	Samples []Sample
	Known   []*probe.Probe // to start from; they are not found again
	Focus   []*probe.Probe // likewise, and changed far more often

	Seed uint64
	// Budget bounds the time, that of Keep included. It must be set unless Runs is.
	Budget time.Duration
	// Runs, if not zero, bounds the search in place of Budget. The result then depends only
	// on the options and the program.
	Runs int
	// Stop, once closed, ends the search. What was found is still kept. It may be nil.
	Stop <-chan struct{}

	// Keep is given the probes that are worth keeping, a batch at a time. They have no
	// outcomes yet. If it is nil, the whole budget goes to the search.
	Keep func(context.Context, []Found) error
	// Types lets the explorer type keys on a terminal, if the program waits for any. It needs Keep.
	Types bool
	// Limit is the most probes that Keep gets. Zero means [MaxSuite].
	Limit    int
	Progress func(Progress) // may be nil
}

// MaxSuite is the most probes that the explorer keeps in one evidence folder. So many replay
// in a few seconds.
const MaxSuite = 5000

// HangLimit is how long a run must take to count as a hang.
const HangLimit = 2 * time.Second

// A Sample is an input file to start from.
type Sample struct{ Name, Data string }

// Progress is how far the explorer has come.
type Progress struct {
	Stage string
	Done  int           // runs, or in the last stage probes
	Left  time.Duration // of the budget; zero if there is none
}

// A Found is a probe, and how it came about.
type Found struct {
	*probe.Probe
	Pattern string
	// Run is the search's own run of it. Only a slow probe has none.
	Run *sandbox.Result
	// Slow says that it did not end in the search's short time. It may be a hang.
	Slow bool
}

// A Result is an account of a search.
type Result struct {
	Runs      int       `json:"runs"`
	Rate      float64   `json:"runs_per_second"`
	Operators []Yield   `json:"operators"`
	Shortfall Shortfall `json:"shortfall"`
	// Spare are the inputs that showed something new and that there was no time to keep, the
	// most worthy first.
	Spare []*probe.Probe `json:"-"`
}

// A Yield is what one operator, or one kind of job, has given.
type Yield struct {
	Name  string `json:"name"`
	Runs  int    `json:"runs"`
	Found int    `json:"found"` // inputs that showed something new
}

// FaultPattern is that of a probe which was made to catch a seeded fault.
const FaultPattern = "fault"

// IsMutation reports whether a probe of the named pattern was made by editing
// another, rather than taken from docs, a sample or a person.
func IsMutation(pattern string) bool {
	return pattern == FaultPattern || slices.ContainsFunc(operator.All, func(op operator.Operator) bool { return op.Pattern == pattern })
}

// An explorer is one search.
type explorer struct {
	Options
	scheduler
	submissions
	notes
	helpText string          // all that the program has given
	typedIn  map[string]bool // the commands that take keys
	typed    int             // probes with keys that Keep has got
	model    *model.Model
	corpus   corpus.Corpus
}

// Run explores a program.
func Run(ctx context.Context, opts Options) (*Result, error) {
	if opts.Runs < 0 || opts.Runs == 0 && opts.Budget <= 0 {
		return nil, errors.New("the budget must be more than zero")
	}
	x := &explorer{Options: opts, scheduler: newScheduler(), notes: newNotes(), model: model.New(opts.Name, rand.New(rand.NewPCG(opts.Seed, 0)))}
	for _, s := range slices.Concat(opts.Samples, opts.Source.ownFormats()) {
		x.model.Samples = append(x.model.Samples, model.NewSample(s.Name, s.Data))
	}
	for _, stage := range []func(context.Context) error{x.readHelp, x.typeKeys, x.tryCalls, x.tryFlags, x.search} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	if len(x.corpus.Entries)+x.typed == 0 && !x.stopped() {
		return nil, errors.New("no call of the program ended in time; does it wait for a network?")
	}
	result := &Result{Runs: x.runs, Rate: 1 / x.perRun().Seconds(), Operators: x.yields(), Shortfall: x.shortfall()}
	err := x.keepRest(ctx)
	for _, e := range x.corpus.Unstored() {
		result.Spare = append(result.Spare, e.Probe(x.Name))
	}
	return result, err
}

// Shrink returns a probe with as little input as it could find, in at most runs calls of
// still, for which still is true. flags are those that the program is known to have.
func Shrink(p *probe.Probe, flags []*usage.Flag, runs int, still func(*probe.Probe) (bool, error)) (_ *probe.Probe, err error) {
	m := model.New(p.Program, nil)
	m.Commands[0].Flags = flags
	s := input.Shrinker{Best: input.From(p, m), Runs: runs}
	s.Still = func(in *input.Input) (ok bool) {
		if err == nil && in.Portable() {
			ok, err = still(in.Probe(p.Program))
		}
		return ok && err == nil
	}
	s.Everything()
	s.Words()
	return s.Best.Probe(p.Program), err
}
