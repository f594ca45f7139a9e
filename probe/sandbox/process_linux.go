package sandbox

import (
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
)

// process runs a call to its end, leaving no process behind. It returns
// io.EOF if the pool has left.
func (r *run) process(l launch, step *probe.Step, timeout time.Duration) (probe.Outcome, error) {
	var p plumbing
	defer p.close()
	dir := r.dir
	if err := p.connect(step, dir, r.merged); err != nil {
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
	child, err := r.startCall(l)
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
	stopped, err := r.pump(&p, child, cutAt, timeout)
	got := probe.Outcome{Status: child.wait()}
	if stopped != "" {
		got.Status = stopped
	} else if child.gone {
		got.Unread = p.unread()
	} else {
		serve := func() bool { return !p.tooLarge() && (p.stdout.read(r.buffer) || p.stderr.read(r.buffer)) }
		for end := time.Now().Add(timeout); step.Wait && anyAlive() && time.Now().Before(end); {
			settle(serve)
		}
		if running := settle(serve); !r.job.Probe.Format1 {
			got.Running, got.Unread = running, p.unread()
		}
	}
	if !child.gone {
		child.awaitTracer()
		r.endForkServer()
		killAll()
	}
	for p.stdout.read(r.buffer) || p.stderr.read(r.buffer) {
	}
	if p.terminal != nil {
		got.Screens, r.modes = p.terminal.finish(r.buffer), p.terminal.modes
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
func (r *run) pump(p *plumbing, child *process, cutAt int, timeout time.Duration) (probe.Status, error) {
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
				d.read(r.buffer)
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
		case elapsed > timeout, p.terminal != nil && p.terminal.gaveUp():
			return probe.TimedOut, nil
		case elapsed > nextCheck:
			nextCheck = elapsed + checkEvery
			if overLimits(maxMemory) {
				return probe.OutOfMemory, nil
			}
			if !r.dir.traced && r.dir.temp.needsTracer() {
				return probe.Interrupted, nil // it will run again
			}
		}
		if p.terminal != nil {
			p.terminal.tick(r.buffer)
		}
	}
}
