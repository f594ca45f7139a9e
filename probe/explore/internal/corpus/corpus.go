// Package corpus holds the inputs that have shown something new, and decides how much each
// is worth and which to change next.
package corpus

import (
	"cmp"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A Family is a kind of signal, such as "an error of a new wording".
type Family struct {
	// Weight is the worth of its first signal.
	Weight float64
	// Half is the number of its signals after which the next is worth half as much. So one
	// family without an end, such as the words of a program that prints hashes, cannot crowd
	// out the rest. Zero means never.
	Half float64
	// Dense says that its keys are small numbers. A run has thousands of such signals, so they
	// are kept in a table, which is quicker than a map.
	Dense bool
}

// A Signal is one thing that a run shows.
type Signal struct {
	Family *Family
	Key    uint64
}

var seed = maphash.MakeSeed()

// Signal returns the family's signal for the given facts.
func (f *Family) Signal(facts ...string) Signal {
	key := uint64(0)
	for _, fact := range facts {
		key = key*31 + maphash.String(seed, fact)
	}
	return Signal{f, key}
}

// A Summary is what the explorer remembers of every run.
type Summary struct {
	Digest  uint64 // of the last step's outcome
	Ended   bool   // by itself
	Worked  bool   // it did not fail with a message
	Printed bool   // something on stdout, even if it then failed
	Wording string // of its message, if any
}

// A Result is one run of an input.
type Result struct {
	Summary
	Got    *probe.Outcome   // of the last step
	Code   []sandbox.Signal // from inside the program
	Steady bool             // it is not known to vary
	Cost   float64          // its time, where a usual run is 1
	Run    *sandbox.Result
}

// An Entry is an input that is kept.
type Entry struct {
	*input.Input
	*Result
	// Outside is the part of Worth that its edges and relations do not account for.
	Outside  float64
	Worth    float64
	Pattern  string // of probing, by which it was made
	Stored   bool   // the evidence has it
	NoMutate bool   // changing it leads nowhere, as with a call for help
	Size     int

	Tried, Found int // changes of it, and those of them that were kept
}

// Raise gives an entry at least the given worth, whatever code it reaches.
func (e *Entry) Raise(worth float64) { e.Worth, e.Outside = max(e.Worth, worth), max(e.Outside, worth) }

// A Corpus is the entries, and the signals that they show. The zero value is empty.
type Corpus struct {
	Entries []*Entry
	Working []*Entry // those that worked and are not barren

	parents  []*Entry
	seen     map[Signal]bool
	dense    map[*Family]Keys // a bit for each key
	counts   map[*Family]int
	outcomes map[uint64]int // how many entries have each digest
}

// Has reports whether some entry shows a signal.
func (c *Corpus) Has(s Signal) bool {
	if s.Family.Dense {
		return c.Seen(s.Family).Has(s.Key)
	}
	return c.seen[s]
}

// Keys is a set of small numbers.
type Keys []uint64

// Has reports whether a key is in the set.
func (k Keys) Has(key uint64) bool { return key/64 < uint64(len(k)) && k[key/64]&(1<<(key%64)) != 0 }

// Add puts a key in the set.
func (k *Keys) Add(key uint64) {
	*k = append(*k, make(Keys, max(int(key/64)+1-len(*k), 0))...)
	(*k)[key/64] |= 1 << (key % 64)
}

// Seen returns the keys of a dense family that some entry shows.
func (c *Corpus) Seen(f *Family) Keys { return c.dense[f] }

func (c *Corpus) note(s Signal) {
	if !s.Family.Dense {
		c.seen[s] = true
		return
	}
	keys := c.dense[s.Family]
	keys.Add(s.Key)
	c.dense[s.Family] = keys
}

// Worth rates the signals that are new. Many of one family in one run mostly have one cause,
// and an outcome that many entries share tells little about any input. A slow run is worth less.
func (c *Corpus) Worth(r *Result, signals []Signal) (worth float64) {
	const sharedHalf = 4
	var families []*Family
	var counts []float64
	for _, s := range signals {
		if c.Has(s) {
			continue
		}
		i := slices.Index(families, s.Family)
		if i < 0 {
			i, families, counts = len(families), append(families, s.Family), append(counts, 0)
		}
		counts[i]++
	}
	for i, f := range families {
		w := f.Weight * math.Sqrt(counts[i])
		if f.Half > 0 {
			w /= (1 + float64(c.counts[f])/f.Half) * math.Sqrt(1+float64(c.outcomes[r.Digest])/sharedHalf)
		}
		worth += w
	}
	return worth / math.Sqrt(max(r.Cost, 1))
}

// Add keeps an entry, and notes its signals as seen.
func (c *Corpus) Add(e *Entry, signals []Signal) {
	if c.seen == nil {
		c.seen, c.counts, c.outcomes = map[Signal]bool{}, map[*Family]int{}, map[uint64]int{}
		c.dense = map[*Family]Keys{}
	}
	for _, s := range signals {
		if !c.Has(s) {
			c.note(s)
			c.counts[s.Family]++
		}
	}
	c.outcomes[e.Digest]++
	e.Size = e.Input.Size()
	c.Entries = append(c.Entries, e)
	if !e.NoMutate {
		c.parents = append(c.parents, e)
		if e.Worked {
			c.Working = append(c.Working, e)
		}
	}
}

// ChooseParent returns an entry to change, or nil if there is none: the most promising of a few.
// Small ones that work, are worth much and have led to others come first.
func (c *Corpus) ChooseParent(r *rand.Rand) (best *Entry) {
	const (
		drawn     = 4
		patience  = 6    // tries before an entry's own record counts
		halfSize  = 1500 // bytes at which an entry is half as good
		ifFailing = 0.25 // most changes of a call that fails give the same error
	)
	bestScore := -1.0
	for i := range drawn {
		e := text.Pick(r, c.parents)
		if i == 0 && len(c.Working) > 0 {
			e = text.Pick(r, c.Working)
		}
		if e == nil {
			return nil
		}
		score := float64(1+2*e.Found) / float64(patience+e.Tried) * math.Log(2+e.Worth) / (1 + float64(e.Size)/halfSize) / max(e.Cost, 1)
		if !e.Worked {
			score *= ifFailing
		}
		if score > bestScore {
			best, bestScore = e, score
		}
	}
	best.Tried++
	return best
}

// Unstored returns the entries that the evidence lacks, the most worthy first.
func (c *Corpus) Unstored() []*Entry {
	entries := slices.DeleteFunc(slices.Clone(c.Entries), func(e *Entry) bool { return e.Stored })
	slices.SortStableFunc(entries, func(a, b *Entry) int { return cmp.Compare(b.Worth, a.Worth) })
	return entries
}

// Accepted reports whether the program took the input far enough to work on it.
func (s Summary) Accepted() bool { return s.Worked || s.Ended && s.Printed }
