package model

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/usage"
)

var (
	identifier = regexp.MustCompile(`[@$]?[A-Za-z_]\w{1,30}`)
	letters    = regexp.MustCompile(`[a-z][a-z0-9]+`)
	listedWord = regexp.MustCompile(`(?m)^[ \t]+([A-Za-z][\w-]*)(?:, ([\w-]+))?(?:[ \t]{2,}|\t|$)`)
	flagLine   = regexp.MustCompile(`(?m)^\s+-`)
	address    = regexp.MustCompile(`\w+://\S+`)
	settings   = regexp.MustCompile(`(?:^|[\s"'/` + "`" + `*_])(\.[a-z][\w-]*(?:rc|config|ignore|\.toml|\.ya?ml|\.json|\.conf)|[a-z][\w-]*\.(?:conf|cfg))\b`)
	literal    = regexp.MustCompile(`(?m)//.*$|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|` + "`[^`]*`")
	envCall    = regexp.MustCompile(`(?i)(?:getenv|lookupenv|env::var(?:_os)?)\("(\w+)"`)
)

// LearnHelp adds what a command's help says, and returns the examples in it.
func (m *Model) LearnHelp(c *Command, help string, page usage.Page) []*input.Input {
	c.Help, c.Synopses = help, page.Synopses
	m.LearnPage(c, page)
	m.learnProse(help)
	for _, word := range letters.FindAllString(strings.ToLower(address.ReplaceAllString(help, "")), -1) {
		m.mentions[word]++
	}
	if at := flagLine.FindStringIndex(help); at != nil && c.Name == "" {
		m.summary.Add(letters.FindAllString(strings.ToLower(address.ReplaceAllString(help[:at[0]], "")), -1)...)
	}
	for _, listed := range listedWord.FindAllStringSubmatch(help, -1) {
		m.helpWords.Add(slices.DeleteFunc(listed[1:], func(s string) bool { return s == "" })...)
	}
	return m.learnBlocks([]usage.Block{{Language: "text", Text: help}})
}

// Guesses returns words of the help that may be values of a flag.
func (m *Model) Guesses(f *usage.Flag) []string {
	const mostListed = 50
	var words text.Set
	words.Add(identifier.FindAllString(f.Help, -1)...)
	words.Add(m.helpWords.List[:min(len(m.helpWords.List), mostListed)]...)
	return slices.DeleteFunc(words.List, func(word string) bool { return slices.Contains(f.Values, word) })
}

// LearnDocs adds what the docs say, and returns their examples.
func (m *Model) LearnDocs(docs []usage.Doc) (examples []*input.Input) {
	const mainDocs = 3 // later ones also mention the flags of other programs
	for i, doc := range docs {
		if page := usage.Parse(doc.Plain()); i < mainDocs || strings.Contains(doc.Name, m.Program+".") {
			page.Flags = slices.DeleteFunc(page.Flags, func(f *usage.Flag) bool { return f.Help == "" && m.Commands[0].Help != "" })
			m.LearnPage(m.Commands[0], page)
		}
		m.learnProse(doc.Text)
		examples = append(examples, m.learnBlocks(doc.Blocks())...)
	}
	return examples
}

func (m *Model) learnProse(prose string) {
	m.Prose.Add(identifier.FindAllString(prose, -1)...)
	for _, name := range settings.FindAllStringSubmatch(prose, -1) {
		m.Settings.Add(name[1])
	}
}

// learnBlocks adds the code in a doc, and returns its examples.
func (m *Model) learnBlocks(blocks []usage.Block) (inputs []*input.Input) {
	const longestSpan = 200
	examples, data := usage.Examples(blocks, m.Program)
	for _, b := range data {
		switch {
		case b.Inline && !strings.HasPrefix(b.Text, "-") && len(b.Text) < longestSpan:
			m.Coded.Add(identifier.FindAllString(b.Text, -1)...)
			m.Offered.Add(b.Text)
		case !b.Inline && len(b.Text) < input.MaxDataBytes && b.Language != "text":
			name := "a." + b.Language
			if named := settings.FindStringSubmatch(b.Before); named != nil {
				name = named[1]
			}
			m.Shown = append(m.Shown, NewSample(name, b.Text))
		}
	}
	for _, example := range examples {
		inputs = append(inputs, m.inputOf(example))
	}
	return inputs
}

// Advice returns the calls that a message tells its reader to make.
func (m *Model) Advice(message string) (inputs []*input.Input) {
	for line := range strings.Lines(message) {
		// Advice stands on a line of its own, or in quotes.
		for _, part := range append(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("'`\"", r) }), line) {
			part = strings.TrimSpace(part)
			isCall := strings.HasPrefix(part, m.Program+" ") && !strings.ContainsAny(part, "<[")
			isHelp := strings.Contains(part, "help") || strings.Contains(part, "usage")
			isQuoted := strings.Count(line, m.Program+" ") == 1 && !strings.HasPrefix(strings.TrimSpace(line), m.Program)
			if isCall && !isHelp && (part == strings.TrimSpace(line) || isQuoted) {
				examples, _ := usage.Examples([]usage.Block{{Text: part}}, m.Program)
				for _, example := range examples {
					inputs = append(inputs, m.inputOf(example))
				}
			}
		}
	}
	return inputs
}

