package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// devices are those that a program may open.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// furnishNamespaces turns fresh namespaces into a read-only view of the
// machine with a scratch folder, a loopback and terminals of its own.
func furnishNamespaces(c config) error {
	var err error
	do := func(what string, result error) {
		if err == nil && result != nil {
			err = fmt.Errorf("%s: %w", what, result)
		}
	}
	layers := c.layers()
	for _, l := range layers {
		do("opening the view", l.detach())
	}
	// A read-only mount still lets devices be written, hence NODEV.
	do("making mounts read-only", unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{
		Attr_set:    unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOSUID,
		Propagation: unix.MS_PRIVATE,
	}))
	if err != nil {
		return err
	}
	for _, device := range devices {
		if _, missing := os.Stat(device); missing == nil {
			do("mounting "+device, bind(device, device, unix.MOUNT_ATTR_NODEV))
		}
	}
	do("mounting /proc", unix.Mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""))
	do("mounting /dev/pts", unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620"))
	do("mounting /dev/ptmx", bind("/dev/pts/ptmx", "/dev/ptmx", 0))
	if _, missing := os.Stat("/dev/shm"); missing == nil && (c.Shell || c.Read != nil) {
		do("mounting /dev/shm", unix.Mount("tmpfs", "/dev/shm", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprintf("size=%d", maxScratch)))
	}
	do("mounting the view", mountView(layers, c.Scratch))
	if !c.Network {
		do("starting the loopback", loopbackUp())
	}
	return err
}

// bind mounts from at to, without the given restrictions.
func bind(from, to string, lift uint64) error {
	if err := unix.Mount(from, to, "", unix.MS_BIND, ""); err != nil || lift == 0 {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, to, 0, &unix.MountAttr{Attr_clr: lift})
}

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeFD(&fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}
