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

// keeper is what has been handed to [Options.Keep], and what that took.
type keeper struct {
	handed int
	took   time.Duration

	ratedAt int     // the size of the corpus when least was found
	least   float64 // the worth of the last entry that there is room for
}

// perProbe is the time that Keep takes for a probe. Until that is known it is a guess.
func (x *explorer) perProbe() time.Duration {
	const runsToVerify = 8
	if x.handed == 0 {
		return runsToVerify * x.perRun()
	}
	return x.took / time.Duration(x.handed)
}

// room returns how many more probes can be kept. Keeping gets at most about half of a budget,
// and less with a guide, which tells better which probes matter.
func (x *explorer) room() int {
	room := cmp.Or(x.Limit, MaxSuite) - x.handed
	if share := map[bool]float64{true: 0.5, false: 0.35}[x.Guide == nil]; x.Runs == 0 && x.Keep != nil {
		room = min(room, int(share*float64(x.Budget)/float64(x.perProbe()+1)))
	}
	return max(room, 0)
}

// reserve returns the part of the budget that is held back for Keep.
func (x *explorer) reserve() time.Duration {
	if x.Keep == nil {
		return 0
	}
	return time.Duration(min(len(x.corpus.Entries)-x.handed-len(x.Known), x.room())) * x.perProbe()
}

// bar returns the worth that an input must have to be kept. Once there are more entries than
// room, it is that of the last which would still get in.
func (x *explorer) bar() float64 {
	const every = 100 // entries
	if n := len(x.corpus.Entries); n >= x.ratedAt+every {
		x.ratedAt, x.least = n, 0
		if entries, room := x.corpus.Unstored(), x.room(); room < len(entries) {
			x.least = min(entries[room].Worth, valueWorks.Weight/2)
		}
	}
	return max(leastWorth, x.least)
}

// hand gives entries to Keep.
func (x *explorer) hand(ctx context.Context, entries []*corpus.Entry, slow []Found) error {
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
	x.handed, x.took, x.paused = x.handed+len(entries), x.took+time.Since(start), x.paused+time.Since(start)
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
	for size := 2 * runtime.GOMAXPROCS(0); x.took < x.Budget/share && x.handed < enough && !x.stopped(); size *= 2 {
		entries := x.corpus.Unstored()
		entries = entries[:min(len(entries), x.room())]
		x.model.Rand.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		if len(entries) == 0 {
			break
		}
		if err := x.hand(ctx, entries[:min(size, len(entries))], nil); err != nil {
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
	entries, slow := x.corpus.Unstored(), x.slowest()
	entries = entries[:min(len(entries), max(cmp.Or(x.Limit, MaxSuite)-x.handed, 0))]
	for done := 0; done < len(entries); slow = nil {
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
		x.report("verifying", x.handed)
		err := x.hand(batchCtx, entries[done:min(done+size, len(entries))], slow)
		if cancel(); err != nil && (ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded)) {
			return err
		}
		done += size
	}
	return nil
}

// slowest returns the smallest inputs that did not end in time, as many as are worth the wait.
func (x *explorer) slowest() (found []Found) {
	most := 2
	if x.Runs == 0 {
		most = min(4, int(x.Budget/(10*HangLimit))+1)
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
