package chain

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/files"
)

// FrozenFile lists the digests of a design. It lies beside the chain files.
const FrozenFile = "frozen.sum"

// digest is the same for a file whichever line ends a checkout gives it.
func digest(path string) (string, error) {
	data, err := files.Read(path, files.MaxText)
	return fmt.Sprintf("%x", sha256.Sum256(files.Clean(data))), err
}

// Freeze notes the present content of the chains' files, of their tests in the repository dir,
// and of the files in more. It returns the file in which it did so.
func Freeze(dir string, chains []*Chain, more ...string) (string, error) {
	if len(chains) == 0 {
		return "", errors.New("there is no chain to freeze")
	}
	home, err := filepath.Abs(filepath.Dir(chains[0].File))
	for _, c := range chains {
		more = append(more, c.File)
		for _, b := range c.Behaviors {
			more = append(more, filepath.Join(dir, FileOf(b.Test)))
		}
	}
	var lines []string
	for _, path := range more {
		sum, unread := digest(path)
		path, _ = filepath.Abs(path)
		name, _ := filepath.Rel(home, path)
		lines, err = append(lines, sum+"  "+name+"\n"), errors.Join(err, unread)
	}
	if err != nil {
		return "", err
	}
	slices.Sort(lines)
	file := filepath.Join(filepath.Dir(chains[0].File), FrozenFile)
	return file, files.Write(file, []byte(strings.Join(slices.Compact(lines), "")))
}

// CheckFrozen returns a violated check for each frozen file that has changed, of the designs in
// the given folders.
func CheckFrozen(folders ...string) (checks []Check, err error) {
	for _, home := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		data, err := files.Read(filepath.Join(home, FrozenFile), files.MaxText)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range strings.Lines(string(files.Clean(data))) {
			want, name, ok := strings.Cut(strings.TrimSpace(line), "  ")
			if got, _ := digest(filepath.Join(home, name)); ok && !strings.EqualFold(got, want) {
				checks = append(checks, Check{
					Kind: KindFrozen, Status: Violated, Position: filepath.Join(home, name),
					Message: "it has changed since the design was frozen; restore it, or ask the user to freeze it again",
				})
			}
		}
	}
	return checks, nil
}
