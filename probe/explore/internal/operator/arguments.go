package operator

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/usage"
)

// argumentOperators change the command line.
var argumentOperators = []Operator{
	{"add-flag", FlagCombination, addFlag},
	{"add-two-flags", FlagCombination, func(e Env, in *input.Input) { addFlag(e, in); addFlag(e, in) }},
	{"add-related-flag", FlagCombination, addRelatedFlag},
	{"add-format-flag", OutputFormat, addFormatFlag},
	{"swap-flag", FlagCombination, func(e Env, in *input.Input) { drop(e, in, input.Flag); addFlag(e, in) }},
	{"borrow-flags", FlagCombination, borrowFlags},
	{"change-value", FlagCombination, changeValue},
	{"value-from-data", FlagCombination, valueFromData},
	{"value-into-data", FlagCombination, valueIntoData},
	{"edge-value", Boundary, edgeValue},
	{"repeat-flag", FlagCombination, repeatFlag},
	{"respell-flag", FlagCombination, respellFlag},
	{"script-to-file", FlagCombination, scriptToFile},
	{"add-operand", Mutation, func(e Env, in *input.Input) { e.AddOperand(in) }},
	{"borrow-operand", Mutation, borrowOperand},
	{"drop-operand", ErrorPath, func(e Env, in *input.Input) { drop(e, in, pick(e, input.Operand, input.Path)) }},
	{"stray-argument", ErrorPath, strayArgument},
	{"switch-command", Mutation, switchCommand},
	{"follow-synopsis", Mutation, followSynopsis},
	{"next-call", Mutation, nextCall},
}

// drop removes a random argument of a kind.
func drop(e Env, in *input.Input, kind input.Kind) {
	if s := in.Last(); len(s.Of(kind)) > 0 {
		i := pick(e, s.Of(kind)...)
		s.Args = slices.Delete(s.Args, i, i+1)
	}
}

// knownFlag returns the position of a random flag that the model knows, or -1.
func knownFlag(e Env, s *input.Step) int {
	if known := slices.DeleteFunc(s.Of(input.Flag), func(i int) bool { return s.Args[i].Flag == nil }); len(known) > 0 {
		return pick(e, known...)
	}
	return -1
}

func addOneOf(e Env, in *input.Input, wanted func(*usage.Flag) bool) {
	flags := slices.DeleteFunc(e.Usable(in.Last().Command()), func(f *usage.Flag) bool { return in.Last().Has(f) || !wanted(f) })
	if len(flags) > 0 {
		e.AddFlag(in, pick(e, flags...))
	}
}

func addFlag(e Env, in *input.Input) {
	if f := e.Flag(in.Last().Command()); f != nil && !in.Last().Has(f) {
		e.AddFlag(in, f)
	}
}

// addRelatedFlag adds a flag whose help names one that the call has, or the other way round.
func addRelatedFlag(e Env, in *input.Input) {
	if i := knownFlag(e, in.Last()); i >= 0 {
		present := in.Last().Args[i].Flag
		addOneOf(e, in, func(f *usage.Flag) bool { return f.Mentions(present) || present.Mentions(f) })
	}
}

var formatWords = regexp.MustCompile(`(?i)format|output|print|colou?r|style|indent|raw|pretty|compact|verbose|quiet`)

func addFormatFlag(e Env, in *input.Input) {
	addOneOf(e, in, func(f *usage.Flag) bool { return formatWords.MatchString(f.Name()) || formatWords.MatchString(f.Help) })
}

// borrowFlags adds the flags of another call that worked, with their files.
func borrowFlags(e Env, in *input.Input) {
	if other := e.Other(); other != nil && other.Last().Command() == in.Last().Command() {
		for _, a := range other.Last().Args {
			Borrow(in, other, a.Flag)
		}
	}
}

// Borrow adds a flag as another call has it, with any file that it names.
func Borrow(in, other *input.Input, flag *usage.Flag) {
	s, i := in.Last(), slices.IndexFunc(other.Last().Args, func(a input.Arg) bool { return a.Flag == flag })
	if flag == nil || i < 0 || s.Has(flag) {
		return
	}
	a := other.Last().Args[i]
	a.Attached = false
	s.AddFlag(a)
	for _, f := range other.Last().Files {
		if f.Name == a.Value() && !in.Holds(f.Name) {
			s.Put(f)
		}
	}
}

