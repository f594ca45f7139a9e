package operator

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// surroundingOperators change what lies around a call. Each is a kind of difference that real
// ports have had.
var surroundingOperators = []Operator{
	{"set-variable", Surroundings, setVariable},
	{"set-named-variables", Surroundings, func(e Env, in *input.Input) { SetNamedVariables(e.Model, in) }},
	{"set-locale", Surroundings, setLocale},
	{"set-time-zone", Surroundings, setTimeZone},
	{"posixly-correct", Surroundings, posixlyCorrect},
	{"set-umask", Surroundings, setUmask},
	{"full-disk", ErrorPath, func(_ Env, in *input.Input) { in.Last().Stdout = probe.Full }},
	{"close-pipe", Surroundings, closePipe},
	{"seekable-stdin", Surroundings, seekableStdin},
	{"merge-streams", Surroundings, mergeStreams},
	{"use-terminal", Surroundings, useTerminal},
	{"link-file", Surroundings, linkFile},
	{"set-attributes", Surroundings, setAttributes},
	{"odd-name", Surroundings, oddName},
	{"enlarge", Boundary, enlarge},
}

func setVariable(e Env, in *input.Input) {
	in.Last().SetEnv(pick(e, e.Variables.List...), pick(e, e.Common("setting"), e.Common("setting"), e.Word()))
}

var variable = regexp.MustCompile(`\$\{?[#!]?([A-Za-z]\w{0,30})`)

// SetNamedVariables gives values, some of them empty, to the variables that the texts name
// after a dollar sign.
func SetNamedVariables(m *model.Model, in *input.Input) {
	const most = 3
	for _, match := range variable.FindAllStringSubmatch(in.AllText(), most) {
		if !model.IsRuntimeVariable(match[1]) {
			in.Last().SetEnv(match[1], text.Pick(m.Rand, []string{"hello", "hello", "a/b.c B", ""}))
		}
	}
}

// setLocale asks for UTF-8, with some text on which that matters. A call is otherwise made
// in the C locale. No other locale is on every machine.
func setLocale(e Env, in *input.Input) {
	in.Last().SetEnv(pick(e, "LC_ALL", "LC_ALL", "LANG"), "C.UTF-8")
	if t := editable(e, in); !strings.Contains(t.Text, "é") && e.Chance(2) {
		t.Write(pick(e, text.Only(t.Text, text.Word)...).Replace(t.Text, "é世"))
	}
}

// setTimeZone uses zones that need no database: one behind UTC with summer time, and one
// ahead of it by a part of an hour.
func setTimeZone(e Env, in *input.Input) {
	in.Last().SetEnv("TZ", pick(e, "EST5EDT,M3.2.0,M11.1.0", "IST-5:30"))
}

// posixlyCorrect sets the variable after which GNU programs take no flag behind an operand.
func posixlyCorrect(e Env, in *input.Input) {
	s := in.Last()
	s.SetEnv("POSIXLY_CORRECT", "1")
	if i := knownFlag(e, s); i >= 0 && !e.Chance(3) {
		moved := s.Args[i]
		s.Args = append(slices.Delete(s.Args, i, i+1), moved)
	}
}

func setUmask(e Env, in *input.Input) {
	if s := in.Last(); len(s.Made) > 0 {
		s.Umask = pick(e, "027", "077", "000")
	}
}

// closePipe has the reader of stdout leave at once, or after one line of a large output.
func closePipe(e Env, in *input.Input) {
	s := in.Last()
	if s.Stdout = probe.Closed; e.Chance(3) {
		s.Take = probe.Amount{Lines: 1}
		grow(e, in, input.Sizes[len(input.Sizes)-1], false)
	}
}

func seekableStdin(_ Env, in *input.Input) {
	if s := in.Last(); s.Stdin != nil {
		s.Seekable, in.Edit.Equivalent = true, true
	}
}

func mergeStreams(_ Env, in *input.Input) { in.Last().Merge = true }

func useTerminal(e Env, in *input.Input) {
	s := in.Last()
	if s.Terminal = pick(e, probe.Size{Cols: 80, Rows: 24}, probe.Size{Cols: 30, Rows: 10}); s.Stdin == nil && len(s.Of(input.Path)) == 0 {
		s.Stdin = &input.Data{} // or it would wait for someone to type
	}
}

// linkFile names a link in place of a file, or names a file by two hard links.
func linkFile(e Env, in *input.Input) {
	s, name := in.Last(), namedFile(in, e.Rand.Int())
	if name == "" || in.Holds("l") {
		return
	}
	link := input.File{Name: "l", Kind: pick(e, probe.Link, probe.Link, probe.HardLink), Data: input.Data{Text: name}}
	at := slices.IndexFunc(s.Args, func(a input.Arg) bool { return a.Kind == input.Path && a.Text == name })
	if link.Kind == probe.HardLink {
		s.Args = slices.Insert(s.Args, at+1, input.NewArg(input.Path, link.Name))
		if last := &s.Args[len(s.Args)-1]; last.Kind == input.Path && !in.Holds(last.Text) && last.Text != link.Name && last.Text != "-" {
			s.Put(input.File{Name: last.Text, Kind: probe.Folder}) // several files go into a folder
		}
	} else if s.Args[at].Text = link.Name; e.Chance(2) {
		link.Text = input.Dangling
	}
	s.Put(link)
	in.Edit.Equivalent = true
}

// setAttributes gives a file another time and mode.
func setAttributes(e Env, in *input.Input) {
	s, name := in.Last(), namedFile(in, e.Rand.Int())
	if i := slices.IndexFunc(s.Files, func(f input.File) bool { return f.Name == name }); i >= 0 {
		s.Files[i].Time = pick(e, time.Date(2011, 3, 4, 5, 6, 7, 0, time.UTC), time.Date(1971, 12, 31, 23, 59, 59, 0, time.UTC), time.Date(2040, 7, 1, 0, 0, 0, 0, time.UTC))
		s.Files[i].Mode = pick(e, 0o644, 0o777, 0o444, 0o600, 0o755|fs.ModeSetuid)
	}
}

func oddName(e Env, in *input.Input) {
	if name := namedFile(in, e.Rand.Int()); name != "" {
		in.Last().Rename(name, e.Common("odd-name")+name)
		in.Edit.Equivalent = true
	}
}

// enlarge takes the data past one of the sizes at which buffers end. The smaller ones come
// more often, as they cost less.
func enlarge(e Env, in *input.Input) {
	grow(e, in, input.Sizes[pick(e, 0, 0, 1, 1, 1, 2)], e.Chance(3))
}

// grow makes the main data longer than size, in a way that has a recipe: by repeating it, or
// one letter of it, or as a count.
func grow(e Env, in *input.Input, size int, oneLine bool) {
	const longestUnit = 1000
	t := in.At(dataPlace(in))
	size += size/8 + e.Rand.IntN(100)
	switch letter := pick(e, text.Only(t.Text[:min(len(t.Text), longestUnit)], text.Word, text.Number, text.String)...); {
	case t.Text == "" || len(t.Text) > longestUnit:
	case oneLine && letter.To > 0:
		at := (letter.From + letter.To) / 2
		t.Write(t.Text[:at] + strings.Repeat(t.Text[at:at+1], size) + t.Text[at:])
	case !e.Validates(t.Place) && e.Chance(2):
		t.Write(probe.Count(size / 4))
	default:
		t.Write(strings.Repeat(t.Text, size/len(t.Text)+1))
	}
	in.Edit.Change = ""
}
