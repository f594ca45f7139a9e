package suite

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/gate"
	"github.com/specfirst/specfirst/oracle/hunt"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/secret"
)

// hunter is the agent name of the probes that a hunt adds.
const hunter = "hunt"

// An Inspection says how to look further into a candidate that a gate has run.
type Inspection struct {
	Checker          *gate.Gate // that ran it
	Visible, HeldOut []probe.Entry
	HoldOut          float64 // the share that later gates hold out
	// Port is a build of the candidate's source, to measure it and steer the hunt. It may be nil.
	Port *target.Build

	Hunt   time.Duration // zero for none
	Seed   uint64
	Blind  bool // to use nothing of the reference's source
	Faults bool // to go for the port's surviving faults too, which builds it once more
	Survey bool // see [Gating.Survey]
}

// An inspection is one under way.
type inspection struct {
	Inspection
	suite   *Suite
	tally   *coverage.Tally // of the port
	greyBox bool
	summary *gate.Hunt
}

// Inspect adds to a gate's result what the oracles leave unchecked in the candidate. If they
// all pass it also hunts, adds the differences as oracles, and gates again.
func (s *Suite) Inspect(ctx context.Context, how Inspection, result *gate.Result) (_ *gate.Result, err error) {
	in := &inspection{Inspection: how, suite: s, summary: &gate.Hunt{Found: []string{}, Unstored: []gate.Unstored{}}}
	if in.Port != nil && result.Stopped == "" {
		if in.tally, _, err = s.measureOn(ctx, in.Checker.Replay.Pool, in.Port, probe.Oracles(in.Visible)); err != nil {
			return nil, err
		}
	}
	if in.Hunt > 0 && result.Fails() && (!in.Survey || result.Stopped != "") {
		in.summary.Skipped = "oracles fail; mend those, or accept them"
	} else if in.Hunt > 0 {
		if err := in.hunt(ctx, result); err != nil {
			return nil, err
		}
	}
	if len(in.summary.Found) > 0 {
		fixed, broke := result.Fixed, result.Broke
		if err := s.refreeze(); err != nil {
			return nil, err
		}
		again := *in.Checker
		again.Replay.Earlier = map[string]*oracle.Verdict{}
		for _, v := range result.Verdicts {
			again.Replay.Earlier[v.ID] = v
		}
		defer func() { in.Checker.History = again.History }()
		if result, err = again.Run(ctx, in.Visible); err != nil {
			return nil, err
		}
		result.Fixed, result.Broke = fixed, append(broke, result.Broke...)
	}
	if in.Hunt > 0 {
		result.Hunt = in.summary
	}
	if in.tally != nil {
		result.Candidate, s.lastPort = describePort(in.tally), &measuredPort{in.Port.Source, in.tally}
	}
	return result, nil
}

func (in *inspection) hunt(ctx context.Context, result *gate.Result) error {
	const (
		forFaults, forShrinking = 0.35, 0.4       // of the time
		leastForFaults          = 8 * time.Second // below which judging them would take all of it
		surveyed                = 200             // differences at which even a survey stops
	)
	s, exploring := in.suite, in.Hunt
	share := func(part float64) time.Duration { return time.Duration(part * float64(in.Hunt)) }
	useFaults := in.Faults && !in.Survey && in.Port != nil && in.Port.SwitchesFaults() && in.Hunt >= leastForFaults
	if useFaults {
		exploring = share(1 - forFaults)
	} else if in.Survey {
		exploring = share(1 - forShrinking)
	}
	h, done, err := in.prepare(ctx, exploring, result)
	if err != nil {
		return err
	}
	defer done()
	if in.Survey {
		h.Enough = surveyed
	}
	found, err := h.Run(ctx)
	if err = errors.Join(err, in.store(found), s.saveCorpus(found.Corpus, in.greyBox)); err != nil {
		return err
	}
	switch {
	case in.Survey:
		timed, cancel := context.WithTimeout(ctx, share(forShrinking))
		defer cancel()
		var examples []*oracle.Verdict
		for _, c := range result.Clusters {
			examples = append(examples, c.Smallest)
		}
		found, err = h.Shrink(timed, examples)
	case useFaults && len(found.Differences) == 0:
		found, err = in.tryFaults(ctx, h, share(forFaults), found.Corpus)
	default:
		return nil
	}
	return errors.Join(err, in.store(found))
}

// prepare sets up a hunt. done must be called when that is over.
func (in *inspection) prepare(ctx context.Context, budget time.Duration, result *gate.Result) (h hunt.Hunt, done func(), err error) {
	s := in.suite
	h = hunt.Hunt{Candidate: in.Checker.Replay, Flags: s.Flags(), Visible: in.Visible, HeldOut: in.HeldOut, HoldOut: in.HoldOut}
	if h.Explorer, err = s.explorerOptions(ctx, Exploration{Budget: budget, Seed: in.Seed, Blind: in.Blind}); err != nil {
		return h, nil, err
	}
	if h.Verifier, err = s.Verifier(ctx); err != nil {
		return h, nil, err
	}
	if in.greyBox = h.Explorer.Guided; in.Checker.FailFast {
		h.Enough = 1
	}
	const mostRespelt = 300
	for _, v := range result.Verdicts {
		// An oracle that stops at an unknown long option has compared nothing yet.
		if len(v.Differences) > 0 && len(h.Explorer.Known) < mostRespelt && h.Flags.Respelt(v) != nil {
			h.Explorer.Known = append(h.Explorer.Known, h.Flags.Respelt(v))
		}
		if v.Accepted {
			h.Accepted = append(h.Accepted, h.Flags.KindOf(v))
		} else if !v.Passed() {
			h.Known = append(h.Known, h.Flags.KindOf(v))
		}
	}
	if err := in.chooseStarts(&h.Explorer); err != nil || in.tally == nil {
		return h, func() {}, err
	}
	searcher, err := in.Port.Searcher(ctx, in.Checker.Replay.Pool)
	if err != nil {
		return h, nil, err
	}
	h.Inside, h.Comparer = runners(searcher, false)
	words := sourceOf(in.Port)
	if in.summary.Steered = true; h.Explorer.Source == nil {
		h.Explorer.Source = words
	} else {
		h.Explorer.Source.Files = append(words.Files, h.Explorer.Source.Files...)
	}
	return h, searcher.Close, nil
}

