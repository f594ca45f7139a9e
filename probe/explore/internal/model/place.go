package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// A place is what is known of the texts that the program takes at an [input.Place].
type place struct {
	hasHint   bool
	suggested []*lang.Language // those with a syntax that the help hints at most strongly
	hints     map[*lang.Language]float64
	records   map[*lang.Language]*record
	// Of the texts in languages that nothing hints at.
	unhinted record

	texts, terms, lines text.Set // that were accepted
}

type record struct{ tried, accepted float64 }

func (m *Model) place(at input.Place) *place {
	if m.places[at] == nil {
		p := &place{hints: map[*lang.Language]float64{}, records: map[*lang.Language]*record{}}
		strongest := 0.0
		for _, l := range lang.All() {
			p.records[l] = &record{}
			if l.Is(string(at.Role)) || at.Name != "" && at.Role == input.AsData && l.Is(string(input.AsOperand)) {
				p.hints[l] = m.hint(at, l)
				if l.Endings != nil && !l.Is("plain") && p.hints[l] >= 2*mentioned {
					p.suggested, strongest = append(p.suggested, l), max(strongest, p.hints[l])
				}
				p.hasHint = p.hasHint || p.hints[l] >= mentioned+0.2 && !l.Is("plain")
			}
		}
		p.suggested = slices.DeleteFunc(p.suggested, func(l *lang.Language) bool { return p.hints[l] < strongest-mentioned/2 })
		// The help of jq names JSON as well, but that is the language of its data.
		if isScript := func(l *lang.Language) bool { return l.HasIdiom("call") }; at.Role == input.AsOperand && slices.ContainsFunc(p.suggested, isScript) {
			p.suggested = slices.DeleteFunc(p.suggested, func(l *lang.Language) bool { return !isScript(l) })
		}
		m.places[at] = p
	}
	return m.places[at]
}

// How strongly a language is hinted at for a place.
const (
	named     = 3.0 // by the name of the flag, of its value or of the program
	mentioned = 1.0 // in the help
	usual     = 0.5 // by nothing, but any program may take it
)

func (m *Model) hint(at input.Place, l *lang.Language) float64 {
	name, help := "", ""
	if f := m.Lookup(at.Command, at.Name); f != nil {
		name, help = f.Hint+" "+f.Name(), f.Help
	} else if at.Role == input.AsOperand {
		for _, form := range m.Command(at.Command).Synopses {
			for _, word := range form {
				name += " " + word.Text
			}
		}
	} else if lang.OfFile(at.Name) == l {
		return named
	}
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return r > 'z' || r < '0' || r > '9' && r < 'a' })
	}
	names, prose, strength := words(name), words(help), 0.0
	for i, word := range l.Hints {
		// The first hint is the language's own name, which counts wherever it stands.
		inProgram := word == m.Program || i == 0 && len(word) > 1 && (strings.HasPrefix(m.Program, word) || strings.HasSuffix(m.Program, word))
		switch {
		case slices.Contains(names, word), slices.Contains(names, word+"s"), inProgram && (at.Role != input.AsValue || l.Is(string(input.AsData))):
			return named
		case slices.Contains(prose, word), at.Role == input.AsData && m.mentions[word] > 0, at.Role == input.AsOperand && i == 0 && m.mentions[word] > 0:
			strength = max(strength, mentioned+float64(min(m.mentions[word], 9))/10)
			if word == l.Name && !l.Is("plain") && l.Endings != nil {
				strength++ // such a name is no word of everyday prose
				if at.Name == "" && m.summary.Has(word) {
					return named
				}
			}
		}
	}
	if l.Is("plain") {
		return max(strength, usual)
	}
	return strength
}

// Languages returns those that a place could take, the likeliest first.
func (m *Model) Languages(at input.Place) []*lang.Language {
	p := m.place(at)
	list := slices.DeleteFunc(slices.Clone(lang.All()), func(l *lang.Language) bool { _, ok := p.hints[l]; return !ok })
	rating := map[*lang.Language]float64{}
	for _, l := range list {
		if rating[l] = m.Fit(at, l); m.isOwn(at, l) {
			rating[l] += 2 * named // which puts it before any other
		}
	}
	slices.SortStableFunc(list, func(a, b *lang.Language) int { return cmp.Compare(rating[b], rating[a]) })
	return list
}

// Hinted reports whether the help suggests a language for a place.
func (m *Model) Hinted(at input.Place, l *lang.Language) bool { return m.place(at).hints[l] > usual }

