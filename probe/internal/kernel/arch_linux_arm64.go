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

// AddToResult adds n to the result of the call that the thread is leaving.
func (t Thread) AddToResult(n int64) {
	var regs unix.PtraceRegs
	if unix.PtraceGetRegs(int(t), &regs) == nil {
		regs.Regs[0] += uint64(n)
		_ = unix.PtraceSetRegs(int(t), &regs)
	}
}