// chooseStarts gives the explorer the last hunt's corpus and a few oracles: those that cover
// the port, and a sample of the rest. To run all of them would use up a short hunt.
func (in *inspection) chooseStarts(opts *explore.Options) (err error) {
	const sampled = 200
	s := in.suite
	usable, err := s.usable(in.Visible, opts.Guided)
	if err != nil {
		return err
	}
	rand.New(rand.NewPCG(in.Seed, 1)).Shuffle(len(usable), func(i, j int) { usable[i], usable[j] = usable[j], usable[i] })
	var ids, covering, focus []string
	for _, e := range usable {
		ids = append(ids, e.ID)
	}
	if in.tally != nil {
		covering = in.tally.Subset(ids)
		if focus, err = s.focusOn(in.Port, in.tally); err != nil {
			return err
		}
	}
	for i, e := range usable {
		list := &opts.Known
		if slices.Contains(focus, e.ID) {
			list = &opts.Focus
		} else if i >= sampled && !slices.Contains(covering, e.ID) {
			continue
		}
		p, err := e.Load()
		if err != nil {
			return err
		}
		*list = append(*list, p)
	}
	opts.Known = append(opts.Known, s.loadCorpus(opts.Guided)...)
	return nil
}

// corpusFile holds what hunts have found that is new, but no difference. A blind hunt must not
// start from what a grey-box one found.
func (s *Suite) corpusFile(greyBox bool) string {
	return filepath.Join(s.state, fmt.Sprint("corpus-", greyBox))
}

func (s *Suite) loadCorpus(greyBox bool) (corpus []*probe.Probe) {
	_ = files.LoadGob(s.corpusFile(greyBox), &corpus) // what the cache has lost is found out again
	return corpus
}

func (s *Suite) saveCorpus(newest []*probe.Probe, greyBox bool) error {
	const fromEach, most = 200, 500
	corpus := slices.Concat(newest[:min(len(newest), fromEach)], s.loadCorpus(greyBox))
	return files.SaveGob(s.corpusFile(greyBox), corpus[:min(len(corpus), most)])
}

// tryFaults looks for inputs that tell the port from its own surviving faults, and gives them
// to both programs. If the port has one of those slips, the reference is such a neighbour.
func (in *inspection) tryFaults(ctx context.Context, h hunt.Hunt, budget time.Duration, spare []*probe.Probe) (hunt.Result, error) {
	d, err := in.suite.startSeeding(ctx, in.Port, Seeding{Budget: budget / 2, Seed: in.Seed, Ignore: h.Candidate.Ignore})
	if err != nil {
		return hunt.Result{}, ctx.Err() // the hunt has done without
	}
	defer d.faults.Close()
	if _, err := d.measureWith(ctx, in.Visible); err != nil {
		return hunt.Result{}, ctx.Err()
	}
	inputs, err := d.findInputs(ctx, budget/2, spare)
	if err != nil {
		return hunt.Result{}, err
	}
	return h.Try(ctx, inputs)
}

// store makes oracles of the differences that may be shown.
func (in *inspection) store(found hunt.Result) (err error) {
	s, summary, intake := in.suite, in.summary, &Intake{}
	summary.Runs, summary.Accepted = summary.Runs+found.Runs, summary.Accepted+found.Accepted
	showable := slices.DeleteFunc(slices.Clone(found.Differences), func(d hunt.Difference) bool { return d.HeldOut })
	if len(showable) < len(found.Differences) {
		summary.Unstored = append(summary.Unstored, gate.Unstored{Reason: "it would show a held-out oracle"})
	}
	if len(showable) == 0 {
		return nil
	}
	var credits []probe.Credit
	for _, caught := range showable {
		credits = append(credits, probe.Credit{ID: caught.Probe.ID(), GreyBox: in.greyBox})
	}
	if err := s.Evidence.WriteCredits(hunter, probe.NewRun(), credits); err != nil {
		return err
	}
	for _, caught := range showable {
		id := ""
		if !s.showsMachine(caught.Probe) {
			if id, err = intake.Store(s.Evidence, caught.Probe); err != nil {
				return err
			}
		}
		if id == "" {
			unstored := gate.Unstored{Reason: "it holds a secret or names this machine", Command: secret.Redact(caught.Command), Cause: secret.Redact(gate.Symptom(caught.Verdict))}
			summary.Unstored = append(summary.Unstored, unstored)
		} else if entry, _ := s.Evidence.Find(id); !slices.Contains(summary.Found, id) {
			in.Visible, summary.Found = append(slices.Clip(in.Visible), entry), append(summary.Found, id)
		}
	}
	return nil
}
