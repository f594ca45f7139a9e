package model

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/usage"
)

// Chance is true once in n times.
func (m *Model) Chance(n int) bool { return m.Rand.IntN(n) == 0 }

// Common returns a text of a rule that all languages share, such as "edge-number".
func (m *Model) Common(rule string) string { return (*lang.Language)(nil).Idiom(m.Rand, rule, 3) }

// Rich returns a text that shows much of a language.
func (m *Model) Rich(l *lang.Language) input.Data {
	const size = 12
	if l.Sample != "" {
		return input.Data{Text: l.Sample, Lang: l.Name}
	}
	data, _ := m.Generate(l, lang.Request{Size: size})
	return data
}

// Generate returns a text of a language, without the constructs that the program refuses,
// and the constructs that it has.
func (m *Model) Generate(l *lang.Language, req lang.Request) (input.Data, []string) {
	req.Avoid = m.Refuses
	made := l.Generate(m.Rand, req)
	return input.Data{Text: made.Text, Lang: l.Name}, made.Constructs
}

// Size returns a random size for a generated text: mostly small, at times large.
func (m *Model) Size() int { return 1 + m.Rand.IntN(4<<m.Rand.IntN(5)) }

// Data returns a file that a place may take.
func (m *Model) Data(at input.Place) Sample {
	switch {
	case len(m.Samples) > 0 && m.Chance(2):
		return text.Pick(m.Rand, m.Samples)
	case len(m.Shown) > 0 && m.Chance(6):
		return text.Pick(m.Rand, m.Shown)
	}
	l := m.Language(at)
	data := m.Rich(l)
	if m.Chance(2) {
		data, _ = m.Generate(l, lang.Request{Size: 8 + m.Size()})
	}
	return Sample{l.FileName("a"), data}
}

// Value returns a text for an operand or a flag.
func (m *Model) Value(at input.Place) input.Data {
	if f := m.Lookup(at.Command, at.Name); f != nil && len(f.Values) > 0 {
		// Where no language fits, the listed values are all that there is.
		if !m.Chance(4) && m.Fit(at, m.Language(at)) < GoodFit || m.Chance(3) {
			return input.Data{Text: text.Pick(m.Rand, f.Values)}
		}
	}
	if known := m.place(at).texts.List; len(known) > 0 && m.Chance(3) {
		return input.Data{Text: text.Pick(m.Rand, known)}
	}
	data, _ := m.Generate(m.Language(at), lang.Request{Size: 1 + m.Size()/2})
	return Trimmed(data)
}

// Trimmed returns data without its last newline, as an argument has it.
func Trimmed(d input.Data) input.Data {
	d.Text = strings.TrimSuffix(d.Text, "\n")
	return d
}

// Word returns a word that may mean something to the program.
func (m *Model) Word() string {
	lists := [][]string{m.Accepted.List, m.Accepted.List, m.Offered.List, m.Coded.List, m.Coded.List, m.Prose.List}
	if lists = slices.DeleteFunc(lists, func(list []string) bool { return len(list) == 0 }); len(lists) == 0 {
		return "a"
	}
	return text.Pick(m.Rand, text.Pick(m.Rand, lists))
}

// Term returns a value or an expression that may stand inside a text.
func (m *Model) Term(t input.Text) string {
	if known := m.place(t.Place).terms.List; len(known) > 0 && m.Chance(3) {
		return text.Pick(m.Rand, known)
	}
	return m.LanguageOf(t).Idiom(m.Rand, "term", 1+m.Rand.IntN(4))
}

// LanguageOf returns a text's language, or else one that fits its place.
func (m *Model) LanguageOf(t input.Text) *lang.Language {
	if l := lang.Named(t.Lang); l != nil || t.Place.Role == "" {
		return l
	}
	return m.Language(t.Place)
}

// Fill replaces the marks of an idiom by terms for a text, and by the given word.
func (m *Model) Fill(idiom string, t input.Text, word string) string {
	for range strings.Count(idiom, lang.TermMark) {
		idiom = strings.Replace(idiom, lang.TermMark, m.Term(t), 1)
	}
	return strings.ReplaceAll(idiom, lang.WordMark, word)
}

