package explore

import (
	"path"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/usage"
)

var (
	edgeNumbers = strings.Fields(`0 1 -1 2 3 7 8 10 16 64 255 256 1000 0.5 -0 1e3 1e1000 1e-9 0x10 010 2147483648 ` +
		`9007199254740993 9223372036854775807 -9223372036854775808 18446744073709551616`)
	edgeTexts = []string{
		"", " ", "\n", "\r\n", "\t", "é", "世界", "😀", "e\u0301", "\xff", "\x00", "\x1b[1m", "\x7f", `\`, `\n`, `\u00e9`, `\ud83d\ude00`, `\x41`,
		`"`, "'", "%s", "*", "-", "\ufeff", "\\\n", strings.Repeat("a", 130),
	}
	edgeValues = []string{
		"null", "true", "false", "0", "1", "-1", "2", "1.5", `""`, `"a"`, `"a b"`, `"1"`, `"é"`, `","`, `"g"`, "[]", "[0]", "[1,2]", `["a"]`,
		`["a",0]`, "[[1],[2]]", "[null]", "{}", `{"a":1}`, `{"a":{"b":2}}`, `[{"a":1}]`, "100000000000000000000", "1e1000",
	}
	commonValues = []string{"1", "2", "0", "a", "4", "10", "true", "false", "auto", "always", "never", "json", ",", "a=b", "*.txt", "1k", "1s", "1,2", "1:3", "%s"}
)

// word returns a word that may mean something to the program.
func (x *explorer) word() string {
	for {
		if list := pick(x.rand, [][]string{
			x.goodWords.list, x.goodWords.list, x.offered.list, x.coded.list, x.coded.list, x.prose.list, x.expressions.list,
		}); len(list) > 0 {
			return pick(x.rand, list)
		}
	}
}

// term returns a value or an expression for an argument or for data.
func (x *explorer) term(forArg bool) string {
	pool := x.dataTerms.list
	if forArg {
		pool = x.argTerms.list
	}
	switch n := x.rand.IntN(10); {
	case n < 4 && len(pool) > 0:
		return pick(x.rand, pool)
	case n < 6 && forArg:
		return pick(x.rand, x.expressions.list)
	}
	return pick(x.rand, edgeValues)
}

func (x *explorer) sample() Sample {
	if len(x.shown) > 0 && x.rand.IntN(3) == 0 {
		return pick(x.rand, x.shown)
	}
	return pick(x.rand, x.samples)
}

// addFile gives the input a file, and returns its name.
func (x *explorer) addFile(in *input) string {
	s := x.sample()
	if other := pick(x.rand, x.working); other != nil && x.rand.IntN(2) == 0 {
		if name := pick(x.rand, other.in.fileNames()); name != "" {
			in.files[name] = other.in.files[name]
			return name
		}
		if operands := x.operands(other.in); len(operands) > 0 && x.rand.IntN(2) == 0 {
			s = Sample{"script", other.in.args[operands[0]] + "\n"}
		} else if other.in.stdin != nil {
			s = Sample{"input", *other.in.stdin}
		}
	}
	in.files[s.Name] = plain(s.Data)
	return s.Name
}

// addTree gives the input a folder with files of many kinds, and returns its name.
func (x *explorer) addTree(in *input) string {
	for _, name := range in.fileNames() {
		if !strings.Contains(name, "/") && name != "d" {
			in.files["d/"+name] = in.files[name]
		}
	}
	for _, dir := range []string{"d/", "d/sub/", "d/.hidden/", "d/sub/deep/"}[:1+x.rand.IntN(4)] {
		s := x.sample()
		in.files[dir+s.Name] = plain(s.Data[:min(len(s.Data), 200)])
	}
	extras := map[string]file{
		"d/empty": {kind: probe.Folder}, "d/link": {kind: probe.Link, data: "sub"}, "d/broken": {kind: probe.Link, data: "missing"},
		"d/run": {kind: probe.Plain, data: "#!/bin/sh\necho  a\n", executable: true}, "d/.gitignore": plain("*.txt\n!a*\nsub/\n"),
		"d/a b é.txt": plain(""), "d/10": plain("1\n"), "d/.git/HEAD": plain("x\n"),
	}
	for _, name := range (&input{files: extras}).fileNames() {
		if x.rand.IntN(2) == 0 {
			in.files[name] = extras[name]
		}
	}
	return "d"
}

// value returns a value for a flag, adding any file that it names to the input.
func (x *explorer) value(f *usage.Flag, in *input) string {
	hints := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(f.Hint+" "+f.Name(), w) })
	}
	switch n := x.rand.IntN(20); {
	case n < 13 && len(f.Values) > 0:
		return pick(x.rand, f.Values)
	case n < 15 && hints("dir", "folder"), n == 15 && hints("path"):
		return x.addTree(in)
	case n < 12 && hints("file", "path", "config"), n == 16:
		return x.addFile(in)
	case n < 15 && (hints("int", "num", "count", "size", "len", "width", "level", "depth") || f.Hint == "n"):
		return pick(x.rand, edgeNumbers[:12])
	case n == 17:
		return x.word()
	case n == 18:
		return x.term(true)
	case n == 19:
		return pick(x.rand, append(letters.FindAllString(f.Help, -1), "a"))
	}
	return pick(x.rand, commonValues)
}

// addFlag puts a flag into the input, with the given values or fitting ones.
func (x *explorer) addFlag(in *input, f *usage.Flag, values ...string) {
	words := append([]string{f.Name()}, values...)
	if len(values) == 0 && x.rand.IntN(4) == 0 {
		words[0] = pick(x.rand, f.Names)
	}
	for len(words) <= f.Arity || len(words) == 1 && len(f.Values) > 0 && x.rand.IntN(4) == 0 {
		if len(words) == 1 && f.Arity == 2 {
			words = append(words, "a") // a name, for the value that follows
		} else {
			words = append(words, x.value(f, in))
		}
	}
	if len(words) == 2 && (f.Arity == 0 || len(words[0]) > 2 && x.rand.IntN(6) == 0) {
		words = []string{words[0] + "=" + words[1]}
	}
	in.args = slices.Insert(in.args, len(x.commandOf(in.args).path), words...)
}

// flag returns a flag that the input's command takes, or nil.
func (x *explorer) flag(in *input) *usage.Flag {
	flags := x.commandOf(in.args).flags
	if len(flags) == 0 {
		flags = x.commands[0].flags
	}
	f := pick(x.rand, flags)
	// A flag that the help describes is likelier to be real than one in passing.
	if f != nil && (f.Help == "" || strings.Contains(f.Name(), "help") || strings.Contains(f.Name(), "version")) {
		f = pick(x.rand, flags)
	}
	return f
}

// rename gives a file another name, in the arguments too.
func (in *input) rename(from, to string) {
	f := in.files[from]
	delete(in.files, from)
	in.files[to] = f
	for i, arg := range in.args {
		if path.Clean(arg) == from {
			in.args[i] = to
		}
	}
}
