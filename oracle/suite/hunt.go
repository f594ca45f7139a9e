package suite

import (
	"context"
	"slices"

	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/hunt"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/secret"
)

// hunter is the agent name of the probes that a hunt adds.
const hunter = "hunt"

// huntAndGate looks for new differences, adds them as oracles, and gates again.
func (s *Suite) huntAndGate(ctx context.Context, g Gating, checker *gate.Gate, visible, heldOut []probe.Entry, result *gate.Result) (*gate.Result, error) {
	opts, err := s.explorerOptions(ctx, Exploration{Budget: g.Hunt, Seed: g.Seed})
	if err != nil {
		return nil, err
	}
	if err := s.addKnown(&opts, visible); err != nil {
		return nil, err
	}
	h := hunt.Hunt{Explorer: opts, Candidate: g.Replay, Visible: visible, HeldOut: heldOut, HoldOut: g.HoldOut}
	if h.Verifier, err = s.Verifier(ctx); err != nil {
		return nil, err
	}
	found, err := h.Run(ctx)
	if err != nil {
		return nil, err
	}
	summary, in := &gate.Hunt{Runs: found.Runs, Found: []string{}, Unstored: []gate.Unstored{}}, &Intake{}
	showable := slices.DeleteFunc(slices.Clone(found.Differences), func(d hunt.Difference) bool { return d.HeldOut })
	if len(showable) < len(found.Differences) {
		summary.Unstored = append(summary.Unstored, gate.Unstored{Reason: "it would show a held-out oracle"})
	}
	var credits []probe.Credit
	for _, caught := range showable {
		credits = append(credits, probe.Credit{ID: caught.Probe.ID(), GreyBox: opts.Guided})
	}
	if err := s.Evidence.WriteCredits(hunter, probe.NewRun(), credits); err != nil {
		return nil, err
	}
	for _, caught := range showable {
		id := ""
		if !s.showsMachine(caught.Probe) {
			if id, err = in.Store(s.Evidence, caught.Probe); err != nil {
				return nil, err
			}
		}
		if id == "" {
			unstored := gate.Unstored{Reason: "it holds a secret or names this machine", Command: secret.Redact(caught.Command), Cause: secret.Redact(gate.Cause(caught.Verdict))}
			summary.Unstored = append(summary.Unstored, unstored)
		} else if entry, _ := s.Evidence.Find(id); !slices.Contains(summary.Found, id) {
			visible, summary.Found = append(slices.Clip(visible), entry), append(summary.Found, id)
		}
	}
	if len(summary.Found) > 0 {
		if err := s.refreeze(); err != nil {
			return nil, err
		}
		fixed := result.Fixed
		if result, err = checker.Run(ctx, visible); err != nil {
			return nil, err
		}
		result.Fixed = fixed
	}
	result.Hunt = summary
	return result, nil
}
