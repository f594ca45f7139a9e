package door

import (
	"encoding/gob"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stub has the server make this process's call, and ends as that does.
func stub(socket string) (err error) {
	c := call{Args: os.Args[1:], Env: os.Environ(), Umask: unix.Umask(0)}
	if c.Dir, err = unix.Getwd(); err != nil {
		return err
	}
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 && fd < 1024 && len(c.Numbers) < mostFiles {
			c.Numbers = append(c.Numbers, fd)
		}
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGWINCH)
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	if _, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(c.Numbers...), nil); err != nil {
		return err
	}
	enc := gob.NewEncoder(conn)
	if err := enc.Encode(c); err != nil {
		return err
	}
	go func() {
		for s := range signals {
			_ = enc.Encode(notice{s.(unix.Signal)})
		}
	}()
	var status unix.WaitStatus
	if err := gob.NewDecoder(conn).Decode(&status); err != nil {
		return err
	}
	if status.Signaled() {
		// Go's own handler would print a traceback, or ignore the signal.
		var byDefault [4]uint64 // struct sigaction
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(status.Signal()), uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0)
		_ = unix.Tgkill(os.Getpid(), unix.Gettid(), status.Signal())
	}
	syscall.Exit(status.ExitStatus())
	return nil
}
