package door

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe/record"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// serve answers stubs until it is killed. It returns only if it cannot start.
func serve(socket, temp, reference, journal, agent string) error {
	target := record.Target{Name: filepath.Base(reference), Path: reference, Sealed: sandbox.Executable(reference).Script == ""}
	session, err := record.StartIn(temp, target, record.Journal(journal), agent)
	if err != nil {
		return err
	}
	defer session.Stop() //nolint:errcheck // it also keeps the session's files from being collected
	_ = os.Remove(socket)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	if err := errors.Join(unix.Dup3(0, 1, 0), unix.Dup3(0, 2, 0)); err != nil { // says that we are ready
		return err
	}
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors, until a call ends
			continue
		}
		go answer(conn, session.Shim())
	}
}

// receive reads a call, and its descriptors by their numbers there.
func receive(conn *net.UnixConn, dec *gob.Decoder) (c call, files []*os.File, err error) {
	control := make([]byte, unix.CmsgSpace(4*mostFiles))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(control[:n]); len(messages) == 1 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	err = errors.Join(err, dec.Decode(&c))
	files = make([]*os.File, 1024)
	for i, fd := range fds {
		if f := os.NewFile(uintptr(fd), "stub"); i < len(c.Numbers) && uint(c.Numbers[i]) < 1024 {
			files[c.Numbers[i]] = f
		}
	}
	for len(files) > 3 && files[len(files)-1] == nil {
		files = files[:len(files)-1]
	}
	return c, files, err
}

var umask sync.Mutex

func answer(conn *net.UnixConn, shim string) {
	defer conn.Close()
	dec := gob.NewDecoder(conn)
	c, files, err := receive(conn, dec)
	for _, f := range files {
		defer f.Close()
	}
	if err != nil {
		return
	}
	// These would load the agent's own code into the reference.
	c.Env = slices.DeleteFunc(c.Env, func(s string) bool { return strings.HasPrefix(s, "LD_") || strings.HasPrefix(s, "GCONV_PATH=") })
	attr := &os.ProcAttr{Dir: c.Dir, Env: append([]string{}, c.Env...), Files: files, Sys: &syscall.SysProcAttr{Setsid: true}}
	terminal, err := relayTerminal(attr)
	var p *os.Process
	if err == nil {
		umask.Lock()
		old := unix.Umask(c.Umask)
		p, err = os.StartProcess(shim, append([]string{shim}, c.Args...), attr)
		unix.Umask(old)
		umask.Unlock()
	}
	if err != nil {
		terminal.close()
		fmt.Fprintln(files[2], "specfirst:", cmp.Or(errors.Unwrap(err), err))
		return
	}
	go func() {
		for n := (notice{}); dec.Decode(&n) == nil; {
			if n.Signal != unix.SIGWINCH || !terminal.resize() {
				_ = p.Signal(n.Signal)
			}
		}
		_ = p.Kill() // as the stub has been
	}()
	state, err := p.Wait()
	terminal.close()
	if err == nil {
		_ = gob.NewEncoder(conn).Encode(state.Sys())
	}
}