var (
	namesOutput   = regexp.MustCompile(`(^|[^a-z])(out|dest|target)`)
	namesFolder   = regexp.MustCompile(`dir|folder`)
	describesFile = regexp.MustCompile(`(?i)^(\w+ )?file\b`)
	namesFile     = regexp.MustCompile(`file|input|path|source|script|archive|^src|^in\d?$`)
)

// Output is the name of a file that does not exist, for the program to write.
const Output = "out"

// TakesFile reports whether the help says that a flag's value is a file or a folder.
func TakesFile(f *usage.Flag) bool {
	about := f.Hint
	if len(about) < 2 || about == "string" || about == "value" {
		about += f.Name()
		if describesFile.MatchString(f.Help) {
			about += " file"
		}
	}
	return f.Arity > 0 && (namesFile.MatchString(about) || namesFolder.MatchString(about))
}

// AddFlag puts a flag into the input, with the given values or fitting ones, and returns it.
func (m *Model) AddFlag(in *input.Input, f *usage.Flag, values ...string) *input.Arg {
	s := in.Last()
	a := input.NewFlag(f, values...)
	if len(values) == 0 && (f.Arity > 0 || len(f.Values) > 0 && !m.Chance(3)) {
		data := m.valueOrFile(in, f)
		a = input.NewFlag(f, append(slices.Repeat([]string{"a"}, max(f.Arity-1, 0)), data.Text)...) // a name comes before a value
		a.Lang = data.Lang
	}
	if len(values) == 0 && !a.Joined && m.Chance(2) {
		a.Text = text.Pick(m.Rand, f.Names) // a program may treat each name apart
	}
	if command := m.Command(s.Command()); !slices.Contains(command.Flags, f) && len(command.Flags) > 0 {
		s.Args = slices.Insert(s.Args, 0, a) // it is the program's own, not the subcommand's
		return &s.Args[0]
	}
	at := s.AddFlag(a)
	return &s.Args[at]
}

func (m *Model) valueOrFile(in *input.Input, f *usage.Flag) input.Data {
	at := input.Place{Command: in.Last().Command(), Role: input.AsValue, Name: f.Name()}
	switch about := f.Hint + " " + f.Name(); {
	case !TakesFile(f) && !m.Chance(30), m.Chance(10):
		return m.Value(at)
	case namesFolder.MatchString(about):
		return input.Data{Text: m.AddTree(in)}
	case namesOutput.MatchString(about+" "+strings.ToLower(f.Help[:min(len(f.Help), len("output"))])) && !m.Chance(4), m.Chance(4):
		return input.Data{Text: Output}
	case len(in.Names()) > 0 && m.Chance(4):
		return input.Data{Text: text.Pick(m.Rand, in.Names())}
	}
	at.Role = input.AsData
	sample := m.Data(at)
	name := "f" + strings.TrimPrefix(sample.Name, "a")
	in.Last().Put(input.File{Name: name, Data: sample.Data})
	return input.Data{Text: name}
}

// Tree is the name of the folder that [Model.AddTree] makes.
const Tree = "d"

// AddTree gives the input a folder with files of many kinds, and returns its name.
func (m *Model) AddTree(in *input.Input) string {
	s := in.Last()
	sample := m.Data(input.DataOf(s.Command()))
	data := func(text string) input.Data { return input.Data{Text: text} }
	s.Put(input.File{Name: "d/" + sample.Name, Data: sample.Data})
	for _, f := range []input.File{
		{Name: "d/b.txt", Data: data("b\n"), Mode: 0o666, Time: time.Date(2011, 3, 4, 5, 6, 7, 0, time.UTC)},
		{Name: "d/sub/" + sample.Name, Data: sample.Data},
		{Name: "d/sub/deep/c.txt", Data: data("c\n")},
		{Name: "d/.hidden", Data: data("h\n"), Mode: 0o600},
		{Name: "d/empty", Kind: probe.Folder, Mode: 0o777},
		{Name: "d/link", Kind: probe.Link, Data: data("sub")},
		{Name: "d/broken", Kind: probe.Link, Data: data(input.Dangling)},
		{Name: "d/hard", Kind: probe.HardLink, Data: data("d/" + sample.Name)},
		{Name: "d/run", Data: data("#!/bin/sh\necho  a\n"), Mode: 0o755},
		{Name: "d/.gitignore", Data: data("*.txt\n!a*\nsub/\n")},
		{Name: "d/A b é.txt"},
		{Name: "d/10", Data: data("1\n")},
	} {
		if !m.Chance(3) {
			s.Put(f)
		}
	}
	return Tree
}

