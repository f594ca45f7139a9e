package judge

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// An origin says how sure it is that a step's text is a command. Almost any line
// parses as shell, prose and output included.
type origin int

const (
	recorded    origin = iota // a transcript or a "#!" line says so
	afterPrompt               // it is one, but some of the prompt may be left before it
	bareLine                  // it is a line of a text that has no such mark
	inOutput                  // it stands in a session's output, after what may be a prompt
)

// ordinaryCommands are common, and do nothing that the rules speak of.
var ordinaryCommands = wordSet(`: [ apropos autoconf automake bc bg break bzip2 cal chgrp chmod chown cksum clear code column comm continue
	cut date declare df diff dig dirs disown dpkg du emacs exit expand export expr false fg file fmt fold free getopts gofmt groups
	hash help history hostname htop hyperfine iconv id info java javac jobs join jq kill killall let local locale logout ls lsof man md5sum meson
	mkdir mkfifo nano nl nproc nvim paste patch pgrep ping pkill printenv ps pytest readonly reset return rmdir rustfmt rustup sdiff seq
	sha1sum sha256sum sha512sum shasum shellcheck shopt shuf sleep sort split ss stat stty sync tac tar test top touch tput trap tree true truncate
	tty type ulimit umask unalias uname uniq unzip uptime vi vim wait wc whatis whereis who whoami xz yes zip zstd`)

// isCommand reports whether a word is the name of a command that the judge knows.
func isCommand(word string) bool {
	return ordinaryCommands[word] || !strings.Contains(word, "/") && toolFor(word) != nil
}

var (
	programName = regexp.MustCompile(`^[a-z_][\w.+-]*[\w+]$|^[a-z]$|^[\w.~+@*\x{e000}-]*/[^\s:,]*$`)
	plainWord   = regexp.MustCompile(`^[\pL\pN(][\pL\pN'’-]*[.,:;!?)]*$`)
	// connectives are words of English that a command rarely has as arguments.
	connectives = wordSet("an and are but from had has have into it its of our that the their then this to was we were which with")
	takesText   = wordSet(": echo egrep fgrep grep printf rg")
)

// readsAsProse reports whether a command that the judge knows is rather the first word
// of a sentence, as in "make sure that it works".
func readsAsProse(words []string) bool {
	found := 0
	for _, word := range words[1:] {
		if connectives[word] {
			found++
		}
		if word == "the" {
			found++
		}
	}
	return found > 1 && !takesText[words[0]] && !strings.Contains(words[0], "/") &&
		!slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
}

// vet judges whether the words, which a line of plain text starts with, are a command.
// If they may not be, they are unread, and any command among them is judged.
func (w *world) vet(words []string) {
	name := words[0]
	_, local := w.files[w.resolve(name)]
	known := isCommand(name) || w.funcs[name] != nil || name == unknown ||
		strings.Contains(name, "/") && (local || isCommand(path.Base(name)) || strings.HasPrefix(name, "./"))
	if known && (w.funcs[name] != nil || !readsAsProse(words)) {
		w.recognised++
		return
	}
	inner := slices.IndexFunc(words[1:], func(word string) bool { return !ordinaryCommands[word] && isCommand(word) }) + 1
	if inner > 0 && !known {
		before := len(w.acts)
		w.suppose(func(w *world) { w.call(words[inner:], "") })
		known = len(w.acts) > before
	}
	if w.origin != bareLine {
		return
	}
	plain := !slices.ContainsFunc(words[1:], func(word string) bool { return !plainWord.MatchString(word) })
	telling := slices.ContainsFunc(words[1:], func(word string) bool { return w.isReference(word) || remoteHost(word) != "" })
	switch {
	case known || telling || len(words) > 1 && words[1] == "=" || !programName.MatchString(name) || readsAsProse(words) || plain && len(words) > 2 && !strings.Contains(name, "/"):
		w.note(unread, words...)
	case name == w.project:
		w.recognised++
	case plain && !strings.Contains(name, "/"), len(words) == 1 && path.IsAbs(name) && !strings.Contains(name, "/bin/") && path.Ext(name) == "":
		w.unsure = append(w.unsure, w.note(unread, words...))
	default:
		w.recognised++
	}
}

// settleUnsure takes lines of one or two plain words, such as a typing error, for
// commands if most of the text is commands.
func (w *world) settleUnsure() {
	for _, a := range w.unsure {
		a.withdrawn = w.recognised > len(w.unsure)
	}
}
