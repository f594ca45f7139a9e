package record

import (
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/screen"
	"github.com/specfirst/specfirst/probe/sandbox"
	"github.com/specfirst/specfirst/probe/secret"
)

// A drafter turns a chain of calls into a draft: the least that may reproduce
// them, with everything doubtful set aside as an extra.
type drafter struct {
	clock time.Time // of the latest step
	*layout
	draft     probe.Draft
	model     map[string]state // by real path: what a replay has at this point
	private   []string         // real paths
	seenTemp  map[string]bool  // names in /tmp that an earlier step used
	extras    map[string][]func(*probe.Probe)
	reluctant map[string]bool // of those, by name
}

func newDraft(calls []*call) probe.Draft {
	d := &drafter{
		layout: newLayout(calls),
		draft:  probe.Draft{Probe: &probe.Probe{Program: calls[0].Target.Name}},
		model:  map[string]state{}, seenTemp: map[string]bool{}, extras: map[string][]func(*probe.Probe){}, reluctant: map[string]bool{"terminal": true},
	}
	for _, path := range privateRoots(calls) {
		if to, ok := d.scratchPath(path); ok && d.anchors[path] == "" {
			d.private, d.draft.Private = append(d.private, path), append(d.draft.Private, to)
		}
	}
	for _, c := range calls {
		d.addStep(c)
	}
	for _, name := range slices.Sorted(maps.Keys(d.extras)) {
		d.draft.Extras = append(d.draft.Extras, probe.Extra{Reluctant: d.reluctant[name], Apply: func(p *probe.Probe) {
			for _, apply := range d.extras[name] {
				apply(p)
			}
		}})
	}
	return d.draft
}

// extra sets aside a change to the step being built. Changes with one name are
// applied together, and those with different names in the order of their names.
func (d *drafter) extra(name string, change func(*probe.Step)) {
	i := len(d.draft.Steps)
	d.extras[name] = append(d.extras[name], func(p *probe.Probe) { change(&p.Steps[i]) })
}

func (d *drafter) addStep(c *call) {
	s := probe.Step{Call: probe.Call{Unset: c.Unset, Umask: c.Umask}, Want: probe.Outcome{Status: c.Status}}
	if c.TooLarge == "" && c.Status != probe.Interrupted {
		s.Clock = d.clockFor(c) // verification keeps it only if it matters
	}
	d.draft.Redacted = d.draft.Redacted || c.Redacted
	for _, arg := range c.Args {
		s.Args = append(s.Args, d.text(arg))
	}
	if c.Dir != d.work {
		s.Dir, _ = d.scratchPath(c.Dir)
	}
	d.environment(c, &s)
	d.streams(c, &s)
	d.inputs(c, &s)
	d.changes(c, &s)
	switch {
	case c.TooLarge != "":
		d.draft.Quarantine, s.Want = "too large: "+c.TooLarge, probe.Outcome{Status: probe.TooLarge}
	case c.Status == probe.Interrupted:
		d.draft.Quarantine, s.Want = "interrupted: a signal from outside ended it", probe.Outcome{Status: probe.Interrupted}
	}
	if limit := (3 * c.Took).Round(10 * time.Second); limit > sandbox.DefaultTimeout && len(c.Keys) == 0 && d.draft.Quarantine == "" {
		d.draft.Timeout = max(d.draft.Timeout, limit)
	}
	d.draft.Steps = append(d.draft.Steps, s)
}

func setenv(s *probe.Step, name string, value probe.Text) {
	if s.Env == nil {
		s.Env = map[string]probe.Text{}
	}
	s.Env[name] = value
}

