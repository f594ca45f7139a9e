package sandbox

import (
	"maps"
	"math"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// A change compares the scratch folder before and after a step.
type change struct {
	*scratch
	before, after tree
	start         time.Time // of the step, on the clock that dates files
}

// files returns the files that differ, as [probe.Outcome.Changes] holds them. Below
// the exact paths it lists them even where they are private.
func (c change) files(exact []string) []probe.File {
	was, is := c.view(c.before), c.view(c.after)
	var list []probe.File
	holdsChange := map[string]bool{}
	for name := range was {
		if _, stays := is[name]; !stays {
			list, holdsChange[path.Dir(name)] = append(list, probe.File{Path: name, Kind: probe.Absent}), true
		}
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(is))) { // content before its folder
		f := is[name]
		old, existed := c.before[name]
		if !c.probe.Format1 {
			f.Modified, f.Accessed = c.times(f.Kind, name, holdsChange[name])
		}
		if f != was[name] {
			now := c.after[name]
			f.Minor = existed && old.Kind == now.Kind && old.Mode.Perm() == now.Mode.Perm() && old.Data == now.Data
			list, holdsChange[path.Dir(name)] = append(list, f), true
		}
	}
	for _, root := range c.probe.Private {
		if slices.Contains(exact, root) {
			continue
		}
		list = slices.DeleteFunc(list, func(f probe.File) bool {
			return files.Within(f.Path, root) && (f.Path != root || f.Kind != probe.Absent)
		})
		if _, existed := was[root]; !existed && is[root].Kind != "" {
			list = append(list, probe.File{Path: root, Kind: probe.Private})
		}
	}
	return probe.AsChanges(list)
}

// view returns the files of a tree as the probe's format describes them.
func (c change) view(t tree) map[string]probe.File {
	list, first := make(map[string]probe.File, len(t)), map[fileID]string{}
	for name, n := range t {
		if n.linked && !c.isPrivate(name) && (first[n.id] == "" || name < first[n.id]) {
			first[n.id] = name
		}
	}
	for name, n := range t {
		switch f := n.File; {
		case c.probe.Format1 && (files.Within(name, probe.Above) || files.Within(name, probe.Shared)):
		case c.probe.Format1:
			f.Mode = f.Mode.Perm()
			list[name] = f
		case n.linked && first[n.id] != name && !c.isPrivate(name):
			list[name] = probe.File{Path: name, Kind: probe.HardLink, Data: probe.Quote(first[n.id])}
		default:
			list[name] = f
		}
	}
	return list
}

func (c change) isPrivate(name string) bool {
	return slices.ContainsFunc(c.probe.Private, func(root string) bool { return files.Within(name, root) })
}

// times returns [probe.File.Modified] and [probe.File.Accessed] for a file.
func (c change) times(kind probe.Kind, name string, holdsChange bool) (modified, accessed string) {
	if kind == probe.HardLink || kind == probe.Special {
		return "", ""
	}
	old, existed := c.before[name]
	n := c.after[name]
	rewritten := !existed || old.Kind != n.Kind || old.Data != n.Data
	switch at := c.describe(n.modified); {
	case !rewritten && n.modified == old.modified, rewritten && at == probe.Now:
	case slices.Contains(probe.Areas, name) && (at == probe.Now || at == probe.Earlier):
	case kind == probe.Folder && at == probe.Now && (holdsChange || n.accessed != n.modified || c.traced && !c.setsTimes.Load()):
		// Any temporary file dates its folder. Touching it sets both times, which listing it
		// at the same moment would too; the traced runs of verification tell these apart.
	default:
		modified = at
	}
	// Whether reading a file changes its access time depends on the mount, and with that
	// the time that a copy takes over. So only a date of the program's own counts.
	if at := c.describe(n.accessed); at != probe.Now && at != probe.Earlier && (!existed || n.accessed != old.accessed) && !c.wasGiven(n.accessed) {
		accessed = at
	}
	return modified, accessed
}

func (c change) wasGiven(at unix.Timespec) bool {
	if at.Sec == probe.Epoch.Unix() {
		return true
	}
	for _, n := range c.before {
		if n.accessed == at {
			return true
		}
	}
	return false
}

// describe returns a file's time as an outcome holds it.
func (c change) describe(stamp unix.Timespec) string {
	// File systems differ in the range of their times. This is that of ext4.
	const earliest, latest = math.MinInt32, math.MaxInt32 + 3<<32
	at := time.Unix(stamp.Unix())
	if stamp.Sec <= earliest || stamp.Sec >= latest {
		at = time.Unix(min(max(stamp.Sec, earliest), latest), 0)
	}
	// A program may also set a time that it has read from the pinned clock.
	shown := c.clock.shown(at)
	between := func(from, to time.Time) bool {
		return !shown.Before(c.clock.shown(from)) && !shown.After(c.clock.shown(to))
	}
	if between(c.start, time.Now()) {
		return probe.Now
	}
	if between(c.clock.start, c.start) {
		return probe.Earlier
	}
	if len(c.clock.pins) > 0 {
		at = at.Truncate(time.Second) // the fraction may come from the clock
	}
	return at.UTC().Format(time.RFC3339Nano)
}

// hasNewFile reports whether the job has dated a file in the tree.
func (t tree) hasNewFile(c *clock) bool {
	for name, n := range t {
		if c.during(time.Unix(n.modified.Unix())) && !slices.Contains(probe.Areas, name) && !files.Within(name, probe.Above) {
			return true
		}
	}
	return false
}
