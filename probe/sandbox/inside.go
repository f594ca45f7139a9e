package sandbox

import "github.com/specfirst/specfirst/probe"

// Inside asks to see inside a search build: a program that is linked with one of the runtimes
// of package coverage/search. It reports through memory that it shares with the worker, so a
// crash loses nothing.
type Inside struct {
	// Fork has the worker start the program once, and fork it for each call. That is much
	// quicker, but does not suit every program; a [Forker] finds out.
	Fork bool
	// Compare asks for [Result.Compared].
	Compare bool
	// Fault is the number of the seeded fault to switch on, or zero.
	Fault int
	// Enough, if not zero, leaves out each signal that the worker has reported so many times.
	// Most of what a run does, every run does.
	Enough uint16
}

// A Signal is one thing that a run did at one place in the program. At an edge between two
// pieces of code, its level is a rough count: 1, 2, 3, up to 7, 15, 31, 127, or more. At a
// comparison it is [Below], [Equal] or [Above].
type Signal uint32

// The levels at a comparison. Strings that differ count as Below.
const (
	Below = iota
	Equal
	Above
)

// The numbers of places, and so of signals.
const (
	edgePlaces       = 256 << 10
	comparisonPlaces = 32 << 10
	levelBits        = 3
	// Signals is more than any signal of one program. The multiples of it can tell programs apart.
	Signals = 2 * edgePlaces << levelBits
)

// EdgeSignal returns the signal for passing once the edge with the given number or hash.
func EdgeSignal(edge uint32) Signal { return Signal(edge % edgePlaces << levelBits) }

// Place returns the number of the signal's edge or comparison.
func (s Signal) Place() int { return int(s >> levelBits) }

// Level returns what happened there, from 0 to 7.
func (s Signal) Level() int { return int(s % (1 << levelBits)) }

// IsComparison reports whether the signal's place is a comparison.
func (s Signal) IsComparison() bool { return (s % Signals).Place() >= edgePlaces }

// A Comparison is two values that the program compared, and found to differ.
type Comparison struct {
	Equal Signal // that it would have given, had they been equal
	// Size is the width in bytes of two integers, which A and B hold with the lowest byte
	// first. It is zero for strings, of which they hold the start.
	Size     int
	A, B     string
	Constant bool // A is a constant of the program
}

// mostForkedArgs is how many arguments a forked call can have.
const mostForkedArgs = 64

// canFork reports whether each call of a probe can start from one process. That has read its
// environment and looked at its streams already, and has no tracer.
func canFork(p *probe.Probe) bool {
	for i := range p.Steps {
		c := &p.Steps[i].Call
		if len(c.Env)+len(c.Unset)+len(c.Extra) > 0 || c.Dir != "" || c.Terminal != (probe.Size{}) || len(c.Args) >= mostForkedArgs {
			return false
		}
	}
	return !p.Pinned()
}
