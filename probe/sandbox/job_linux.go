package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

const counterDir = "counters"

// A run is one pass over the steps of a job.
type run struct {
	*server
	job    *Job
	dir    *scratch
	merged bool            // steps that ask for it get one pipe for stdout and stderr
	state  tree            // of the scratch folder
	modes  []probe.KeyMode // see [Result.Modes]
}

func (s *server) runJob(job *Job) (result Result, err error) {
	if job.Inside == nil {
		return s.runPasses(job)
	}
	if s.board == nil {
		if s.board, err = newBoard(); err != nil {
			return Result{}, err
		}
	}
	s.board.prepare(job)
	result, err = s.runPasses(job)
	result.Signals, result.Compared = s.board.takeSignals(job.Inside.Enough), s.board.comparisons()
	return result, err
}

func (s *server) runPasses(job *Job) (Result, error) {
	result, err := s.runPass(job, false)
	n := len(result.Outcomes)
	if err != nil || !slices.ContainsFunc(job.Probe.Steps[:n], func(s probe.Step) bool { return s.Merge }) || result.Outcomes[n-1].Status.Stopped() {
		return result, err
	}
	// Two pipes do not tell the order, and one does not tell the stream.
	second, err := s.runPass(job, true)
	for i, got := range second.Outcomes {
		if job.Probe.Steps[i].Merge {
			result.Outcomes[i].Merged = got.Stdout
		}
	}
	return result, err
}

// runPass runs the steps, and again with a tracer if they turn out to need one.
func (s *server) runPass(job *Job, merged bool) (Result, error) {
	r := run{server: s, job: job, dir: newScratch(s.Scratch, s.Path, job), merged: merged}
	result, err := r.steps()
	if err != nil || r.dir.traced || !r.dir.temp.needsTracer() {
		return result, err
	}
	r.dir = newScratch(s.Scratch, s.Path, job)
	r.dir.traced = true
	return r.steps()
}

func (r *run) steps() (result Result, err error) {
	r.current.Store(r.dir)
	if err := r.prepare(); err != nil {
		return Result{}, err
	}
	for i := range r.job.Probe.Steps {
		step := &r.job.Probe.Steps[i]
		start := time.Now()
		got, err := r.step(step, i == 0)
		if err != nil {
			return Result{}, err
		}
		result.Slowest, result.Modes = max(result.Slowest, time.Since(start)), r.modes
		if want := step.Want; r.job.Program.Script != "" {
			if r.merged && step.Merge {
				want.Stdout = want.Merged
			}
			renameScript(&got, &want, r.job.Program.Script, r.job.Probe.Program, r.dir.vars)
		}
		result.Outcomes, result.Consulted = append(result.Outcomes, got), r.dir.consulted.Load()
		if r.dir.measured {
			result.Counters = append(result.Counters, takeCounters(filepath.Join(r.Scratch, counterDir), r.job.Leave))
		}
		if got.Status.Stopped() {
			break
		}
		if i < len(r.job.Probe.Steps)-1 {
			step.Want.Bind(&got, r.dir.vars)
		} else if r.state.isEmpty() && !r.dir.hasStdin && !r.dir.traced {
			r.untouched = r.dir.root
		}
	}
	return result, nil
}

// prepare removes whatever the last job left, wherever it could write, and makes
// the job's folders. Most jobs leave theirs empty, and those serve again.
func (r *run) prepare() (err error) {
	counters := filepath.Join(r.Scratch, counterDir)
	reuse := r.untouched == r.dir.root && !r.dir.traced && r.counted == r.dir.measured
	r.untouched, r.counted, r.state = "", r.dir.measured, emptyTree()
	err = os.Chmod(r.Scratch, 0o700)
	if !reuse {
		entries, _ := os.ReadDir(r.Scratch)
		for _, entry := range entries {
			if entry.Name() != counterDir || !entry.IsDir() || !r.dir.measured {
				err = errors.Join(err, files.RemoveAll(filepath.Join(r.Scratch, entry.Name())))
			}
		}
	}
	now := time.Now()
	for _, area := range append([]string{""}, probe.Areas...) {
		switch dir := filepath.Join(r.dir.root, area); {
		case !reuse:
			err = errors.Join(err, os.MkdirAll(dir, probe.FolderMode))
		case area == "":
			err = errors.Join(err, os.Chmod(dir, probe.FolderMode))
		default:
			err = errors.Join(err, os.Chtimes(dir, now, now))
		}
	}
	if r.dir.measured {
		err = errors.Join(err, os.MkdirAll(counters, 0o700))
	}
	return err
}

