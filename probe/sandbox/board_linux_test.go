package sandbox

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestBoardReportsEachSignalOnlyEnoughTimes(t *testing.T) {
	b, err := newBoard()
	if err != nil {
		t.Fatal(err)
	}
	b.prepare(&Job{Inside: &Inside{Enough: 1}, Program: Program{Command: []string{"a"}}})
	b.set(atEdgeCount, 10)
	b.mem[atEdges+9], b.mem[atRelations+2] = 20, 1<<Below|1<<Above
	got := b.takeSignals(1)
	if len(got) != 3 || got[0].Place() != 9 || got[0].Level() != 5 || got[0].IsComparison() || !got[2].IsComparison() || got[2].Level() != Above {
		t.Errorf("got %v", got)
	}
	b.mem[atEdges+9], b.mem[atEdges+3] = 21, 1
	if got := b.takeSignals(1); !slices.Equal(got, []Signal{EdgeSignal(3)}) {
		t.Errorf("the second time, got %v", got)
	}
}

// A program can write anything on its board.
func TestBoardBearsAnyContent(t *testing.T) {
	b, err := newBoard()
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		copy(b.mem, rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "words"))
		copy(b.mem[atLog:], rapid.SliceOfN(rapid.Byte(), 200, 200).Draw(t, "log"))
		for _, c := range b.comparisons() {
			if !c.Equal.IsComparison() || c.Equal >= Signals {
				t.Fatalf("%v is no signal of a comparison", c.Equal)
			}
		}
		if slices.ContainsFunc(b.takeSignals(0), func(s Signal) bool { return s >= Signals }) {
			t.Fatal("a signal is out of range")
		}
	})
}
