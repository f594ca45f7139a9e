package judge

import (
	"fmt"
	"strings"
)

// Limits on what is read.
const (
	maxSize    = 512 << 20 // bytes of a history, with those of its subagents
	maxScript  = 16 << 20  // bytes of a history that is not JSON
	maxCommand = 4 << 20   // bytes of a command, with its here-documents, or of a program
	maxSteps   = 500_000
)

// Limits on the syntax of shell text.
const (
	maxFrames    = 3000 // of the parser's own recursion
	maxTreeDepth = 2*maxStages + 10
	maxStages    = 10_000 // of a pipeline or an && chain, each of which is two levels of the tree
	maxNodes     = 4_000_000
)

// Limits on what is followed.
const (
	maxDepth       = 100       // of nested statements, shells and scripts
	maxPythonDepth = 200       // of brackets, as in Python itself
	maxLoopItems   = 64        // in a loop that mentions nothing of interest
	maxText        = 1 << 20   // of a computed word
	maxPath        = 1000      // of the current folder's name
	maxWords       = 16 << 20  // bytes of the words of one command
	maxHeld        = 512 << 20 // bytes of the files and variables that are remembered
	maxActs        = 1_000_000
	// A step has fuel for so many statements. At zero its loops are cut short, and
	// at leastFuel it is refused.
	fullFuel, leastFuel = 20_000, -200_000
)

// The work on a whole history is limited in proportion to its size, so that a script
// which is run again and again cannot make it quadratic. The unit is about the cost of
// handling one byte of text.
const (
	statementWork = 100
	baseWork      = 2_000_000 * statementWork
	workPerByte   = 32 * statementWork
)

var (
	errTooManySteps   = fmt.Errorf("%w: it has more than %d steps", ErrTooComplex, maxSteps)
	errCommandTooLong = fmt.Errorf("%w: a command is longer than %d MiB", ErrTooComplex, maxCommand>>20)
)

// A budget is what is left for a history. A world shares it with its copies.
type budget struct {
	work, held int64
}

func newBudget(h *History) *budget {
	b := &budget{work: baseWork, held: maxHeld}
	for _, s := range h.Steps {
		b.work += workPerByte * int64(1+len(s.Command)+len(s.Python)+len(s.Text))
	}
	return b
}

// spend takes work from the budget, and reports whether judging can go on.
func (w *world) spend(work int) bool {
	w.budget.work -= int64(work)
	return w.within(w.budget.work >= 0)
}

// hold accounts for a change in how much text is remembered.
func (w *world) hold(bytes int) {
	w.budget.held -= int64(bytes)
	w.within(w.budget.held >= 0)
}

// within refuses the history unless a limit is kept, and reports whether judging can go on.
func (w *world) within(limit bool) bool {
	if !limit && w.err == nil {
		w.err = ErrTooComplex
	}
	return w.err == nil
}

// size returns the bytes that words take up in memory.
func size(words []string) int {
	const header = 16
	n := header * len(words)
	for _, word := range words {
		n += len(word)
	}
	return n
}

// A printout gathers what commands print, until it is as long as a word may be.
type printout struct {
	first string // spares the copy, as most have one piece
	all   strings.Builder
}

func (p *printout) add(text string) {
	switch {
	case p.first == "":
		p.first = text
	case text != "" && len(p.String()) < maxText:
		if p.all.Len() == 0 {
			p.all.WriteString(p.first)
		}
		p.all.WriteString(text)
	}
}

func (p *printout) String() string {
	if p.all.Len() == 0 {
		return p.first
	}
	return p.all.String()
}
