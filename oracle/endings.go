package oracle

import (
	"context"
	"slices"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// furtherBytes is more than a pipe holds, with any size of page.
const furtherBytes = 160 << 10

func partly(s probe.Step) bool { return s.Stdout == probe.Closed && s.Take != probe.Amount{} }

// readFurther runs p with readers that take much more before they leave. It returns that
// probe and its outcomes, or nothing if no reader of p takes a part.
func (v Verifier) readFurther(ctx context.Context, p *probe.Probe) (*probe.Probe, []probe.Outcome, error) {
	if !slices.ContainsFunc(p.Steps, partly) {
		return nil, nil, nil
	}
	further, _ := withoutOutcomes(p)
	further.Pins = probe.Pins{}
	for i, s := range p.Steps {
		further.Steps[i].Clock = time.Time{}
		if partly(s) {
			further.Steps[i].Take = probe.Amount{Bytes: min(max(len(s.Want.Stdout), s.Take.Bytes)+furtherBytes, probe.MaxStream)}
		}
	}
	result, err := v.Pool.Run(ctx, sandbox.Job{Probe: further, Program: v.Reference})
	return further, result.Outcomes, err
}

// splitClosed returns the probes to verify for one whose reader leaves. If the output
// would soon have ended anyway, it is a race whether the program notices. Then one probe
// checks all of the output, and another how the program ends without a reader.
func (v Verifier) splitClosed(ctx context.Context, p *probe.Probe) ([]*probe.Probe, error) {
	further, outcomes, err := v.readFurther(ctx, p)
	whole, none, split := p.Clone(), p.Clone(), false
	for i, got := range outcomes {
		if partly(p.Steps[i]) && !got.Status.Stopped() && len(got.Stdout) < further.Steps[i].Take.Bytes-furtherBytes/2 {
			whole.Steps[i].Stdout, whole.Steps[i].Take, none.Steps[i].Take, split = "", probe.Amount{}, probe.Amount{}, true
		}
	}
	if !split {
		return []*probe.Probe{p}, err
	}
	return []*probe.Probe{whole, none}, err
}

// awaitChildren makes each step that leaves a process running wait for it, if that ends
// soon. What it writes meanwhile is then checked too.
func (v Verifier) awaitChildren(ctx context.Context, p *probe.Probe) (*probe.Probe, error) {
	const soon = time.Second
	if !slices.ContainsFunc(p.Steps, func(s probe.Step) bool { return s.Want.Running && !s.Wait }) {
		return p, nil
	}
	trial := p.Clone()
	for i, s := range p.Steps {
		trial.Steps[i].Wait = s.Want.Running
	}
	result, err := v.Pool.Run(ctx, sandbox.Job{Probe: trial, Program: v.Reference, Timeout: soon})
	ends := func(i int) bool {
		return i < len(result.Outcomes) && p.Steps[i].Want.Running && !result.Outcomes[i].Running && !result.Outcomes[i].Status.Stopped()
	}
	some := false
	for i := range p.Steps {
		some = some || ends(i)
	}
	if err != nil || !some {
		return p, err
	}
	return v.revise(ctx, p, func(q *probe.Probe) {
		for i := range q.Steps {
			q.Steps[i].Wait = q.Steps[i].Wait || ends(i)
		}
	})
}
