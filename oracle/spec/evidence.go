// Package spec writes SPEC.md from the evidence, and checks anyone's against it.
package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/usage"
)

// Headings are the sections of a specification, in order.
var Headings = []string{"Overview", "Flags", "Input & stdin", "Output format", "Error patterns", "Edge cases"}

// A Probe is a stored probe.
type Probe struct {
	*probe.Probe
	ID string
	// Mutated says that it was made by random edits, and so reads badly.
	Mutated bool
}

// A call is one step of an oracle.
type call struct {
	*probe.Step
	of    *Probe
	index int  // of the step
	ends  bool // at a flag such as --version, so that its other arguments did nothing
	size  int  // in bytes, and more for whatever else burdens a reader
}

func (c *call) ok() bool { return c.Want.Status == probe.Exit(0) }

func (c *call) args() []string {
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.Expand(nil)
	}
	return args
}

// Evidence is probes, sorted into what a specification speaks of.
type Evidence struct {
	name     string
	probes   []*Probe
	calls    []*call // the smallest first
	byInputs map[string]*call
	helps    []*call
	commands []string
	flags    []*flag
	byName   map[string]*flag
	errors   []*template
}

// A flag is an option, with the calls that use it.
type flag struct {
	*usage.Flag
	source *call // the help that describes it, if any
	worked []use
	failed []use
}

// A use is a flag among a call's arguments.
type use struct {
	*call
	from, to int
	value    string
	shared   bool // other flags are in the same word
}

// NewEvidence sorts the probes of the named program. Its manual, if given, adds
// to the flags that the program's help lists.
func NewEvidence(name string, probes []*Probe, manual string) *Evidence {
	e := &Evidence{name: name, probes: probes, byInputs: map[string]*call{}, byName: map[string]*flag{}}
	for _, p := range probes {
		for i := range p.Steps {
			if p.Quarantine != "" {
				break
			}
			c := &call{Step: &p.Steps[i], of: p, index: i, size: len(probe.Format(&probe.Probe{Steps: p.Steps[:i+1]})) + 100*(len(p.Steps)-1)}
			for _, arg := range c.Args {
				if strings.HasPrefix(string(arg), "-") {
					c.size += 40
				}
			}
			if p.Mutated {
				c.size += 100
			}
			e.calls = append(e.calls, c)
			e.byInputs[c.idWith(c.Call)] = c
		}
	}
	slices.SortFunc(e.calls, func(a, b *call) int { return cmp.Or(a.size-b.size, cmp.Compare(a.of.ID, b.of.ID)) })
	e.readHelp()
	for _, f := range usage.Parse(manual).Flags {
		if f.Help != "" {
			e.addFlag(f, nil)
		}
	}
	e.findEnds()
	for _, c := range e.calls {
		e.noteFlags(c)
	}
	e.errors = templates(e.calls)
	return e
}

func helpText(c *call) string { return (c.Want.Stdout + c.Want.Stderr).Expand(nil) }

// readHelp finds the fullest help of the program and of each subcommand.
func (e *Evidence) readHelp() {
	best := map[string]*call{}
	for _, c := range e.calls {
		args := c.args()
		if n := len(args); n > 0 && (args[n-1] == "--help" || args[n-1] == "-h" || n == 1 && args[0] == "help") {
			command := strings.Join(args[:n-1], " ")
			if old := best[command]; (old == nil || len(helpText(c)) > len(helpText(old))) && strings.Count(helpText(c), "\n") > 1 {
				best[command] = c
			}
		}
	}
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		c := best[queue[0]]
		if c == nil {
			continue
		}
		e.helps, e.commands = append(e.helps, c), append(e.commands, queue[0])
		page := usage.Parse(helpText(c))
		for _, f := range page.Flags {
			if f.Help != "" || len(e.flags) < 3 {
				e.addFlag(f, c)
			}
		}
		for _, name := range page.Commands {
			queue = append(queue, strings.TrimSpace(queue[0]+" "+name))
		}
	}
}

func (e *Evidence) addFlag(f *usage.Flag, source *call) *flag {
	if old := e.byName[f.Name()]; old != nil {
		return old
	}
	added := &flag{Flag: f, source: source}
	for _, name := range f.Names {
		if e.byName[name] == nil {
			e.byName[name] = added
		}
	}
	e.flags = append(e.flags, added)
	return added
}

var flagLike = regexp.MustCompile(`^(--[a-z][\w-]+|-[A-Za-z])$`)

func (e *Evidence) noteFlags(c *call) {
	args := c.args()
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, value, joined := strings.Cut(args[i], "=")
		flags := []*flag{e.byName[name]}
		switch {
		case flags[0] != nil:
		case flagLike.MatchString(name) && c.ok() && (i == 0 || len(e.helps) == 0 || e.byName[args[i-1]] == nil):
			flags[0] = e.addFlag(&usage.Flag{Names: []string{name}}, nil)
		case len(name) > 2 && name[0] == '-': // perhaps several letters in one
			flags = nil
			for _, letter := range name[1:] {
				flags = append(flags, e.byName["-"+string(letter)])
			}
		}
		if slices.Contains(flags, nil) {
			continue
		}
		u := use{call: c, from: i, to: i + 1, value: value, shared: len(flags) > 1}
		if !joined {
			u.to = min(len(args), i+1+flags[len(flags)-1].Arity)
			u.value = strings.Join(args[i+1:u.to], " ")
		}
		for _, f := range flags {
			if c.ends && len(args) > 1 {
				continue
			} else if c.ok() || c.Want.Stderr == "" && !c.Want.Status.Signaled() {
				f.worked = append(f.worked, u)
			} else {
				f.failed = append(f.failed, u)
			}
		}
		i = u.to - 1
	}
}

// idWith returns the ID of the calls up to c, with another in place of c.
func (c *call) idWith(other probe.Call) string {
	return (&probe.Probe{Steps: append(slices.Clone(c.of.Steps[:c.index]), probe.Step{Call: other})}).ID()
}

// without returns the oracle that is the same call without a flag, or nil.
func (e *Evidence) without(u use) *call {
	other := u.Clone()
	other.Args = slices.Delete(other.Args, u.from, u.to)
	return e.byInputs[u.idWith(other)]
}

var namesAnEnd = regexp.MustCompile(`^--?(help|version|usage)$`)

// findEnds marks the calls that print just what one of their flags prints by itself, on no input.
func (e *Evidence) findEnds() {
	alone := map[probe.Text]probe.Text{}
	for _, c := range e.calls {
		if len(c.Args) == 1 && strings.HasPrefix(string(c.Args[0]), "-") && data(c) == "" && c.ok() && c.Want.Stdout != "" {
			alone[c.Args[0]] = c.Want.Stdout
		}
	}
	for _, c := range e.calls {
		c.ends = slices.ContainsFunc(c.Args, func(arg probe.Text) bool {
			return c.ok() && namesAnEnd.MatchString(string(arg)) || c.Want.Stdout != "" && alone[arg] == c.Want.Stdout
		})
	}
}
