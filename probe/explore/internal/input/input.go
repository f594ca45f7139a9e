// Package input is the explorer's own form of a probe: steps of typed arguments, with their
// files and surroundings, in raw bytes. An argument keeps its role from the moment that it is
// made, so no operator has to guess what a word means.
package input

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/usage"
)

// An Input is one or more calls in one folder. The last is the one under study; those before
// it make the state that it works on.
type Input struct {
	Steps []Step
	Edit  Edit // how it differs from the input that it was cloned from
}

// An Edit is what the maker of an input knows about it, and the input itself does not show.
type Edit struct {
	Place      Place         // of the text that was changed, if any
	Change     string        // the shape of that change
	Constructs []string      // the rules of a grammar that the text uses
	Focus      string        // the construct or the boundary that it is there to test
	Tested     bool          // the focus is one that a job tests on purpose, so an error for it counts
	Subject    probe.Subject // the same for people, if the text is little else
	Compare    bool          // its run is to list what the program compares
	Many       bool          // the text is many short ones, and checks more as it is than shrunk
	// Equivalent says that it should do the same as before, in another way.
	Equivalent bool
}

// A Step is one call.
type Step struct {
	Args  []Arg
	Stdin *Data // nil for none
	Files []File
	Env   map[string]string

	Seekable bool         // stdin is a file, not a pipe
	Stdout   probe.Device // empty for a pipe that is read to its end
	Take     probe.Amount // what the reader of a closed stdout takes first
	Merge    bool
	Umask    string
	Terminal probe.Size
	Keys     []probe.Key

	Made []string // the files that it was seen to make, once a step follows it
}

// Data is a text, and the language that it is written in if that is known.
type Data struct{ Text, Lang string }

// A File is given to a step.
type File struct {
	Name string     // its path in the working folder
	Kind probe.Kind // empty for a plain file
	Mode fs.FileMode
	Time time.Time
	Data // the content, or what a link leads to
}

// A Kind is the role of an argument.
type Kind byte

// The roles.
const (
	Command Kind = iota // a subcommand
	Flag
	Operand // free text; a NUL in it separates several words, as in "1 + 2" for expr
	Path
)

// An Arg is one argument, or a flag with its values.
type Arg struct {
	Kind Kind
	Data // for a flag: its name as it is spelt, and the language of its last value

	Flag     *usage.Flag // nil for one that the program is not known to have
	Values   []string
	Joined   bool // the value is in the same word, as in --width=3 or -w3
	Attached bool // it continues the short flag before it, as the b of -ab
}

// NewArg returns an argument that is not a flag.
func NewArg(kind Kind, text string) Arg { return Arg{Kind: kind, Data: Data{Text: text}} }

// NewFlag returns a flag under its longest name.
func NewFlag(f *usage.Flag, values ...string) Arg {
	return Arg{Kind: Flag, Data: Data{Text: f.Name()}, Flag: f, Values: values, Joined: f.Arity == 0 && len(values) > 0}
}

// Value returns a flag's last value, or "".
func (a Arg) Value() string {
	if len(a.Values) == 0 {
		return ""
	}
	return a.Values[len(a.Values)-1]
}

// New returns an input of one call.
func New(args ...Arg) *Input { return &Input{Steps: []Step{{Args: args}}} }

// Call returns a call of a subcommand, whose words are separated by spaces.
func Call(command string, args ...Arg) *Input {
	var all []Arg
	for word := range strings.FieldsSeq(command) {
		all = append(all, NewArg(Command, word))
	}
	return New(append(all, args...)...)
}

// Last returns the step under study.
func (in *Input) Last() *Step { return &in.Steps[len(in.Steps)-1] }

// Clone returns a copy that can be changed, with an empty Edit.
func (in *Input) Clone() *Input {
	steps := slices.Clone(in.Steps)
	for i := range steps {
		s := &steps[i]
		s.Args, s.Files, s.Env, s.Keys = slices.Clone(s.Args), slices.Clone(s.Files), maps.Clone(s.Env), slices.Clone(s.Keys)
	}
	return &Input{Steps: steps}
}

