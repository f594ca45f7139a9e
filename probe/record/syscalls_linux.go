package record

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A pathArg says which arguments of a system call name a file, and what the
// call does with it.
type pathArg struct {
	dir, path int // argument numbers, or none
	use       use
}

const none = -1

// pathCalls are the calls whose use of a file does not depend on their flags.
// A link that may not be followed is followed anyway: that stores a little more.
var pathCalls = map[uintptr][]pathArg{
	kernel.Stat:         {{none, 0, follow}},
	kernel.Lstat:        {{none, 0, 0}},
	kernel.Access:       {{none, 0, follow}},
	kernel.Readlink:     {{none, 0, 0}},
	unix.SYS_CHDIR:      {{none, 0, follow}},
	unix.SYS_NEWFSTATAT: {{0, 1, follow}},
	unix.SYS_STATX:      {{0, 1, follow}},
	unix.SYS_FACCESSAT:  {{0, 1, follow}},
	unix.SYS_FACCESSAT2: {{0, 1, follow}},
	unix.SYS_READLINKAT: {{0, 1, 0}},
	unix.SYS_UTIMENSAT:  {{0, 1, follow}},
	unix.SYS_EXECVE:     {{none, 0, follow | read | run}},
	unix.SYS_EXECVEAT:   {{0, 1, follow | read | run}},
	kernel.Getdents:     {{0, none, list}},
	unix.SYS_GETDENTS64: {{0, none, list}},
	kernel.Creat:        {{none, 0, follow | write}},
	kernel.Mkdir:        {{none, 0, write}},
	kernel.Mknod:        {{none, 0, write}},
	kernel.Unlink:       {{none, 0, write}},
	kernel.Symlink:      {{none, 1, write}},
	unix.SYS_MKDIRAT:    {{0, 1, write}},
	unix.SYS_MKNODAT:    {{0, 1, write}},
	unix.SYS_SYMLINKAT:  {{1, 2, write}},
	kernel.Rmdir:        {{none, 0, write | list}},
	unix.SYS_UNLINKAT:   {{0, 1, write | list}},
	unix.SYS_TRUNCATE:   {{none, 0, follow | read | write}},
	kernel.Chmod:        {{none, 0, follow | read | write}},
	unix.SYS_FCHMOD:     {{0, none, read | write}},
	unix.SYS_FCHMODAT:   {{0, 1, follow | read | write}},
	unix.SYS_FCHMODAT2:  {{0, 1, follow | read | write}},
	kernel.Link:         {{none, 0, read}, {none, 1, write}},
	unix.SYS_LINKAT:     {{0, 1, read}, {2, 3, write}},
	kernel.Rename:       {{none, 0, read | write | move}, {none, 1, write | move}},
	unix.SYS_RENAMEAT:   {{0, 1, read | write | move}, {2, 3, write | move}},
	unix.SYS_RENAMEAT2:  {{0, 1, read | write | move}, {2, 3, write | move}},
}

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
		kernel.Open, unix.SYS_OPENAT, unix.SYS_OPENAT2, unix.SYS_BIND,
	} {
		rules = append(rules, kernel.Rule{Call: call, Action: stop})
	}
	for call := range pathCalls {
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
	case kernel.Open:
		return t.open(th, unix.AT_FDCWD, th.id.Path(a[0]), a[1])
	case unix.SYS_OPENAT:
		return t.open(th, fd, th.id.Path(a[1]), a[2])
	case unix.SYS_OPENAT2:
		flags, _ := kernel.Load[uint64](th.id, a[2])
		return t.open(th, fd, th.id.Path(a[1]), flags)
	case unix.SYS_BIND:
		address := th.id.Read(a[1], make([]byte, min(a[2], unix.SizeofSockaddrUnix)))
		if len(address) > 2 && binary.NativeEndian.Uint16(address) == unix.AF_UNIX {
			path, _, _ := bytes.Cut(address[2:], []byte{0})
			t.touch(th, unix.AT_FDCWD, string(path), write)
		}
	case unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL:
		t.sentKill = true
	}
	for _, arg := range pathCalls[number] {
		dir, path := unix.AT_FDCWD, "."
		if arg.dir != none {
			dir = int(int32(a[arg.dir]))
		}
		if arg.path != none {
			path = th.id.Path(a[arg.path])
		}
		t.touch(th, dir, path, arg.use)
	}
	return nil
}

func (t *trace) open(th *thread, dir int, path string, flags uint64) func(int64) {
	atExit := t.noteOpen(th, dir, path, flags)
	if !t.host.Target.Sealed {
		return atExit
	}
	return func(fd int64) {
		target, _ := os.Stat(t.host.Target.Path)
		if opened, err := os.Stat(th.id.FD(int(fd))); fd >= 0 && err == nil && os.SameFile(opened, target) {
			th.id.AddToResult(-fd - int64(unix.EACCES))
			t.interrupted = true // a replay would not be refused
		} else if atExit != nil {
			atExit(fd)
		}
	}
}

func (t *trace) noteOpen(th *thread, dir int, path string, flags uint64) func(int64) {
	if strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") || strings.HasPrefix(path, "/proc/") && strings.Contains(path, "/fd/") {
		return th.labels.give(t.streams.named(th, path))
	}
	u := follow
	if flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) != unix.O_RDONLY {
		u |= write
	}
	if flags&(unix.O_TRUNC|unix.O_EXCL|unix.O_PATH) == 0 {
		u |= read
	}
	t.touch(th, dir, path, u)
	return nil
}

func (t *trace) touch(th *thread, dir int, path string, u use) {
	if path == "" {
		return
	}
	base := "/"
	if path[0] != '/' {
		var err error
		if base, err = os.Readlink(th.id.FD(dir)); err != nil || base[0] != '/' {
			return
		}
	}
	t.files.touch(base, path, u)
}