// changeValue gives a flag or an operand another value that fits.
func changeValue(e Env, in *input.Input) {
	if t := pick(e, in.Texts(input.AsValue, input.AsOperand)...); t.Place.Role != "" {
		t.Set(e.Value(t.Place))
		in.Edit.Change = ""
	}
}

// valueFromData gives a flag or an operand a token of the data, or of a file's name, so that
// it matches something.
func valueFromData(e Env, in *input.Input) {
	data := pick(e, in.Texts(input.AsData)...).Text
	if len(in.Last().Files) > 0 && e.Chance(3) {
		data = pick(e, in.Last().Files...).Name
	}
	data = data[:min(len(data), input.MaxDataBytes)]
	if token := pick(e, text.Only(data, text.Word, text.Number, text.Mark)...); token.To > 0 {
		pick(e, in.Texts(input.AsValue, input.AsOperand)...).Write(token.In(data))
	}
}

var namesNUL = regexp.MustCompile(`(?i)\bNULL?\b|\\0|\b0 byte`)

// valueIntoData writes a flag's value into the data: between its words, as a separator would
// be, or before or after some of them. For a flag about NUL bytes, it ends lines with those.
func valueIntoData(e Env, in *input.Input) {
	value, t := pick(e, in.Texts(input.AsValue)...), editable(e, in, input.AsData, input.AsOperand)
	if i := knownFlag(e, in.Last()); i >= 0 && namesNUL.MatchString(in.Last().Args[i].Flag.Help) && t.Place.Role == input.AsData {
		t.Write(strings.Replace(t.Text, "\n", "\x00", pick(e, -1, 3)))
		in.Last().Args[i].Text = pick(e, in.Last().Args[i].Flag.Names...)
		return
	}
	if value.Place.Role == "" || len(value.Text) > 8 {
		return
	}
	changed, way := t.Text, e.Rand.IntN(3)
	if len(value.Text) <= 1 && !e.Chance(3) {
		t.Write(strings.ReplaceAll(changed, " ", cmp.Or(value.Text, "\x00")))
		return
	}
	for i, word := range slices.Backward(text.Only(changed, text.Word, text.Number)) {
		if i%3 != 2 {
			changed = word.Replace(changed, []string{word.In(changed) + value.Text, word.In(changed) + value.Text, value.Text + word.In(changed)}[way])
		}
	}
	t.Write(changed)
}

// edgeValue gives a flag or an operand a value at a limit, or none that makes sense.
func edgeValue(e Env, in *input.Input) {
	t := pick(e, in.Texts(input.AsValue, input.AsOperand)...)
	t.Write(e.Common(pick(e, "edge-number", "edge-number", "edge-text")))
}

// repeatFlag gives a flag twice. With two values, it shows which one wins.
func repeatFlag(e Env, in *input.Input) {
	if s, i := in.Last(), knownFlag(e, in.Last()); i >= 0 {
		if again := *e.AddFlag(in, s.Args[i].Flag); e.Chance(2) {
			j := slices.IndexFunc(s.Args, func(a input.Arg) bool { return a.Flag == again.Flag })
			last := len(s.Args) - 1
			for s.Args[last].Flag != again.Flag {
				last--
			}
			s.Args[j], s.Args[last] = s.Args[last], s.Args[j]
		}
		in.Edit.Equivalent = true
	}
}

// respellFlag writes a flag in another way: by another name, shortened, joined to its value
// or to the flag before it, or after the operands.
func respellFlag(e Env, in *input.Input) {
	s, i := in.Last(), knownFlag(e, in.Last())
	if i < 0 {
		return
	}
	in.Edit.Equivalent = true
	switch a := &s.Args[i]; e.Rand.IntN(7) {
	case 0, 1:
		a.Text, a.Joined = pick(e, a.Flag.Names...), a.Joined && a.Flag.Arity == 0
	case 2:
		if name := a.Flag.Name(); strings.HasPrefix(name, "--") && len(name) > 3 {
			a.Text = name[:max(3, len(name)-1-e.Rand.IntN(len(name)-2))]
		}
	case 3:
		a.Joined = len(a.Values) > 0 && !a.Joined
	case 4:
		for j := range s.Args {
			if b := &s.Args[j]; b.Flag != nil {
				b.Text, b.Attached, b.Joined = slices.MinFunc(b.Flag.Names, func(x, y string) int { return len(x) - len(y) }), true, len(b.Values) == 1 && e.Chance(2)
			}
		}
	case 5:
		moved := *a
		s.Args = append(slices.Delete(s.Args, i, i+1), moved)
	default:
		s.AddFlag(input.NewArg(input.Flag, "--"))
	}
}

