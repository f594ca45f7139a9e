package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A tracer runs a step whose program must not see the machine as it is. It stops
// the program at the system calls that would tell, and edits what they take and give.
// That costs a millisecond or two, so only a job that needs it is traced.
type tracer struct {
	*scratch
	leader   kernel.Thread
	answered []uintptr                        // the calls whose results it may edit
	entered  map[kernel.Thread]kernel.Syscall // with the arguments that the program gave
	known    map[kernel.Thread]bool
	outside  map[kernel.Thread]bool // the call that it is in writes outside the scratch folder
	spent    int                    // bytes of the spare area
}

// spareBytes is the room that a tracer keeps in each program for the arguments that
// it replaces. It is used as a ring, as the kernel copies each at once.
const spareBytes = 32 << 10

const futexRealtime = 256 // FUTEX_CLOCK_REALTIME

// rules stop the program at the calls that the tracer may edit.
func (tr *tracer) rules() (rules []kernel.Rule) {
	const stop, whole = unix.SECCOMP_RET_TRACE, ^uint32(0)
	if tr.probe.Pinned() {
		tr.answered = slices.Clone(statCalls)
	}
	if tr.pinsClock() {
		tr.answered = append(tr.answered, unix.SYS_GETTIMEOFDAY, kernel.Time)
		rules = append(rules,
			kernel.Rule{Call: unix.SYS_CLOCK_GETTIME, Mask: whole, Value: unix.CLOCK_REALTIME, Action: stop},
			kernel.Rule{Call: unix.SYS_CLOCK_GETTIME, Mask: whole, Value: unix.CLOCK_REALTIME_COARSE, Action: stop},
			kernel.Rule{Call: unix.SYS_CLOCK_NANOSLEEP, Arg: 1, Mask: unix.TIMER_ABSTIME, Value: unix.TIMER_ABSTIME, Action: stop},
			kernel.Rule{Call: unix.SYS_FUTEX, Arg: 1, Mask: futexRealtime, Value: futexRealtime, Action: stop})
	}
	calls := slices.Collect(maps.Keys(kernel.PathCalls))
	if tr.user != nil {
		tr.answered, calls = append(tr.answered, userCalls...), slices.AppendSeq(calls, maps.Keys(idArgs))
	}
	if tr.disk.fileSystem != nil || tr.disk.listing != "" {
		tr.answered = append(tr.answered, diskCalls...)
		rules = append(rules, kernel.Rule{Call: unix.SYS_LSEEK, Arg: 2, Mask: whole, Value: unix.SEEK_END, Action: stop})
	}
	for _, call := range slices.Compact(slices.Sorted(slices.Values(append(calls, tr.answered...)))) {
		rules = append(rules, kernel.Rule{Call: call, Action: stop})
	}
	return rules
}

func (tr *tracer) pinsClock() bool { return len(tr.clock.pins) > 0 }

// attach takes hold of a process that asked to be traced and has made its exec, and lets
// it go on. It must run on the thread that started the process, as must follow.
func attach(pid int, dir *scratch) (*tracer, error) {
	t := kernel.Thread(pid)
	tr := &tracer{scratch: dir, leader: t, entered: map[kernel.Thread]kernel.Syscall{}, known: map[kernel.Thread]bool{t: true}}
	tr.outside = map[kernel.Thread]bool{}
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, nil, unix.WALL, nil)
	}
	err := errors.Join(t.Ptrace(unix.PTRACE_SETOPTIONS, kernel.Follow|unix.PTRACE_O_TRACESECCOMP), t.Filter(tr.rules(), tr.prepareImage(t)))
	if err != nil {
		_ = unix.Kill(pid, unix.SIGKILL)
		return tr, fmt.Errorf("the probe needs ptrace, on an executable that can be read: %w", err)
	}
	return tr, t.Ptrace(unix.PTRACE_CONT, 0)
}

// follow traces until no process is left. It sends the leader's status as soon as that
// has ended.
func (tr *tracer) follow(ended chan<- unix.WaitStatus) {
	defer close(ended)
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
		switch t := kernel.Thread(pid); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return
		case status.Stopped():
			tr.stopped(t, status)
		default:
			delete(tr.known, t)
			if t == tr.leader {
				ended <- status
			}
		}
	}
}

// stopped handles one stop of a thread, and lets it go on.
func (tr *tracer) stopped(t kernel.Thread, status unix.WaitStatus) {
	request, deliver := unix.PTRACE_CONT, unix.Signal(0)
	switch signal := status.StopSignal(); {
	case !tr.known[t]: // a new thread's first stop
	case signal == kernel.SyscallStop:
		if left, ok := t.Syscall(); ok {
			t.Return(tr.entered[t].Args, tr.leave(t, tr.entered[t], left.Result()))
		}
	case status.TrapCause() == unix.PTRACE_EVENT_SECCOMP:
		if call, ok := t.Syscall(); ok && tr.enter(t, call) {
			tr.entered[t], request = call, unix.PTRACE_SYSCALL
		}
	case status.TrapCause() == unix.PTRACE_EVENT_EXEC:
		tr.prepareImage(t)
	case status.TrapCause() <= 0:
		deliver = signal
	}
	tr.known[t] = true
	_ = t.Ptrace(request, uintptr(deliver))
}

