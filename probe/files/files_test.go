package files_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specfirst/specfirst/probe/files"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		reason, path, dir string
		want              bool
	}{
		{"a folder is within itself", "a/b", "a/b", true},
		{"so is what lies below it", "a/b/c", "a", true},
		{"a longer name is another folder", "a/bc", "a/b", false},
		{"a parent is not", "a", "a/b", false},
		{"the root holds every absolute path", "/a", "/", true},
	} {
		if files.Within(c.path, c.dir) != c.want {
			t.Error(c.reason)
		}
	}
}

func TestClean(t *testing.T) {
	for _, c := range []struct{ reason, text, want string }{
		{"an editor's marks go", "\ufeffa\r\nb\r\n", "a\nb\n"},
		{"a lone carriage return is content", "a\rb", "a\rb"},
		{"so is a later byte order mark", "a\ufeff", "a\ufeff"},
	} {
		if got := string(files.Clean([]byte(c.text))); got != c.want {
			t.Errorf("%s: got %q", c.reason, got)
		}
	}
}

func TestFuturePathResolvesWhatExists(t *testing.T) {
	dir, err := files.RealPath(t.TempDir())
	check(t, err, os.Symlink(dir, dir+"/link"))
	if got, err := files.FuturePath(dir + "/link/new/file"); got != dir+"/new/file" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	check(t, files.Write(dir+"/folder/file", nil))
	err := files.Write(dir+"/folder", []byte("x"))
	if left, _ := os.ReadDir(dir); err == nil || len(left) != 1 {
		t.Errorf("got %v, leaving %v", err, left)
	}
}

func TestGob(t *testing.T) {
	path, got := t.TempDir()+"/new/cache", []int{}
	check(t, files.SaveGob(path, []int{1, 2}), files.LoadGob(path, &got), os.Truncate(path, 5))
	if err := files.LoadGob(path, new([]int)); !slices.Equal(got, []int{1, 2}) || !strings.Contains(fmt.Sprint(err), "is damaged") {
		t.Errorf("got %v, and from half of the file %v", got, err)
	}
}

func TestCopy(t *testing.T) {
	from, old := t.TempDir(), time.Unix(1e9, 0)
	check(t, files.Write(from+"/a/file", []byte("data")), os.Chmod(from+"/a/file", 0o555), os.Chtimes(from+"/a/file", old, old),
		files.Write(from+"/skip/file", nil), os.Symlink("a/file", from+"/inside"), os.Symlink("../x", from+"/outside"))
	tree := files.Tree{Root: from, Skip: func(name string, _ fs.DirEntry) bool { return name == "skip" }}
	for _, c := range []struct {
		reason string
		how    files.Copying
		want   string
	}{
		{"links stay links, and a skipped folder is left out", files.Copying{}, ". a a/file inside outside"},
		{"a link that leads out is the caller's affair", files.Copying{Outside: func(_, _ string) error { return nil }}, ". a a/file inside"},
		{"a limit ends the copy", files.Copying{Limit: 3}, ". a"},
	} {
		to, names := t.TempDir(), []string{}
		_, err := tree.Copy(to, c.how)
		check(t, files.Tree{Root: to}.Walk(func(name string, info fs.FileInfo) error {
			if names = append(names, name); info.Mode().IsRegular() && (info.Mode()&0o700 != 0o700 || !info.ModTime().Equal(old)) {
				t.Errorf("%s: %s must be writable and keep its time and mode, and has %v, %v", c.reason, name, info.ModTime(), info.Mode())
			}
			return nil
		}))
		if got := strings.Join(names, " "); got != c.want || err != nil != (c.how.Limit > 0) {
			t.Errorf("%s: got %s, %v", c.reason, got, err)
		}
	}
}
