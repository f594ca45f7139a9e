package sandbox

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// traceClockCalls makes what the calling thread starts stop at each call that
// tells the time of day, and at no other.
func traceClockCalls() error {
	const stop = unix.SECCOMP_RET_TRACE
	rules := []kernel.Rule{
		{Call: unix.SYS_CLOCK_GETTIME, Mask: ^uint32(0), Value: unix.CLOCK_REALTIME, Action: stop},
		{Call: unix.SYS_CLOCK_GETTIME, Mask: ^uint32(0), Value: unix.CLOCK_REALTIME_COARSE, Action: stop},
	}
	for _, call := range []uintptr{
		unix.SYS_GETTIMEOFDAY, kernel.Time, unix.SYS_FSTAT, kernel.Stat, kernel.Lstat, unix.SYS_NEWFSTATAT, unix.SYS_STATX,
	} {
		rules = append(rules, kernel.Rule{Call: call, Action: stop})
	}
	_, err := kernel.Filter(rules, unix.SECCOMP_RET_ALLOW, 0)
	return err
}

// shiftClock traces the process tree of leader, which is stopped after its
// exec, and adds shift to each reading of the wall clock until the leader ends.
// Verification uses this to find what would change tomorrow or next year.
func shiftClock(leader int, shift time.Duration) unix.WaitStatus {
	c := clock{seconds: int64(shift.Seconds()), since: time.Now().Unix() - 60}
	entered := map[kernel.Thread]kernel.Syscall{}
	known := map[kernel.Thread]bool{}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		t := kernel.Thread(pid)
		if err != nil || pid == leader && !status.Stopped() {
			return status
		}
		if !status.Stopped() {
			delete(known, t)
			continue
		}
		request, deliver := unix.PTRACE_CONT, unix.Signal(0)
		switch signal := status.StopSignal(); {
		case !known[t] && pid == leader:
			_ = t.Ptrace(unix.PTRACE_SETOPTIONS, kernel.Follow|unix.PTRACE_O_TRACESECCOMP)
			hideVDSO(t)
		case !known[t]: // a new thread's first stop
		case signal == kernel.SyscallStop:
			if call, ok := t.Syscall(); ok && call.Result() >= 0 {
				c.adjust(t, entered[t])
			}
		case status.TrapCause() == unix.PTRACE_EVENT_SECCOMP:
			entered[t], _ = t.Syscall()
			request = unix.PTRACE_SYSCALL
		case status.TrapCause() == unix.PTRACE_EVENT_EXEC:
			hideVDSO(t)
		case status.TrapCause() <= 0:
			deliver = signal
		}
		known[t] = true
		_ = t.Ptrace(request, uintptr(deliver))
	}
}

// hideVDSO removes the vDSO from the auxiliary vector of a program that has
// just been loaded, so that it asks the kernel for the time.
func hideVDSO(t kernel.Thread) {
	const atIgnore, atSysinfoEHDR = 1, 33
	call, _ := t.Syscall()
	at := call.SP + 8 // past argc
	next := func() uint64 {
		word, _ := kernel.Load[uint64](t, at)
		at += 8
		return word
	}
	for range 2 { // argv, then the environment
		for next() != 0 {
		}
	}
	for key := next(); key != 0; key = next() {
		if key == atSysinfoEHDR {
			kernel.Edit(t, at-8, func(key *uint64) { *key = atIgnore })
		}
		at += 8
	}
}

type clock struct {
	seconds int64 // the shift
	since   int64 // files changed after this were changed by the run
}

func (c clock) adjust(t kernel.Thread, call kernel.Syscall) {
	add := func(seconds *int64) { *seconds += c.seconds }
	stat := func(s *unix.Stat_t) { c.shiftRecent(&s.Atim.Sec, &s.Mtim.Sec, &s.Ctim.Sec) }
	switch call.Number {
	case unix.SYS_CLOCK_GETTIME:
		kernel.Edit(t, call.Args[1], add)
	case unix.SYS_GETTIMEOFDAY:
		kernel.Edit(t, call.Args[0], add)
	case kernel.Time:
		kernel.Edit(t, call.Args[0], add)
		t.AddToResult(c.seconds)
	case unix.SYS_FSTAT, kernel.Stat, kernel.Lstat:
		kernel.Edit(t, call.Args[1], stat)
	case unix.SYS_NEWFSTATAT:
		kernel.Edit(t, call.Args[2], stat)
	case unix.SYS_STATX:
		kernel.Edit(t, call.Args[4], func(s *unix.Statx_t) {
			c.shiftRecent(&s.Atime.Sec, &s.Mtime.Sec, &s.Ctime.Sec, &s.Btime.Sec)
		})
	}
}

func (c clock) shiftRecent(times ...*int64) {
	for _, seconds := range times {
		if *seconds >= c.since && *seconds <= time.Now().Unix()+1 {
			*seconds += c.seconds
		}
	}
}
