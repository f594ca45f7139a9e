package suite

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/files"
)

// ErrFrozenChanged means that a frozen suite has been changed.
var ErrFrozenChanged = errors.New("the frozen suite has changed")

// frozenFiles are the two copies of a frozen suite's listing. The one in the cache
// notices when the other is deleted or rewritten.
func (s *Suite) frozenFiles() []string {
	return []string{filepath.Join(string(s.Evidence), "frozen.sum"), filepath.Join(s.state, "frozen.sum")}
}

// listing has a line for each oracle: a hash of its archive, and its ID. A last one
// covers the accepted differences, if there are any.
func (s *Suite) listing() (string, error) {
	entries, err := s.Evidence.List()
	var b strings.Builder
	for _, e := range entries {
		if e.Quarantined {
			continue
		}
		data, err := e.Read()
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&b, "%x  %s\n", sha256.Sum256(files.Clean(data)), e.ID)
	}
	if data, missing := files.Read(s.Evidence.AcceptedPath(), files.MaxText); !errors.Is(missing, fs.ErrNotExist) {
		fmt.Fprintf(&b, "%x  %s\n", sha256.Sum256(files.Clean(data)), filepath.Base(s.Evidence.AcceptedPath()))
		err = errors.Join(err, missing)
	}
	return b.String(), err
}

func digestOf(listing string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(listing))) }

// Freeze records the oracles as they are, and returns the suite's digest.
func (s *Suite) Freeze() (digest string, err error) {
	listing, err := s.listing()
	for _, file := range s.frozenFiles() {
		if err == nil {
			err = files.Write(file, []byte(listing))
		}
	}
	return digestOf(listing), err
}

// Thaw undoes Freeze.
func (s *Suite) Thaw() (err error) {
	for _, file := range s.frozenFiles() {
		err = errors.Join(err, os.RemoveAll(file))
	}
	return err
}

// IsFrozen reports whether [Suite.Freeze] is in force.
func (s *Suite) IsFrozen() bool { return files.Exists(s.frozenFiles()[0]) }

// refreeze takes the gate's own additions into a frozen suite.
func (s *Suite) refreeze() (err error) {
	if s.IsFrozen() {
		_, err = s.Freeze()
	}
	return err
}

// CheckFrozen returns an error if the suite is frozen, or must have a digest, and
// is not as it was.
func (s *Suite) CheckFrozen(digest string) error {
	var frozen []string
	for _, file := range s.frozenFiles() {
		if data, err := files.Read(file, files.MaxText); err == nil {
			frozen = append(frozen, string(files.Clean(data)))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if len(frozen) == 0 && digest == "" {
		return nil
	}
	now, err := s.listing()
	if err != nil {
		return err
	}
	for i, then := range frozen {
		if ids := changedIDs(then, now); len(ids) > 0 {
			advice := "restore them, or accept that"
			if i > 0 {
				advice = "they match frozen.sum, but that has changed too since this machine froze them. If a checkout did that, accept it"
			}
			return fmt.Errorf("%w in %d oracles (%s); %s", ErrFrozenChanged, len(ids), strings.Join(ids[:min(len(ids), 5)], ", "), advice)
		}
	}
	if digest != "" && !strings.EqualFold(strings.TrimSpace(digest), digestOf(now)) {
		return fmt.Errorf("%w: its digest is %s, not %s; restore the oracles, or take a new digest", ErrFrozenChanged, digestOf(now), digest)
	}
	return nil
}

// changedIDs returns the IDs on the lines that only one listing has.
func changedIDs(a, b string) []string {
	count := map[string]int{}
	for line := range strings.Lines(a + "\n" + b) {
		count[strings.TrimSpace(line)]++
	}
	var ids []string
	for line, n := range count {
		if _, id, ok := strings.Cut(line, "  "); ok && n == 1 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
