package probe

import (
	"regexp"
	"strings"
	"sync"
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

// maskPatterns are compiled on first use, as most workers never match a mask.
var maskPatterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	patterns := map[string]*regexp.Regexp{}
	for kind, expr := range Masks {
		patterns[kind] = regexp.MustCompile(`^(?:` + expr + `)`)
		patterns[kind].Longest()
	}
	return patterns
})

// Fits reports whether the mask of the given kind matches all of s.
func Fits(kind, s string) bool {
	loc := maskPatterns()[kind].FindStringIndex(s)
	return loc != nil && loc[1] == len(s)
}

// Match reports whether got, an observed Text, is one that t allows. It reads
// bound values from vars and, on a match, adds those that t binds.
func (t Text) Match(got Text, vars Vars) bool {
	if !strings.Contains(string(t), "{{") {
		return t == got
	}
	m := matcher{parts: t.parts(), got: string(got), vars: vars, failed: map[[2]int]bool{}}
	return m.match(0, 0)
}

type matcher struct {
	parts  []part
	got    string
	vars   Vars
	failed map[[2]int]bool // keeps adjacent masks from taking exponential time
}

func (m *matcher) match(i, at int) bool {
	for ; i < len(m.parts) && m.parts[i].mask == ""; i++ {
		want := m.parts[i].text
		if m.parts[i].isVar() {
			var bound bool
			want, bound = m.vars[m.parts[i].name]
			if !bound {
				return false
			}
		}
		if !strings.HasPrefix(m.got[at:], want) {
			return false
		}
		at += len(want)
	}
	if i == len(m.parts) {
		return at == len(m.got)
	}
	p, rest := m.parts[i], m.got[at:]
	loc := maskPatterns()[p.mask].FindStringIndex(rest)
	if loc == nil || m.failed[[2]int{i, at}] {
		return false
	}
	for n := loc[1]; n >= 0; n-- {
		if p.length != 0 && n != p.length || !m.canFollow(i+1, at+n) || n < loc[1] && !Fits(p.mask, rest[:n]) {
			continue
		}
		if p.bind != "" {
			m.vars[p.bind] = rest[:n]
		}
		if m.match(i+1, at+n) {
			return true
		}
		delete(m.vars, p.bind)
	}
	m.failed[[2]int{i, at}] = true
	return false
}

// canFollow is a cheap test that part i may start at the given offset.
func (m *matcher) canFollow(i, at int) bool {
	if i == len(m.parts) {
		return at == len(m.got)
	}
	p := m.parts[i]
	return p.mask != "" || p.isVar() || strings.HasPrefix(m.got[at:], p.text)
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
