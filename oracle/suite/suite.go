// Package suite is specfirst's main job as a library: an evidence folder, tied to the
// program that it describes.
//
// Open a folder, probe a target to fill it, and gate a candidate against it:
//
//	s, err := suite.Open("evidence", suite.Options{})
//	defer s.Close()
//	_, err = s.Probe(ctx, target.Spec{Name: "/usr/bin/cut"}, suite.Exploration{Budget: time.Minute})
//	result, err := s.Gate(ctx, suite.Gating{Candidate: "./my-cut"})
//	fmt.Print(result.Feedback(gate.DefaultBudget, nil))
//
// [Suite.Probe] is four smaller steps, which can also be taken one at a time:
// [Suite.SetTarget], [Suite.Explore], [Suite.Measure] and [Suite.WriteSpec]. [Suite.Record]
// adds the calls that a person or an agent makes, and [Suite.Update] moves the evidence to
// a new version of the program.
//
// The package prints nothing. It tells [Options.Progress] how far it has come. A Suite is
// not safe for concurrent use, but several processes may add to one folder at once.
package suite

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/record"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// Options configure a [Suite]. The zero value is silent, and uses the best sandbox.
type Options struct {
	Sandbox sandbox.Options
	// Progress, if set, is called often, and from several goroutines.
	Progress func(Event)
}

// An Event is how far a long job has come, or a note that is worth keeping on the screen.
type Event struct {
	Note string // if set, the rest is empty

	Stage       string        // such as "verifying"
	Done, Total int           // Total is zero if it is not known
	Left        time.Duration // of a budget; zero if there is none
}

// A Suite is an open evidence folder.
type Suite struct {
	Options
	Evidence probe.Evidence
	Target   target.Target  // its Kind is empty if the folder has none yet
	Journal  record.Journal // where recorded calls wait to be verified
	Withheld []string       // IDs of oracles that the explorer must not start from

	cache     target.Cache
	state     string // a folder in the cache, for this evidence alone
	pool      *sandbox.Pool
	build     *target.Build
	lastPort  *measuredPort // of the gate under way
	searchers map[*target.Build]*target.Searcher
}

// Open opens the evidence folder dir, which need not exist. It writes nothing.
func Open(dir string, options Options) (*Suite, error) {
	s := &Suite{Options: options, Evidence: probe.Evidence(dir), searchers: map[*target.Build]*target.Searcher{}}
	s.cache = target.Cache{Pool: s.Pool, Note: func(text string) { s.notef("%s", text) }}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	if s.cache.Dir, err = target.CacheDir(); err != nil {
		return nil, err
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(parent, filepath.Base(abs))
	}
	sum := sha256.Sum256([]byte(abs))
	s.state = filepath.Join(s.cache.Dir, "folders", hex.EncodeToString(sum[:8]))
	s.Journal = record.Journal(filepath.Join(s.state, "journal"))
	if s.Target, err = target.Read(s.Evidence); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return s, nil
}

// Close ends the suite's sandboxes. They start again if the suite is used after that.
func (s *Suite) Close() {
	for _, searcher := range s.searchers {
		searcher.Close()
	}
	clear(s.searchers)
	if s.pool != nil {
		s.pool.Close()
		s.pool = nil
	}
}

// Pool returns the suite's sandboxes, and starts them if need be.
func (s *Suite) Pool() (pool *sandbox.Pool, err error) {
	if s.pool == nil {
		s.pool, err = sandbox.Open(s.Sandbox)
	}
	return s.pool, err
}

func (s *Suite) report(e Event) {
	if s.Progress != nil {
		s.Progress(e)
	}
}

func (s *Suite) notef(format string, args ...any) {
	s.report(Event{Note: fmt.Sprintf(format, args...)})
}

func (s *Suite) advance(stage string, done, total int) {
	s.report(Event{Stage: stage, Done: done, Total: total})
}

// ErrEmpty means that an evidence folder has nothing to work on.
var ErrEmpty = errors.New("the folder has no probes")

// Entries returns the folder's probes as they are stored. Having none is [ErrEmpty].
func (s *Suite) Entries() ([]probe.Entry, error) {
	entries, err := s.Evidence.List()
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s: %w", s.Evidence, ErrEmpty)
	}
	return entries, err
}

// Refresh stores the calls that an interrupted recording left, as [Suite.Admit] does, and
// then returns [Suite.Entries].
func (s *Suite) Refresh(ctx context.Context) ([]probe.Entry, error) {
	if _, err := s.Admit(ctx); err != nil {
		return nil, err
	}
	return s.Entries()
}

// Replay runs a replay in the suite's sandboxes, showing progress.
func (s *Suite) Replay(ctx context.Context, r oracle.Replay, entries []probe.Entry) (report *oracle.Report, err error) {
	if r.Pool, err = s.Pool(); err != nil {
		return nil, err
	}
	each, done := r.Each, 0
	r.Each = func(v *oracle.Verdict) bool {
		done++
		s.advance("replaying", done, len(entries))
		return each == nil || each(v)
	}
	return r.Run(ctx, entries)
}