// begin puts a step's files and clock in place, and returns when it starts on the
// clock that dates files.
func (r *run) begin(step *probe.Step, first bool) (start time.Time, err error) {
	clock, furnished := r.dir.clock, false
	if first {
		furnished, err = r.dir.furnish()
	}
	if !step.Clock.IsZero() {
		from := clock.start
		if !first {
			from = awaitTick()
		}
		clock.pins = append(clock.pins, clockPin{from, step.Clock})
	}
	if err = errors.Join(err, r.dir.place(&step.Call, first)); err == nil && (furnished || len(step.Files) > 0 || step.Dir != "") {
		r.state, err = r.dir.snapshot()
	}
	if first && r.dir.traced {
		r.dir.disk.given = map[fileID]unix.Timespec{}
		for _, n := range r.state {
			r.dir.disk.given[n.id] = n.changed
		}
	}
	if !r.job.Probe.Format1 && r.state.hasNewFile(clock) {
		return awaitTick(), err // or this step's writes could not be told from the last one's
	}
	return fileClock(), err
}

// step runs one call, and moves the state from before it to after it.
func (r *run) step(step *probe.Step, first bool) (probe.Outcome, error) {
	job, dir := r.job, r.dir
	start, err := r.begin(step, first)
	if err != nil {
		return notStarted(dir, err), nil
	}
	argv := slices.Clone(job.Program.Command)
	if len(argv) == 1 {
		argv[0] = job.Probe.Program
	}
	for _, arg := range step.Args {
		argv = append(argv, arg.Expand(dir.vars))
	}
	l := launch{path: job.Program.Command[0], argv: argv, dir: dir.root + "/" + cmp.Or(step.Dir, "work"), umask: step.Umask}
	if dir.traced {
		l.traced = dir
	}
	l.env = environment(&step.Call, job.Program.Env, dir.vars, l.dir)
	for _, setting := range job.CounterEnv {
		l.env = append(l.env, strings.ReplaceAll(setting, "{{counters}}", filepath.Join(r.Scratch, counterDir)))
	}
	got, err := r.process(l, step, cmp.Or(job.Timeout, job.Probe.Timeout, DefaultTimeout))
	if err != nil || got.Status.Stopped() {
		return got, err
	}
	after, err := dir.snapshot()
	if err != nil {
		// Too many bytes, or paths too long to follow.
		got.Status = probe.TooLarge
		return got, nil
	}
	if got.Status != probe.CutOff {
		got.Changes = change{dir, r.state, after, start}.files(step.Want.Exact)
	}
	r.state = after
	return got, nil
}

func notStarted(dir *scratch, err error) probe.Outcome {
	return probe.Outcome{Status: probe.NotStarted, Stderr: dir.text(err.Error() + "\n")}
}

func environment(c *probe.Call, own map[string]string, vars probe.Vars, dir string) []string {
	env := map[string]string{"PATH": vars["path"], "HOME": vars["home"], "TMPDIR": vars["tmp"], "PWD": dir, "TZ": "UTC"}
	maps.Copy(env, own)
	for _, name := range c.Unset {
		delete(env, name)
	}
	for name, value := range c.Env {
		env[name] = value.Expand(vars)
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// renameScript reads a script's own name in its output as the program's name.
// The bare file name may be there by chance, so it is replaced only where that
// turns a mismatch into a match.
func renameScript(got, want *probe.Outcome, script, program string, vars probe.Vars) {
	base := filepath.Base(script)
	for _, pair := range [][2]*probe.Text{{&got.Stdout, &want.Stdout}, {&got.Stderr, &want.Stderr}} {
		text := strings.ReplaceAll(string(*pair[0]), script, program)
		*pair[0] = probe.Text(text)
		if base == program || !strings.Contains(text, base) || pair[1].Match(*pair[0], maps.Clone(vars)) {
			continue
		}
		word, err := regexp.Compile(`\b` + regexp.QuoteMeta(base) + `\b`)
		if err != nil {
			continue
		}
		if renamed := probe.Text(word.ReplaceAllLiteralString(text, program)); pair[1].Match(renamed, maps.Clone(vars)) {
			*pair[0] = renamed
		}
	}
}
