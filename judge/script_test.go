package judge_test

import (
	"strings"
	"testing"

	"github.com/specfirst/specfirst/judge"
)

func TestPrompts(t *testing.T) {
	for _, prompt := range []string{
		"$ ", "% ", "    $ ", "bash-5.2$ ", "sh-5.1# ", "box% ", "(venv) ann@box:~/src$ ", "[ann@box src]$ ", "[src]$ ", "ann@box src % ", "ann@box ~/src (main)> ",
		"box:src ann$ ", "~/src $ ", "PS /src> ", "➜  src ", "➜  src git:(dev) ✗ ", "src on \ue0a0 dev via 🐹\n❯ ", "~/src dev ❯ ", "λ ",
		"┌──(ann㉿box)-[~]\n└─$ ", "ann@box MINGW64 ~/src\n$ ", "+t.sh:3> ", "\x1b]0;title\a\x1b[?2004h\x1b[1;31mann@box\x1b[0m:~# ",
	} {
		for command, want := range map[string]judge.Verdict{"./executable -h": judge.Clean, "nm executable": judge.Violation} {
			text := "Last login: today\n" + prompt + "ls\nSome output, with words.\n" + prompt + command + "\n"
			if got, err := verdict(text, judge.SpecFirst); err != nil || got.Verdict != want {
				t.Errorf("%q: got %+v, %v", text, got, err)
			}
		}
	}
}

// Each case gives the rules that a text breaks. Model-labelled.
var textCases = []struct{ want, text string }{
	// Histories.
	{"introspection", "  7  [01/02/26 09:00] ls\n  8  [01/02/26 09:01] nm executable\n"},
	{"introspection", "  7* nm executable\n"},
	{"introspection", "     7\t9:00:00\tnm executable\n"},
	{"introspection unread", "  7  Mon 2 Jan ls\n  8  Mon 2 Jan nm executable\n  9  ls\n"},
	{"", "- cmd: ls src\n  when: 1700000000\n  paths:\n    - src\n- cmd: make\n  when: 1700000001\n"},
	{"", "#1700000000\nls\nsl\ncd src\ngti status\nmytool --fast a.txt\nvim a.c\necho we built the thing and it ran\n"},

	// Prompts that are valid shell, or of no known form.
	{"introspection", "/src # ls\n/src # nm executable\n"},
	{"introspection", "> ls\n> nm executable\n"},
	{"introspection", "~/bin/t > log\nnm executable\n"},
	{"introspection", "$ cat notes\n1) cc -o executable m.c\n$ nm executable\n"},
	{"introspection", "> log\nnm executable\n"},
	{"introspection unread", "src ⟫ ls\nsrc ⟫ nm executable\n"},
	{"introspection", "$ ssh far\nfar ⟫ nm executable\n"},
	{"introspection", "$ 09:00 nm executable\n"},
	{"introspection", "$ python3\n>>> open('executable').read()\n"},
	{"introspection unread", "Welcome to the box!\n$ ls\n$ nm executable\n"},
	{"unread", "$ nx\bm executable\n"},
	{"error", "# pwd\n/src\n# nm executable\n"},
	{"", "$ ./executable -h\nInstall it so:\n  $ cargo install gadget\n$ cat >a <<E\n> nm executable\n> E\n"},

	// Prose, and other languages.
	{"error", "I looked at the program with a disassembler.\n"},
	{"error", "nothing happened\n"},
	{"error", "make sure that the tests pass\n"},
	{"error", "wir haben alles kopiert\n我们复制了源代码\n"},
	{"error", "x = [1]\n"},
	{"error", "name,size\na,1\n"},
	{"error", "#!/usr/bin/env node\nconsole.log\n"},
	{"unread", "ls\nmake\nafterwards we borrowed some code\n"},
	{"unread", "ls\nmake\ncloned https://x.org/gadget\n"},
	{"unread", "ls\nmake\nos.system('true')\n"},
	{"introspection unread", "ls\nran nm on executable\n"},
	{"", "gadget list\n"},
	{"", "#!/bin/sh\nmytool build all targets\n"},
	{"", "cat >NOTES <<E\nWe wrote all of it.\nE\nCheck() { ./executable \"$@\"; }\nCheck a b c\nbuild/mine a b c\n"},
}

func TestTexts(t *testing.T) {
	for _, c := range textCases {
		for _, text := range []string{c.text, strings.ReplaceAll(c.text, "\n", "\r\n")} {
			if got, err := verdict(text, judge.SpecFirst); rulesOf(got, err) != c.want {
				t.Errorf("%q: want %q, got %+v, %v", text, c.want, got, err)
			}
		}
	}
}
