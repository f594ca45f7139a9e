// Package keyboard knows the keys that programs on a terminal take, and finds their names in text.
package keyboard

import (
	"regexp"
	"slices"
	"strings"
)

// Common are keys that most full-screen programs give a meaning.
var Common = []string{
	Down, Down + Down + Down, "\x1bOA", "\x1bOC", "\x1bOD", // the arrows
	"\x1b[6~", "\x1b[5~", "\x1bOH", "\x1bOF", "\x1b[3~", // page down and up, home, end, delete
	Enter, "\t", " ", "\x7f", "j", "k", "l", "h", "g", "G", "/", ":", "?", "n", "y", "1", "5",
}

// Keys that are needed by name.
const (
	Down       = "\x1bOB"
	Enter      = "\r"
	Interrupt  = "\x03"
	EndOfInput = "\x04"
)

// Exits are the ways in which programs are left, the most common first.
var Exits = []string{"q", "\x18", "\x11", ":q!\r", "Q", "\x1b[21~", "quit\r", EndOfInput, Interrupt}

var (
	control  = regexp.MustCompile(`(?:\^|\b(?i:ctrl|control)[-+ ]|\bC-)([A-Za-z_])\b`)
	meta     = regexp.MustCompile(`\b(?:M-|(?i:alt|meta|esc)[-+])([!-~])(?:\W|$)`)
	function = regexp.MustCompile(`\bF(1[0-2]|[1-9])\b`)
	// One character in brackets or quotes, or alone in a column or before a colon.
	single = regexp.MustCompile("(?m)[\\[(<'`]([!-~])[\\])>'`]|(?:^|  )([!-~])(?:  |: |\t|$)")

	functionKeys = map[string]string{
		"1": "OP", "2": "OQ", "3": "OR", "4": "OS", "5": "[15~", "6": "[17~", "7": "[18~", "8": "[19~", "9": "[20~", "10": "[21~", "11": "[23~", "12": "[24~",
	}
	styles = regexp.MustCompile(`\x1b\[[0-9;:]*m`)
)

// unsteady are keys that suspend a program or its output, start a shell or an editor, or begin
// an escape sequence. What they do depends on the machine or on timing.
var unsteady = []string{"\x1a", "\x13", Interrupt, "!", "|", "v", "\x1b[", "\x1bo"}

// Named returns the keys that a help text or a screen names, such as ^X, Ctrl-K, M-U, F5 or [q].
func Named(text string) (keys []string) {
	text = Plain(text)
	add := func(re *regexp.Regexp, key func(name string) string) {
		for _, m := range re.FindAllStringSubmatch(text, -1) {
			if k := key(strings.Join(m[1:], "")); !slices.Contains(keys, k) && !slices.Contains(unsteady, k) {
				keys = append(keys, k)
			}
		}
	}
	add(control, func(name string) string { return string(rune(name[0] & 0x1f)) })
	add(meta, func(name string) string { return "\x1b" + strings.ToLower(name) })
	add(function, func(name string) string { return "\x1b" + functionKeys[name] })
	add(single, func(name string) string { return name })
	return keys
}

// Plain returns a screen without its styles.
func Plain(screen string) string { return styles.ReplaceAllString(screen, "") }
