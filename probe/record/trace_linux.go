package record

import (
	"errors"
	"maps"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A trace watches one call: the process that the shim became, and its children.
type trace struct {
	leader  kernel.Thread
	threads map[kernel.Thread]*thread // every one seen, also those that ended
	call    *call                     // nil once the leader has ended
	host    *host
	files   *observer
	streams *streams // nil until the shim reaches its exec
	environ []string // for the target

	started     time.Time // zero until the shim has become the target
	interrupted bool      // by a signal from outside
	sentKill    bool      // one of its own processes sent SIGKILL
}

type thread struct {
	id     kernel.Thread
	labels labels      // shared by the threads of a process
	atExit func(int64) // gets the result of the call that it is in
}

func newTrace(leader kernel.Thread, h *host) *trace {
	argv, environ := leader.List("cmdline"), leader.List("environ")
	dir, _ := os.Readlink(leader.Proc("cwd"))
	c := h.newCall(argv[min(1, len(argv)):], environ, dir)
	if umask := leader.Field("status", "Umask"); umask != "0022" {
		c.Umask = umask
	}
	return &trace{
		leader: leader, threads: map[kernel.Thread]*thread{leader: {id: leader}},
		call: c, host: h, files: newObserver(c, h), environ: h.unrecorded(environ),
	}
}

// follow traces until no process is left. When the leader ends, and before its
// parent can learn of that, it calls done with the call, or nil if the shim
// never became the target.
func (t *trace) follow(done func(*call)) {
	const killed, dumped = 2, 3 // si_code, after 1 for exited
	for {
		var next kernel.Siginfo
		err := unix.Waitid(unix.P_ALL, 0, (*unix.Siginfo)(unsafe.Pointer(&next)),
			unix.WEXITED|unix.WSTOPPED|unix.WNOWAIT|unix.WALL|unix.WNOTHREAD, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return
		}
		id := kernel.Thread(next.PID)
		if id == t.leader && next.Code <= dumped && t.call != nil {
			status := unix.WaitStatus(next.Status << 8)
			if next.Code >= killed {
				status = unix.WaitStatus(next.Status)
			}
			done(t.finish(status))
		}
		var status unix.WaitStatus
		if next.Code > dumped && (next.Status == int32(kernel.SyscallStop) || next.Status>>8 == unix.PTRACE_EVENT_SECCOMP) {
			status = stopOf(next) // letting it go on consumes the stop
		} else if id == t.leader && next.Code > dumped {
			// Leave an exit that has come since for the next round.
			if status, err = waitForStop(id); err != nil {
				continue
			}
		} else if n, _ := unix.Wait4(int(id), &status, unix.WALL|unix.WNOHANG, nil); n <= 0 {
			continue
		}
		if status.Stopped() {
			t.stopped(t.thread(id), status)
		} else if th := t.threads[id]; th != nil {
			*th = thread{}
		}
	}
}

// waitForStop consumes a stop of the thread, and never its exit.
func waitForStop(id kernel.Thread) (unix.WaitStatus, error) {
	var info kernel.Siginfo
	err := unix.Waitid(unix.P_PID, int(id), (*unix.Siginfo)(unsafe.Pointer(&info)), unix.WSTOPPED|unix.WALL|unix.WNOHANG, nil)
	if err == nil && info.PID == 0 {
		err = unix.EAGAIN
	}
	return stopOf(info), err
}

func stopOf(info kernel.Siginfo) unix.WaitStatus { return unix.WaitStatus(info.Status<<8 | 0x7f) }

// thread returns the state of a thread, which may report before its parent.
func (t *trace) thread(id kernel.Thread) *thread {
	if th := t.threads[id]; th != nil && th.id != 0 {
		return th
	}
	related := func(field string) *thread {
		other, _ := strconv.Atoi(id.Field("status", field))
		return t.threads[kernel.Thread(other)]
	}
	th := &thread{id: id, labels: labels{}}
	if process := related("Tgid"); process != nil && process.id != 0 {
		th.labels = process.labels
	} else if parent := related("PPid"); parent != nil {
		maps.Copy(th.labels, parent.labels)
	}
	t.threads[id] = th
	return th
}

// stopped handles one stop of a thread, and lets it go on.
func (t *trace) stopped(th *thread, status unix.WaitStatus) {
	request, deliver := unix.PTRACE_CONT, unix.Signal(0)
	atExit := th.atExit
	th.atExit = nil
	switch signal, event := status.StopSignal(), int(status>>16); {
	case signal == kernel.SyscallStop:
		if s, ok := th.id.Syscall(); ok && atExit != nil && t.call != nil {
			atExit(s.Result())
		}
	case event == unix.PTRACE_EVENT_SECCOMP:
		if s, ok := th.id.Syscall(); ok && t.started.IsZero() && s.Number == unix.SYS_EXECVE {
			th.id.ShrinkList(s.Args[2], t.environ)
			t.streams, th.labels = newStreams(th.id, t.call)
		} else if ok && t.call != nil && !t.started.IsZero() {
			th.atExit = t.enter(th, uintptr(s.Number), s.Args)
			if th.atExit != nil {
				request = unix.PTRACE_SYSCALL
			}
		}
	case event == unix.PTRACE_EVENT_EXEC:
		if t.started.IsZero() {
			t.started = time.Now()
		}
	case event == unix.PTRACE_EVENT_FORK, event == unix.PTRACE_EVENT_VFORK, event == unix.PTRACE_EVENT_CLONE:
		if id, err := unix.PtraceGetEventMsg(int(th.id)); err == nil {
			t.adopt(th, kernel.Thread(id), event == unix.PTRACE_EVENT_CLONE)
		}
	case event == unix.PTRACE_EVENT_STOP:
		if signal != unix.SIGTRAP {
			request = unix.PTRACE_LISTEN // job control has stopped it
		}
	default:
		deliver = signal
		t.interrupted = t.interrupted || t.fromOutside(th, signal)
	}
	_ = th.id.Ptrace(request, uintptr(deliver))
}

func (t *trace) adopt(parent *thread, id kernel.Thread, isThread bool) {
	if known := t.threads[id]; known != nil && known.id != 0 {
		return
	}
	child := &thread{id: id, labels: parent.labels}
	if !isThread {
		child.labels = maps.Clone(parent.labels)
	}
	t.threads[id] = child
}

// fromOutside reports whether a signal is one that a replay would not get.
func (t *trace) fromOutside(th *thread, signal unix.Signal) bool {
	switch signal {
	case unix.SIGCHLD, unix.SIGURG, unix.SIGWINCH, unix.SIGCONT, unix.SIGSTOP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU:
		return false
	}
	const user, queue, tkill = 0, -1, -6 // si_code
	info, _ := th.id.Siginfo()
	if info.Code == user || info.Code == queue || info.Code == tkill {
		return t.threads[kernel.Thread(info.PID)] == nil
	}
	return signal == unix.SIGINT || signal == unix.SIGQUIT || signal == unix.SIGHUP // from the terminal
}

func (t *trace) finish(status unix.WaitStatus) *call {
	c := t.call
	t.call = nil
	if t.streams != nil {
		t.streams.finish()
	}
	if t.started.IsZero() {
		return nil
	}
	c.Started, c.Took = t.started, time.Since(t.started)
	t.files.finish(t.streams.isOutput)
	switch {
	case t.interrupted || status.Signal() == unix.SIGKILL && !t.sentKill:
		c.Status = probe.Interrupted
	case t.streams.cutOff:
		c.Status = probe.CutOff
	default:
		c.Status = kernel.Status(status)
	}
	t.host.redact(c)
	return c
}
