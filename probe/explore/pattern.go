package explore

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/usage"
)

// A pattern is a way to probe. Each probe keeps the name of the one that made it.
type pattern struct {
	name      string
	operators []operator
}

// An operator changes a copy of an input. It may leave it as it is.
type operator func(x *explorer, in *input)

// patterns are the four of the SpecFirst paper, and plain mutation.
var patterns = []pattern{boundaries, errorPaths, flagCombinations, outputFormats, mutations}

// IsMutation reports whether a probe of the named pattern was made by editing
// another, rather than taken from docs, a sample or a person.
func IsMutation(name string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.name == name })
}

// boundaries tries the empty, the huge and the unusual.
var boundaries = pattern{"boundary", []operator{
	edit(anySlot, func(x *explorer, s slot) string {
		return pick(x.rand, ofClass(s.text, numberClass)).replace(s.text, pick(x.rand, edgeNumbers))
	}),
	edit(anySlot, func(x *explorer, s slot) string {
		t := pick(x.rand, ofClass(s.text, stringClass, wordClass, spaceClass))
		at := min(t.from+1, len(s.text))
		return span{from: at, to: at}.replace(s.text, pick(x.rand, edgeTexts))
	}),
	edit(dataSlot, func(x *explorer, s slot) string {
		return pick(x.rand, []string{
			"", "\n", strings.TrimSuffix(s.text, "\n"), strings.ReplaceAll(s.text, "\n", "\r\n"), "\ufeff" + s.text, s.text + s.text,
			"\n\n" + s.text + "\n\n", strings.Repeat(s.text, 5000/(len(s.text)+1)), strings.ReplaceAll(s.text, " ", "\n"),
		})
	}),
	func(x *explorer, in *input) {
		if f := x.flag(in); f != nil && f.Arity > 0 {
			x.addFlag(in, f, pick(x.rand, pick(x.rand, [][]string{edgeNumbers, edgeTexts})))
		}
	},
}}

// errorPaths breaks a call that may have worked.
var errorPaths = pattern{"error-path", []operator{
	edit(anySlot, func(x *explorer, s slot) string { return s.text[:pick(x.rand, scan(s.text)).to] }),
	edit(anySlot, func(x *explorer, s slot) string { return pick(x.rand, scan(s.text)).replace(s.text, "") }),
	func(x *explorer, in *input) {
		name, f := pick(x.rand, in.fileNames()), x.flag(in)
		switch n := x.rand.IntN(8); {
		case n == 0 && name != "":
			delete(in.files, name)
		case n == 1 && name != "":
			in.files[name] = pick(x.rand, []file{{kind: probe.Folder}, {kind: probe.Link, data: "missing"}})
		case n == 2 && f != nil:
			in.args = append(in.args, f.Name()) // without its value
		case n == 3 && f != nil:
			x.addFlag(in, f, "bogus")
		case n == 4:
			in.stdout = probe.Full
		case n == 5 && len(in.args) > 0:
			i := x.rand.IntN(len(in.args))
			in.args = slices.Delete(in.args, i, i+1)
		default:
			in.args = slices.Insert(in.args, x.rand.IntN(len(in.args)+1), pick(x.rand, []string{"--bogus", "-%", "--", "-", "", "missing.txt"}))
		}
	},
}}

// flagCombinations adds flags: any one, and every pair in turn.
var flagCombinations = pattern{"flag-combination", []operator{
	func(x *explorer, in *input) {
		if f := x.flag(in); f != nil {
			x.addFlag(in, f)
		}
	},
	func(x *explorer, in *input) {
		if flags := x.commandOf(in.args).flags; len(flags) > 1 {
			// A large prime steps through all pairs, far apart at first.
			x.pairs++
			n := x.pairs * 7919 % (len(flags) * len(flags))
			x.addFlag(in, flags[n/len(flags)])
			x.addFlag(in, flags[n%len(flags)])
		}
	},
	func(x *explorer, in *input) {
		if u := pick(x.rand, x.uses(in)); u.flag != nil {
			in.args = slices.Delete(in.args, u.from, u.to)
			if x.rand.IntN(3) > 0 {
				x.addFlag(in, u.flag)
			}
		}
	},
	func(x *explorer, in *input) {
		if other := pick(x.rand, x.working); other != nil {
			for _, u := range x.uses(other.in) {
				in.args = slices.Insert(in.args, len(x.commandOf(in.args).path), other.in.args[u.from:u.to]...)
			}
		}
	},
	// A flag may define a name for the operand, or say that it is a file.
	func(x *explorer, in *input) {
		f, s := x.flag(in), operandSlot(x, in)
		switch {
		case f == nil:
			return
		case f.Arity == 2:
			s.set("$a")
		case f.Arity == 0 && strings.Contains(f.Name()+f.Help, "file"):
			in.files["script"] = plain(s.text + "\n")
			s.set("script")
		default:
			return
		}
		x.addFlag(in, f)
	},
	func(x *explorer, in *input) {
		in.env[pick(x.rand, x.env.list)] = pick(x.rand, []string{"1", "", "true", "a", ".", "1;31:32", "80", x.word()})
	},
}}

var formatWords = regexp.MustCompile(`(?i)format|output|print|colou?r|style|json|yaml|csv|xml|html|indent|raw|pretty|compact|verbose|quiet`)

// outputFormats shows the same data in each form that the program offers.
var outputFormats = pattern{"output-format", []operator{
	func(x *explorer, in *input) {
		flags := slices.DeleteFunc(slices.Clone(x.commandOf(in.args).flags), func(f *usage.Flag) bool {
			return !formatWords.MatchString(f.Name() + " " + f.Help)
		})
		if f := pick(x.rand, flags); f != nil {
			x.addFlag(in, f)
		}
	},
	// What a program writes, it can often read.
	func(x *explorer, in *input) {
		if len(x.outputs) > 0 {
			output := pick(x.rand, x.outputs)
			dataSlot(x, in).set(output.Data)
			if name := pick(x.rand, in.fileNames()); name != "" && path.Ext(output.Name) != "" {
				in.rename(name, output.Name)
			} else if f := x.flag(in); f != nil {
				x.addFlag(in, f)
			}
		}
	},
}}
