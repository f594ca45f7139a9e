package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
)

// RemoveAll is os.RemoveAll for a tree in which a program may have left
// folders that cannot be entered or changed.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// kernelTick is the most by which the time of a file lags the clock.
const kernelTick = 20 * time.Millisecond

// A clock is the time of day as a job sees it.
type clock struct {
	shift time.Duration // in whole seconds
	since time.Time     // files changed after this were changed by the job
}

// A scratch is the folder in which one job runs.
type scratch struct {
	root     string
	reversed bool // create files last to first
	clock    clock
	private  []string
	vars     probe.Vars
	relocate *strings.Replacer // from real paths to placeholders
}

func newScratch(base, searchPath string, job *Job) *scratch {
	s := &scratch{
		root:     base + "/" + []string{"a", "bbbbbbbb", "cccc"}[job.Variant%3],
		reversed: job.Variant%2 == 1,
		clock:    clock{job.Clock.Truncate(time.Second), time.Now().Add(-kernelTick)},
		private:  job.Probe.Private,
		vars:     probe.Vars{},
	}
	// An entry that differs between variants shows up a program that depends on
	// what is in $PATH, and makes the value safe to recognise in output.
	s.vars["path"] = searchPath + ":" + s.root + "/bin"
	pairs := []string{s.vars["path"], "{{path}}"}
	for _, area := range probe.Areas {
		s.vars[area] = s.root + "/" + area
		pairs = append(pairs, s.vars[area], "{{"+area+"}}")
	}
	s.relocate = strings.NewReplacer(append(pairs, s.root, "{{work}}/..")...)
	return s
}

// text returns observed bytes as a Text that does not depend on the folder.
func (s *scratch) text(raw string) probe.Text {
	text := probe.Quote(raw)
	if !strings.Contains(raw, s.root) {
		return text
	}
	return probe.Text(s.relocate.Replace(string(text)))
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
	if s.reversed {
		slices.Reverse(files)
	}
	for _, f := range files {
		if info, err := root.Lstat(f.Path); err == nil && (f.Kind != probe.Folder || !info.IsDir()) {
			if err := root.RemoveAll(f.Path); err != nil {
				return err
			}
		}
	}
	for _, f := range files {
		if err := s.create(root, f); err != nil {
			return err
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
	if f.Kind == probe.Link {
		return root.Symlink(f.Data.Expand(s.vars), f.Path)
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
		if f.Kind != probe.Plain && f.Kind != probe.Folder {
			continue
		}
		if f.Age != 0 {
			f.ModTime = time.Now().Add(s.clock.shift - f.Age)
		} else if first && f.ModTime.IsZero() {
			f.ModTime = probe.Epoch
		}
		if err := errors.Join(root.Chtimes(f.Path, f.ModTime, f.ModTime), root.Chmod(f.Path, f.Mode)); err != nil {
			return err
		}
	}
	return nil
}

var errTooLarge = errors.New("too large")

// A tree is the state of a scratch folder, by scratch path.
type tree map[string]probe.File

func emptyTree() tree {
	t := tree{}
	for _, area := range probe.Areas {
		t[area] = probe.File{Path: area, Kind: probe.Folder, Mode: probe.FolderMode}
	}
	return t
}

// snapshot reads the scratch folder, in which nothing may be running.
func (s *scratch) snapshot() (tree, error) {
	t, room := tree{}, int64(2*probe.MaxFileBytes)
	for _, area := range probe.Areas {
		if err := s.read(t, area, &room); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return t, nil
}

func (s *scratch) read(t tree, name string, room *int64) error {
	full := s.root + "/" + name
	info, err := os.Lstat(full)
	if err != nil {
		return err
	}
	*room -= info.Size()
	if *room < 0 || len(t) > 2*probe.MaxFiles {
		return errTooLarge
	}
	f := probe.File{Path: name, Kind: probe.Special}
	switch perm := info.Mode().Perm(); {
	case slices.Contains(s.private, name):
		f.Kind = probe.Private
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(full)
		if err != nil {
			return err
		}
		f.Kind, f.Data = probe.Link, s.text(target)
	case info.Mode().IsRegular():
		defer allow(full, perm, 0o400)()
		data, err := os.ReadFile(full)
		if err != nil {
			return err
		}
		f.Kind, f.Mode, f.Data = probe.Plain, perm, s.text(string(data))
	case info.IsDir():
		defer allow(full, perm, 0o500)()
		f.Kind, f.Mode = probe.Folder, perm
		entries, err := os.ReadDir(full)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := s.read(t, name+"/"+entry.Name(), room); err != nil {
				return err
			}
		}
	}
	t[name] = f
	return nil
}

// allow gives the owner the needed permissions until undo is called.
func allow(path string, perm, needed fs.FileMode) (undo func()) {
	if perm&needed == needed {
		return func() {}
	}
	_ = os.Chmod(path, perm|needed)
	return func() { _ = os.Chmod(path, perm) }
}

// changes returns the files that differ in after.
func (t tree) changes(after tree) []probe.File {
	var files []probe.File
	for name, f := range after {
		if t[name] != f {
			files = append(files, f)
		}
	}
	for name := range t {
		if _, ok := after[name]; !ok {
			files = append(files, probe.File{Path: name, Kind: probe.Absent})
		}
	}
	return probe.AsChanges(files)
}

// takeCounters reads and removes the files below dir. Go's metadata file
// stays unless it is asked for, which saves every run from writing it again.
func takeCounters(dir string, metadata bool) map[string][]byte {
	files := map[string][]byte{}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && (metadata || !strings.HasPrefix(d.Name(), "covmeta.")) {
			if data, err := os.ReadFile(path); err == nil {
				files[path[len(dir)+1:]] = data
			}
			_ = os.Remove(path)
		}
		return nil
	})
	return files
}
