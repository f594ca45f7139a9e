package explore

import (
	_ "embed"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/usage"
)

//go:embed samples.txtar
var samplesArchive []byte

// A Sample is an input file to start from.
type Sample struct{ Name, Data string }

// A command is the program, or one of its subcommands.
type command struct {
	path     []string
	flags    []*usage.Flag
	synopses [][]usage.Word
}

// knowledge is all that the explorer has learnt of a program's interface.
type knowledge struct {
	commands  []*command // the program itself is first
	flags     map[string]*usage.Flag
	env       bag
	helpWords map[string]int     // how often the help has each, in lower case
	printed   map[probe.Text]int // how many kept calls have each stdout

	samples     []Sample // of the user, and of common formats
	shown       []Sample // in the docs, or by the program
	expressions bag      // small values and expressions of common languages
	configNames bag      // such as ".toolrc"

	// Words, by how likely they are to mean something to the program.
	offered, coded, prose bag
	marks                 bag // operators and other punctuation

	// Of inputs that worked.
	goodWords, argTerms, dataTerms, dataLines bag
}

func newKnowledge(samples []Sample) *knowledge {
	k := &knowledge{
		commands: []*command{{}}, samples: slices.Clone(samples),
		flags: map[string]*usage.Flag{}, helpWords: map[string]int{}, printed: map[probe.Text]int{},
	}
	for _, f := range txtar.Parse(samplesArchive).Files {
		if f.Name == "expressions" {
			k.expressions.add(strings.Split(strings.TrimSpace(string(f.Data)), "\n")...)
		} else {
			k.samples = append(k.samples, Sample{f.Name, string(f.Data)})
		}
	}
	binary := make([]byte, 0, 96)
	for i := range 48 {
		binary = append(binary, byte(i*i*7))
	}
	k.samples = append(k.samples, Sample{"a.bin", string(append(binary, make([]byte, 48)...)) + "\x7f\xff text\n"})
	k.marks.add(strings.Fields(`| , ; + - * / % == != < <= > >= = += -= *= /= |= && || // ? ! : . .. $ @ # & ^ ~ \ " ' ( ) [ ] { } ` + "`")...)
	k.env.add("NO_COLOR")
	return k
}

// commandOf returns the subcommand that the arguments select.
func (k *knowledge) commandOf(args []string) *command {
	best := k.commands[0]
	for _, c := range k.commands {
		if len(c.path) > len(best.path) && len(args) >= len(c.path) && slices.Equal(args[:len(c.path)], c.path) {
			best = c
		}
	}
	return best
}

// learnPage adds what a page says about the flags of a command.
func (k *knowledge) learnPage(c *command, page usage.Page) {
	const mostFlags = 400
	for _, f := range page.Flags {
		i := slices.IndexFunc(c.flags, func(old *usage.Flag) bool { return slices.Contains(old.Names, f.Name()) })
		if i >= 0 {
			addValues(c.flags[i], f.Values)
			continue
		}
		if len(c.flags) < mostFlags {
			c.flags = append(c.flags, f)
		}
		for _, name := range f.Names {
			if k.flags[name] == nil {
				k.flags[name] = f
			}
		}
	}
	for _, name := range page.Env {
		// These would change how the runtime or the loader behaves, not the program.
		if !runtimeVar.MatchString(name) && len(k.env.list) < 60 {
			k.env.add(name)
		}
	}
}

func addValues(f *usage.Flag, values []string) {
	for _, v := range values {
		if !slices.Contains(f.Values, v) && len(f.Values) < 80 {
			f.Values = append(f.Values, v)
		}
	}
}

var (
	runtimeVar = regexp.MustCompile(`^(LD_|GCOV_|LLVM_|RUST_|MALLOC_|GO[A-Z]+$|PATH$|PWD$|TMPDIR$)`)
	identifier = regexp.MustCompile(`[@$]?[A-Za-z_]\w{1,30}`)
	dotFile    = regexp.MustCompile(`(?:^|[\s"'/` + "`" + `*_])(\.[a-z][\w-]*(?:rc|config|ignore|\.toml|\.ya?ml|\.json|\.conf)|[a-z][\w-]*\.(?:conf|cfg|toml))\b`)
	literal    = regexp.MustCompile(`(?m)//.*$|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|` + "`[^`]*`")
	envCall    = regexp.MustCompile(`(?i)(?:getenv|lookupenv|env::var(?:_os)?)\("(\w+)"`)
)

// learnText adds the words and file names of some documentation.
func (k *knowledge) learnText(text string) {
	k.prose.add(identifier.FindAllString(text, -1)...)
	for _, m := range dotFile.FindAllStringSubmatch(text, -1) {
		k.configNames.add(m[1])
	}
}

// learnBlocks adds the code in a doc, and returns its examples as inputs.
func (k *knowledge) learnBlocks(blocks []usage.Block, program string) []*input {
	examples, data := usage.Examples(blocks, program)
	for _, b := range data {
		switch {
		case b.Inline && !strings.HasPrefix(b.Text, "-") && len(b.Text) < 200:
			k.coded.add(identifier.FindAllString(b.Text, -1)...)
			k.offered.add(b.Text)
		case !b.Inline && len(b.Text) < maxDataBytes && b.Language != "text":
			name := "a." + b.Language
			if m := dotFile.FindStringSubmatch(b.Before); m != nil {
				name = m[1]
			}
			k.shown = append(k.shown, Sample{name, b.Text})
		}
	}
	var inputs []*input
	for _, example := range examples {
		inputs = append(inputs, k.inputOfExample(example))
	}
	return inputs
}

