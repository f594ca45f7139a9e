package sandbox

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/files"
)

// usualUmask is that of a call which sets none.
const usualUmask = 0o022

func init() {
	if len(os.Args) == 1 && os.Args[0] == workerName {
		// Initialisation is tied to the main thread, which would make each handover
		// to a spawner wake one thread more.
		done := make(chan struct{})
		go func() {
			defer close(done)
			serve()
		}()
		<-done
		syscall.Exit(0) // os.Exit would write this binary's own coverage
	}
}

func workerCommand(c config) (*exec.Cmd, error) {
	attr := &syscall.SysProcAttr{Setsid: true}
	if c.Isolation == Namespaces {
		attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
		if !c.Network {
			attr.Cloneflags |= unix.CLONE_NEWNET
		}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE}
	}
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{workerName}, Env: []string{}, Dir: "/", SysProcAttr: attr}, nil
}

// A server is a worker process as seen from inside. The process itself keeps
// its rights; only the thread that starts programs gives them up.
type server struct {
	config
	spawner   *spawner
	tracing   *spawner                // for traced launches; started when needed
	current   atomic.Pointer[scratch] // of the job that runs
	board     *board                  // made when needed
	forks     *forkServer             // nil if none runs
	buffer    []byte
	untouched string // the last job's folder, if its areas are still empty
	counted   bool   // the last job wrote counters
}

func (s *server) supervisor(c config) supervisor { return supervisor{c, &s.current} }

func serve() {
	dec, enc := gob.NewDecoder(bufio.NewReaderSize(os.Stdin, 64<<10)), gob.NewEncoder(os.Stdout)
	answer := func(r reply, err error) bool {
		if err != nil {
			r.Error = err.Error()
		}
		return enc.Encode(r) == nil
	}
	s := server{buffer: make([]byte, 64<<10)}
	if dec.Decode(&s.config) != nil {
		return
	}
	if err := s.setUp(); !answer(reply{}, err) || err != nil {
		return
	}
	defer func() {
		killAll()
		_ = files.RemoveAll(s.Scratch)
	}()
	for {
		var req request
		if dec.Decode(&req) != nil {
			return
		}
		var r reply
		var err error
		if req.Job != nil {
			r.Result, err = s.runJob(req.Job)
		} else {
			r.Output, err = s.runCommand(req.Command)
		}
		if errors.Is(err, io.EOF) || !answer(r, err) {
			return
		}
	}
}

func (s *server) setUp() (err error) {
	// A program must inherit neither an ignored signal nor a descriptor from
	// whoever started us, and must not be able to end or trace this process.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE,
		unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
	_ = unix.CloseRange(3, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC)
	unix.Umask(usualUmask)
	if err := errors.Join(
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
		lowerLimit(unix.RLIMIT_CORE, 0),
		lowerLimit(unix.RLIMIT_FSIZE, maxScratch),
	); err != nil {
		return err
	}
	if s.Isolation == Namespaces {
		if err := furnishNamespaces(s.config); err != nil {
			return err
		}
	}
	if s.spawner, err = startSpawner(s.supervisor(s.config), false); err != nil {
		return err
	}
	return s.startHelper()
}

func lowerLimit(resource int, most uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return err
	}
	if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit.Cur, most), Max: min(limit.Max, most)}); err != nil {
		return fmt.Errorf("setrlimit: %w", err)
	}
	return nil
}
