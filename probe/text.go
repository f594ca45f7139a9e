package probe

import (
	"regexp"
	"strconv"
	"strings"
)

// A Text is exact bytes with placeholders in double braces:
//
//	{{work}} {{home}} {{tmp}} {{ext}}   the scratch folder's areas
//	{{path}}                            $PATH of the machine that replays
//	{{digits}} {{hex 8}} ...            a mask, in an expected outcome
//	{{hex 8 as v1}}                     a mask that binds what it matches
//	{{lines}}                           any lines; it stands on a line of its own
//	{{v1}}                              a value bound earlier
//	{{open}}                            a literal "{{"
//
// Other text in braces is literal. Use [Quote] to make a Text from bytes.
type Text string

var placeholder = regexp.MustCompile(`^\{\{(?:(work|home|tmp|ext|path|open|v[1-9][0-9]{0,3})|` +
	`(digits|number|hex|alnum|uuid|time|duration|weekday|month|ampm|spaces|any|lines)(?: ([1-9][0-9]{0,2}))?(?: as (v[1-9][0-9]{0,3}))?)\}\}`)

// A part is a run of literal bytes or one placeholder.
type part struct {
	text   string // as it stands in the Text
	name   string // of a plain placeholder
	mask   string // kind of a mask
	length int    // of a mask; zero for any
	bind   string // variable that a mask binds
}

func (t Text) parts() []part {
	var parts []part
	s, from := string(t), 0
	for at := 0; ; {
		i := strings.Index(s[at:], "{{")
		if i < 0 {
			break
		}
		at += i
		m := placeholder.FindStringSubmatch(s[at:min(len(s), at+32)])
		if m == nil {
			at++
			continue
		}
		if at > from {
			parts = append(parts, part{text: s[from:at]})
		}
		length, _ := strconv.Atoi(m[3])
		parts = append(parts, part{text: m[0], name: m[1], mask: m[2], length: length, bind: m[4]})
		at += len(m[0])
		from = at
	}
	if from < len(s) {
		parts = append(parts, part{text: s[from:]})
	}
	return parts
}

func (t Text) rewrite(f func(part) string) string {
	if !strings.Contains(string(t), "{{") {
		return string(t)
	}
	var b strings.Builder
	for _, p := range t.parts() {
		b.WriteString(f(p))
	}
	return b.String()
}

// Quote returns the Text that stands for exactly the bytes of s.
func Quote(s string) Text {
	return Text(Text(s).rewrite(func(p part) string {
		if p.name == "" && p.mask == "" {
			return p.text
		}
		return "{{open}}" + p.text[2:]
	}))
}

// Vars gives values to placeholders, by name.
type Vars map[string]string

// Expand returns the bytes that t stands for. A placeholder that has no value
// in vars is left as it is.
func (t Text) Expand(vars Vars) string {
	return t.rewrite(func(p part) string {
		if p.name == "open" {
			return "{{"
		}
		if v, ok := vars[p.name]; ok {
			return v
		}
		return p.text
	})
}

// MapLiteral returns t with f applied to the text between its placeholders.
func (t Text) MapLiteral(f func(string) string) Text {
	var b strings.Builder
	for _, p := range t.parts() {
		if p.name == "" && p.mask == "" {
			p.text = f(p.text)
		}
		b.WriteString(p.text)
	}
	return Text(b.String())
}

// Masked reports whether t has a mask or refers to a bound value.
func (t Text) Masked() bool {
	for _, p := range t.parts() {
		if p.mask != "" || p.isVar() {
			return true
		}
	}
	return false
}

func (p part) isVar() bool { return strings.HasPrefix(p.name, "v") }
