package sandbox

import (
	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// restrictions close the gaps that namespaces and Landlock leave. Calls that
// are safe only for some arguments go to a supervisor.
func restrictions(c config, abi int) []kernel.Rule {
	const whole = ^uint32(0)
	var rules []kernel.Rule
	add := func(action uint32, calls ...uintptr) {
		for _, call := range calls {
			rules = append(rules, kernel.Rule{Call: call, Action: action})
		}
	}
	when := func(call uintptr, arg, mask, value, action uint32) {
		rules = append(rules, kernel.Rule{Call: call, Arg: arg, Mask: mask, Value: value, Action: action})
	}
	deny := kernel.Fail(unix.EPERM)

	// io_uring would bypass this filter. The others reach state that is shared
	// with the machine, or that no archive holds.
	add(kernel.Fail(unix.ENOSYS), unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_FILE_SETATTR)
	add(kernel.Fail(unix.EOPNOTSUPP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT)
	// A socket in the file system can be reached through a read-only mount.
	add(unix.SECCOMP_RET_USER_NOTIF, unix.SYS_CONNECT)
	// A user namespace would refuse another owner with an error of its own.
	add(unix.SECCOMP_RET_USER_NOTIF, kernel.Chown, kernel.Lchown, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT)

	if c.Isolation == Landlock {
		const fsIOCFSSetXattr = 0x401c5820
		add(unix.SECCOMP_RET_USER_NOTIF, kernel.Chmod, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_UTIMENSAT)
		add(deny, kernel.Utime, kernel.Utimes, kernel.Futimesat, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
			unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
			unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL)
		when(unix.SYS_IOCTL, 1, whole, unix.FS_IOC_SETFLAGS, deny)
		when(unix.SYS_IOCTL, 1, whole, fsIOCFSSetXattr, deny)
		when(unix.SYS_IOCTL, 1, whole, unix.TIOCSTI, deny)
		if abi < 3 {
			add(deny, unix.SYS_TRUNCATE)
		}
		if abi < 6 {
			add(unix.SECCOMP_RET_USER_NOTIF, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_RT_SIGQUEUEINFO)
			add(kernel.Fail(unix.ENOSYS), unix.SYS_PIDFD_SEND_SIGNAL)
		}
	}
	if c.Isolation == Namespaces || c.Network {
		for _, family := range []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
			when(unix.SYS_SOCKET, 0, whole, family, unix.SECCOMP_RET_ALLOW)
		}
	}
	// A datagram needs no connect, so the supervisor would not see where it goes.
	for _, call := range []uintptr{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
		when(call, 1, 0xe, unix.SOCK_DGRAM, kernel.Fail(unix.EACCES))
	}
	when(unix.SYS_SOCKET, 0, whole, unix.AF_UNIX, unix.SECCOMP_RET_ALLOW)
	add(kernel.Fail(unix.EACCES), unix.SYS_SOCKET)
	return rules
}

// creatingRules show the supervisor each call that may create a file. See [tempMap].
func creatingRules() []kernel.Rule {
	const ask, tmpfile = unix.SECCOMP_RET_USER_NOTIF, unix.O_TMPFILE &^ unix.O_DIRECTORY
	rules := []kernel.Rule{{Call: unix.SYS_OPENAT2, Action: ask}}
	for call, args := range kernel.PathCalls {
		if args[len(args)-1].Use&kernel.Creates != 0 {
			rules = append(rules, kernel.Rule{Call: call, Action: ask})
		}
	}
	for _, flag := range []uint32{unix.O_CREAT, tmpfile} {
		rules = append(rules,
			kernel.Rule{Call: kernel.Open, Arg: 1, Mask: flag, Value: flag, Action: ask},
			kernel.Rule{Call: unix.SYS_OPENAT, Arg: 2, Mask: flag, Value: flag, Action: ask})
	}
	return rules
}
