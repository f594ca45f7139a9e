package text

import "math/rand/v2"

// Pick returns a random item, or the zero value if there is none.
func Pick[T any](r *rand.Rand, list []T) (none T) {
	if len(list) == 0 {
		return none
	}
	return list[r.IntN(len(list))]
}

// Weighted returns a random item, each in proportion to its weight.
func Weighted[T any](r *rand.Rand, list []T, weight func(T) float64) (chosen T) {
	total := 0.0
	for _, item := range list {
		w := weight(item)
		if total += w; w > 0 && r.Float64()*total < w {
			chosen = item
		}
	}
	return chosen
}

// mostItems bounds a Set, as a program may print any number of words.
const mostItems = 20000

// A Set is distinct strings, in the order in which they came. The zero value is empty.
type Set struct {
	List []string
	has  map[string]bool
}

// Add adds the items that are new.
func (s *Set) Add(items ...string) {
	for _, item := range items {
		if s.has == nil {
			s.has = map[string]bool{}
		}
		if !s.has[item] && len(s.List) < mostItems {
			s.has[item], s.List = true, append(s.List, item)
		}
	}
}

// Has reports whether the item is in the set.
func (s *Set) Has(item string) bool { return s.has[item] }
