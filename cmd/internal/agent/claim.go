package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
	"golang.org/x/sys/unix"
)

// Claim makes out the folder of a run, or checks that it is that of a run with the
// same settings. It returns its real path, and keeps other processes out until release.
func Claim(out string, settings ...any) (dir string, release func(), err error) {
	if out == "" {
		return "", nil, errors.New("name a folder for the results with --out")
	}
	file, want := filepath.Join(out, "work", ".specfirst-run"), fmt.Sprintf("%x\n", sha256.Sum256(fmt.Appendf(nil, "%#v", settings)))
	entries, _ := os.ReadDir(out)
	inWork, unread := os.ReadDir(filepath.Dir(file))
	justBegun := len(entries) == 1 && unread == nil && len(inWork) == 0
	if _, missing := os.Stat(file); missing != nil && len(entries) > 0 && !justBegun {
		return "", nil, fmt.Errorf("%s is not empty, and holds no run to resume; choose another folder", out)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return "", nil, err
	}
	lock, err := os.Open(filepath.Dir(file))
	if err != nil {
		return "", nil, err
	}
	if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return "", nil, errors.Join(fmt.Errorf("%s is in use by another run", out), lock.Close())
	}
	err = lockedfile.Transform(file, func(old []byte) ([]byte, error) {
		if len(old) > 0 && string(old) != want {
			return nil, fmt.Errorf("%s holds another run; choose another folder, or repeat the settings of that one", out)
		}
		return []byte(want), nil
	})
	if err != nil {
		return "", nil, errors.Join(err, lock.Close())
	}
	return realPaths(out)[0], func() { _ = lock.Close() }, nil
}
