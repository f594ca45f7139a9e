package sandbox

import (
	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

var statCalls = []uintptr{unix.SYS_FSTAT, kernel.Stat, kernel.Lstat, unix.SYS_NEWFSTATAT, unix.SYS_STATX}

// editStat edits the result of any call of the stat family. Only statx has a birth time.
func editStat(t kernel.Thread, call kernel.Syscall, edit func(*unix.Stat_t), editBirth func(*unix.Timespec)) {
	switch call.Number {
	case unix.SYS_FSTAT, kernel.Stat, kernel.Lstat:
		kernel.Edit(t, call.Args[1], edit)
	case unix.SYS_NEWFSTATAT:
		kernel.Edit(t, call.Args[2], edit)
	case unix.SYS_STATX:
		kernel.Edit(t, call.Args[4], func(x *unix.Statx_t) {
			s := unix.Stat_t{
				Dev: unix.Mkdev(x.Dev_major, x.Dev_minor), Ino: x.Ino, Mode: uint32(x.Mode), Uid: x.Uid, Gid: x.Gid,
				Size: int64(x.Size), Blocks: int64(x.Blocks),
			}
			var birth unix.Timespec
			times := map[*unix.StatxTimestamp]*unix.Timespec{&x.Atime: &s.Atim, &x.Mtime: &s.Mtim, &x.Ctime: &s.Ctim, &x.Btime: &birth}
			for stamp, spec := range times {
				spec.Sec, spec.Nsec = stamp.Sec, int64(stamp.Nsec)
			}
			setLinks(&s.Nlink, x.Nlink)
			edit(&s)
			editBirth(&birth)
			for stamp, spec := range times {
				stamp.Sec, stamp.Nsec = spec.Sec, uint32(spec.Nsec)
			}
			x.Dev_major, x.Dev_minor, x.Ino, x.Mode, x.Uid, x.Gid = unix.Major(s.Dev), unix.Minor(s.Dev), s.Ino, uint16(s.Mode), s.Uid, s.Gid
			x.Size, x.Blocks = uint64(s.Size), uint64(s.Blocks)
			setLinks(&x.Nlink, s.Nlink)
		})
	}
}

// setLinks copies a number of links, whose width depends on the architecture.
func setLinks[A, B uint32 | uint64](to *A, from B) { *to = A(from) }
