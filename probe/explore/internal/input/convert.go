package input

import (
	"cmp"
	"hash/maphash"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/usage"
)

// Limits on what the explorer makes, so that a person can read it.
const (
	MaxSteps     = 8
	MaxDataBytes = 6000 // of a text that is not made by repeating a short one
	maxWords     = 24
	maxArgBytes  = 1200
	maxNameBytes = 255
)

// Words returns the arguments as the program gets them.
func (s *Step) Words() (words []string) {
	for i, a := range s.Args {
		if a.Kind != Flag {
			words = append(words, strings.Split(a.Text, "\x00")...)
			continue
		}
		values := a.Values
		if a.Attached && i > 0 && s.Args[i-1].IsShort() && len(s.Args[i-1].Values) == 0 && a.IsShort() {
			words[len(words)-1] += a.Text[1:]
		} else {
			words = append(words, a.Text)
		}
		if a.Joined && len(values) > 0 {
			if !a.IsShort() {
				words[len(words)-1] += "="
			}
			words[len(words)-1] += values[0]
			values = values[1:]
		}
		words = append(words, values...)
	}
	return words
}

// IsShort reports whether the argument is a flag of one letter.
func (a Arg) IsShort() bool { return a.Kind == Flag && len(a.Text) == 2 && a.Text != "--" }

// Probe returns the input as a probe without outcomes.
func (in *Input) Probe(program string) *probe.Probe {
	p := &probe.Probe{Program: program, Steps: make([]probe.Step, len(in.Steps))}
	for i := range in.Steps {
		p.Steps[i].Call = in.Steps[i].call()
	}
	return p
}

func (s *Step) call() probe.Call {
	c := probe.Call{Stdout: s.Stdout, Take: s.Take, Merge: s.Merge && s.Stdout == "", Umask: s.Umask, Terminal: s.Terminal, Keys: s.Keys}
	for _, word := range s.Words() {
		c.Args = append(c.Args, probe.Quote(word))
	}
	for name, value := range s.Env {
		if c.Env == nil {
			c.Env = map[string]probe.Text{}
		}
		c.Env[name] = probe.Quote(value)
	}
	switch {
	case s.Stdin != nil && s.Seekable:
		c.Stdin = probe.Input{Device: probe.Regular, Data: probe.Quote(s.Stdin.Text)}
	case s.Stdin != nil:
		c.Stdin = probe.Input{Device: probe.Pipe, Data: probe.Quote(s.Stdin.Text)}
	case s.Terminal != probe.Size{}:
		c.Stdin.Device = probe.TTY
	}
	if s.Terminal != (probe.Size{}) {
		c.Stdout, c.Stderr, c.Take, c.Merge = probe.TTY, probe.TTY, probe.Amount{}, false
	}
	for _, f := range s.Files {
		given := probe.File{Path: "work/" + f.Name, Kind: cmp.Or(f.Kind, probe.Plain), Data: probe.Quote(f.Text), ModTime: f.Time}
		switch given.Kind {
		case probe.Plain:
			given.Mode = cmp.Or(f.Mode, probe.FileMode)
		case probe.Folder:
			given.Mode, given.Data = cmp.Or(f.Mode, probe.FolderMode), ""
		case probe.HardLink:
			given.Data = probe.Text("work/" + f.Text)
		}
		c.Files = append(c.Files, given)
	}
	return c
}

// An Interface tells the roles of a program's words.
type Interface interface {
	IsCommand(words string) bool
	// Lookup returns the flag of a subcommand that has the given name, or nil.
	Lookup(command, name string) *usage.Flag
}

// From returns the input that a probe comes closest to.
func From(p *probe.Probe, known Interface) *Input {
	here, in := probe.Vars{"work": ".", "home": ".", "tmp": ".", "ext": "."}, &Input{}
	for _, step := range p.Steps {
		s := Step{Stdout: step.Stdout, Take: step.Take, Merge: step.Merge, Umask: step.Umask, Terminal: step.Terminal, Keys: step.Keys}
		if s.Stdout == probe.TTY {
			s.Stdout = ""
		}
		for name, value := range step.Env {
			s.SetEnv(name, value.Expand(here))
		}
		if s.Seekable = step.Stdin.Device == probe.Regular; s.Seekable || step.Stdin.Device == probe.Pipe {
			s.Stdin = &Data{Text: step.Stdin.Data.Expand(here)}
		}
		for _, f := range step.Files {
			if _, name, ok := strings.Cut(f.Path, "/"); ok && f.Kind != probe.Absent {
				given := File{Name: name, Kind: f.Kind, Mode: f.Mode, Time: f.ModTime, Data: Data{Text: f.Data.Expand(here)}}
				switch f.Kind {
				case probe.HardLink:
					_, given.Text, _ = strings.Cut(given.Text, "/")
				case probe.Plain:
					if given.Kind = ""; f.Mode == probe.FileMode {
						given.Mode = 0
					}
				}
				s.Put(given)
			}
		}
		s.Made = Made(&step.Want)
		var words []string
		for _, arg := range step.Args {
			words = append(words, arg.Expand(here))
		}
		in.Steps = append(in.Steps, s)
		in.SetWords(words, known)
	}
	return in
}

// Made returns the files that an outcome has made or changed in the working folder.
func Made(got *probe.Outcome) (names []string) {
	for _, f := range got.Changes {
		if name, ok := strings.CutPrefix(f.Path, "work/"); ok && f.Kind != probe.Absent && !strings.Contains(name, "{{") {
			names = append(names, name)
		}
	}
	return names
}

