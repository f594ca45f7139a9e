package operator

import (
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// textOperators change one text, by its grammar or by its tokens.
var textOperators = []Operator{
	{"generate", Mutation, generate},
	{"generate-many", Mutation, generateMany},
	{"generate-nearly-valid", ErrorPath, generateNearlyValid},
	{"edge-number", Boundary, edit(edgeNumber)},
	{"edge-text", Boundary, edit(edgeText)},
	{"truncate", ErrorPath, edit(truncate)},
	{"drop-token", ErrorPath, edit(dropToken)},
	{"replace-term", Mutation, edit(replaceTerm)},
	{"replace-word", Mutation, edit(replaceWord)},
	{"replace-mark", Mutation, edit(replaceMark)},
	{"insert-token", Mutation, edit(insertToken)},
	{"wrap-term", Mutation, edit(wrapTerm)},
	{"repeat-part", Mutation, edit(repeatPart)},
	{"call-word", Mutation, edit(callWord)},
	{"keep-lines", Mutation, edit(keepLines, input.AsData)},
	{"splice-lines", Mutation, edit(spliceLines, input.AsData)},
	{"change-layout", Mutation, edit(changeLayout)},
	{"reshape-data", Boundary, edit(reshapeData, input.AsData)},
}

// Rewrite replaces a text by one that a grammar gives, and notes what that uses.
func Rewrite(m *model.Model, in *input.Input, t input.Text, l *lang.Language, req lang.Request) {
	data, constructs := m.Generate(l, req)
	if t.Place.Role != input.AsData {
		data = model.Trimmed(data)
	}
	t.Set(data)
	if strings.Contains(data.Text, lang.Library) && l.HasIdiom("library") {
		in.Last().Put(input.File{Name: l.FileName(lang.Library), Data: input.Data{Text: l.Idiom(m.Rand, "library", req.Size), Lang: l.Name}})
		in.Last().Put(input.File{Name: lang.Library + ".json", Data: input.Data{Text: "[1]\n", Lang: "json"}})
	}
	in.Edit.Change, in.Edit.Constructs = "", constructs
	if req.Focus != nil {
		in.Edit.Focus = req.Focus.Name
	}
}

// generate writes a text anew, in its language.
func generate(e Env, in *input.Input) {
	if t := pick(e, in.Texts()...); t.Place.Role != "" {
		Rewrite(e.Model, in, t, e.LanguageOf(t), lang.Request{Size: e.Size()})
	}
}

// generateMany writes a script anew, as many short ones. A run costs about the same either way.
func generateMany(e Env, in *input.Input) {
	const most, mostBytes, size = 12, 700, 7
	t := pick(e, slices.DeleteFunc(in.Texts(), func(t input.Text) bool { return !e.Validates(t.Place) || !e.LanguageOf(t).HasIdiom("call") })...)
	if t.Place.Role == "" {
		return
	}
	l, constructs := e.LanguageOf(t), e.LanguageOf(t).Constructs()
	var scripts []string
	for bytes := 0; len(scripts) < most && bytes < mostBytes; bytes += len(scripts[len(scripts)-1]) {
		req := lang.Request{Size: 2 + e.Rand.IntN(size)}
		if c := pick(e, constructs...); !c.Broken && !e.Refuses(c.Name) && e.Chance(2) {
			req.Focus = c
		}
		script, _ := e.Generate(l, req)
		if len(e.Phrases.List) > 0 && e.Chance(3) {
			script.Text = e.FillFrom(pick(e, e.Phrases.List...), l, pick(e, "term", "plain-term"))
		}
		scripts = append(scripts, script.Text)
	}
	t.Write(e.Many(l, scripts))
	if data := dataPlace(in); t.Place.Role != input.AsData && in.At(data).Text != "" {
		Give(in, model.Sample{Data: e.Varied(e.Languages(data)[0])})
	}
	in.Edit = input.Edit{Place: t.Place, Many: true}
}

// generateNearlyValid writes a text anew, with one fault.
func generateNearlyValid(e Env, in *input.Input) {
	if t := editable(e, in); t.Place.Role != "" {
		l := e.LanguageOf(t)
		if broken := slices.DeleteFunc(l.Constructs(), func(c *lang.Construct) bool { return !c.Broken }); len(broken) > 0 {
			Rewrite(e.Model, in, t, l, lang.Request{Size: e.Rand.IntN(6), Focus: pick(e, broken...)})
		}
	}
}

// replace puts something in place of a random one of the spans, if there is any.
func replace(e Env, t input.Text, spans []text.Span, with string) string {
	if len(spans) == 0 {
		return t.Text
	}
	return pick(e, spans...).Replace(t.Text, with)
}

func edgeNumber(e Env, t input.Text) string {
	return replace(e, t, text.Only(t.Text, text.Number), e.Common("edge-number"))
}

// edgeText puts an unusual character inside a word or a string.
func edgeText(e Env, t input.Text) string {
	at := min(pick(e, text.Only(t.Text, text.String, text.Word, text.Space)...).From+1, len(t.Text))
	return text.Span{From: at, To: at}.Replace(t.Text, e.Common("edge-text"))
}

// truncate cuts a text short, within a token at times.
func truncate(e Env, t input.Text) string {
	token := pick(e, text.Scan(t.Text)...)
	if e.Chance(3) {
		token.To = token.From + e.Rand.IntN(token.To-token.From+1)
	}
	return t.Text[:token.To]
}

func dropToken(e Env, t input.Text) string { return replace(e, t, text.Scan(t.Text), "") }

func replaceTerm(e Env, t input.Text) string { return replace(e, t, text.Terms(t.Text), e.Term(t)) }

func replaceWord(e Env, t input.Text) string {
	return replace(e, t, text.Only(t.Text, text.Word), e.Word())
}

func replaceMark(e Env, t input.Text) string {
	return replace(e, t, text.Only(t.Text, text.Mark, text.Bracket), pick(e, e.Marks.List...))
}

func insertToken(e Env, t input.Text) string {
	at, mark := pick(e, append(text.Scan(t.Text), text.Span{})...).To, pick(e, e.Marks.List...)
	return text.Span{From: at, To: at}.Replace(t.Text, pick(e, mark, mark, " "+mark+" ", mark+e.Term(t), " "+e.Word()+" ", e.Term(t)))
}

// wrapTerm makes a term a part of a larger one, in the language's own way.
func wrapTerm(e Env, t input.Text) string {
	term := pick(e, text.Terms(t.Text)...)
	if e.Chance(2) && t.Place.Role != input.AsData {
		term = text.Span{To: len(t.Text)}
	}
	idiom := strings.Replace(e.LanguageOf(t).Idiom(e.Rand, "wrap", 2), lang.TermMark, term.In(t.Text), 1)
	return term.Replace(t.Text, e.Fill(idiom, t, e.Word()))
}

// repeatPart says a line or a token twice, the second time with another value at times. That
// is how keys come to conflict.
func repeatPart(e Env, t input.Text) string {
	lines := text.Lines(t.Text)
	if len(lines) == 0 || !strings.HasSuffix(t.Text, "\n") || e.Chance(3) {
		part := pick(e, append(text.Terms(t.Text), text.Scan(t.Text)...)...)
		return part.Replace(t.Text, part.In(t.Text)+pick(e, "", ",", " ")+part.In(t.Text))
	}
	again := t
	if again.Text = pick(e, lines...); e.Chance(2) {
		again.Text = replaceTerm(e, again)
	}
	return strings.Join(slices.Insert(lines, e.Rand.IntN(len(lines)+1), again.Text), "")
}

// callWord uses a word as a function: mostly one that the program is known to have.
func callWord(e Env, t input.Text) string {
	l := e.LanguageOf(t)
	if len(e.Phrases.List) > 0 && l.HasIdiom("call") && !e.Chance(4) {
		return e.Fill(pick(e, e.Phrases.List...), t, "")
	}
	return replace(e, t, text.Terms(t.Text), e.Fill(l.Idiom(e.Rand, "call", 2), t, e.Word()))
}

// keepLines keeps or drops a few lines in a row.
func keepLines(e Env, t input.Text) string {
	all := text.Lines(t.Text)
	if len(all) < 2 {
		return t.Text
	}
	from := e.Rand.IntN(len(all))
	to := min(len(all), from+1+e.Rand.IntN(1+e.Rand.IntN(8)))
	if e.Chance(3) {
		return strings.Join(slices.Delete(all, from, to), "")
	}
	return strings.Join(all[from:to], "")
}

// spliceLines adds lines of other inputs that worked.
func spliceLines(e Env, t input.Text) string {
	all := text.Lines(t.Text)
	for range 1 + e.Rand.IntN(3) {
		all = slices.Insert(all, e.Rand.IntN(len(all)+1), e.Line(t.Place))
	}
	return strings.Join(all, "")
}

// changeLayout changes what lies between the tokens, which is all that a formatter is about.
func changeLayout(e Env, t input.Text) string {
	changed := t.Text
	for range 1 + e.Rand.IntN(3) {
		at := pick(e, text.Only(changed, text.Space, text.Bracket, text.Mark)...)
		if at.Class != text.Space && at.In(changed) != ";" {
			at.From = at.To
		}
		changed = at.Replace(changed, e.LanguageOf(t).Idiom(e.Rand, "gap", 2))
	}
	return changed
}

// reshapeData changes a text as editors and other systems do.
func reshapeData(e Env, t input.Text) string {
	s := t.Text
	return pick(e, "", "\n", strings.TrimSuffix(s, "\n"), strings.TrimSuffix(s, "\n"), strings.ReplaceAll(s, "\n", "\r\n"), "\ufeff"+s, s+s, "\n\n"+s+"\n\n",
		strings.ReplaceAll(s, " ", "\n"), strings.ReplaceAll(s, "\n", "\x00"), strings.ReplaceAll(s, " ", "\t"), strings.ToUpper(s))
}
