// Package probe defines what specfirst knows about a program: a [Probe], its
// archive format, and the evidence folder that holds the archives.
//
// A probe has one [Step] for each call of the program: the [Call] is what the program is given,
// and the [Outcome] is what it must do. [Format] writes a probe as text, its archive, and
// [Parse] reads one. An [Evidence] is a folder of archives:
//
//	entries, err := probe.Evidence("evidence").List()
//	for _, entry := range probe.Oracles(entries) {
//		p, err := entry.Load()
//		fmt.Println(entry.ID, p.Command(), p.Steps[0].Want.Status)
//	}
//
// Arguments, streams and files are of type [Text], in which {{work}} stands for the working
// folder and {{digits}} for any digits. Turn raw bytes into one with [Quote].
//
// This package runs nothing; package sandbox does. docs/archive.md describes the format.
package probe

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limits on one probe. A call past one of them runs normally while it is
// recorded, and is quarantined as too large.
const (
	MaxStream    = 16 << 20 // bytes of one input or output stream
	MaxTerminal  = 1 << 20  // bytes written to a terminal
	MaxFileBytes = 64 << 20 // bytes of all files of one step
	MaxFiles     = 10_000   // files and folders of one step
	MaxSteps     = 1000
	MaxKeys      = 2000 // groups of keystrokes in one step
)

// A Probe is one or more calls of a program, and what each did.
type Probe struct {
	Program    string        // the name that the program sees as argv[0]
	Note       string        // the archive's lines of comment
	Quarantine string        // why the probe is not an oracle; empty if it is one
	Ignore     []Relaxation  // comparisons that a user has relaxed
	Private    []string      // paths whose content is the program's own affair
	Timeout    time.Duration // for each step; zero means the runner's default
	Pins       Pins
	Steps      []Step
	// Format1 marks a probe of the first archive format. That could not state
	// file times, set-ID bits, hard links, writes outside the [Areas], unread stdin
	// or processes left running, so its silence about them expects nothing.
	Format1 bool
}

// Pins put fixed stand-ins in the place of what differs between machines, so that
// an outcome which depends on it can be compared exactly. An empty field leaves
// the machine's own. The clock is pinned for each step, by [Call.Clock].
type Pins struct {
	User    string // one of [Users]: the user, the group and the host
	Disk    string // one of [Disks]: what a file system says of itself and its files
	Listing string // one of [Listings]: the order of the names in a folder
}

// The values of [Pins]. An oracle holds the first of each. Verification tries the
// second as well, to learn whether the pin matters.
var (
	Users    = []string{"tester", "root"}
	Disks    = []string{"ext4", "xfs"}
	Listings = []string{"sorted", "reversed"}
)

// Pinned reports whether the probe has a pin, of the clock or any other.
func (p *Probe) Pinned() bool {
	return p.Pins != Pins{} || slices.ContainsFunc(p.Steps, func(s Step) bool { return !s.Clock.IsZero() })
}

// A Step is a call and its expected outcome. The steps of a probe share one
// scratch folder.
type Step struct {
	Call
	Want Outcome
}

// A Call is everything that a program is given. The zero value runs it in an
// empty folder with no arguments and /dev/null as stdin.
type Call struct {
	Args  []Text
	Dir   string          // working folder as a scratch path; empty means "work"
	Env   map[string]Text // added to the base environment
	Unset []string        // removed from the base environment
	Umask string          // in octal; empty means 022
	Files []File          // put in place before the call, sorted by path

	Stdin  Input
	Extra  map[int]Text // pipes on other descriptors, as in <(cmd)
	Stdout Device       // Pipe, TTY, Full or Closed; empty means Pipe
	Stderr Device
	Take   Amount // what the reader of a Closed stdout takes before it leaves
	Merge  bool   // the order of stdout and stderr counts, as after 2>&1

	// Clock, if set, is the second in which the wall clock stays.
	Clock time.Time
	// Wait makes the call last until every process that it started has ended.
	Wait bool

	Terminal Size  // zero if the call has no terminal
	Keys     []Key // typed on the terminal, in order
}

// A Device is what a standard stream is attached to.
type Device string

// The devices. The zero Device is /dev/null for stdin and a pipe for output.
const (
	Pipe    Device = "pipe"
	Regular Device = "file"
	TTY     Device = "tty"
	Full    Device = "full"   // /dev/full: every write fails
	Closed  Device = "closed" // a pipe whose reader leaves, as head does
)

// An Amount is a number of lines or of bytes. At most one is not zero.
type Amount struct{ Lines, Bytes int }

