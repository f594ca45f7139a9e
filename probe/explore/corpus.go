package explore

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/specfirst/specfirst/probe"
)

// An entry is an input that was the first or the smallest to show a feature.
type entry struct {
	in       *input
	size     int
	features []feature
	ok       bool // it ended well, or at least wrote something
	stored   bool // it is in the evidence already
	pinned   bool // keep it, and as it is

	holds        [ranks]int // features for which it is the smallest
	tried, found int        // mutations of it, and those that were new
}

// A corpus is the entries, and for each feature the best one that shows it.
type corpus struct {
	entries []*entry
	best    map[feature]*entry
	stored  map[feature]bool // shown by a probe in the evidence
	live    []*entry         // those worth mutating
	working []*entry         // of those, the ones that are ok
}

// add offers a run to the corpus. It returns the entry if it was kept, and how
// many of its features of each rank are new.
func (c *corpus) add(in *input, got *probe.Outcome, features []feature, lead rank) (e *entry, fresh [ranks]int) {
	e = &entry{in: in, size: in.size() + len(got.Stdout)/16, features: features}
	e.ok = got.Status == probe.Exit(0) || got.Stdout != ""
	// A run that works says more than one that fails on the way.
	cost := func(e *entry) int {
		if e.ok {
			return e.size
		}
		return 2*e.size + 40
	}
	var wins []feature
	for _, f := range features {
		switch old := c.best[f]; {
		case old == nil:
			fresh[f.rank()]++
			wins = append(wins, f)
		case cost(e) < cost(old)*3/4:
			wins = append(wins, f)
		}
	}
	if len(wins) == 0 {
		return nil, fresh
	}
	for _, f := range wins {
		if old := c.best[f]; old != nil {
			old.holds[f.rank()]--
			if fresh == [ranks]int{} {
				e.tried = max(e.tried, old.tried/2)
			}
		}
		c.best[f] = e
		e.holds[f.rank()]++
	}
	c.entries = append(c.entries, e)
	if e.holds[covers] > 0 || e.holds[lead] > 0 || e.ok && (e.holds[answers] > 0 || lead == answers) {
		c.live = append(c.live, e)
		if e.ok {
			c.working = append(c.working, e)
		}
	}
	return e, fresh
}

// choose returns an entry to mutate: the most promising of a few.
func (c *corpus) choose(r *rand.Rand, lead rank) *entry {
	var best *entry
	bestScore := -1.0
	for range 4 {
		e := pick(r, c.live)
		score := float64(1+3*e.found) / float64(6+e.tried) / (1 + float64(e.size)/600)
		if e.ok {
			score *= 3
		}
		if e.holds[lead] == 0 {
			score /= 8
		}
		if score > bestScore {
			best, bestScore = e, score
		}
	}
	best.tried++
	return best
}

// A keeper is an entry of the final suite, with the features that it is there for.
type keeper struct {
	*entry
	needs []feature
}

// suite returns at most limit entries that show the most features that the
// evidence lacks, the higher ranks first.
func (c *corpus) suite(limit int) []*keeper {
	shown := maps.Clone(c.stored)
	var kept []*keeper
	keepers := map[*entry]*keeper{}
	// take makes e responsible for those of its features that are wanted.
	take := func(e *entry, wanted func(feature) bool) {
		if keepers[e] == nil {
			keepers[e] = &keeper{entry: e}
			kept = append(kept, keepers[e])
		}
		for _, f := range e.features {
			if !shown[f] && wanted(f) {
				shown[f], keepers[e].needs = true, append(keepers[e].needs, f)
			}
		}
	}
	for _, e := range c.entries {
		if e.pinned && !e.stored && len(kept) < limit {
			take(e, func(feature) bool { return true })
		}
	}
	for r := range ranks {
		// Each feature is shown by its smallest entry; those that hold the most go first.
		candidates := slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return e.holds[r] == 0 || e.stored })
		slices.SortStableFunc(candidates, func(a, b *entry) int { return cmp.Compare(b.holds[r], a.holds[r]) })
		for _, e := range candidates {
			adds := slices.ContainsFunc(e.features, func(f feature) bool { return f.rank() == r && !shown[f] && c.best[f] == e })
			if adds && (keepers[e] != nil || len(kept) < limit) {
				take(e, func(f feature) bool { return f.rank() == r && (r == covers || c.best[f] == e) })
			}
		}
	}
	return kept
}
