package probe

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"
)

// A fileSet gathers the files of one side of a step, whose content, mode and
// time stand in different places of an archive.
type fileSet struct {
	files map[string]*File
	attrs [][3]string // "mode", "time" or "age", path, value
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
	case slices.Contains([]string{"mode", "time", "age"}, args[0]) && len(args) == 3:
		s.attrs = append(s.attrs, [3]string(args))
		return nil
	case f.Kind == Link && len(args) == 3 && args[2] != "":
		f.Data = Text(args[2])
	case f.Kind == Link || len(args) != 2 || !slices.Contains(kinds, f.Kind):
		return fmt.Errorf("want one of %v and a path; link, mode, time and age also take a value", kinds)
	case f.Kind == Folder:
		f.Mode = FolderMode
	}
	return s.add(f)
}

func (s *fileSet) finish() ([]File, error) {
	for _, attr := range s.attrs {
		f := s.files[attr[1]]
		if f == nil || f.Kind != Plain && f.Kind != Folder {
			return nil, fmt.Errorf("%s of %q, which is not a file or folder of this step", attr[0], attr[1])
		}
		var err error
		switch attr[0] {
		case "mode":
			f.Mode, err = parseMode(attr[2])
		case "time":
			f.ModTime, err = time.Parse(time.RFC3339Nano, attr[2])
		case "age":
			f.Age, err = time.ParseDuration(attr[2])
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

func parseMode(s string) (fs.FileMode, error) {
	mode, err := strconv.ParseUint(s, 8, 9)
	if err != nil {
		return 0, fmt.Errorf("%q is not an octal mode such as 0755", s)
	}
	return fs.FileMode(mode), nil
}

// checkLinks refuses a probe that would put a file in place through a link or
// another file, or in place of an area.
func checkLinks(p *Probe) error {
	kinds := map[string]Kind{}
	for _, s := range p.Steps {
		for _, f := range s.Files {
			if f.Kind != Folder && slices.Contains(Areas, f.Path) {
				return fmt.Errorf("%q must be a folder", f.Path)
			}
			for dir := path.Dir(f.Path); dir != "." && f.Kind != Absent; dir = path.Dir(dir) {
				if kinds[dir] == Link || kinds[dir] == Plain {
					return fmt.Errorf("%q would be written through the %s %q", f.Path, kinds[dir], dir)
				}
			}
			kinds[f.Path] = f.Kind
		}
		for _, f := range s.Want.Changes {
			kinds[Text(f.Path).Expand(nil)] = f.Kind
		}
	}
	return nil
}
