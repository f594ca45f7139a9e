package explore

import (
	"maps"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// Shrink returns a probe with as little input as it could find, in at most runs
// calls of still, for which still is true. The probe must be one of the explorer's.
func Shrink(p *probe.Probe, runs int, still func(*probe.Probe) (bool, error)) (*probe.Probe, error) {
	in, err := shrink(inputOf(p), runs, func(in *input) (bool, error) { return still(in.probe(p.Program)) })
	return in.probe(p.Program), err
}

// A shrinker tries smaller inputs, the largest cuts first.
type shrinker struct {
	best  *input
	runs  int
	still func(*input) (bool, error)
	err   error
}

func shrink(in *input, runs int, still func(*input) (bool, error)) (*input, error) {
	s := &shrinker{best: in, runs: runs, still: still}
	if len(in.files) > 2 {
		names := in.fileNames()
		s.cut(len(names), func(in *input, keep []int) {
			maps.DeleteFunc(in.files, func(name string, _ file) bool { return !slices.Contains(keep, slices.Index(names, name)) })
		})
	}
	s.cutLines()
	for _, name := range slices.Sorted(maps.Keys(in.env)) {
		s.try(func(in *input) { delete(in.env, name) })
	}
	for i := range slices.Backward(s.best.args) {
		if arg := s.best.args[i]; strings.HasPrefix(arg, "-") || i > 1 && s.runs > 20 {
			if !s.try(func(in *input) { in.args = slices.Delete(in.args, i, i+1) }) && i+2 < len(s.best.args) {
				s.try(func(in *input) { in.args = slices.Delete(in.args, i, i+2) })
			}
		}
	}
	s.try(func(in *input) { in.stdin = nil })
	s.try(func(in *input) { in.stdout = "" })
	for _, name := range s.best.fileNames() {
		s.try(func(in *input) { delete(in.files, name) })
	}
	s.cutTerms()
	return s.best, s.err
}

// try keeps a change if it makes the input smaller and the result still holds.
func (s *shrinker) try(change func(*input)) bool {
	in := s.best.clone()
	change(in)
	if s.runs <= 0 || s.err != nil || in.size() >= s.best.size() {
		return false
	}
	s.runs--
	ok, err := s.still(in)
	s.err = err
	if ok && err == nil {
		s.best = in
	}
	return ok && err == nil
}

// cut drops ever smaller runs of n items. set rebuilds an input from those kept.
func (s *shrinker) cut(n int, set func(in *input, keep []int)) {
	keep := make([]int, n)
	for i := range keep {
		keep[i] = i
	}
	for size := (n + 1) / 2; size > 0 && s.runs > 0; size = min(size/2, (len(keep)+1)/2) {
		for from := 0; from < len(keep) && len(keep) > 1; {
			fewer := slices.Delete(slices.Clone(keep), from, min(from+size, len(keep)))
			if s.try(func(in *input) { set(in, fewer) }) {
				keep = fewer
			} else {
				from += size
			}
		}
	}
}

func (s *shrinker) cutLines() {
	for i, original := range s.best.dataSlots() {
		parts := lines(original.text)
		s.cut(len(parts), func(in *input, keep []int) {
			var b strings.Builder
			for _, j := range keep {
				b.WriteString(parts[j])
			}
			in.dataSlots()[i].set(b.String())
		})
	}
}

// cutTerms replaces each text by one of its terms, or drops one.
func (s *shrinker) cutTerms() {
	slots := func(in *input) []slot {
		all := in.dataSlots()
		for i := range in.args {
			all = append(all, in.argSlot(i))
		}
		return all
	}
	for i := range slots(s.best) {
		for progress := true; progress && s.runs > 0; {
			text := slots(s.best)[i].text
			spans := terms(text)
			slices.SortStableFunc(spans, func(a, b span) int { return (b.to - b.from) - (a.to - a.from) })
			progress = slices.ContainsFunc(spans, func(t span) bool {
				return slices.ContainsFunc([]string{t.in(text), t.replace(text, "1")}, func(smaller string) bool {
					return len(smaller)+1 < len(text) && s.try(func(in *input) { slots(in)[i].set(smaller) })
				})
			})
		}
	}
}
