package record

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A terminal gathers what a call reads from and writes to its terminal.
type terminal struct {
	fd      int
	size    probe.Size
	output  []byte // as the terminal got it, with echo
	keys    []recordedKey
	lastKey time.Time
	fresh   bool // something was shown since the last key
}

func isTerminal(device uint64) bool {
	major := unix.Major(device)
	return major == 4 || major == 5 || major >= 136 && major <= 143
}

// open finds the thread's controlling terminal, if that is a pseudo-terminal.
func (t *terminal) open(th kernel.Thread) bool {
	fields := th.Stat()
	if t.fd >= 0 || len(fields) < 5 {
		return t.fd >= 0
	}
	device, _ := strconv.ParseUint(fields[4], 10, 64)
	return unix.Major(device) == 136 && t.openPath("/dev/pts/"+strconv.Itoa(int(unix.Minor(device))))
}

func (t *terminal) openPath(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	t.fd, t.size = fd, probe.Size{Cols: 80, Rows: 24}
	if size, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ); err == nil && size.Col > 0 && size.Row > 0 {
		t.size = probe.Size{Cols: min(int(size.Col), 1000), Rows: min(int(size.Row), 1000)}
	}
	return true
}

// isAt reports whether path is the terminal's own name, as ttyname gives it.
func (t *terminal) isAt(path string) bool {
	var ours, named unix.Stat_t
	return unix.Fstat(t.fd, &ours) == nil && unix.Lstat(path, &named) == nil && named.Rdev == ours.Rdev
}

func (t *terminal) shown(data []byte) {
	const translates = unix.OPOST | unix.ONLCR
	if mode, err := unix.IoctlGetTermios(t.fd, unix.TCGETS); err == nil && mode.Oflag&translates == translates {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if len(t.output) <= probe.MaxTerminal {
		t.output = append(t.output, data...)
	}
	t.fresh = true
}

var (
	// answers are what a terminal says by itself when a program asks. In a
	// replay the emulator says them.
	answers = regexp.MustCompile(`\x1b\[(?:[?>=]?[0-9;]*(?:R|c|n|t|\$y)|\?[0-9]*u|[IO])|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\)`)
	// unfinished matches input that ends inside an escape sequence.
	unfinished = regexp.MustCompile(`\x1b(?:O|\[[0-?$]*|[\]P][^\x07\x1b]*\x1b?)?$`)
)

// typed notes one read. Programs often read a line or a key byte by byte, so
// the pieces are joined again.
func (t *terminal) typed(data []byte) {
	key := recordedKey{Mode: kernel.KeyMode(t.fd), Data: string(data)}
	if len(data) == 0 && key.Mode == probe.Raw || len(t.keys) > probe.MaxKeys {
		return
	}
	quick := time.Since(t.lastKey) < 30*time.Millisecond
	joins := false
	if n := len(t.keys); n > 0 && t.keys[n-1].Mode == key.Mode {
		last := t.keys[n-1].Data
		if key.Mode == probe.Raw {
			joins = quick && (!t.fresh || unfinished.MatchString(last))
		} else {
			joins = len(data) > 0 && !strings.HasSuffix(last, "\n") && !strings.HasSuffix(last, "\x04")
		}
	}
	switch {
	case joins:
		t.keys[len(t.keys)-1].Data += key.Data
	case len(data) == 0:
		t.keys = append(t.keys, recordedKey{Mode: key.Mode, Data: "\x04"}) // end of file
	default:
		t.keys = append(t.keys, key)
	}
	if key.Mode == probe.Line {
		t.shown(data)
	}
	t.lastKey, t.fresh = time.Now(), false
}

func (t *terminal) finish(c *call) {
	if t.fd < 0 {
		return
	}
	_ = unix.Close(t.fd)
	if len(t.output) > probe.MaxTerminal || len(t.keys) > probe.MaxKeys {
		c.tooLarge("the terminal showed more than 1 MiB, or took more than 2000 keys")
		return
	}
	c.Terminal, c.Shown = t.size, string(t.output)
	for _, key := range t.keys {
		if key.Mode == probe.Raw {
			key.Data = answers.ReplaceAllString(key.Data, "")
		} else if !strings.HasSuffix(key.Data, "\n") && key.Data != "\x04" {
			key.Data += "\x04" // which sent the line without ending it
		}
		if key.Data != "" {
			c.Keys = append(c.Keys, key)
		}
	}
}
