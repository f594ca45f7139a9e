package explore

import (
	"cmp"
	"math"
	"slices"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
)

// ranked returns the entries that the evidence lacks, in the order in which to keep them.
//
// In a guided search there is seldom time to verify all, and a later entry often passes all
// the edges that several earlier ones were kept for. So each next entry is the one that adds
// the most to those before it.
func (x *explorer) ranked() (order []*corpus.Entry) {
	entries := x.corpus.Unstored()
	if !x.Guided {
		return entries
	}
	var passed, shown, relations corpus.Keys // shown: passed by a call that prints something
	gain := func(e *corpus.Entry, take bool) float64 {
		count := func(set *corpus.Keys, key uint64, n *float64) {
			if !set.Has(key) {
				if *n++; take {
					set.Add(key)
				}
			}
		}
		var edges, exposed, related float64
		for _, c := range e.Code {
			if c.IsComparison() {
				count(&relations, uint64(c), &related)
			} else if count(&passed, uint64(c.Place()), &edges); e.Printed {
				count(&shown, uint64(c.Place()), &exposed)
			}
		}
		inside := 2*newCode.Weight*math.Sqrt(edges) + codeExposed.Weight*math.Sqrt(exposed) + newRelation.Weight*math.Sqrt(related)
		return inside + e.Outside
	}
	for _, e := range x.corpus.Entries {
		if e.Stored {
			gain(e, true)
		}
	}
	// A gain can only fall, so an old one is a bound, and only the best needs computing again.
	type rated struct {
		*corpus.Entry
		gain float64
	}
	byGain := func(a, b rated) int { return cmp.Compare(a.gain, b.gain) }
	var queue []rated
	for _, e := range slices.Backward(entries) {
		queue = append(queue, rated{e, gain(e, false)})
	}
	slices.SortStableFunc(queue, byGain)
	for len(queue) > 0 {
		best := queue[len(queue)-1]
		queue, best.gain = queue[:len(queue)-1], gain(best.Entry, false)
		if len(queue) == 0 || best.gain >= queue[len(queue)-1].gain {
			gain(best.Entry, true)
			order = append(order, best.Entry)
		} else {
			at, _ := slices.BinarySearchFunc(queue, best, byGain)
			queue = slices.Insert(queue, at, best)
		}
	}
	return order
}
