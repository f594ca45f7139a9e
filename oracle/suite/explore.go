package suite

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Explorer is the agent name of the built-in prober.
const Explorer = "explorer"

// An Exploration says how to explore.
type Exploration struct {
	Budget  time.Duration // for the search and for verifying; it must be set unless Runs is
	Runs    int           // if not zero, bounds the search in place of Budget, which makes it repeatable
	Seed    uint64
	Blind   bool     // to use neither coverage nor source, even where the target has them
	Docs    []string // files or folders, in place of the target's own docs
	Samples []string // files or folders
	// Stop, once closed, ends the search early. What was found is still verified and stored,
	// unless the context is cancelled too.
	Stop <-chan struct{}
}

func (e Exploration) stopped() error {
	select {
	case <-e.Stop:
		return context.Canceled
	default:
		return nil
	}
}

// Explored is what an exploration added to the evidence.
type Explored struct {
	*Intake
	explore.Result
	Dropped int  `json:"dropped"` // were not steady, or showed this machine
	GreyBox bool `json:"grey_box"`
	// NoSearchBuild says why a grey-box search had to do with the build for coverage.
	NoSearchBuild string    `json:"no_search_build,omitempty"`
	Forked        bool      `json:"forked"` // its runs were forked from one start
	Findings      []Finding `json:"findings"`
}

// A Finding is a probe on which the reference crashes or hangs.
type Finding struct {
	Kind    string `json:"kind"`
	ID      string `json:"id"`
	Command string `json:"command"`
}

// explorerOptions prepares a run of the explorer on the suite's target.
func (s *Suite) explorerOptions(ctx context.Context, e Exploration) (opts explore.Options, err error) {
	verifier, err := s.Verifier(ctx)
	if err != nil {
		return opts, err
	}
	b := s.build
	opts = explore.Options{
		Name: s.Target.Name, Runner: explore.Sandboxed{Pool: verifier.Pool, Program: verifier.Reference},
		Limit: explore.MaxSuite, Seed: e.Seed, Budget: e.Budget, Runs: e.Runs, Stop: e.Stop,
		Progress: func(at explore.Progress) {
			s.report(Event{Stage: at.Stage, Done: at.Done, Total: e.Runs, Left: at.Left})
		},
	}
	if opts.Docs, err = b.Docs(e.Docs); err != nil {
		return opts, err
	}
	if opts.Samples, err = explore.ReadSamples(e.Samples); err != nil {
		return opts, err
	}
	if b.Map != nil && !e.Blind {
		searcher, err := s.searcherOf(ctx, b)
		if err != nil {
			return opts, err
		}
		opts.Runner, opts.Comparer = runners(searcher, e.Runs > 0)
		opts.Guided, opts.Source = true, sourceOf(b)
	}
	return opts, nil
}

// searcherOf returns the searcher of a build, which lasts until the suite is closed.
func (s *Suite) searcherOf(ctx context.Context, b *target.Build) (*target.Searcher, error) {
	if s.searchers[b] == nil {
		pool, err := s.Pool()
		if err != nil {
			return nil, err
		}
		searcher, err := b.Searcher(ctx, pool)
		if err != nil {
			return nil, err
		}
		s.searchers[b] = searcher
	}
	return s.searchers[b], nil
}

// runners returns the explorer's two runners on a searcher. A repeatable search must not
// depend on what a worker has run before.
func runners(searcher *target.Searcher, repeatable bool) (runner, comparer explore.Runner) {
	const enough = 200 // reports of a signal by one worker
	with := func(compare bool) explore.RunnerFunc {
		how := sandbox.Inside{Compare: compare}
		if !repeatable {
			how.Fork, how.Enough = true, enough
		}
		return func(ctx context.Context, p *probe.Probe, limit time.Duration) (*sandbox.Result, error) {
			return searcher.Run(ctx, p, limit, how)
		}
	}
	if searcher.Fallback != "" {
		return with(false), nil
	}
	return with(false), with(true)
}

// sourceOf returns the source of a build, for the explorer to take words from.
func sourceOf(b *target.Build) *explore.Source {
	source := &explore.Source{}
	root, err := os.OpenRoot(b.Source) // which follows no link out of it, as a build may have made one
	if err != nil {
		return source
	}
	source.Tree = root.FS() // it is closed when it is collected
	for _, name := range b.Map.Files {
		if src, err := root.ReadFile(name); err == nil {
			source.Files = append(source.Files, string(src))
		}
	}
	return source
}

// usable returns the oracles that a search may start from. A blind one may use none that was
// made with the source.
func (s *Suite) usable(entries []probe.Entry, greyBox bool) ([]probe.Entry, error) {
	credits, err := s.Evidence.Credits(entries)
	usable := map[string]bool{}
	for _, c := range credits {
		usable[c.ID] = usable[c.ID] || !c.GreyBox || greyBox
	}
	for _, id := range s.Withheld {
		delete(usable, id)
	}
	return slices.DeleteFunc(probe.Oracles(entries), func(e probe.Entry) bool { return !usable[e.ID] }), err
}

// addKnown gives the explorer the oracles that it may start from, and takes those that it has
// made before from its limit.
func (s *Suite) addKnown(opts *explore.Options, entries []probe.Entry) error {
	const mostKnown = 2 * explore.MaxSuite // running more would use up any usual budget
	credits, err := s.Evidence.Credits(entries)
	if err != nil {
		return err
	}
	for _, c := range credits {
		if c.Agent == Explorer {
			opts.Limit--
		}
	}
	if entries, err = s.usable(entries, opts.Guided); err == nil {
		opts.Known, err = loadAll(entries[:min(len(entries), mostKnown)])
	}
	return err
}

// Explore runs the explorer, and verifies and stores what it finds. If it was
// stopped early, it returns [context.Canceled] too.
func (s *Suite) Explore(ctx context.Context, e Exploration) (*Explored, error) {
	opts, err := s.explorerOptions(ctx, e)
	if err != nil {
		return nil, err
	}
	entries, err := s.Refresh(ctx)
	if err != nil && !errors.Is(err, ErrEmpty) {
		return nil, err
	}
	if err := s.addKnown(&opts, entries); err != nil {
		return nil, err
	}
	if opts.Limit <= 0 {
		s.notef("the explorer already has its %d probes here", explore.MaxSuite)
		return &Explored{Intake: &Intake{}, Findings: []Finding{}}, nil
	}
	k, err := s.newKeeper(ctx, Explorer, opts)
	if err != nil {
		return nil, err
	}
	opts.Keep, opts.Types = k.keep, true
	result, err := explore.Run(ctx, opts)
	if err = errors.Join(err, k.close()); result == nil {
		return nil, err
	}
	if k.Result = *result; opts.Guided {
		searcher := s.searchers[s.build]
		k.NoSearchBuild, k.Forked = searcher.Fallback, searcher.Forks() && e.Runs == 0
	}
	return k.Explored, errors.Join(err, e.stopped())
}
