package explore

import (
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/usage"
)

// notes are what the explorer remembers besides its model and its corpus.
type notes struct {
	summaries      map[uint64]corpus.Summary // of every run, by its input's key
	recent         map[uint64]*corpus.Result // of the last runs
	tried          map[uint64]bool           // the inputs that were considered
	kept           map[uint64]*corpus.Entry
	hits           []uint32             // by place inside the program: the runs that came there
	offered        map[offer]int        // how often each operand was put into an input
	wordings       map[string]*text.Set // by their first words
	slow           []*input.Input       // that did not end in time
	byPlace        map[input.Place][]*corpus.Entry
	exemplars      map[*usage.Flag][]*corpus.Entry // calls in which the flag has an effect
	paired         map[[2]*usage.Flag]int          // how often the second was added to the first
	crossed        map[string]int                  // calls that were, by their flags
	deferred       map[input.Place][]func()        // until some text is accepted there
	done           map[any]bool                    // things that are to be done once
	bestBase       map[input.Place]*corpus.Entry
	piles          map[pileKey]*pile
	joined         int // piles
	roundTrips     []roundTrip
	removals       map[removal]*record
	readsVariables bool            // that its texts name
	focus          []*corpus.Entry // see [Options.Focus]
	pairs          []*corpus.Entry // that work on two inputs, and do not just print one after the other
	singles        int             // entries with two inputs that are not among those
	largeRuns      int
	largeCost      float64
	readBacks      int // outputs that were given back to the program
	wordSweep
}

func newNotes() notes {
	return notes{
		summaries: map[uint64]corpus.Summary{}, tried: map[uint64]bool{}, kept: map[uint64]*corpus.Entry{}, offered: map[offer]int{},
		wordings: map[string]*text.Set{}, byPlace: map[input.Place][]*corpus.Entry{}, done: map[any]bool{},
		bestBase: map[input.Place]*corpus.Entry{}, piles: map[pileKey]*pile{}, removals: map[removal]*record{},
		paired: map[[2]*usage.Flag]int{}, crossed: map[string]int{},
		recent: map[uint64]*corpus.Result{}, exemplars: map[*usage.Flag][]*corpus.Entry{}, deferred: map[input.Place][]func(){},
		wordSweep: wordSweep{next: map[[2]int]int{}, replies: map[string]int{}},
	}
}

// first is true the first time that it is asked about the given facts.
func (x *explorer) first(facts ...any) bool {
	var key [4]any
	copy(key[:], facts)
	was := x.done[key]
	x.done[key] = true
	return !was
}
