package hunt

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A watcher is a runner of the explorer's, which gives each input to both programs.
type watcher struct {
	*search
	reference, candidate explore.Runner
}

// The signals of the candidate, and those of the pair, follow the reference's own.
const (
	ofCandidate = sandbox.Signals
	ofPair      = 2 * sandbox.Signals
)

func (w watcher) Run(ctx context.Context, p *probe.Probe, limit time.Duration) (*sandbox.Result, error) {
	result, err := w.reference.Run(ctx, p, limit)
	if err != nil || ended(result).Status.Stopped() {
		return result, err
	}
	isStored := w.stored[p.ID()]
	if isStored && w.Inside == nil {
		return result, nil
	}
	const slower = 4 // than the reference; past that, the confirmation gives it its full time
	theirs, err := w.candidate.Run(ctx, p, slower*limit)
	if err != nil {
		return nil, err
	}
	if !isStored {
		v := w.verdict(p, result.Outcomes, theirs.Outcomes)
		if w.watch(ctx, p, v); v != nil && w.Flags.Respelt(v) != nil {
			if _, err := w.Run(ctx, w.Flags.Respelt(v), limit); err != nil {
				return nil, err
			}
		}
	}
	if w.Inside != nil {
		merge(p, result, theirs)
	}
	return result, nil
}

func ended(r *sandbox.Result) *probe.Outcome { return &r.Outcomes[len(r.Outcomes)-1] }

// merge adds what the candidate's run shows to the reference's: its own code, and how its
// answer pairs with the reference's. As in NEZHA, a new pairing is worth following up even
// where neither program does anything new.
func merge(p *probe.Probe, result, theirs *sandbox.Result) {
	for _, s := range theirs.Signals {
		result.Signals = append(result.Signals, s+ofCandidate)
	}
	for _, c := range theirs.Compared {
		c.Equal += ofCandidate
		result.Compared = append(result.Compared, c)
	}
	answer := func(r *sandbox.Result) string {
		const start = 24 // bytes of a wording; the rest may repeat the input
		wording := message.Wording(&p.Steps[len(r.Outcomes)-1].Call, ended(r).Stderr)
		return fmt.Sprint(ended(r).Status, ended(r).Stdout == "", wording[:min(len(wording), start)])
	}
	result.Signals = append(result.Signals, ofPair+sandbox.EdgeSignal(crc32.ChecksumIEEE([]byte(answer(result)+answer(theirs)))))
}
