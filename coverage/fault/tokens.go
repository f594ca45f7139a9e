package fault

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

// piece matches what is skipped (comments, strings, directives, names, and operators that
// contain ours), and in its group a token that may be changed. A mark of one character counts
// only between spaces, as it is otherwise often a part of a type.
var piece = regexp.MustCompile(`(?m)//.*|/\*(?s:.*?)\*/|"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\\n]|\\[^'\n]*'?)'|^\s*#.*|<<=?|>>=?|[-=]>|\.\w+|` +
	`(==|!=|<=|>=|&&|\|\|| [-+*/<>] |\btrue\b|\bfalse\b|\b[0-9][\w.]*)|\w+`)

// InLines lists the faults of a file in C, C++ or Rust, on the lines that have code. It reads
// tokens only, so a few of them do not compile.
func InLines(name string, src []byte, hasCode func(line int) bool) (faults []Fault) {
	line, counted := 1, 0
	for _, m := range piece.FindAllSubmatchIndex(src, -1) {
		if m[2] < 0 {
			continue
		}
		was := strings.TrimSpace(string(src[m[2]:m[3]]))
		from := m[2] + bytes.Index(src[m[2]:], []byte(was))
		line, counted = line+bytes.Count(src[counted:from], []byte("\n")), from
		text := swaps[was] + opposites[was]
		if n, err := strconv.ParseInt(was, 10, 31); err == nil && (was == "0" || was[0] != '0') {
			text = strconv.FormatInt(n+1, 10)
		}
		if text != "" && hasCode(line) {
			faults = append(faults, Fault{name, line, from - bytes.LastIndexByte(src[:from], '\n'), becomes(was, text), from, from + len(was), text})
		}
	}
	return faults
}
