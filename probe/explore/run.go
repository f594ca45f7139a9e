package explore

import (
	"context"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A trial is one run of an input.
type trial struct {
	in       *input
	got      probe.Outcome
	counters []uint32
	steady   bool // a second run, at another date, did the same
	took     time.Duration
	err      error
	done     chan struct{}
}

func (x *explorer) execute(ctx context.Context, in *input, timeout time.Duration, elsewhere bool) *trial {
	p := in.probe(x.Name)
	if elsewhere {
		p.Steps[0].Clock, p.Pins.Disk = time.Date(2040, 5, 6, 7, 8, 9, 0, time.UTC), probe.Disks[1]
	}
	job := sandbox.Job{Probe: p, Program: x.Program}
	if x.Guide != nil {
		job = x.Guide.Job(p)
	}
	job.Timeout = timeout
	result, err := x.Pool.Run(ctx, job)
	t := &trial{in: in, err: err, took: result.Slowest, steady: true}
	if err != nil {
		return t
	}
	t.got = result.Outcomes[0]
	if len(result.Counters) > 0 {
		t.counters = x.Guide.Features(result.Counters[0])
	}
	if x.Watch != nil && !t.got.Status.Stopped() && !elsewhere {
		x.Watch(ctx, p, &t.got)
	}
	return t
}

// try runs an input. A search that must be repeatable runs it twice, and keeps
// only what both runs show.
func (x *explorer) try(ctx context.Context, in *input, timeout time.Duration) *trial {
	t := x.execute(ctx, in, timeout, false)
	if x.Runs == 0 || t.err != nil || t.got.Status.Stopped() {
		return t
	}
	again := x.execute(ctx, in, timeout, true)
	slices.Sort(again.counters)
	t.counters = slices.DeleteFunc(t.counters, func(c uint32) bool {
		_, found := slices.BinarySearch(again.counters, c)
		return !found
	})
	t.err, t.steady = again.err, reflect.DeepEqual(t.got, again.got)
	if t.got.Stdout != again.got.Stdout {
		t.got.Stdout = "noise"
	}
	return t
}

// pipeline runs the inputs that next gives until it gives nil, and hands each
// trial to handle. The window between them has a fixed size, so what next sees
// does not depend on timing or on the number of workers.
func (x *explorer) pipeline(ctx context.Context, next func() *input, handle func(*trial)) error {
	const window = 48
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var queue []*trial
	for more := true; more || len(queue) > 0; {
		for more && len(queue) < window {
			in := next()
			more = in != nil
			if more {
				t, timeout := &trial{done: make(chan struct{})}, x.timeout
				queue = append(queue, t)
				go func(done chan struct{}) {
					defer close(done)
					r := x.try(ctx, in, timeout)
					t.in, t.got, t.counters, t.steady, t.took, t.err = r.in, r.got, r.counters, r.steady, r.took, r.err
				}(t.done)
			}
		}
		if len(queue) == 0 {
			break
		}
		t := queue[0]
		queue = queue[1:]
		<-t.done
		if t.err != nil {
			return t.err
		}
		x.runs++
		handle(t)
		if x.Runs == 0 && x.runs > 20 && time.Since(x.start) > x.Budget+HangLimit {
			break // what waits in the window may all hang
		}
	}
	return nil
}

// isNew reports whether an input is worth a run, and notes that it gets one.
func (x *explorer) isNew(in *input) bool {
	if !in.portable() {
		return false
	}
	id := in.probe(x.Name).ID()
	defer func() { x.tried[id] = true }()
	return !x.tried[id]
}

// runAll runs the new ones among inputs, for at most the given share of what is
// left of the allowance, so that no stage starves the next.
func (x *explorer) runAll(ctx context.Context, stage string, share float64, inputs []*input, each func(*trial, *entry)) error {
	until := 1 - (1-share)*(1-x.spent())
	return x.pipeline(ctx, func() *input {
		for len(inputs) > 0 && x.spent() < until {
			in := inputs[0]
			inputs = inputs[1:]
			if x.isNew(in) {
				return in
			}
		}
		return nil
	}, func(t *trial) {
		x.report(stage)
		if e, _ := x.observe(t); each != nil {
			each(t, e)
		}
	})
}

// features returns what a trial shows. To execute a line is not yet to test it, so
// code that few runs reach also counts once for a run that works, and a few more
// times for outputs that differ.
func (x *explorer) features(t *trial) []feature {
	const rare, outputs = 16, 4
	features := x.behaviour(t.in, &t.got, x.Guide == nil)
	kind := feature(crc32.ChecksumIEEE([]byte(t.got.Stdout))%outputs) << 28
	for _, c := range t.counters {
		features = append(features, feature(c))
		if t.got.Stdout != "" && t.steady && x.hits[c] < x.runs/rare {
			features = append(features, feature(exposes)<<32|feature(c), feature(combines)<<32|(kind^feature(c)))
		}
	}
	slices.Sort(features)
	return slices.Compact(features)
}

// observe learns from a trial. It returns its entry if it was kept, and how much
// it was worth.
func (x *explorer) observe(t *trial) (*entry, float64) {
	const mostOutput = 20 << 10
	if t.got.Status == probe.TimedOut && len(x.hangs) < 200 {
		x.hangs = append(x.hangs, t.in)
	}
	if t.in.phrase != (phrase{}) && t.steady && !t.got.Status.Stopped() {
		x.hear(t.in.phrase, message(t.in, string(t.got.Stderr)))
		x.learnReply(t.in, &t.got) // a list of all functions may be too long to keep
	}
	if t.got.Status.Stopped() || len(t.got.Stdout)+len(t.got.Stderr) > mostOutput && t.in.pattern != "help" {
		return nil, 0
	}
	e, fresh := x.add(t.in, &t.got, x.features(t), x.lead)
	for _, c := range t.counters {
		x.hits[c]++
	}
	if e == nil || fresh == [ranks]int{} {
		return e, 0
	}
	x.printed[t.got.Stdout]++
	if t.steady && t.in.pattern != "help" {
		x.learnReply(t.in, &t.got)
	}
	if e.ok && (fresh[x.lead] > 0 || x.lead == answers) {
		x.learnSuccess(t.in)
		x.learnOutput(t)
	}
	switch {
	case fresh[x.lead] > 0:
		return e, 1 + min(float64(fresh[x.lead]), 10)/5
	case x.lead == answers, e.ok && fresh[answers] > 0:
		return e, 0.15
	}
	return e, 0.01
}

// learnOutput keeps what the program wrote as a sample, named by any format
// that the call asked for.
func (x *explorer) learnOutput(t *trial) {
	if !t.steady || t.got.Status != probe.Exit(0) {
		return
	}
	name := "output"
	for _, u := range x.uses(t.in) {
		if _, value, _ := strings.Cut(strings.Join(t.in.args[u.from:u.to], "="), "="); slices.Contains(u.flag.Values, value) {
			name = "a." + value
		}
	}
	samples := []Sample{{name, t.got.Stdout.Expand(nil)}}
	for _, f := range t.got.Changes {
		samples = append(samples, Sample{f.Path[strings.LastIndex(f.Path, "/")+1:], f.Data.Expand(nil)})
	}
	for _, s := range samples {
		if len(s.Data) > 4 && len(s.Data) < maxDataBytes && (len(x.uses(t.in)) > 0 || len(t.got.Changes) > 0 || len(x.outputs) < 20) {
			x.outputs = append(x.outputs, s)
		}
	}
}
