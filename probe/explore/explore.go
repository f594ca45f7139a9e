// Package explore probes a program without a model.
//
// It learns the interface from help and docs, tries it systematically, and then
// mutates the inputs that showed something new: new code if there is a
// [Guide], and otherwise new behaviour.
package explore

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/usage"
)

// MaxSuite is the most probes that the explorer keeps in one evidence folder.
const MaxSuite = 2000

// Options say what to explore, and for how long.
type Options struct {
	Pool    *sandbox.Pool
	Name    string // of the program
	Program sandbox.Program
	Guide   *Guide // nil to explore blind

	Docs    []usage.Doc
	Samples []Sample
	Known   []*probe.Probe // in the evidence: start from them, and do not repeat them
	Room    int            // the most probes to return

	Seed uint64
	// Budget bounds the time, including KeepRuns runs for each probe returned,
	// which the caller is expected to spend on verifying it.
	Budget   time.Duration
	KeepRuns int
	// Runs, if not zero, bounds the search in place of Budget. The result then
	// depends only on the options and the program.
	Runs int
	// Stop, once closed, ends the search; what was found is still returned.
	Stop <-chan struct{}

	Progress func(Progress) // may be nil
	// Watch, if set, is called with each run that ended by itself. Calls come
	// from many goroutines.
	Watch func(context.Context, *probe.Probe, *probe.Outcome)
}

// A Guide lets the explorer see inside the program, which makes it grey-box.
type Guide struct {
	Job      func(*probe.Probe) sandbox.Job   // runs a probe on the instrumented build
	Features func(map[string][]byte) []uint32 // the counters that a run hit
	Tree     fs.FS                            // the program's source, for files in formats of its own; may be nil
	Sources  []string                         // the program's source files, for their literals
}

// Progress is how far the explorer has come.
type Progress struct {
	Stage string
	Runs  int
	Found int // inputs that showed something new
}

// A Result is the probes that are worth keeping. They have no outcomes yet.
type Result struct {
	Runs   int
	Rate   float64 // of the search, in runs a second
	Probes []Found
}

// A Found is a probe, and how it came about.
type Found struct {
	*probe.Probe
	Pattern string
	Hang    bool // it is quarantined, as it did not end within HangLimit
}

// HangLimit is how long a run must take to count as a hang.
const HangLimit = 2 * time.Second

type explorer struct {
	Options
	*knowledge
	corpus
	phrasebook
	rand  *rand.Rand
	lead  rank // of the features that steer the search
	start time.Time

	runs    int
	hits    map[uint32]int // by counter: the runs that reached it
	timeout time.Duration
	tried   map[string]bool // by probe ID
	hangs   []*input
	outputs []Sample // that the program wrote

	operators []*arm
	pairs     int
	host      *input // the call on which words are tried
	hostScore int
}

// Run explores a program.
func Run(ctx context.Context, opts Options) (*Result, error) {
	if opts.Guide != nil && opts.Guide.Tree != nil {
		opts.Samples = append(slices.Clip(opts.Samples), opts.Guide.ownFormats()...)
	}
	x := &explorer{
		Options: opts, knowledge: newKnowledge(opts.Samples), corpus: corpus{best: map[feature]*entry{}, stored: map[feature]bool{}},
		rand: rand.New(rand.NewPCG(opts.Seed, 0)), lead: answers, start: time.Now(), timeout: HangLimit,
		tried: map[string]bool{}, hits: map[uint32]int{}, phrasebook: phrasebook{swept: map[sweep]int{}, replies: map[string]int{}},
	}
	if opts.Guide != nil {
		x.lead = covers
	}
	for _, p := range patterns {
		for _, op := range p.operators {
			x.operators = append(x.operators, &arm{pattern: p.name, apply: op})
		}
	}
	for _, stage := range []func(context.Context) error{x.readDocs, x.trySynopses, x.tryCalls, x.tryFlags, x.search} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	if len(x.entries) == 0 {
		return nil, errors.New("no call of the program ended in time; does it wait for a terminal or a network?")
	}
	result := &Result{Runs: x.runs, Rate: 1 / x.perRun().Seconds()}
	if x.Room == 0 {
		return result, nil
	}
	err := x.contrast(ctx)
	if err == nil {
		result.Probes, err = x.finish(ctx)
	}
	return result, err
}

func (x *explorer) report(stage string) {
	if x.Progress != nil {
		x.Progress(Progress{stage, x.runs, len(x.live)})
	}
}

func (x *explorer) stopped() bool {
	select {
	case <-x.Stop:
		return true
	default:
		return false
	}
}

// perRun is the time that a run has taken so far, with all workers busy.
func (x *explorer) perRun() time.Duration { return time.Since(x.start) / time.Duration(max(x.runs, 1)) }

// spent returns the share of the search's allowance that is used up. Part of a
// budget is held back to shrink and verify what has been found.
func (x *explorer) spent() float64 {
	if x.stopped() {
		return 1
	}
	if x.Runs > 0 {
		return float64(x.runs) / float64(x.Runs)
	}
	most := x.Budget / 2
	if x.Guide == nil {
		most = x.Budget * 2 / 3 // it cannot tell which probes matter, so it keeps more
	}
	reserve := min(time.Duration(min(len(x.live), x.Room)*(x.KeepRuns+2))*x.perRun(), most)
	return time.Since(x.start).Seconds() / (x.Budget - reserve).Seconds()
}
