package input

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// A Place is where a program takes a text: the value of --key, the first operand of a
// subcommand, or its data. What the explorer learns about languages, it learns by place.
type Place struct {
	Command string
	Role    Role
	// Name is the flag that has the value or names the file, or the number of the operand.
	// It is empty for the main data, which comes on stdin or in a file that an operand names.
	Name string
}

// String names the place for people.
func (p Place) String() string {
	switch {
	case p.Role == AsOperand:
		return strings.TrimSpace(p.Command + " OPERAND")
	case p.Role == AsData && p.Name == "":
		return strings.TrimSpace(p.Command + " DATA")
	case p.Role == AsData && p.Name[0] == '-':
		return strings.TrimSpace(p.Command + " " + p.Name + " FILE")
	}
	return strings.TrimSpace(p.Command + " " + p.Name)
}

// A Role is a kind of place.
type Role string

// The roles of a text.
const (
	AsData    Role = "data"
	AsOperand Role = "operand"
	AsValue   Role = "value"
)

// lastOperand is the highest number of an operand's place. Later operands are of one kind.
const lastOperand = 2

// A Text is one text of an input's last step, which can be changed.
type Text struct {
	Data
	Place Place
	in    *Input
	set   func(Data)
}

// Set replaces the text, and notes the change in the input's Edit. On the zero Text it does
// nothing.
func (t Text) Set(to Data) {
	if t.in != nil {
		t.in.Edit.Place, t.in.Edit.Change = t.Place, text.Change(t.Text, to.Text)
		t.set(to)
	}
}

// Write replaces the text by another of the same language.
func (t Text) Write(s string) { t.Set(Data{s, t.Lang}) }

// Texts returns the texts of the last step that have one of the roles, or all of them.
func (in *Input) Texts(roles ...Role) (texts []Text) {
	s := in.Last()
	command, operands := s.Command(), 0
	add := func(role Role, name string, d Data, set func(Data)) {
		if len(roles) == 0 || slices.Contains(roles, role) {
			texts = append(texts, Text{d, Place{command, role, name}, in, set})
		}
	}
	namedBy := map[string]string{}
	for i, a := range s.Args {
		switch {
		case a.Kind == Operand:
			add(AsOperand, strconv.Itoa(min(operands, lastOperand)), a.Data, func(d Data) { s.Args[i].Data = d })
			operands++
		case a.Kind == Path:
			namedBy[a.Text] = ""
		case a.Flag == nil || len(a.Values) == 0:
		case in.Holds(a.Value()):
			namedBy[a.Value()] = a.Flag.Name()
		default:
			add(AsValue, a.Flag.Name(), Data{a.Value(), a.Lang}, func(d Data) {
				s.Args[i].Values, s.Args[i].Lang = append(slices.Clone(a.Values[:len(a.Values)-1]), d.Text), d.Lang
			})
		}
	}
	if s.Stdin != nil {
		add(AsData, "", *s.Stdin, func(d Data) { s.Stdin = &d })
	}
	for i, f := range s.Files {
		name, named := namedBy[f.Name]
		if !named && strings.HasPrefix(f.Name, ".") {
			name = f.Name // a file of settings, which the program finds by itself
		}
		if f.Kind == "" && (named || name != "" || len(s.Files) <= 3) {
			add(AsData, name, f.Data, func(d Data) { s.Files[i].Data = d })
		}
	}
	return texts
}

// AllText returns the last step's arguments and the start of its data, in one string.
func (in *Input) AllText() string {
	all := strings.Join(in.Last().Words(), " ")
	for _, t := range in.Texts(AsData) {
		all += t.Text[:min(len(t.Text), MaxDataBytes)]
	}
	return all
}

// DataOf returns the place of a command's main data.
func DataOf(command string) Place { return Place{Command: command, Role: AsData} }

// At returns the first text at a place, or the zero Text.
func (in *Input) At(place Place) Text {
	for _, t := range in.Texts(place.Role) {
		if t.Place == place {
			return t
		}
	}
	return Text{}
}

// Sizes are the lengths past which programs often change their ways: a page, a pipe's buffer,
// and more than most will hold at once.
var Sizes = []int{PageBytes, PipeBytes, 1 << 20}

// The first two of [Sizes].
const (
	PageBytes = 4 << 10
	PipeBytes = 64 << 10
)