// SetWords gives the last step the arguments of a command line, each in its role.
func (in *Input) SetWords(words []string, known Interface) {
	s := in.Last()
	s.Args = nil
	for flags := true; len(words) > 0; {
		word, command := words[0], s.Command()
		words = words[1:]
		switch {
		case flags && len(word) > 1 && word[0] == '-':
			flags = word != "--"
			s.Args = append(s.Args, readFlags(word, command, known)...)
			if a := &s.Args[len(s.Args)-1]; a.Flag != nil {
				n := min(max(a.Flag.Arity-len(a.Values), 0), len(words))
				a.Values, words = append(a.Values, words[:n]...), words[n:]
			}
		case len(s.Of(Operand))+len(s.Of(Path)) == 0 && word != "" && known.IsCommand(strings.TrimSpace(command+" "+word)):
			s.Args = append(s.Args, NewArg(Command, word))
		case in.Holds(word):
			s.Args = append(s.Args, NewArg(Path, word))
		default:
			s.Args = append(s.Args, NewArg(Operand, word))
		}
	}
}

// readFlags reads one word, which may hold several short flags, and a value.
func readFlags(word, command string, known Interface) (args []Arg) {
	name, value, joined := strings.Cut(word, "=")
	if f := known.Lookup(command, name); f != nil && joined && len(name) > 2 {
		return []Arg{{Kind: Flag, Data: Data{Text: name}, Flag: f, Values: []string{value}, Joined: true}}
	}
	whole := []Arg{{Kind: Flag, Data: Data{Text: word}, Flag: known.Lookup(command, word)}}
	for i := 1; i < len(word) && whole[0].Flag == nil; i++ {
		a := Arg{Kind: Flag, Data: Data{Text: "-" + word[i:i+1]}, Attached: i > 1}
		if a.Flag = known.Lookup(command, a.Text); a.Flag == nil {
			return whole
		}
		if a.Flag.Arity > 0 && i+1 < len(word) {
			a.Values, a.Joined, i = []string{word[i+1:]}, true, len(word)
		}
		args = append(args, a)
	}
	if args == nil {
		return whole
	}
	return args
}

var absolutePath = regexp.MustCompile(`(?:^|[\s"'=(:,<@])(/[\w.-]+)`)

// Portable reports whether the input can be stored and means the same on any machine: it is
// within the limits, and names nothing outside its folder.
func (in *Input) Portable() bool {
	for _, s := range in.Steps {
		words := s.Words()
		if len(words) > maxWords || slices.ContainsFunc(slices.AppendSeq(words, maps.Values(s.Env)), leavesFolder) || !s.hasValidFiles() ||
			s.Stdin != nil && !isStorable(s.Stdin.Text) {
			return false
		}
	}
	return len(in.Steps) <= MaxSteps
}

func isStorable(text string) bool { return len(text) <= MaxDataBytes || probe.HasRecipe(text) }

func leavesFolder(word string) bool {
	if len(word) > maxArgBytes || strings.ContainsRune(word, 0) || strings.Contains(word, "../") || word == ".." || strings.HasSuffix(word, "=..") {
		return true
	}
	if !strings.Contains(word, "/") || word == "/dev/null" || word == "/dev/stdin" {
		return false
	}
	return strings.Trim(word, "/") == "" || slices.ContainsFunc(absolutePath.FindAllStringSubmatch(word, -1), func(m []string) bool {
		// To create a file in / fails in another way in each sandbox, and works in none.
		_, err := os.Lstat(m[1])
		return err == nil || strings.HasSuffix(word, m[1]) && !strings.Contains(word, " ")
	})
}

func (s *Step) hasValidFiles() bool {
	kinds := map[string]probe.Kind{}
	for _, f := range s.Files {
		kinds[f.Name] = cmp.Or(f.Kind, probe.Plain)
	}
	for _, f := range s.Files {
		if probe.CheckPath("work/"+f.Name) != nil || len(f.Name) > maxNameBytes || !isStorable(f.Text) ||
			f.Kind == probe.HardLink && kinds[f.Text] != probe.Plain || f.Kind == probe.Link && (f.Text == "" || leavesFolder(f.Text)) {
			return false
		}
		for dir := path.Dir(f.Name); dir != "."; dir = path.Dir(dir) {
			if kind, given := kinds[dir]; given && kind != probe.Folder {
				return false
			}
		}
	}
	return true
}

var keySeed = maphash.MakeSeed()

// Key is the same for inputs that give the same probe. It holds within one process.
func (in *Input) Key() uint64 {
	var h maphash.Hash
	h.SetSeed(keySeed)
	write := func(texts ...string) {
		for _, t := range texts {
			h.WriteString(t)
			h.WriteByte(0xfe)
		}
		h.WriteByte(0xfd)
	}
	for i := range in.Steps {
		s := &in.Steps[i]
		write(s.Words()...)
		if s.Stdin != nil {
			write(s.Stdin.Text)
		}
		for _, f := range s.Files {
			write(f.Name, string(f.Kind), f.Text)
			maphash.WriteComparable(&h, [2]int64{int64(f.Mode), f.Time.Unix()})
		}
		for _, name := range slices.Sorted(maps.Keys(s.Env)) {
			write(name, s.Env[name])
		}
		for _, k := range s.Keys {
			write(string(k.Mode), string(k.Data))
		}
		write(string(s.Stdout), s.Umask)
		maphash.WriteComparable(&h, [2]bool{s.Seekable, s.Merge})
		maphash.WriteComparable(&h, [3]int{s.Take.Lines, s.Terminal.Cols, s.Terminal.Rows})
	}
	return h.Sum64()
}
