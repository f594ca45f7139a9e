package record

import (
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/screen"
	"github.com/specfirst/specfirst/probe/sandbox"
)

// A drafter turns a chain of calls into a draft: the least that may reproduce
// them, with everything doubtful set aside as an extra.
type drafter struct {
	*layout
	lenient bool
	draft   probe.Draft
	model   map[string]state // by real path: what a replay has at this point
	private []string         // real paths
	extras  map[string][]func(*probe.Probe)
}

// newDraft returns the draft of a chain. A lenient one gives files their ages in
// place of their dates, and takes all that the calls pass on for private.
func newDraft(calls []*call, lenient bool) probe.Draft {
	d := &drafter{
		lenient: lenient,
		layout:  newLayout(calls),
		draft:   probe.Draft{Probe: &probe.Probe{Program: calls[0].Target.Name}},
		model:   map[string]state{},
		extras:  map[string][]func(*probe.Probe){},
	}
	pinned := false
	for _, path := range privateRoots(calls) {
		if !lenient && isShown(path, calls) {
			pinned = true
		} else if to, ok := d.scratchPath(path); ok && d.anchors[path] == "" {
			d.private, d.draft.Private = append(d.private, path), append(d.draft.Private, to)
		}
	}
	for _, c := range calls {
		d.addStep(c)
	}
	for _, name := range slices.Sorted(maps.Keys(d.extras)) {
		d.draft.Extras = append(d.draft.Extras, func(p *probe.Probe) {
			for _, apply := range d.extras[name] {
				apply(p)
			}
		})
	}
	if !lenient && (pinned || d.extras["times"] != nil) {
		d.draft.Lenient = func() probe.Draft { return newDraft(calls, true) }
	}
	return d.draft
}

// extra sets aside a change to the step being built. Changes with one name are
// applied together.
func (d *drafter) extra(name string, change func(*probe.Step)) {
	const most = 24 // each costs verification a few runs
	if len(d.extras) >= most && d.extras[name] == nil {
		name = "the rest"
	}
	i := len(d.draft.Steps)
	d.extras[name] = append(d.extras[name], func(p *probe.Probe) { change(&p.Steps[i]) })
}

