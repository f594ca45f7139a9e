package strength

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// toy prints its argument. Fault 0 shows on any, 1 only on "b", 2 on none, 3 is never
// reached, and 4 does not compile.
type toy struct{}

func printing(text probe.Text) *sandbox.Result {
	return &sandbox.Result{Outcomes: []probe.Outcome{{Status: probe.Exit(0), Stdout: text}}}
}

func (toy) Sound(_ context.Context, p *probe.Probe, _ time.Duration) (*sandbox.Result, []int, []int, error) {
	return printing(p.Steps[0].Args[0]), []int{0, 1, 2, 4}, []int{0, 1, 2, 4}, nil
}

func (toy) Prepare(_ context.Context, i int) (bool, error) { return i != 4, nil }

func (toy) With(_ context.Context, i int, p *probe.Probe, _ time.Duration) (*sandbox.Result, error) {
	arg := p.Steps[0].Args[0]
	if i == 0 || i == 1 && arg == "b" {
		arg += probe.Text(strconv.Itoa(i))
	}
	return printing(arg), nil
}

func TestJudge(t *testing.T) {
	pool, err := sandbox.Open(sandbox.Options{Isolation: sandbox.None})
	if err != nil {
		t.Skip(err)
	}
	defer pool.Close()
	call := func(arg, want probe.Text) *probe.Probe {
		return (&probe.Probe{Steps: []probe.Step{{Call: probe.Call{Args: []probe.Text{arg}}}}}).WithOutcomes(printing(want).Outcomes)
	}
	j := NewJudge(toy{}, 5, pool)
	judge := func(why string, second bool, oracles ...*probe.Probe) {
		if err := j.Add(t.Context(), oracles); err != nil {
			t.Fatal(err)
		}
		got, err := j.Judge(t.Context(), 1, 5)
		slices.SortFunc(got, func(a, b Fate) int { return a.Fault - b.Fault })
		if diff := cmp.Diff([]Fate{{0, true, true}, {1, true, second}, {2, true, false}, {3, false, false}}, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", why, err, diff)
		}
	}
	judge("an oracle that fails anyway catches nothing", false, call("a", "a"), call("b", "wrong"))
	judge("a later oracle is tried on the survivors", true, call("b", "b"))
	if j.Failing != 1 {
		t.Errorf("%d oracles are counted as failing", j.Failing)
	}
}
