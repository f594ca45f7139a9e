package explore

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// hangCost is how many runs one that does not end is counted as.
const hangCost = 25

// measure runs an input. A search that must be repeatable runs it again at another date and
// on another disk, and keeps only what both runs show.
func (x *explorer) measure(ctx context.Context, in *input.Input, limit time.Duration) (*corpus.Result, error) {
	const slowerIfLarge = 10
	p := in.Probe(x.Name)
	if in.Size() > input.PipeBytes {
		limit = min(limit*slowerIfLarge, HangLimit)
	}
	runner := x.Runner
	if in.Edit.Compare {
		runner = x.Comparer
	}
	r, err := measureOnce(ctx, runner, p, limit)
	if x.Runs == 0 || in.Edit.Compare || err != nil || !r.Ended {
		return r, err
	}
	p = p.Clone()
	p.Pins.Disk = probe.Disks[1]
	for i := range p.Steps {
		p.Steps[i].Clock = time.Date(2040, 5, 6, 7, 8, 9+i, 0, time.UTC)
	}
	again, err := measureOnce(ctx, runner, p, limit)
	if err != nil {
		return nil, err
	}
	slices.Sort(again.Code)
	r.Code = slices.DeleteFunc(r.Code, func(c sandbox.Signal) bool { _, found := slices.BinarySearch(again.Code, c); return !found })
	if r.Steady = r.Digest == again.Digest; !r.Steady {
		r.Got = &probe.Outcome{Status: r.Got.Status, Stdout: "noise"}
		r.Digest = digest(r.Got)
	}
	return r, nil
}

func measureOnce(ctx context.Context, runner Runner, p *probe.Probe, limit time.Duration) (*corpus.Result, error) {
	run, err := runner.Run(ctx, p, limit)
	if err != nil {
		return nil, err
	}
	got := &run.Outcomes[len(run.Outcomes)-1]
	r := &corpus.Result{Got: got, Run: run, Steady: true}
	said, failed := got.Stderr, got.Status != probe.Exit(0)
	if n := len(got.Screens); n > 0 && failed {
		said = got.Screens[n-1]
	} else if said == "" && failed && message.LooksLikeError(string(got.Stdout)) {
		said = got.Stdout
	}
	r.Summary = corpus.Summary{
		Digest: digest(got), Ended: !got.Status.Stopped(), Wording: message.Wording(&p.Steps[len(run.Outcomes)-1].Call, said),
		Printed: got.Stdout != "" && said != got.Stdout,
	}
	r.Worked = r.Ended && (!failed || said == "" && !message.Crashed(got))
	r.Code = run.Signals
	return r, nil
}

// digest is the same for outcomes that are the same. It leaves out what is in hidden folders,
// where programs keep their own affairs, times and all.
func digest(got *probe.Outcome) uint64 {
	h := fnv.New64a()
	for _, t := range append([]probe.Text{probe.Text(got.Status), got.Stdout, got.Stderr, got.Merged}, got.Screens...) {
		_, _ = io.WriteString(h, string(t))
		_, _ = h.Write([]byte{0})
	}
	for _, f := range got.Changes {
		if hidden := hiddenFolder(f.Path); hidden != "" {
			f = probe.File{Path: hidden}
		}
		fmt.Fprint(h, f.Path, f.Kind, f.Mode, f.Modified, f.Accessed, f.Data)
	}
	return h.Sum64() + uint64(got.Unread)
}

// hiddenFolder returns the hidden folder that a path lies in, or "".
func hiddenFolder(path string) string {
	if i := strings.Index(path, "/."); i >= 0 {
		if n := strings.IndexByte(path[i+1:], '/'); n >= 0 {
			return path[:i+1+n]
		}
	}
	return ""
}

// notRun is the result for an input that cannot be used.
var notRun = &corpus.Result{Got: &probe.Outcome{Status: probe.NotStarted}}

// run runs an input, and keeps nothing but a summary.
func (t *task) run(in *input.Input) *corpus.Result {
	const mostSlow = 200
	if !in.Portable() {
		return notRun
	}
	r := t.execute(in)
	r.Cost = t.costOf(in, r)
	t.remember(in, r)
	t.account.Runs++
	t.account.cost += r.Cost
	t.charge(t.level, r.Cost)
	if r.Got.Status == probe.TimedOut && len(t.slow) < mostSlow {
		t.slow = append(t.slow, in)
	}
	t.countHits(r)
	return r
}

// costOf returns how many usual runs one is worth. A repeatable search may not look at the time.
func (x *explorer) costOf(in *input.Input, r *corpus.Result) float64 {
	const noise = 4 // how much slower than usual a run may be by chance
	switch {
	case r.Got.Status == probe.TimedOut:
		return hangCost
	case x.Runs > 0 || x.usual == 0:
		return float64(len(in.Steps) + (in.Size()+len(r.Got.Stdout))/input.PipeBytes)
	}
	return float64(len(in.Steps)+len(r.Got.Stdout)/input.PipeBytes) + max(float64(r.Run.Slowest)/float64(x.usual)-noise, 0)
}

// remember keeps the summary of a run, and for a while its whole result.
func (x *explorer) remember(in *input.Input, r *corpus.Result) {
	const mostRecent, largest = 4000, 16 << 10
	key := in.Key()
	if x.summaries[key] = r.Summary; len(x.recent) == mostRecent {
		clear(x.recent)
	}
	if len(r.Got.Stdout) < largest {
		x.recent[key] = r
	}
}

// peek is run for a caller that may need only the summary. If that is known, nothing is run,
// and the result may have nothing else.
func (t *task) peek(in *input.Input) *corpus.Result {
	key := in.Key()
	if r := t.recent[key]; r != nil {
		return r
	} else if s, known := t.summaries[key]; known {
		return &corpus.Result{Summary: s}
	}
	return t.run(in)
}

// try runs an input, and keeps it if it shows something new. The parent is the entry that it
// was made from, or nil. The result is as for peek.
func (t *task) try(in *input.Input, parent *corpus.Entry) *corpus.Result {
	key := in.Key()
	if t.tried[key] {
		return &corpus.Result{Summary: t.summaries[key]}
	}
	t.tried[key] = true
	r := t.recent[key]
	if r == nil {
		r = t.run(in)
	}
	if r.Ended {
		t.consider(in, r, parent)
	}
	return r
}
