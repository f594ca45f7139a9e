package door

import (
	"errors"
	"os"
	"slices"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A relay joins the agent's terminal to a new one. A terminal controls one
// session only, and the reference needs its own for /dev/tty and Ctrl-C.
type relay struct {
	theirs, master, slave *os.File
	state                 *term.State
	stop                  [2]int // a pipe
	done                  chan struct{}
}

// relayTerminal gives attr a terminal of its own, if its stdout is one. Otherwise
// it returns nil, and leaves the keys to the rest of the pipeline.
func relayTerminal(attr *os.ProcAttr) (r *relay, err error) {
	mode, notTerminal := unix.IoctlGetTermios(int(attr.Files[1].Fd()), unix.TCGETS)
	if notTerminal != nil {
		return nil, nil
	}
	r = &relay{theirs: attr.Files[1], done: make(chan struct{})}
	if r.master, r.slave, err = pty.Open(); err != nil {
		return nil, err
	}
	if r.state, err = term.MakeRaw(int(r.theirs.Fd())); err == nil {
		err = errors.Join(unix.IoctlSetTermios(int(r.slave.Fd()), unix.TCSETS, mode), unix.Pipe2(r.stop[:], unix.O_CLOEXEC))
	}
	if err != nil {
		return nil, errors.Join(err, r.master.Close(), r.slave.Close())
	}
	r.resize()
	attr.Files, attr.Sys.Setctty, attr.Sys.Ctty = slices.Clone(attr.Files), true, 1
	for i, f := range attr.Files {
		if term.IsTerminal(int(f.Fd())) {
			attr.Files[i] = r.slave
		}
	}
	go r.copy()
	return r, nil
}

// copy moves bytes both ways. Once stopped, it takes no more keys.
func (r *relay) copy() {
	defer close(r.done)
	buffer := make([]byte, 32<<10)
	fds := []unix.PollFd{{Fd: int32(r.master.Fd())}, {Fd: int32(r.theirs.Fd())}, {Fd: int32(r.stop[0])}}
	move := func(from *unix.PollFd, to *os.File) {
		if n, _ := unix.Read(int(from.Fd), buffer); n > 0 {
			_, _ = to.Write(buffer[:n])
		} else {
			from.Fd = -1
		}
	}
	for {
		for i := range fds {
			fds[i].Events, fds[i].Revents = unix.POLLIN, 0
		}
		_, _ = unix.Poll(fds, -1)
		switch {
		case fds[0].Revents != 0:
			move(&fds[0], r.theirs)
		case fds[2].Revents != 0:
			return
		case fds[1].Revents != 0:
			move(&fds[1], r.master)
		}
	}
}

// resize passes on the terminal's size, and reports whether there is a terminal.
func (r *relay) resize() bool { return r != nil && pty.InheritSize(r.theirs, r.master) == nil }

// close shows what is left of the output, and restores the agent's terminal.
func (r *relay) close() {
	if r == nil {
		return
	}
	_ = errors.Join(r.slave.Close(), unix.Close(r.stop[1]))
	<-r.done
	_ = errors.Join(term.Restore(int(r.theirs.Fd()), r.state), r.master.Close(), unix.Close(r.stop[0]))
}
