package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/fault"
	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/strength"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore"
	"github.com/specfirst/specfirst/probe/files"
)

// improver is the agent name of the probes that were made to catch a seeded fault.
const improver = "strength"

// Seeding says how to measure a suite's strength.
type Seeding struct {
	// Candidate is the source to seed. If its Name is empty, that is the target's.
	Candidate target.Spec
	Ignore    []probe.Relaxation
	Budget    time.Duration // for judging; zero means until all faults are judged
	Faults    int           // the most to judge; zero means all
	Improve   time.Duration // to search for oracles that catch more; zero for none
	Seed      uint64
}

// Strength is how many seeded faults a suite catches.
type Strength struct {
	Possible int `json:"possible"` // faults
	Faults   int `json:"faults"`   // those of them that were judged: all, or a random sample
	Caught   int `json:"caught"`
	// Unreached counts the survivors in code that no oracle executes.
	Unreached int        `json:"unreached"`
	Percent   float64    `json:"percent"` // caught, of the faults in code that is reached
	Survivors []Survivor `json:"survivors"`
	Rate      float64    `json:"faults_per_second"`
	Failing   int        `json:"failing"` // oracles that fail with no fault, and so are left out
	Added     int        `json:"added"`   // oracles
}

// A Survivor is a fault that no oracle catches.
type Survivor struct {
	Position string `json:"position"`
	fault.Fault
	Reached bool `json:"reached"`
}

// A seeding is a measurement of strength under way.
type seeding struct {
	Seeding
	suite  *Suite
	build  *target.Build
	faults target.Faults
	judge  *strength.Judge
}

// Strength seeds faults into the source of the target or of a candidate, and runs on each the
// oracles that reach it.
func (s *Suite) Strength(ctx context.Context, how Seeding) (*Strength, error) {
	if how.Budget < 0 || how.Faults < 0 || how.Improve < 0 {
		return nil, errors.New("a time or a number of faults cannot be negative")
	}
	b, err := s.Build(ctx)
	if err != nil {
		return nil, err
	}
	if how.Candidate.Name != "" {
		p, err := s.openPort(ctx, how.Candidate)
		if err != nil {
			return nil, err
		}
		defer p.unlock()
		b = p.Build
	}
	d, err := s.startSeeding(ctx, b, how)
	if err != nil {
		return nil, err
	}
	defer d.faults.Close()
	result, err := d.measure(ctx)
	if err != nil || how.Improve == 0 {
		return result, err
	}
	added, err := d.improve(ctx, how.Improve, nil)
	if err != nil {
		return nil, err
	}
	if result.Faults < result.Possible {
		d.Seed++ // the sample that was improved on would flatter the suite
	}
	if result, err = d.sample(ctx, time.Now()); err == nil {
		result.Added = added
	}
	return result, err
}

func (s *Suite) startSeeding(ctx context.Context, b *target.Build, how Seeding) (*seeding, error) {
	if b.Map == nil {
		return nil, fmt.Errorf("%s %w", b.Name, ErrNoSource)
	}
	pool, err := s.Pool()
	if err != nil {
		return nil, err
	}
	d, measured := &seeding{Seeding: how, suite: s, build: b}, loadMeasurements(b)
	d.faults, err = b.Faults(ctx, pool, func(ctx context.Context, p *probe.Probe) (coverage.Run, error) { return measured.measure(ctx, pool, p) })
	if err != nil {
		return nil, fmt.Errorf("seeding faults into %s: %w", b.Name, err)
	}
	d.judge = strength.NewJudge(d.faults, len(d.faults.List()), pool)
	d.judge.Ignore = how.Ignore
	return d, nil
}

// ErrNoSource means that faults were to be seeded into a bare executable.
var ErrNoSource = errors.New("is a bare executable, and faults are seeded into source; name the source folder of a candidate")

// measure gives the judge the suite's oracles, and judges a sample.
func (d *seeding) measure(ctx context.Context) (*Strength, error) {
	entries, err := d.suite.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	return d.measureWith(ctx, entries)
}

