package explore

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// code adds the signals from inside the program that are new. To execute a line is not yet to
// test it, so code that few runs reach also counts once for a run that prints, and a few more
// times for outputs that differ.
func (s *reading) code() {
	const rare, outputs = 16, 4
	if len(s.r.Code) == 0 {
		return
	}
	kind := uint64(crc32.ChecksumIEEE([]byte(s.r.Got.Stdout[:min(len(s.r.Got.Stdout), mostSignalBytes)])) % outputs)
	adder := func(f *corpus.Family) func(uint64) {
		seen := s.corpus.Seen(f)
		return func(key uint64) {
			if !seen.Has(key) {
				s.signals = append(s.signals, corpus.Signal{Family: f, Key: key})
			}
		}
	}
	edge, relation, count, exposed, varied := adder(newCode), adder(newRelation), adder(newCount), adder(codeExposed), adder(codeVaried)
	for _, c := range s.r.Code {
		place := uint64(c.Place())
		if c.IsComparison() {
			relation(uint64(c))
			continue
		}
		edge(place)
		count(uint64(c))
		if s.r.Printed && s.r.Steady && int(s.hits[place]) < s.runs/rare {
			exposed(place)
			varied(place*outputs + kind)
		}
	}
}

func (x *explorer) countHits(r *corpus.Result) {
	for _, c := range r.Code {
		if c.Place() >= len(x.hits) {
			x.hits = append(x.hits, make([]uint32, c.Place()+1-len(x.hits))...)
		}
		x.hits[c.Place()]++
	}
}

// newInside returns the edges and the relations of a run that no entry has.
func (x *explorer) newInside(r *corpus.Result) (news []sandbox.Signal) {
	edges, relations := x.corpus.Seen(newCode), x.corpus.Seen(newRelation)
	for _, c := range r.Code {
		if c.IsComparison() && !relations.Has(uint64(c)) || !c.IsComparison() && !edges.Has(uint64(c.Place())) {
			news = append(news, c)
		}
	}
	return news
}

// reachesAll reports whether a run has the signals, however often it passes each edge.
func reachesAll(r *corpus.Result, needed []sandbox.Signal) bool {
	if len(needed) == 0 {
		return true
	}
	identity := func(c sandbox.Signal) sandbox.Signal {
		if c.IsComparison() {
			return c
		}
		return c - sandbox.Signal(c.Level())
	}
	missing := map[sandbox.Signal]bool{}
	for _, c := range needed {
		missing[identity(c)] = true
	}
	for _, c := range r.Code {
		delete(missing, identity(c))
	}
	return len(missing) == 0
}

// An offer is a value that the program wanted at one comparison.
type offer struct {
	at     sandbox.Signal
	wanted string
}

func (x *explorer) planSubstitution(e *corpus.Entry) {
	if x.Comparer != nil {
		x.plan(inside, "compare", operator.Mutation, func(t *task) { t.substitute(e) })
	}
}

// substitute puts each operand that the program wanted in the place of the one that it got from
// an entry's input. That finds keywords, keys and magic numbers, as Redqueen does.
func (t *task) substitute(e *corpus.Entry) {
	const mostRuns, mostTries = 60, 3 // for an entry, and for an offer
	logged := e.Clone()
	logged.Edit.Compare = true
	r := t.run(logged)
	if !r.Ended {
		return
	}
	compared, runs := r.Run.Compared, 0
	r.Run.Compared = nil // the run is remembered, and this is large
	// The last comparisons are those at which the program turned the input down.
	for _, c := range slices.Backward(compared) {
		for _, swap := range swapsOf(c) {
			key, got, wanted := offer{c.Equal, swap[1]}, swap[0], swap[1]
			if c.Size > 0 && !c.Constant {
				key.wanted = ""
			}
			// A table of words is compared at one place, so one match there says nothing of the rest.
			if runs >= mostRuns || t.offered[key] >= mostTries || c.Size > 0 && t.corpus.Seen(newRelation).Has(uint64(c.Equal)) {
				continue
			}
			if plain := (offer{c.Equal, "operand"}); c.Constant && isLargeNumber(wanted) && t.offered[plain] == 0 {
				// No text of the entry may be where the program takes its number from.
				in := e.Clone()
				in.Last().Args = append(in.Last().Args, input.NewArg(input.Operand, wanted))
				t.offered[plain], runs = 1, runs+1
				t.try(in, e)
			}
			in := t.replaced(e, got, wanted)
			if in == nil && c.Constant {
				in = t.withNumber(e, wanted)
			}
			if in != nil {
				if t.offered[key]++; c.Size == 0 {
					t.offered[key]++ // a word is seldom in the input by chance
				}
				runs++
				if r := t.try(in, e); r.Worked && r.Digest != e.Digest && c.Size == 0 {
					t.model.Accepted.Add(wanted)
				}
			}
		}
	}
}

