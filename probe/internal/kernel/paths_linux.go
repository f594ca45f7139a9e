package kernel

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A PathArg says which arguments of a system call name a file, and what the call
// does with it.
type PathArg struct {
	Dir, Path int // numbers of arguments, or None
	Use       Use
}

// None stands for an argument that a call does not have.
const None = -1

// PathCalls are the calls that name files. A link that may not be followed counts
// as followed. For the calls that open a file, see [PathArgs].
var PathCalls = map[uintptr][]PathArg{
	Open:                {{None, 0, Follows}},
	unix.SYS_OPENAT:     {{0, 1, Follows}},
	unix.SYS_OPENAT2:    {{0, 1, Follows}},
	Stat:                {{None, 0, Follows}},
	Lstat:               {{None, 0, 0}},
	Access:              {{None, 0, Follows}},
	Readlink:            {{None, 0, 0}},
	unix.SYS_CHDIR:      {{None, 0, Follows}},
	unix.SYS_STATFS:     {{None, 0, Follows}},
	unix.SYS_GETXATTR:   {{None, 0, Follows}},
	unix.SYS_LGETXATTR:  {{None, 0, 0}},
	unix.SYS_LISTXATTR:  {{None, 0, Follows}},
	unix.SYS_LLISTXATTR: {{None, 0, 0}},
	unix.SYS_NEWFSTATAT: {{0, 1, Follows}},
	unix.SYS_STATX:      {{0, 1, Follows}},
	unix.SYS_FACCESSAT:  {{0, 1, Follows}},
	unix.SYS_FACCESSAT2: {{0, 1, Follows}},
	unix.SYS_READLINKAT: {{0, 1, 0}},
	unix.SYS_UTIMENSAT:  {{0, 1, Follows}},
	Chown:               {{None, 0, Follows}},
	Lchown:              {{None, 0, 0}},
	unix.SYS_FCHOWNAT:   {{0, 1, Follows}},
	unix.SYS_EXECVE:     {{None, 0, Follows | Reads | Runs}},
	unix.SYS_EXECVEAT:   {{0, 1, Follows | Reads | Runs}},
	Getdents:            {{0, None, Lists}},
	unix.SYS_GETDENTS64: {{0, None, Lists}},
	Creat:               {{None, 0, Follows | Writes | Creates}},
	Mkdir:               {{None, 0, Writes | Creates}},
	Mknod:               {{None, 0, Writes | Creates}},
	Unlink:              {{None, 0, Writes}},
	Symlink:             {{None, 1, Writes | Creates}},
	unix.SYS_MKDIRAT:    {{0, 1, Writes | Creates}},
	unix.SYS_MKNODAT:    {{0, 1, Writes | Creates}},
	unix.SYS_SYMLINKAT:  {{1, 2, Writes | Creates}},
	Rmdir:               {{None, 0, Writes | Lists}},
	unix.SYS_UNLINKAT:   {{0, 1, Writes | Lists}},
	unix.SYS_TRUNCATE:   {{None, 0, Follows | Reads | Writes}},
	Chmod:               {{None, 0, Follows | Reads | Writes}},
	unix.SYS_FCHMOD:     {{0, None, Reads | Writes}},
	unix.SYS_FCHMODAT:   {{0, 1, Follows | Reads | Writes}},
	unix.SYS_FCHMODAT2:  {{0, 1, Follows | Reads | Writes}},
	Link:                {{None, 0, Reads}, {None, 1, Writes | Creates}},
	unix.SYS_LINKAT:     {{0, 1, Reads}, {2, 3, Writes | Creates}},
	Rename:              {{None, 0, Reads | Writes | Moves}, {None, 1, Writes | Moves | Creates}},
	unix.SYS_RENAMEAT:   {{0, 1, Reads | Writes | Moves}, {2, 3, Writes | Moves | Creates}},
	unix.SYS_RENAMEAT2:  {{0, 1, Reads | Writes | Moves}, {2, 3, Writes | Moves | Creates}},
}

// OpenFlags returns the flags of a call that opens a file, and whether it is one.
func (t Thread) OpenFlags(call uintptr, a [6]uint64) (flags uint64, opens bool) {
	switch call {
	case Open:
		return a[1], true
	case unix.SYS_OPENAT:
		return a[2], true
	case unix.SYS_OPENAT2:
		flags, _ = Load[uint64](t, a[2])
		return flags, true
	}
	return 0, false
}

// PathArgs returns the call's entry in [PathCalls], with the use that its flags ask
// for if it opens a file.
func (t Thread) PathArgs(call uintptr, a [6]uint64) []PathArg {
	flags, opens := t.OpenFlags(call, a)
	if !opens {
		return PathCalls[call]
	}
	arg := PathCalls[call][0]
	if flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) != unix.O_RDONLY {
		arg.Use |= Writes
	}
	if flags&unix.O_CREAT != 0 || flags&unix.O_TMPFILE == unix.O_TMPFILE {
		arg.Use |= Creates
	}
	if flags&(unix.O_TRUNC|unix.O_EXCL|unix.O_PATH) == 0 {
		arg.Use |= Reads
	}
	return []PathArg{arg}
}

// Spelt returns the descriptor of the folder in which the argument's path starts,
// and the path as the thread gave it.
func (t Thread) Spelt(arg PathArg, a [6]uint64) (dir int, path string) {
	dir, path = unix.AT_FDCWD, "."
	if arg.Dir != None {
		dir = int(int32(a[arg.Dir]))
	}
	if arg.Path != None {
		path = t.Path(a[arg.Path])
	}
	return dir, path
}

// Base returns the real folder from which a path starts, or "" if it cannot be told.
func (t Thread) Base(dir int, path string) string {
	if filepath.IsAbs(path) {
		return "/"
	}
	if base, err := os.Readlink(t.FD(dir)); path != "" && err == nil && filepath.IsAbs(base) {
		return base
	}
	return ""
}
