package sandbox

import (
	"math/rand/v2"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A clock is the time of day as a job sees it. In a step with a pinned clock it
// stays within one second. It still advances, ever more slowly and from a random
// start, so that a fraction or an elapsed time varies as it would anywhere.
type clock struct {
	start  time.Time     // of the job, on the clock that dates files
	offset time.Duration // into the second, at the start
	pins   []clockPin    // in order
}

// A clockPin says that from a real moment on, the clock shows a second.
type clockPin struct{ from, second time.Time }

// The fraction of a pinned second stays between these, so that it has all its digits
// and rounds down.
const (
	leastFraction = 100 * time.Millisecond
	mostFraction  = 499 * time.Millisecond
)

func newClock() *clock {
	return &clock{start: fileClock(), offset: leastFraction + rand.N(350*time.Millisecond)}
}

// fileClock returns the time that a file would get now. It lags by up to a tick.
func fileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
	return time.Unix(now.Unix())
}

// awaitTick returns once a new file would be dated after every file so far.
func awaitTick() time.Time {
	for now := time.Now(); ; time.Sleep(200 * time.Microsecond) {
		if at := fileClock(); at.After(now) || time.Since(now) > time.Second {
			return at
		}
	}
}

// during reports whether a real time lies between the start of the job and now.
func (c *clock) during(at time.Time) bool { return !at.Before(c.start) && !at.After(time.Now()) }

// shown returns what the clock showed at a real moment of the job. Any other time,
// such as that of an old file, stays as it is.
func (c *clock) shown(at time.Time) time.Time {
	for i := len(c.pins) - 1; i >= 0 && c.during(at); i-- {
		if !at.Before(c.pins[i].from) {
			elapsed, room := float64(at.Sub(c.start)), float64(mostFraction-c.offset)
			return c.pins[i].second.Add(c.offset + time.Duration(room*elapsed/(room+elapsed)))
		}
	}
	return at
}

func (c *clock) showSpec(at *unix.Timespec) {
	shown := c.shown(time.Unix(at.Unix()))
	at.Sec, at.Nsec = shown.Unix(), int64(shown.Nanosecond())
}

// answer replaces the time that a finished call has read, and returns its result.
func (c *clock) answer(t kernel.Thread, call kernel.Syscall, result int64) int64 {
	now := c.shown(time.Now())
	switch call.Number {
	case unix.SYS_CLOCK_GETTIME:
		kernel.Store(t, call.Args[1], unix.Timespec{Sec: now.Unix(), Nsec: int64(now.Nanosecond())})
	case unix.SYS_GETTIMEOFDAY:
		kernel.Store(t, call.Args[0], unix.Timeval{Sec: now.Unix(), Usec: int64(now.Nanosecond() / 1000)})
	case kernel.Time:
		kernel.Store(t, call.Args[0], now.Unix())
		return now.Unix()
	}
	return result
}

// realDeadline returns the real time that is as far off as a deadline on this clock.
func (c *clock) realDeadline(at unix.Timespec) unix.Timespec {
	now := time.Now()
	actual := now.Add(time.Unix(at.Unix()).Sub(c.shown(now)))
	return unix.Timespec{Sec: max(actual.Unix(), 0), Nsec: int64(actual.Nanosecond())}
}
