// Package show makes a program's bytes safe and short enough to put before a person.
//
// Whatever a program printed may hold control characters, and may be huge:
//
//	fmt.Println(show.Clip(show.Visible(output), 80))
package show

import (
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe/internal/escape"
)

// Visible returns s with control characters and invalid UTF-8 written as
// backslash escapes, so that it is safe to show. Newlines and tabs stay.
func Visible(s string) string {
	if escape.CountUnsafe(s, "\n\t") == 0 {
		return s
	}
	return escape.Text(s, "\n\t\\", "")
}

// ShellWord returns s as one word of a bash command.
func ShellWord(s string) string { return escape.Word(s, `'\''`) }

// Clip returns the first size bytes of s, followed by "..." if there are more.
func Clip(s string, size int) string { return Excerpt(s, 0, size) }

// Excerpt returns at most size bytes of s, around the offset at, and marks each cut.
func Excerpt(s string, at, size int) string {
	if len(s) <= size {
		return s
	}
	from := max(0, min(at-size/4, len(s)-size))
	part := strings.ToValidUTF8(s[from:from+size], "")
	if from > 0 {
		part = "..." + part
	}
	if from+size < len(s) {
		part += "..."
	}
	return part
}

// Plural returns "1 probe" or "2 probes".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
