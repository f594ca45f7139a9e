package sandbox

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
)

// A plumbing is the descriptors of one process: those it is given, and our
// ends of them.
type plumbing struct {
	child    []int // by descriptor number; -1 is closed
	stdin    int   // shares its offset with the child's, if that is a file
	feeds    []*feed
	stdout   drain
	stderr   drain
	terminal *terminal
}

// A feed writes an input to a pipe, and then closes it.
type feed struct {
	fd   int
	data []byte
}

// A drain gathers an output from a pipe.
type drain struct {
	fd   int
	data []byte
	left *probe.Amount // to take before it closes the pipe; nil for all
}

// stdinName is that of the file, beside the areas, that a step gets as its stdin.
const stdinName = "stdin"

func dup(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

func closeFD(fd *int) {
	if *fd >= 0 {
		_ = unix.Close(*fd)
		*fd = -1
	}
}

func (f *feed) write() {
	n, err := unix.Write(f.fd, f.data)
	f.data = f.data[max(n, 0):]
	if len(f.data) == 0 || err != nil && !errors.Is(err, unix.EAGAIN) {
		closeFD(&f.fd)
	}
}

// read takes what the pipe holds now, and reports whether there was anything.
func (d *drain) read(buffer []byte) bool {
	if d.fd < 0 {
		return false
	}
	n, err := unix.Read(d.fd, buffer)
	if n > 0 {
		d.take(buffer[:n])
	} else if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
		closeFD(&d.fd)
	}
	return n > 0
}

func (d *drain) take(chunk []byte) {
	if d.left == nil {
		d.data = append(d.data, chunk...)
		return
	}
	n := min(d.left.Bytes, len(chunk))
	d.left.Bytes -= n
	for ; d.left.Lines > 0 && n < len(chunk); n++ {
		if chunk[n] == '\n' {
			d.left.Lines--
		}
	}
	d.data = append(d.data, chunk[:n]...)
	if *d.left == (probe.Amount{}) {
		closeFD(&d.fd)
	}
}

// pipe returns the child's end of a new pipe, and ours, which never blocks.
func pipe(childReads bool) (theirs, ours int, err error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return -1, -1, err
	}
	theirs, ours = fds[1], fds[0]
	if childReads {
		theirs, ours = ours, theirs
	}
	_, err = unix.FcntlInt(uintptr(ours), unix.F_SETFL, unix.O_NONBLOCK)
	return theirs, ours, err
}

func (p *plumbing) connect(step *probe.Step, dir *scratch, merged bool) (err error) {
	p.child, p.stdin, p.stdout.fd, p.stderr.fd = []int{-1, -1, -1}, -1, -1, -1
	if step.Terminal != (probe.Size{}) {
		if p.terminal, err = openTerminal(step, dir); err != nil {
			return err
		}
	}
	if p.child[0], err = p.input(step.Stdin, dir); err != nil {
		return err
	}
	if p.child[1], err = p.output(step.Stdout, &p.stdout); err != nil {
		return err
	}
	if step.Stdout == probe.Closed {
		// With the smallest pipe, the program gets hardly further than its reader.
		_, _ = unix.FcntlInt(uintptr(p.stdout.fd), unix.F_SETPIPE_SZ, os.Getpagesize())
		p.stdout.left = new(step.Take)
		p.stdout.take(nil)
	}
	if merged && step.Merge {
		p.child[2], err = dup(p.child[1])
	} else {
		p.child[2], err = p.output(step.Stderr, &p.stderr)
	}
	if err != nil {
		return err
	}
	for fd, data := range step.Extra {
		for len(p.child) <= fd {
			p.child = append(p.child, -1)
		}
		if p.child[fd], err = p.input(probe.Input{Device: probe.Pipe, Data: data}, dir); err != nil {
			return err
		}
	}
	return nil
}

func (p *plumbing) input(in probe.Input, dir *scratch) (int, error) {
	data := []byte(in.Data.Expand(dir.vars))
	switch in.Device {
	case probe.TTY:
		return dup(p.terminal.slave)
	case probe.Regular:
		root, err := os.OpenRoot(dir.root)
		if err != nil {
			return -1, err
		}
		defer root.Close()
		if err := errors.Join(root.RemoveAll(stdinName), root.WriteFile(stdinName, data, probe.FileMode),
			root.Chtimes(stdinName, probe.Epoch, probe.Epoch)); err != nil {
			return -1, err
		}
		dir.hasStdin = true
		if p.stdin, err = unix.Open(dir.root+"/"+stdinName, unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
			return -1, err
		}
		return dup(p.stdin)
	case probe.Pipe:
		theirs, ours, err := pipe(true)
		if err == nil {
			// What fits is there before the program starts, so that it reads
			// the same chunks every time.
			f := &feed{ours, data}
			f.write()
			p.feeds = append(p.feeds, f)
		}
		return theirs, err
	}
	return unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
}

func (p *plumbing) output(device probe.Device, d *drain) (theirs int, err error) {
	switch device {
	case probe.TTY:
		return dup(p.terminal.slave)
	case probe.Full:
		return unix.Open("/dev/full", unix.O_WRONLY|unix.O_CLOEXEC, 0)
	}
	theirs, d.fd, err = pipe(false)
	return theirs, err
}

func (p *plumbing) closeChild() {
	for i := range p.child {
		closeFD(&p.child[i])
	}
}

func (p *plumbing) close() {
	p.closeChild()
	for _, f := range p.feeds {
		closeFD(&f.fd)
	}
	closeFD(&p.stdin)
	closeFD(&p.stdout.fd)
	closeFD(&p.stderr.fd)
	if p.terminal != nil {
		p.terminal.close()
	}
}

// unread returns how much of the file on stdin the program has left.
func (p *plumbing) unread() int {
	var stat unix.Stat_t
	at, err := unix.Seek(p.stdin, 0, io.SeekCurrent)
	if err != nil || unix.Fstat(p.stdin, &stat) != nil {
		return 0
	}
	return int(stat.Size - at)
}
