package sandbox

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/kernel"
	"github.com/specfirst/specfirst/probe/internal/screen"
)

// Keys are sent when the program has shown the expected screen and waits for
// input. The durations are how long it must have been quiet in other cases.
const (
	terminalTick = 2 * time.Millisecond
	quietTrial   = 6 * time.Millisecond   // the key has no mode, so this is a search
	quietUnknown = 60 * time.Millisecond  // no screen is expected yet
	quietBusy    = 300 * time.Millisecond // right screen, but it never rests
	quietWrong   = 2 * time.Second        // give up on the expected screen
)

// A terminal is a pseudo-terminal with an emulator at its master end, on which
// it types the keys of a step.
type terminal struct {
	master, slave int
	screen        *screen.Screen
	step          *probe.Step
	dir           *scratch
	vars          probe.Vars

	written int
	pending []byte          // of the key being sent
	screens []probe.Text    // one for each key sent
	modes   []probe.KeyMode // in which each was sent
	active  time.Time       // last output or key
	resting int             // ticks for which the program has waited for input
	lost    bool            // an expected screen never came
}

type fdWriter int

func (w fdWriter) Write(p []byte) (int, error) {
	n, err := unix.Write(int(w), p)
	return max(n, 0), err
}

func openTerminal(step *probe.Step, dir *scratch) (*terminal, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer master.Close()
	defer slave.Close()
	t := &terminal{step: step, dir: dir, vars: maps.Clone(dir.vars), active: time.Now()}
	var err1, err2 error
	t.master, err1 = unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	t.slave, err2 = unix.FcntlInt(slave.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	t.screen = screen.New(step.Terminal, fdWriter(t.master))
	size := unix.Winsize{Col: uint16(step.Terminal.Cols), Row: uint16(step.Terminal.Rows)}
	return t, errors.Join(err1, err2, unix.IoctlSetWinsize(t.master, unix.TIOCSWINSZ, &size), unix.SetNonblock(t.master, true))
}

func (t *terminal) close() {
	t.screen.Close()
	closeFD(&t.master)
	closeFD(&t.slave)
}

func (t *terminal) read(buffer []byte) bool {
	n, _ := unix.Read(t.master, buffer)
	if n <= 0 {
		return false
	}
	t.written += n
	if t.written <= probe.MaxTerminal {
		t.screen.Feed(buffer[:n])
	}
	t.active, t.resting = time.Now(), 0
	return true
}

// tick shows new output, and types the next key if its time has come.
func (t *terminal) tick(buffer []byte) {
	if t.read(buffer) {
		return
	}
	if next := len(t.screens); len(t.pending) == 0 && next < len(t.step.Keys) {
		t.resting++
		if t.unread() || !allResting() {
			t.resting = 0
		}
		if t.read(buffer) {
			return
		}
		if shown, ok := t.ready(next); ok {
			t.screens, t.modes = append(t.screens, shown), append(t.modes, kernel.KeyMode(t.slave))
			t.pending = []byte(t.step.Keys[next].Data.Expand(t.vars))
		}
	}
	if len(t.pending) > 0 {
		n, _ := fdWriter(t.master).Write(t.pending)
		t.pending, t.active, t.resting = t.pending[n:], time.Now(), 0
	}
}

// gaveUp reports whether the program has come to wait for the zero key.
func (t *terminal) gaveUp() bool {
	return len(t.screens) > 0 && t.step.Keys[len(t.screens)-1] == probe.Key{}
}

// unread reports whether typed input still waits for the program.
func (t *terminal) unread() bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(t.slave), Events: unix.POLLIN}}, 0)
	return n != 0
}

// ready returns the screen, and whether to type key i on it.
func (t *terminal) ready(i int) (probe.Text, bool) {
	quiet, resting := time.Since(t.active), t.resting >= 2
	if !resting && quiet < quietBusy {
		return "", false
	}
	shown := t.dir.text(t.screen.Text(false))
	inMode := kernel.KeyMode(t.slave) == t.step.Keys[i].Mode
	known := len(t.step.Want.Screens) > i && !t.lost
	switch {
	case t.step.Keys[i].Mode == "":
		return shown, quiet > quietTrial
	case known && inMode && t.step.Want.Screens[i].Match(shown, t.vars):
		return shown, true
	case !known && resting && inMode && settled[t.moment(i, shown)]:
		return shown, true
	case !known && resting && (inMode || t.lost) && quiet > quietUnknown:
		if len(settled) == mostSettled {
			clear(settled)
		}
		settled[t.moment(i, shown)] = true
		return shown, true
	case quiet > quietWrong && (resting || !known):
		t.lost = t.lost || known
		return shown, true
	}
	return "", false
}

// settled has the moments at which this worker has seen a screen stay as it was. Verifying runs
// a call many times, and need not wait for that each time.
var settled = map[uint64]bool{}

const mostSettled = 1 << 16

// moment names a screen, with all that led to it.
func (t *terminal) moment(i int, shown probe.Text) uint64 {
	h := fnv.New64a()
	fmt.Fprint(h, t.step.Args, t.step.Terminal, t.step.Keys[:i], shown)
	return h.Sum64()
}

// finish returns the screens, once nothing can write to the terminal.
func (t *terminal) finish(buffer []byte) []probe.Text {
	for t.read(buffer) {
	}
	return append(t.screens, t.dir.text(t.screen.Text(true)))
}
