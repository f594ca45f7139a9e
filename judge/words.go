package judge

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func bounded(text string) string {
	if len(text) > maxText {
		return unknown
	}
	return text
}

// A fieldList builds the words of a command.
type fieldList struct {
	fields []string
	open   bool // the last one can still grow
	last   printout
	size   int // of all that was added
}

func (l *fieldList) add(text string) {
	if l.size += size([]string{text}); l.size > maxWords {
		return
	}
	if !l.open {
		l.fields, l.open, l.last = append(l.fields, ""), true, printout{}
	}
	l.last.add(text)
	l.fields[len(l.fields)-1] = l.last.String()
}

// finished accounts for the words of a list, and returns them.
func (w *world) finished(l *fieldList) []string {
	w.within(l.size <= maxWords)
	w.spend(l.size)
	return l.fields
}

func (l *fieldList) addEach(values []string) {
	for i, v := range values[:min(len(values), 1000)] {
		l.open = l.open && i == 0
		l.add(v)
	}
}

// fields expands words as the shell would, as far as their values are known.
func (w *world) fields(words []*syntax.Word) []string {
	var l fieldList
	for _, word := range words {
		for _, word := range alternatives(word) {
			l.open = false
			w.expand(&l, word.Parts, true)
		}
	}
	return w.finished(&l)
}

// alternatives expands a word such as a/{b,c}. It leaves ranges and products, which
// may be huge.
func alternatives(word *syntax.Word) []*syntax.Word {
	if word == nil {
		return nil
	}
	if text := word.Lit(); strings.Count(text, "{") != 1 || !strings.Contains(text, ",") || len(text) > 1000 {
		return []*syntax.Word{word}
	}
	split := *word
	syntax.SplitBraces(&split)
	var words []*syntax.Word
	for word, err := range expand.BracesSeq(nil, &split) {
		if err == nil {
			words = append(words, word)
		}
	}
	return words
}

// text expands a word without splitting it.
func (w *world) text(word *syntax.Word) string {
	var l fieldList
	if word != nil {
		w.expand(&l, word.Parts, false)
	}
	return strings.Join(w.finished(&l), " ")
}

var (
	backslash       = regexp.MustCompile(`(?s)\\(.)`)
	quotedBackslash = regexp.MustCompile("\\\\([$`\"\\\\])")
)

func (w *world) expand(l *fieldList, parts []syntax.WordPart, split bool) {
	for i, part := range parts {
		var values []string
		switch p := part.(type) {
		case *syntax.Lit:
			text := p.Value
			if strings.Contains(text, `\`) {
				text = backslash.ReplaceAllString(text, "$1")
			}
			if rest, ok := strings.CutPrefix(text, "~/"); ok && i == 0 {
				text = "/home/" + rest
			}
			l.add(text)
			continue
		case *syntax.SglQuoted:
			if p.Dollar {
				l.add(unescape(p.Value))
			} else {
				l.add(p.Value)
			}
			continue
		case *syntax.DblQuoted:
			w.quoted(l, p.Parts)
			continue
		default:
			values = w.value(part)
		}
		if !w.spend(size(values)) {
			return
		}
		if split {
			values = strings.Fields(strings.Join(values, " "))
		}
		l.addEach(values)
	}
}

func (w *world) quoted(l *fieldList, parts []syntax.WordPart) {
	if len(parts) == 0 {
		l.add("")
	}
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			l.add(quotedBackslash.ReplaceAllString(lit.Value, "$1"))
		} else {
			l.addEach(w.value(part))
		}
	}
}

func (w *world) hereDocument(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.Hdoc.Lit() // quoted, so nothing in it is expanded
	}
	var l fieldList
	w.quoted(&l, r.Hdoc.Parts)
	return strings.Join(w.finished(&l), " ")
}

// value returns what an expansion stands for.
func (w *world) value(part syntax.WordPart) []string {
	switch p := part.(type) {
	case *syntax.ParamExp:
		return w.parameter(p)
	case *syntax.CmdSubst:
		out := w.subshell(func() string { return w.statements(p.Stmts, "") })
		if out == referenceBytes {
			w.note(introspection, "reads the reference into a word")
		}
		return []string{strings.TrimRight(out, "\n")}
	case *syntax.ProcSubst:
		const pipe = "/proc/self/fd/63"
		out := w.subshell(func() string { return w.statements(p.Stmts, "") })
		w.put(pipe, file{text: out, reference: out == referenceBytes})
		return []string{pipe}
	}
	w.substitutions(part)
	return []string{unknown}
}

// substitutions interprets the commands inside something whose value is not followed.
func (w *world) substitutions(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool {
		w.spend(statementWork / 10)
		subst, ok := n.(*syntax.CmdSubst)
		if ok {
			w.value(subst)
		}
		return !ok && w.err == nil
	})
}

func (w *world) parameter(p *syntax.ParamExp) []string {
	if p.Param == nil {
		return []string{unknown}
	}
	values := w.vars[p.Param.Value]
	switch n, err := strconv.Atoi(p.Param.Value); {
	case p.Param.Value == "@" || p.Param.Value == "*":
		return w.args[min(1, len(w.args)):]
	case p.Param.Value == "PWD":
		values = []string{w.dir}
	case p.Param.Value == "BASH_SOURCE":
		values = w.args[:min(1, len(w.args))]
	case err == nil && n < len(w.args):
		values = w.args[n : n+1]
	}
	if p.Length || p.Excl || p.Slice != nil || p.Repl != nil {
		w.substitutions(p)
		return []string{unknown}
	}
	if p.Exp != nil {
		switch word := w.text(p.Exp.Word); p.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
			if len(values) == 0 {
				values = []string{word}
			}
		default:
			if word != "/*" || len(values) == 0 {
				return []string{unknown}
			}
			values = []string{path.Dir(values[0])}
		}
	}
	if index, ok := p.Index.(*syntax.Word); ok {
		if n, err := strconv.Atoi(w.text(index)); err == nil && n >= 0 && n < len(values) {
			return values[n : n+1]
		}
	}
	if len(values) == 0 {
		return []string{unknown}
	}
	return values
}

// unescape reads the escapes in a string of the shell, Python or JavaScript. It keeps
// those that it does not know.
func unescape(s string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found || after == "" {
			return b.String()
		}
		r, _, rest, err := strconv.UnquoteChar(`\`+after, 0)
		switch {
		case err == nil:
			b.WriteRune(r)
			s = rest
		case strings.ContainsRune("\"'`$", rune(after[0])):
			b.WriteByte(after[0])
			s = after[1:]
		default:
			b.WriteByte('\\')
			s = after
		}
	}
}
