package oracle

import (
	"cmp"
	"context"
	"slices"

	"github.com/specfirst/specfirst/probe"
)

// mostReluctant bounds the reluctant extras of one probe. A call that needs more is
// one that prints the whole environment, which is not to be stored.
const mostReluctant = 8

// chooseExtras returns the draft with the extras that it cannot do without.
func (v Verifier) chooseExtras(ctx context.Context, d probe.Draft) (*probe.Probe, error) {
	if len(d.Extras) == 0 {
		return d.Probe, nil
	}
	var willing, all []int
	for i, extra := range d.Extras {
		if all = append(all, i); !extra.Reluctant {
			willing = append(willing, i)
		}
	}
	with := func(extras ...[]int) *probe.Probe {
		p := d.Clone()
		for _, i := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(extras...)))) {
			d.Extras[i].Apply(p)
		}
		return p
	}
	var err error
	varied := false
	// reach is the number of steps that are reproduced.
	reach := func(extras []int) int {
		if err != nil {
			return 0
		}
		var got settled
		got, err = v.settle(ctx, with(extras), study{quick: true})
		varied = varied || got.varied
		return cmp.Or(got.flaw, &flaw{step: len(d.Steps)}).step
	}
	var needed []int
	best := reach(nil)
	for _, offered := range slices.CompactFunc([][]int{willing, all}, slices.Equal) {
		if best == len(d.Steps) || len(offered) == 0 {
			continue
		}
		if far := reach(offered); far > best {
			fewest := fewest(offered, func(extras []int) bool { return reach(extras) >= far })
			if len(slices.DeleteFunc(slices.Clone(fewest), func(i int) bool { return !d.Extras[i].Reluctant })) <= mostReluctant {
				needed, best = fewest, far
			}
		}
	}
	if err != nil || !varied || len(willing) == 0 {
		return with(needed), err
	}
	// A mask may hide what an extra does, as that of the hour does for a time zone.
	alike, err := v.alike(ctx, with(needed, willing))
	if err != nil {
		return nil, err
	}
	more := fewest(willing, func(extras []int) (same bool) {
		if err == nil {
			same, err = alike(with(needed, extras))
		}
		return same || err != nil
	})
	return with(needed, more), err
}

// alike returns a test of whether another probe does as p does, with every pin.
func (v Verifier) alike(ctx context.Context, p *probe.Probe) (func(*probe.Probe) (bool, error), error) {
	p, _ = withoutOutcomes(p)
	s := v.newSampler(p)
	in := s.full
	in.Listing = probe.Listings[0]
	samples, err := s.repeat(ctx, in, false)
	if err != nil {
		return nil, err
	}
	l := newLearner(p, samples, study{})
	return func(q *probe.Probe) (bool, error) {
		if l.flaw != nil {
			return true, nil
		}
		s.probe, _ = withoutOutcomes(q)
		got, err := s.run(ctx, nil, in)
		// A file that an extra gives is changed where it was otherwise made.
		return err == nil && len(Compare(l.result(), got[0].outcomes, []probe.Relaxation{probe.IgnoreTimes, probe.IgnoreUnread})) == 0, err
	}, nil
}

// fewest returns a part of the items that is enough, and of which none can be spared.
// All of them together must be enough. It halves the list, so it asks seldom.
func fewest(items []int, enough func([]int) bool) []int {
	var search func(kept, rest []int, ask bool) []int
	search = func(kept, rest []int, ask bool) []int {
		if ask && enough(kept) {
			return nil
		}
		if len(rest) <= 1 {
			return rest
		}
		front, back := rest[:len(rest)/2], rest[len(rest)/2:]
		back = search(slices.Concat(kept, front), back, true)
		return slices.Concat(search(slices.Concat(kept, back), front, len(back) > 0), back)
	}
	return search(nil, items, true)
}
