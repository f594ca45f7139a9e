package keyboard

import (
	"slices"
	"testing"
)

func TestNamed(t *testing.T) {
	for text, want := range map[string][]string{
		"\x1b[7m^G\x1b[m Help  ^O Write Out": {"\x07", "\x0f"},
		"Press Ctrl+k or M-U, then F5":       {"\x0b", "\x1bu", "\x1b[15~"},
		"[a]dd, 'd' deletes\n  x  leaves":    {"a", "d", "x"},
		"^Z suspends, and ! starts a shell":  nil,
	} {
		if got := Named(text); !slices.Equal(got, want) {
			t.Errorf("%q names %q, want %q", text, got, want)
		}
	}
}
