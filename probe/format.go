package probe

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/specfirst/specfirst/probe/internal/escape"
	"github.com/specfirst/specfirst/probe/show"
)

// Version is the version of the archive format that this package writes, and
// the newest that it reads.
const Version = 2

// Format returns the archive of p. [Parse] reads it back exactly.
func Format(p *Probe) []byte {
	w := writer{format1: p.Format1}
	for line := range strings.Lines(p.Note) {
		w.script.WriteString(strings.TrimRight("# "+show.Visible(line), " \n") + "\n")
	}
	if p.Format1 {
		w.line("specfirst", "1")
	} else {
		w.line("specfirst", strconv.Itoa(Version))
	}
	if p.Quarantine != "" {
		w.line("quarantine", p.Quarantine)
	}
	for _, r := range p.Ignore {
		w.line("ignore", string(r))
	}
	for _, path := range p.Private {
		w.line("private", path)
	}
	if p.Timeout != 0 {
		w.line("timeout", p.Timeout.String())
	}
	for _, pin := range p.Pins.fields() {
		if *pin.value != "" {
			w.line("pin", pin.name, *pin.value)
		}
	}
	for i, s := range p.Steps {
		if len(p.Steps) > 1 {
			w.prefix = strconv.Itoa(i+1) + "/"
			w.script.WriteString("\n")
		}
		w.call(p.Program, &s.Call)
		w.outcome(&s.Want)
	}
	return txtar.Format(&txtar.Archive{Comment: []byte(w.script.String()), Files: w.sections})
}

// A pinField is one of the [Pins], as an archive names it.
type pinField struct {
	name    string
	value   *string
	choices []string
}

func (p *Pins) fields() []pinField {
	return []pinField{{"user", &p.User, Users}, {"disk", &p.Disk, Disks}, {"listing", &p.Listing, Listings}}
}

type writer struct {
	format1  bool
	script   strings.Builder
	sections []txtar.File
	prefix   string // of the current step's sections
}

func (w *writer) line(words ...string) {
	for i, word := range words {
		if i > 0 {
			w.script.WriteByte(' ')
		}
		w.script.WriteString(escape.Word(word, "''"))
	}
	w.script.WriteByte('\n')
}

func (w *writer) section(name string, data Text) {
	encoding, body := encodeSection(string(data), !w.format1)
	w.sections = append(w.sections, txtar.File{Name: w.prefix + encodeName(name) + encoding, Data: []byte(body)})
}

func (w *writer) call(program string, c *Call) {
	w.files("given", "", c.Files)
	if c.Dir != "" {
		w.line("chdir", c.Dir)
	}
	if len(c.Unset) > 0 {
		w.line(append([]string{"unsetenv"}, c.Unset...)...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		w.line("setenv", name+"="+string(c.Env[name]))
	}
	if c.Umask != "" {
		w.line("umask", c.Umask)
	}
	if c.Terminal != (Size{}) {
		w.line("terminal", strconv.Itoa(c.Terminal.Cols), strconv.Itoa(c.Terminal.Rows))
	}
	for i, d := range []Device{c.Stdin.Device, c.Stdout, c.Stderr} {
		switch {
		case d == Closed && c.Take.Lines > 0:
			w.line("attach", "stdout", string(d), strconv.Itoa(c.Take.Lines), "lines")
		case d == Closed && c.Take.Bytes > 0:
			w.line("attach", "stdout", string(d), strconv.Itoa(c.Take.Bytes), "bytes")
		case d != "" && d != Pipe:
			w.line("attach", streamNames[i], string(d))
		}
	}
	if c.Merge {
		w.line("merge")
	}
	if !c.Clock.IsZero() {
		w.line("clock", c.Clock.UTC().Format(time.RFC3339))
	}
	if c.Wait {
		w.line("wait")
	}
	if c.Stdin.Device == Pipe || c.Stdin.Device == Regular {
		w.section("stdin", c.Stdin.Data)
	}
	for _, fd := range slices.Sorted(maps.Keys(c.Extra)) {
		w.section("fd"+strconv.Itoa(fd), c.Extra[fd])
	}
	words := []string{"run", program}
	for _, arg := range c.Args {
		words = append(words, string(arg))
	}
	w.line(words...)
	for _, k := range c.Keys {
		w.line(string(k.Mode), string(k.Data))
	}
}

var streamNames = []string{"stdin", "stdout", "stderr"}

func (w *writer) outcome(o *Outcome) {
	w.line(strings.Fields(string(o.Status))...)
	if o.Stdout != "" {
		w.section("stdout", o.Stdout)
	}
	if o.Stderr != "" {
		w.section("stderr", o.Stderr)
	}
	if o.Merged != "" {
		w.section("merged", o.Merged)
	}
	for i, screen := range o.Screens {
		w.section(ScreenName(i, len(o.Screens)), screen)
	}
	if o.Unread != 0 {
		w.line("unread", strconv.Itoa(o.Unread))
	}
	if o.Running {
		w.line("left-running")
	}
	for _, path := range o.Exact {
		w.line("exact", path)
	}
	w.files("after", "after/", o.Changes)
	for _, name := range o.Unordered {
		w.line("unordered", name)
	}
	for _, u := range o.Unsteady {
		w.line("unsteady", u.Part, u.Reason)
	}
}

// ScreenName returns the name of the section that holds screen i of n.
func ScreenName(i, n int) string {
	if i == n-1 {
		return "screen"
	}
	return "screen" + strconv.Itoa(i+1)
}

func (w *writer) files(verb, prefix string, files []File) {
	for _, f := range files {
		usual := f.Mode
		switch f.Kind {
		case Plain:
			w.section(prefix+f.Path, f.Data)
			usual = FileMode
		case Link, HardLink:
			w.line(verb, string(f.Kind), f.Path, string(f.Data))
		case Folder:
			usual = FolderMode
			fallthrough
		default:
			w.line(verb, string(f.Kind), f.Path)
		}
		if f.Mode != usual {
			w.line(verb, "mode", f.Path, fmt.Sprintf("%04o", f.UnixMode()))
		}
		if !f.ModTime.IsZero() {
			w.line(verb, "time", f.Path, f.ModTime.UTC().Format(time.RFC3339Nano))
		}
		if f.Age != 0 {
			w.line(verb, "age", f.Path, f.Age.String())
		}
		if f.Modified != "" {
			w.line(verb, "time", f.Path, f.Modified)
		}
		if f.Accessed != "" {
			w.line(verb, "access-time", f.Path, f.Accessed)
		}
	}
}

// Command returns the call as one would type it, for display.
func (c *Call) Command(program string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		words = append(words, show.Visible(name)+"="+show.ShellWord(c.Env[name].Expand(nil)))
	}
	words = append(words, show.ShellWord(program))
	for _, arg := range c.Args {
		words = append(words, show.ShellWord(arg.Expand(nil)))
	}
	switch {
	case c.Take.Bytes > 0:
		words = append(words, "| head -c", strconv.Itoa(c.Take.Bytes))
	case c.Stdout == Closed:
		words = append(words, "| head -n", strconv.Itoa(c.Take.Lines))
	}
	return strings.Join(words, " ")
}

// Command returns the probe's calls as one would type them, for display.
func (p *Probe) Command() string {
	calls := make([]string, len(p.Steps))
	for i := range p.Steps {
		calls[i] = p.Steps[i].Command(p.Program)
	}
	return strings.Join(calls, "; ")
}
