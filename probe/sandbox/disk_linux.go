package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A fileSystem is what a program is told about the disk that its files are on.
type fileSystem struct {
	name        string
	magic       int64
	device      uint64
	folderSize  int64
	extraBlocks int64 // of 512 bytes, for each file
	folderEnd   int64 // where seeking finds the end of a folder; zero if it cannot
	// odd makes the rest unlike the other file system too: the folder around the areas
	// is a mount point of another mode, and inode numbers and change times are scattered.
	odd bool
}

// fileSystems are the values of [probe.Pins.Disk].
var fileSystems = map[string]*fileSystem{
	"ext4": {name: "ext4", magic: unix.EXT4_SUPER_MAGIC, device: unix.Mkdev(8, 1), folderSize: 4096, folderEnd: math.MaxInt64},
	"xfs": {
		name: "xfs", magic: unix.XFS_SUPER_MAGIC, device: unix.Mkdev(253, 17), folderSize: 60, extraBlocks: 8, odd: true,
	},
}

// A disk shows one job its files as a fileSystem would. Inode numbers stay random:
// no program can count on them, so an oracle must mask them.
type disk struct {
	*fileSystem        // nil to tell the truth
	listing     string // one of probe.Listings, or "" for the real order
	around      []fileID
	given       map[fileID]unix.Timespec // the change time of each file before the first step
	inodes      map[fileID]uint64
}

type fileID struct{ dev, ino uint64 }

// standIns adds the system files that list the mounts, by path.
func (d *disk) standIns(files map[string]string) {
	if d.fileSystem == nil {
		return
	}
	for _, path := range []string{"/proc/mounts", "/proc/self/mounts", "/etc/mtab"} {
		files[path] = fmt.Sprintf("/dev/%s / %[1]s rw 0 0\n", d.name)
	}
	files["/proc/self/mountinfo"] = fmt.Sprintf("1 1 %d:%d / / rw - %s /dev/%[3]s rw\n", unix.Major(d.device), unix.Minor(d.device), d.name)
}

func (d *disk) inode(id fileID) uint64 {
	if d.inodes[id] == 0 {
		// The last digits keep the numbers apart. Their width is the same for all
		// files, or else differs from one to the next.
		const apart = 100_000
		start := 10 + rand.Uint64N(90)
		if d.odd {
			start = rand.Uint64N(9) * uint64(math.Pow10(len(d.inodes)%3*3))
		}
		d.inodes[id] = start*apart + (uint64(len(d.inodes))*7919+1)%apart
	}
	return d.inodes[id]
}

func spec(at time.Time) unix.Timespec { return unix.Timespec{Sec: at.Unix()} }

func (d *disk) showStat(s *unix.Stat_t) {
	if d.fileSystem == nil {
		return
	}
	const block, sector = 4096, 512
	id := fileID{s.Dev, s.Ino}
	s.Dev, s.Ino, s.Blksize = d.device, d.inode(id), block
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		s.Size, s.Blocks = d.folderSize, d.folderSize/sector
	case unix.S_IFREG:
		s.Blocks = min(s.Blocks, 1)*(s.Size+block-1)/block*(block/sector) + d.extraBlocks
	case unix.S_IFLNK:
		s.Blocks = 0
	}
	if at, given := d.given[id]; given && at == s.Ctim {
		s.Ctim = d.nearEpoch(1)
	}
	if slices.Contains(d.around, id) {
		s.Mode, s.Nlink, s.Atim, s.Mtim, s.Ctim = unix.S_IFDIR|0o755, 3, d.nearEpoch(0), d.nearEpoch(0), d.nearEpoch(1)
		if d.odd {
			s.Dev, s.Mode, s.Nlink = d.device+1, unix.S_IFDIR|0o711, 12
		}
	}
}

func (d *disk) showBirth(at *unix.Timespec) {
	if d.fileSystem != nil {
		*at = d.nearEpoch(-1)
	}
}

// nearEpoch returns a time for what a probe cannot date.
func (d *disk) nearEpoch(days int) unix.Timespec {
	if d.odd {
		days += 400 + rand.N(4000)
	}
	return spec(probe.Epoch.AddDate(0, 0, days))
}

var diskCalls = []uintptr{
	unix.SYS_STATFS, unix.SYS_FSTATFS, unix.SYS_GETDENTS64,
	unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_LISTXATTR, unix.SYS_LLISTXATTR,
}

// answer edits what one of the diskCalls or a seek gives, and returns its result.
func (d *disk) answer(t kernel.Thread, call kernel.Syscall, result int64) int64 {
	a := call.Args
	opened := func() (s unix.Stat_t) {
		_ = unix.Stat(t.FD(int(int32(a[0]))), &s)
		return s
	}
	if call.Number == unix.SYS_GETDENTS64 && result > 0 && (d.fileSystem != nil || d.listing != "") {
		t.Write(a[1], d.showNames(opened().Dev, t.Read(a[1], make([]byte, result))))
	}
	found := result >= 0 || result == -int64(unix.EOPNOTSUPP)
	switch n := call.Number; {
	case d.fileSystem == nil:
	case n == unix.SYS_LSEEK && opened().Mode&unix.S_IFMT == unix.S_IFDIR:
		if offset := int64(a[1]); d.folderEnd > 0 && offset <= 0 {
			return d.folderEnd + offset
		}
		return -int64(unix.EINVAL)
	case (n == unix.SYS_GETXATTR || n == unix.SYS_LGETXATTR) && found:
		return -int64(unix.ENODATA)
	case (n == unix.SYS_LISTXATTR || n == unix.SYS_LLISTXATTR) && found:
		return 0
	case (n == unix.SYS_STATFS || n == unix.SYS_FSTATFS) && result == 0:
		kernel.Edit(t, a[1], func(s *unix.Statfs_t) {
			if size := d.device << 10; s.Type != unix.PROC_SUPER_MAGIC {
				*s = unix.Statfs_t{
					Type: d.magic, Bsize: 4096, Frsize: 4096, Namelen: 255,
					Blocks: size, Bfree: size / 2, Bavail: size / 3, Files: size / 4, Ffree: size / 5,
				}
			}
		})
	}
	return result
}

// showNames edits a buffer of struct linux_dirent64. A folder that takes several
// buffers, which is one of some hundred names, is sorted only within each.
func (d *disk) showNames(device uint64, buffer []byte) []byte {
	const lengthAt, nameAt = 16, 19
	var entries [][]byte
	for len(buffer) > nameAt {
		n := min(max(int(binary.NativeEndian.Uint16(buffer[lengthAt:])), nameAt), len(buffer))
		if d.fileSystem != nil {
			binary.NativeEndian.PutUint64(buffer, d.inode(fileID{device, binary.NativeEndian.Uint64(buffer)}))
		}
		entries, buffer = append(entries, buffer[:n]), buffer[n:]
	}
	if d.listing != "" {
		slices.SortFunc(entries, func(a, b []byte) int { return bytes.Compare(a[nameAt:], b[nameAt:]) })
	}
	if d.listing == probe.Listings[1] {
		slices.Reverse(entries)
	}
	return slices.Concat(entries...)
}
