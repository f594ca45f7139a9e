package export_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/oracle/export"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

const plain = "run tool\nexit 0\n-- stdout --\nhello\n"

// entries stores the text of archives, under the IDs p0, p1 and so on.
func entries(t *testing.T, archives ...string) (list []probe.Entry) {
	evidence := probe.Evidence(t.TempDir())
	for i, text := range archives {
		id := fmt.Sprint("p", i)
		p, err := probe.Parse(id, []byte("specfirst 2\n"+text))
		if err == nil {
			err = evidence.Put(id, p)
		}
		if err != nil {
			t.Fatal(err)
		}
		entry, _ := evidence.Find(id)
		list = append(list, entry)
	}
	return list
}

func TestOnlyWhatIsCheckedExactlyIsExported(t *testing.T) {
	for _, c := range []struct{ reason, archive, leftOut string }{
		{"stock commands can match a mask", "run tool\nexit 0\n-- stdout --\n{{digits}}\n", ""},
		{"they can tell exit codes apart", "run tool\nexit 3\n", ""},
		{"a quarantined probe is no oracle", "quarantine flaky\n" + plain, "quarantined"},
		{"they have no relaxations", "ignore stderr\n" + plain, "relaxed"},
		{"they cannot hold the clock", "clock 2030-01-02T03:04:05Z\n" + plain, "pins"},
		{"they cannot bind a value", "run tool\nexit 0\n-- stdout --\n{{digits as v1}}\n", "binds"},
		{"they cannot close a pipe early", "attach stdout closed 1 lines\n" + plain, "reader leaves"},
		{"they do not see the background", "wait\n" + plain, "background"},
		{"they share the machine's /tmp", "given dir tmp/x\n" + plain, "/tmp"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			dir := t.TempDir()
			result, err := export.Write(dir, entries(t, plain, c.archive), "tool")
			if err != nil {
				t.Fatal(err)
			}
			exported := c.leftOut == ""
			if files.Exists(dir, "testdata/p1.txtar") != exported || len(result.LeftOut) == 0 != exported || !strings.Contains(fmt.Sprint(result.LeftOut), c.leftOut) {
				t.Errorf("got %+v, want left out for %q", result, c.leftOut)
			}
		})
	}
}

func TestOnlyAnEarlierExportIsReplaced(t *testing.T) {
	for _, c := range []struct {
		reason, users string
		refused       bool
	}{
		{"a user's own script stays", "testdata/mine.txtar", false},
		{"so do a user's git attributes", "testdata/.gitattributes", false},
		{"a user's test file is in the way", "oracles_test.go", true},
		{"so is a script with an oracle's name", "testdata/p0.txtar", true},
	} {
		t.Run(c.reason, func(t *testing.T) {
			dir := t.TempDir()
			_, err := export.Write(dir, entries(t, plain, plain), "tool")
			if err := errors.Join(err, files.Write(filepath.Join(dir, c.users), []byte("mine"))); err != nil {
				t.Fatal(err)
			}
			_, err = export.Write(dir, entries(t, plain), "tool")
			kept, _ := os.ReadFile(filepath.Join(dir, c.users))
			if stale := files.Exists(dir, "testdata/p1.txtar"); err != nil != c.refused || string(kept) != "mine" || stale != c.refused {
				t.Errorf("got %v; the user's file holds %.20q; the stale script is there: %v", err, kept, stale)
			}
		})
	}
}

func TestAnEmptyExportIsAnError(t *testing.T) {
	if _, err := export.Write(t.TempDir(), nil, "tool"); !errors.Is(err, oracle.ErrNoOracles) {
		t.Errorf("with no probes: %v", err)
	}
	if _, err := export.Write(t.TempDir(), entries(t, "wait\n"+plain), "tool"); err == nil || !strings.Contains(err.Error(), "p0: waits") {
		t.Errorf("with all left out: %v", err)
	}
}
