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

// edit changes the registers of a stopped thread: the arguments of the call that it
// enters, the result of the one that it leaves, or its stack pointer.
func (t Thread) edit(change func(args [6]*uint64, result, sp *uint64)) {
	var r unix.PtraceRegs
	if unix.PtraceGetRegs(int(t), &r) == nil {
		x := &r.Regs
		change([6]*uint64{&x[0], &x[1], &x[2], &x[3], &x[4], &x[5]}, &x[0], &r.Sp)
		_ = unix.PtraceSetRegs(int(t), &r)
	}
}

// syscallInstruction makes a system call.
var syscallInstruction = []byte{0x01, 0x00, 0x00, 0xd4}

// setCall prepares registers for that instruction, and returns where it must stand.
func setCall(r *unix.PtraceRegs, number, a, b, c uint64) uintptr {
	r.Regs[8], r.Regs[0], r.Regs[1], r.Regs[2] = number, a, b, c
	return uintptr(r.Pc)
}
