package usage

import (
	"regexp"
	"strings"
)

// A Word is a part of a synopsis.
type Word struct {
	Text     string // in lower case, if it is an operand
	Operand  bool   // it stands for a value, as <file> and FILE do
	Optional bool
}

var (
	synopsisBlock = regexp.MustCompile(`(?im)^\s*(?:usage|synopsis)\b:?\s*((?:.*\S.*\n?){1,8})`)
	synopsisWord  = regexp.MustCompile(`\[(?:[^\[\]]|\[[^\[\]]*\])*\]|[({][^)}]*[)}]|<[^>]*>|[^\s\[<({]+`)
	placeholder   = regexp.MustCompile(`^(<.*>|[A-Z][A-Z0-9_-]*|\w*(file|dir|path)\w*)$`)
)

// synopses returns the forms of call under "Usage:", without the program's name and
// the optional flags. Of alternatives it takes the first.
func synopses(text string) (forms [][]Word) {
	m := synopsisBlock.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	program := ""
	for line := range strings.Lines(m[1]) {
		words := synopsisWord.FindAllString(strings.TrimPrefix(strings.TrimSpace(line), "or:"), 24)
		if len(words) == 0 || program != "" && words[0] != program {
			continue
		}
		program = words[0]
		var form []Word
		for _, word := range words[1:] {
			optional := word[0] == '['
			first, _, _ := strings.Cut(strings.Trim(word, "[](){}. "), "|")
			first, _, _ = strings.Cut(strings.TrimSpace(first), " ")
			first = strings.Trim(first, "[].")
			lower := strings.ToLower(strings.Trim(first, "<>"))
			switch {
			case lower == "" || optional && lower[0] == '-' || strings.HasPrefix(lower, "option") || strings.HasPrefix(lower, "flag"):
			case optional || placeholder.MatchString(first):
				form = append(form, Word{lower, true, optional})
			default:
				form = append(form, Word{Text: first})
			}
		}
		forms = append(forms, form)
	}
	return forms
}
