package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/specfirst/specfirst/probe"
)

// A scratch is the folder in which one job runs, and what the job is told about the
// machine around it.
type scratch struct {
	base     string // the worker's folder, which holds root
	root     string
	probe    *probe.Probe
	variant  int
	measured bool // the program writes counters
	hasStdin bool // root holds the file that a step got as stdin
	vars     probe.Vars
	relocate *strings.Replacer // from real paths to placeholders

	traced    bool
	setsTimes atomic.Bool // a traced program was seen to set the time of some file
	consulted atomic.Bool // see [Result.Consulted]
	clock     *clock
	user      *user
	disk      *disk
	temp      *tempMap
	standIns  map[string]string // the content of system files, by path
}

func newScratch(base, searchPath string, job *Job) *scratch {
	p := job.Probe
	s := &scratch{
		base: base, root: base + "/" + []string{"a", "bbbbbbbb", "cc/c"}[job.Variant%3],
		probe: p, variant: job.Variant, measured: len(job.CounterEnv) > 0, vars: probe.Vars{},
		clock: newClock(), user: users[p.Pins.User], standIns: map[string]string{},
		disk: &disk{fileSystem: fileSystems[p.Pins.Disk], listing: p.Pins.Listing, inodes: map[fileID]uint64{}},
	}
	s.temp = newTempMap(s.root, job)
	s.traced = p.Pinned() || s.temp.needsTracer()
	// An entry that differs between variants shows up a program that depends on
	// what is in $PATH, and makes the value safe to recognise in output.
	s.vars["path"] = searchPath + ":" + s.root + "/bin"
	pairs := []string{s.vars["path"], "{{path}}"}
	for _, area := range probe.Areas {
		s.vars[area] = s.root + "/" + area
		pairs = append(pairs, s.vars[area], "{{"+area+"}}")
	}
	s.relocate = strings.NewReplacer(append(pairs, s.root, "{{work}}/..", base, "{{work}}/../..")...)
	s.user.standIns(s.standIns, s.vars["home"])
	s.disk.standIns(s.standIns)
	return s
}

// text returns observed bytes as a Text that does not depend on the folder.
func (s *scratch) text(raw string) probe.Text {
	text := probe.Quote(raw)
	if !strings.Contains(raw, s.base) {
		return text
	}
	return probe.Text(s.relocate.Replace(string(text)))
}

func (s *scratch) standInPath(path string) string {
	return s.base + "/" + strings.ReplaceAll(path, "/", "-")
}

// furnish adds what lies around the areas, and reports whether there is any.
func (s *scratch) furnish() (some bool, err error) {
	for path, content := range s.standIns {
		err = errors.Join(err, os.WriteFile(s.standInPath(path), []byte(content), probe.FileMode))
	}
	if s.disk.fileSystem == nil {
		return len(s.standIns) > 0, err
	}
	for _, dir := range []string{s.base, path.Dir(s.root), s.root} {
		var stat unix.Stat_t
		err = errors.Join(err, unix.Stat(dir, &stat))
		s.disk.around = append(s.disk.around, fileID{stat.Dev, stat.Ino})
	}
	// This shows up a program that lists the folder above its own.
	if s.variant%2 == 1 || s.disk.odd {
		err = errors.Join(err, os.Mkdir(s.root+"/other", probe.FolderMode))
	}
	return true, err
}

// place puts a call's files and working folder in place. The files of the
// first step are dated at the epoch; those of later steps are new.
func (s *scratch) place(c *probe.Call, first bool) error {
	if len(c.Files) == 0 && c.Dir == "" {
		return nil
	}
	// An earlier step may have left links; a Root follows none that leads out.
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return err
	}
	defer root.Close()
	files := slices.Clone(c.Files)
	if s.variant%2 == 1 {
		slices.Reverse(files)
	}
	for _, f := range files {
		if info, err := root.Lstat(f.Path); err == nil && (f.Kind != probe.Folder || !info.IsDir()) {
			if err := root.RemoveAll(f.Path); err != nil {
				return err
			}
		}
	}
	for _, links := range []bool{false, true} { // a hard link needs its other name
		for _, f := range files {
			if (f.Kind == probe.HardLink) != links {
				continue
			}
			if err := s.create(root, f); err != nil {
				return err
			}
		}
	}
	if c.Dir != "" {
		if err := root.MkdirAll(c.Dir, probe.FolderMode); err != nil {
			return err
		}
	}
	return s.setAttributes(root, c.Files, first)
}

func (s *scratch) create(root *os.Root, f probe.File) error {
	switch f.Kind {
	case probe.Absent:
		return nil
	case probe.Folder:
		return root.MkdirAll(f.Path, probe.FolderMode)
	}
	if err := root.MkdirAll(path.Dir(f.Path), probe.FolderMode); err != nil {
		return err
	}
	switch f.Kind {
	case probe.Link:
		return root.Symlink(f.Data.Expand(s.vars), f.Path)
	case probe.HardLink:
		return root.Link(string(f.Data), f.Path)
	}
	return root.WriteFile(f.Path, []byte(f.Data.Expand(s.vars)), probe.FileMode)
}

func (s *scratch) setAttributes(root *os.Root, files []probe.File, first bool) error {
	dated := map[string]bool{".": true}
	// Content comes before its folder, whose mode may forbid entering it.
	for _, f := range slices.Backward(files) {
		for dir := path.Dir(f.Path); first && f.Kind != probe.Absent && !dated[dir]; dir = path.Dir(dir) {
			dated[dir] = true
			if err := root.Chtimes(dir, probe.Epoch, probe.Epoch); err != nil {
				return err
			}
		}
		if f.Age != 0 {
			f.ModTime = s.clock.shown(time.Now()).Add(-f.Age)
		} else if first && f.ModTime.IsZero() {
			f.ModTime = probe.Epoch
		}
		var err error
		switch {
		case f.Kind == probe.Plain || f.Kind == probe.Folder:
			err = errors.Join(root.Chtimes(f.Path, f.ModTime, f.ModTime), root.Chmod(f.Path, f.Mode))
		case f.Kind == probe.Link && !f.ModTime.IsZero() && !s.probe.Format1:
			err = dateLink(root, f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func dateLink(root *os.Root, f probe.File) error {
	dir, err := root.Open(path.Dir(f.Path))
	if err != nil {
		return err
	}
	defer dir.Close()
	at := unix.Timespec{Sec: f.ModTime.Unix(), Nsec: int64(f.ModTime.Nanosecond())}
	return unix.UtimesNanoAt(int(dir.Fd()), path.Base(f.Path), []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
}

// takeCounters reads and removes the files below dir, but for those of [Job.Leave].
func takeCounters(dir, leave string) map[string][]byte {
	files := map[string][]byte{}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && (leave == "" || !strings.HasPrefix(d.Name(), leave)) {
			if data, err := os.ReadFile(path); err == nil {
				files[path[len(dir)+1:]] = data
			}
			_ = os.Remove(path)
		}
		return nil
	})
	return files
}