// swapsOf returns pairs of what the input may have, and what should stand there: as text, as a
// character, or as the bytes of an integer in either order.
func swapsOf(c sandbox.Comparison) (swaps [][2]string) {
	forms := func(operand string) []string { return []string{operand} }
	if c.Size > 0 {
		width := max(len(strings.TrimRight(c.A, "\x00")), len(strings.TrimRight(c.B, "\x00")), 1)
		forms = func(operand string) []string { return integerForms(operand, width) }
	}
	a, b := forms(c.A), forms(c.B)
	for i := range min(len(a), len(b)) {
		if a[i] == "" || b[i] == "" {
			continue
		}
		if swaps = append(swaps, [2]string{b[i], a[i]}); !c.Constant {
			swaps = append(swaps, [2]string{a[i], b[i]})
		}
	}
	return slices.Compact(swaps)
}

// integerForms returns the ways to write an integer, of whose bytes width matter. One that it
// does not have is empty.
func integerForms(bytes string, width int) []string {
	var padded [8]byte
	copy(padded[:], bytes)
	unused := 64 - 8*len(bytes)
	n := int64(binary.LittleEndian.Uint64(padded[:])) << unused >> unused
	character, reversed := "", slices.Clone(padded[:width])
	if n > 0 && n <= unicode.MaxRune {
		character = string(rune(n))
	}
	slices.Reverse(reversed)
	return []string{character, string(padded[:width]), string(reversed), strconv.FormatInt(n, 10)}
}

// replaced returns an entry's input with one appearance of got replaced, or nil if it has none.
func (x *explorer) replaced(e *corpus.Entry, got, wanted string) *input.Input {
	has := func(t input.Text) bool { return len(t.Text) <= input.MaxDataBytes && strings.Contains(t.Text, got) }
	if !slices.ContainsFunc(e.Texts(), has) {
		return x.withFlag(e, got, wanted)
	}
	in := e.Clone()
	given := text.Pick(x.model.Rand, slices.DeleteFunc(in.Texts(), func(t input.Text) bool { return !has(t) }))
	parts := strings.SplitAfter(given.Text, got)
	i := x.model.Rand.IntN(len(parts) - 1)
	parts[i] = strings.TrimSuffix(parts[i], got) + wanted
	given.Write(strings.Join(parts, ""))
	return in
}

// withFlag is replaced for a flag that the program compares with one which no help lists.
func (x *explorer) withFlag(e *corpus.Entry, got, wanted string) *input.Input {
	const shortest = 2
	for i, a := range e.Last().Args {
		dashes, isName := strings.CutSuffix(a.Text, got)
		if a.Kind == input.Flag && isName && len(got) >= shortest && strings.Trim(dashes, "-") == "" && x.model.Lookup(e.Last().Command(), dashes+wanted) == nil {
			in := e.Clone()
			in.Last().Args[i].Text, in.Last().Args[i].Flag = dashes+wanted, nil
			return in
		}
	}
	return nil
}

// withNumber is replaced for a number that the program wanted, where it had computed its own
// or had found none.
func (x *explorer) withNumber(e *corpus.Entry, wanted string) *input.Input {
	in := e.Clone()
	if len(in.Texts()) == 0 {
		x.model.AddOperand(in)
	}
	given := text.Pick(x.model.Rand, in.Texts())
	if !isLargeNumber(wanted) || len(given.Text) > input.MaxDataBytes {
		return nil
	}
	if numbers := text.Only(given.Text, text.Number); len(numbers) > 0 {
		wanted = text.Pick(x.model.Rand, numbers).Replace(given.Text, wanted)
	} else if given.Place.Role == input.AsData {
		return nil
	}
	given.Write(wanted)
	return in
}

// isLargeNumber leaves small numbers to the operators, which try them anyway.
func isLargeNumber(word string) bool {
	const small = 12
	n, err := strconv.ParseInt(word, 10, 64)
	return err == nil && max(n, -n) > small
}
