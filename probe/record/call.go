package record

import (
	"io/fs"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/internal/kernel"
)

// A call is one run of the target as the tracer saw it: raw bytes, and the
// paths of this machine. It lives in the journal, never in the evidence.
type call struct {
	Target Target
	Args   []string
	Dir    string
	Umask  string

	Env     map[string]string // what the caller set
	Unset   []string
	Ambient map[string]string // inherited settings that may matter
	// Inherited are all the other variables. One is stored only if the call cannot be
	// reproduced without it.
	Inherited map[string]string
	// Places are where the folders that a replay moves were. They are spelt as
	// the program saw them, which may be through links.
	PWD, Home, Temp, HostPath string

	Streams  map[int]recordedStream
	Merged   bool // stdout and stderr went to one pipe or file
	Terminal probe.Size
	Keys     []recordedKey
	Shown    string

	Files    map[string]*entry // by real absolute path
	Absolute map[string]string // absolute paths as the program spelt them, to real ones

	// Status is CutOff if the reader of stdout left. That stream then holds what it took.
	Status   probe.Status
	Redacted bool // a stand-in has replaced a secret
	Started  time.Time
	Took     time.Duration
	TooLarge string // the limit that it passed
}

type recordedStream struct {
	Device probe.Device
	Data   string
	Used   bool
}

type recordedKey struct {
	Mode probe.KeyMode
	Data string
}

// A use is what a program does with a path.
type use = kernel.Use

const (
	follow = kernel.Follows
	read   = kernel.Reads
	write  = kernel.Writes
	list   = kernel.Lists
	move   = kernel.Moves
	run    = kernel.Runs

	needed   use = 1 << 6 // is more than a folder on the way
	relative use = 1 << 7 // was reached by a relative path
)

// An entry is a path that a call looked at.
type entry struct {
	Use    use
	Named  bool // an argument names it
	Code   bool // a script opened it as it would a module
	Before state
	After  state // if Use has write
}

// A state is what is at a path.
type state struct {
	Kind    probe.Kind
	Mode    fs.FileMode
	Data    string
	Loaded  bool // Data is the content of a plain file
	Size    int64
	ModTime time.Time
	Links   int       // names of a plain file
	Inode   [2]uint64 // its device and number, if it has several names
}

func (s state) same(t state) bool {
	switch {
	case s.Kind != t.Kind || s.Mode != t.Mode:
		return false
	case s.Kind == probe.Plain && (!s.Loaded || !t.Loaded):
		return s.Size == t.Size && s.ModTime.Equal(t.ModTime)
	}
	return s.Data == t.Data
}

func (c *call) tooLarge(limit string) {
	if c.TooLarge == "" {
		c.TooLarge = limit
	}
}

// mapData replaces all the user's data in the call by f of it.
func (c *call) mapData(f func(string) string) {
	for i := range c.Args {
		c.Args[i] = f(c.Args[i])
	}
	for _, env := range []map[string]string{c.Env, c.Ambient} {
		for name, value := range env {
			env[name] = f(value)
		}
	}
	for fd, s := range c.Streams {
		s.Data = f(s.Data)
		c.Streams[fd] = s
	}
	for i := range c.Keys {
		c.Keys[i].Data = f(c.Keys[i].Data)
	}
	c.Shown = f(c.Shown)
	for _, e := range c.Files {
		e.Before.Data, e.After.Data = f(e.Before.Data), f(e.After.Data)
	}
}

func (c *call) save(path string) error {
	if c.TooLarge != "" {
		c.Files, c.Streams, c.Keys, c.Shown = nil, nil, nil, ""
	}
	return files.SaveGob(path, c)
}
