package kernel

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
)

// Follow are the ptrace options that trace a whole process tree.
const Follow = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_EXITKILL |
	unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE

// SyscallStop is the stop signal of a tracee that enters or leaves a call.
const SyscallStop = unix.SIGTRAP | 0x80

// A Syscall is struct ptrace_syscall_info.
type Syscall struct {
	Op     uint8
	_      [3]uint8
	Arch   uint32
	IP, SP uint64
	Number uint64 // when the call is left, its result
	Args   [6]uint64
	_      uint64
}

// Result returns what a finished call returned: a negated errno on failure.
func (s *Syscall) Result() int64 { return int64(s.Number) }

// A Thread is a thread of another process, by its ID.
type Thread int

// Ptrace makes a ptrace request that takes a number.
func (t Thread) Ptrace(request int, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// Syscall describes the call at which the thread is stopped.
func (t Thread) Syscall() (s Syscall, ok bool) {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(t),
		unsafe.Sizeof(s), uintptr(unsafe.Pointer(&s)), 0, 0)
	return s, errno == 0
}

// SetArgs replaces the arguments of the call that the thread is entering.
func (t Thread) SetArgs(args [6]uint64) {
	t.edit(func(regs [6]*uint64, _, _ *uint64) {
		for i, reg := range regs {
			*reg = args[i]
		}
	})
}

// Return ends the call that the thread is leaving with a result, and puts back the
// arguments that it was entered with, as callers count on those.
func (t Thread) Return(args [6]uint64, result int64) {
	t.edit(func(regs [6]*uint64, reg, _ *uint64) {
		for i, reg := range regs {
			*reg = args[i]
		}
		*reg = uint64(result)
	})
}

// SetResult replaces the result of the call that the thread is leaving.
func (t Thread) SetResult(result int64) {
	t.edit(func(_ [6]*uint64, reg, _ *uint64) { *reg = uint64(result) })
}

// SetSP moves the thread's stack pointer.
func (t Thread) SetSP(to uint64) { t.edit(func(_ [6]*uint64, _, sp *uint64) { *sp = to }) }

// A Siginfo is the start of siginfo_t, as kill and waitid fill it in.
type Siginfo struct {
	Signal, Errno, Code, _ int32
	PID, UID, Status       int32
	_                      [100]byte
}

// Siginfo describes the signal at which the thread is stopped.
func (t Thread) Siginfo() (s Siginfo, ok bool) {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(t), 0, uintptr(unsafe.Pointer(&s)), 0, 0)
	return s, errno == 0
}

// Read copies the thread's memory at addr into buf, and returns the part of buf
// that could be read.
func (t Thread) Read(addr uint64, buf []byte) []byte {
	if len(buf) == 0 {
		return buf
	}
	n, _ := unix.ProcessVMReadv(int(t), local(buf), []unix.RemoteIovec{{Base: uintptr(addr), Len: len(buf)}}, 0)
	return buf[:max(n, 0)]
}

func local(buf []byte) []unix.Iovec { return []unix.Iovec{{Base: &buf[0], Len: uint64(len(buf))}} }

func bytesOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }

// Load reads a value, which must hold no pointer, from the thread's memory.
func Load[T any](t Thread, addr uint64) (v T, ok bool) {
	buf := bytesOf(&v)
	ok = len(t.Read(addr, buf)) == len(buf)
	return v, ok
}

// Edit changes a value in the thread's memory, if it can be reached.
func Edit[T any](t Thread, addr uint64, edit func(*T)) {
	if v, ok := Load[T](t, addr); ok {
		edit(&v)
		Store(t, addr, v)
	}
}

// Store writes a value, which must hold no pointer, to the thread's memory.
func Store[T any](t Thread, addr uint64, v T) { t.Write(addr, bytesOf(&v)) }

// Write copies buf to the thread's memory, and reports whether all of it fitted.
func (t Thread) Write(addr uint64, buf []byte) bool {
	if len(buf) == 0 {
		return true
	}
	n, _ := unix.ProcessVMWritev(int(t), local(buf), []unix.RemoteIovec{{Base: uintptr(addr), Len: len(buf)}}, 0)
	return n == len(buf)
}

// ShrinkList overwrites the strings at addr, which must lie as the kernel put a new
// program's arguments or environment, with a list that takes no more room.
func (t Thread) ShrinkList(addr uint64, list []string) {
	first, _ := Load[uint64](t, addr)
	var pointers, text []byte
	for _, s := range list {
		pointers = binary.NativeEndian.AppendUint64(pointers, first+uint64(len(text)))
		text = append(append(text, s...), 0)
	}
	t.Write(first, text)
	t.Write(addr, binary.NativeEndian.AppendUint64(pointers, 0))
}

// Path reads the NUL-terminated path at addr. It is empty if there is none.
func (t Thread) Path(addr uint64) string {
	for _, size := range []int{256, unix.PathMax} {
		if path, _, ok := bytes.Cut(t.Read(addr, make([]byte, size)), []byte{0}); ok {
			return string(path)
		}
	}
	return ""
}

// Status translates the status of a process that has ended.
func Status(ws unix.WaitStatus) probe.Status {
	if !ws.Signaled() {
		return probe.Exit(ws.ExitStatus())
	}
	if name := unix.SignalName(ws.Signal()); name != "" {
		return probe.Signal(name)
	}
	return probe.Signal("SIG" + strconv.Itoa(int(ws.Signal())))
}

// KeyMode returns the mode of the terminal that is open as fd.
func KeyMode(fd int) probe.KeyMode {
	switch t, err := unix.IoctlGetTermios(fd, unix.TCGETS); {
	case err != nil || t.Lflag&unix.ICANON == 0:
		return probe.Raw
	case t.Lflag&unix.ECHO == 0:
		return probe.Hidden
	}
	return probe.Line
}
