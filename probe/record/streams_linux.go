package record

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A stream is a descriptor that the caller gave to the program.
type stream struct {
	fd     int // its number at the start; -1 for /dev/tty
	id     fileID
	device probe.Device
	data   []byte
	used   bool // read or opened
	over   bool // data is past its limit, and dropped
}

// labels says which stream a process's descriptor is. It follows dup and fork,
// as after 2>&1 nothing else tells stdout from stderr.
type labels map[int]*stream

// give returns a function that labels a new descriptor as s, which may be nil.
func (l labels) give(s *stream) func(int64) {
	return func(fd int64) {
		if fd >= 0 {
			l[int(fd)] = s
		}
	}
}

// A span is struct iovec.
type span struct{ addr, size uint64 }

// streams gathers what a call reads and writes on the descriptors it was given.
type streams struct {
	call     *call
	all      []*stream
	terminal terminal
	cutOff   bool // the reader of stdout has left
	taken    int  // bytes of stdout that it had read by then, at most
	stdin    *os.File
	stdinAt  int64
}

func newStreams(leader kernel.Thread, c *call) (*streams, labels) {
	s, l := &streams{call: c, terminal: terminal{fd: -1}}, labels{}
	for _, fd := range kernel.Numbered[int](leader.Proc("fd")) {
		var stat unix.Stat_t
		if unix.Stat(leader.FD(fd), &stat) != nil {
			continue
		}
		st := &stream{fd: fd, id: fileID{stat.Dev, stat.Ino}, device: probe.Pipe}
		switch kind := stat.Mode & unix.S_IFMT; {
		case kind == unix.S_IFCHR && stat.Rdev == unix.Mkdev(1, 3) && fd == 0:
			st.device = ""
		case kind == unix.S_IFCHR && stat.Rdev == unix.Mkdev(1, 7) && fd > 0:
			st.device = probe.Full
		case kind == unix.S_IFCHR && isTerminal(stat.Rdev) && s.terminal.open(leader):
			st.device = probe.TTY
		case kind == unix.S_IFCHR && isTerminal(stat.Rdev) && s.terminal.openPath(leader.FD(fd)):
			st.device = probe.TTY
		case kind == unix.S_IFREG && fd == 0:
			st.device = probe.Regular
			s.stdin, _ = os.Open(leader.FD(0))
			s.stdinAt, _ = strconv.ParseInt(leader.Field("fdinfo/0", "pos"), 10, 64)
		}
		// A program may only look at what an argument names.
		st.used = fd > 2 && slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasSuffix(arg, "/fd/"+strconv.Itoa(fd)) })
		s.all, l[fd] = append(s.all, st), st
		if other := l[3-fd]; (fd == 1 || fd == 2) && other != nil && other.id == st.id && stat.Mode&unix.S_IFMT != unix.S_IFCHR {
			c.Merged = true
		}
	}
	return s, l
}

// named returns the stream that opening a path such as /dev/stdin leads to.
func (s *streams) named(th *thread, path string) *stream {
	if path == "/dev/tty" && s.terminal.open(th.id) || s.terminal.isAt(path) {
		return &stream{fd: -1, device: probe.TTY}
	}
	fd := slices.Index([]string{"/dev/stdin", "/dev/stdout", "/dev/stderr"}, path)
	if dir, name := filepath.Split(path); dir == "/dev/fd/" || strings.HasPrefix(dir, "/proc/") && strings.HasSuffix(dir, "/fd/") {
		fd, _ = strconv.Atoi(name)
	}
	st := th.labels[fd]
	if st != nil && st.fd > 2 {
		st.used = true
	}
	return st
}