// AmountOf returns the whole lines of a text, or its bytes if most of it is in none.
func AmountOf(text string) Amount {
	if end := strings.LastIndexByte(text, '\n') + 1; end > len(text)/2 {
		return Amount{Lines: strings.Count(text, "\n")}
	}
	return Amount{Bytes: len(text)}
}

// An Input is a stream that the program can read.
type Input struct {
	Device Device
	Data   Text
}

// A Size is the size of a terminal, in cells.
type Size struct{ Cols, Rows int }

// A Key is a group of keystrokes, sent once the terminal is in Mode.
type Key struct {
	Mode KeyMode
	Data Text
}

// A KeyMode is the state in which a program reads its terminal.
type KeyMode string

// The modes, named by the archive command that sends keys in them.
const (
	Line   KeyMode = "type"        // line by line, with echo
	Hidden KeyMode = "type-hidden" // line by line, without echo
	Raw    KeyMode = "press"       // key by key
)

// An Outcome is what a call did, or is expected to do.
type Outcome struct {
	Status         Status
	Stdout, Stderr Text
	Merged         Text   // both streams in one pipe, if the call has Merge
	Screens        []Text // the terminal before each Key, then at the end
	// Changes are the files that differ after the call, sorted by path. Each
	// path is a [Text], as a name may vary too.
	Changes []File
	Unread  int  // bytes that it left unread in a file on stdin
	Running bool // it left a process running

	// The rest belongs to expected outcomes alone.

	// Unordered names the texts whose lines may come in any order. See
	// [Outcome.Names].
	Unordered []string
	// Unsteady lists what the reference itself does not do in one way.
	Unsteady []Unsteady
	// Exact lists private paths below which Changes are compared after all, as
	// no later step shows what this one wrote there.
	Exact []string
}

// An Unsteady is a part of an outcome that is not checked in full, and why.
//
// For [PartExit] any exit code passes, for [PartUnread] any amount, and for
// [PartFiles] any change besides those that are listed. For the name of a text it
// only gives the reason for the {{any}} or {{lines}} in that text.
type Unsteady struct{ Part, Reason string }

// The parts of an outcome that can be [Unsteady] and are not texts.
const (
	PartExit   = "exit"
	PartFiles  = "files"
	PartUnread = "unread"
)

// IsUnsteady reports whether the outcome lists the part as [Unsteady].
func (o *Outcome) IsUnsteady(part string) bool {
	return slices.ContainsFunc(o.Unsteady, func(u Unsteady) bool { return u.Part == part })
}

// A Status says how a call ended: "exit 3", "signal SIGTERM", or one of the
// constants.
type Status string

// The ways in which a call ends without finishing. Of these only CutOff can
// be expected by an oracle, and only in format 1.
const (
	CutOff      Status = "cut-off" // Stdout is the start of an output that goes on
	TimedOut    Status = "stopped timeout"
	TooLarge    Status = "stopped too-large"
	OutOfMemory Status = "stopped memory"
	Interrupted Status = "stopped interrupted"
	NotStarted  Status = "stopped not-started"
)

// Exit returns the Status of a program that exited with code.
func Exit(code int) Status { return Status("exit " + strconv.Itoa(code)) }

// Signal returns the Status of a program killed by the signal with the given
// name, such as "SIGTERM".
func Signal(name string) Status { return Status("signal " + name) }

// Stopped reports whether the call was ended from outside, so that its outcome
// says nothing reliable about the program.
func (s Status) Stopped() bool { return len(s) > 8 && s[:8] == "stopped " }

// Signaled reports whether the program died of a signal.
func (s Status) Signaled() bool { return len(s) > 7 && s[:7] == "signal " }

// A Relaxation names a part of the outcome that is compared loosely.
type Relaxation string

// The relaxations.
const (
	IgnoreStdout        Relaxation = "stdout"
	IgnoreStderr        Relaxation = "stderr"
	IgnoreStderrWording Relaxation = "stderr-wording" // only: is there any?
	IgnoreExitNumber    Relaxation = "exit-number"    // only: is it zero?
	IgnoreFiles         Relaxation = "files"
	IgnoreTimes         Relaxation = "times"  // of files
	IgnoreOrder         Relaxation = "order"  // of stdout and stderr in one pipe
	IgnoreUnread        Relaxation = "unread" // where a file on stdin is left
)

// Relaxations lists every valid Relaxation.
var Relaxations = []Relaxation{
	IgnoreStdout, IgnoreStderr, IgnoreStderrWording, IgnoreExitNumber, IgnoreFiles, IgnoreTimes, IgnoreOrder, IgnoreUnread,
}