// scriptToFile moves an operand into a file, with a flag that says so.
func scriptToFile(e Env, in *input.Input) {
	s := in.Last()
	flags := slices.DeleteFunc(e.Usable(s.Command()), func(f *usage.Flag) bool { return !strings.Contains(strings.ToLower(f.Hint+f.Name()+f.Help), "file") })
	if len(flags) == 0 || len(s.Of(input.Operand)) == 0 {
		return
	}
	const name = "script"
	f, i := pick(e, flags...), s.Of(input.Operand)[0]
	s.Put(input.File{Name: name, Data: input.Data{Text: s.Args[i].Text + "\n", Lang: s.Args[i].Lang}})
	if s.Args[i] = input.NewArg(input.Path, name); f.Arity == 0 {
		s.AddFlag(input.NewFlag(f))
	} else {
		s.Args[i] = input.NewFlag(f, name)
	}
}

// borrowOperand takes an operand from another call that worked.
func borrowOperand(e Env, in *input.Input) {
	if other, t := e.Other(), pick(e, in.Texts(input.AsOperand)...); other != nil && other.At(t.Place).Text != "" {
		t.Set(other.At(t.Place).Data)
		in.Edit.Change = ""
	}
}

// strayArgument adds what a slip of the hand does, or leaves a flag without its value.
func strayArgument(e Env, in *input.Input) {
	s := in.Last()
	if f := e.Flag(s.Command()); f != nil && e.Chance(3) {
		slip := input.NewFlag(f)
		if f.Arity == 0 {
			slip = input.NewFlag(f, "1")
		}
		s.Args = append(s.Args, slip)
		return
	}
	stray := pick(e, input.NewArg(input.Flag, "--bogus"), input.NewArg(input.Flag, "-%"), input.NewArg(input.Path, "-"),
		input.NewArg(input.Path, ""), input.NewArg(input.Path, "missing.txt"), input.NewArg(input.Path, model.Output))
	from := len(s.Of(input.Command))
	s.Args = slices.Insert(s.Args, from+e.Rand.IntN(len(s.Args)-from+1), stray)
}

// switchCommand gives the operands to another subcommand.
func switchCommand(e Env, in *input.Input) {
	s, c := in.Last(), pick(e, e.Commands...)
	if c.Name != s.Command() {
		s.Args = input.Call(c.Name, slices.DeleteFunc(s.Args, func(a input.Arg) bool { return a.Kind <= input.Flag })...).Last().Args
	}
}

// followSynopsis makes the last call anew, from a form under "Usage:".
func followSynopsis(e Env, in *input.Input) {
	if c := pick(e, e.Commands...); len(c.Synopses) > 0 {
		*in.Last() = *e.Follow(c, pick(e, c.Synopses...), e.Data(input.DataOf(c.Name))).Last()
	}
}

// nextCall follows a call that has made files with another, which may name one of them.
func nextCall(e Env, in *input.Input) {
	other, made := e.Other(), in.Last().Made
	if other == nil || len(made) == 0 {
		return
	}
	next := *other.Clone().Last()
	next.Files = slices.DeleteFunc(next.Files, func(f input.File) bool { return in.Holds(f.Name) && !e.Chance(4) })
	if names := slices.Concat(next.Of(input.Path), next.Of(input.Flag)); len(names) > 0 && e.Chance(2) {
		a := next.Args[pick(e, names...)]
		if name := a.Text; a.Kind == input.Path || other.Holds(a.Value()) {
			if a.Kind == input.Flag {
				name = a.Value()
			}
			next.Remove(name)
			next.Rename(name, pick(e, made...))
		}
	}
	in.Steps = append(in.Steps, next)
}
