package hunt

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
)

// verdict returns the candidate's failure if it has not done as the reference did, or else nil.
func (h *search) verdict(p *probe.Probe, reference, candidate []probe.Outcome) *oracle.Verdict {
	p = p.WithOutcomes(reference)
	differences := oracle.Compare(p, candidate, h.Candidate.Ignore)
	if len(differences) == 0 {
		return nil
	}
	return &oracle.Verdict{Probe: p, Got: candidate, Differences: differences}
}

// watch counts a fresh input, and pursues the difference that it seems to show, if any.
func (h *search) watch(ctx context.Context, p *probe.Probe, v *oracle.Verdict) {
	var err error
	if v != nil && h.isWorthPursuing(h.Flags.KindOf(v)) {
		v, err = h.pursue(ctx, p)
		h.note(v)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.result.Runs++
	if err != nil && ctx.Err() == nil {
		h.err = err
	}
	if h.err != nil || h.catches >= h.Enough {
		h.enough()
	}
}

func covers(kinds []gate.Kind, k gate.Kind) bool {
	return slices.ContainsFunc(kinds, func(known gate.Kind) bool { return known.Covers(k) })
}

func (h *search) isWorthPursuing(k gate.Kind) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if covers(h.Accepted, k) {
		h.result.Accepted++
		return false
	} else if covers(h.Known, k) || h.catches >= h.Enough {
		return false
	}
	h.tries[k.String()]++
	return h.tries[k.String()] <= triesOfCause || h.tries[k.String()]%retryEvery == 0
}

// note adds a confirmed difference, which may be nil, to the result.
func (h *search) note(v *oracle.Verdict) {
	if v == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	kind := h.Flags.KindOf(v)
	if covers(h.Accepted, kind) {
		h.result.Accepted++
		return
	}
	d := Difference{v, h.heldOut[v.ID] || h.hiddenAnswers[answer(v.Probe)]}
	if h.result.Differences = append(h.result.Differences, d); !d.HeldOut {
		h.catches++
		h.Known = append(h.Known, kind)
	}
}

// pursue returns the failure of the candidate on a small new oracle, or nil. With an error it
// may still return one: the time may be up, and the difference is confirmed all the same.
func (h *search) pursue(ctx context.Context, p *probe.Probe) (*oracle.Verdict, error) {
	whole, err := h.confirm(ctx, p)
	if whole == nil || whole.TimedOut() {
		return whole, err
	}
	smaller, err := h.smaller(ctx, whole)
	return cmp.Or(smaller, whole), err
}

// smaller returns a failure with the same symptom on a smaller input, or nil.
func (h *search) smaller(ctx context.Context, whole *oracle.Verdict) (*oracle.Verdict, error) {
	kind := h.Flags.KindOf(whole).String()
	small, err := explore.Shrink(whole.Probe, h.Flags, shrinkRuns, func(p *probe.Probe) (bool, error) {
		ours, err := h.plainReference().Run(ctx, p, explore.HangLimit)
		if err != nil || ended(ours).Status.Stopped() {
			return false, err
		}
		theirs, err := h.plainCandidate().Run(ctx, p, explore.HangLimit)
		if err != nil {
			return false, err
		}
		v := h.verdict(p, ours.Outcomes, theirs.Outcomes)
		return v != nil && h.Flags.KindOf(v).String() == kind, nil
	})
	// One that is stored is known to fail, or else a user has relaxed it.
	if err != nil || h.stored[small.ID()] && !h.heldOut[small.ID()] || small.ID() == whole.ID {
		return nil, err
	}
	return h.confirm(ctx, small)
}

// confirm returns the candidate's failure on p as an oracle, if the reference is steady
// on it. The verdict has the ID that p came with. The oracle goes into feedback, so it must not be one that
// later runs hold out: a variable that nothing reads gives it another ID.
func (h *search) confirm(ctx context.Context, p *probe.Probe) (*oracle.Verdict, error) {
	entry := probe.Entry{ID: p.ID()}
	for n := 1; gate.IsHeldOut(p.ID(), h.HoldOut); n++ {
		p = p.Clone()
		env := map[string]probe.Text{}
		maps.Copy(env, p.Steps[0].Env)
		env["HUNT"], p.Steps[0].Env = probe.Text(strconv.Itoa(n)), env
	}
	verified, err := h.Verifier.Verify(ctx, probe.Draft{Probe: p})
	if err != nil || verified[0].Quarantine != "" {
		return nil, err
	}
	v, err := h.Candidate.Check(ctx, entry, oracle.Abridged(verified[0]))
	if err != nil || v.Passed() {
		return nil, err
	}
	return v, nil
}
