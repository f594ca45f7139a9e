package shim

import (
	"syscall"
	"unsafe"
)

const (
	setNoNewPrivs = 38 // of prctl
	setModeFilter = 1  // of seccomp
	specAllow     = 4  // a flag of that
)

// init runs on the main thread, which is the one that the tracer attaches to.
func init() {
	cmdline, _ := readFile("/proc/self/cmdline")
	link, rest := cut(cmdline, "\x00")
	if word, rest := cut(rest, "\x00"); word == Word {
		var args []string // the script, and the caller's arguments
		for rest != "" {
			args = append(args, "")
			args[len(args)-1], rest = cut(rest, "\x00")
		}
		err := become(link[:max(0, len(link)-len("/run"))], args)
		_, _ = syscall.Write(2, []byte("specfirst: cannot run the target: "+err.Error()+"\n"))
		syscall.Exit(126)
	}
}

func readFile(path string) (string, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer syscall.Close(fd)
	var data []byte
	var buffer [4096]byte
	for {
		n, err := syscall.Read(fd, buffer[:])
		if n <= 0 && err != syscall.EINTR {
			return string(data), err
		}
		data = append(data, buffer[:max(n, 0)]...)
	}
}

// become runs the target in place of this process. If the tracer cannot be had, the
// caller's command still runs, and the session reports the loss.
func become(dir string, args []string) error {
	target, err := readFile(dir + "/" + Target)
	if err != nil {
		return err
	}
	name, rest := cut(target, "\x00")
	path, rest := cut(rest, "\x00")
	if attach(dir + "/" + Socket) {
		code := []byte(rest[2:])
		program := syscall.SockFprog{Len: uint16(len(code) / 8), Filter: (*syscall.SockFilter)(unsafe.Pointer(&code[0]))}
		_, _, _ = syscall.RawSyscall6(syscall.SYS_PRCTL, setNoNewPrivs, 1, 0, 0, 0, 0)
		if _, _, errno := syscall.RawSyscall(uintptr(rest[0])|uintptr(rest[1])<<8, setModeFilter, specAllow, uintptr(unsafe.Pointer(&program))); errno != 0 {
			return errno
		}
	}
	return syscall.Exec(path, append([]string{name}, args[min(1, len(args)):]...), Without(syscall.Environ(), dir))
}

// attach reports whether the tracer behind the socket has attached to us.
func attach(socket string) bool {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd)
	if syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket}) != nil {
		return false
	}
	if peer, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
		// Yama lets only an ancestor attach, unless we name another. Without
		// Yama this fails, harmlessly.
		_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_PTRACER, uintptr(peer.Pid), 0)
	}
	signal := []byte{1}
	if syscall.Sendto(fd, signal, syscall.MSG_NOSIGNAL, nil) != nil {
		return false
	}
	for {
		if n, err := syscall.Read(fd, signal); err != syscall.EINTR {
			return n == 1
		}
	}
}
