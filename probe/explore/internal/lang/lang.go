// Package lang holds the formats, languages and types of value that programs commonly take.
// Each is a small grammar in a file of the folder languages, so to add one takes no code.
//
// A file is a txtar archive. Each line before its first section that has three "|" declares
// a language:
//
//	toml | data | .toml | toml cargo
//
// That is the rule to start from, the roles that it can have (data, operand, value, and
// plain for what any program may take), the endings of its files, and the words by which
// a help text hints at it.
//
// Each section is a rule. Its alternatives stand on lines of their own, or are separated by
// " ¦ "; after "-- name (words) --" each word is one. The first must be the plainest, and
// must not lead back to its rule. The section "name!" has alternatives that are nearly valid,
// and "name sample" one rich text, as it stands. In an alternative:
//
//	«rule»                       a rule of this file, of common.txtar, or a language
//	«rule?» «rule*» «rule+»      up to one, up to a few, or from one to a few of it
//	«1-12»                       a number in that range
//	«nl» «tab» «sp» «cr» «x7f»   those bytes; «» is nothing
//	«fresh»                      a name that the text has not had yet
//	«arg»                        the end of one argument, in an operand of several
//
// Some rules tell the operators about a language's idioms, and common.txtar has them for the
// languages that do not. In these, «X» stands for a term, and «W» for a word:
//
//	term, plain-term   a value, and one that most functions take
//	wrap               a term inside another
//	call               a whole text that uses a word as a function
//	gap                what may stand between two tokens
//	guard, last        a line of a script whose failure does not end that, and the line after all
//	library            a file that a text loads by the name [Library]
//	varied             data with a value of each type
package lang

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/tools/txtar"
)

//go:embed languages/*.txtar
var sources embed.FS

// A Language is a grammar with a rule to start from.
type Language struct {
	Name    string
	Roles   []string
	Endings []string
	Hints   []string
	Sample  string // a rich text, or "" if it has none

	start *rule
	rules map[string]*rule // of its file
}

// Is reports whether the language can have a role.
func (l *Language) Is(role string) bool { return slices.Contains(l.Roles, role) }

// FileName returns a name with the language's usual ending.
func (l *Language) FileName(stem string) string {
	if len(l.Endings) == 0 {
		return stem + ".txt"
	}
	return stem + l.Endings[0]
}

type rule struct {
	valid, broken []*Construct
}

// A Construct is one alternative of a rule.
type Construct struct {
	Name   string // such as "toml.value.3"
	Rule   string // the name of its rule
	Form   string // as its file has it, with <name> for a rule
	Broken bool   // it is nearly valid
	rule   *rule
	pieces []piece
}

// A piece is literal text, a rule, or a number from a range.
type piece struct {
	text     string
	rule     *rule
	repeat   byte // '?', '*', '+' or zero
	from, to int
	fresh    bool
}

// The marks that «X» and «W» leave in a text, for an operator to fill.
const (
	TermMark = "\ue000"
	WordMark = "\ue001"
)

// Library is the name by which a text loads another file. That then holds the idiom "library".
const Library = "lib1"

// Common names the language whose file has the rules that all share.
const Common = "common"

// All returns every language, in a fixed order.
var All = sync.OnceValue(func() []*Language {
	all, err := load(sources)
	if err != nil {
		panic(err) // the files are embedded, and a test reads them
	}
	return append(all, binaryFormats()...)
})

// Named returns the language with the given name, or nil.
func Named(name string) *Language {
	if i := slices.IndexFunc(All(), func(l *Language) bool { return l.Name == name }); i >= 0 {
		return All()[i]
	}
	return nil
}

// OfFile returns the language that a file's name suggests, or nil.
func OfFile(name string) *Language {
	ending := strings.ToLower(path.Ext(name))
	if i := slices.IndexFunc(All(), func(l *Language) bool { return slices.Contains(l.Endings, ending) }); i >= 0 {
		return All()[i]
	}
	return nil
}

// A loader reads all files before it resolves any name, as they refer to each other.
type loader struct {
	all     []*Language
	shared  map[string]*rule
	resolve []func() error
}

