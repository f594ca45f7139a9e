package suite

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A port is a candidate that was built from its source.
type port struct {
	*target.Build
	unlock func()
}

// candidatesDir is the folder in the cache that has a rolling cache for each candidate.
const candidatesDir = "candidates"

// errDoesNotBuild marks an error that the candidate's author can mend.
var errDoesNotBuild = errors.New("the candidate does not build")

// openPort builds a candidate as a target is built. No other process builds it until unlock is called.
func (s *Suite) openPort(ctx context.Context, spec target.Spec) (*port, error) {
	name := spec.Name
	if dir, err := files.RealPath(name); err == nil {
		name = dir
	}
	cache := s.cache
	cache.Rolling, cache.Dir = true, filepath.Join(s.cache.Dir, candidatesDir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))))
	if err := errors.Join(s.cache.Init(), os.MkdirAll(cache.Dir, 0o755)); err != nil {
		return nil, err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(cache.Dir, "in-use")).Lock()
	if err != nil {
		return nil, err
	}
	p := &port{unlock: unlock}
	t, err := target.Resolve(ctx, spec)
	if err == nil {
		p.Build, err = cache.Build(ctx, t)
	}
	if err == nil {
		return p, nil
	}
	unlock()
	isUsers := errors.Is(err, source.ErrMissingTool) || errors.Is(err, coverage.ErrSeveral) || errors.Is(err, sandbox.ErrNoIsolation)
	if ctx.Err() != nil || isUsers || !filepath.IsAbs(name) {
		return nil, err
	}
	return nil, fmt.Errorf("%w: %s", errDoesNotBuild, strings.ReplaceAll(err.Error(), filepath.Join(cache.Dir, "latest", "source", name), name))
}

// describePort returns what the oracles leave unchecked in a candidate.
func describePort(tally *coverage.Tally) *gate.Candidate {
	count := tally.Count()
	c := &gate.Candidate{Percent: count.Percent, Executed: count.Executed, Executable: count.Executable, Unreached: []gate.Unreached{}}
	for _, g := range tally.Gaps() {
		c.Unreached = append(c.Unreached, gate.Unreached{Position: fmt.Sprint(g.File, ":", g.Line), File: g.File, Line: g.Line, Lines: g.Lines, Function: g.Function, Whole: g.Whole})
	}
	return c
}

// changedLines returns the lines of a candidate whose text was not in it when a hunt last ran,
// and notes its present text for the next.
func (s *Suite) changedLines(b *target.Build) (changed []coverage.Line, err error) {
	file := filepath.Join(s.state, "hunted-lines")
	before, now := map[uint32]bool{}, map[uint32]bool{}
	_ = files.LoadGob(file, &before) // with no earlier hunt, no line stands out
	for i, name := range b.Map.Files {
		src, _ := os.ReadFile(filepath.Join(b.Source, name))
		for n, text := range strings.Split(string(src), "\n") {
			key := crc32.ChecksumIEEE([]byte(name + strings.TrimSpace(text)))
			if now[key] = true; len(before) > 0 && !before[key] {
				changed = append(changed, coverage.Line{File: i, Number: n + 1})
			}
		}
	}
	return changed, files.SaveGob(file, now)
}

// focusOn returns the oracles from which a hunt should start: those at the candidate's changed
// lines, at its surviving faults, and just before the lines that none executes.
func (s *Suite) focusOn(b *target.Build, tally *coverage.Tally) ([]string, error) {
	const most = 120
	lines, err := s.changedLines(b)
	for _, f := range s.lastSurvivors(b) {
		lines = append(lines, coverage.Line{File: slices.Index(b.Map.Files, f.File), Number: f.Line})
	}
	for _, g := range tally.Gaps() {
		if !g.Whole {
			lines = append(lines, coverage.Line{File: slices.Index(b.Map.Files, g.File), Number: g.Line})
		}
	}
	ids := tally.Near(lines)
	return ids[:min(len(ids), most)], err
}

// loadAll loads entries.
func loadAll(entries []probe.Entry) (probes []*probe.Probe, err error) {
	probes = make([]*probe.Probe, len(entries))
	for i, entry := range entries {
		if probes[i], err = entry.Load(); err != nil {
			return nil, err
		}
	}
	return probes, nil
}
