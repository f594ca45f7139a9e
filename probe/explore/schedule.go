package explore

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"time"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
)

// An account is what the jobs of one kind have cost and found.
type account struct {
	Yield
	pattern    string
	gain, cost float64 // lately
	picks      float64 // lately
}

// A job is a piece of the search.
type job struct {
	account *account
	level   urgency
	do      func(*task)
}

// A task is a job under way.
type task struct {
	*explorer
	account *account
	level   urgency
	yield   func(*trial) bool
}

// A trial is a run that a task waits for.
type trial struct {
	in     *input.Input
	result *corpus.Result
	err    error
	done   chan struct{}
	resume func() (*trial, bool)
	stop   func()
}

// An urgency says how soon a job should have its turn.
type urgency int

const (
	now     urgency = iota // it opens the way to much else, as the first working call does
	soon                   // it learns what a place takes
	later                  // it tries all of something
	seeking                // it tries a flag in other surroundings, or beside other flags
	idle                   // it crosses one thing with another
	inside                 // it uses what the program compared
	// The rest are not planned, but drawn from the arms.
	onFlags
	onTexts
	levels // the number of urgencies
)

// usualShares says how the search divides its runs among the levels that have work.
var usualShares = [levels]float64{now: 12, soon: 5, later: 1.5, seeking: 1.5, idle: 1.3, inside: 1.6, onFlags: 2.2, onTexts: 2}

// scheduler is the explorer's jobs and its allowance.
type scheduler struct {
	start        time.Time
	paused       time.Duration // for Keep
	runs         int
	limit        time.Duration   // of a step
	usual        time.Duration   // what a step takes
	backlog      [levels][]job   // for the last two levels: the arms, which stay
	charged      [levels]float64 // runs, each divided by its level's share
	gains, costs [levels]float64 // lately
	shares       [levels]float64
	accounts     []*account
}

func newScheduler() scheduler {
	return scheduler{start: time.Now(), limit: HangLimit, shares: usualShares}
}

// accountOf returns the account of a kind of job.
func (x *explorer) accountOf(name, pattern string) *account {
	i := slices.IndexFunc(x.accounts, func(a *account) bool { return a.Name == name })
	if i < 0 {
		i, x.accounts = len(x.accounts), append(x.accounts, &account{Yield: Yield{Name: name}, pattern: pattern})
	}
	return x.accounts[i]
}

func (x *explorer) yields() (yields []Yield) {
	for _, a := range x.accounts {
		yields = append(yields, a.Yield)
	}
	return yields
}

// plan adds a job to the backlog. What it finds has the given pattern.
func (x *explorer) plan(when urgency, name, pattern string, do func(*task)) {
	x.backlog[when] = append(x.backlog[when], job{x.accountOf(name, pattern), when, do})
}

// take removes a job from the backlog: the first of an urgent level, or a random one of the
// others, as there may not be time for all of those.
func (x *explorer) take(level urgency) job {
	jobs, i := x.backlog[level], 0
	if level >= later {
		i = x.model.Rand.IntN(len(jobs))
	}
	j := jobs[i]
	jobs[i] = jobs[0]
	x.backlog[level] = jobs[1:]
	return j
}

// stage runs the backlog up to an urgency, until the given share of the allowance is spent.
// What is left of it waits for the search.
func (x *explorer) stage(ctx context.Context, name string, upTo urgency, share float64) error {
	return x.work(ctx, name, func() (job, bool) {
		for level := range upTo + 1 {
			if len(x.backlog[level]) > 0 && x.spent() < share {
				return x.take(level), true
			}
		}
		return job{}, false
	})
}

// charge counts a run against a level.
func (x *explorer) charge(level urgency, cost float64) {
	const memory = 0.997 // what is left of a level's record after each of its runs
	x.charged[level] += cost / x.share(level)
	x.gains[level], x.costs[level] = x.gains[level]*memory, x.costs[level]*memory+cost
}

// share returns a level's share of the runs. A guided search knows what it gains, so there
// a level gets more the more it has found lately.
func (x *explorer) share(level urgency) float64 {
	const priorGain, priorCost, least, most = 100, 20, 0.15, 4
	if !x.Guided {
		return x.shares[level]
	}
	gains, costs := 0.0, 0.0
	for l := range levels {
		if len(x.backlog[l]) > 0 {
			gains, costs = gains+x.gains[l], costs+x.costs[l]
		}
	}
	relative := (x.gains[level] + priorGain) / (x.costs[level] + priorCost) / ((gains + priorGain) / (costs + priorCost))
	return x.shares[level] * min(max(relative*relative, least), most)
}

// fitShares gives less to flags where there are few, and more to texts where they have a syntax.
func (x *explorer) fitShares() {
	const manyFlags, least = 16.0, 0.2
	flags := 0
	for _, c := range x.model.Commands {
		flags += len(c.Flags)
	}
	x.shares[onFlags] *= min(max(float64(flags*flags)/(manyFlags*manyFlags), least), 1)
	for at := range x.byPlace {
		if x.model.HasOwn(at) {
			x.shares[onTexts], x.shares[later] = 2*usualShares[onTexts], 3*usualShares[later]
		}
	}
}

