// Package record turns the calls that a person or an agent makes of a program
// into probes.
//
// Start a [Session], run any command in its environment, and collect the calls:
//
//	session, err := record.Start(record.Target{Name: "jq", Path: "/usr/bin/jq"}, journal, "ann")
//	shell := exec.Command("sh", "try.sh")
//	shell.Env = session.Env()
//	err = shell.Run()
//	_, err = session.Stop()
//	err = journal.Collect(store)
//
// What is collected are drafts, which package oracle has yet to verify. Package suite does
// both steps.
//
// A session puts a shim, a small stand-in for the program, on PATH.
// The shim asks a tracer process to attach to
// it, and then becomes the program by exec. So the program has the caller's
// own process ID, descriptors, terminal and signals, and nothing stands between
// them: the tracer only watches system calls. It writes each finished call to a
// [Journal] before the caller learns that the call has ended.
//
// The tracer is the current executable started again.
package record

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// TargetVar is the environment variable that holds the shim's path.
const TargetVar = "SPECFIRST_TARGET"

// tracerWord, as argv[0], makes this executable a tracer.
const tracerWord = "specfirst-tracer"

// A Target is the program to record.
type Target struct {
	Name string // on PATH, and as argv[0]
	Path string // of the executable
	// Sealed keeps a compiled program from opening its own executable, which it
	// could be told to print.
	Sealed bool
	// Excluded are real paths that never become a probe's input, such as the evidence.
	Excluded []string
}

// setup is what a tracer is told.
type setup struct {
	Target  Target
	Dir     string   // holds the shim and the socket
	Calls   string   // the journal's folder for this session
	HostEnv []string // the environment before the caller changed it
}

func (s setup) shim() string { return filepath.Join(s.Dir, "bin", s.Target.Name) }

// report is what a tracer answers: when it is ready, and when it is done.
type report struct {
	Error   string
	Running int // calls that have not ended
}

// A Session records the calls made through its shim.
type Session struct {
	setup   setup
	lock    *os.File
	tracer  *exec.Cmd
	control io.Closer
	reports *gob.Decoder
}

// Start begins to record calls of target into the journal, for the agent.
func Start(target Target, journal Journal, agent string) (*Session, error) {
	return StartIn(sandbox.ShortTemp(), target, journal, agent)
}

// StartIn is like Start, with the shim and its socket below temp.
func StartIn(temp string, target Target, journal Journal, agent string) (*Session, error) {
	if err := probe.CheckAgent(agent); err != nil {
		return nil, err
	}
	tracer, err := tracerCommand()
	if err != nil {
		return nil, err
	}
	s := &Session{setup: setup{Target: target, HostEnv: os.Environ()}, tracer: tracer}
	if s.setup.Calls, s.lock, err = journal.begin(agent); err != nil {
		return nil, err
	}
	if s.setup.Dir, err = os.MkdirTemp(temp, "specfirst"); err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the recorder: %w", err), os.RemoveAll(s.setup.Dir), s.lock.Close())
	}
	return s, nil
}

func (s *Session) start() error {
	stdin, err1 := s.tracer.StdinPipe()
	stdout, err2 := s.tracer.StdoutPipe()
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if err := s.tracer.Start(); err != nil {
		return err
	}
	s.control, s.reports = stdin, gob.NewDecoder(stdout)
	if err := gob.NewEncoder(stdin).Encode(s.setup); err != nil {
		return err
	}
	_, err := s.report()
	return err
}

func (s *Session) report() (running int, err error) {
	var r report
	if err := s.reports.Decode(&r); err != nil {
		return 0, fmt.Errorf("the tracer ended unexpectedly: %w", err)
	}
	if r.Error != "" {
		err = errors.New(r.Error)
	}
	return r.Running, err
}

// Shim returns the path by which to call the target.
func (s *Session) Shim() string { return s.setup.shim() }

// Env returns this process's environment with the shim on PATH and in
// [TargetVar].
func (s *Session) Env() []string {
	return append(os.Environ(), TargetVar+"="+s.Shim(), "PATH="+filepath.Dir(s.Shim())+":"+os.Getenv("PATH"))
}

// Stop ends the session. It returns how many calls still run; each reaches the
// journal when it ends. An error means that some call was not recorded.
func (s *Session) Stop() (running int, err error) {
	_ = s.control.Close()
	running, err = s.report()
	go func() { _ = s.tracer.Wait() }() // it stays for as long as any process that it traces
	return running, errors.Join(err, os.RemoveAll(s.setup.Dir), s.lock.Close())
}
