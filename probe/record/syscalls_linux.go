package record

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// filterRules stop the program at the calls that enter handles.
func filterRules() []kernel.Rule {
	const stop, whole = unix.SECCOMP_RET_TRACE, ^uint32(0)
	rules := []kernel.Rule{
		{Call: unix.SYS_FCNTL, Arg: 1, Mask: whole, Value: unix.F_DUPFD, Action: stop},
		{Call: unix.SYS_FCNTL, Arg: 1, Mask: whole, Value: unix.F_DUPFD_CLOEXEC, Action: stop},
		{Call: unix.SYS_KILL, Arg: 1, Mask: whole, Value: uint32(unix.SIGKILL), Action: stop},
		{Call: unix.SYS_TKILL, Arg: 1, Mask: whole, Value: uint32(unix.SIGKILL), Action: stop},
		{Call: unix.SYS_TGKILL, Arg: 2, Mask: whole, Value: uint32(unix.SIGKILL), Action: stop},
		// These move bytes that never pass through the program's memory. Their
		// callers all fall back to read and write on these errors.
		{Call: unix.SYS_SPLICE, Action: kernel.Fail(unix.EINVAL)},
		{Call: unix.SYS_VMSPLICE, Action: kernel.Fail(unix.EINVAL)},
		{Call: unix.SYS_TEE, Action: kernel.Fail(unix.EINVAL)},
		{Call: unix.SYS_SENDFILE, Action: kernel.Fail(unix.EINVAL)},
		{Call: unix.SYS_COPY_FILE_RANGE, Action: kernel.Fail(unix.ENOSYS)},
		{Call: unix.SYS_IO_URING_SETUP, Action: kernel.Fail(unix.ENOSYS)},
	}
	for _, call := range []uintptr{
		unix.SYS_READ, unix.SYS_READV, unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_DUP, kernel.Dup2, unix.SYS_DUP3,
		unix.SYS_BIND,
	} {
		rules = append(rules, kernel.Rule{Call: call, Action: stop})
	}
	for call := range kernel.PathCalls {
		rules = append(rules, kernel.Rule{Call: call, Action: stop})
	}
	return rules
}

// enter notes a system call that is about to run. If its result matters, it
// returns a function to be given that.
func (t *trace) enter(th *thread, number uintptr, a [6]uint64) func(int64) {
	fd := int(int32(a[0]))
	switch number {
	case unix.SYS_READ, unix.SYS_WRITE:
		return t.streams.transfer(th, fd, number == unix.SYS_READ, []span{{a[1], a[2]}})
	case unix.SYS_READV, unix.SYS_WRITEV:
		if th.labels[fd] == nil {
			return nil
		}
		spans := make([]span, min(a[2], 1024))
		for i := range spans {
			spans[i], _ = kernel.Load[span](th.id, a[1]+16*uint64(i))
		}
		return t.streams.transfer(th, fd, number == unix.SYS_READV, spans)
	case unix.SYS_DUP, kernel.Dup2, unix.SYS_DUP3, unix.SYS_FCNTL:
		return th.labels.give(th.labels[fd])
	case unix.SYS_BIND:
		address := th.id.Read(a[1], make([]byte, min(a[2], unix.SizeofSockaddrUnix)))
		if len(address) > 2 && binary.NativeEndian.Uint16(address) == unix.AF_UNIX {
			path, _, _ := bytes.Cut(address[2:], []byte{0})
			t.touch(th, unix.AT_FDCWD, string(path), write)
		}
	case unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL:
		t.sentKill = true
	}
	for _, arg := range th.id.PathArgs(number, a) {
		dir, path := th.id.Spelt(arg, a)
		if _, opens := th.id.OpenFlags(number, a); opens {
			return t.open(th, dir, path, arg.Use)
		}
		t.touch(th, dir, path, arg.Use)
	}
	return nil
}

func (t *trace) open(th *thread, dir int, path string, u use) func(int64) {
	atExit := t.noteOpen(th, dir, path, u)
	if !t.host.Target.Sealed {
		return atExit
	}
	return func(fd int64) {
		target, _ := os.Stat(t.host.Target.Path)
		if opened, err := os.Stat(th.id.FD(int(fd))); fd >= 0 && err == nil && os.SameFile(opened, target) {
			th.id.SetResult(-int64(unix.EACCES))
			t.interrupted = true // a replay would not be refused
		} else if atExit != nil {
			atExit(fd)
		}
	}
}

func (t *trace) noteOpen(th *thread, dir int, path string, u use) func(int64) {
	if strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") || strings.HasPrefix(path, "/proc/") && strings.Contains(path, "/fd/") {
		return th.labels.give(t.streams.named(th, path))
	}
	t.touch(th, dir, path, u)
	return nil
}

func (t *trace) touch(th *thread, dir int, path string, u use) {
	if base := th.id.Base(dir, path); base != "" {
		t.files.touch(base, path, u)
	}
}
