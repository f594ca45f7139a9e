package probe

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Areas are the top folders of a scratch folder: the working folder, $HOME,
// $TMPDIR, and a place for files from anywhere else. In a [Text], {{work}}
// stands for the absolute path of the first, and so on.
var Areas = []string{"work", "home", "tmp", "ext"}

// Two more folders in which a program can write. Neither has a placeholder.
const (
	Shared = "shm" // the program's /dev/shm
	Above  = "up"  // the folder around the areas: "up/x" is ../x, and "up/up/x" is ../../x
)

// CheckPath reports whether path is a scratch path: relative, without "." or
// "..", and in one of the [Areas], or below [Shared] or [Above].
func CheckPath(path string) error {
	area, _, below := strings.Cut(path, "/")
	known := slices.Contains(Areas, area) || below && (area == Shared || area == Above)
	// fs.ValidPath also demands UTF-8, which file names do not.
	if !fs.ValidPath(strings.ToValidUTF8(path, "_")) || strings.ContainsRune(path, 0) || !known {
		return fmt.Errorf("%q is not a path inside %s/", path, strings.Join(Areas, "/, "))
	}
	return nil
}

// SortFiles sorts files by path, which puts a folder before its content.
func SortFiles(files []File) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// AsChanges quotes and sorts the paths of files, for [Outcome.Changes].
func AsChanges(files []File) []File {
	for i, f := range files {
		files[i].Path = string(Quote(f.Path))
	}
	SortFiles(files)
	return files
}

// FindFile returns the file with the given path from a sorted list.
func FindFile(files []File, path string) (File, bool) {
	i, ok := slices.BinarySearchFunc(files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	if !ok {
		return File{}, false
	}
	return files[i], true
}
