package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/message"
)

// wordSweep is how far the words have been tried as functions. A program with a query language
// has functions that share their code, so no guide could tell which of them were called.
type wordSweep struct {
	next    map[[2]int]int // by list and form: the next word
	replies map[string]int // how often a phrase got each wording
	refusal string         // the commonest of those, taken to mean an unknown word
}

// tryWords tries the next few words in the forms by which the script's language calls a
// function: the likeliest words and the simplest forms first.
func (t *task) tryWords() {
	const perJob = 8
	e := text.Pick(t.model.Rand, t.corpus.Working)
	if e == nil {
		return
	}
	i := slices.IndexFunc(e.Texts(), func(given input.Text) bool { return t.model.Validates(given.Place) && t.model.IsScript(given) })
	if i < 0 {
		return
	}
	at := e.Texts()[i].Place
	languages := t.model.Languages(at)
	l := languages[0]
	if i := slices.IndexFunc(languages, func(l *lang.Language) bool { return l.HasIdiom("call") }); i >= 0 && t.model.Fit(at, languages[i]) >= model.GoodFit {
		l = languages[i]
	}
	forms := l.Idioms("call")
	for range perJob {
		form, word := t.nextPhrase(forms)
		in := t.baseFor(at)
		if word == "" || in == nil {
			return
		}
		phrase := t.model.Phrase(form, word)
		in.At(at).Set(input.Data{Text: t.model.FillFrom(phrase, l, "plain-term"), Lang: l.Name})
		in.Edit.Change = ""
		r := t.try(in, nil)
		reply := lead(r.Wording, leadWords) // as the rest may repeat the word
		if t.replies[reply]++; reply != "" && t.replies[reply] > t.replies[t.refusal] || t.refusal == "" {
			t.refusal = reply
		}
		isName := functionName.MatchString(word) && !message.IsSyntaxError(r.Wording)
		if r.Ended && (r.Worked || reply != t.refusal && isName) && t.replies[t.refusal] > perJob {
			t.model.Phrases.Add(phrase)
		}
	}
}

var functionName = regexp.MustCompile(`^[@$]?[a-zA-Z_][\w.]*$`)

// nextPhrase returns the next word and form to try, or two empty strings. A piece of code from
// the docs, and a word of their prose, is tried only as it is.
func (x *explorer) nextPhrase(forms []string) (form, word string) {
	lists := []*text.Set{&x.model.Offered, &x.model.Coded, &x.model.Prose}
	for j, form := range slices.Concat(forms, forms[:1]) {
		for i, words := range lists {
			for key := [2]int{i, j}; x.next[key] < len(words.List) && (words == &x.model.Prose) == (j == len(forms)); {
				word := words.List[x.next[key]]
				if x.next[key]++; (j == 0 || functionName.MatchString(word) && (j == len(forms) || word == strings.ToLower(word))) && x.first("phrase", form, word) {
					return form, word
				}
			}
		}
	}
	return "", ""
}
