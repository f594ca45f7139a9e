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
// exec, and adds c's shift to each reading of the wall clock until the leader ends.
// Verification uses this to find what would change tomorrow or next year.
func shiftClock(leader int, c clock) unix.WaitStatus {
	entered := map[kernel.Thread]kernel.Syscall{}
	known := map[kernel.Thread]bool{}
	// next handles one event, and returns whose it was.
	next := func(flags int) (pid int, status unix.WaitStatus, err error) {
		pid, err = unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD|flags, nil)
		t := kernel.Thread(pid)
		if pid <= 0 || !status.Stopped() {
			delete(known, t)
			return pid, status, err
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
		return pid, status, nil
	}
	for {
		pid, status, err := next(0)
		if err != nil && !errors.Is(err, unix.EINTR) || pid == leader && !status.Stopped() {
			settle(func() bool {
				pid, _, _ := next(unix.WNOHANG)
				return pid > 0
			})
			return status
		}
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

func (c clock) adjust(t kernel.Thread, call kernel.Syscall) {
	shift := int64(c.shift.Seconds())
	add := func(seconds *int64) { *seconds += shift }
	// A file that the job did not change keeps the time that it was given.
	addIfNew := func(seconds *int64, nanos int64) {
		if at := time.Unix(*seconds, nanos); !at.Before(c.since) && time.Until(at) < time.Second {
			add(seconds)
		}
	}
	stat := func(s *unix.Stat_t) {
		for _, at := range []*unix.Timespec{&s.Atim, &s.Mtim, &s.Ctim} {
			addIfNew(&at.Sec, at.Nsec)
		}
	}
	switch call.Number {
	case unix.SYS_CLOCK_GETTIME:
		kernel.Edit(t, call.Args[1], add)
	case unix.SYS_GETTIMEOFDAY:
		kernel.Edit(t, call.Args[0], add)
	case kernel.Time:
		kernel.Edit(t, call.Args[0], add)
		t.AddToResult(shift)
	case unix.SYS_FSTAT, kernel.Stat, kernel.Lstat:
		kernel.Edit(t, call.Args[1], stat)
	case unix.SYS_NEWFSTATAT:
		kernel.Edit(t, call.Args[2], stat)
	case unix.SYS_STATX:
		kernel.Edit(t, call.Args[4], func(s *unix.Statx_t) {
			for _, at := range []*unix.StatxTimestamp{&s.Atime, &s.Mtime, &s.Ctime, &s.Btime} {
				addIfNew(&at.Sec, int64(at.Nsec))
			}
		})
	}
}
