package suite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Explorer is the agent name of the built-in prober.
const Explorer = "explorer"

// explorerRuns is how often each of the explorer's many probes is rerun.
const explorerRuns = 8

// An Exploration says how to explore.
type Exploration struct {
	Budget  time.Duration
	Runs    int
	Seed    uint64
	Blind   bool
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
	Runs     int       `json:"runs"`
	Rate     float64   `json:"runs_per_second"`
	Dropped  int       `json:"dropped"` // were not steady, or showed this machine
	GreyBox  bool      `json:"grey_box"`
	Findings []Finding `json:"findings"`
}

// A Finding is a probe on which the reference crashes or hangs.
type Finding struct {
	Kind    string `json:"kind"`
	ID      string `json:"id"`
	Command string `json:"command"`
}

// explorerOptions prepares a run of the explorer on the suite's target.
func (s *Suite) explorerOptions(ctx context.Context, e Exploration) (opts explore.Options, err error) {
	if e.Runs < 0 || e.Runs == 0 && e.Budget <= 0 {
		return opts, errors.New("the budget must be more than zero")
	}
	verifier, err := s.Verifier(ctx)
	if err != nil {
		return opts, err
	}
	b := s.build
	opts = explore.Options{
		Pool: verifier.Pool, Name: s.Target.Name, Program: verifier.Reference,
		Room: explore.MaxSuite, Seed: e.Seed, Budget: e.Budget, Runs: e.Runs, KeepRuns: explorerRuns,
		Progress: func(at explore.Progress) {
			s.advance(at.Stage, at.Runs, e.Runs)
		},
	}
	if opts.Docs, err = b.Docs(e.Docs); err != nil {
		return opts, err
	}
	if opts.Samples, err = readSamples(e.Samples); err != nil {
		return opts, err
	}
	if b.Map != nil && !e.Blind {
		opts.Guide = &explore.Guide{
			Job:  b.Measuring,
			Tree: os.DirFS(b.Source),
			Features: func(counters map[string][]byte) []uint32 {
				return b.Signals(&sandbox.Result{Counters: []map[string][]byte{counters}})
			},
		}
		for _, name := range b.Map.Files {
			if src, err := os.ReadFile(filepath.Join(b.Source, name)); err == nil {
				opts.Guide.Sources = append(opts.Guide.Sources, string(src))
			}
		}
	}
	return opts, nil
}

// addKnown gives the explorer the oracles that it may start from.
func (s *Suite) addKnown(opts *explore.Options, entries []probe.Entry) error {
	credits, err := s.Evidence.Credits(entries)
	if err != nil {
		return err
	}
	usable := map[string]bool{}
	for _, c := range credits {
		usable[c.ID] = usable[c.ID] || !c.GreyBox || opts.Guide != nil
		if c.Agent == Explorer {
			opts.Room--
		}
	}
	for _, id := range s.Withheld {
		delete(usable, id)
	}
	for _, entry := range entries {
		if usable[entry.ID] && !entry.Quarantined && len(opts.Known) < 2*explore.MaxSuite {
			known, err := entry.Load()
			if err != nil {
				return err
			}
			opts.Known = append(opts.Known, known)
		}
	}
	return nil
}

func readSamples(paths []string) ([]explore.Sample, error) {
	const most, largest = 100, 6000
	var samples []explore.Sample
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest || len(samples) == most {
				return fmt.Errorf("%s: samples must be at most %d files of at most %d bytes each", path, most, largest)
			}
			data, err := os.ReadFile(path)
			samples = append(samples, explore.Sample{Name: d.Name(), Data: string(data)})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return samples, nil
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
	opts.Room = max(opts.Room, 0)
	if opts.Room == 0 {
		s.notef("the explorer already has its %d probes here", explore.MaxSuite)
		return &Explored{Intake: &Intake{}, Findings: []Finding{}}, nil
	}
	opts.Stop = e.Stop
	var deadline time.Time
	if e.Runs == 0 {
		deadline = time.Now().Add(e.Budget + e.Budget/3)
	}
	result, err := explore.Run(ctx, opts)
	if err != nil {
		return nil, err
	}
	explored := &Explored{Intake: &Intake{}, Runs: result.Runs, Rate: result.Rate, GreyBox: opts.Guide != nil, Findings: []Finding{}}
	return explored, errors.Join(s.keep(ctx, result.Probes, explored, deadline), e.stopped())
}

// keep verifies and stores the probes, which are in order of worth, until any deadline.
func (s *Suite) keep(ctx context.Context, found []explore.Found, explored *Explored, deadline time.Time) error {
	verifier, err := s.Verifier(ctx)
	if err != nil {
		return err
	}
	verifier.Runs = explorerRuns
	ids, crashes := make([]string, len(found)), make([]bool, len(found))
	run, credits := probe.NewRun(), make([]probe.Credit, len(found))
	for i, f := range found {
		credits[i] = probe.Credit{ID: f.ID(), Pattern: f.Pattern, GreyBox: explored.GreyBox}
	}
	if err := s.Evidence.WriteCredits(Explorer, run, credits); err != nil {
		return err
	}
	screen := &oracle.Screen{Verifier: verifier, Elsewhere: s.otherPool(verifier.Pool)}
	if screen.Elsewhere != nil {
		defer screen.Elsewhere.Close()
	}
	const batchSize = 100
	for from := 0; from < len(found) && err == nil && (from == 0 || deadline.IsZero() || time.Now().Before(deadline)); from += batchSize {
		s.advance("verifying", from+1, len(found))
		var batch, verified []*probe.Probe
		for _, f := range found[from:min(from+batchSize, len(found))] {
			batch = append(batch, f.Probe)
		}
		var sure []bool
		verified, sure, err = screen.Verify(ctx, batch)
		for i := from; i < from+len(verified) && err == nil; i++ {
			got := verified[i-from]
			if crashes[i] = explore.Crashed(&got.Steps[0].Want); (sure[i-from] || crashes[i] || found[i].Hang) && !s.showsMachine(got) {
				ids[i], err = explored.Store(s.Evidence, got)
			}
		}
	}
	var kept []probe.Credit
	for i, f := range found {
		switch {
		case ids[i] == "":
			explored.Dropped++
			continue
		case crashes[i]:
			explored.Findings = append(explored.Findings, Finding{"crash", ids[i], f.Command()})
		case f.Hang:
			explored.Findings = append(explored.Findings, Finding{"hang", ids[i], f.Command()})
		}
		kept = append(kept, credits[i])
	}
	return errors.Join(err, s.Evidence.WriteCredits(Explorer, run, kept))
}

// otherPool returns a sandbox of the other kind than pool, or nil if this machine has none.
func (s *Suite) otherPool(pool *sandbox.Pool) *sandbox.Pool {
	options := s.Sandbox
	options.Isolation = sandbox.Landlock
	if pool.Isolation() == sandbox.Landlock {
		options.Isolation = sandbox.Namespaces
	}
	if other, err := sandbox.Open(options); err == nil {
		return other
	}
	return nil
}

// showsMachine reports whether a probe's output names this machine or its user's
// folders, so that it would neither hold elsewhere nor be safe to publish.
func (s *Suite) showsMachine(pr *probe.Probe) bool {
	home, _ := os.UserHomeDir()
	host, _ := os.Hostname()
	for _, text := range pr.Steps[0].Want.Texts() {
		if slices.ContainsFunc([]string{s.cache.Dir, home + "/", host}, func(name string) bool {
			return len(name) > 5 && name != "localhost" && strings.Contains(string(*text), name)
		}) {
			return true
		}
	}
	return false
}
