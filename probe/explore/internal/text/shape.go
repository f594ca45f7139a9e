package text

import "strings"

func kind(c byte) byte {
	switch {
	case c >= 0x80:
		return 'u'
	case c >= 'a' && c <= 'z':
		return 'a'
	case c >= 'A' && c <= 'Z':
		return 'A'
	case IsDigit(c):
		return '0'
	case c < ' ' && strings.IndexByte("\x00\t\n\r\x1b", c) < 0:
		return 1
	}
	return c
}

// Shape returns at most size bytes that give the form of a text without its content: each
// run of letters, digits or spaces becomes one byte. The shape of "12.50 kB" is "0.0 aA".
func Shape(text string, size int) string {
	var shape []byte
	for i := 0; i < len(text) && len(shape) < size; i++ {
		k := kind(text[i])
		if n := len(shape); n == 0 || shape[n-1] != k || strings.IndexByte("aAu0 ", k) < 0 && (n < 2 || shape[n-2] != k) {
			shape = append(shape, k)
		}
	}
	return string(shape)
}

// Outline is coarser than [Shape]: how a text starts and ends, and the kinds of byte in it.
func Outline(text string) string {
	const mostSignalBytes = 2000 // bytes, which is enough to see every kind in a list
	if text == "" {
		return ""
	}
	if IsBinary(text) {
		return "binary " + text[:min(len(text), 2)]
	}
	var present [128]bool
	for _, c := range []byte(text[:min(len(text), mostSignalBytes)]) {
		present[kind(c)] = true
	}
	outline := []byte{kind(text[0]), kind(text[len(text)-1])}
	for _, c := range []byte("a0u\x00\x1b\t\"[{<#") {
		if present[c] {
			outline = append(outline, c)
		}
	}
	return string(outline)
}

// IsBinary reports whether text starts as no text for people does.
func IsBinary(text string) bool {
	const mostSignalBytes, tolerated = 200, 3
	odd := 0
	for _, r := range text[:min(len(text), mostSignalBytes)] {
		if r == '\ufffd' || r < ' ' && kind(byte(r)) == 1 {
			odd++
		}
	}
	return odd > tolerated || strings.Contains(text[:min(len(text), mostSignalBytes)], "\x00\x00\x00")
}

// Change describes where two texts differ: the shape of what is new in after, with the
// byte on each side. Two edits with one description most likely test the same thing.
func Change(before, after string) string {
	from, to := Differ(before, after)
	const newBytes = 4
	return Shape(after[max(from-1, 0):from], 1) + "<" + Shape(after[from:to], newBytes) + ">" + Shape(after[to:], 1)
}

// Differ returns the part of after that is left without the start and the end that it
// shares with before.
func Differ(before, after string) (from, to int) {
	for from < min(len(before), len(after)) && before[from] == after[from] {
		from++
	}
	to = len(after)
	for end := len(before); to > from && end > from && before[end-1] == after[to-1]; end-- {
		to--
	}
	return from, to
}
