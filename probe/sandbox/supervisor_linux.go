package sandbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A supervisor decides the calls that the seccomp filter cannot.
type supervisor struct {
	config
	job *atomic.Pointer[scratch] // holds nil in a shell
}

// install puts the calling thread under the rules, and serves the calls that they
// pass on. Calls of another architecture get the action foreign.
func (s supervisor) install(rules []kernel.Rule, foreign uint32) error {
	const listen = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	// Since Linux 5.19, a signal need not interrupt a call that is being decided.
	listener, err := kernel.Filter(rules, foreign, listen|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		listener, err = kernel.Filter(rules, foreign, listen)
	}
	if err == nil {
		// Since 6.6, the answer can come on the caller's own core.
		_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
		go s.serve(listener)
	}
	return err
}

// notice and answer are struct seccomp_notif and struct seccomp_notif_resp.
type notice struct {
	id         uint64
	pid, flags uint32
	number     int32
	arch       uint32
	ip         uint64
	args       [6]uint64
}

type answer struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// errContinue lets the kernel carry out the call.
var errContinue = errors.New("continue")

func (s supervisor) serve(listener int) {
	for {
		var n notice
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n)))
		if errno != 0 {
			continue // interrupted, or the caller has died
		}
		a := answer{id: n.id}
		if err := s.decide(kernel.Thread(n.pid), uintptr(n.number), n.args); errors.Is(err, errContinue) {
			a.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		} else if err != nil {
			errno = unix.EPERM
			errors.As(err, &errno)
			a.errno = -int32(errno)
		}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&a)))
	}
}

// decide carries out changes to files itself, on a descriptor that it has
// checked, so that the caller cannot swap the path in between.
func (s supervisor) decide(t kernel.Thread, call uintptr, a [6]uint64) error {
	chmod := func(mode uint64) func(string) error {
		return func(file string) error { return unix.Chmod(file, uint32(mode)&0o7777) }
	}
	// Without capabilities a file can only be given to its owner.
	chown := func(uid, gid uint64) func(string) error {
		return func(file string) error {
			var who *user
			if job := s.job.Load(); job != nil {
				who = job.user
			}
			u, g := int(int32(who.actual(uint32(uid), false))), int(int32(who.actual(uint32(gid), true)))
			if u != -1 && u != os.Getuid() || g != -1 && g != os.Getgid() {
				return unix.EPERM
			}
			return unix.Chown(file, -1, -1) // which clears the set-ID bits
		}
	}
	const cwd, noFollow = unix.AT_FDCWD, unix.AT_SYMLINK_NOFOLLOW
	fd := int(int32(a[0]))
	if args := kernel.PathCalls[call]; len(args) > 0 && args[0].Path != kernel.None && call != unix.SYS_OPENAT2 {
		// Only some calls take an empty path for their descriptor.
		flags := map[uintptr]uint64{unix.SYS_FCHOWNAT: a[4], unix.SYS_FCHMODAT2: a[3], unix.SYS_UTIMENSAT: a[3]}[call]
		if first, ok := kernel.Load[byte](t, a[args[0].Path]); ok && first == 0 && flags&unix.AT_EMPTY_PATH == 0 && call != unix.SYS_LINKAT {
			return unix.ENOENT
		}
	}
	switch call {
	case unix.SYS_CONNECT:
		return s.connect(t, t.Read(a[1], make([]byte, min(a[2], unix.SizeofSockaddrUnix))))
	case kernel.Chmod:
		return s.inside(t, cwd, t.Path(a[0]), 0, chmod(a[1]))
	case unix.SYS_FCHMOD:
		return s.inside(t, fd, "", 0, chmod(a[1]))
	case unix.SYS_FCHMODAT:
		return s.inside(t, fd, t.Path(a[1]), 0, chmod(a[2]))
	case unix.SYS_FCHMODAT2:
		return s.inside(t, fd, t.Path(a[1]), a[3], chmod(a[2]))
	case kernel.Chown:
		return s.inside(t, cwd, t.Path(a[0]), 0, chown(a[1], a[2]))
	case kernel.Lchown:
		return s.inside(t, cwd, t.Path(a[0]), noFollow, chown(a[1], a[2]))
	case unix.SYS_FCHOWN:
		return s.inside(t, fd, "", 0, chown(a[1], a[2]))
	case unix.SYS_FCHOWNAT:
		return s.inside(t, fd, t.Path(a[1]), a[4], chown(a[2], a[3]))
	case unix.SYS_UTIMENSAT:
		if job := s.job.Load(); job != nil {
			job.setsTimes.Store(true)
		}
		times, ok := kernel.Load[[2]unix.Timespec](t, a[2])
		if !ok {
			times[0].Nsec, times[1].Nsec = unix.UTIME_NOW, unix.UTIME_NOW
		}
		return s.inside(t, fd, t.Path(a[1]), a[3], func(file string) error { return unix.UtimesNanoAt(cwd, file, times[:], 0) })
	}
	if args := t.PathArgs(call, a); args != nil {
		return s.creating(t, args[len(args)-1], a)
	}
	// A signal: to its own group, or to a process or group that we started.
	if fd == 0 || fd != -1 && slices.Contains(descendants(), kernel.Thread(max(fd, -fd))) {
		return errContinue
	}
	return unix.ESRCH
}

// creating refuses to create a file in /tmp, which has the job run again with a tracer.
func (s supervisor) creating(t kernel.Thread, arg kernel.PathArg, a [6]uint64) error {
	dir, path := t.Spelt(arg, a)
	if base := t.Base(dir, path); arg.Use&kernel.Creates != 0 && base != "" && s.job.Load().temp.claims(filepath.Join(base, path)) {
		return unix.EROFS
	}
	return errContinue
}

func (s supervisor) connect(t kernel.Thread, address []byte) error {
	if len(address) < 3 {
		return unix.EINVAL
	}
	if binary.NativeEndian.Uint16(address) != unix.AF_UNIX || address[2] == 0 && s.Isolation == Namespaces && !s.Network {
		return errContinue // stays in the network that it was given
	}
	path, _, _ := bytes.Cut(address[2:], []byte{0})
	if len(path) == 0 {
		return unix.ECONNREFUSED
	}
	return s.inside(t, unix.AT_FDCWD, string(path), 0, func(string) error { return errContinue })
}

// inside finds the file that the thread means and, if that is its own to
// change, calls do with a path that cannot lead anywhere else.
func (s supervisor) inside(t kernel.Thread, dirfd int, path string, flags uint64, do func(string) error) error {
	how := unix.O_PATH | unix.O_CLOEXEC
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 && path != "" {
		how |= unix.O_NOFOLLOW
	}
	// The tracer never sees a call that comes here.
	if job := s.job.Load(); job != nil && job.traced {
		path = cmp.Or(job.temp.redirect(filepath.Join(t.Base(dirfd, path), path), 0, false), path)
	}
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		path = t.Proc(rest)
	} else if path == "" {
		path = t.FD(dirfd)
	} else if path[0] != '/' {
		path = t.FD(dirfd) + "/" + path
	}
	fd, err := unix.Open(path, how, 0)
	if err != nil {
		return err
	}
	defer closeFD(&fd)
	file := "/proc/self/fd/" + strconv.Itoa(fd)
	if actual, err := os.Readlink(file); err != nil || !s.owns(actual) && !strings.HasPrefix(actual, "pipe:") {
		return unix.EROFS
	}
	return do(file)
}
