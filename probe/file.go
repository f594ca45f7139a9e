package probe

import (
	"io/fs"
	"time"
)

// A File is the state of one path in the scratch folder.
type File struct {
	Path string // a scratch path: see [CheckPath]
	Kind Kind
	Mode fs.FileMode // of a Plain file or a Folder: the bits in [ModeBits]
	Data Text        // content of a Plain file; target of a Link; other name of a HardLink

	// ModTime dates an input. Zero means [Epoch] in the first step, and just before
	// the call in later ones.
	ModTime time.Time
	// Age dates an input in place of ModTime: how long before the call it was changed.
	Age time.Duration

	// Modified is the time of a changed file: a date in RFC 3339, [Now] or
	// [Earlier]. It is empty for what happens by itself: a file whose content
	// changes is dated now, and any other keeps its time.
	Modified string
	// Accessed is the date to which the call set a changed file's access time.
	Accessed string
	// Minor marks an observed change that left the content and the permissions as
	// they were. It is not stored.
	Minor bool
}

// The times of a changed file that are not dates.
const (
	Now     = "now"     // during this step
	Earlier = "earlier" // during an earlier step, or when this one was given its files
)

// A Kind says what is at a path.
type Kind string

// The kinds of file.
const (
	Plain  Kind = "file"
	Folder Kind = "dir"
	Link   Kind = "link"
	// HardLink is a further name of a Plain file. Of the names that a changed file
	// has, the first in sorted order is the Plain one.
	HardLink Kind = "hardlink"
	Absent   Kind = "absent"
	Special  Kind = "special" // a socket or named pipe
	Private  Kind = "private" // anything at one of the probe's Private paths
)

// The modes that an archive leaves unsaid.
const (
	FileMode   fs.FileMode = 0o644
	FolderMode fs.FileMode = 0o755
)

// ModeBits are the bits of a mode that a probe holds.
const ModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// highBits are the bits of a Unix mode that Go keeps elsewhere.
var highBits = map[uint32]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky}

// UnixMode returns the file's mode as chmod takes it, such as 0o4755.
func (f File) UnixMode() uint32 {
	mode := uint32(f.Mode.Perm())
	for bit, flag := range highBits {
		if f.Mode&flag != 0 {
			mode |= bit
		}
	}
	return mode
}

// Epoch is the modification time of input files that do not state one.
var Epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
