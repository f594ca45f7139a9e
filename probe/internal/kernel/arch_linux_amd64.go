package kernel

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// System calls that only older architectures have.
const (
	Open      = unix.SYS_OPEN
	Creat     = unix.SYS_CREAT
	Stat      = unix.SYS_STAT
	Lstat     = unix.SYS_LSTAT
	Access    = unix.SYS_ACCESS
	Readlink  = unix.SYS_READLINK
	Mkdir     = unix.SYS_MKDIR
	Mknod     = unix.SYS_MKNOD
	Rmdir     = unix.SYS_RMDIR
	Unlink    = unix.SYS_UNLINK
	Rename    = unix.SYS_RENAME
	Link      = unix.SYS_LINK
	Symlink   = unix.SYS_SYMLINK
	Chmod     = unix.SYS_CHMOD
	Chown     = unix.SYS_CHOWN
	Lchown    = unix.SYS_LCHOWN
	Utime     = unix.SYS_UTIME
	Utimes    = unix.SYS_UTIMES
	Futimesat = unix.SYS_FUTIMESAT
	Getdents  = unix.SYS_GETDENTS
	Dup2      = unix.SYS_DUP2
	Time      = unix.SYS_TIME
)

// AddToResult adds n to the result of the call that the thread is leaving.
func (t Thread) AddToResult(n int64) {
	var regs unix.PtraceRegs
	if unix.PtraceGetRegs(int(t), &regs) == nil {
		regs.Rax += uint64(n)
		_ = unix.PtraceSetRegs(int(t), &regs)
	}
}
