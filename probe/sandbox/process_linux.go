package sandbox

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
)

// A plumbing is the descriptors of one process: those it is given, and our
// ends of them.
type plumbing struct {
	child    []int // by descriptor number; -1 is closed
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
}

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
		d.data = append(d.data, buffer[:n]...)
	} else if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
		closeFD(&d.fd)
	}
	return n > 0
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

func (p *plumbing) connect(step *probe.Step, dir *scratch) (err error) {
	p.child, p.stdout.fd, p.stderr.fd = []int{-1, -1, -1}, -1, -1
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
	if p.child[2], err = p.output(step.Stderr, &p.stderr); err != nil {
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
		return p.terminal.dup()
	case probe.Regular:
		root, err := os.OpenRoot(dir.root)
		if err != nil {
			return -1, err
		}
		defer root.Close()
		if err := errors.Join(root.RemoveAll("stdin"), root.WriteFile("stdin", data, probe.FileMode),
			root.Chtimes("stdin", probe.Epoch, probe.Epoch)); err != nil {
			return -1, err
		}
		return unix.Open(dir.root+"/stdin", unix.O_RDONLY|unix.O_CLOEXEC, 0)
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
		return p.terminal.dup()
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
	closeFD(&p.stdout.fd)
	closeFD(&p.stderr.fd)
	if p.terminal != nil {
		p.terminal.close()
	}
}

// runProcess runs a call to its end, leaving no process behind. It returns
// io.EOF if the pool has left.
func (s *server) runProcess(l launch, step *probe.Step, dir *scratch, timeout time.Duration) (probe.Outcome, error) {
	var p plumbing
	defer p.close()
	if err := p.connect(step, dir); err != nil {
		return probe.Outcome{}, err
	}
	l.files = p.child
	if p.terminal != nil {
		// The controlling terminal must be one of the child's descriptors.
		l.terminal = indexOfTTY(step)
		if l.terminal < 0 {
			l.terminal = len(l.files)
			l.files = append(l.files, p.terminal.slave)
		}
		l.hasTerminal = true
	}
	child, err := s.start(l)
	if err != nil {
		return notStarted(dir, err), nil
	}
	p.closeChild()

	// A program that is cut off shows more than the expected start, as its
	// paths may be longer than their placeholders.
	cutAt := 0
	if step.Want.Status == probe.CutOff {
		cutAt = 16*len(step.Want.Stdout) + 1024
	}
	stopped, err := s.pump(&p, child, cutAt, timeout)
	got := probe.Outcome{Status: child.wait()}
	if stopped != "" {
		got.Status = stopped
	} else if l.clock.shift == 0 { // or else its tracer has seen to that
		settle(func() bool { return !p.tooLarge() && (p.stdout.read(s.buffer) || p.stderr.read(s.buffer)) })
	}
	killAll()
	for p.stdout.read(s.buffer) || p.stderr.read(s.buffer) {
	}
	if p.terminal != nil {
		got.Screens = p.terminal.finish(s.buffer)
	}
	if cutAt > 0 && len(p.stdout.data) >= cutAt {
		got.Status = probe.CutOff // whether or not it had ended by then
	} else if p.tooLarge() {
		got.Status = probe.TooLarge
	}
	if got.Status.Stopped() {
		const sample = 4096
		p.stdout.data = p.stdout.data[:min(sample, len(p.stdout.data))]
		p.stderr.data = p.stderr.data[:min(sample, len(p.stderr.data))]
	}
	got.Stdout, got.Stderr = dir.text(string(p.stdout.data)), dir.text(string(p.stderr.data))
	return got, err
}

func indexOfTTY(step *probe.Step) int {
	for fd, device := range []probe.Device{step.Stdin.Device, step.Stdout, step.Stderr} {
		if device == probe.TTY {
			return fd
		}
	}
	return -1
}

func (p *plumbing) tooLarge() bool {
	return max(len(p.stdout.data), len(p.stderr.data)) > probe.MaxStream ||
		p.terminal != nil && p.terminal.written > probe.MaxTerminal
}

// pump moves bytes until the child ends, or returns why it must be stopped.
func (s *server) pump(p *plumbing, child *process, cutAt int, timeout time.Duration) (probe.Status, error) {
	const checkEvery = 50 * time.Millisecond
	start := time.Now()
	nextCheck := checkEvery
	for {
		fds := []unix.PollFd{
			{Fd: int32(child.pidfd), Events: unix.POLLIN},
			{Fd: 0}, // hangs up when the pool leaves
			{Fd: int32(p.stdout.fd), Events: unix.POLLIN},
			{Fd: int32(p.stderr.fd), Events: unix.POLLIN},
		}
		for _, f := range p.feeds {
			fds = append(fds, unix.PollFd{Fd: int32(f.fd), Events: unix.POLLOUT})
		}
		wait := checkEvery
		if p.terminal != nil {
			fds = append(fds, unix.PollFd{Fd: int32(p.terminal.master), Events: unix.POLLIN})
			wait = terminalTick
		}
		if _, err := unix.Poll(fds, int(wait.Milliseconds())); err != nil && !errors.Is(err, unix.EINTR) {
			return probe.Interrupted, err
		}
		for i, d := range []*drain{&p.stdout, &p.stderr} {
			if fds[2+i].Revents != 0 {
				d.read(s.buffer)
			}
		}
		for i, f := range p.feeds {
			if fds[4+i].Revents != 0 {
				f.write()
			}
		}
		elapsed := time.Since(start)
		switch {
		case fds[1].Revents != 0:
			return probe.Interrupted, io.EOF
		case fds[0].Revents != 0:
			return "", nil
		case cutAt > 0 && len(p.stdout.data) >= cutAt:
			return probe.CutOff, nil
		case p.tooLarge():
			return probe.TooLarge, nil
		case elapsed > timeout:
			return probe.TimedOut, nil
		case elapsed > nextCheck:
			nextCheck = elapsed + checkEvery
			if overLimits(maxMemory) {
				return probe.OutOfMemory, nil
			}
		}
		if p.terminal != nil {
			p.terminal.tick(s.buffer)
		}
	}
}
