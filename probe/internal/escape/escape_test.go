package escape_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/probe/internal/escape"
)

func TestTextAndUndo(t *testing.T) {
	for _, c := range []struct{ reason, raw, keep, also, want string }{
		{"letters of any script stay", "aé世", "", "", "aé世"},
		{"common controls have names", "\n\r\t\x1b", "", "", `\n\r\t\e`},
		{"a backslash is doubled, so that it starts no escape", `\n`, "", "", `\\n`},
		{"an editor would drop a byte order mark", "\ufeff", "", "", `\xef\xbb\xbf`},
		{"half a letter is a byte", "\xc3", "", "", `\xc3`},
		{"the replacement letter itself is safe", "\ufffd", "", "", "\ufffd"},
		{"a caller may keep bytes", "a\n\x00", "\n", "", "a\n\\x00"},
		{"or escape more", "it's", "", "'", `it\x27s`},
	} {
		got := escape.Text(c.raw, c.keep, c.also)
		if back, err := escape.Undo(got); got != c.want || back != c.raw || escape.CountUnsafe(got, c.keep) > 0 {
			t.Errorf("%s: got %q, and back %q, %v", c.reason, got, back, err)
		}
	}
}

func TestUndoOfTypedText(t *testing.T) {
	for _, c := range []struct{ reason, text, want, err string }{
		{"a backslash joins two lines", "a\\\nb", "ab", ""},
		{"it cannot end the text", `a\`, "", "at the end"},
		{"an unknown letter is named", `\q12`, "", `unknown escape \q`},
		{"a byte takes two digits", `\x1`, "", `unknown escape \x`},
	} {
		if got, err := escape.Undo(c.text); got != c.want || err != nil != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s: got %q, %v", c.reason, got, err)
		}
	}
}
