package shim

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Shim connects to the tracer's socket, and waits for a byte that says that the
// tracer has attached. It then installs the filter and becomes the target. If the
// byte does not come, it becomes the target unfiltered, so the caller's command
// still runs.
type Shim struct {
	Name   string // the target's argv[0]
	Path   string // of the target
	Socket string
	Tracer int // its process ID; Yama lets only an ancestor attach, unless we name another
	Filter []unix.SockFilter
}

// The file is loaded whole at base: headers, code, a data, and what that points to.
const (
	base     = 0x400000
	codeAt   = base + 0x100
	codeSize = 0x300 // more than the code needs
	dataAt   = codeAt + codeSize
)

// data is what the code reads.
type data struct {
	Tracer               uint64
	Name, Path           uint64 // addresses of strings that end with a NUL
	Failure, FailureSize uint64
	FilterLen, Filter    uint64 // struct sock_fprog
	Address              unix.RawSockaddrUnix
}

// The assembly reads these from go_asm.h.
//
//nolint:unused // the linter does not read assembly
const (
	sysPrctl   = unix.SYS_PRCTL
	sysSocket  = unix.SYS_SOCKET
	sysConnect = unix.SYS_CONNECT
	sysRead    = unix.SYS_READ
	sysClose   = unix.SYS_CLOSE
	sysSeccomp = unix.SYS_SECCOMP
	sysExecve  = unix.SYS_EXECVE
	sysWrite   = unix.SYS_WRITE
	sysExit    = unix.SYS_EXIT_GROUP

	setTracer   = unix.PR_SET_PTRACER
	noNewPrivs  = unix.PR_SET_NO_NEW_PRIVS
	family      = unix.AF_UNIX
	stream      = unix.SOCK_STREAM
	addressSize = unix.SizeofSockaddrUnix
	setFilter   = unix.SECCOMP_SET_MODE_FILTER
	filterFlags = unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	cannotRun   = 126 // as a shell would exit
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// code returns the shim's machine code, which this process never runs.
func code() *[codeSize]byte

// Executable returns the shim as an ELF file.
func (s Shim) Executable() ([]byte, error) {
	d := data{Tracer: uint64(s.Tracer), FilterLen: uint64(len(s.Filter)), Address: unix.RawSockaddrUnix{Family: family}}
	if len(s.Socket) >= len(d.Address.Path) {
		return nil, errors.New(s.Socket + " is too long for a socket")
	}
	for i, c := range []byte(s.Socket) {
		d.Address.Path[i] = int8(c)
	}
	var tail []byte
	place := func(b []byte) (address uint64) {
		address = dataAt + uint64(unsafe.Sizeof(d)) + uint64(len(tail))
		tail = append(tail, b...)
		return address
	}
	failure := "specfirst: cannot run " + s.Path + "\n"
	d.Filter = place(padded(0, s.Filter))
	d.Name, d.Path = place([]byte(s.Name+"\x00")), place([]byte(s.Path+"\x00"))
	d.Failure, d.FailureSize = place([]byte(failure)), uint64(len(failure))

	size := place(nil) - base
	segments := []elf.Prog64{
		{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: base, Filesz: size, Memsz: size, Align: 1 << 16},
		{Type: uint32(elf.PT_GNU_STACK), Flags: uint32(elf.PF_R | elf.PF_W)},
	}
	header := elf.Header64{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_EXEC), Machine: uint16(machines[runtime.GOARCH]), Version: uint32(elf.EV_CURRENT), Entry: codeAt,
		Phentsize: uint16(binary.Size(segments[0])), Phnum: uint16(len(segments)),
	}
	header.Ehsize, header.Phoff = uint16(binary.Size(header)), uint64(binary.Size(header))
	return slices.Concat(padded(codeAt-base, header, segments), code()[:], padded(unsafe.Sizeof(d), d), tail), nil
}

// padded returns values of fixed size as bytes, with zeros up to the given size.
func padded(size uintptr, values ...any) []byte {
	var b []byte
	for _, v := range values {
		b, _ = binary.Append(b, binary.LittleEndian, v)
	}
	return append(b, make([]byte, max(0, int(size)-len(b)))...)
}