// Traits names what is unusual about a step's surroundings and files.
func (s *Step) Traits() (traits []string) {
	add := func(has bool, trait string) {
		if has && !slices.Contains(traits, trait) {
			traits = append(traits, trait)
		}
	}
	addSize := func(data string) {
		for _, size := range slices.Backward(Sizes) {
			if len(data) > size {
				add(true, "over "+strconv.Itoa(size)+" bytes, in one line: "+strconv.FormatBool(!strings.Contains(data[size/8:size], "\n")))
				return
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		add(true, "$"+name+"="+text.Shape(s.Env[name], 4))
	}
	add(s.Stdout != "", "stdout "+string(s.Stdout)+" "+strconv.Itoa(s.Take.Lines))
	add(s.Umask != "", "umask")
	add(s.Merge, "merged")
	add(s.Terminal != probe.Size{}, "terminal")
	if s.Stdin != nil {
		add(s.Seekable, "seekable")
		addSize(s.Stdin.Text)
	}
	for _, f := range s.Files {
		named := slices.ContainsFunc(s.Args, func(a Arg) bool { return a.Kind == Path && a.Text == f.Name })
		add(f.Kind != "" && named, "named "+string(f.Kind)+" "+strconv.FormatBool(f.Text == Dangling))
		add(strings.Contains(f.Name, "/"), "tree")
		add(named && (f.Mode != 0 || !f.Time.IsZero()), "attributes")
		add(named && !utf8.ValidString(f.Name), "name not in UTF-8")
		add(named && strings.ContainsAny(f.Name, " \n\\'*"), "odd name")
		addSize(f.Text)
	}
	add(len(s.Of(Path)) > 1, "several files")
	return traits
}

// Dangling is what a link that leads nowhere holds.
const Dangling = "gone"

// A Part is something that an input could be without.
type Part struct {
	Arg    *Arg   // if it is one of the last step's arguments
	Kind   string // the same for parts that play the same role in other inputs; empty for a rare one
	Remove func(*Input)
}

// Parts returns the parts of the input. Each stays valid for a clone of the input from
// which any of those before it have been removed.
func (in *Input) Parts() (parts []Part) {
	s := in.Last()
	add := func(has bool, remove func(*Step)) {
		if has {
			parts = append(parts, Part{Remove: func(in *Input) { remove(in.Last()) }})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		add(true, func(s *Step) { delete(s.Env, name) })
	}
	add(s.Stdout != "", func(s *Step) { s.Stdout, s.Take = "", probe.Amount{} })
	add(s.Umask != "", func(s *Step) { s.Umask = "" })
	add(s.Terminal != probe.Size{} && len(s.Keys) == 0, func(s *Step) { s.Terminal = probe.Size{} })
	add(s.Stdin != nil, func(s *Step) { s.Stdin, s.Seekable = nil, false })
	if s.Stdin != nil {
		parts[len(parts)-1].Kind = "stdin"
	}
	for i, a := range slices.Backward(s.Args) {
		add(a.Kind != Command, func(s *Step) { s.Args = slices.Delete(s.Args, i, i+1) })
		if a.Kind != Command {
			parts[len(parts)-1].Arg = &a
		}
		if a.Kind > Flag {
			parts[len(parts)-1].Kind = fmt.Sprint(a.Kind, len(s.Of(Operand)), len(s.Of(Path)), slices.Index(s.Of(a.Kind), i))
		}
	}
	for _, name := range (&Input{Steps: []Step{*s}}).Names() {
		add(true, func(s *Step) { s.Remove(name) })
		if slices.Contains(s.Words(), name) {
			parts[len(parts)-1].Kind = "named file"
		}
	}
	for i := len(in.Steps) - 2; i >= 0; i-- {
		parts = append(parts, Part{Remove: func(in *Input) { in.removeStep(i) }})
	}
	return parts
}

// removeStep removes an earlier step, and hands its files to the next.
func (in *Input) removeStep(i int) {
	next := &in.Steps[i+1]
	for _, f := range in.Steps[i].Files {
		if !slices.ContainsFunc(next.Files, func(own File) bool { return own.Name == f.Name }) {
			next.Put(f)
		}
	}
	in.Steps = slices.Delete(in.Steps, i, i+1)
}
