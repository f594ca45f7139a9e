// Package probe defines what specfirst knows about a program: a [Probe], its
// archive format, and the evidence folder that holds the archives.
//
// The format is described in docs/archive.md.
package probe

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"maps"
	"slices"
	"strconv"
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
	Steps      []Step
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
	Stdout Device       // Pipe, TTY or Full; empty means Pipe
	Stderr Device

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
	Full    Device = "full" // /dev/full: every write fails
)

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

// An Outcome is what a call did.
type Outcome struct {
	Status         Status
	Stdout, Stderr Text
	Screens        []Text // the terminal before each Key, then at the end
	// Changes are the files that differ after the call, sorted by path. Each
	// path is a [Text], as a name may vary too.
	Changes []File
}

// A Status says how a call ended: "exit 3", "signal SIGTERM", or one of the
// constants.
type Status string

// The ways in which a call ends without finishing. Of these only CutOff can
// be expected by an oracle.
const (
	CutOff      Status = "cut-off" // the reader left; Stdout is a prefix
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
)

// Relaxations lists every valid Relaxation.
var Relaxations = []Relaxation{IgnoreStdout, IgnoreStderr, IgnoreStderrWording, IgnoreExitNumber, IgnoreFiles}

// A File is the state of one path in the scratch folder.
type File struct {
	Path    string // a scratch path: see [CheckPath]
	Kind    Kind
	Mode    fs.FileMode   // permission bits of a Plain file or a Folder
	Data    Text          // content of a Plain file; target of a Link
	ModTime time.Time     // of an input; zero means [Epoch] in the first step, now in later ones
	Age     time.Duration // of an input, in place of ModTime: how long before the call it was changed
}

// A Kind says what is at a path.
type Kind string

// The kinds of file.
const (
	Plain   Kind = "file"
	Folder  Kind = "dir"
	Link    Kind = "link"
	Absent  Kind = "absent"
	Special Kind = "special" // a socket or named pipe
	Private Kind = "private" // anything at one of the probe's Private paths
)

// The modes that an archive leaves unsaid.
const (
	FileMode   fs.FileMode = 0o644
	FolderMode fs.FileMode = 0o755
)

// Epoch is the modification time of input files that do not state one.
var Epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// ID returns the name under which the probe is stored: a hash of its calls.
// Outcomes do not count, so a probe keeps its ID across references.
func (p *Probe) ID() string {
	inputs := Probe{Steps: make([]Step, len(p.Steps))}
	for i, s := range p.Steps {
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
		s.Want.Screens = slices.Clone(s.Want.Screens)
		s.Want.Changes = slices.Clone(s.Want.Changes)
	}
	return &q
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
		c.Files[i].Data = f(c.Files[i].Data)
	}
	for i := range c.Keys {
		c.Keys[i].Data = f(c.Keys[i].Data)
	}
}

// Texts returns a pointer to every Text of the outcome, in the order in which
// they bind values: stdout, stderr, screens, files.
func (o *Outcome) Texts() []*Text {
	texts := []*Text{&o.Stdout, &o.Stderr}
	for i := range o.Screens {
		texts = append(texts, &o.Screens[i])
	}
	for i := range o.Changes {
		texts = append(texts, &o.Changes[i].Data)
	}
	return texts
}

// A Draft is a probe as it was observed, before it is verified.
type Draft struct {
	*Probe
	// Extras each add something of the recording machine that the calls may
	// have depended on, such as its locale or a file in the home folder.
	// Verification applies only those that it needs.
	Extras []func(*Probe)
	// Lenient, if set, returns a draft of the same calls that pins less down. It
	// is for when this one is quarantined, or writes files that vary.
	Lenient func() Draft
}

// Telling rates how well two outcomes show what a flag does, from 0 for not at all
// to 3 for two calls that work and print different things.
func Telling(with, without *Outcome) int {
	switch {
	case with.Status != Exit(0) && with.Stderr != "" || with.Status.Stopped() || without.Status.Stopped(),
		with.Stdout == without.Stdout && with.Status == without.Status && slices.Equal(with.Changes, without.Changes):
		return 0
	case with.Stdout == "" && len(with.Changes) == 0 && with.Status == Exit(0):
		return 1
	case without.Status != Exit(0):
		return 2
	}
	return 3
}