// ID returns the name under which the probe is stored: a hash of its calls.
// Outcomes and what verification adds do not count, so a probe keeps its ID across
// references, and across versions of the format.
func (p *Probe) ID() string {
	inputs := Probe{Format1: true, Steps: make([]Step, len(p.Steps))}
	for i, s := range p.Steps {
		s.Clock, s.Wait = time.Time{}, false
		inputs.Steps[i].Call = s.Call
	}
	sum := sha256.Sum256(Format(&inputs))
	return hex.EncodeToString(sum[:6])
}

// Clone returns a copy that shares nothing changeable with p.
func (p *Probe) Clone() *Probe {
	q := *p
	q.Ignore = slices.Clone(p.Ignore)
	q.Private = slices.Clone(p.Private)
	q.Steps = slices.Clone(p.Steps)
	for i := range q.Steps {
		s := &q.Steps[i]
		s.Call = s.Clone()
		s.Want = s.Want.Clone()
	}
	return &q
}

// Clone returns a copy that shares nothing changeable with o.
func (o Outcome) Clone() Outcome {
	o.Screens = slices.Clone(o.Screens)
	o.Changes = slices.Clone(o.Changes)
	o.Unordered = slices.Clone(o.Unordered)
	o.Unsteady = slices.Clone(o.Unsteady)
	o.Exact = slices.Clone(o.Exact)
	return o
}

// Clone returns a copy that shares nothing changeable with c.
func (c Call) Clone() Call {
	c.Args = slices.Clone(c.Args)
	c.Env = maps.Clone(c.Env)
	c.Unset = slices.Clone(c.Unset)
	c.Files = slices.Clone(c.Files)
	c.Extra = maps.Clone(c.Extra)
	c.Keys = slices.Clone(c.Keys)
	return c
}

// MapText replaces every Text of the call by f of it, in a fixed order.
func (c *Call) MapText(f func(Text) Text) {
	for i := range c.Args {
		c.Args[i] = f(c.Args[i])
	}
	for _, k := range slices.Sorted(maps.Keys(c.Env)) {
		c.Env[k] = f(c.Env[k])
	}
	c.Stdin.Data = f(c.Stdin.Data)
	for _, fd := range slices.Sorted(maps.Keys(c.Extra)) {
		c.Extra[fd] = f(c.Extra[fd])
	}
	for i := range c.Files {
		if c.Files[i].Kind != HardLink {
			c.Files[i].Data = f(c.Files[i].Data)
		}
	}
	for i := range c.Keys {
		c.Keys[i].Data = f(c.Keys[i].Data)
	}
}

// Texts returns a pointer to every Text of the outcome, in the order in which
// they bind values: stdout, stderr, both merged, screens, files.
func (o *Outcome) Texts() []*Text {
	texts := []*Text{&o.Stdout, &o.Stderr, &o.Merged}
	for i := range o.Screens {
		texts = append(texts, &o.Screens[i])
	}
	for i := range o.Changes {
		texts = append(texts, &o.Changes[i].Data)
	}
	return texts
}

// Names returns the name of each of the outcome's [Outcome.Texts]: "stdout",
// "stderr", "merged", that of a screen, or the path of a file.
func (o *Outcome) Names() []string {
	names := []string{"stdout", "stderr", "merged"}
	for i := range o.Screens {
		names = append(names, ScreenName(i, len(o.Screens)))
	}
	for _, f := range o.Changes {
		names = append(names, f.Path)
	}
	return names
}

// A Draft is a probe as it was observed, before it is verified. Its Private paths
// are the state that its calls pass on; verification decides what stays private.
type Draft struct {
	*Probe
	// Extras each add something of the recording machine that the calls may have
	// depended on, such as its locale or a file in the home folder. Verification
	// applies only those that it needs.
	Extras []Extra
	// Redacted says that a stand-in has replaced a secret in the calls.
	Redacted bool
}

// An Extra is an input that a [Draft] may need.
type Extra struct {
	Apply func(*Probe)
	// Reluctant marks one that is applied only where the recording cannot be
	// reproduced without it, and not because it merely changes the outcome.
	Reluctant bool
}

// WithOutcomes returns a copy that expects the given outcomes, of which there is one for each step.
func (p *Probe) WithOutcomes(outcomes []Outcome) *Probe {
	p = p.Clone()
	for i := range p.Steps {
		p.Steps[i].Want = outcomes[i]
	}
	return p
}