// Follow fills in a synopsis: with the sample for each file, and a fitting text for the rest.
func (m *Model) Follow(c *Command, form []usage.Word, sample Sample) *input.Input {
	in := input.Call(c.Name)
	s := in.Last()
	for _, word := range form {
		switch {
		case !word.Operand && slices.Contains(strings.Fields(c.Name), word.Text):
		case !word.Operand && m.Lookup(c.Name, word.Text) != nil:
			s.Args = append(s.Args, input.Arg{Kind: input.Flag, Data: input.Data{Text: word.Text}, Flag: m.Lookup(c.Name, word.Text)})
		case !word.Operand:
			s.Args = append(s.Args, input.NewArg(input.Operand, word.Text))
		case namesOutput.MatchString(word.Text):
			s.Args = append(s.Args, input.NewArg(input.Path, Output))
		case namesFolder.MatchString(word.Text):
			s.Args = append(s.Args, input.NewArg(input.Path, m.AddTree(in)))
		case namesFile.MatchString(word.Text) && len(s.Files) > 0:
			s.AddFile(Second(sample))
		case namesFile.MatchString(word.Text):
			s.AddFile(sample.Name, sample.Data)
		case !word.Optional || m.Chance(2):
			m.AddOperand(in)
		}
	}
	if len(s.Files) == 0 {
		s.Stdin = &sample.Data
	}
	return in
}

// AddOperand adds a fitting operand, before any paths.
func (m *Model) AddOperand(in *input.Input) {
	s := in.Last()
	at := append(s.Of(input.Path), len(s.Args))[0]
	s.Args = slices.Insert(s.Args, at, input.NewArg(input.Operand, "1"))
	texts := (&input.Input{Steps: []input.Step{{Args: s.Args[:at+1]}}}).Texts(input.AsOperand)
	s.Args[at].Data = m.Value(texts[len(texts)-1].Place)
}

// Second returns a second file, which shares most of its text with the sample.
func Second(sample Sample) (name string, data input.Data) {
	lines := text.Lines(sample.Text)
	if len(lines) > 2 {
		lines = slices.Delete(lines, len(lines)/2, len(lines)/2+1)
	} else {
		lines = []string{strings.NewReplacer("1,2", "2,1", "hello", "other", "true", "3").Replace(sample.Text)}
	}
	return "b" + strings.TrimPrefix(sample.Name, "a"), input.Data{Text: strings.Join(lines, ""), Lang: sample.Lang}
}

// Varied returns data with values of every type, which shows the most of a function.
func (m *Model) Varied(l *lang.Language) input.Data {
	if l.HasIdiom("varied") {
		return input.Data{Text: l.Idiom(m.Rand, "varied", 1), Lang: l.Name}
	}
	return m.Rich(l)
}

// Phrase puts a word into an idiom for a call, and leaves the marks for its terms.
func (m *Model) Phrase(idiom, word string) string {
	return strings.ReplaceAll(idiom, lang.WordMark, word)
}

// FillFrom replaces the marks of a phrase by short texts of one of a language's idioms.
func (m *Model) FillFrom(phrase string, l *lang.Language, idiom string) string {
	for range strings.Count(phrase, lang.TermMark) {
		phrase = strings.Replace(phrase, lang.TermMark, l.Generate(m.Rand, lang.Request{Size: 1, Idiom: idiom, Avoid: m.Refuses}).Text, 1)
	}
	return phrase
}

// Many returns scripts as one, in which each runs even if another fails.
func (m *Model) Many(l *lang.Language, scripts []string) (all string) {
	for _, script := range scripts {
		if script = strings.TrimSuffix(script, "\n"); strings.Contains(script, "# ") {
			script += "\n" // which ends a comment
		}
		all += strings.Replace(l.Idiom(m.Rand, "guard", 1), lang.TermMark, script, 1)
	}
	return all + l.Idiom(m.Rand, "last", 1)
}