func (k *knowledge) inputOfExample(example usage.Example) *input {
	in := call(example.Args...)
	in.pattern, in.stdin = "example", example.Stdin
	maps.Copy(in.env, example.Env)
	content := func(name string) (string, bool) {
		if data, ok := example.Files[path.Clean(name)]; ok {
			return data, true
		}
		return k.sampleFor(name)
	}
	if example.StdinFile != "" {
		data, _ := content(example.StdinFile)
		in.stdin = &data
	}
	for _, arg := range in.args {
		for _, name := range strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(`"'=() `, r) }) {
			if data, ok := content(name); ok && probe.CheckPath("work/"+path.Clean(name)) == nil && !path.IsAbs(name) && path.Ext(name) != name {
				in.files[path.Clean(name)] = plain(data)
			}
		}
	}
	return in
}

// sampleFor returns a sample in the format that a file's name suggests.
func (k *knowledge) sampleFor(name string) (string, bool) {
	ext := strings.NewReplacer(".yml", ".yaml", ".htm", ".html", ".hcl", ".tf").Replace(strings.ToLower(path.Ext(name)))
	for _, s := range k.samples {
		if path.Ext(s.Name) == ext || path.Ext(s.Name) == path.Ext(name) {
			return s.Data, ext != ""
		}
	}
	return "", false
}

// learnSource adds the string literals of a source file, up to any tests in it.
func (k *knowledge) learnSource(src string) {
	src, _, _ = strings.Cut(src, "#[cfg(test)]")
	for _, m := range envCall.FindAllStringSubmatch(src, -1) {
		k.learnPage(k.commands[0], usage.Page{Env: m[1:]})
	}
	for _, quoted := range literal.FindAllString(src, -1) {
		text, err := strconv.Unquote(quoted)
		switch {
		case err != nil || text == "" || len(text) > 60 || strings.ContainsAny(text, " \x00") || strings.Count(text, "/") > 1 && len(text) > 4:
		case strings.HasPrefix(text, "--") && len(text) > 3 && isLetter(text[2]):
			k.learnPage(k.commands[0], usage.Parse(text))
		case identifier.FindString(text) == text:
			k.coded.add(text)
		case len(text) <= 4:
			k.marks.add(text)
		default:
			k.learnText(text)
			k.prose.add(text)
		}
	}
}

// learnReply adds the values and names that the program offers in an answer.
func (k *knowledge) learnReply(in *input, got *probe.Outcome) {
	stdout, stderr := string(got.Stdout), string(got.Stderr)
	if first, _, _ := strings.Cut(stderr, "\n\n"); len(first) < 1500 && !strings.Contains(strings.ToLower(first), "usage") {
		choices := slices.DeleteFunc(usage.Choices(first), func(choice string) bool {
			return strings.ContainsAny(choice, "0123456789") && len(choice) > 6 || in.contains(choice) && len(choice) > 2
		})
		for _, arg := range in.args {
			name, _, _ := strings.Cut(arg, "=")
			if f := k.flags[name]; f != nil && len(choices) > 1 && (f.Arity > 0 || name != arg) {
				addValues(f, choices)
			}
		}
		k.coded.add(choices...)
	}
	// A long list of names that were not in the input is a list of what it knows.
	words := slices.DeleteFunc(identifier.FindAllString(stdout, 2000), in.contains)
	if len(words) >= 20 && strings.Count(stdout, " ") < 3*len(words) && !strings.Contains(stdout, " the ") && !strings.Contains(stdout, "{{") {
		k.offered.add(words...)
	}
}

// learnSuccess adds the parts of an input that the program accepted.
func (k *knowledge) learnSuccess(in *input) {
	const longest = 80
	for _, i := range k.operands(in) {
		for _, t := range terms(in.args[i]) {
			if t.to-t.from <= longest {
				k.argTerms.add(t.in(in.args[i]))
			}
		}
		k.goodWords.add(identifier.FindAllString(in.args[i], -1)...)
	}
	for _, s := range in.dataSlots() {
		for _, t := range terms(s.text) {
			if t.to-t.from <= longest {
				k.dataTerms.add(t.in(s.text))
			}
		}
		k.dataLines.add(lines(s.text)...)
	}
}

func (in *input) contains(text string) bool {
	return slices.ContainsFunc(in.args, func(arg string) bool { return strings.Contains(arg, text) }) ||
		slices.ContainsFunc(in.dataSlots(), func(s slot) bool { return strings.Contains(s.text, text) })
}

// A use is a flag in an input's arguments, with its values.
type use struct {
	flag     *usage.Flag
	from, to int
}

// uses returns the known flags in an input.
func (k *knowledge) uses(in *input) []use {
	var found []use
	for i := 0; i < len(in.args); i++ {
		name, _, joined := strings.Cut(in.args[i], "=")
		if f := k.flags[name]; f != nil {
			u := use{f, i, i + 1}
			if !joined {
				u.to = min(i+1+f.Arity, len(in.args))
			}
			found, i = append(found, u), u.to-1
		}
	}
	return found
}

// operands returns the positions of the arguments that are free text: neither
// subcommands, flags, their values, nor files.
func (k *knowledge) operands(in *input) []int {
	var found []int
	uses := k.uses(in)
	for i := len(k.commandOf(in.args).path); i < len(in.args); i++ {
		arg := in.args[i]
		isFlag := len(arg) > 1 && arg[0] == '-' && (isLetter(arg[1]) || arg[1] == '-')
		if !isFlag && !in.isPath(arg) && !slices.ContainsFunc(uses, func(u use) bool { return u.from <= i && i < u.to }) {
			found = append(found, i)
		}
	}
	return found
}
