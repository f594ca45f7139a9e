package explore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/usage"
)

// A pair is a call with a flag, and the same call without it.
type pair struct {
	flag   *usage.Flag
	inputs [2]*input
}

// contrast keeps, for each flag, a small pair whose calls differ, and both work
// if that can be. SPEC.md shows a flag's effect by such a pair.
func (x *explorer) contrast(ctx context.Context) error {
	settled, best := map[*usage.Flag]bool{}, map[*usage.Flag][]*trial{}
	var order []*usage.Flag
	for _, round := range x.pairRounds() {
		round = slices.DeleteFunc(round, func(p pair) bool { return settled[p.flag] || !p.inputs[0].portable() })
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
			flag, with, without := round[i/2].flag, &trials[i].got, &trials[i+1].got
			if with.Status != probe.Exit(0) && with.Stderr != "" || with.Status.Stopped() || without.Status.Stopped() || !trials[i].steady ||
				with.Stdout == without.Stdout && with.Status == without.Status && slices.Equal(with.Changes, without.Changes) {
				continue
			}
			if settled[flag] = without.Status == probe.Exit(0); best[flag] == nil {
				order = append(order, flag)
			} else if !settled[flag] {
				continue
			}
			best[flag] = trials[i : i+2]
		}
	}
	for _, flag := range order {
		for _, t := range best[flag] {
			x.entries = append(x.entries, &entry{in: t.in, features: x.features(t), pinned: true})
		}
	}
	return nil
}

// pairRounds returns the pairs to try, at most one for each flag in a round: first
// the flag added to plain calls, and then taken from calls in which it worked.
func (x *explorer) pairRounds() [][]pair {
	const plainTries, foundTries = 4, 5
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
	for _, e := range entries {
		c, uses := x.commandOf(e.in.args), x.uses(e.in)
		if len(uses) == 0 && len(plain[c]) < plainTries && len(e.in.dataSlots()) > 0 && !slices.ContainsFunc(plain[c], func(in *input) bool { return slices.Equal(in.args, e.in.args) }) {
			plain[c] = append(plain[c], e.in)
		}
		for _, u := range uses {
			if found[u.flag] == foundTries {
				continue
			}
			without := e.in.clone()
			without.args = slices.Delete(without.args, u.from, u.to)
			rounds[plainTries+found[u.flag]] = append(rounds[plainTries+found[u.flag]], pair{u.flag, [2]*input{e.in, without}})
			if found[u.flag]++; spelling[u.flag] == nil && !slices.ContainsFunc(e.in.args[u.from:u.to], e.in.isPath) {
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
