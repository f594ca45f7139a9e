package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
)

// A session is a started command or helper, and our end of its output.
type session struct {
	*process
	out drain
}

func (s *server) startSession(sp *spawner, c Command) (*session, error) {
	null, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer closeFD(&null)
	theirs, ours, err := pipe(false)
	if err != nil {
		return nil, err
	}
	defer closeFD(&theirs)
	env := slices.Clone(s.Env)
	if s.Temp != "" {
		env = append(env, "TMPDIR="+s.tempDir(), "TMUX_TMPDIR="+s.tempDir())
	}
	env = (&exec.Cmd{Env: append([]string{}, env...)}).Environ() // the last of each name
	p, err := sp.start(launch{path: c.Argv[0], argv: c.Argv, dir: c.Dir, env: env, files: []int{null, theirs, theirs}})
	if err != nil {
		closeFD(&ours)
		return nil, err
	}
	return &session{p, drain{fd: ours}}, nil
}

// startHelper returns once the helper is ready. Whatever it says is an error.
func (s *server) startHelper() error {
	if len(s.Helper.Argv) == 0 {
		return nil
	}
	if s.Isolation == Namespaces && landlockABI() < 2 {
		return errors.New("the kernel lacks version 2 of Landlock, which keeps commands from looking into the reference")
	}
	sp, err := startSpawner(s.supervisor(s.asHelper()), false)
	if err != nil {
		return err
	}
	helper, err := s.startSession(sp, Command{Argv: s.Helper.Argv, Dir: "/"})
	if err != nil {
		return err
	}
	out := os.NewFile(uintptr(helper.out.fd), "helper")
	defer out.Close()
	said, err := io.ReadAll(out)
	if len(said) > 0 {
		return fmt.Errorf("%s", said)
	}
	return err
}

// runCommand returns when the command's own process ends. What it left in the
// background stays, unless it passed a limit.
func (s *server) runCommand(c *Command) (out Output, err error) {
	child, err := s.startSession(s.spawner, *c)
	if err != nil {
		return Output{Head: err.Error() + "\n", Status: probe.NotStarted}, nil
	}
	half := c.Keep / 2
	take := func() bool {
		more := child.out.read(s.buffer)
		if extra := len(child.out.data) - 2*half; extra > 0 {
			child.out.data = slices.Delete(child.out.data, half, half+extra)
			out.Omitted += int64(extra)
		}
		return more
	}
	const checkEvery = 200 * time.Millisecond
	for start, checked := time.Now(), time.Now(); out.Status == ""; {
		fds := []unix.PollFd{{Fd: int32(child.pidfd), Events: unix.POLLIN}, {Fd: 0}, {Fd: int32(child.out.fd), Events: unix.POLLIN}}
		_, _ = unix.Poll(fds, int(checkEvery.Milliseconds()))
		take()
		switch {
		case fds[1].Revents != 0:
			return out, io.EOF
		case fds[0].Revents != 0:
			out.Status = child.wait()
		case time.Since(start) > c.Timeout:
			out.Status = probe.TimedOut
		case time.Since(checked) > checkEvery:
			checked = time.Now()
			if overLimits(maxShellMemory) {
				out.Status = probe.OutOfMemory
			}
		}
	}
	if out.Status.Stopped() {
		killSession(child.pid)
		child.wait()
	}
	for i := 0; i < 64 && take(); i++ {
	}
	if child.out.fd >= 0 {
		go discard(os.NewFile(uintptr(child.out.fd), "output"))
	}
	reap()
	data := child.out.data
	out.Head, out.Tail = string(data[:min(half, len(data))]), string(data[min(half, len(data)):])
	if out.Status == probe.OutOfMemory {
		killAll()
		err = s.startHelper()
	}
	return out, err
}

// discard reads what background processes still write, or they would die of it.
func discard(f *os.File) {
	defer f.Close()
	_, _ = io.Copy(io.Discard, f)
}
