package rebuild

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/agent/door"
	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/show"
)

const buildTimeout = 15 * time.Minute

// A Round is one verdict of the gate.
type Round struct {
	Score   float64 `json:"score"`
	Oracles int     `json:"oracles"`
	Built   bool    `json:"built"`
	Turn    int     `json:"turn"`
	Digest  string  `json:"digest"` // of the code
	// Undecided says why a full score proves nothing, if so.
	Undecided string `json:"undecided,omitempty"`
}

func (r *run) version(round int) string { return r.path("work", "versions", strconv.Itoa(round)) }

// code is the coding phase.
func (r *run) code(ctx context.Context, a *agent.Agent, room *agent.Room) (agent.Ending, error) {
	a.AfterCommand = func() bool { return codeSize(room.Dir).Files > 0 }
	var history gate.History
	for {
		prompt := r.task("coding", room)
		if len(r.Rounds) > 0 {
			prompt = prompts.Text("gate-feedback", map[string]string{"Name": r.build.Name, "Feedback": r.Feedback})
		}
		ending, err := a.Work(ctx, room, len(r.Rounds), prompt)
		if err != nil {
			return "", err
		}
		if err := r.gate(ctx, room, a.Stats().Turns, &history); err != nil {
			return "", err
		}
		last := r.Rounds[len(r.Rounds)-1]
		cli.Notef("gate, round %d: score %s on %s", len(r.Rounds), oracle.FormatScore(last.Score), show.Plural(last.Oracles, "oracle"))
		if last.Score == 1 || r.Mode != Gated || ending != agent.Done {
			return ending, nil
		}
		if ending := agent.GiveUp(r.Rounds, func(r Round) string { return r.Digest }, r.MaxRounds); ending != "" {
			return ending, nil
		}
		if err := r.save(); err != nil {
			return "", err
		}
	}
}

// gate adds a round: it keeps a copy of the work, and checks that.
func (r *run) gate(ctx context.Context, room *agent.Room, turn int, history *gate.History) error {
	visible, heldOut, _, err := r.oracles(ctx)
	if err != nil {
		return err
	}
	n, oracles := len(r.Rounds), len(probe.Oracles(visible))
	digest, copyErr := agent.CopyTree(room.Dir, r.version(n), func(name string, d fs.DirEntry) bool { return notWork(room.Dir, name, d) })
	var result *gate.Result
	if copyErr != nil {
		result = gate.BuildFailed(prompts.Text("not-copied", strings.ReplaceAll(copyErr.Error(), room.Dir, ".")), visible)
	} else if result, err = check(ctx, r.machine, r.version(n), r.path("work", "build"), visible, history, r.inspector(r.version(n), visible, heldOut)); err != nil {
		return err
	}
	if result.Hunt != nil && len(result.Hunt.Found) > 0 {
		if visible, _, _, err = r.oracles(ctx); err != nil {
			return err
		}
		oracles = len(probe.Oracles(visible))
	}
	if result.Fails() && result.Score == 1 { // on a difference that no oracle may hold
		result.Score = float64(oracles) / float64(oracles+1)
	}
	round := Round{result.Score, oracles, result.BuildError == "", turn, digest, result.Undecided}
	r.Rounds, r.Feedback = append(r.Rounds, round), result.Feedback(gate.DefaultBudget, nil)

	// The agent's probing adds oracles, so an earlier score may no longer compare.
	if n > 0 && round.Score < r.BestScore.Score && r.BestScore.Oracles != oracles {
		best, err := r.check(ctx, r.version(r.Best), visible, new(gate.History))
		if err != nil {
			return err
		}
		r.BestScore.Score, r.BestScore.Oracles = best.Score, oracles
	}
	if round.Score >= r.BestScore.Score && (round.Built || !r.BestScore.Built) {
		r.Best, r.BestScore = n, round
		return nil
	}
	return files.RemoveAll(r.version(n))
}

// notWork reports whether a path is the agent's build, or a stub of the reference.
func notWork(dir, name string, d fs.DirEntry) bool {
	path := filepath.Join(dir, name)
	return name == "executable" || name == ".git" || d.IsDir() && files.Exists(path, "CACHEDIR.TAG") || d.Type().IsRegular() && door.SocketOf(path) != ""
}

func (r *run) check(ctx context.Context, code string, entries []probe.Entry, history *gate.History) (*gate.Result, error) {
	return Check(ctx, r.machine, code, r.path("work", "build"), entries, history)
}

// Check builds a copy of the code in the folder build, and gates it. Neither the
// build nor the program sees more of the machine than an agent does.
func Check(ctx context.Context, m *agent.Machine, code, build string, entries []probe.Entry, history *gate.History) (*gate.Result, error) {
	return check(ctx, m, code, build, entries, history, nil)
}

// buildScript does what ProgramBench's evaluation does, which gives each build a repository of one
// commit, and no executable from before.
const buildScript = `rm -f executable
test -d .git || (export GIT_{AUTHOR,COMMITTER}_{NAME=build,EMAIL=build@localhost,DATE=2000-01-01T00:00:00Z}
  git init -q && git add -A && git commit -qm build) >/dev/null 2>&1
chmod +x compile.sh && ./compile.sh`

// An inspector looks further into a candidate, while its build is still there.
type inspector func(context.Context, *gate.Gate, *gate.Result) (*gate.Result, error)

func check(ctx context.Context, m *agent.Machine, code, build string, entries []probe.Entry, history *gate.History, inspect inspector) (*gate.Result, error) {
	if _, err := agent.CopyTree(code, build, nil); err != nil {
		return nil, err
	}
	defer files.RemoveAll(build) //nolint:errcheck // the next build begins by removing it
	room := &agent.Room{Machine: m, Dir: build}
	out, err := room.Once(ctx, buildScript, buildTimeout, gate.DefaultBudget)
	if err := errors.Join(err, room.Forget()); err != nil {
		return nil, err
	}
	executable := filepath.Join(build, "executable")
	if inspect != nil {
		if err := os.MkdirAll(build+portSuffix, 0o777); err != nil {
			return nil, err
		}
	}
	if out.Status != probe.Exit(0) {
		return gate.BuildFailed("$ ./compile.sh\n"+out.String(), entries), nil
	}
	// That evaluation moves the executable, which breaks a link.
	if info, err := os.Lstat(executable); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return gate.BuildFailed(prompts.Text("no-executable", nil), entries), nil
	}
	pool, err := sandbox.Open(m.With(build, build+portSuffix))
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	keeper := gate.Gate{Replay: oracle.Replay{Pool: pool, Program: sandbox.Executable(executable)}, History: *history}
	result, err := keeper.Run(ctx, entries)
	if err == nil && inspect != nil {
		result, err = inspect(ctx, &keeper, result)
	}
	*history = keeper.History
	if errors.Is(err, oracle.ErrNoOracles) {
		return gate.BuildFailed(prompts.Text("no-oracles", nil), nil), nil
	}
	return result, err
}
