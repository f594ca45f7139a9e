package explore

import (
	"slices"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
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
	forms := t.model.Languages(at)[0].Idioms("call")
	for range perJob {
		form, word := t.nextPhrase(forms)
		in := t.baseFor(at)
		if word == "" || in == nil {
			return
		}
		phrase := t.model.Phrase(form, word)
		in.At(at).Set(input.Data{Text: t.model.FillPlainly(phrase, t.model.Languages(at)[0]), Lang: t.model.Languages(at)[0].Name})
		in.Edit.Change = ""
		r := t.try(in, nil)
		if t.replies[r.Wording]++; r.Wording != "" && t.replies[r.Wording] > t.replies[t.refusal] || t.refusal == "" {
			t.refusal = r.Wording
		}
		if r.Ended && (r.Wording != t.refusal || r.Worked) && t.replies[t.refusal] > perJob {
			t.model.Phrases.Add(phrase)
		}
	}
}

func (x *explorer) nextPhrase(forms []string) (form, word string) {
	for i, words := range []*text.Set{&x.model.Offered, &x.model.Coded, &x.model.Prose} {
		for j, form := range forms {
			if key := [2]int{i, j}; x.next[key] < len(words.List) && (words != &x.model.Prose || j == 0) {
				x.next[key]++
				return form, words.List[x.next[key]-1]
			}
		}
	}
	return "", ""
}