// Without returns a copy whose last step lacks a flag.
func (in *Input) Without(f *usage.Flag) *Input {
	in = in.Clone()
	in.Last().Args = slices.DeleteFunc(in.Last().Args, func(a Arg) bool { return a.Flag == f })
	return in
}

// Command returns the step's subcommand, with its words separated by spaces.
func (s *Step) Command() string {
	var words []string
	for _, a := range s.Args {
		if a.Kind == Command {
			words = append(words, a.Text)
		}
	}
	return strings.Join(words, " ")
}

// Of returns the positions of the arguments of one kind.
func (s *Step) Of(kind Kind) (positions []int) {
	for i, a := range s.Args {
		if a.Kind == kind {
			positions = append(positions, i)
		}
	}
	return positions
}

// Has reports whether the step uses a flag.
func (s *Step) Has(f *usage.Flag) bool {
	return slices.ContainsFunc(s.Args, func(a Arg) bool { return a.Flag == f })
}

// AddFlag puts a flag after the subcommand and the other flags, and returns its position.
func (s *Step) AddFlag(a Arg) int {
	at := slices.IndexFunc(s.Args, func(a Arg) bool { return a.Kind > Flag })
	if at < 0 {
		at = len(s.Args)
	}
	s.Args = slices.Insert(s.Args, at, a)
	return at
}

// SetEnv sets a variable.
func (s *Step) SetEnv(name, value string) {
	if s.Env == nil {
		s.Env = map[string]string{}
	}
	s.Env[name] = value
}

// Put gives the step a file, in place of any of that name.
func (s *Step) Put(f File) {
	i, found := slices.BinarySearchFunc(s.Files, f.Name, func(f File, name string) int { return strings.Compare(f.Name, name) })
	if found {
		s.Files[i] = f
	} else {
		s.Files = slices.Insert(s.Files, i, f)
	}
}

// AddFile gives the step a plain file, and names it in a last argument.
func (s *Step) AddFile(name string, data Data) {
	s.Put(File{Name: name, Data: data})
	s.Args = append(s.Args, NewArg(Path, name))
}

// Remove takes a file away, or a folder with all that is in it.
func (s *Step) Remove(name string) {
	s.Files = slices.DeleteFunc(s.Files, func(f File) bool {
		return files.Within(f.Name, name) || f.Kind == probe.HardLink && files.Within(f.Text, name)
	})
}

// Rename gives a file another name, in the arguments too.
func (s *Step) Rename(from, to string) {
	for _, f := range slices.Clone(s.Files) {
		if f.Name == from {
			s.Remove(from)
			f.Name = to
			s.Put(f)
		}
	}
	for i, a := range s.Args {
		if a.Kind == Path && a.Text == from {
			s.Args[i].Text = to
		} else if a.Kind == Flag && a.Value() == from {
			s.Args[i].Values = append(slices.Clone(a.Values[:len(a.Values)-1]), to)
		}
	}
}

// Names returns the files and folders at the top of the working folder, as the last step
// finds them.
func (in *Input) Names() (names []string) {
	add := func(name string) {
		if top, _, _ := strings.Cut(name, "/"); !slices.Contains(names, top) {
			names = append(names, top)
		}
	}
	for i, s := range in.Steps {
		for _, f := range s.Files {
			add(f.Name)
		}
		for _, name := range s.Made {
			if i < len(in.Steps)-1 {
				add(name)
			}
		}
	}
	return names
}

// Holds reports whether a word names a file or a folder that the last step finds.
func (in *Input) Holds(word string) bool {
	top, _, _ := strings.Cut(path.Clean(word), "/")
	return word != "" && slices.Contains(in.Names(), top)
}

// Size is what shrinking reduces. An argument costs more than its bytes, as each is one
// more thing for a reader to consider.
func (in *Input) Size() (n int) {
	const perPart, perStep = 10, 40
	for _, s := range in.Steps {
		for _, word := range s.Words() {
			n += len(word) + perPart
		}
		for _, f := range s.Files {
			n += len(f.Name) + len(f.Text) + perPart
		}
		if s.Stdin != nil {
			n += len(s.Stdin.Text) + 1
		}
		n += perStep + perPart*(len(s.Traits())+len(s.Keys))
	}
	return n - perStep
}