// Record notes whether the program accepted a valid text of a language.
func (m *Model) Record(at input.Place, l *lang.Language, accepted bool) {
	p := m.place(at)
	for i, r := range []*record{p.records[l], &p.unhinted} {
		if i == 0 || !m.Hinted(at, l) && !l.Is("plain") {
			if r.tried++; accepted {
				r.accepted++
			}
		}
	}
}

// AcceptsAnything reports whether the program takes any text at a place, as cat does.
func (m *Model) AcceptsAnything(at input.Place) bool {
	const fewest, share = 3, 0.8
	s := m.place(at).unhinted
	return s.tried >= fewest && s.accepted >= share*s.tried
}

// Validates reports whether the program has been seen to refuse most texts at a place.
func (m *Model) Validates(at input.Place) bool {
	return m.place(at).unhinted.tried > 0 && !m.AcceptsAnything(at)
}

// Fit rates a language for a place. From [GoodFit] on, the program likely understands it.
func (m *Model) Fit(at input.Place, l *lang.Language) float64 {
	const unlikely = 0.01
	p := m.place(at)
	hint, r := p.hints[l], p.records[l]
	if r != nil && r.tried == 0 && m.Validates(at) {
		return hint/4 + unlikely
	} else if r == nil || r.tried == 0 || m.AcceptsAnything(at) {
		return hint + unlikely
	}
	rate := r.accepted / r.tried
	if hint >= 2*mentioned && rate > 0 {
		rate = (1 + rate) / 2 // the program may have only a part of it
	}
	return rate*rate*(1+hint) + unlikely*(hint+unlikely)
}

// GoodFit is the [Model.Fit] of a language of which most texts are accepted.
const GoodFit = 0.4

// Language returns a random language that fits a place.
func (m *Model) Language(at input.Place) *lang.Language {
	const ifIncidental = 0.02
	p, own := m.place(at), m.HasOwn(at)
	return text.Weighted(m.Rand, lang.All(), func(l *lang.Language) float64 {
		if _, ok := p.hints[l]; !ok {
			return 0
		} else if own && !m.isOwn(at, l) {
			return ifIncidental * m.Fit(at, l)
		}
		return m.Fit(at, l) * m.Fit(at, l)
	})
}

// HasOwn reports whether the program is made for a language with a syntax at a place.
// Other texts may be accepted there, but only as parts of it: 644 is an awk program too.
func (m *Model) HasOwn(at input.Place) bool {
	return slices.ContainsFunc(m.place(at).suggested, func(l *lang.Language) bool { return m.Fit(at, l) >= GoodFit })
}

func (m *Model) isOwn(at input.Place, l *lang.Language) bool {
	return slices.Contains(m.place(at).suggested, l) && m.Fit(at, l) >= GoodFit
}

// Incidental reports whether a language is only a part of the program's own at a place.
func (m *Model) Incidental(at input.Place, l *lang.Language) bool {
	return m.HasOwn(at) && !m.isOwn(at, l)
}

// RecordConstruct notes whether the program accepted a text that was made to use a construct.
// So the grammars come to fit the program's own dialect.
func (m *Model) RecordConstruct(name string, accepted bool) {
	if m.refusals[name]++; accepted {
		m.refusals[name] -= 3 // one acceptance outweighs refusals that had other causes
	}
}

// Refuses reports whether the program is known to refuse a construct.
func (m *Model) Refuses(name string) bool { return m.refusals[name] > 0 }

// LearnAccepted adds the parts of an input that worked.
func (m *Model) LearnAccepted(in *input.Input) {
	const longest = 80
	for _, t := range in.Texts() {
		if len(t.Text) > input.MaxDataBytes/4 || text.IsBinary(t.Text) {
			continue
		}
		p := m.place(t.Place)
		p.texts.Add(t.Text)
		p.lines.Add(text.Lines(t.Text)...)
		for _, term := range text.Terms(t.Text) {
			if term.To-term.From <= longest {
				p.terms.Add(term.In(t.Text))
			}
		}
		if t.Place.Role == input.AsOperand {
			m.Accepted.Add(identifier.FindAllString(t.Text, -1)...)
		}
	}
}

// Line returns a line that was accepted at a place, or "".
func (m *Model) Line(at input.Place) string { return text.Pick(m.Rand, m.place(at).lines.List) }

// HasHint reports whether the help suggests any language with a syntax for a place. A
// formatter or a highlighter refuses nothing, and yet parses what it gets.
func (m *Model) HasHint(at input.Place) bool { return m.place(at).hasHint }

// IsScript reports whether a text is in a language that has functions, or in none that is known.
func (m *Model) IsScript(t input.Text) bool {
	if l := lang.Named(t.Lang); l != nil {
		return l.HasIdiom("call")
	}
	return t.Place.Role == input.AsOperand
}
