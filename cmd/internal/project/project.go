// Package project ties an evidence folder to its target's build, and does the
// jobs that need both.
package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/record"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Project is an evidence folder, opened for one command.
type Project struct {
	Evidence probe.Evidence
	Target   Target // its Kind is empty if the folder has none yet
	Sandbox  sandbox.Options
	Journal  record.Journal // where calls wait to be verified
	Withheld []string       // IDs of oracles that the explorer must not start from

	cache string
	state string // in the cache, for this folder alone
	pool  *sandbox.Pool
	build *Build
}

// Open opens the evidence folder dir, which need not exist.
func Open(dir string, options sandbox.Options) (*Project, error) {
	p := &Project{Evidence: probe.Evidence(dir), Sandbox: options}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	if p.cache, err = CacheDir(); err != nil {
		return nil, err
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(parent, filepath.Base(abs))
	}
	sum := sha256.Sum256([]byte(abs))
	p.state = filepath.Join(p.cache, "folders", hex.EncodeToString(sum[:8]))
	p.Journal = record.Journal(filepath.Join(p.state, "journal"))
	if p.Target, err = readTarget(p.Evidence); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return p, nil
}

// Close ends the project's sandboxes.
func (p *Project) Close() {
	cli.Done()
	if p.pool != nil {
		p.pool.Close()
		p.pool = nil
	}
}

// Pool returns the project's sandboxes.
func (p *Project) Pool() (pool *sandbox.Pool, err error) {
	if p.pool == nil {
		p.pool, err = sandbox.Open(p.Sandbox)
	}
	return p.pool, err
}

// Build returns the build of the project's target, building it if this machine
// has not yet.
func (p *Project) Build(ctx context.Context) (b *Build, err error) {
	if p.build != nil {
		return p.build, nil
	}
	t := p.Target
	if t.Kind == "" {
		return nil, fmt.Errorf("%s has no target; run \"specfirst build TARGET\" first", p.Evidence)
	}
	if _, ok := p.cached(t); !ok && t.Release == "" {
		found, err := resolve(ctx, p.sameSpec())
		// A build command from a file is run only when the user types it.
		if err != nil || found.key() != t.key() || t.Command != "" {
			return nil, fmt.Errorf("this machine has no build of %s as it was recorded; run \"specfirst build PATH\" with its source or executable", t)
		}
		t = found
	}
	p.build, err = p.makeBuild(ctx, t)
	return p.build, err
}

// sameSpec names the project's target as it now is on this machine.
func (p *Project) sameSpec() Spec {
	t := p.Target
	spec := Spec{Target: cmp.Or(t.Release, p.origin()), Exe: t.Exe, Command: t.Command}
	if t.Path != "" {
		spec.Target = filepath.Join(string(p.Evidence), "..", t.Path)
	}
	if spec.Target == "" && t.Kind == Executable {
		spec.Target, _ = exec.LookPath(t.Name)
	}
	return spec
}

// Verifier returns a verifier for the project's reference.
func (p *Project) Verifier(ctx context.Context) (oracle.Verifier, error) {
	b, err := p.Build(ctx)
	if err != nil {
		return oracle.Verifier{}, err
	}
	pool, err := p.Pool()
	return oracle.Verifier{Pool: pool, Reference: b.Reference()}, err
}

// SetTarget builds a target and makes it the project's. It refuses one that
// does not pass the oracles which the folder already has.
func (p *Project) SetTarget(ctx context.Context, spec Spec) (*Build, error) {
	t, err := resolve(ctx, spec)
	if err != nil {
		return nil, err
	}
	if t.Kind != Executable && t.Release == "" {
		if dir, _ := filepath.Abs(string(p.Evidence)); dir == t.local {
			return nil, errors.New("the evidence cannot be the source folder itself; choose another with --dir")
		}
	}
	b, err := p.makeBuild(ctx, t)
	if err != nil {
		return nil, err
	}
	if p.Target.Kind == "" {
		// What waits in the cache belongs to a folder that was deleted.
		if err := os.RemoveAll(p.state); err != nil {
			return nil, err
		}
	} else if t.key() != p.Target.key() {
		if err := p.checkSuccessor(ctx, b, spec); err != nil {
			return nil, err
		}
	}
	return b, p.adopt(b)
}

func (p *Project) checkSuccessor(ctx context.Context, b *Build, spec Spec) error {
	entries, err := p.Entries(ctx)
	if errors.Is(err, errEmpty) {
		return nil
	} else if err != nil {
		return err
	}
	if b.Name != p.Target.Name {
		return fmt.Errorf("%s holds probes of %s; choose another folder with --dir, or run \"specfirst update %s\"", p.Evidence, p.Target, spec.Target)
	}
	report, err := p.Replay(ctx, oracle.Replay{Program: b.Reference()}, entries)
	if err != nil && !errors.Is(err, oracle.ErrNoOracles) {
		return err
	}
	if err == nil && !report.OK() {
		return fmt.Errorf("%s holds probes of %s, and this build fails %d of them; review them with \"specfirst update %s\"",
			p.Evidence, p.Target, report.Failed, spec.Target)
	}
	return nil
}

func (p *Project) adopt(b *Build) error {
	if err := b.target.write(p.Evidence); err != nil {
		return err
	}
	p.Target, p.build = b.target, b
	return saveGob(filepath.Join(p.state, "origin"), b.target.local)
}

// origin returns where the target was when this folder adopted it, or "". The
// build's own Origin may be another copy of the same source.
func (p *Project) origin() (path string) {
	loadGob(filepath.Join(p.state, "origin"), &path)
	return path
}

var errEmpty = errors.New("has no probes")

// Entries returns the folder's probes, after verifying any that an interrupted
// recording left. Having none is an error.
func (p *Project) Entries(ctx context.Context) ([]probe.Entry, error) {
	if _, err := p.Admit(ctx); err != nil {
		return nil, err
	}
	entries, err := p.Evidence.List()
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s %w; make some with \"specfirst probe TARGET\" or \"specfirst record\", or name another folder with --dir", p.Evidence, errEmpty)
	}
	return entries, err
}

// Replay runs a replay in the project's sandboxes, showing progress.
func (p *Project) Replay(ctx context.Context, r oracle.Replay, entries []probe.Entry) (report *oracle.Report, err error) {
	if r.Pool, err = p.Pool(); err != nil {
		return nil, err
	}
	defer cli.Done()
	each, done := r.Each, 0
	r.Each = func(v *oracle.Verdict) bool {
		done++
		cli.Progressf("replaying: %d of %d", done, len(entries))
		return each == nil || each(v)
	}
	return r.Run(ctx, entries)
}
