package coverage

import (
	"iter"
	"math/bits"
)

// A Set is a set of small numbers. The zero value is empty.
type Set []uint64

// Add puts i in the set.
func (s *Set) Add(i int) {
	s.grow(i/64 + 1)
	(*s)[i/64] |= 1 << (i % 64)
}

func (s *Set) grow(words int) {
	if words > len(*s) {
		*s = append(*s, make(Set, words-len(*s))...)
	}
}

// Has reports whether i is in the set.
func (s Set) Has(i int) bool { return i/64 < len(s) && s[i/64]&(1<<(i%64)) != 0 }

// Merge adds the members of t.
func (s *Set) Merge(t Set) {
	s.grow(len(t))
	for i, word := range t {
		(*s)[i] |= word
	}
}

// Len returns the number of members.
func (s Set) Len() int { return s.Without(nil) }

// Without returns the number of members that are not in t.
func (s Set) Without(t Set) int {
	n := 0
	for i, word := range s {
		if i < len(t) {
			word &^= t[i]
		}
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the members in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
