package explore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// finish chooses the suite, and shrinks as much of it as there is time for.
func (x *explorer) finish(ctx context.Context) ([]Found, error) {
	perRun, room := x.perRun(), x.Room
	deadline := time.Now().Add(24 * time.Hour)
	kept := x.suite(room)
	if x.Runs == 0 {
		// What executes new code is kept whatever it costs.
		left := x.Budget - time.Since(x.start)
		affordable := int((left + x.Budget/10) / max(1, perRun*time.Duration(x.KeepRuns)))
		isCode := func(f feature) bool { return f.rank() == covers }
		for len(kept) > max(affordable, 50) && (x.Guide == nil || !slices.ContainsFunc(kept[len(kept)-1].needs, isCode)) {
			kept = kept[:len(kept)-1]
		}
		deadline = time.Now().Add(max(left-perRun*time.Duration(x.KeepRuns*len(kept)), x.Budget/20))
	}
	hangs := x.smallestHangs()
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(2 * x.Pool.Workers())
	for i, in := range hangs {
		group.Go(func() error {
			// Counting slows a program down, so only the plain build can show a hang.
			result, err := x.Pool.Run(groupCtx, sandbox.Job{Probe: in.probe(x.Name), Program: x.Program, Timeout: HangLimit})
			if err != nil || result.Outcomes[0].Status != probe.TimedOut {
				hangs[i] = nil
			}
			return err
		})
	}
	largest := slices.Clone(kept)
	slices.SortStableFunc(largest, func(a, b *keeper) int { return cmp.Compare(b.size, a.size) })
	for _, k := range largest {
		if k.pinned || x.Guide == nil && k.holds[covers] > 0 || k.size < 48 && len(k.in.args) < 2 || time.Now().After(deadline) || x.stopped() {
			continue
		}
		x.report("shrinking")
		group.Go(func() (err error) {
			k.in, err = shrink(k.in, 6+k.size/40, func(in *input) (bool, error) {
				t := x.try(groupCtx, in, x.timeout)
				features := x.features(t)
				return !t.got.Status.Stopped() && !slices.ContainsFunc(k.needs, func(f feature) bool {
					_, found := slices.BinarySearch(features, f)
					return !found
				}), t.err
			})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var found []Found
	for _, k := range kept {
		found = append(found, Found{Probe: k.in.probe(x.Name), Pattern: k.in.pattern})
	}
	for _, in := range slices.DeleteFunc(hangs, func(in *input) bool { return in == nil }) {
		p := in.probe(x.Name)
		p.Quarantine, p.Steps[0].Want.Status = "timeout: it did not end within "+HangLimit.String(), probe.TimedOut
		found = slices.Insert(found, 0, Found{Probe: p, Pattern: in.pattern, Hang: true})
	}
	return found, nil
}

// smallestHangs returns the inputs that are worth the wait to confirm.
func (x *explorer) smallestHangs() []*input {
	slices.SortStableFunc(x.hangs, func(a, b *input) int { return cmp.Compare(a.size(), b.size()) })
	most := 2
	if x.Runs == 0 {
		most = min(4, int(x.Budget/(10*HangLimit))+1)
	}
	if x.stopped() {
		return nil
	}
	return x.hangs[:min(len(x.hangs), most)]
}
