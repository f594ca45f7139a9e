package project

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

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/explore/usage"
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

// explorerOptions prepares a run of the explorer on the project's target.
func (p *Project) explorerOptions(ctx context.Context, e Exploration) (opts explore.Options, err error) {
	if e.Runs < 0 || e.Runs == 0 && e.Budget <= 0 {
		return opts, errors.New("the budget must be more than zero")
	}
	verifier, err := p.Verifier(ctx)
	if err != nil {
		return opts, err
	}
	b := p.build
	opts = explore.Options{
		Pool: verifier.Pool, Name: p.Target.Name, Program: verifier.Reference,
		Room: explore.MaxSuite, Seed: e.Seed, Budget: e.Budget, Runs: e.Runs, KeepRuns: explorerRuns,
		Progress: func(at explore.Progress) {
			cli.Progressf("%s: %d runs, %d inputs of interest", at.Stage, at.Runs, at.Found)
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
			Job:      b.measuring,
			Tree:     os.DirFS(b.Source),
			Features: func(counters map[string][]byte) []uint32 { return b.Toolchain().Features(b.Map, counters) },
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
func (p *Project) addKnown(opts *explore.Options, entries []probe.Entry) error {
	credits, err := p.Evidence.Credits(entries)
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
	for _, id := range p.Withheld {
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

// Explore runs the explorer, and verifies and stores what it finds. Cancelling
// ctx ends the search, and what was found until then is still stored.
func (p *Project) Explore(ctx context.Context, e Exploration) (*Explored, error) {
	opts, err := p.explorerOptions(ctx, e)
	if err != nil {
		return nil, err
	}
	entries, err := p.Entries(ctx)
	if err != nil && !errors.Is(err, errEmpty) {
		return nil, err
	}
	if err := p.addKnown(&opts, entries); err != nil {
		return nil, err
	}
	opts.Room = max(opts.Room, 0)
	if opts.Room == 0 {
		cli.Notef("the explorer already has its %d probes here", explore.MaxSuite)
		return &Explored{Intake: &Intake{}, Findings: []Finding{}}, nil
	}
	opts.Stop = ctx.Done()
	var deadline time.Time
	if e.Runs == 0 {
		deadline = time.Now().Add(e.Budget + e.Budget/3)
	}
	work, release := cli.Grace(ctx, "stopping; press Ctrl-C again to give up what is not yet verified")
	defer release()
	result, err := explore.Run(work, opts)
	if err != nil {
		return nil, err
	}
	explored := &Explored{Intake: &Intake{}, Runs: result.Runs, Rate: result.Rate, GreyBox: opts.Guide != nil, Findings: []Finding{}}
	return explored, errors.Join(p.keep(work, result.Probes, explored, deadline), ctx.Err())
}

// keep verifies and stores the probes, which are in order of worth, until any deadline.
func (p *Project) keep(ctx context.Context, found []explore.Found, explored *Explored, deadline time.Time) error {
	verifier, err := p.Verifier(ctx)
	if err != nil {
		return err
	}
	verifier.Runs = explorerRuns
	ids, crashes := make([]string, len(found)), make([]bool, len(found))
	run, credits := probe.NewRun(), make([]probe.Credit, len(found))
	for i, f := range found {
		credits[i] = probe.Credit{ID: f.ID(), Pattern: f.Pattern, GreyBox: explored.GreyBox}
	}
	if err := p.Evidence.WriteCredits(Explorer, run, credits); err != nil {
		return err
	}
	defer cli.Done()
	screen := &oracle.Screen{Verifier: verifier, Elsewhere: p.otherPool(verifier.Pool)}
	if screen.Elsewhere != nil {
		defer screen.Elsewhere.Close()
	}
	const batchSize = 100
	for from := 0; from < len(found) && err == nil && (from == 0 || deadline.IsZero() || time.Now().Before(deadline)); from += batchSize {
		cli.Progressf("verifying: %d of %d", from+1, len(found))
		var batch, verified []*probe.Probe
		for _, f := range found[from:min(from+batchSize, len(found))] {
			batch = append(batch, f.Probe)
		}
		var sure []bool
		verified, sure, err = screen.Verify(ctx, batch)
		for i := from; i < from+len(verified) && err == nil; i++ {
			got := verified[i-from]
			if crashes[i] = explore.Crashed(&got.Steps[0].Want); (sure[i-from] || crashes[i] || found[i].Hang) && !p.showsMachine(got) {
				ids[i], err = explored.Store(p.Evidence, got)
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
	return errors.Join(err, p.Evidence.WriteCredits(Explorer, run, kept))
}

// otherPool returns a sandbox of the other kind than pool, or nil if this machine has none.
func (p *Project) otherPool(pool *sandbox.Pool) *sandbox.Pool {
	options := p.Sandbox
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
func (p *Project) showsMachine(pr *probe.Probe) bool {
	home, _ := os.UserHomeDir()
	host, _ := os.Hostname()
	for _, text := range pr.Steps[0].Want.Texts() {
		if slices.ContainsFunc([]string{p.cache, home + "/", host}, func(s string) bool { return len(s) > 5 && s != "localhost" && strings.Contains(string(*text), s) }) {
			return true
		}
	}
	return false
}
