package show_test

import (
	"testing"

	"github.com/specfirst/specfirst/probe/show"
)

func TestShow(t *testing.T) {
	for _, c := range []struct{ reason, got, want string }{
		{"layout and letters stay", show.Visible("é\ta\\b\n"), "é\ta\\b\n"},
		{"a terminal gets no commands", show.Visible("\x1b[2J\r"), `\e[2J\r`},
		{"invalid bytes are named", show.Visible("\xff"), `\xff`},
		{"text cannot be turned around", show.Visible("\u202e"), `\xe2\x80\xae`},
		{"a plain word needs no quotes", show.ShellWord("a=b/c"), "a=b/c"},
		{"an empty one does", show.ShellWord(""), "''"},
		{"a quote is spelt for bash", show.ShellWord("it's"), `'it'\''s'`},
		{"a word stays on one line", show.ShellWord("a\n"), `$'a\n'`},
		{"what fits is not cut", show.Clip("abc", 3), "abc"},
		{"a cut is marked", show.Clip("abcd", 3), "abc..."},
		{"a cut splits no letter", show.Clip("aéb", 2), "a..."},
		{"an excerpt starts just before its place", show.Excerpt("0123456789", 5, 4), "...4567..."},
		{"at the end it is still full", show.Excerpt("0123456789", 99, 4), "...6789"},
		{"one is singular", show.Plural(1, "probe"), "1 probe"},
		{"none is plural", show.Plural(0, "probe"), "0 probes"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", c.reason, c.got, c.want)
		}
	}
}