// search runs the backlog and the operators, until the allowance is spent.
func (x *explorer) search(ctx context.Context) error {
	const pickCost = 0.5 // in runs, so that a level whose jobs run nothing takes turns too
	x.addArms()
	x.fitShares()
	x.charged = [levels]float64{}
	next := func() job {
		level := onTexts
		for l := range levels {
			if len(x.backlog[l]) > 0 && x.charged[l] < x.charged[level] {
				level = l
			}
		}
		for l := range levels {
			x.charged[l] = max(x.charged[l], x.charged[level]) // one without work saves nothing up
		}
		if x.charged[level] += pickCost / x.share(level); level < onFlags {
			return x.take(level)
		}
		return x.chooseArm(x.backlog[level])
	}
	if x.Keep != nil && x.Runs == 0 {
		const share = 0.4 // by then the corpus is like what it will be
		early := func() (job, bool) {
			if x.spent() > share {
				return job{}, false
			}
			return next(), true
		}
		if err := x.work(ctx, "exploring", early); err != nil {
			return err
		}
		if err := x.timeKeep(ctx); err != nil {
			return err
		}
	}
	return x.work(ctx, "exploring", func() (job, bool) { return next(), true })
}

// errOver unwinds a task whose time is up.
var errOver = errors.New("the search is over")

// execute runs an input, and lets other tasks go on meanwhile.
func (t *task) execute(in *input.Input) *corpus.Result {
	run := &trial{in: in}
	if !t.yield(run) {
		panic(errOver)
	}
	return run.result
}

func (x *explorer) begin(j job) (resume func() (*trial, bool), stop func()) {
	return iter.Pull(func(yield func(*trial) bool) {
		defer func() {
			if r := recover(); r != nil && r != errOver { //nolint:errorlint // it is never wrapped
				panic(r)
			}
		}()
		j.do(&task{x, j.account, j.level, yield})
	})
}

// work runs the jobs that next gives, until it has none and all have ended, or the allowance
// is spent. A repeatable search keeps a fixed number of tasks and resumes them in turn, so
// what it does depends neither on timing nor on the number of cores.
func (x *explorer) work(ctx context.Context, stage string, next func() (job, bool)) error {
	const repeatableTasks, mostIdleJobs = 12, 20000
	tasks := 3 * runtime.GOMAXPROCS(0)
	if x.Runs > 0 {
		tasks = repeatableTasks
	}
	ctx, cancel := context.WithCancel(ctx)
	var waiting []*trial
	finished := make(chan *trial, tasks)
	defer func() {
		cancel()
		for _, t := range waiting {
			t.stop()
			<-t.done
		}
	}()
	advance := func(resume func() (*trial, bool), stop func()) {
		if t, more := resume(); more {
			t.resume, t.stop, t.done, waiting = resume, stop, make(chan struct{}), append(waiting, t)
			limit := x.limit
			go func() {
				t.result, t.err = x.measure(ctx, t.in, limit)
				if close(t.done); x.Runs == 0 {
					finished <- t
				}
			}()
		}
	}
	for x.spent() < 1 || x.runs == 0 && !x.stopped() {
		for idle := 0; len(waiting) < tasks && idle < mostIdleJobs; idle++ {
			j, ok := next()
			if !ok {
				break
			}
			advance(x.begin(j))
		}
		if len(waiting) == 0 {
			break
		}
		t := waiting[0]
		if x.Runs == 0 {
			t = <-finished
		}
		if <-t.done; t.err != nil {
			return t.err
		}
		waiting = slices.DeleteFunc(waiting, func(other *trial) bool { return other == t })
		x.runs++
		x.report(stage, x.runs)
		advance(t.resume, t.stop)
	}
	return nil
}

func (x *explorer) report(stage string, done int) {
	if x.Progress != nil {
		x.Progress(Progress{stage, done, x.left()})
	}
}

func (x *explorer) left() time.Duration {
	if x.Runs > 0 {
		return 0
	}
	return max(x.Budget-time.Since(x.start), 0)
}

func (x *explorer) stopped() bool {
	select {
	case <-x.Stop:
		return true
	default:
		return false
	}
}

// perRun is the time that a run has taken so far, with all workers busy.
func (x *explorer) perRun() time.Duration {
	return (time.Since(x.start) - x.paused) / time.Duration(max(x.runs, 1))
}

// spent returns the share of the search's allowance that is used up.
func (x *explorer) spent() float64 {
	switch {
	case x.stopped():
		return 1
	case x.Runs > 0:
		return float64(x.runs) / float64(x.Runs)
	}
	return time.Since(x.start).Seconds() / (x.Budget - x.reserve()).Seconds()
}

// effort scales a number of runs that suits a quick program to what this search can afford.
func (x *explorer) effort(runs int) int {
	const ample, least = 12000, 0.1 // runs in all, at which nothing needs saving
	expected := float64(x.Runs)
	if x.Runs == 0 {
		expected = x.Budget.Seconds() / x.perRun().Seconds()
	}
	return int(float64(runs)*min(max(expected/ample, least), 1) + 0.5)
}