// prepareImage edits the table at the stack pointer of a program that has just been
// loaded. It removes the vDSO, so that the program asks the kernel for the time, and moves
// the table down. That leaves the spare area above it, whose start it returns.
func (tr *tracer) prepareImage(t kernel.Thread) uint64 {
	const atIgnore, atSysinfoEHDR, word = 1, 33, 8
	call, _ := t.Syscall()
	var table []byte
	at := func(i int) *uint64 {
		if (i+1)*word > len(table) {
			table = append(table, t.Read(call.SP+uint64(len(table)), make([]byte, 1024))...)
		}
		if (i+1)*word > len(table) {
			return new(uint64)
		}
		return (*uint64)(unsafe.Pointer(&table[i*word]))
	}
	i := 1        // past argc
	for range 2 { // argv, then the environment
		for ; *at(i) != 0; i++ {
		}
		i++
	}
	for ; *at(i) != 0; i += 2 {
		if *at(i) == atSysinfoEHDR && tr.pinsClock() {
			*at(i) = atIgnore
		}
	}
	at(i + 1)
	table = table[:min(len(table), (i+2)*word)]
	t.Write(call.SP, table)
	if lower := (call.SP - spareBytes - uint64(len(table))) &^ 15; t.Write(lower, table) {
		t.SetSP(lower)
	}
	return call.SP - spareBytes
}

// spare returns the address of room for size bytes in the thread's spare area.
func (tr *tracer) spare(t kernel.Thread, size int) uint64 {
	const startStack = 25 // its place in Stat; it is where the stack pointer first was
	var top uint64
	if fields := t.Stat(); len(fields) > startStack {
		top, _ = strconv.ParseUint(fields[startStack], 10, 64)
	}
	size = (size + 15) &^ 15
	if tr.spent+size > spareBytes {
		tr.spent = 0
	}
	tr.spent += size
	return top - uint64(tr.spent)
}

// enter edits the arguments of a call, and reports whether to stop at its end too.
func (tr *tracer) enter(t kernel.Thread, call kernel.Syscall) (again bool) {
	number, args := uintptr(call.Number), call.Args
	if number == unix.SYS_UTIMENSAT {
		tr.setsTimes.Store(true)
	}
	if number == unix.SYS_CLOCK_GETTIME || slices.Contains(tr.answered, number) && !slices.Contains(statCalls, number) && number != unix.SYS_SCHED_GETAFFINITY {
		tr.consulted.Store(true)
	}
	tr.outside[t] = false
	for _, arg := range t.PathArgs(number, call.Args) {
		path, to := tr.redirect(t, number, arg, call.Args)
		if to != "" {
			tr.consulted.Store(true)
			args[arg.Path] = tr.spare(t, len(to)+1)
			t.Write(args[arg.Path], append([]byte(to), 0))
		} else if path != "" && arg.Use&kernel.Writes != 0 && !files.Within(path, tr.base) {
			tr.outside[t] = true
		}
	}
	for _, i := range idArgs[number] {
		args[i] = uint64(tr.user.actual(uint32(args[i]), isGroupArg(number, i)))
	}
	if i := deadlineArg(call); i >= 0 {
		if at, ok := kernel.Load[unix.Timespec](t, args[i]); ok {
			args[i] = tr.spare(t, int(unsafe.Sizeof(at)))
			kernel.Store(t, args[i], tr.clock.realDeadline(at))
		}
	}
	if args != call.Args {
		t.SetArgs(args)
		return true
	}
	return tr.outside[t] || number == unix.SYS_CLOCK_GETTIME || number == unix.SYS_LSEEK || slices.Contains(tr.answered, number)
}

// deadlineArg returns the number of the argument that is a time of day to wait for, or -1.
func deadlineArg(call kernel.Syscall) int {
	switch {
	case call.Number == unix.SYS_FUTEX:
		return 3
	case call.Number == unix.SYS_CLOCK_NANOSLEEP && int32(call.Args[0]) == unix.CLOCK_REALTIME:
		return 2
	}
	return -1
}

// redirect returns the absolute path in an argument, and the one that the call gets in its
// place. Either may be empty.
func (s *scratch) redirect(t kernel.Thread, call uintptr, arg kernel.PathArg, a [6]uint64) (path, to string) {
	if arg.Path == kernel.None {
		return "", ""
	}
	dir, path := t.Spelt(arg, a)
	if _, standsIn := s.standIns[path]; standsIn && arg.Use&kernel.Writes == 0 {
		return path, s.standInPath(path)
	}
	base := t.Base(dir, path)
	if base == "" {
		return "", ""
	}
	_, opens := t.OpenFlags(call, a)
	whole := opens || call == kernel.Access || call == unix.SYS_FACCESSAT || call == unix.SYS_FACCESSAT2
	path = filepath.Join(base, path)
	return path, s.temp.redirect(path, arg.Use, whole)
}

// leave edits what a finished call gives, and returns its result.
func (tr *tracer) leave(t kernel.Thread, call kernel.Syscall, result int64) int64 {
	result = tr.disk.answer(t, call, tr.user.answer(t, call, result))
	// Each sandbox refuses such a write with another error, and without one it may work.
	// So the error varies here too, which keeps it out of oracles.
	if errno := unix.Errno(-result); tr.outside[t] && (errno == unix.EROFS || errno == unix.EACCES || errno == unix.EXDEV) {
		return -int64([]unix.Errno{unix.EROFS, unix.EPERM, unix.EACCES}[tr.variant%3])
	}
	if result < 0 {
		return result
	}
	editStat(t, call, func(s *unix.Stat_t) {
		tr.disk.showStat(s)
		tr.user.showStat(s)
		for _, at := range []*unix.Timespec{&s.Atim, &s.Mtim, &s.Ctim} {
			tr.clock.showSpec(at)
		}
	}, func(birth *unix.Timespec) {
		tr.disk.showBirth(birth)
		tr.clock.showSpec(birth)
	})
	return tr.clock.answer(t, call, result)
}
