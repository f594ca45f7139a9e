package source

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/specfirst/specfirst/probe/files"
)

// Listing ends the name of the file in which [Sync] notes what a folder holds.
const Listing = ".files"

// Sync makes the folder to a [Copy] of the source below from. If it was one before, only the
// files whose content has changed are written, with the present time, and what a build has made
// there stays. So the next build does no more than it must, whatever times the user's files have.
//
// mustClean, if set, is asked about each changed file whether to start afresh instead.
func Sync(from, to string, mustClean func(name string) bool) error {
	fresh, listing := to+".new", to+Listing
	before, now := map[string][sha256.Size]byte{}, map[string][sha256.Size]byte{}
	clean := files.LoadGob(listing, &before) != nil
	if err := errors.Join(os.RemoveAll(listing), files.RemoveAll(fresh), Copy(from, fresh)); err != nil {
		return err
	}
	defer files.RemoveAll(fresh) //nolint:errcheck // the next call begins by removing it
	var changed []string
	err := files.Tree{Root: fresh}.Walk(func(name string, info fs.FileInfo) error {
		link, _ := os.Readlink(filepath.Join(fresh, name))
		data := []byte(info.Mode().String() + link)
		if info.Mode().IsRegular() {
			content, err := os.ReadFile(filepath.Join(fresh, name))
			if err != nil {
				return err
			}
			data = append(data, content...)
		}
		if now[name] = sha256.Sum256(data); now[name] != before[name] {
			_, known := before[name]
			changed, clean = append(changed, name), clean || !known || !info.Mode().IsRegular() || mustClean != nil && mustClean(name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(before) == 0 {
		changed = nil // a first copy keeps its times, on which the generated files of a release depend
	}
	if clean || len(now) != len(before) {
		err = errors.Join(files.RemoveAll(to), os.Rename(fresh, to))
	}
	for _, name := range changed {
		path := filepath.Join(to, name)
		if files.Exists(fresh) {
			err = errors.Join(err, os.Rename(filepath.Join(fresh, name), path))
		}
		if info, missing := os.Lstat(path); missing == nil && info.Mode().IsRegular() {
			err = errors.Join(err, os.Chtimes(path, time.Time{}, time.Now()))
		}
	}
	if err != nil {
		return err
	}
	return files.SaveGob(listing, now)
}
