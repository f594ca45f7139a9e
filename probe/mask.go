package probe

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Masks maps each kind of mask to a regular expression for what it matches.
var Masks = map[string]string{
	"digits":   `[0-9]+`,
	"number":   `[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?`,
	"hex":      `[0-9a-f]+|[0-9A-F]+`,
	"alnum":    `[0-9A-Za-z]+`,
	"uuid":     `(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`,
	"time":     `[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?`,
	"duration": `(?:[0-9]+h)?(?:[0-9]+m)?[0-9]+(?:\.[0-9]+)?(?:ns|µs|us|ms|s)`,
	"weekday":  `(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tue|Wed|Thu|Fri|Sat|Sun`,
	"month": `January|February|March|April|June|July|August|September|October|November|December|` +
		`Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec`,
	"ampm":   `AM|PM|am|pm`,
	"spaces": ` *`,
	"any":    `[^\n]*`,
}

// AnyLines is the mask for any number of lines. A text has at most one, on a line
// of its own.
const AnyLines = "{{lines}}"

// maxStacked is the most masks that may follow each other with nothing between.
// More have no use, and match in very many ways.
const maxStacked = 8

func (t Text) checkMasks() error {
	if !strings.Contains(string(t), "{{") {
		return nil
	}
	stacked, gaps := 0, 0
	for _, p := range t.parts() {
		stacked++
		if p.mask == "" {
			stacked = 0
		}
		if stacked > maxStacked {
			return fmt.Errorf("more than %d masks in a row; use one, or {{any}}", maxStacked)
		}
		if p.mask == "lines" {
			gaps++
		}
	}
	if gaps > 1 || gaps == 1 && !strings.Contains("\n"+string(t)+"\n", "\n"+AnyLines+"\n") {
		return errors.New(AnyLines + " may stand once in a text, on a line of its own")
	}
	return nil
}

// patterns holds compiled expressions, as many lines share one.
var patterns struct {
	sync.Mutex
	byExpr map[string]*regexp.Regexp
}

// compile returns an expression that must match all of a widened text, or nil if
// it is too large.
func compile(expr string) *regexp.Regexp {
	const most = 1000
	patterns.Lock()
	re, known := patterns.byExpr[expr]
	patterns.Unlock()
	if known {
		return re
	}
	re, _ = regexp.Compile(`^(?:` + widen(expr) + `)$`)
	patterns.Lock()
	defer patterns.Unlock()
	if len(patterns.byExpr)%most == 0 {
		patterns.byExpr = map[string]*regexp.Regexp{}
	}
	patterns.byExpr[expr] = re
	return re
}

// widen makes each byte a rune, as package regexp cannot match invalid UTF-8.
func widen(s string) string {
	wide := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		wide = utf8.AppendRune(wide, rune(c))
	}
	return string(wide)
}

func narrow(wide string) string {
	var s []byte
	for _, r := range wide {
		s = append(s, byte(r))
	}
	return string(s)
}

// Fits reports whether the mask of the given kind matches all of s.
func Fits(kind, s string) bool { return compile(Masks[kind]).MatchString(widen(s)) }

// Match reports whether got, an observed Text, is one that t allows. It reads
// bound values from vars and, on a match, adds those that t binds.
func (t Text) Match(got Text, vars Vars) bool {
	if !strings.Contains(string(t), "{{") {
		return t == got
	}
	if t.Abridged() {
		return len(got) > leastAbridged && t == got.Abridge()
	}
	want, have := strings.Split(string(t), "\n"), strings.Split(string(got), "\n")
	if i := slices.Index(want, AnyLines); i >= 0 {
		tail := want[i+1:]
		if len(tail) == 1 && tail[0] == "" {
			tail = nil // the last of the lines need not end in a newline
		}
		if len(have) < i+max(len(tail), 1) {
			return false
		}
		want, have = slices.Concat(want[:i], tail), slices.Concat(have[:i], have[len(have)-len(tail):])
	}
	m := matcher{known: vars, bound: Vars{}}
	if !slices.EqualFunc(want, have, m.line) {
		return false
	}
	maps.Copy(vars, m.bound)
	return true
}

// A matcher matches one text, line by line.
type matcher struct{ known, bound Vars }

func (m matcher) value(name string) (string, bool) {
	if v, ok := m.bound[name]; ok {
		return v, true
	}
	v, ok := m.known[name]
	return v, ok
}

func (m matcher) line(want, got string) bool {
	if !strings.Contains(want, "{{") {
		return want == got
	}
	var expr strings.Builder
	var literal string
	var groups []part
	binders := map[string]string{} // the expression of each value that this line binds
	for _, p := range Text(want).parts() {
		group := binders[p.name]
		switch {
		case p.mask != "":
			group = Masks[p.mask]
			if p.length > 0 && strings.HasSuffix(group, "]+") {
				group = strings.ReplaceAll(group, "]+", "]{"+strconv.Itoa(p.length)+"}")
			}
			if p.bind != "" {
				binders[p.bind] = group
			}
		case group != "":
		case p.isVar():
			v, ok := m.value(p.name)
			if !ok {
				return false
			}
			literal += v
			continue
		default:
			literal += p.text
			continue
		}
		// The literal ends are compared directly, so that more lines share an expression.
		if len(groups) > 0 {
			expr.WriteString(regexp.QuoteMeta(literal))
		} else if rest, ok := strings.CutPrefix(got, literal); ok {
			got = rest
		} else {
			return false
		}
		expr.WriteString("(" + group + ")")
		literal, groups = "", append(groups, p)
	}
	got, ok := strings.CutSuffix(got, literal)
	re := compile(expr.String())
	if !ok || re == nil {
		return false
	}
	found := re.FindStringSubmatch(widen(got))
	return found != nil && m.bind(groups, found[1:])
}

// bind checks and notes what the groups of a line matched.
func (m matcher) bind(groups []part, values []string) bool {
	for i, p := range groups {
		v := narrow(values[i])
		if p.length > 0 && len(v) != p.length || p.isVar() && m.bound[p.name] != v {
			return false
		}
		if p.bind != "" {
			m.bound[p.bind] = v
		}
	}
	return true
}

// Bind adds to vars the values that the expected outcome binds in got.
func (o *Outcome) Bind(got *Outcome, vars Vars) {
	o.Stdout.Match(got.Stdout, vars)
	o.Stderr.Match(got.Stderr, vars)
	for i := range min(len(o.Screens), len(got.Screens)) {
		o.Screens[i].Match(got.Screens[i], vars)
	}
	for _, want := range o.Changes {
		if f, ok := FindFile(got.Changes, want.Path); ok {
			want.Data.Match(f.Data, vars)
		}
	}
}
