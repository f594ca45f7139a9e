package oracle

import (
	"context"
	"slices"
	"time"

	"github.com/specfirst/specfirst/probe"
)

// pin learns a probe that varies. It pins every cause that it can, so that masks are
// left with what still varies then, and takes away the pins that make no difference.
// It returns the learner, and the setting in which its outcomes hold.
func (s *sampler) pin(ctx context.Context, survey []sample, learn func([]sample) *learner) (*learner, setting, error) {
	own := slices.DeleteFunc(slices.Clone(survey), func(got sample) bool { return got.setting != setting{} })
	in := s.full
	samples, err := s.repeat(ctx, in, vary(own))
	if err != nil {
		return nil, in, err
	}
	l := learn(samples)
	// The order of a folder is no part of a program's behaviour, so it is pinned only
	// where to check the lines in any order is not enough.
	sorted := slices.DeleteFunc(slices.Clone(samples), func(got sample) bool { return got.Listing != probe.Listings[0] })
	if len(sorted) > 0 && l.gaps() > learn(sorted).gaps() {
		in.Listing = probe.Listings[0]
		if samples, err = s.repeat(ctx, in, false); err != nil {
			return nil, in, err
		}
		l = learn(samples)
	}
	last := samples[len(samples)-1].setting // without what the program cannot run in
	in.clock, in.User, in.Disk = last.clock, last.User, last.Disk
	if l.flaw != nil {
		return l, in, nil
	}
	if in, err = s.fewestPins(ctx, in, l); err != nil || in != (setting{}) {
		return l, in, err
	}
	return learn(s.all), in, nil
}

// fewestPins returns the setting without the pins that the learned outcomes do not need.
func (s *sampler) fewestPins(ctx context.Context, full setting, l *learner) (setting, error) {
	want := l.result()
	tries := 1
	if vary(l.samples) {
		tries = 3 // a mask may fit by chance
	}
	var err error
	holds := func(settings ...setting) bool {
		for _, in := range slices.Repeat(settings, tries) {
			var got []sample
			if err == nil {
				got, err = s.run(ctx, nil, in)
			}
			if err != nil || len(Compare(want, got[0].outcomes, nil)) > 0 {
				return false
			}
		}
		return true
	}
	fewest, earlier, later, user, disk := full, full, full, full, full
	earlier.clock, later.clock, user.User, disk.Disk = otherDate(0), otherDate(1), other(probe.Users, full.User), other(probe.Disks, full.Disk)
	if holds(earlier, later) {
		fewest.clock = time.Time{}
	}
	if holds(user) {
		fewest.User = ""
	}
	if holds(disk) {
		fewest.Disk = ""
	}
	// The machine's own may differ from both stand-ins.
	if fewest != full && !holds(fewest, fewest) {
		return full, err
	}
	return fewest, err
}

func other(pair []string, one string) string { return pair[1-max(slices.Index(pair, one), 0)] }
