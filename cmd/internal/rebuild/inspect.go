package rebuild

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/show"
)

// DefaultHunt is how long the gate hunts in each round in which all oracles pass.
const DefaultHunt = 20 * time.Second

// portSuffix turns the folder of a round's build into the one in which the code is also built
// with counters.
const portSuffix = "-measured"

// inspector returns what adds a steered hunt and the unchecked lines to a round's feedback.
// Only the gated mode has any feedback.
func (r *run) inspector(code string, visible, heldOut []probe.Entry) inspector {
	if r.Mode != Gated {
		return nil
	}
	return func(ctx context.Context, checker *gate.Gate, result *gate.Result) (*gate.Result, error) {
		room := &agent.Room{Machine: r.machine, Dir: r.path("work", "build") + portSuffix}
		confined := source.Confine(ctx, confiner(room))
		in := suite.Inspection{Checker: checker, Visible: visible, HeldOut: heldOut, Hunt: r.Hunt, Seed: uint64(len(r.Rounds) + 1), Blind: true}
		// Code that only its own script can build is hunted without steering.
		if port, err := buildPort(confined, room, code, checker.Replay.Pool); err == nil {
			in.Port = port
		}
		return r.suite.Inspect(confined, in, result)
	}
}

// buildPort builds an agent's code with counters, in the room's folder.
func buildPort(ctx context.Context, room *agent.Room, code string, pool *sandbox.Pool) (*target.Build, error) {
	copied := filepath.Join(room.Dir, "code")
	// A link could lead to the reference's source, and a toolchain would copy what it leads to.
	if _, err := agent.CopyTree(code, copied, func(_ string, d fs.DirEntry) bool { return d.Type() == fs.ModeSymlink }); err != nil {
		return nil, err
	}
	t, err := target.Resolve(ctx, target.Spec{Name: copied})
	if err != nil {
		return nil, err
	}
	// An earlier build may have left links too, so each starts afresh. The compilers' caches stay.
	cache := target.Cache{Dir: filepath.Join(room.Dir, "cache"), Pool: func() (*sandbox.Pool, error) { return pool, nil }}
	if err := files.RemoveAll(cache.Dir); err != nil {
		return nil, err
	}
	return cache.Build(ctx, t)
}

// confiner runs build tools in a room, as an agent's Makefile or build.rs may do anything.
func confiner(room *agent.Room) source.Confiner {
	return func(ctx context.Context, r source.Runner, argv []string, stdout, stderr io.Writer) error {
		const most = 16 << 20 // bytes of output
		mark := rand.Text()
		command := "cd " + show.ShellWord(r.Dir) + " && env"
		for _, word := range slices.Concat(r.Env, argv) {
			command += " " + show.ShellWord(word)
		}
		// The room has one stream, so stderr follows stdout, after a mark.
		out, err := room.Once(ctx, fmt.Sprintf(`{ said=$(%s 2>&1 >&3); status=$?; } 3>&1; printf '%%s' %s "$said"; exit $status`, command, mark), buildTimeout, most)
		if err != nil {
			return err
		}
		printed, said, _ := strings.Cut(out.Text(), mark)
		_, _ = io.WriteString(stdout, printed)
		_, _ = io.WriteString(stderr, said)
		if out.Status != probe.Exit(0) {
			return errors.New(string(out.Status))
		}
		return nil
	}
}
