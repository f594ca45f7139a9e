package source

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/specfirst/specfirst/probe/files"
)

func TestSync(t *testing.T) {
	from, to, old := t.TempDir(), t.TempDir()+"/copy", time.Unix(1e9, 0)
	write := func(name, text string) {
		if err := errors.Join(files.Write(from+"/"+name, []byte(text)), os.Chtimes(from+"/"+name, old, old)); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		why, edit    string
		kept, aIsNew bool
	}{
		{"a first copy keeps its times", "a.c", false, false},
		{"a new file starts afresh", "a.h", false, false},
		{"an edit gets a new time, though the user's file has an old one", "a.c", true, true},
		{"the caller can ask to start afresh", "a.h", false, false},
	} {
		write(step.edit, step.why)
		if err := Sync(from, to, func(name string) bool { return name == "a.h" }); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(to + "/" + step.edit)
		info, _ := os.Stat(to + "/a.c")
		if string(data) != step.why || files.Exists(to, "product") != step.kept || info.ModTime().After(old) != step.aIsNew {
			t.Errorf("%s: got %q, at %v; the product is kept: %v", step.why, data, info.ModTime(), files.Exists(to, "product"))
		}
		_ = files.Write(to+"/product", nil)
	}
}
