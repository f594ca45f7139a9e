package explore

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// Limits on what the explorer makes, so that a person can read it.
const (
	maxArgs      = 16
	maxArgBytes  = 1200
	maxDataBytes = 6000
)

// An input is a call in the raw bytes that mutations work on.
type input struct {
	args     []string
	env      map[string]string
	stdin    *string
	files    map[string]file // by path in the working folder
	stdout   probe.Device
	pattern  string // that made it
	operator int    // index of the operator that made it, or -1
	parent   *entry
	phrase   phrase // that it tries, if a sweep made it
}

type file struct {
	kind       probe.Kind
	data       string
	executable bool
}

func plain(data string) file { return file{kind: probe.Plain, data: data} }

func call(args ...string) *input {
	return &input{args: args, env: map[string]string{}, files: map[string]file{}, operator: -1}
}

func (in *input) clone() *input {
	return &input{
		args: slices.Clone(in.args), env: maps.Clone(in.env), stdin: in.stdin, files: maps.Clone(in.files),
		stdout: in.stdout, pattern: in.pattern, operator: -1,
	}
}

func (in *input) fileNames() []string { return slices.Sorted(maps.Keys(in.files)) }

// size is what shrinking reduces. An argument costs more than its bytes, as each
// is one more thing for a reader to consider.
func (in *input) size() int {
	n := 0
	for _, arg := range in.args {
		n += len(arg) + 8
	}
	for name, value := range in.env {
		n += len(name) + len(value) + 16
	}
	for name, f := range in.files {
		n += len(name) + len(f.data) + 8
	}
	if in.stdin != nil {
		n += len(*in.stdin)
	}
	if in.stdout != "" {
		n += 100
	}
	return n
}

// A slot is one text of an input: an argument, stdin or a file.
type slot struct {
	text  string
	set   func(string)
	isArg bool
}

// dataSlots returns stdin and the files.
func (in *input) dataSlots() []slot {
	var slots []slot
	if in.stdin != nil {
		slots = append(slots, slot{text: *in.stdin, set: func(s string) { in.stdin = &s }})
	}
	for _, name := range in.fileNames() {
		if f := in.files[name]; f.kind == probe.Plain {
			slots = append(slots, slot{text: f.data, set: func(s string) { f.data = s; in.files[name] = f }})
		}
	}
	return slots
}

func (in *input) argSlot(i int) slot {
	return slot{text: in.args[i], set: func(s string) { in.args[i] = s }, isArg: true}
}

// isPath reports whether an argument names one of the input's files or folders.
func (in *input) isPath(arg string) bool {
	for name := range in.files {
		if files.Within(name, path.Clean(arg)) {
			return true
		}
	}
	return false
}

var absolutePath = regexp.MustCompile(`(?:^|[\s"'=(:,<@])(/[\w.-]+)`)

// portable reports whether the input can be stored and means the same on any
// machine: it is within the limits, and names nothing outside its folder.
func (in *input) portable() bool {
	if len(in.args) > maxArgs || slices.ContainsFunc(in.dataSlots(), func(s slot) bool { return len(s.text) > maxDataBytes }) {
		return false
	}
	for _, text := range slices.AppendSeq(slices.Clone(in.args), maps.Values(in.env)) {
		if len(text) > maxArgBytes || strings.ContainsRune(text, 0) || strings.Contains(text, "../") || text == ".." || strings.HasSuffix(text, "=..") || text != "" && strings.Trim(text, "/") == "" {
			return false
		}
		for _, m := range absolutePath.FindAllStringSubmatch(text, -1) {
			// To create a file in / fails in another way in each sandbox, and works in none.
			if _, err := os.Lstat(m[1]); (err == nil || strings.HasSuffix(text, m[1]) && !strings.Contains(text, " ")) && text != "/dev/null" && text != "/dev/stdin" {
				return false
			}
		}
	}
	for name := range in.files {
		if probe.CheckPath("work/"+name) != nil || len(name) > 100 {
			return false
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if f, ok := in.files[dir]; ok && f.kind != probe.Folder {
				return false
			}
		}
	}
	return true
}

func (in *input) probe(program string) *probe.Probe {
	c := probe.Call{Stdout: in.stdout}
	for _, arg := range in.args {
		c.Args = append(c.Args, probe.Quote(arg))
	}
	for name, value := range in.env {
		if c.Env == nil {
			c.Env = map[string]probe.Text{}
		}
		c.Env[name] = probe.Quote(value)
	}
	if in.stdin != nil {
		c.Stdin = probe.Input{Device: probe.Pipe, Data: probe.Quote(*in.stdin)}
	}
	for _, name := range in.fileNames() {
		f := in.files[name]
		given := probe.File{Path: "work/" + name, Kind: f.kind, Data: probe.Quote(f.data)}
		if f.kind == probe.Folder || f.executable {
			given.Mode = probe.FolderMode
		} else if f.kind == probe.Plain {
			given.Mode = probe.FileMode
		}
		c.Files = append(c.Files, given)
	}
	return &probe.Probe{Program: program, Steps: []probe.Step{{Call: c}}}
}

// inputOf returns the input that a probe's first step comes closest to.
func inputOf(p *probe.Probe) *input {
	here := probe.Vars{"work": ".", "home": ".", "tmp": ".", "ext": "."}
	c, in := p.Steps[0].Call, call()
	for _, arg := range c.Args {
		in.args = append(in.args, arg.Expand(here))
	}
	for name, value := range c.Env {
		in.env[name] = value.Expand(here)
	}
	if c.Stdin.Device == probe.Pipe || c.Stdin.Device == probe.Regular {
		in.stdin = new(c.Stdin.Data.Expand(here))
	}
	if c.Stdout == probe.Full {
		in.stdout = c.Stdout
	}
	for _, f := range c.Files {
		if _, name, ok := strings.Cut(f.Path, "/"); ok && f.Kind != probe.Absent {
			in.files[name] = file{f.Kind, f.Data.Expand(here), f.Kind == probe.Plain && f.Mode&0o100 != 0}
		}
	}
	return in
}
