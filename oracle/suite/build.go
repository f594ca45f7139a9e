package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// Errors about the target, which a user can mend.
var (
	ErrNoTarget = errors.New("the folder has no target")
	ErrNotBuilt = errors.New("this machine has no build of the target as it was recorded")
	ErrInSource = errors.New("the evidence cannot be the source folder itself")
)

// A ConflictError means that a new target does not fit the probes that a folder has.
// [Suite.Update] is the way to review them.
type ConflictError struct {
	Evidence probe.Evidence
	Old      target.Target
	New      target.Spec
	Failed   int // oracles; zero if the new target is another program altogether
}

func (e *ConflictError) Error() string {
	text := fmt.Sprintf("%s holds probes of %s", e.Evidence, e.Old)
	if e.Failed > 0 {
		text += fmt.Sprintf(", and this build fails %d of them", e.Failed)
	}
	return text
}

// Build returns the build of the suite's target, building it if this machine
// has not yet.
func (s *Suite) Build(ctx context.Context) (b *target.Build, err error) {
	if s.build != nil {
		return s.build, nil
	}
	t := s.Target
	if t.Kind == "" {
		return nil, fmt.Errorf("%s: %w", s.Evidence, ErrNoTarget)
	}
	if _, ok := s.cache.Find(t); !ok && t.Release == "" {
		found, err := target.Resolve(ctx, s.sameSpec())
		// A build command from a file is run only when the user types it.
		if err != nil || found.Key() != t.Key() || t.Command != "" {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", t, ErrNotBuilt))
		}
		t = found
	}
	s.build, err = s.cache.Build(ctx, t)
	return s.build, err
}

// sameSpec names the suite's target as it now is on this machine.
func (s *Suite) sameSpec() target.Spec {
	t := s.Target
	spec := target.Spec{Name: cmp.Or(t.Release, s.origin()), Exe: t.Exe, Command: t.Command}
	if t.Path != "" {
		spec.Name = filepath.Join(string(s.Evidence), "..", t.Path)
	}
	if spec.Name == "" && t.Kind == target.Executable {
		spec.Name, _ = exec.LookPath(t.Name)
	}
	return spec
}

// Verifier returns a verifier for the suite's reference.
func (s *Suite) Verifier(ctx context.Context) (oracle.Verifier, error) {
	b, err := s.Build(ctx)
	if err != nil {
		return oracle.Verifier{}, err
	}
	pool, err := s.Pool()
	return oracle.Verifier{Pool: pool, Reference: b.Reference()}, err
}

// SetTarget builds a target and makes it the suite's. It refuses one that
// does not pass the oracles which the folder already has.
func (s *Suite) SetTarget(ctx context.Context, spec target.Spec) (*target.Build, error) {
	t, err := target.Resolve(ctx, spec)
	if err != nil {
		return nil, err
	}
	if t.Kind != target.Executable && t.Release == "" {
		if dir, _ := filepath.Abs(string(s.Evidence)); dir == t.Local {
			return nil, ErrInSource
		}
	}
	b, err := s.cache.Build(ctx, t)
	if err != nil {
		return nil, err
	}
	if s.Target.Kind == "" {
		// What waits in the cache belongs to a folder that was deleted.
		if err := os.RemoveAll(s.state); err != nil {
			return nil, err
		}
	} else if t.Key() != s.Target.Key() {
		if err := s.checkSuccessor(ctx, b, spec); err != nil {
			return nil, err
		}
	}
	return b, s.adopt(b)
}

func (s *Suite) checkSuccessor(ctx context.Context, b *target.Build, spec target.Spec) error {
	entries, err := s.Refresh(ctx)
	if errors.Is(err, ErrEmpty) {
		return nil
	} else if err != nil {
		return err
	}
	if b.Name != s.Target.Name {
		return &ConflictError{Evidence: s.Evidence, Old: s.Target, New: spec}
	}
	report, err := s.Replay(ctx, oracle.Replay{Program: b.Reference()}, entries)
	if err != nil && !errors.Is(err, oracle.ErrNoOracles) {
		return err
	}
	if err == nil && !report.OK() {
		return &ConflictError{Evidence: s.Evidence, Old: s.Target, New: spec, Failed: report.Failed}
	}
	return nil
}

func (s *Suite) adopt(b *target.Build) error {
	if err := b.Target.Write(s.Evidence); err != nil {
		return err
	}
	s.Target, s.build = b.Target, b
	return files.SaveGob(filepath.Join(s.state, "origin"), b.Target.Local)
}

// origin returns where the target was when this folder adopted it, or "". The
// build's own Origin may be another copy of the same source.
func (s *Suite) origin() (path string) {
	_ = files.LoadGob(filepath.Join(s.state, "origin"), &path) // what the cache has lost is found out again
	return path
}
