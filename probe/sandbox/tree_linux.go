package sandbox

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// descendants lists every process below this one. It misses no daemon, as a
// worker adopts orphans.
func descendants() []kernel.Thread {
	children := map[string][]kernel.Thread{}
	for _, p := range kernel.Numbered[kernel.Thread]("/proc") {
		if fields := p.Stat(); len(fields) > 1 {
			children[fields[1]] = append(children[fields[1]], p)
		}
	}
	all := slices.Clone(children[strconv.Itoa(os.Getpid())])
	for i := 0; i < len(all); i++ {
		all = append(all, children[strconv.Itoa(int(all[i]))]...)
	}
	return all
}

// killAll ends and reaps every process below this one.
func killAll() {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WALL|unix.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid > 0 {
			continue
		}
		signalAll()
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 200_000}, nil)
	}
}

// signalAll sends SIGKILL to every process below this one.
func signalAll() {
	if os.Getpid() == 1 {
		_ = unix.Kill(-1, unix.SIGKILL) // our own PID namespace, at once
		return
	}
	for _, p := range descendants() {
		_ = unix.Kill(int(p), unix.SIGKILL)
	}
}

// killSession ends the processes of a session, which a daemon has left.
func killSession(id int) {
	_ = unix.Kill(-id, unix.SIGKILL)
	for _, p := range descendants() {
		if fields := p.Stat(); len(fields) > 3 && fields[3] == strconv.Itoa(id) {
			_ = unix.Kill(int(p), unix.SIGKILL)
		}
	}
}

// reap collects the orphans that have ended.
func reap() {
	for pid := 1; pid > 0; {
		pid, _ = unix.Wait4(-1, nil, unix.WNOHANG, nil)
	}
}

// overLimits reports whether the processes below this one are too many or
// hold too much memory.
func overLimits(memory int) bool {
	all := descendants()
	total := 0
	for _, p := range all {
		data, _ := os.ReadFile(p.Proc("statm"))
		if fields := strings.Fields(string(data)); len(fields) > 1 {
			pages, _ := strconv.Atoi(fields[1])
			total += pages * os.Getpagesize()
		}
	}
	return len(all) > maxProcesses || total > memory
}

// allBlocked reports whether every thread below this process is blocked or has
// ended, and also meets the condition.
func allBlocked(and func(kernel.Thread) bool) bool {
	for _, p := range descendants() {
		for _, t := range kernel.Numbered[kernel.Thread](p.Proc("task")) {
			if fields := t.Stat(); len(fields) == 0 || fields[0] != "S" && fields[0] != "Z" || !and(t) {
				return false
			}
		}
	}
	return true
}

// allResting reports whether every thread below this process is blocked on
// something other than a sleep, as a program that waits for a key is.
func allResting() bool {
	return allBlocked(func(t kernel.Thread) bool {
		data, _ := os.ReadFile(t.Proc("syscall"))
		call, _, _ := strings.Cut(string(data), " ")
		return call != strconv.Itoa(unix.SYS_NANOSLEEP) && call != strconv.Itoa(unix.SYS_CLOCK_NANOSLEEP)
	})
}

// childless reports at little cost that no process is below this one.
func childless() bool {
	return errors.Is(unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil), unix.ECHILD)
}

// anyAlive reports whether a process below this one has not ended.
func anyAlive() bool {
	return !childless() && slices.ContainsFunc(descendants(), func(p kernel.Thread) bool {
		fields := p.Stat()
		return len(fields) > 0 && fields[0] != "Z" && fields[0] != "X"
	})
}

// settle lets the processes that a call left behind finish what they are in the
// middle of, so that what they write is no matter of timing, and reports whether any
// is still there. Meanwhile it calls serve, which reports whether it had anything to do.
func settle(serve func() bool) (running bool) {
	const patience, looks = 3 * time.Second, 3 // one look can miss two that wake each other
	for start, quiet := time.Now(), 0; quiet < looks && time.Since(start) < patience; quiet++ {
		if childless() {
			return false
		}
		if serve() {
			quiet = 0
			continue
		}
		if !allBlocked(func(kernel.Thread) bool { return true }) {
			quiet = 0
		}
		time.Sleep(200 * time.Microsecond)
	}
	return anyAlive()
}