func (d *drafter) addStep(c *call) {
	s := probe.Step{Call: probe.Call{Unset: c.Unset, Umask: c.Umask}, Want: probe.Outcome{Status: c.Status}}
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
		if secretName.MatchString(name) || len(value) >= minSecret && !isSetting(name, c.Target.Name) {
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
			s.Stdin.Device = st.Device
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
		s.Want.Stdout = s.Want.Stdout[:min(len(s.Want.Stdout), cutPrefix)]
	}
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

func (d *drafter) file(to string, s state) probe.File {
	return probe.File{Path: to, Kind: s.Kind, Mode: s.Mode, Data: d.text(s.Data)}
}

func putFile(s *probe.Step, f probe.File) {
	if i := slices.IndexFunc(s.Files, func(old probe.File) bool { return old.Path == f.Path }); i >= 0 {
		f.ModTime, f.Age = s.Files[i].ModTime, s.Files[i].Age
		s.Files[i] = f
		return
	}
	s.Files = append(s.Files, f)
	probe.SortFiles(s.Files)
}

// inputs gives the step each file that a replay would not have by then.
func (d *drafter) inputs(c *call, s *probe.Step) {
	d.noteVanished(c)
	paths := slices.Sorted(maps.Keys(c.Files))
	holdsChange, holdsInput := map[string]bool{}, map[string]bool{}
	for path, e := range c.Files {
		holdsChange[filepath.Dir(path)] = holdsChange[filepath.Dir(path)] || e.Use&write != 0
		holdsInput[filepath.Dir(path)] = holdsInput[filepath.Dir(path)] || e.Before.Kind != probe.Absent
	}
	times := map[string]time.Time{}
	for _, path := range paths {
		e := c.Files[path]
		to, ok := d.scratchPath(path)
		have, known := d.model[path]
		switch {
		case !ok || slices.Contains(probe.Areas, to) || e.Before.Kind == probe.Special:
			continue
		case known && have.same(e.Before) && (have.Loaded || !e.Before.Loaded):
			continue
		case !known && e.Before.Kind == probe.Absent:
			continue
		}
		d.remember(path, e.Before)
		f := d.file(to, e.Before)
		times[to] = e.Before.ModTime
		switch unnamed := !e.Named && !known; {
		case f.Kind == probe.Folder && f.Mode == probe.FolderMode && (to == s.Dir || holdsInput[path] && !d.ambient(path)):
			// Implied by what is in it.
		case f.Kind == probe.Folder && (holdsChange[path] && !d.ambient(path) || slices.Contains(d.handed, path)):
			s.Files = append(s.Files, f)
		case unnamed && d.ambient(path):
			d.extra("file "+to, func(s *probe.Step) { putFile(s, f) })
		case unnamed && f.Kind == probe.Plain && f.Data != "" && looksSecret(path, e.Before):
			if e.Use&read != 0 {
				d.extra("file "+to, func(s *probe.Step) { putFile(s, f) })
			}
			s.Files = append(s.Files, probe.File{Path: to, Kind: probe.Plain, Mode: f.Mode})
		default:
			s.Files = append(s.Files, f)
		}
		if size := e.Before.Size; !e.Before.Loaded && size > 0 && size <= 1<<20 && !d.ambient(path) {
			d.extra("sizes", func(s *probe.Step) {
				putFile(s, probe.File{Path: to, Kind: probe.Plain, Mode: f.Mode, Data: probe.Text(strings.Repeat("x", int(size)))})
			})
		}
	}
	probe.SortFiles(s.Files)
	if len(s.Files) > 0 {
		d.extra("times", func(s *probe.Step) {
			for i, f := range s.Files {
				if at := times[f.Path]; d.lenient && !at.IsZero() {
					s.Files[i].Age = max(c.Started.Sub(at).Round(time.Millisecond), time.Millisecond)
				} else {
					s.Files[i].ModTime = at
				}
			}
		})
	}
}

// noteVanished adds to the call what a replay has in a folder that it listed,
// but that was gone by then.
func (d *drafter) noteVanished(c *call) {
	for path := range d.model {
		if dir := c.Files[filepath.Dir(path)]; dir != nil && dir.Use&list != 0 && c.Files[path] == nil {
			c.Files[path] = &entry{Before: state{Kind: probe.Absent}}
		}
	}
}

func (d *drafter) remember(path string, s state) {
	if d.model[path].Kind == probe.Folder && s.Kind != probe.Folder {
		maps.DeleteFunc(d.model, func(other string, _ state) bool { return probe.Within(other, path) })
	}
	if s.Kind == probe.Absent {
		delete(d.model, path)
	} else {
		d.model[path] = s
	}
}

// changes gives the step the file changes that a replay should show. Those to
// the user's own things are left to verification, which starts without them.
func (d *drafter) changes(c *call, s *probe.Step) {
	after := map[string]state{}
	for _, path := range slices.Sorted(maps.Keys(c.Files)) {
		e := c.Files[path]
		to, ok := d.scratchPath(path)
		if !ok || e.Use&write == 0 {
			continue
		}
		before, existed := d.model[path]
		if !existed {
			before = e.Before
		}
		before.Loaded = before.Kind == probe.Plain // what was not read is blank
		after[path] = e.After
		if before.same(e.After) || d.ambient(path) && !e.Named {
			continue
		}
		switch root := slices.IndexFunc(d.private, func(root string) bool { return probe.Within(path, root) }); {
		case root < 0 || path == d.private[root] && e.After.Kind == probe.Absent:
			s.Want.Changes = append(s.Want.Changes, d.file(to, e.After))
		case path == d.private[root] && before.Kind == probe.Absent:
			s.Want.Changes = append(s.Want.Changes, probe.File{Path: to, Kind: probe.Private})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(after)) {
		d.remember(path, after[path])
	}
	s.Want.Changes = probe.AsChanges(s.Want.Changes)
}
