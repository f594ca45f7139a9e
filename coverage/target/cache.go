package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Cache is a folder of builds. Several processes may use it at once, and it may be deleted.
type Cache struct {
	Dir string
	// Pool returns the sandboxes in which a new build is tried. It is called only then.
	Pool func() (*sandbox.Pool, error)
	// Rolling keeps only the latest build, and makes each from what the last has left. That suits
	// a candidate under repair. Only one process may use such a cache at a time.
	Rolling bool
	// Note, if set, is told when a build starts.
	Note func(text string)
}

// CacheDir returns the user's cache: $SPECFIRST_CACHE, or else a folder in the system's.
// It need not exist.
func CacheDir() (string, error) {
	dir := os.Getenv("SPECFIRST_CACHE")
	if dir == "" {
		parent, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set SPECFIRST_CACHE to a folder for builds", err)
		}
		dir = filepath.Join(parent, "specfirst")
	}
	return files.FuturePath(dir)
}

// Init creates the folder, with the tag that keeps it out of backups and of copied source.
func (c Cache) Init() error {
	if files.Exists(c.Dir, "CACHEDIR.TAG") {
		return nil
	}
	return files.Write(filepath.Join(c.Dir, "CACHEDIR.TAG"), []byte("Signature: 8a477f597d28d172789f06886806bc55\n"))
}

// Find returns the target's build, and whether the cache has it.
func (c Cache) Find(t Target) (*Build, bool) {
	b := &Build{dir: filepath.Join(c.Dir, "builds", t.Key()), note: c.Note}
	if c.Rolling {
		b.dir = filepath.Join(c.Dir, "latest")
	}
	ok := files.LoadGob(b.Path("build"), b) == nil && b.Target.Key() == t.Key() && files.Exists(b.Plain[0])
	b.Target = t
	b.Target.Name = cmp.Or(t.Name, b.Name)
	return b, ok && b.openReader() == nil
}

func (b *Build) openReader() (err error) {
	if b.Map != nil {
		b.reader, err = toolchain(b.Target.Kind).Reader(&b.Build, b.Map)
	}
	return err
}

// Build returns the build of a target that [Resolve] gave, building it if need be.
func (c Cache) Build(ctx context.Context, t Target) (*Build, error) {
	b, ok := c.Find(t)
	if ok && (t.Local == "" || t.Local == b.Origin && b.originIsUnchanged()) {
		return b, nil
	} else if ok {
		return b, b.save() // the same target is now at another path
	}
	if err := errors.Join(c.Init(), os.MkdirAll(filepath.Dir(b.dir), 0o755)); err != nil {
		return nil, err
	}
	unlock, err := lockedfile.MutexAt(b.dir + ".lock").Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if b, ok = c.Find(t); ok {
		return b, nil
	}
	b = &Build{dir: b.dir, Target: t, note: c.Note}
	if err := errors.Join(c.clear(b), os.MkdirAll(b.dir, 0o755)); err != nil {
		return nil, err
	}
	if t.Kind == Executable {
		err = b.copyExecutable()
	} else {
		err = c.compile(ctx, b)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("building %s: %w", cmp.Or(t.Release, t.Local), err), c.clear(b))
	}
	b.Target.Name = b.Name
	return b, errors.Join(b.openReader(), b.save())
}

// clear removes a build. A rolling one keeps the folders in which toolchains work.
func (c Cache) clear(b *Build) (err error) {
	var last Target
	same := Target{Kind: b.Target.Kind, Exe: b.Target.Exe, Command: b.Target.Command, Local: b.Target.Local}
	if !c.Rolling || b.Target.Release != "" || files.LoadGob(b.dir+".last", &last) != nil || last != same {
		if err = files.RemoveAll(b.dir); c.Rolling {
			err = errors.Join(err, files.SaveGob(b.dir+".last", same))
		}
		return err
	}
	entries, _ := os.ReadDir(b.dir)
	for _, entry := range entries {
		if !slices.Contains(coverage.WorkDirs, strings.TrimSuffix(entry.Name(), source.Listing)) {
			err = errors.Join(err, files.RemoveAll(b.Path(entry.Name())))
		}
	}
	return err
}

func (b *Build) save() error {
	if info, err := os.Stat(b.Target.Local); err == nil {
		b.Origin, b.OriginTime, b.OriginSize = b.Target.Local, info.ModTime(), info.Size()
	}
	return files.SaveGob(b.Path("build"), b)
}

func (b *Build) copyExecutable() error {
	b.Name = b.Target.Name
	b.Plain = []string{filepath.Join(b.dir, "bin", b.Name)}
	actual, err := filepath.EvalSymlinks(b.Target.Local)
	if err != nil {
		return err
	}
	return errors.Join(os.Mkdir(b.Path("bin"), 0o755), source.Copy(actual, b.Plain[0]))
}

// helpLimit is the time past which a program that is asked for help is taken to wait for input.
const helpLimit = 5 * time.Second

func (c Cache) compile(ctx context.Context, b *Build) error {
	pool, err := c.Pool()
	if err != nil {
		return err
	}
	t, tools := b.Target, toolchain(b.Target.Kind)
	req := coverage.Request{Source: cmp.Or(t.Release, t.Local), Exe: t.Exe, Command: t.Command, Out: b.dir, Note: c.Note}
	req.Notef("building %s", req.Source)
	built, err := tools.Build(ctx, req)
	if err != nil {
		return err
	}
	b.Build = *built
	// One run proves that counters get written, and tells what they stand for.
	for _, args := range [][]probe.Text{{"--help"}, {"--version"}, {"-h"}, nil} {
		job := b.Measuring(b.call(args...))
		job.Leave, job.Timeout = "", helpLimit
		result, err := pool.Run(ctx, job)
		if err != nil {
			return err
		}
		if got := result.Outcomes[0]; got.Status == probe.NotStarted {
			return errors.New(string(got.Stderr))
		}
		b.Map, err = tools.Map(ctx, built, result.Counters[0])
		if err == nil && len(b.Map.Blocks) > 0 || err != nil && !errors.Is(err, coverage.ErrLost) {
			return err
		}
	}
	return errors.New("the instrumented build wrote no counters when asked for help, for its version, or for nothing; " +
		"to work without coverage, build it yourself and name the executable")
}
