package explore

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
)

// submissions are what has been handed to [Options.Keep], and what that took.
type submissions struct {
	submitted int
	took      time.Duration

	ratedAt int     // the size of the corpus when least was found
	least   float64 // the worth of the last entry that there is room for
}

// perProbe is the time that Keep takes for a probe. Until that is known it is a guess.
func (x *explorer) perProbe() time.Duration {
	const runsToVerify = 8
	if x.submitted == 0 {
		return runsToVerify * x.perRun()
	}
	return x.took / time.Duration(x.submitted)
}

// capacity returns how many more probes can be kept. Keeping gets at most about half of a budget,
// and less with a guide, which tells better which probes matter.
func (x *explorer) capacity() int {
	const blindShare, guidedShare = 0.5, 0.42
	room, share := cmp.Or(x.Limit, MaxSuite)-x.submitted, blindShare
	if x.Guided {
		share = guidedShare
	}
	if x.Runs == 0 && x.Keep != nil {
		room = min(room, int(share*float64(x.Budget)/float64(x.perProbe()+1)))
	}
	return max(room, 0)
}

// reserve returns the part of the budget that is held back for Keep.
func (x *explorer) reserve() time.Duration {
	if x.Keep == nil {
		return 0
	}
	return time.Duration(min(max(len(x.corpus.Entries)-x.submitted-len(x.Known), 0), x.capacity())) * x.perProbe()
}

// threshold returns the worth that an input must have to be kept.
func (x *explorer) threshold() float64 { return max(leastWorth, x.least) }

// updateThreshold raises it, once there are more entries than can be kept, to the worth of
// the last which would still get in.
func (x *explorer) updateThreshold() {
	const every = 100 // entries
	if n := len(x.corpus.Entries); n >= x.ratedAt+every {
		x.ratedAt, x.least = n, 0
		if entries, room := x.corpus.Unstored(), x.capacity(); room < len(entries) {
			x.least = min(entries[room].Worth, valueWorks.Weight/2)
			if x.Guided {
				x.least = min(entries[room].Worth, newRelation.Weight*3/4) // which any new relation still passes
			}
		}
	}
}

// submit gives entries to Keep.
func (x *explorer) submit(ctx context.Context, entries []*corpus.Entry, slow []Found) error {
	found := slow
	for _, e := range entries {
		e.Stored = true
		p := e.Probe(x.Name)
		if p.Private = privatePaths(e); e.Edit.Subject.Rule != "" {
			p.Note = e.Edit.Subject.String() + "\n"
		}
		found = append(found, Found{Probe: p, Pattern: e.Pattern, Run: e.Run})
	}
	start := time.Now()
	err := x.Keep(ctx, found)
	x.submitted, x.took, x.paused = x.submitted+len(entries), x.took+time.Since(start), x.paused+time.Since(start)
	return err
}

// privatePaths returns the hidden folders in which an entry's earlier steps leave their state.
// A port may keep that in a form of its own.
func privatePaths(e *corpus.Entry) (paths []string) {
	for _, got := range e.Run.Outcomes[:len(e.Run.Outcomes)-1] {
		for _, f := range got.Changes {
			hidden := hiddenFolder(f.Path)
			if name := f.Path[strings.LastIndexByte(f.Path, '/')+1:]; hidden == "" && strings.HasPrefix(name, ".") && strings.HasPrefix(f.Path, "home/") {
				hidden = f.Path
			}
			if hidden != "" && !slices.Contains(paths, hidden) && !strings.Contains(hidden, "{{") {
				paths = append(paths, hidden)
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// timeKeep hands over a few worthy entries, to learn how much time the rest will need.
func (x *explorer) timeKeep(ctx context.Context) error {
	const share, enough = 50, 64 // of the budget, and entries
	for size := 2 * runtime.GOMAXPROCS(0); x.took < x.Budget/share && x.submitted < enough && !x.stopped(); size *= 2 {
		entries := x.corpus.Unstored()
		entries = entries[:min(len(entries), x.capacity())]
		x.model.Rand.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		if len(entries) == 0 {
			break
		}
		if err := x.submit(ctx, entries[:min(size, len(entries))], nil); err != nil {
			return err
		}
	}
	return nil
}

// keepRest hands over the entries in order of worth, until the budget ends.
func (x *explorer) keepRest(ctx context.Context) error {
	const largestBatch, batchTime, grace = 200, 700 * time.Millisecond, 20 // a twentieth of the budget
	if x.Keep == nil {
		return nil
	}
	entries, slow := x.ranked(), x.slowest()
	entries = entries[:min(len(entries), max(cmp.Or(x.Limit, MaxSuite)-x.submitted, 0))]
	for done := 0; done < len(entries) || len(slow) > 0; slow = nil {
		size, batchCtx, cancel := largestBatch, ctx, func() {}
		if x.Runs == 0 && !x.stopped() {
			if x.left() == 0 && done > 0 {
				break
			}
			size = min(max(int(min(x.left(), batchTime)/(x.perProbe()+1)), 2*runtime.GOMAXPROCS(0)), size)
			if done > 0 {
				batchCtx, cancel = context.WithTimeout(ctx, x.left()+x.Budget/grace)
			}
		}
		x.report("verifying", x.submitted)
		err := x.submit(batchCtx, entries[min(done, len(entries)):min(done+size, len(entries))], slow)
		if cancel(); err != nil && (ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded)) {
			return err
		}
		done += size
	}
	return nil
}

// slowest returns the smallest inputs that did not end in time, as many as are worth the wait.
func (x *explorer) slowest() (found []Found) {
	const mostInBudget, budgetForEach = 4, 20 * HangLimit
	most := mostInBudget / 2
	if x.Runs == 0 {
		most = min(mostInBudget, int(x.Budget/budgetForEach)+1)
	}
	if x.stopped() || x.Runs == 0 && x.Budget < 2*HangLimit {
		return nil
	}
	slices.SortStableFunc(x.slow, func(a, b *input.Input) int { return a.Size() - b.Size() })
	for _, in := range x.slow {
		if len(found) < most && in.Last().Terminal.Cols == 0 { // there it may only wait for a key
			found = append(found, Found{Probe: in.Probe(x.Name), Pattern: samplePattern, Slow: true})
		}
	}
	return found
}
