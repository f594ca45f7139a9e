package sandbox

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A user is who and where a program is told that it is. A nil user tells the truth.
type user struct {
	name, host, release string
	uid, gid            uint32
	cpus                int
}

// users are the values of [probe.Pins.User]. They differ in every field.
var users = map[string]*user{
	"tester": {name: "tester", host: "testhost", release: "6.1.0", uid: 4321, gid: 4322, cpus: 2},
	Scout:    {name: "scout", host: "scouthost", release: "6.2.0-scout", uid: 5678, gid: 5679, cpus: 5},
	"root":   {name: "root", host: "other.example", release: "5.15.0-9-other", cpus: 3},
}

// standIns adds the system files that name users and the host, by path.
func (u *user) standIns(files map[string]string, home string) {
	if u == nil {
		return
	}
	passwd := fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", u.name, u.uid, u.gid, home)
	group := fmt.Sprintf("%s:x:%d:\n", u.name, u.gid)
	if u.uid != 0 {
		passwd, group = "root:x:0:0::/root:/bin/sh\n"+passwd, "root:x:0:\n"+group
	}
	maps.Copy(files, map[string]string{
		"/etc/passwd": passwd + "nobody:x:65534:65534::/nonexistent:/bin/false\n", "/etc/group": group + "nogroup:x:65534:\n",
		"/etc/hostname": u.host + "\n", "/proc/sys/kernel/hostname": u.host + "\n", "/etc/hostid": u.host[:4],
		"/proc/self/loginuid": fmt.Sprint(u.uid), "/var/run/utmp": "", "/run/utmp": "", "/var/log/wtmp": "",
	})
}

// idArgs are the arguments that are numbers of users or groups, by call.
var idArgs = map[uintptr][]int{
	kernel.Chown: {1, 2}, kernel.Lchown: {1, 2}, unix.SYS_FCHOWN: {1, 2}, unix.SYS_FCHOWNAT: {2, 3},
	unix.SYS_SETUID: {0}, unix.SYS_SETREUID: {0, 1}, unix.SYS_SETRESUID: {0, 1, 2},
	unix.SYS_SETGID: {0}, unix.SYS_SETREGID: {0, 1}, unix.SYS_SETRESGID: {0, 1, 2},
}

func isGroupArg(call uintptr, i int) bool {
	switch call {
	case unix.SYS_SETUID, unix.SYS_SETREUID, unix.SYS_SETRESUID:
		return false
	case unix.SYS_SETGID, unix.SYS_SETREGID, unix.SYS_SETRESGID:
		return true
	}
	return i == idArgs[call][1]
}

// actual returns the number of a user or group as the kernel must get it. The real
// user's own number then stands for someone else.
func (u *user) actual(id uint32, group bool) uint32 {
	if u == nil {
		return id
	}
	const stranger = 65533
	shown, own := u.uid, uint32(os.Getuid())
	if group {
		shown, own = u.gid, uint32(os.Getgid())
	}
	switch id {
	case shown:
		return own
	case own:
		return stranger
	}
	return id
}

// showStat gives our files to the user, and all others to root.
func (u *user) showStat(s *unix.Stat_t) {
	if u == nil {
		return
	}
	if int(s.Uid) == os.Getuid() {
		s.Uid, s.Gid = u.uid, u.gid
	} else {
		s.Uid, s.Gid = 0, 0
	}
}

var userCalls = []uintptr{
	unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_GETRESUID, unix.SYS_GETRESGID,
	unix.SYS_GETGROUPS, unix.SYS_UNAME, unix.SYS_SCHED_GETAFFINITY,
}

// answer edits what one of the userCalls gives, and returns its result.
func (u *user) answer(t kernel.Thread, call kernel.Syscall, result int64) int64 {
	if u == nil || result < 0 && call.Number != unix.SYS_GETGROUPS {
		return result
	}
	switch a := call.Args; call.Number {
	case unix.SYS_GETUID, unix.SYS_GETEUID:
		return int64(u.uid)
	case unix.SYS_GETGID, unix.SYS_GETEGID:
		return int64(u.gid)
	case unix.SYS_GETRESUID, unix.SYS_GETRESGID:
		for _, addr := range a[:3] {
			kernel.Store(t, addr, map[bool]uint32{true: u.uid, false: u.gid}[call.Number == unix.SYS_GETRESUID])
		}
	case unix.SYS_GETGROUPS:
		if int32(a[0]) > 0 {
			kernel.Store(t, a[1], u.gid)
		}
		return 1
	case unix.SYS_UNAME:
		kernel.Edit(t, a[0], func(n *unix.Utsname) {
			n.Nodename, n.Release, n.Version, n.Domainname = field(u.host), field(u.release), field("#1 "+u.release), field("(none)")
		})
	case unix.SYS_SCHED_GETAFFINITY:
		t.Write(a[2], slices.Concat([]byte{1<<u.cpus - 1}, make([]byte, max(result-1, 0))))
	}
	return result
}

func field(s string) (f [65]byte) {
	copy(f[:], s)
	return f
}