func (d *drafter) environment(c *call, s *probe.Step) {
	for name, value := range c.Env {
		text := d.text(value)
		if before, after, ok := strings.Cut(value, c.HostPath); ok && name == "PATH" && c.HostPath != "" {
			text = d.text(before) + "{{path}}" + d.text(after)
		}
		// A shell's start-up files set variables too; one that may hold a secret
		// stays out unless the outcome needs it.
		const mayBeSecret = 8 // bytes
		if secret.IsName(name) || len(value) >= mayBeSecret && !isSetting(name, c.Target.Name) {
			d.extra("env "+name, func(s *probe.Step) { setenv(s, name, text) })
		} else {
			setenv(s, name, text)
		}
	}
	for name, value := range c.Ambient {
		if name == "TERM" && len(c.Keys) > 0 {
			setenv(s, name, d.text(value))
		} else if !strings.HasPrefix(name, "XDG_") || d.text(value) != probe.Quote(value) {
			d.extra("env "+name, func(s *probe.Step) { setenv(s, name, d.text(value)) })
		}
	}
	for name, value := range c.Inherited {
		d.extra("inherited "+name, func(s *probe.Step) { setenv(s, name, d.text(value)) })
		d.reluctant["inherited "+name] = true
	}
	if _, set := c.Env["HOME"]; !set && !slices.Contains(c.Unset, "HOME") && d.anchor(d.home) == d.work && d.work != "/" {
		d.extra("env HOME", func(s *probe.Step) { setenv(s, "HOME", d.text(c.Home)) })
	}
}

func (d *drafter) streams(c *call, s *probe.Step) {
	// A script prints its path where a replay reads the program's name.
	output := func(raw string) probe.Text {
		if sandbox.Executable(c.Target.Path).Script != "" {
			raw = strings.ReplaceAll(raw, c.Target.Path, c.Target.Name)
		}
		if before, after, ok := strings.Cut(raw, c.HostPath); ok && strings.Contains(c.HostPath, ":") {
			return d.text(before) + "{{path}}" + d.text(after)
		}
		return d.text(raw)
	}
	for fd, st := range c.Streams {
		data := output(st.Data)
		switch {
		case fd == 0 && st.Device == probe.Regular && !st.Used:
			// A candidate must leave it unread too, whatever it holds.
			if s.Stdin.Device = st.Device; data != "" {
				s.Stdin.Data = "for the next command\n"
			}
			d.extra("stdin", func(s *probe.Step) { s.Stdin.Data = data })
		case fd == 0 && st.Device != probe.TTY && st.Device != "":
			s.Stdin = probe.Input{Device: st.Device, Data: data}
		case fd == 1:
			s.Want.Stdout = data
		case fd == 2:
			s.Want.Stderr = data
		case fd > 2 && fd < 1024:
			if s.Extra == nil {
				s.Extra = map[int]probe.Text{}
			}
			s.Extra[fd] = data
		}
	}
	if c.Streams[1].Device == probe.Full {
		s.Stdout = probe.Full
	}
	if c.Streams[2].Device == probe.Full {
		s.Stderr = probe.Full
	}
	if c.Status == probe.CutOff {
		s.Stdout, s.Take = probe.Closed, probe.AmountOf(c.Streams[1].Data)
	}
	s.Merge = c.Merged && s.Stdout+s.Stderr == "" && s.Want.Stdout != "" && s.Want.Stderr != ""
	if c.Terminal == (probe.Size{}) {
		return
	}
	attach := func(s *probe.Step) {
		s.Terminal = c.Terminal
		if c.Streams[0].Device == probe.TTY {
			s.Stdin.Device = probe.TTY
		}
		if c.Streams[1].Device == probe.TTY {
			s.Stdout, s.Want.Stdout = probe.TTY, ""
		}
		if c.Streams[2].Device == probe.TTY {
			s.Stderr, s.Want.Stderr = probe.TTY, ""
		}
		shown := screen.New(c.Terminal, io.Discard)
		defer shown.Close()
		shown.Feed([]byte(c.Shown))
		s.Want.Screens = []probe.Text{output(shown.Text(true))}
	}
	if len(c.Keys) == 0 {
		// Where the terminal makes no difference, exact streams say more.
		d.extra("terminal", attach)
		return
	}
	attach(s)
	for _, key := range c.Keys {
		s.Keys = append(s.Keys, probe.Key{Mode: key.Mode, Data: d.text(key.Data)})
	}
}

// clockFor returns the second in which a call is replayed. That is the next one if a file
// was written in the call's own, as the file could otherwise seem to lie in the future.
func (d *drafter) clockFor(c *call) time.Time {
	second := c.Started.UTC().Truncate(time.Second)
	for _, e := range c.Files {
		if e.Before.ModTime.Truncate(time.Second).Equal(second) {
			second = second.Add(time.Second)
			break
		}
	}
	if second.After(d.clock) {
		d.clock = second
	}
	return d.clock
}
