package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/specfirst/specfirst/oracle/suite"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// status is the line of progress on stderr.
var status = struct {
	sync.Mutex
	shown bool // on a terminal, and not yet erased
	last  time.Time
}{last: time.Now()}

var stderrWidth = sync.OnceValue(func() int {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		return 0
	}
	return width
})

// Progressf says on stderr how long work is going. On a terminal it rewrites one
// line; elsewhere it adds a plain line every few seconds.
func Progressf(format string, args ...any) {
	status.Lock()
	defer status.Unlock()
	switch width, since := stderrWidth(), time.Since(status.last); {
	case width > 0 && since > 100*time.Millisecond:
		line := fmt.Sprintf(format, args...)
		fmt.Fprintf(os.Stderr, "\r%.*s\x1b[K", width-1, line)
		status.shown, status.last = true, time.Now()
	case since > 5*time.Second:
		fmt.Fprintf(os.Stderr, format+"\n", args...)
		status.last = time.Now()
	}
}

// Done erases the line of progress.
func Done() {
	status.Lock()
	defer status.Unlock()
	if status.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	status.shown, status.last = false, time.Now()
}

// Notef writes a line on stderr.
func Notef(format string, args ...any) {
	Done()
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}

// SuiteOptions returns options with which a suite shows its progress on stderr.
func SuiteOptions(box sandbox.Options) suite.Options {
	return suite.Options{Sandbox: box, Progress: func(e suite.Event) {
		switch {
		case e.Note != "":
			Notef("%s", e.Note)
		case e.Left > 0:
			Progressf("%s: %d, with %v left", e.Stage, e.Done, e.Left.Round(time.Second))
		case e.Total > 0:
			Progressf("%s: %d of %d", e.Stage, e.Done, e.Total)
		default:
			Progressf("%s: %d", e.Stage, e.Done)
		}
	}}
}
