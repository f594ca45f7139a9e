package export

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

func quote(s string) string {
	if show.ShellWord(s) == s {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

// encode agrees with the function of that name in the exported test.
func encode(t probe.Text) string {
	vars := probe.Vars{"path": standIn + "PATH"}
	for _, area := range probe.Areas {
		vars[area] = standIn + strings.ToUpper(area)
	}
	s := probe.Text(maskPattern.ReplaceAllStringFunc(string(t), func(mask string) string {
		if m := maskPattern.FindStringSubmatch(mask); probe.Masks[m[1]] != "" {
			return standIn + m[1] + m[2] + "/"
		}
		return mask
	})).Expand(vars)
	var b strings.Builder
	for i, r := range s {
		switch {
		case r == '\n' || r == '\t' || r != '%' && r != unicode.ReplacementChar && unicode.IsPrint(r) && !strings.HasPrefix(s[i:], "{{"):
			b.WriteRune(r)
		case r == unicode.ReplacementChar && !strings.HasPrefix(s[i:], string(r)):
			fmt.Fprintf(&b, "%%%02X", s[i])
		default:
			b.WriteString(url.QueryEscape(string(r)))
		}
	}
	text := b.String()
	for name, value := range vars {
		text = strings.ReplaceAll(text, value, "{{"+name+"}}")
	}
	return text
}

func word(t probe.Text) string { return strings.ReplaceAll(encode(t), "\n", "%0A") }

func lines(t probe.Text) string {
	text := encode(t)
	if text == "" {
		return ""
	}
	if !strings.HasSuffix(text, "\n") {
		text += "%\n"
	}
	return ">" + strings.ReplaceAll(text[:len(text)-1], "\n", "\n>") + "\n"
}
