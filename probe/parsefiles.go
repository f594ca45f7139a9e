package probe

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe/files"
)

// A fileSet gathers the files of one side of a step, whose content, mode and
// time stand in different places of an archive.
type fileSet struct {
	files map[string]*File
	attrs [][3]string // such as "mode", then the path and the value
}

func (s *fileSet) add(f File) error {
	if err := CheckPath(f.Path); err != nil {
		return err
	}
	switch {
	case s.files[f.Path] != nil:
		return fmt.Errorf("%q appears twice", f.Path)
	case len(s.files) == MaxFiles:
		return fmt.Errorf("more than %d files", MaxFiles)
	case s.files == nil:
		s.files = map[string]*File{}
	}
	s.files[f.Path] = &f
	return nil
}

// command reads the words after "given" or "after".
func (s *fileSet) command(args []string, kinds ...Kind) error {
	if len(args) < 2 {
		return errors.New("a kind and a path must follow")
	}
	f := File{Kind: Kind(args[0]), Path: args[1]}
	switch {
	case slices.Contains([]string{"mode", "time", "age", "access-time"}, args[0]) && len(args) == 3:
		s.attrs = append(s.attrs, [3]string(args))
		return nil
	case (f.Kind == Link || f.Kind == HardLink) && len(args) == 3 && args[2] != "":
		f.Data = Text(args[2])
	case f.Kind == Link || f.Kind == HardLink || len(args) != 2 || !slices.Contains(kinds, f.Kind):
		return fmt.Errorf("want one of %v and a path; link, hardlink, mode, time and age also take a value", kinds)
	case f.Kind == Folder:
		f.Mode = FolderMode
	}
	return s.add(f)
}

// finish returns the files, which are the changes of a step or else its inputs.
func (s *fileSet) finish(changes bool) ([]File, error) {
	for _, attr := range s.attrs {
		name, value, f := attr[0], attr[2], s.files[attr[1]]
		if f == nil || f.Kind != Plain && f.Kind != Folder && (f.Kind != Link || name == "mode") {
			return nil, fmt.Errorf("%s of %q, which is not a file or folder of this step", name, attr[1])
		}
		var err error
		switch {
		case name == "mode":
			f.Mode, err = parseMode(value)
		case name == "time" && !changes:
			f.ModTime, err = parseDate(value)
		case name == "age" && !changes:
			f.Age, err = time.ParseDuration(value)
		case name == "time" && (value == Now || value == Earlier):
			f.Modified = value
		case name == "time":
			f.Modified, err = usualDate(value)
		case name == "access-time" && changes:
			f.Accessed, err = usualDate(value)
		default:
			err = fmt.Errorf("%s of %q: only a given file has an age, and only a changed one an access time", name, f.Path)
		}
		if err != nil {
			return nil, err
		}
	}
	var files []File
	for _, f := range s.files {
		files = append(files, *f)
	}
	SortFiles(files)
	return files, nil
}

func parseDate(s string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339Nano, s)
	if err != nil {
		return at, fmt.Errorf("%q is not a date such as 2030-01-02T03:04:05Z", s)
	}
	return at.UTC(), nil
}

func usualDate(s string) (string, error) {
	at, err := parseDate(s)
	return at.Format(time.RFC3339Nano), err
}

func parseMode(s string) (fs.FileMode, error) {
	bits, err := strconv.ParseUint(s, 8, 12)
	if err != nil {
		return 0, fmt.Errorf("%q is not an octal mode such as 0755", s)
	}
	mode := fs.FileMode(bits).Perm()
	for bit, flag := range highBits {
		if uint32(bits)&bit != 0 {
			mode |= flag
		}
	}
	return mode, nil
}

// followFiles follows the files through the steps. It refuses a probe that would
// put a file in place through a link or another file, or in place of an area.
func followFiles(p *Probe) error {
	kinds := map[string]Kind{}
	for i := range p.Steps {
		s := &p.Steps[i]
		for _, f := range s.Files {
			if f.Kind != Folder && slices.Contains(Areas, f.Path) {
				return fmt.Errorf("%q must be a folder", f.Path)
			}
			if files.Within(f.Path, Above) {
				return fmt.Errorf("%q cannot be given; use one of %s/", f.Path, strings.Join(Areas, "/, "))
			}
			for dir := path.Dir(f.Path); dir != "." && f.Kind != Absent; dir = path.Dir(dir) {
				if kinds[dir] == Link || kinds[dir] == Plain || kinds[dir] == HardLink {
					return fmt.Errorf("%q would be written through the %s %q", f.Path, kinds[dir], dir)
				}
				kinds[dir] = Folder
			}
			kinds[f.Path] = f.Kind
		}
		for _, f := range s.Files {
			if f.Kind == HardLink && kinds[string(f.Data)] != Plain && kinds[string(f.Data)] != Private {
				return fmt.Errorf("%q would be a hard link to %q, which is not a file of the probe", f.Path, f.Data)
			}
		}
		if !p.Format1 {
			s.Want.hidePrivate(p.Private, kinds)
		}
		for _, f := range s.Want.Changes {
			kinds[Text(f.Path).Expand(nil)] = f.Kind
		}
	}
	return nil
}

// hidePrivate leaves of the changes at a private path only that it appears or goes.
// So one line, "private PATH", is all that it takes to relax a file.
func (o *Outcome) hidePrivate(private []string, before map[string]Kind) {
	for _, root := range private {
		if slices.Contains(o.Exact, root) {
			continue
		}
		quoted, kept := string(Quote(root)), o.Changes[:0]
		for _, f := range o.Changes {
			switch {
			case !files.Within(f.Path, quoted), f.Path == quoted && (f.Kind == Absent || f.Kind == Private):
				kept = append(kept, f)
			case f.Path == quoted && (before[root] == "" || before[root] == Absent):
				kept = append(kept, File{Path: f.Path, Kind: Private})
			}
		}
		o.Changes = kept
		o.Unordered = slices.DeleteFunc(o.Unordered, func(name string) bool { return files.Within(name, quoted) })
		o.Unsteady = slices.DeleteFunc(o.Unsteady, func(u Unsteady) bool { return files.Within(u.Part, quoted) })
	}
}
