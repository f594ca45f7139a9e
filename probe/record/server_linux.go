package record

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
	"github.com/specfirst/specfirst/probe/record/internal/shim"
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == tracerWord {
		serve()
		syscall.Exit(0)
	}
}

// The tracer is a process of its own because a traced program cannot outlive
// it, and a call may leave a daemon behind.
func tracerCommand() (*exec.Cmd, error) {
	return &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{tracerWord}, Env: []string{}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}, nil
}

// A server accepts shims and traces each on a thread of its own.
type server struct {
	setup
	host    host
	traces  sync.WaitGroup
	running atomic.Int64 // calls that have not ended
	number  atomic.Int64 // of the last call to end

	mu       sync.Mutex
	failures int
	failure  error // the first
}

func serve() {
	signal.Ignore(unix.SIGPIPE, unix.SIGHUP)
	// Holding a pipe of the user's would keep its reader waiting.
	for _, fd := range kernel.Numbered[int]("/proc/self/fd") {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && fd > 2 && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
	s := &server{}
	reports := gob.NewEncoder(os.Stdout)
	if gob.NewDecoder(os.Stdin).Decode(&s.setup) != nil {
		return
	}
	s.host = newHost(s.setup)
	socket := filepath.Join(s.Dir, "socket")
	listener, err := listen(socket)
	if err := errors.Join(err, s.writeShim(socket)); err != nil {
		_ = reports.Encode(report{Error: err.Error()})
		return
	}
	s.traces.Go(func() { s.accept(listener) })
	_ = reports.Encode(report{})

	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = unix.Shutdown(listener, unix.SHUT_RDWR)
	for deadline := time.Now().Add(time.Second); s.running.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	final := report{Running: int(s.running.Load())}
	s.mu.Lock()
	if s.failure != nil {
		final.Error = fmt.Sprintf("%d calls ran but were not recorded: %v", s.failures, s.failure)
	}
	s.mu.Unlock()
	if reports.Encode(final) != nil {
		defer os.RemoveAll(s.Dir) // the session was killed
	}
	s.traces.Wait()
}

// writeShim is the tracer's job because it never forks: a child that held the file
// open would make it busy.
func (s *server) writeShim(socket string) error {
	data, err := shim.Shim{
		Name: s.Target.Name, Path: s.Target.Path, Socket: socket, Tracer: os.Getpid(),
		Filter: kernel.Program(filterRules(), unix.SECCOMP_RET_ALLOW),
	}.Executable()
	if err != nil {
		return err
	}
	return errors.Join(os.Mkdir(filepath.Dir(s.shim()), 0o700), os.WriteFile(s.shim(), data, 0o700))
}

func listen(path string) (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	return fd, errors.Join(unix.Bind(fd, &unix.SockaddrUnix{Name: path}), unix.Listen(fd, unix.SOMAXCONN))
}

func (s *server) accept(listener int) {
	for {
		fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ECONNABORTED) {
			continue
		}
		if err != nil {
			_ = unix.Shutdown(listener, unix.SHUT_RDWR) // or shims would wait for ever
			if !errors.Is(err, unix.EINVAL) {
				s.fail(err)
			}
			return
		}
		s.traces.Go(func() { s.fail(s.trace(os.NewFile(uintptr(fd), "shim"))) })
	}
}

func (s *server) fail(err error) {
	if err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures++
	if s.failure == nil {
		s.failure = err
	}
}

// trace follows the shim at the other end of conn, and all that it starts.
func (s *server) trace(conn *os.File) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer conn.Close()
	peer, err := unix.GetsockoptUcred(int(conn.Fd()), unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return err
	}
	leader := kernel.Thread(peer.Pid)
	if err := leader.Ptrace(unix.PTRACE_SEIZE, kernel.Follow|unix.PTRACE_O_TRACESECCOMP); err != nil {
		tracer := leader.Field("status", "TracerPid")
		if _, ours := os.Stat("/proc/self/task/" + tracer); ours == nil || leader.Field("status", "Umask") == "" {
			return nil // part of a call that is being recorded, or killed before it began
		}
		return fmt.Errorf("recording needs ptrace, which was refused (by a debugger, a container or kernel.yama.ptrace_scope): %w", err)
	}
	s.running.Add(1)
	_, _ = conn.Write([]byte{1})
	t := newTrace(leader, &s.host) // meanwhile the shim gets as far as its exec
	t.follow(func(c *call) {
		defer s.running.Add(-1)
		if c != nil {
			s.fail(c.save(filepath.Join(s.Calls, fmt.Sprintf("%09d%s", s.number.Add(1), callSuffix))))
		}
	})
	return nil
}
