// Package model is what the explorer believes about a program: its subcommands and flags, the
// languages that it takes in each place, and the words that mean something to it. It starts
// from the help and the docs, and every run corrects it.
package model

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/usage"
)

// Limits on what is learnt, as docs may be of any size.
const (
	mostFlags     = 400 // of one command
	mostValues    = 80  // of one flag
	mostVariables = 60
)

// A Command is the program, or one of its subcommands.
type Command struct {
	Name     string // its words, separated by spaces; empty for the program
	Help     string
	Flags    []*usage.Flag
	Synopses [][]usage.Word
	Worked   bool // it has exited with 0, other than by printing help
}

// Findings is what runs have shown about a flag.
type Findings struct {
	Ends    bool // the program stops at it, as at --help
	Refused bool // the program does not know it
	Noisy   bool // with it, one call has different outcomes
	// Effects has each value with which it changed some call's outcome, and "" if it did at all.
	Effects map[string]bool
	Rerun   int // calls that were run again, to see whether it is noisy
	Sought  int // calls in which its effect was looked for
}

// A Sample is a file that the program may take.
type Sample struct {
	Name string
	input.Data
}

// A Model is the knowledge of one program. It also makes values from it, with Rand.
type Model struct {
	Program  string
	Rand     *rand.Rand
	Commands []*Command // the program itself is first

	Variables text.Set // of the environment
	Settings  text.Set // names of files such as ".toolrc"

	Samples []Sample // that the user gave, or the source has
	Shown   []Sample // in the docs
	Written []Sample // by the program

	// Words, by how likely they are to mean something: those in inputs that worked, those
	// that the program offered, those in code, and those in prose.
	Accepted, Offered, Coded, Prose text.Set
	Marks                           text.Set // operators and other punctuation
	// Phrases are calls of functions that the program seems to know, with marks for terms.
	Phrases text.Set

	findings  map[*usage.Flag]*Findings
	places    map[input.Place]*place
	mentions  map[string]int // how often the help has each word, in lower case
	summary   text.Set       // the words of the help before its first flag, in lower case
	refusals  map[string]int // by construct of a grammar: refusals less acceptances
	helpWords text.Set       // that start an indented line of help, as listed values do
}

// New returns a model that knows nothing but a program's name.
func New(program string, r *rand.Rand) *Model {
	m := &Model{
		Program: program, Rand: r, Commands: []*Command{{}},
		findings: map[*usage.Flag]*Findings{}, places: map[input.Place]*place{}, mentions: map[string]int{}, refusals: map[string]int{},
	}
	m.Marks.Add(strings.Fields(`| , ; + - * / % == != < <= > >= = += -= *= /= |= && || // ? ! : . .. $ @ # & ^ ~ \ " ' ( ) [ ] { } ` + "`")...)
	m.Variables.Add("NO_COLOR")
	return m
}

// Command returns the subcommand of the given name, or else the program itself.
func (m *Model) Command(name string) *Command {
	return m.Commands[max(0, slices.IndexFunc(m.Commands, func(c *Command) bool { return c.Name == name }))]
}

// IsCommand implements [input.Interface].
func (m *Model) IsCommand(words string) bool { return m.Command(words).Name == words }

// Lookup implements [input.Interface].
func (m *Model) Lookup(command, name string) *usage.Flag {
	for _, c := range []*Command{m.Command(command), m.Commands[0]} {
		if i := slices.IndexFunc(c.Flags, func(f *usage.Flag) bool { return slices.Contains(f.Names, name) }); i >= 0 {
			return c.Flags[i]
		}
	}
	return nil
}

// Of returns the findings on a flag, which start empty, and which the caller may change.
func (m *Model) Of(f *usage.Flag) *Findings {
	if m.findings[f] == nil {
		m.findings[f] = &Findings{Effects: map[string]bool{}}
	}
	return m.findings[f]
}

// Usable returns the flags that are worth adding to a call of a command.
func (m *Model) Usable(command string) []*usage.Flag {
	flags := m.Command(command).Flags
	if len(flags) == 0 {
		flags = m.Commands[0].Flags
	}
	return slices.DeleteFunc(slices.Clone(flags), func(f *usage.Flag) bool { return m.Of(f).Ends || m.Of(f).Refused || m.Of(f).Noisy })
}

// Flag returns a random one of those, or nil. It prefers one that is known to have an effect.
func (m *Model) Flag(command string) *usage.Flag {
	const ifIdle = 0.25
	return text.Weighted(m.Rand, m.Usable(command), func(f *usage.Flag) float64 {
		if m.Of(f).Effects[""] {
			return 1
		}
		return ifIdle
	})
}

// runtimeVariable matches those that change how the runtime or the loader behaves, and not
// the program.
var runtimeVariable = regexp.MustCompile(`^(LD_|GCOV_|LLVM_|RUST_|MALLOC_|GO[A-Z]+$|PATH$|PWD$|TMPDIR$|NODE_|PYTHON)`)

// IsRuntimeVariable reports whether a variable is the runtime's or the loader's.
func IsRuntimeVariable(name string) bool { return runtimeVariable.MatchString(name) }

// LearnPage adds what a page says about the flags of a command.
func (m *Model) LearnPage(c *Command, page usage.Page) {
	for _, f := range page.Flags {
		i := slices.IndexFunc(c.Flags, func(old *usage.Flag) bool { return slices.Contains(old.Names, f.Name()) })
		if i >= 0 {
			AddValues(c.Flags[i], f.Values...)
		} else if len(c.Flags) < mostFlags {
			c.Flags = append(c.Flags, f)
		}
	}
	for _, name := range page.Env {
		if !IsRuntimeVariable(name) && len(m.Variables.List) < mostVariables {
			m.Variables.Add(name)
		}
	}
}

// AddValues adds to the values that a flag is said to take.
func AddValues(f *usage.Flag, values ...string) {
	for _, v := range values {
		if !slices.Contains(f.Values, v) && len(f.Values) < mostValues {
			f.Values = append(f.Values, v)
		}
	}
}