// NewSample returns a sample in the language that its name suggests.
func NewSample(name, data string) Sample {
	s := Sample{name, input.Data{Text: data}}
	if l := lang.OfFile(name); l != nil {
		s.Lang = l.Name
	}
	return s
}

func (m *Model) inputOf(example usage.Example) *input.Input {
	in := input.New()
	s := in.Last()
	s.Env = maps.Clone(example.Env)
	content := func(name string) (input.Data, bool) {
		if data, ok := example.Files[path.Clean(name)]; ok {
			return NewSample(name, data).Data, true
		}
		return m.SampleFor(name)
	}
	if example.StdinFile != "" {
		data, _ := content(example.StdinFile)
		s.Stdin = &data
	} else if example.Stdin != nil {
		s.Stdin = &input.Data{Text: *example.Stdin}
	}
	for _, arg := range example.Args {
		for _, name := range strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(`"'=() `, r) }) {
			if data, ok := content(name); ok && probe.CheckPath("work/"+path.Clean(name)) == nil && !path.IsAbs(name) && path.Ext(name) != name {
				s.Put(input.File{Name: path.Clean(name), Data: data})
			}
		}
	}
	in.SetWords(example.Args, m)
	return in
}

// SampleFor returns data in the format that a file's name suggests, if it suggests any.
func (m *Model) SampleFor(name string) (input.Data, bool) {
	for _, s := range m.Samples {
		if path.Ext(s.Name) == path.Ext(name) && path.Ext(name) != "" {
			return s.Data, true
		}
	}
	if l := lang.OfFile(name); l != nil {
		return m.Rich(l), true
	}
	return input.Data{}, false
}

// LearnSource adds the string literals of a source file, up to any tests in it.
func (m *Model) LearnSource(src string) {
	const longestWord, longestMark = 60, 4
	src, _, _ = strings.Cut(src, "#[cfg(test)]")
	for _, call := range envCall.FindAllStringSubmatch(src, -1) {
		m.LearnPage(m.Commands[0], usage.Page{Env: call[1:]})
	}
	for _, quoted := range literal.FindAllString(src, -1) {
		word, err := strconv.Unquote(quoted)
		switch isPath := strings.Count(word, "/") > 1 && len(word) > longestMark; {
		case err != nil || word == "" || len(word) > longestWord || strings.ContainsAny(word, " \x00") || isPath:
		case strings.HasPrefix(word, "--") && len(word) > 3 && text.IsLetter(word[2]):
			m.LearnPage(m.Commands[0], usage.Parse(word))
		case identifier.FindString(word) == word:
			m.Coded.Add(word)
		case len(word) <= longestMark:
			m.Marks.Add(word)
		default:
			m.learnProse(word)
			m.Prose.Add(word)
		}
	}
}

// LearnReply adds the values and names that the program offers in an answer.
func (m *Model) LearnReply(in *input.Input, got *probe.Outcome) {
	const longestComplaint, shortestList, mostWords = 1500, 20, 2000
	stdout, stderr, given := string(got.Stdout), string(got.Stderr), in.AllText()
	if first, _, _ := strings.Cut(message.WithoutUsage(stderr), "\n\n"); len(first) < longestComplaint {
		choices := slices.DeleteFunc(usage.Choices(first), func(choice string) bool {
			return strings.HasPrefix(choice, "-") || strings.Contains(given, choice) && len(choice) > 2
		})
		for _, a := range in.Last().Args {
			if a.Flag != nil && a.Flag.Arity+len(a.Flag.Values) > 0 && len(a.Values) > 0 && len(choices) > 1 && len(in.Last().Of(input.Flag)) == 1 {
				AddValues(a.Flag, choices...)
			}
		}
		m.Coded.Add(choices...)
	}
	// A long list of names that were not in the input is a list of what it knows.
	if len(stdout) > 4*shortestList && !strings.Contains(stdout, " the ") && !strings.Contains(stdout, "{{") && !text.IsBinary(stdout) && len(given) < len(stdout)/2 {
		var words text.Set
		words.Add(identifier.FindAllString(stdout, mostWords)...)
		list := slices.DeleteFunc(words.List, func(word string) bool {
			return strings.Contains(given, word) || strings.ContainsAny(word[:len(word)-1], "0123456789")
		})
		if len(list) >= shortestList && strings.Count(stdout, " ") < 4*len(list) {
			m.Offered.Add(list...)
		}
	}
}
