package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
)

const counterDir = "counters"

func (s *server) runJob(job *Job) (Result, error) {
	dir := newScratch(s.Scratch, s.Path, job)
	if err := s.prepare(dir); err != nil {
		return Result{}, err
	}
	counters := filepath.Join(s.Scratch, counterDir)
	if len(job.CounterEnv) > 0 {
		if err := os.MkdirAll(counters, 0o700); err != nil {
			return Result{}, err
		}
	}
	var result Result
	state := emptyTree()
	for i := range job.Probe.Steps {
		step := &job.Probe.Steps[i]
		start := time.Now()
		got, err := s.runStep(job, step, dir, &state, i == 0)
		if err != nil {
			return Result{}, err
		}
		result.Slowest = max(result.Slowest, time.Since(start))
		if job.Program.Script != "" {
			renameScript(&got, &step.Want, job.Program.Script, job.Probe.Program, dir.vars)
		}
		result.Outcomes = append(result.Outcomes, got)
		if len(job.CounterEnv) > 0 {
			result.Counters = append(result.Counters, takeCounters(counters, job.Metadata))
		}
		if got.Status.Stopped() {
			break
		}
		if i < len(job.Probe.Steps)-1 {
			step.Want.Bind(&got, dir.vars)
		} else if maps.Equal(state, emptyTree()) {
			s.untouched = dir.root
		}
	}
	return result, nil
}

// prepare removes whatever the last job left, wherever it could write, and makes
// the job's folders. Most jobs leave theirs empty, and those serve again.
func (s *server) prepare(dir *scratch) error {
	if err := os.Chmod(s.Scratch, 0o700); err != nil {
		return err
	}
	reuse := false
	if s.untouched == dir.root {
		info, err := os.Lstat(dir.root)
		entries, _ := os.ReadDir(dir.root)
		reuse = err == nil && info.Mode() == fs.ModeDir|probe.FolderMode && len(entries) == len(probe.Areas)
	}
	s.untouched = ""
	entries, err := os.ReadDir(s.Scratch)
	for _, entry := range entries {
		if path := filepath.Join(s.Scratch, entry.Name()); (entry.Name() != counterDir || !entry.IsDir()) && (path != dir.root || !reuse) {
			err = errors.Join(err, RemoveAll(path))
		}
	}
	now := time.Now()
	for _, area := range append([]string{""}, probe.Areas...) {
		if reuse {
			err = errors.Join(err, os.Chtimes(filepath.Join(dir.root, area), now, now))
		} else {
			err = errors.Join(err, os.Mkdir(filepath.Join(dir.root, area), probe.FolderMode))
		}
	}
	return err
}

// runStep runs one call, and moves state from before it to after it.
func (s *server) runStep(job *Job, step *probe.Step, dir *scratch, state *tree, first bool) (probe.Outcome, error) {
	err := dir.place(&step.Call, first)
	if err == nil && (len(step.Files) > 0 || step.Dir != "") {
		*state, err = dir.snapshot()
	}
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
	l := launch{
		path:  job.Program.Command[0],
		argv:  argv,
		dir:   dir.root + "/" + cmp.Or(step.Dir, "work"),
		umask: step.Umask,
		clock: dir.clock,
	}
	l.env = environment(&step.Call, dir.vars, l.dir)
	for _, setting := range job.CounterEnv {
		l.env = append(l.env, strings.ReplaceAll(setting, "{{counters}}", filepath.Join(s.Scratch, counterDir)))
	}
	got, err := s.runProcess(l, step, dir, cmp.Or(job.Timeout, job.Probe.Timeout, DefaultTimeout))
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
		got.Changes = state.changes(after)
	}
	*state = after
	return got, nil
}

func notStarted(dir *scratch, err error) probe.Outcome {
	return probe.Outcome{Status: probe.NotStarted, Stderr: dir.text(err.Error() + "\n")}
}

func environment(c *probe.Call, vars probe.Vars, dir string) []string {
	env := map[string]string{"PATH": vars["path"], "HOME": vars["home"], "TMPDIR": vars["tmp"], "PWD": dir, "TZ": "UTC"}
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
