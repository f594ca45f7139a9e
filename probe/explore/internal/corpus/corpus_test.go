package corpus

import (
	"math/rand/v2"
	"testing"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
)

func TestWorth(t *testing.T) {
	var c Corpus
	family, r := &Family{Weight: 10, Half: 1}, &Result{Summary: Summary{Digest: 1}}
	a, b := []Signal{family.Signal("a")}, []Signal{family.Signal("b")}
	first := c.Worth(r, a)
	c.Add(&Entry{Input: input.New(), Result: r}, a)
	other := &Result{Summary: Summary{Digest: 2}}
	switch {
	case first != 10:
		t.Errorf("the first signal is worth %v", first)
	case c.Worth(other, a) != 0:
		t.Error("a known signal is worth something")
	case c.Worth(other, b) != 5:
		t.Errorf("the second signal is worth %v", c.Worth(other, b))
	case c.Worth(r, b) >= 5:
		t.Error("a known outcome is worth as much as a new one")
	case c.Worth(&Result{Cost: 100}, b) != 0.5:
		t.Error("a slow run is not worth less")
	}
}

func TestParentsAndOrder(t *testing.T) {
	var c Corpus
	help := &Entry{Input: input.New(), Result: &Result{}, Worth: 9, NoMutate: true}
	works := &Entry{Input: input.New(), Result: &Result{Summary: Summary{Worked: true}}, Worth: 1}
	stored := &Entry{Input: input.New(), Result: &Result{}, Worth: 5, NoMutate: true, Stored: true}
	for _, e := range []*Entry{works, stored, help} {
		c.Add(e, nil)
	}
	if got := c.Unstored(); len(got) != 2 || got[0] != help || c.ChooseParent(rand.New(rand.NewPCG(1, 1))) != works {
		t.Errorf("unstored: %v", got)
	}
}
