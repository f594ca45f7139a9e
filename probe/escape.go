package probe

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/specfirst/specfirst/probe/internal/escape"
)

// The encodings of a section, as they follow its name.
const (
	noNewline = " (no final newline)"
	escaped   = " (escaped)"
	inBase64  = " (base64)"
)

func isMarker(line string) bool {
	line = strings.TrimSuffix(line, "\n")
	return strings.HasPrefix(line, "-- ") && strings.HasSuffix(line, " --")
}

// encodeSection returns the plainest encoding that keeps s exact, and s in it.
func encodeSection(s string, recipes bool) (encoding, body string) {
	if recipes {
		if recipe := recipeOf(s); recipe != "" {
			return asRecipe, recipe
		}
	}
	unsafe := escape.CountUnsafe(s, "\n\t")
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
	for line := range strings.Lines(escape.Text(s, "\n\t", "")) {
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
		data, err := escape.Undo(body)
		return name, data, err
	}
	if name, ok := strings.CutSuffix(header, asRecipe); ok {
		data, err := followRecipe(body)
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
		bad, n := escape.UnsafeAt(path[i:])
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
				if quoted, err = escape.Undo(quoted); err != nil {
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
