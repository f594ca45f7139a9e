package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/files"
)

func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// restrictFiles holds the calling thread to what c lets it read and write.
// Go's Landlock libraries restrict every thread, which a worker cannot use.
func restrictFiles(c config, abi int) error {
	const (
		read    = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
		devNode = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	)
	// Every right of version 1, but for listing folders.
	attr := unix.LandlockRulesetAttr{Handled_access_fs: (unix.LANDLOCK_ACCESS_FS_REFER - 1) &^ unix.LANDLOCK_ACCESS_FS_READ_DIR}
	if abi >= 2 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi >= 3 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= 6 {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	rules := map[string]uint64{}
	allow := func(roots, hidden []string, access uint64) {
		for _, root := range roots {
			for _, path := range allBut(root, hidden) {
				rules[path] |= access
			}
		}
	}
	readable, hidden, writable := []string{"/"}, c.hidden(), append([]string{"/dev/ptmx"}, devices...)
	if c.Isolation == Namespaces {
		hidden = nil // the mounts see to it
	} else if c.Read != nil {
		readable = slices.Concat(c.Read, c.Helper.Share, []string{"/proc", "/sys"})
	}
	if c.Isolation == Namespaces || c.Shell {
		writable = append(writable, "/dev/pts")
	}
	allow(readable, hidden, read)
	allow(c.also, nil, read)
	allow(writable, nil, unix.LANDLOCK_ACCESS_FS_READ_FILE|unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	allow(c.writable(), hidden, attr.Handled_access_fs&^devNode)

	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(fd))
	for path, access := range rules {
		// A rule that cannot be added only makes the sandbox stricter.
		if file, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
			if info := (unix.Stat_t{}); unix.Fstat(file, &info) == nil && info.Mode&unix.S_IFMT != unix.S_IFDIR {
				access &= read | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
			}
			rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(file)}
			_, _, _ = unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)))
			closeFD(&file)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allBut returns the fewest paths that cover dir without the hidden paths, as
// Landlock can only allow.
func allBut(dir string, hidden []string) []string {
	if slices.Contains(hidden, dir) {
		return nil
	}
	if !slices.ContainsFunc(hidden, func(h string) bool { return files.Within(h, dir) }) {
		return []string{dir}
	}
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, allBut(filepath.Join(dir, entry.Name()), hidden)...)
	}
	return paths
}
