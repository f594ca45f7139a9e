package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/files"
)

// Evidence is the path of an evidence folder:
//
//	target.json           the program under study
//	probes/ID.txtar       oracles
//	quarantine/ID.txtar   probes that the reference did not reproduce
//	agents/NAME/RUN.log   who made which probe, in order
//
// Every file is written whole or not at all, and no two runs write different
// bytes to one name, so processes and git branches can add to it at once.
type Evidence string

const (
	oracleDir     = "probes"
	quarantineDir = "quarantine"
	extension     = ".txtar"
	maxArchive    = 1 << 30
)

// An Entry names a stored probe. Its ID is its file's name, which for a probe
// written by hand need not be a hash.
type Entry struct {
	ID          string
	Path        string
	Quarantined bool // by its folder; a probe can also say so itself
}

// Read returns the bytes of the entry's archive.
func (e Entry) Read() ([]byte, error) {
	info, err := os.Stat(e.Path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxArchive {
		return nil, fmt.Errorf("%s: not a file of at most 1 GiB", e.Path)
	}
	return os.ReadFile(e.Path)
}

// Load reads and parses the entry's archive.
func (e Entry) Load() (*Probe, error) {
	data, err := e.Read()
	if err != nil {
		return nil, err
	}
	p, err := Parse(e.Path, data)
	if err == nil && e.Quarantined && p.Quarantine == "" {
		p.Quarantine = "moved to quarantine by hand"
	}
	return p, err
}

const acceptedFile = "accepted.txt"

// AcceptedPath returns the path of the file that lists the differences which are meant.
func (e Evidence) AcceptedPath() string { return filepath.Join(string(e), acceptedFile) }

// Own returns the path of each file and folder in the evidence that specfirst writes.
func (e Evidence) Own() (paths []string) {
	for _, name := range []string{oracleDir, quarantineDir, "agents", "target.json", acceptedFile, "frozen.sum", "SPEC.md", "report.html", ".gitattributes", ".gitignore"} {
		paths = append(paths, filepath.Join(string(e), name))
	}
	return paths
}

// Init creates the folder, with the git settings that it needs.
func (e Evidence) Init() error {
	for name, text := range map[string]string{
		".gitattributes": "* text=auto eol=lf\n",
		".gitignore":     "/report.html\n.tmp-*\n",
	} {
		path := filepath.Join(string(e), name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := files.Write(path, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// List returns the oracles, then the quarantined probes, each sorted by ID.
func (e Evidence) List() ([]Entry, error) {
	var entries []Entry
	oracles := map[string]bool{}
	for _, dir := range []string{oracleDir, quarantineDir} {
		files, err := os.ReadDir(filepath.Join(string(e), dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, f := range files {
			ext := filepath.Ext(f.Name())
			id := strings.TrimSuffix(f.Name(), ext)
			if dir == oracleDir && !strings.HasPrefix(f.Name(), ".") && (f.IsDir() || strings.EqualFold(ext, ".txt")) {
				return nil, e.misplaced(filepath.Join(dir, f.Name()))
			}
			if !strings.EqualFold(ext, extension) || strings.HasPrefix(f.Name(), ".") || dir == quarantineDir && oracles[id] {
				continue
			}
			oracles[id] = true
			entries = append(entries, Entry{id, filepath.Join(string(e), dir, f.Name()), dir == quarantineDir})
		}
	}
	if strays, _ := fs.Glob(os.DirFS(string(e)), "*"+extension); len(strays) > 0 {
		return nil, e.misplaced(strays[0])
	}
	return entries, nil
}

// misplaced is the error for what looks like oracles, and would never run.
func (e Evidence) misplaced(name string) error {
	return fmt.Errorf("%s would not be run; an oracle is a file %s", filepath.Join(string(e), name), e.entry("NAME", false).Path)
}

// Oracles returns the entries that are not in quarantine.
func Oracles(entries []Entry) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Quarantined })
}

// Select returns the entries that the names stand for. A name is an ID, the
// start of one, or the path of an archive.
func Select(entries []Entry, names []string) ([]Entry, error) {
	byID := make(map[string]Entry, len(entries))
	for _, e := range entries {
		byID[e.ID] = e
	}
	var chosen []Entry
	seen := map[string]bool{}
	for _, name := range names {
		id := strings.TrimSuffix(filepath.Base(name), extension)
		found := []Entry{byID[id]}
		if found[0].ID == "" {
			found = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !strings.HasPrefix(strings.ToLower(e.ID), strings.ToLower(id)) })
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("%d probes match %q; give more of the ID", len(found), name)
		}
		if !seen[found[0].ID] {
			seen[found[0].ID] = true
			chosen = append(chosen, found[0])
		}
	}
	return chosen, nil
}

func (e Evidence) entry(id string, quarantined bool) Entry {
	dir := oracleDir
	if quarantined {
		dir = quarantineDir
	}
	return Entry{id, filepath.Join(string(e), dir, id+extension), quarantined}
}

// Find returns the entry with the given ID, and whether there is one.
func (e Evidence) Find(id string) (Entry, bool) {
	for _, quarantined := range []bool{false, true} {
		if _, err := os.Stat(e.entry(id, quarantined).Path); err == nil {
			return e.entry(id, quarantined), true
		}
	}
	return Entry{}, false
}

// Oracle returns the stored oracle with the given ID, or nil if there is none.
func (e Evidence) Oracle(id string) (*Probe, error) {
	p, err := e.entry(id, false).Load()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return p, err
}

// Put stores p under id, in place of any probe with that ID.
func (e Evidence) Put(id string, p *Probe) error {
	entry := e.entry(id, p.Quarantine != "")
	data := Format(p)
	if _, err := Parse(entry.Path, data); err != nil {
		return fmt.Errorf("refusing to store a probe that cannot be read back: %w", err)
	}
	if old, err := os.ReadFile(entry.Path); err != nil || !bytes.Equal(old, data) {
		if err := files.Write(entry.Path, data); err != nil {
			return err
		}
	}
	return removeIfThere(e.entry(id, !entry.Quarantined).Path)
}

// Remove deletes the probe with the given ID, if there is one.
func (e Evidence) Remove(id string) error {
	return errors.Join(removeIfThere(e.entry(id, false).Path), removeIfThere(e.entry(id, true).Path))
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
