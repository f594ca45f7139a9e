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

// edit changes the registers of a stopped thread: the arguments of the call that it
// enters, the result of the one that it leaves, or its stack pointer.
func (t Thread) edit(change func(args [6]*uint64, result, sp *uint64)) {
	var r unix.PtraceRegs
	if unix.PtraceGetRegs(int(t), &r) == nil {
		change([6]*uint64{&r.Rdi, &r.Rsi, &r.Rdx, &r.R10, &r.R8, &r.R9}, &r.Rax, &r.Rsp)
		_ = unix.PtraceSetRegs(int(t), &r)
	}
}

// syscallInstruction makes a system call.
var syscallInstruction = []byte{0x0f, 0x05}

// setCall prepares registers for that instruction, and returns where it must stand.
func setCall(r *unix.PtraceRegs, number, a, b, c uint64) uintptr {
	r.Rax, r.Rdi, r.Rsi, r.Rdx = number, a, b, c
	return uintptr(r.Rip)
}