// transfer handles a read or write, if it is on one of the streams.
func (s *streams) transfer(th *thread, fd int, reads bool, spans []span) func(int64) {
	st := th.labels[fd]
	if st == nil {
		return nil
	}
	// Closing is not watched, so the number may stand for something else by now.
	var stat unix.Stat_t
	if unix.Stat(th.id.FD(fd), &stat) != nil || st.id != (fileID{stat.Dev, stat.Ino}) && (st.device != probe.TTY || !isTerminal(stat.Rdev)) {
		delete(th.labels, fd)
		return nil
	}
	isOutput := st.fd == 1 || st.fd == 2
	if st.device != probe.TTY && reads == isOutput || st.over && reads {
		return nil
	}
	return func(n int64) {
		// A write that the reader's leaving cuts short returns what it had written.
		var asked uint64
		for _, sp := range spans {
			asked += sp.size
		}
		if !s.cutOff && (st.fd == 1 || st.fd == 2 && s.call.Merged) &&
			(n == -int64(unix.EPIPE) || n >= 0 && uint64(n) < asked && stat.Mode&unix.S_IFMT == unix.S_IFIFO && hasNoReader(th.id.FD(fd))) {
			defer s.noteCutOff(th.id.FD(fd))
		}
		if n < 0 || st.over {
			return
		}
		st.over = int64(len(st.data))+n > probe.MaxStream
		if st.over {
			st.data, st.used = nil, true
			return
		}
		var data []byte
		for _, sp := range spans {
			data = append(data, th.id.Read(sp.addr, make([]byte, min(sp.size, uint64(n)-uint64(len(data)))))...)
		}
		if st.device == probe.TTY && reads {
			s.terminal.typed(data)
			return
		}
		if st.device == probe.TTY {
			s.terminal.shown(data)
		}
		st.data, st.used = append(st.data, data...), true
	}
}

// noteCutOff notes how much of stdout its reader took: all that was written, less what
// is still in the pipe, which is open at the given path.
func (s *streams) noteCutOff(pipe string) {
	s.cutOff = true
	for _, st := range s.all {
		if st.fd == 1 || st.fd == 2 && s.call.Merged {
			s.taken += len(st.data)
		}
	}
	if fd, err := unix.Open(pipe, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
		left, _ := unix.IoctlGetInt(fd, unix.TIOCINQ)
		_ = unix.Close(fd)
		s.taken = max(s.taken-left, 0)
	}
}

// hasNoReader reports whether the pipe that is open at path has lost its reader.
func hasNoReader(path string) bool {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return errors.Is(err, unix.ENXIO)
	}
	defer unix.Close(fd)
	state := []unix.PollFd{{Fd: int32(fd)}}
	_, _ = unix.Poll(state, 0)
	return state[0].Revents&unix.POLLERR != 0
}

// isOutput reports whether the file is one that the caller redirected to.
func (s *streams) isOutput(info os.FileInfo) bool {
	return slices.ContainsFunc(s.all, func(st *stream) bool { return (st.fd == 1 || st.fd == 2) && st.id == idOf(info) })
}

// finish puts the streams into the call.
func (s *streams) finish() {
	c := s.call
	for _, st := range s.all {
		if st.fd == 0 && s.stdin != nil {
			s.readWholeFile(st)
		}
		if st.over {
			c.tooLarge("a stream has more than 16 MiB")
		}
		if st.fd == 1 && s.cutOff {
			st.data = st.data[:min(s.taken, len(st.data))]
		}
		if st.fd <= 2 || st.used && st.device != probe.TTY {
			c.Streams[st.fd] = recordedStream{Device: st.device, Data: string(st.data), Used: st.used}
		}
	}
	s.terminal.finish(c)
}

// readWholeFile replaces what was read from a file on stdin by all that was
// there, since a program may also map it or take its size.
func (s *streams) readWholeFile(st *stream) {
	defer s.stdin.Close()
	limit := int64(probe.MaxStream)
	if !st.used {
		limit = 1 << 20
	}
	if info, err := s.stdin.Stat(); err == nil && info.Size()-s.stdinAt <= limit && info.Size()-s.stdinAt >= int64(len(st.data)) {
		st.data, _ = io.ReadAll(io.NewSectionReader(s.stdin, s.stdinAt, limit))
	}
}
