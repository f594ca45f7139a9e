package probe

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The encodings of a section, as they follow its name.
const (
	noNewline = " (no final newline)"
	escaped   = " (escaped)"
	inBase64  = " (base64)"
)

// unsafeAt reports whether the rune that starts s would be changed by an
// editor or git, or hidden from a reader, and returns its size.
func unsafeAt(s string) (bool, int) {
	r, n := utf8.DecodeRuneInString(s)
	return r == utf8.RuneError && n == 1 || unicode.IsControl(r) || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r), n
}

// countUnsafe counts the unsafe bytes of s, apart from those in keep.
func countUnsafe(s, keep string) int {
	count := 0
	for i := 0; i < len(s); {
		if s[i] >= ' ' && s[i] < 0x7f || strings.IndexByte(keep, s[i]) >= 0 {
			i++
			continue
		}
		bad, n := unsafeAt(s[i:])
		if bad {
			count += n
		}
		i += n
	}
	return count
}

// escape writes backslashes, unsafe bytes other than those in keep, and the
// bytes in also as backslash escapes.
func escape(s, keep, also string) string {
	var b strings.Builder
	for i := 0; i < len(s); {
		bad, n := unsafeAt(s[i:])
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

// Visible returns s with control characters and invalid UTF-8 written as
// backslash escapes, so that it is safe to show. Newlines and tabs stay.
func Visible(s string) string {
	if countUnsafe(s, "\n\t") == 0 {
		return s
	}
	return escape(s, "\n\t\\", "")
}

func unescape(s string) (string, error) {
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
			return "", fmt.Errorf(`unknown escape \%s; use \\, \n, \r, \t, \e or \xNN`, Visible(after[:1]))
		}
		b.WriteByte(byte(c))
		s = s[2:]
	}
}

func isMarker(line string) bool {
	line = strings.TrimSuffix(line, "\n")
	return strings.HasPrefix(line, "-- ") && strings.HasSuffix(line, " --")
}

// encodeSection returns the plainest encoding that keeps s exact, and s in it.
func encodeSection(s string) (encoding, body string) {
	unsafe := countUnsafe(s, "\n\t")
	if len(s) > 256 && unsafe > len(s)/3 {
		var b strings.Builder
		for text := base64.StdEncoding.EncodeToString([]byte(s)); text != ""; {
			n := min(76, len(text))
			b.WriteString(text[:n] + "\n")
			text = text[n:]
		}
		return inBase64, b.String()
	}
	complete := s == "" || strings.HasSuffix(s, "\n")
	plain := unsafe == 0
	for line := range strings.Lines(s) {
		plain = plain && !isMarker(line)
	}
	switch {
	case plain && complete:
		return "", s
	case plain:
		return noNewline, s + "\n"
	}
	var b strings.Builder
	for line := range strings.Lines(escape(s, "\n\t", "")) {
		if isMarker(line) {
			line = `\x2d` + line[1:]
		}
		b.WriteString(line)
	}
	if !complete {
		b.WriteString("\\\n")
	}
	return escaped, b.String()
}

// decodeSection returns the name of a section without its encoding, and the
// bytes that it stands for.
func decodeSection(header, body string) (name, data string, err error) {
	if name, ok := strings.CutSuffix(header, noNewline); ok {
		return name, strings.TrimSuffix(body, "\n"), nil
	}
	if name, ok := strings.CutSuffix(header, escaped); ok {
		data, err := unescape(body)
		return name, data, err
	}
	if name, ok := strings.CutSuffix(header, inBase64); ok {
		data, err := base64.StdEncoding.DecodeString(body)
		return name, string(data), err
	}
	return header, body, nil
}

// encodeName percent-encodes what txtar would trim from a section's name,
// testscript would expand, or a reader could take for an encoding.
func encodeName(path string) string {
	var b strings.Builder
	for i := 0; i < len(path); {
		bad, n := unsafeAt(path[i:])
		r, _ := utf8.DecodeRuneInString(path[i:])
		if bad || r == '%' || r == '$' || i+n == len(path) && (r == ')' || unicode.IsSpace(r)) {
			for _, c := range []byte(path[i : i+n]) {
				fmt.Fprintf(&b, "%%%02X", c)
			}
		} else {
			b.WriteString(path[i : i+n])
		}
		i += n
	}
	return b.String()
}

func decodeName(name string) (string, error) { return url.PathUnescape(name) }

func isBare(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%") == ""
}

// quoteWord writes s as one word of a script, with a quote inside quotes
// spelt as given.
func quoteWord(s, quote string) string {
	switch {
	case isBare(s):
		return s
	case countUnsafe(s, "") > 0:
		return "$'" + escape(s, "", "'") + "'"
	}
	return "'" + strings.ReplaceAll(s, "'", quote) + "'"
}

// ShellWord returns s as one word of a bash command.
func ShellWord(s string) string { return quoteWord(s, `'\''`) }

// splitWords splits a script line as testscript does, and also reads $'...'.
func splitWords(line string) ([]string, error) {
	var words []string
	for {
		line = strings.TrimLeft(line, " \t\r")
		if line == "" || line[0] == '#' {
			return words, nil
		}
		var word strings.Builder
		for line != "" && !strings.ContainsRune(" \t\r#", rune(line[0])) {
			escapes := strings.HasPrefix(line, "$'")
			if escapes {
				line = line[1:]
			}
			if line[0] == '$' {
				return nil, errors.New("variables are not expanded; put $ in single quotes")
			}
			if line[0] != '\'' {
				word.WriteByte(line[0])
				line = line[1:]
				continue
			}
			quoted, rest, ok := strings.Cut(line[1:], "'")
			if !ok {
				return nil, errors.New("unterminated quote")
			}
			if escapes {
				var err error
				if quoted, err = unescape(quoted); err != nil {
					return nil, err
				}
			}
			word.WriteString(quoted)
			line = rest
			if strings.HasPrefix(line, "'") {
				word.WriteByte('\'')
			}
		}
		words = append(words, word.String())
	}
}
