package sandbox

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A forkServer is a search build that has stopped at the start of its main function. It was
// started as any program is, so its forks are confined alike.
//
// It forks, and the child waits on the socket for one byte that carries its three streams.
// The child then reads its folder and arguments from the board, and goes on as the program.
// When the child has ended, the server sends two words: its wait status, and whether it has
// left any process behind. Then it forks again.
type forkServer struct {
	socket int
	key    []string // its command and environment
}

// startCall starts a step's program: by a fork if the job asks for that and the call allows it.
func (r *run) startCall(l launch) (*process, error) {
	inside, own := r.job.Inside, len(r.job.Program.Command)
	if inside != nil && inside.Fork && l.traced == nil && canFork(r.job.Probe) {
		umask, err := strconv.ParseInt(l.umask, 8, 0)
		if err != nil {
			umask = usualUmask
		}
		if r.board.request(l.dir, l.argv[own:], int(umask)) {
			return r.fork(l, own)
		}
	}
	r.endForkServer()
	if inside != nil {
		l.env = append(l.env, boardVariable+"="+strconv.Itoa(len(l.files)))
		l.files = append(slices.Clip(l.files), r.board.fd)
	}
	return r.start(l)
}

// fork has the server start a call, whose first own words are the program's command.
func (s *server) fork(l launch, own int) (*process, error) {
	if key := slices.Concat([]string{l.path}, l.argv[:own], l.env); s.forks == nil || !slices.Equal(key, s.forks.key) {
		s.endForkServer()
		socket, err := s.startForkServer(l, own)
		if err != nil {
			return nil, err
		}
		s.forks = &forkServer{socket, key}
	}
	if err := unix.Sendmsg(s.forks.socket, []byte{0}, unix.UnixRights(l.files...), nil, unix.MSG_NOSIGNAL); err != nil {
		s.endForkServer()
		return nil, err
	}
	return &process{pidfd: s.forks.socket, forked: true}, nil
}

func (s *server) startForkServer(l launch, own int) (socket int, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return -1, err
	}
	defer null.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer closeFD(&pair[1])
	// Rust keeps the address of the first list of arguments, so that must have room for any.
	l.argv = append(slices.Clip(l.argv[:own]), make([]string, mostForkedArgs)...)
	l.env, l.umask = append(slices.Clip(l.env), boardVariable+"=3,"), ""
	l.files = []int{int(null.Fd()), int(null.Fd()), int(null.Fd()), s.board.fd, pair[1]}
	p, err := s.start(l)
	if err != nil {
		closeFD(&pair[0])
		return -1, err
	}
	closeFD(&p.pidfd)
	return pair[0], nil
}

// endForkServer ends the server, if there is one, and all that it has started.
func (s *server) endForkServer() {
	if s.forks != nil {
		closeFD(&s.forks.socket)
		s.forks = nil
		killAll()
	}
}

// awaitFork returns how a forked call has ended, and whether nothing of it is left. It does
// not wait for one that still runs.
func awaitFork(socket int) (status probe.Status, gone bool) {
	var reply [8]byte
	n, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		n, _, err = unix.Recvfrom(socket, reply[:], unix.MSG_DONTWAIT)
	}
	if n != len(reply) {
		return probe.NotStarted, false
	}
	return kernel.Status(unix.WaitStatus(binary.LittleEndian.Uint32(reply[:]))), binary.LittleEndian.Uint32(reply[4:]) == 0
}
