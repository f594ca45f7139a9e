package record

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/secret"
)

func (d *drafter) file(to string, s state) probe.File {
	return probe.File{Path: to, Kind: s.Kind, Mode: s.Mode, Data: d.text(s.Data)}
}

func putFile(s *probe.Step, f probe.File) {
	if i := slices.IndexFunc(s.Files, func(old probe.File) bool { return old.Path == f.Path }); i >= 0 {
		f.ModTime = s.Files[i].ModTime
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
	times, names := map[string]time.Time{}, map[[2]uint64][]string{}
	for _, path := range paths {
		e := c.Files[path]
		to, ok := d.scratchPath(path)
		have, known := d.model[path]
		if ok && !known && e.Use&needed != 0 && e.Before.Kind == probe.Folder && e.Use&write == 0 && files.Within(to, "work") {
			times[to] = e.Before.ModTime
		}
		switch {
		case !ok || !strings.Contains(to, "/") || e.Before.Kind == probe.Special:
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
		case unnamed && d.ambient(path) || e.Code:
			d.extra("file "+to, func(s *probe.Step) { putFile(s, f) })
		case unnamed && f.Kind == probe.Plain && f.Data != "" && secret.Suspect(filepath.Base(path), e.Before.Data):
			if e.Use&read != 0 {
				d.extra("file "+to, func(s *probe.Step) { putFile(s, f) })
			}
			s.Files = append(s.Files, probe.File{Path: to, Kind: probe.Plain, Mode: f.Mode})
		default:
			s.Files = append(s.Files, f)
			if e.Before.Links > 1 {
				names[e.Before.Inode] = append(names[e.Before.Inode], path)
			}
		}
		if size := e.Before.Size; !e.Before.Loaded && size > 0 && size <= 1<<20 && !d.ambient(path) && len(names[e.Before.Inode]) < 2 {
			d.extra("sizes", func(s *probe.Step) {
				putFile(s, probe.File{Path: to, Kind: probe.Plain, Mode: f.Mode, Data: probe.Text(strings.Repeat("x", int(size)))})
			})
		}
	}
	probe.SortFiles(s.Files)
	for _, paths := range names {
		d.hardLinks(c, s, paths)
	}
	d.ownTempNames(c, s)
	if len(times) > 0 {
		d.extra("times", func(s *probe.Step) {
			for _, to := range slices.Sorted(maps.Keys(times)) {
				f, given := probe.FindFile(s.Files, to)
				implied := to == cmp.Or(s.Dir, "work") || slices.ContainsFunc(s.Files, func(f probe.File) bool { return files.Within(f.Path, to) })
				if !given && implied {
					putFile(s, probe.File{Path: to, Kind: probe.Folder, Mode: probe.FolderMode})
				}
				if i := slices.IndexFunc(s.Files, func(f probe.File) bool { return f.Path == to }); i >= 0 && f.Kind != probe.HardLink {
					s.Files[i].ModTime = times[to]
				}
			}
		})
	}
}

// hardLinks makes given files that are one file so in a replay too. The paths are sorted.
func (d *drafter) hardLinks(c *call, s *probe.Step, paths []string) {
	const most = 100
	first, _ := d.scratchPath(paths[0])
	if i := slices.IndexFunc(paths, func(path string) bool { return c.Files[path].Before.Loaded }); i > 0 {
		putFile(s, d.file(first, c.Files[paths[i]].Before))
	}
	for _, path := range paths[1:] {
		to, _ := d.scratchPath(path)
		putFile(s, probe.File{Path: to, Kind: probe.HardLink, Data: probe.Text(first)})
	}
	// The names that the call never saw matter only if it counts them.
	for n := range min(c.Files[paths[0]].Before.Links-len(paths), most) {
		d.extra("links", func(s *probe.Step) {
			putFile(s, probe.File{Path: "ext/links/" + strconv.Itoa(n+1) + "/" + first, Kind: probe.HardLink, Data: probe.Text(first)})
		})
	}
}

// ownTempNames keeps a replay from what the machine has in /tmp and /dev/shm under the
// names that the call used there by itself. A file that it read is then missing unless it
// is given, one that it missed stays missing, and one that it made is not in the way.
func (d *drafter) ownTempNames(c *call, s *probe.Step) {
	uses := map[[2]string]use{} // by real and scratch path
	for spelt, actual := range c.Absolute {
		for dir, area := range map[string]string{"/tmp": "tmp", "/dev/shm": probe.Shared} {
			rest, below := strings.CutPrefix(spelt, dir+"/")
			name, _, _ := strings.Cut(rest, "/")
			top := dir + "/" + name
			if e := c.Files[actual]; below && e != nil && d.ambient(top) && !files.Within(d.work, top) && !files.Within(d.home, top) &&
				!files.Within(d.temp, top) && !files.Within(c.Target.Path, top) && !d.handedBelow(top) {
				uses[[2]string{top, area + "/" + name}] |= e.Use
			}
		}
	}
	for key, u := range uses {
		claim := func(s *probe.Step) {
			if _, given := probe.FindFile(s.Files, key[1]); !given {
				putFile(s, probe.File{Path: key[1], Kind: probe.Absent})
			}
		}
		switch e := c.Files[key[0]]; {
		case u&run != 0 || e == nil || d.seenTemp[key[0]]:
		case u&read != 0 && (e.Before.Kind != probe.Absent || u&write == 0):
			claim(s)
		case u&write != 0:
			d.extra("absent "+key[1], claim)
		}
		d.seenTemp[key[0]] = true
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
		maps.DeleteFunc(d.model, func(other string, _ state) bool { return files.Within(other, path) })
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
		switch root := slices.IndexFunc(d.private, func(root string) bool { return files.Within(path, root) }); {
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