func load(dir fs.FS) ([]*Language, error) {
	names, err := fs.Glob(dir, "languages/*.txtar")
	l := &loader{shared: map[string]*rule{}}
	for i := 0; i < len(names) && err == nil; i++ {
		var data []byte
		if data, err = fs.ReadFile(dir, names[i]); err == nil {
			l.file(strings.TrimSuffix(path.Base(names[i]), ".txtar"), txtar.Parse(data))
		}
	}
	for i := 0; i < len(l.resolve) && err == nil; i++ {
		err = l.resolve[i]()
	}
	return l.all, err
}

func (l *loader) file(file string, archive *txtar.Archive) {
	rules, samples := map[string]*rule{}, map[string]string{}
	for _, section := range archive.Files {
		if name, ok := strings.CutSuffix(section.Name, " sample"); ok {
			samples[name] = string(section.Data)
			continue
		}
		title, words := strings.CutSuffix(section.Name, " (words)")
		name, broken := strings.CutSuffix(title, "!")
		if rules[name] == nil {
			rules[name] = &rule{}
		}
		r, alternatives := rules[name], strings.Fields(string(section.Data))
		if !words {
			alternatives = strings.FieldsFunc(strings.ReplaceAll(string(section.Data), " ¦ ", "\n"), func(r rune) bool { return r == '\n' })
		}
		for _, alternative := range alternatives {
			c := &Construct{Name: fmt.Sprint(file, ".", name, ".", len(r.valid)+len(r.broken)), Rule: name, Form: formOf(alternative), Broken: broken, rule: r}
			if broken {
				r.broken = append(r.broken, c)
			} else {
				r.valid = append(r.valid, c)
			}
			l.resolve = append(l.resolve, func() error { return l.parse(c, alternative, rules) })
		}
		if file == Common {
			l.shared[name] = r
		}
	}
	for line := range strings.Lines(string(archive.Comment)) {
		if fields := strings.Split(line, "|"); len(fields) == 4 {
			name := strings.TrimSpace(fields[0])
			l.all = append(l.all, &Language{name, strings.Fields(fields[1]), strings.Fields(fields[2]), strings.Fields(fields[3]), samples[name], rules[name], rules})
			l.shared[name] = rules[name]
		}
	}
}

var (
	reference = regexp.MustCompile(`«([^«»]*?)([?*+]?)»`)
	numbers   = regexp.MustCompile(`^([0-9]+)-([0-9]+)$`)
	literals  = map[string]string{"": "", "nl": "\n", "tab": "\t", "sp": " ", "cr": "\r", "arg": "\x00", "X": TermMark, "W": WordMark}
)

func (l *loader) parse(c *Construct, alternative string, rules map[string]*rule) error {
	at := 0
	for _, m := range reference.FindAllStringSubmatchIndex(alternative, -1) {
		name, p := alternative[m[2]:m[3]], piece{}
		literal, isLiteral := literals[name]
		code, notByte := strconv.ParseUint(strings.TrimPrefix(name, "x"), 16, 8)
		switch bounds := numbers.FindStringSubmatch(name); {
		case isLiteral:
			p.text = literal
		case name == "fresh":
			p.fresh = true
		case bounds != nil:
			p.from, _ = strconv.Atoi(bounds[1])
			p.to, _ = strconv.Atoi(bounds[2])
		case notByte == nil && name[0] == 'x':
			p.text = string([]byte{byte(code)})
		case rules[name] != nil:
			p.rule = rules[name]
		case l.shared[name] != nil:
			p.rule = l.shared[name]
		default:
			return fmt.Errorf("%s: there is no rule %q", c.Name, name)
		}
		if m[5] > m[4] {
			p.repeat = alternative[m[4]]
		}
		c.pieces, at = append(c.pieces, piece{text: alternative[at:m[0]]}, p), m[1]
	}
	c.pieces = append(c.pieces, piece{text: alternative[at:]})
	return nil
}

// formOf returns an alternative as people read it, with names for the bytes that do not show.
func formOf(alternative string) string {
	shown := map[string]string{"": "", "nl": "<LF>", "tab": "<TAB>", "cr": "<CR>", "sp": "<SP>", "arg": " ", "fresh": "<new name>"}
	return reference.ReplaceAllStringFunc(alternative, func(ref string) string {
		m := reference.FindStringSubmatch(ref)
		if text, ok := shown[m[1]]; ok {
			return text
		} else if _, err := strconv.ParseUint(m[1][1:], 16, 8); err == nil && m[1][0] == 'x' {
			return "<0" + m[1] + ">"
		}
		return "<" + m[1] + ">" + m[2]
	})
}
