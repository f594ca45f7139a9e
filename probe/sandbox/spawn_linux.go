package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A launch describes a process to start.
type launch struct {
	path, dir   string
	argv, env   []string
	umask       string
	files       []int
	hasTerminal bool
	terminal    int      // index in files
	traced      *scratch // what a tracer shows it; nil for no tracer
}

// A process is a started program.
type process struct {
	pid    int
	pidfd  int                  // readable once it has ended
	forked bool                 // by a [forkServer], whose socket pidfd then is
	gone   bool                 // it was forked, has ended and has left no process
	traced chan unix.WaitStatus // gets its status from its tracer, if any, and is closed when that ends
}

// wait kills the process if it still runs, and returns how it ended.
func (p *process) wait() (ended probe.Status) {
	if p.forked {
		ended, p.gone = awaitFork(p.pidfd)
		return ended
	}
	_ = unix.PidfdSendSignal(p.pidfd, unix.SIGKILL, nil, 0)
	closeFD(&p.pidfd)
	if p.traced != nil {
		return kernel.Status(<-p.traced)
	}
	var status unix.WaitStatus
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(p.pid, &status, 0, nil)
	}
	return kernel.Status(status)
}

// awaitTracer ends the processes that the tracer still follows, and then the tracer.
// Nothing else may wait for them meanwhile.
func (p *process) awaitTracer() {
	for p.traced != nil {
		select {
		case <-p.traced:
			return
		case <-time.After(200 * time.Microsecond):
			signalAll()
		}
	}
}

// A spawner is a thread that has given up its rights for good. Landlock,
// seccomp and capabilities belong to a thread, and pass to what it starts.
type spawner struct {
	work chan func()
}

// startSpawner starts a spawner for launches that are traced, or that are not.
func startSpawner(sv supervisor, traced bool) (*spawner, error) {
	s := &spawner{work: make(chan func())}
	ready := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so Go starts no thread from this one
		ready <- confineThread(sv, traced)
		for f := range s.work {
			f()
		}
	}()
	return s, <-ready
}

func confineThread(sv supervisor, traced bool) error {
	c := sv.config
	if c.Isolation == None {
		// Even so, a probe gets the same answers as in a sandbox, as far as the machine allows.
		if !c.Shell && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil && dropCapabilities() == nil && !traced {
			_ = sv.install(creatingRules(), unix.SECCOMP_RET_ALLOW)
		}
		return nil
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if c.Isolation == Namespaces && len(c.Helper.Argv) > 0 {
		if err := excludeHelper(c.Helper); err != nil {
			return fmt.Errorf("hiding the helper's files: %w", err)
		}
	}
	abi := landlockABI()
	if abi < 1 && c.Isolation == Landlock {
		return errors.New("the kernel does not offer Landlock")
	}
	// Version 1 forbids moving files between folders, so it is a last resort.
	if abi >= 2 || c.Isolation == Landlock {
		if err := restrictFiles(c, abi); err != nil {
			return fmt.Errorf("landlock: %w", err)
		}
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	rules := restrictions(c, abi)
	if !c.Shell && !traced {
		rules = append(rules, creatingRules()...)
	}
	return sv.install(rules, kernel.Fail(unix.ENOSYS))
}

// dropCapabilities is for good: with no_new_privs, not even root regains one at exec.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func (s *server) start(l launch) (p *process, err error) {
	if l.traced == nil {
		return s.spawner.start(l)
	}
	if s.tracing == nil {
		if s.tracing, err = startSpawner(s.supervisor(s.config), true); err != nil {
			s.tracing = nil
			return nil, err
		}
	}
	return s.tracing.start(l)
}

// start starts a process in a session of its own.
func (s *spawner) start(l launch) (*process, error) {
	p := &process{pidfd: -1}
	if l.traced != nil {
		p.traced = make(chan unix.WaitStatus, 1)
	}
	attr := &syscall.ProcAttr{Dir: l.dir, Env: l.env, Sys: &syscall.SysProcAttr{
		Setsid: true, Setctty: l.hasTerminal, Ctty: l.terminal, Ptrace: l.traced != nil, PidFD: &p.pidfd,
	}}
	for _, fd := range l.files {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	if mask, err := strconv.ParseInt(l.umask, 8, 0); err == nil {
		defer unix.Umask(unix.Umask(int(mask)))
	}
	started := make(chan error, 1)
	s.work <- func() {
		pid, err := syscall.ForkExec(l.path, l.argv, attr)
		p.pid = pid
		if err != nil || l.traced == nil {
			started <- err
			return
		}
		tr, err := attach(pid, l.traced)
		if err != nil {
			defer func() { started <- err }()
			closeFD(&p.pidfd)
		} else {
			started <- nil
		}
		tr.follow(p.traced)
	}
	if err := <-started; err != nil {
		return nil, fmt.Errorf("cannot start the program: %w", err)
	}
	return p, nil
}
