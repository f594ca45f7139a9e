package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// A rule is the forms that were tried for one part of a language.
type rule struct {
	probe.Subject
	forms map[string]*call // a call that worked if there is one, or else one that failed
}

// rules collects what the probes' subjects say, by place and language.
func (e *Evidence) rules() map[probe.Subject][]*rule {
	byName, languages := map[probe.Subject]*rule{}, map[probe.Subject][]*rule{}
	for _, c := range e.calls {
		subject, ok := c.of.Subject()
		if !ok || c.index < len(c.of.Steps)-1 {
			continue
		}
		form := subject.Form
		subject.Form = ""
		r := byName[subject]
		if r == nil {
			language := probe.Subject{Place: subject.Place, Language: subject.Language}
			r = &rule{subject, map[string]*call{}}
			byName[subject], languages[language] = r, append(languages[language], r)
		}
		if old := r.forms[form]; old == nil || !old.ok() && c.ok() {
			r.forms[form] = c
		}
	}
	return languages
}

// grammar lists the forms of input that worked and that failed, in about room bytes.
func (w *writer) grammar(room int) {
	languages := w.rules()
	keys := slices.SortedFunc(maps.Keys(languages), func(a, b probe.Subject) int {
		return cmp.Or(len(languages[b])-len(languages[a]), strings.Compare(a.String(), b.String()))
	})
	for i, key := range keys {
		if w.Len() > room {
			break
		} else if i == 0 {
			w.printf("\nThe lists below give forms of input that were tried, each in a small call. `<name>` stands for a part that another line gives, ")
			w.printf("or for a plain one. A form under \"fails\" was in no such call that worked.\n")
		}
		w.printf("\n### %s, tried as %s\n\n", code(key.Place), key.Language)
		slices.SortFunc(languages[key], func(a, b *rule) int { return strings.Compare(a.Rule, b.Rule) })
		for _, r := range languages[key] {
			if w.Len() < room {
				w.printf("- %s.%s%s\n", code("<"+r.Rule+">"), r.list(" Works:", true), r.list(" Fails:", false))
			}
		}
	}
}

// list returns the forms that worked or those that failed, and cites one of their calls.
func (r *rule) list(title string, worked bool) string {
	var last *call
	for _, form := range slices.Sorted(maps.Keys(r.forms)) {
		if c := r.forms[form]; c.ok() == worked {
			title, last = title+" "+code(form), c
		}
	}
	if last == nil {
		return ""
	}
	return title + " " + cite(last) + "."
}
