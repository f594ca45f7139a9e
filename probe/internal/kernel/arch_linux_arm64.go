package kernel

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// System calls that arm64 does not have. No call has these numbers.
const (
	Open = 1<<20 + iota
	Creat
	Stat
	Lstat
	Access
	Readlink
	Mkdir
	Mknod
	Rmdir
	Unlink
	Rename
	Link
	Symlink
	Chmod
	Chown
	Lchown
	Utime
	Utimes
	Futimesat
	Getdents
	Dup2
	Time
)

// AddToResult is needed for Time alone, which arm64 does not have.
func (Thread) AddToResult(int64) {}
