package explore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/usage"
)

// A pair is a call with a flag, and the same call without it.
type pair struct {
	flag   *usage.Flag
	inputs [2]*input
}

func (x *explorer) mayContrast() bool {
	return !x.stopped() && (x.Runs > 0 || time.Since(x.start) < x.Budget*9/10)
}

// contrast keeps, for each flag, the most telling pair that it finds. SPEC.md
// shows a flag's effect by such a pair.
func (x *explorer) contrast(ctx context.Context) error {
	rating, best := map[*usage.Flag]int{}, map[*usage.Flag][]*trial{}
	var order []*usage.Flag
	for _, round := range x.pairRounds() {
		round = slices.DeleteFunc(round, func(p pair) bool { return rating[p.flag] == 3 || !p.inputs[0].portable() })
		var trials []*trial
		next := 0
		err := x.pipeline(ctx, func() *input {
			next++
			if next > 2*len(round) || !x.mayContrast() {
				return nil
			}
			return round[(next-1)/2].inputs[(next-1)%2]
		}, func(t *trial) { trials = append(trials, t) })
		if err != nil {
			return err
		}
		for i := 0; i+1 < len(trials); i += 2 {
			flag, r := round[i/2].flag, probe.Telling(&trials[i].got, &trials[i+1].got)
			if r > rating[flag] && trials[i].steady {
				if best[flag] == nil {
					order = append(order, flag)
				}
				rating[flag], best[flag] = r, trials[i:i+2]
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(x.Pool.Workers())
	for _, flag := range order {
		group.Go(func() error { return x.shrinkPair(ctx, best[flag]) })
	}
	err := group.Wait()
	for _, flag := range order {
		for _, t := range best[flag] {
			x.entries = append(x.entries, &entry{in: t.in, features: x.features(t), pinned: true})
		}
	}
	return err
}

// shrinkPair cuts the data of both calls, while they stay as telling.
func (x *explorer) shrinkPair(ctx context.Context, trials []*trial) error {
	if trials[0].in.size()+len(trials[0].got.Stdout) < 150 || !x.mayContrast() {
		return nil
	}
	args := [2][]string{trials[0].in.args, trials[1].in.args}
	_, err := shrink(trials[0].in, 24, func(in *input) (bool, error) {
		if !slices.Equal(in.args, args[0]) {
			return false, nil
		}
		other := in.clone()
		other.args = args[1]
		with, without := x.try(ctx, in, x.timeout), x.try(ctx, other, x.timeout)
		ok := with.steady && probe.Telling(&with.got, &without.got) >= probe.Telling(&trials[0].got, &trials[1].got)
		if ok {
			trials[0], trials[1] = with, without
		}
		return ok, cmp.Or(with.err, without.err)
	})
	return err
}

// pairRounds returns the pairs to try, at most one for each flag in a round: first
// the flag added to small plain calls, then to the richest, and then taken from
// calls in which it worked.
func (x *explorer) pairRounds() [][]pair {
	const smallTries, plainTries, foundTries = 2, 5, 5
	entries := slices.DeleteFunc(slices.Clone(x.entries), func(e *entry) bool { return !e.ok || e.in.stdout != "" })
	cost := map[*entry]int{}
	for _, e := range entries {
		cost[e] = e.size + 200*len(x.uses(e.in)) + 100*len(e.in.env)
		if !slices.ContainsFunc(e.in.dataSlots(), func(s slot) bool { return len(s.text) > 24 }) || e.in.parent != nil {
			cost[e] += 100 // a sample or an example reads better than a mutation of one
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(cost[a], cost[b]) })
	rounds := make([][]pair, plainTries+foundTries)
	plain, found, spelling := map[*command][]*input{}, map[*usage.Flag]int{}, map[*usage.Flag][]string{}
	addPlain := func(e *entry, most int) {
		c := x.commandOf(e.in.args)
		if len(x.uses(e.in)) == 0 && len(plain[c]) < most && len(e.in.dataSlots()) > 0 && e.in.parent == nil && !slices.Contains(plain[c], e.in) {
			plain[c] = append(plain[c], e.in)
		}
	}
	for _, e := range entries {
		addPlain(e, smallTries)
	}
	for _, e := range slices.SortedStableFunc(slices.Values(entries), func(a, b *entry) int { return len(b.features) - len(a.features) }) {
		if len(x.operands(e.in)) < 2 {
			addPlain(e, plainTries)
		}
	}
	// A call that was the first to execute some code may owe that to its flag.
	slices.SortStableFunc(entries, func(a, b *entry) int { return min(b.holds[covers], 1) - min(a.holds[covers], 1) })
	for _, e := range entries {
		uses := x.uses(e.in)
		for _, u := range uses {
			if found[u.flag] == foundTries {
				continue
			}
			without := e.in.clone()
			without.args = slices.Delete(without.args, u.from, u.to)
			rounds[plainTries+found[u.flag]] = append(rounds[plainTries+found[u.flag]], pair{u.flag, [2]*input{e.in, without}})
			found[u.flag]++
			if spelling[u.flag] == nil && !slices.ContainsFunc(e.in.args[u.from:u.to], e.in.isPath) {
				spelling[u.flag] = e.in.args[u.from:u.to]
			}
		}
	}
	for _, c := range x.commands {
		for _, f := range c.flags {
			for i, base := range plain[c] {
				if spelling[f] != nil && x.flags[f.Name()] == f {
					with := named(flagCombinations.name, base.clone())
					with.args = slices.Insert(with.args, len(c.path), spelling[f]...)
					rounds[i] = append(rounds[i], pair{f, [2]*input{with, base}})
				}
			}
		}
	}
	return rounds
}