func (d *seeding) measureWith(ctx context.Context, entries []probe.Entry) (*Strength, error) {
	start := time.Now()
	oracles, err := loadAll(probe.Oracles(entries))
	if err != nil {
		return nil, err
	}
	d.suite.advance("finding what each oracle reaches", 0, 0)
	if err := d.judge.Add(ctx, oracles); err != nil {
		return nil, err
	}
	if d.judge.Failing == len(oracles) {
		return nil, fmt.Errorf("%w that %s passes", oracle.ErrNoOracles, d.build.Name)
	}
	return d.sample(ctx, start)
}

// sample judges faults until the budget, which began at start, is spent.
func (d *seeding) sample(ctx context.Context, start time.Time) (*Strength, error) {
	if d.Budget > 0 {
		var cancel func()
		// Running each oracle once comes first, and may take long. Half is left for judging even so.
		ctx, cancel = context.WithTimeout(ctx, max(d.Budget-time.Since(start), d.Budget/2))
		defer cancel()
	}
	list := d.faults.List()
	d.suite.advance("judging faults", 0, 0)
	fates, err := d.judge.Judge(ctx, d.Seed, cmp.Or(d.Faults, len(list)))
	if err != nil {
		return nil, err
	}
	r := &Strength{Possible: len(list), Faults: len(fates), Survivors: []Survivor{}, Failing: d.judge.Failing, Rate: float64(len(fates)) / time.Since(start).Seconds()}
	slices.SortFunc(fates, func(a, b strength.Fate) int { return a.Fault - b.Fault })
	for _, fate := range fates {
		if fate.Caught {
			r.Caught++
			continue
		} else if !fate.Reached {
			r.Unreached++
		}
		r.Survivors = append(r.Survivors, Survivor{list[fate.Fault].Position(), list[fate.Fault], fate.Reached})
	}
	r.Percent = math.Floor(1000*float64(r.Caught)/float64(max(r.Faults-r.Unreached, 1))) / 10
	return r, files.SaveGob(d.suite.survivorsFile(d.build), r.Survivors)
}

// survivorsFile holds the survivors in a build that the last measurement found, for the report.
func (s *Suite) survivorsFile(b *target.Build) string {
	return filepath.Join(s.state, "survivors-"+b.Target.Key())
}

// lastSurvivors returns those of them that are in executed code.
func (s *Suite) lastSurvivors(b *target.Build) (faults []fault.Fault) {
	var survivors []Survivor
	_ = files.LoadGob(s.survivorsFile(b), &survivors) // there may have been no measurement
	for _, f := range survivors {
		if f.Reached {
			faults = append(faults, f.Fault)
		}
	}
	return faults
}

// findInputs returns inputs on which a fault that escapes the suite changes the outcome.
func (d *seeding) findInputs(ctx context.Context, budget time.Duration, spare []*probe.Probe) ([]*probe.Probe, error) {
	opts, err := d.suite.explorerOptions(ctx, Exploration{Budget: budget, Seed: d.Seed + 1, Blind: true})
	if err != nil {
		return nil, err
	}
	searcher, err := d.suite.searcherOf(ctx, d.build)
	if err != nil {
		return nil, err
	}
	opts.Guided, opts.Source, opts.Known = true, sourceOf(d.build), d.judge.Starts()
	_, opts.Comparer = runners(searcher, false)
	return d.judge.Improve(ctx, spare, opts)
}

// improve adds oracles that catch faults which escape the suite, and returns how many.
func (d *seeding) improve(ctx context.Context, budget time.Duration, spare []*probe.Probe) (added int, err error) {
	const searching = 0.8 // of the budget; the rest is for verifying
	// A candidate's source is its author's own, so only the target's makes a probe grey-box.
	k, err := d.suite.newKeeper(ctx, improver, explore.Options{Guided: d.build == d.suite.build})
	if err != nil {
		return 0, err
	}
	inputs, err := d.findInputs(ctx, time.Duration(searching*float64(budget)), spare)
	var found []explore.Found
	for _, p := range inputs {
		found = append(found, explore.Found{Probe: p, Pattern: explore.FaultPattern})
	}
	if err == nil && len(found) > 0 {
		err = k.keep(ctx, found)
	}
	if err := errors.Join(err, k.close()); err != nil {
		return 0, err
	}
	return k.New, d.judge.Add(ctx, k.oracles())
}
