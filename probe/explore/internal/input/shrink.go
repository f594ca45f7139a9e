package input

import (
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// A Shrinker makes an input smaller, for as long as it still shows what it is kept for.
type Shrinker struct {
	Best  *Input
	Runs  int // the calls of Still that are left
	Still func(*Input) bool
}

// Try keeps a change if it makes the input smaller and the result still holds.
func (s *Shrinker) Try(change func(*Input)) bool {
	in := s.Best.Clone()
	change(in)
	if s.Runs <= 0 || in.Size() >= s.Best.Size() {
		return false
	}
	s.Runs--
	if in.Edit = s.Best.Edit; !s.Still(in) {
		return false
	}
	s.Best = in
	return true
}

// Everything tries all ways to shrink, the largest cuts first.
func (s *Shrinker) Everything() {
	for _, part := range s.Best.Parts() {
		s.Try(part.Remove)
	}
	s.Files()
	s.Lines()
	s.Terms()
}

// halve drops ever smaller runs of items. set rebuilds an input from those that are kept.
func halve[T any](s *Shrinker, items []T, set func(*Input, []T)) {
	for size := (len(items) + 1) / 2; size > 0 && s.Runs > 0; size = min(size/2, (len(items)+1)/2) {
		for from := 0; from < len(items) && len(items) > 1 && s.Runs > 0; {
			fewer := slices.Delete(slices.Clone(items), from, min(from+size, len(items)))
			if s.Try(func(in *Input) { set(in, fewer) }) {
				items = fewer
			} else {
				from += size
			}
		}
	}
}

// Files drops files from the last step's folders.
func (s *Shrinker) Files() {
	if all := s.Best.Last().Files; len(all) > 2 {
		halve(s, all, func(in *Input, kept []File) { in.Last().Files = kept })
	}
}

// Lines drops lines from each text.
func (s *Shrinker) Lines() {
	for i, t := range s.Best.Texts() {
		halve(s, text.Lines(t.Text), func(in *Input, kept []string) { write(in, i, strings.Join(kept, "")) })
	}
}

// Terms replaces each text by one of its terms, or one of those by the plainest.
func (s *Shrinker) Terms() {
	for i := range s.Best.Texts() {
		for progress := true; progress && s.Runs > 0 && i < len(s.Best.Texts()); {
			whole := s.Best.Texts()[i].Text
			spans := text.Terms(whole[:min(len(whole), MaxDataBytes)])
			slices.SortStableFunc(spans, func(a, b text.Span) int { return (b.To - b.From) - (a.To - a.From) })
			progress = slices.ContainsFunc(spans, func(t text.Span) bool {
				return slices.ContainsFunc([]string{t.In(whole), t.Replace(whole, "1")}, func(smaller string) bool {
					return s.Runs > 0 && len(smaller)+1 < len(whole) && s.Try(func(in *Input) { write(in, i, smaller) })
				})
			})
		}
	}
}

// write replaces the ith text. A value that has become the name of a file is no longer one.
func write(in *Input, i int, s string) {
	if texts := in.Texts(); i < len(texts) {
		texts[i].Write(s)
	}
}

// Words drops two arguments at a time, for an input whose flags are not told from their values.
func (s *Shrinker) Words() {
	for _, i := range slices.Backward(s.Best.Last().Of(Flag)) {
		if i+1 < len(s.Best.Last().Args) {
			s.Try(func(in *Input) { in.Last().Args = slices.Delete(in.Last().Args, i, i+2) })
		}
	}
}
