package operator

import (
	"path"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// dataOperators change what data a call gets, and how.
var dataOperators = []Operator{
	{"other-data", Mutation, otherData},
	{"borrow-data", Mutation, borrowData},
	{"own-output", OutputFormat, ownOutput},
	{"move-data", Mutation, moveData},
	{"add-file", Mutation, addFile},
	{"vary-pair", Mutation, varyPair},
	{"add-folder", Mutation, addFolder},
	{"add-settings", Mutation, addSettings},
	{"break-file", ErrorPath, breakFile},
}

// Give replaces a call's main data, and its file's name with it. A call that has none gets it
// on stdin.
func Give(in *input.Input, sample model.Sample) {
	s := in.Last()
	t := in.At(dataPlace(in))
	if t.Place.Role == "" {
		s.Stdin = &sample.Data
		return
	}
	t.Set(sample.Data)
	in.Edit.Change = ""
	if name := namedFile(in, 0); s.Stdin == nil && name != "" && sample.Name != "" && !in.Holds(sample.Name) {
		s.Rename(name, sample.Name)
	}
}

// namedFile returns the nth plain file that an operand names, counting round, or "".
func namedFile(in *input.Input, n int) string {
	s := in.Last()
	var names []string
	for _, i := range s.Of(input.Path) {
		if slices.ContainsFunc(s.Files, func(f input.File) bool { return f.Name == s.Args[i].Text && f.Kind == "" }) {
			names = append(names, s.Args[i].Text)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return names[n%len(names)]
}

func otherData(e Env, in *input.Input) { Give(in, e.Data(dataPlace(in))) }

// borrowData runs the call on the data of another that worked.
func borrowData(e Env, in *input.Input) {
	if other := e.Other(); other != nil {
		if t := other.At(dataPlace(other)); t.Place.Role != "" {
			Give(in, model.Sample{Name: namedFile(other, 0), Data: t.Data})
		}
	}
}

// ownOutput gives the program what it wrote earlier, which it can often read with some flag.
func ownOutput(e Env, in *input.Input) {
	if len(e.Written) > 0 {
		if Give(in, pick(e, e.Written...)); e.Chance(2) {
			addFlag(e, in)
		}
	}
}

// moveData moves data between stdin, a file, "-" and a file with another ending.
func moveData(e Env, in *input.Input) {
	s, name := in.Last(), namedFile(in, e.Rand.Int())
	switch {
	case name == "" && s.Stdin != nil && e.Chance(4):
		s.Args = append(s.Args, input.NewArg(input.Path, "-"))
		in.Edit.Equivalent = true
	case name == "" && s.Stdin != nil:
		s.AddFile(e.LanguageOf(in.At(dataPlace(in))).FileName("a"), *s.Stdin)
		s.Stdin, s.Seekable, in.Edit.Equivalent = nil, false, true
	case name == "":
	case e.Chance(2):
		s.Stdin = &s.Files[slices.IndexFunc(s.Files, func(f input.File) bool { return f.Name == name })].Data
		s.Stdin = new(*s.Stdin)
		s.Remove(name)
		if s.Rename(name, "-"); e.Chance(2) {
			s.Args = slices.DeleteFunc(s.Args, func(a input.Arg) bool { return a.Kind == input.Path && a.Text == "-" })
		}
	default:
		ending := pick(e, path.Ext(e.Data(dataPlace(in)).Name), "."+e.Word(), "")
		if f := e.Flag(s.Command()); f != nil && len(f.Values) > 0 {
			ending = "." + pick(e, f.Values...)
		}
		s.Rename(name, "a"+ending)
	}
}

// addFile names one more file: a new one, one like the first, or one that is there.
func addFile(e Env, in *input.Input) {
	s, sample := in.Last(), e.Data(dataPlace(in))
	if first := namedFile(in, 0); first != "" && e.Chance(2) {
		sample = model.Sample{Name: first, Data: in.At(dataPlace(in)).Data}
	}
	switch {
	case len(in.Names()) > 0 && e.Chance(4):
		s.Args = append(s.Args, input.NewArg(input.Path, pick(e, in.Names()...)))
	case in.Holds(sample.Name):
		s.AddFile(model.Second(sample))
	default:
		s.AddFile(sample.Name, sample.Data)
	}
}

// addFolder names a folder: a full one in place of a file, or an empty one at the end.
func addFolder(e Env, in *input.Input) {
	s, name := in.Last(), namedFile(in, 0)
	switch {
	case e.Chance(3):
		s.Put(input.File{Name: "t", Kind: probe.Folder})
		s.Args = append(slices.DeleteFunc(s.Args, func(a input.Arg) bool { return a.Text == model.Output }), input.NewArg(input.Path, "t"))
	case name != "":
		s.Remove(name)
		s.Rename(name, e.AddTree(in))
	default:
		s.Args = append(s.Args, input.NewArg(input.Path, e.AddTree(in)+pick(e, "", "", "/")))
	}
}

// addSettings adds a file of a name that the docs mention, such as ".toolrc".
func addSettings(e Env, in *input.Input) {
	name := pick(e, e.Settings.List...)
	if name == "" {
		return
	}
	data := e.Data(input.Place{Command: in.Last().Command(), Role: input.AsData, Name: name}).Data
	for _, shown := range e.Shown {
		if shown.Name == name && !e.Chance(3) {
			data = shown.Data
		}
	}
	if in.Last().Put(input.File{Name: name, Data: data}); e.Chance(3) {
		in.Last().SetEnv("HOME", ".")
	}
}

// breakFile makes a named file missing, a folder, or one that may not be read.
func breakFile(e Env, in *input.Input) {
	if name := namedFile(in, e.Rand.Int()); name != "" {
		if in.Last().Remove(name); !e.Chance(3) {
			in.Last().Put(pick(e, input.File{Name: name, Kind: probe.Folder}, input.File{Name: name, Mode: 0o200}))
		}
	}
}

// varyPair makes a call's second input a copy of its first, with a few changes. A program that
// compares or merges two files does most of its work where they nearly agree.
func varyPair(e Env, in *input.Input) {
	pair := slices.DeleteFunc(in.Texts(input.AsData), func(t input.Text) bool { return t.Place.Name != "" || len(t.Text) > input.MaxDataBytes })
	if len(pair) < 2 {
		return
	}
	from := e.Rand.IntN(2)
	changed := pair[from]
	if e.Chance(2) {
		changed.Data = e.Data(changed.Place).Data
		pair[from].Set(changed.Data)
	}
	for range 1 + e.Rand.IntN(3) {
		changed.Text = pick(e, replaceTerm, replaceTerm, swapItems, swapItems, dropItem, repeatItem, keepLines)(e, changed)
	}
	pair[1-from].Set(changed.Data)
}

// items returns the terms of a text that stand in a list, before a comma or a line's end.
func items(s string) []text.Span {
	return slices.DeleteFunc(text.Terms(s), func(t text.Span) bool {
		return t.To == len(s) || !strings.Contains(",\n", s[t.To:t.To+1]) || strings.HasSuffix(strings.TrimRight(s[:t.From], " "), ":")
	})
}

func swapItems(e Env, t input.Text) string {
	a, b := pick(e, items(t.Text)...), pick(e, items(t.Text)...)
	if a.To > b.From {
		return t.Text
	}
	return a.Replace(b.Replace(t.Text, a.In(t.Text)), b.In(t.Text))
}

func dropItem(e Env, t input.Text) string {
	item := pick(e, items(t.Text)...)
	item.To += min(item.To, 1) // with its comma, unless there is no item
	return item.Replace(t.Text, "")
}

func repeatItem(e Env, t input.Text) string {
	item := pick(e, items(t.Text)...)
	item.To += min(item.To, 1)
	return item.Replace(t.Text, item.In(t.Text)+item.In(t.Text))
}
