package record

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// init runs on the main thread, which is the one that the tracer attaches to.
func init() {
	switch {
	case len(os.Args) >= 3 && os.Args[1] == shimWord:
		err := shim(filepath.Dir(os.Args[0]), os.Args[3:])
		fmt.Fprintln(os.Stderr, "specfirst: cannot run the target:", err)
		syscall.Exit(126)
	case len(os.Args) == 1 && os.Args[0] == tracerWord:
		serve()
		syscall.Exit(0)
	}
}

// shim becomes the target. If the tracer cannot be had, the caller's command
// still runs, and the session reports the loss.
func shim(dir string, args []string) error {
	target, err := os.ReadFile(filepath.Join(dir, "target"))
	if err != nil {
		return err
	}
	name, path, _ := strings.Cut(string(target), "\x00")
	if attach(filepath.Join(dir, "socket")) {
		if _, err := kernel.Filter(filterRules(), unix.SECCOMP_RET_ALLOW, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW); err != nil {
			return err
		}
	}
	return syscall.Exec(path, append([]string{name}, args...), withoutShim(os.Environ(), dir))
}

// attach reports whether the tracer behind the socket has attached to us.
func attach(socket string) bool {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	conn := os.NewFile(uintptr(fd), socket)
	defer conn.Close()
	if unix.Connect(fd, &unix.SockaddrUnix{Name: socket}) != nil {
		return false
	}
	if peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
		// Yama lets only an ancestor attach, unless we name another. Without
		// Yama this fails, harmlessly.
		_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(peer.Pid), 0, 0, 0)
	}
	signal := []byte{1}
	if unix.Sendto(fd, signal, unix.MSG_NOSIGNAL, nil) != nil {
		return false
	}
	n, _ := conn.Read(signal)
	return n == 1
}
