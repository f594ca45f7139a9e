// Package escape writes any bytes as text that editors, git and terminals leave alone.
package escape

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// UnsafeAt reports whether the rune that starts s would be changed by an
// editor or git, or hidden from a reader, and returns its size.
func UnsafeAt(s string) (bool, int) {
	r, n := utf8.DecodeRuneInString(s)
	return r == utf8.RuneError && n == 1 || unicode.IsControl(r) || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r), n
}

// CountUnsafe counts the unsafe bytes of s, apart from those in keep.
func CountUnsafe(s, keep string) int {
	count := 0
	for i := 0; i < len(s); {
		if s[i] >= ' ' && s[i] < 0x7f || strings.IndexByte(keep, s[i]) >= 0 {
			i++
			continue
		}
		bad, n := UnsafeAt(s[i:])
		if bad {
			count += n
		}
		i += n
	}
	return count
}

// Text writes backslashes, unsafe bytes other than those in keep, and the
// bytes in also as backslash escapes.
func Text(s, keep, also string) string {
	var b strings.Builder
	for i := 0; i < len(s); {
		bad, n := UnsafeAt(s[i:])
		switch named := strings.IndexByte("\\\n\r\t\x1b", s[i]); {
		case strings.IndexByte(keep, s[i]) >= 0:
			b.WriteByte(s[i])
		case named >= 0:
			b.WriteString(`\` + `\nrte`[named:named+1])
		case bad || strings.IndexByte(also, s[i]) >= 0:
			for _, c := range []byte(s[i : i+n]) {
				fmt.Fprintf(&b, `\x%02x`, c)
			}
		default:
			b.WriteString(s[i : i+n])
		}
		i += n
	}
	return b.String()
}

// Undo reads what [Text] wrote.
func Undo(s string) (string, error) {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found {
			return b.String(), nil
		}
		if after == "" {
			return "", errors.New("backslash at the end")
		}
		s = after[1:]
		if named := strings.IndexByte(`\nrte`, after[0]); named >= 0 {
			b.WriteByte("\\\n\r\t\x1b"[named])
			continue
		}
		if after[0] == '\n' {
			continue
		}
		c, err := strconv.ParseUint(s[:min(2, len(s))], 16, 8)
		if after[0] != 'x' || len(s) < 2 || err != nil {
			return "", fmt.Errorf(`unknown escape \%s; use \\, \n, \r, \t, \e or \xNN`, Text(after[:1], "\t\\", ""))
		}
		b.WriteByte(byte(c))
		s = s[2:]
	}
}

// IsBare reports whether s needs no quotes in any script.
func IsBare(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%") == ""
}

// Word writes s as one word of a script, with a quote inside quotes
// spelt as given.
func Word(s, quote string) string {
	switch {
	case IsBare(s):
		return s
	case CountUnsafe(s, "") > 0:
		return "$'" + Text(s, "", "'") + "'"
	}
	return "'" + strings.ReplaceAll(s, "'", quote) + "'"
}
