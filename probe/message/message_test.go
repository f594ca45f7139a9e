package message

import (
	"testing"

	"github.com/specfirst/specfirst/probe"
)

func TestWording(t *testing.T) {
	for _, c := range []struct {
		why, arg, stdin string
		said            probe.Text
		want            string
	}{
		{"a quoted value", "x,3", "", "cut: invalid field value 'x,3'\nTry 'cut --help'.\n", "cut: invalid field value '…'"},
		{"a file's name", "gone.txt", "", "cat: gone.txt: No such file or directory\n", "cat: …: No such file or directory"},
		{"a mark of the program's own", "", "a 1", "line 1: expected '='\n", "line …: expected '='"},
		{"a word of the sentence that the input has too", "", "in the end", "error in the header\n", "error in the header"},
		{"the input shown above a caret", "", "a = ?\n", "1| a = ?\n |     ~ incomplete number\n", "incomplete number"},
		{"the last line of a traceback", "", "", "Traceback (most recent call last):\n  File \"a\"\nKeyError: 3\n", "KeyError: …"},
		{"nothing", "a", "", "", ""},
	} {
		call := &probe.Call{Args: []probe.Text{probe.Text(c.arg)}, Stdin: probe.Input{Data: probe.Text(c.stdin)}}
		if got := Wording(call, c.said); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}

func TestKinds(t *testing.T) {
	for i, holds := range []bool{
		RefusesFlag("ls: unrecognized option '--x'"), !RefusesFlag("sort: invalid argument 'x' for '--sort'"),
		WantsValue("flag needs an argument: -n"), MissesFile("open a: no such file or directory"),
		Crashed(&probe.Outcome{Status: probe.Exit(2), Stderr: "panic: index out of range\n"}), !Crashed(&probe.Outcome{Status: probe.Signal("SIGPIPE")}),
	} {
		if !holds {
			t.Errorf("case %d", i)
		}
	}
}
