package kernel

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Rule gives a system call a seccomp action.
type Rule struct {
	Call   uintptr
	Action uint32
	// If Mask is not zero, the rule applies only when the low 32 bits of
	// argument Arg, masked, equal Value.
	Arg, Mask, Value uint32
}

// Fail returns the action that makes a call fail with errno.
func Fail(errno unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(errno) }

// Program compiles rules, of which the first that applies wins. Calls of another
// architecture get the action foreign.
func Program(rules []Rule, foreign uint32) []unix.SockFilter {
	const (
		load = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		jeq  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		jge  = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		and  = unix.BPF_ALU | unix.BPF_AND | unix.BPF_K
		ret  = unix.BPF_RET | unix.BPF_K

		numberAt, archAt, argsAt = 0, 4, 16 // in struct seccomp_data
		x32Bit                   = 0x40000000
	)
	type op = unix.SockFilter
	program := []op{
		{Code: load, K: archAt}, {Code: jeq, K: auditArch, Jf: 2},
		{Code: load, K: numberAt}, {Code: jge, K: x32Bit, Jf: 1},
		{Code: ret, K: foreign},
	}
	for len(rules) > 0 {
		// Installing a program takes time by its length, so neighbours share a return.
		r, n := rules[0], 0
		for n < min(len(rules), math.MaxUint8) && rules[n].Mask == 0 && rules[n].Action == r.Action {
			n++
		}
		if n > 0 {
			for i, same := range rules[:n-1] {
				program = append(program, op{Code: jeq, K: uint32(same.Call), Jt: uint8(n - 1 - i)})
			}
			program = append(program, op{Code: jeq, K: uint32(rules[n-1].Call), Jf: 1}, op{Code: ret, K: r.Action})
			rules = rules[n:]
			continue
		}
		rules = rules[1:]
		program = append(program,
			op{Code: jeq, K: uint32(r.Call), Jf: 5},
			op{Code: load, K: argsAt + 8*r.Arg}, op{Code: and, K: r.Mask}, op{Code: jeq, K: r.Value, Jf: 1},
			op{Code: ret, K: r.Action},
			op{Code: load, K: numberAt})
	}
	return append(program, op{Code: ret, K: unix.SECCOMP_RET_ALLOW})
}

// Filter puts the calling thread and its future children under the [Program] of the
// rules. It returns the listener if flags asks for one.
func Filter(rules []Rule, foreign uint32, flags uintptr) (listener int, err error) {
	program := Program(rules, foreign)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	prog := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	return int(fd), nil
}

// Filter puts a tracee under the [Program] of the rules. The tracee must be stopped at the
// first instruction of a new program, have no_new_privs, and have free memory at spare.
//
// It makes the call itself, as a filter that it inherited would also hold for its tracer,
// and for the exec that started it.
func (t Thread) Filter(rules []Rule, spare uint64) error {
	program := Program(rules, unix.SECCOMP_RET_ALLOW)
	data := binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, uint64(len(program))), spare+16) // struct sock_fprog
	for i := range program {
		data = append(data, bytesOf(&program[i])...)
	}
	pid := int(t)
	var saved unix.PtraceRegs
	if err := unix.PtraceGetRegs(pid, &saved); err != nil || !t.Write(spare, data) {
		return cmp.Or(err, error(unix.EPERM))
	}
	regs, code := saved, make([]byte, len(syscallInstruction))
	at := setCall(&regs, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, spare)
	_, err1 := unix.PtracePeekText(pid, at, code)
	_, err2 := unix.PtracePokeText(pid, at, syscallInstruction)
	if err := errors.Join(err1, err2, unix.PtraceSetRegs(pid, &regs), unix.PtraceSingleStep(pid)); err != nil {
		return err
	}
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		err = unix.Waitid(unix.P_PID, pid, &unix.Siginfo{}, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT|unix.WALL, nil)
	}
	var result int64
	t.edit(func(_ [6]*uint64, reg, _ *uint64) { result = int64(*reg) })
	if result != 0 {
		return fmt.Errorf("seccomp: %w", unix.Errno(-result))
	}
	_, err := unix.PtracePokeText(pid, at, code)
	return errors.Join(err, unix.PtraceSetRegs(pid, &saved))
}
