package gate

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
	"github.com/specfirst/specfirst/probe/usage"
)

// Flags are the reference's flags, as its help lists them. They tell that -r and --reverse are
// one. The zero value knows none, and takes each name for a flag of its own.
type Flags []*usage.Flag

// A use is one flag in a call.
type use struct {
	spelt, name string // the second is its longest name
	value       string // if the help lists that
}

func (all Flags) find(name string) *usage.Flag {
	for _, matches := range []func(string) bool{
		func(own string) bool { return own == name },
		func(own string) bool { return strings.HasPrefix(name, "--") && strings.HasPrefix(own, name) },
	} {
		if i := slices.IndexFunc(all, func(f *usage.Flag) bool { return slices.ContainsFunc(f.Names, matches) }); i >= 0 {
			return all[i]
		}
	}
	return nil
}

var flagWord = regexp.MustCompile(`^--?[A-Za-z][\w-]*`)

// read returns the flags and the other words of a call.
func (all Flags) read(c *probe.Call) (uses []use, operands []string) {
	for i := 0; i < len(c.Args); i++ {
		arg := string(c.Args[i])
		name := flagWord.FindString(arg)
		if name == "" {
			operands = append(operands, arg)
			continue
		}
		f, rest := all.find(name), strings.TrimPrefix(arg[len(name):], "=")
		if f == nil && all.find(name[:2]) != nil && name[1] != '-' {
			// Several short flags, of which the last may have a value.
			for name, rest, f = arg[:2], arg[2:], all.find(arg[:2]); f.Arity == 0 && rest != "" && all.find("-"+rest[:1]) != nil; {
				uses = append(uses, use{spelt: name, name: f.Name()})
				name, rest = "-"+rest[:1], rest[1:]
				f = all.find(name)
			}
		}
		u := use{spelt: name, name: name}
		if f != nil {
			if u.name = f.Name(); f.Arity > 0 && rest == "" && !strings.Contains(arg, "=") && i+f.Arity < len(c.Args) {
				i += f.Arity
				rest = string(c.Args[i])
			}
			if slices.Contains(f.Values, rest) {
				u.value = rest
			}
		}
		uses = append(uses, u)
	}
	return uses, operands
}

// names returns the longest name of each flag in a call, sorted.
func (all Flags) names(c *probe.Call) (names []string) {
	uses, _ := all.read(c)
	for _, u := range uses {
		names = append(names, u.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var scriptWord = regexp.MustCompile(`[@$]?[A-Za-z_]\w{2,24}`)

// traits returns what a failure of a call might be blamed on, each in words such as "with -r".
func (all Flags) traits(c *probe.Call) (traits []string) {
	const large, mostWords = 4 << 10, 40
	add := func(has bool, trait string) {
		if has && !slices.Contains(traits, trait) {
			traits = append(traits, trait)
		}
	}
	uses, operands := all.read(c)
	for _, u := range uses {
		add(true, "with "+u.name)
		add(u.value != "", "with "+u.name+" "+show.Visible(u.value))
	}
	data, named := string(c.Stdin.Data), 0
	for _, f := range c.Files {
		if i := slices.Index(operands, strings.TrimPrefix(f.Path, "work/")); i >= 0 {
			operands, named = slices.Delete(operands, i, i+1), named+1
			add(f.Kind != probe.Plain, "on a "+string(f.Kind))
		}
		add(strings.Count(f.Path, "/") > 1, "on a tree of files")
		add(f.Data != "" && !strings.HasSuffix(string(f.Data), "\n") && f.Kind == probe.Plain, "on input without a final newline")
		data += string(f.Data)
	}
	for i, operand := range operands {
		if isName := scriptWord.FindString(operand) == operand; isName && (i > 0 || string(c.Args[0]) != operand) {
			operands[i] = "" // it is data, unless it comes first as a subcommand or a function does
		}
	}
	for _, word := range scriptWord.FindAllString(strings.Join(operands, " "), mostWords) {
		add(true, "with "+word)
	}
	for name := range c.Env {
		add(true, "with $"+show.Visible(name)+" set")
	}
	add(named > 1, "on several files")
	add(len(data) > large, "on a large input")
	add(!utf8.ValidString(data), "on input that is not UTF-8")
	add(strings.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf }), "on input beyond ASCII")
	add(strings.Contains(data, "\x00"), "on input with NUL bytes")
	add(strings.Contains(data, "\r"), "on input with carriage returns")
	add(strings.Contains(data, "\n\n") || strings.HasPrefix(data, "\n"), "on input with empty lines")
	add(c.Stdin.Data != "" && !strings.HasSuffix(string(c.Stdin.Data), "\n"), "on input without a final newline")
	add(c.Stdin.Device == probe.Regular, "with a file as stdin")
	add(c.Stdout == probe.Full, "on a full disk")
	add(c.Stdout == probe.Closed, "with a reader that leaves")
	add(c.Stdout == probe.TTY, "on a terminal")
	add(c.Umask != "", "with a umask")
	return traits
}

// Respelt returns the call of a failure with short names in place of long ones, if the candidate
// does not know one of those. That gets to what lies behind. It is nil if there is no such call.
func (all Flags) Respelt(v *oracle.Verdict) *probe.Probe {
	if u, ok := all.refused(v); !ok || !strings.HasPrefix(u.spelt, "--") {
		return nil
	}
	p, changed := v.Probe.Clone(), false
	for i := range p.Steps {
		var args []probe.Text
		for _, arg := range p.Steps[i].Args {
			name, value, joined := strings.Cut(string(arg), "=")
			if f := all.find(name); f != nil && strings.HasPrefix(name, "--") && len(name) > 2 && len(f.Names[0]) == 2 && (!joined || f.Arity == 1) {
				if arg, changed = probe.Text(f.Names[0]), true; joined {
					args, arg = append(args, arg), probe.Text(value)
				}
			}
			args = append(args, arg)
		}
		p.Steps[i].Args, p.Steps[i].Want = args, probe.Outcome{}
	}
	if !changed {
		return nil
	}
	return p
}
