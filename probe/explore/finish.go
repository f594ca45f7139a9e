package explore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/usage"
)

// contrast keeps, for each flag, a small call with it and the same call without,
// where both work and differ. SPEC.md shows a flag's effect by such a pair.
func (x *explorer) contrast(ctx context.Context) error {
	const tries = 5
	type pair struct {
		flag   *usage.Flag
		inputs [2]*input
	}
	entries := slices.Clone(x.entries)
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(contrastCost(x, a), contrastCost(x, b)) })
	rounds, count := make([][]pair, tries), map[*usage.Flag]int{}
	for _, e := range entries {
		for _, u := range x.uses(e.in) {
			if e.ok && count[u.flag] < tries && e.in.stdout == "" {
				without := e.in.clone()
				without.args = slices.Delete(without.args, u.from, u.to)
				rounds[count[u.flag]] = append(rounds[count[u.flag]], pair{u.flag, [2]*input{e.in, without}})
				count[u.flag]++
			}
		}
	}
	shown := map[*usage.Flag]bool{}
	for _, round := range rounds {
		round = slices.DeleteFunc(round, func(p pair) bool { return shown[p.flag] })
		var trials []*trial
		next := 0
		err := x.pipeline(ctx, func() *input {
			if next++; next > 2*len(round) || x.stopped() || x.Runs == 0 && time.Since(x.start) > x.Budget*9/10 {
				return nil
			}
			return round[(next-1)/2].inputs[(next-1)%2]
		}, func(t *trial) { trials = append(trials, t) })
		if err != nil {
			return err
		}
		for i := 0; i+1 < len(trials); i += 2 {
			with, without := trials[i], trials[i+1]
			if with.got.Status.Stopped() || without.got.Status.Stopped() || !with.steady || !without.steady ||
				with.got.Stdout == without.got.Stdout && with.got.Status == without.got.Status && slices.Equal(with.got.Changes, without.got.Changes) {
				continue
			}
			shown[round[i/2].flag] = true
			for _, t := range trials[i : i+2] {
				x.entries = append(x.entries, &entry{in: t.in, features: x.features(t), pinned: true})
			}
		}
	}
	return nil
}

// contrastCost prefers small calls that have some data and no other flag.
func contrastCost(x *explorer, e *entry) int {
	cost := e.size + 200*len(x.uses(e.in)) + 100*len(e.in.env)
	if !slices.ContainsFunc(e.in.dataSlots(), func(s slot) bool { return len(s.text) > 12 }) {
		cost += 150
	}
	return cost
}

// finish chooses the suite, and shrinks as much of it as there is time for.
func (x *explorer) finish(ctx context.Context) (*Result, error) {
	perRun, room := x.perRun(), x.Room
	deadline := time.Now().Add(24 * time.Hour)
	kept := x.suite(room)
	if x.Runs == 0 {
		// What executes new code is kept whatever it costs.
		left := x.Budget - time.Since(x.start)
		affordable := int(left * 9 / 10 / max(1, perRun*time.Duration(x.KeepRuns)))
		for len(kept) > max(affordable, 50) && (x.Guide == nil || kept[len(kept)-1].holds[covers] == 0) {
			kept = kept[:len(kept)-1]
		}
		deadline = time.Now().Add(max(left-perRun*time.Duration(x.KeepRuns*len(kept)), x.Budget/20))
	}
	hangs := x.smallestHangs()
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(2 * x.Pool.Workers())
	for i, in := range hangs {
		group.Go(func() error {
			t := x.execute(groupCtx, in, HangLimit, 0)
			if t.got.Status != probe.TimedOut {
				hangs[i] = nil
			}
			return t.err
		})
	}
	largest := slices.Clone(kept)
	slices.SortStableFunc(largest, func(a, b keeper) int { return cmp.Compare(b.size, a.size) })
	for _, k := range largest {
		if k.pinned || x.Guide == nil && k.holds[covers] > 0 || k.size < 48 || time.Now().After(deadline) || x.stopped() {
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
	result := &Result{Runs: x.runs}
	for _, k := range kept {
		result.Probes = append(result.Probes, Found{Probe: k.in.probe(x.Name), Pattern: k.in.pattern, Crash: k.crashed})
	}
	for _, in := range slices.DeleteFunc(hangs, func(in *input) bool { return in == nil }) {
		p := in.probe(x.Name)
		p.Quarantine, p.Steps[0].Want.Status = "timeout: it did not end within "+HangLimit.String(), probe.TimedOut
		result.Probes = append(result.Probes, Found{Probe: p, Pattern: in.pattern, Hang: true})
	}
	return result, nil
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
