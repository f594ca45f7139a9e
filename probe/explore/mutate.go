package explore

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// mutations vary an input by its structure and by its tokens.
var mutations = pattern{"mutation", slices.Concat(
	textOperators(operandSlot), textOperators(dataSlot),
	[]operator{
		edit(operandSlot, compose), edit(operandSlot, apply), sweepWords, retryWords, sweepMarks,
		edit(dataSlot, keepLines), edit(dataSlot, spliceLines), edit(dataSlot, breakLine),
		swapData, swapSample, borrowOperand, moveData, addOperand, addConfig, switchCommand, followSynopsis,
	},
)}

// A chooser picks the text that an edit changes. If there is none, what it
// returns ignores the edit.
type chooser func(*explorer, *input) slot

var noSlot = slot{set: func(string) {}}

func operandSlot(x *explorer, in *input) slot {
	if operands := x.operands(in); len(operands) > 0 {
		return in.argSlot(pick(x.rand, operands))
	}
	return noSlot
}

func dataSlot(x *explorer, in *input) slot {
	if slots := in.dataSlots(); len(slots) > 0 {
		return pick(x.rand, slots)
	}
	return noSlot
}

func anySlot(x *explorer, in *input) slot {
	slots := in.dataSlots()
	for _, i := range x.operands(in) {
		slots = append(slots, in.argSlot(i))
	}
	for _, u := range x.uses(in) {
		if u.to-u.from > 1 {
			slots = append(slots, in.argSlot(u.to-1))
		}
	}
	if len(slots) == 0 {
		return noSlot
	}
	return pick(x.rand, slots)
}

func edit(choose chooser, change func(*explorer, slot) string) operator {
	return func(x *explorer, in *input) {
		s := choose(x, in)
		s.set(change(x, s))
	}
}

func textOperators(choose chooser) []operator {
	return []operator{
		edit(choose, func(x *explorer, s slot) string {
			return pick(x.rand, terms(s.text)).replace(s.text, x.term(s.isArg))
		}),
		edit(choose, func(x *explorer, s slot) string {
			return pick(x.rand, ofClass(s.text, wordClass)).replace(s.text, x.word())
		}),
		edit(choose, func(x *explorer, s slot) string {
			return pick(x.rand, ofClass(s.text, markClass, bracketClass)).replace(s.text, pick(x.rand, x.marks.list))
		}),
		edit(choose, func(x *explorer, s slot) string {
			at := pick(x.rand, scan(s.text)).to
			mark := pick(x.rand, x.marks.list)
			return span{from: at, to: at}.replace(s.text, pick(x.rand, []string{
				mark, mark, " " + mark + " ", mark + x.term(s.isArg), " " + x.word() + " ", x.term(s.isArg),
			}))
		}),
		edit(choose, func(x *explorer, s slot) string {
			t := pick(x.rand, terms(s.text))
			return t.replace(s.text, x.wrap(t.in(s.text), s.isArg))
		}),
	}
}

// wrap puts a term into brackets, or in place of a part of another term.
func (x *explorer) wrap(term string, forArg bool) string {
	outer := x.term(forArg)
	if inner := terms(outer); len(inner) > 1 && x.rand.IntN(2) == 0 {
		return pick(x.rand, inner).replace(outer, term)
	}
	return strings.Replace(pick(x.rand, []string{"(_)", "[_]", "{_}", `"_"`, "_,_", "-_", "_[0]", "_[1:]", "_[]", "_.a", `{"a":_}`, "_?"}), "_", term, 2)
}

// compose joins an expression to another with an operator.
func compose(x *explorer, s slot) string {
	operator := pick(x.rand, []string{"|", "|", pick(x.rand, x.marks.list[:21]), pick(x.rand, x.marks.list), x.word()})
	left, right := s.text, x.term(true)
	switch x.rand.IntN(4) {
	case 0:
		left, right = right, left
	case 1:
		left = x.term(true)
	}
	return left + " " + operator + " " + right
}

// sweepMarks tries each word and mark in turn in place of one in the data.
func sweepMarks(x *explorer, in *input) {
	s := dataSlot(x, in)
	words, class := &x.coded, wordClass
	if x.rand.IntN(2) == 0 || len(words.list) == 0 {
		words, class = &x.marks, markClass
	}
	key := sweep{words, "data"}
	x.swept[key]++
	word := words.list[x.swept[key]%len(words.list)]
	if line := pick(x.rand, lines(s.text)); x.rand.IntN(2) == 0 {
		s.set(pick(x.rand, ofClass(line, class)).replace(line, word))
	} else {
		s.set(pick(x.rand, []string{word, word + " " + line, word + " a " + line, "a " + word + " " + line}))
	}
}

func keepLines(x *explorer, s slot) string {
	all := lines(s.text)
	if len(all) < 2 {
		return s.text
	}
	from := x.rand.IntN(len(all))
	to := min(len(all), from+1+x.rand.IntN(1+x.rand.IntN(8)))
	if x.rand.IntN(3) == 0 {
		return strings.Join(slices.Delete(all, from, to), "")
	}
	return strings.Join(all[from:to], "")
}

func spliceLines(x *explorer, s slot) string {
	all := lines(s.text)
	more := pick(x.rand, pick(x.rand, [][]string{x.dataLines.list, x.dataLines.list, all, {"\n", "# note\n"}}))
	if other := pick(x.rand, x.working); other != nil && x.rand.IntN(3) == 0 {
		more = pick(x.rand, other.in.dataSlots()).text
	}
	return strings.Join(slices.Insert(all, x.rand.IntN(len(all)+1), more), "")
}

// breakLine changes the layout and not the tokens, which is all that a formatter
// is about.
func breakLine(x *explorer, s slot) string {
	text := s.text
	for range 1 + x.rand.IntN(3) {
		t := pick(x.rand, ofClass(text, spaceClass, bracketClass, markClass))
		if t.class != spaceClass && t.in(text) != ";" {
			t.from = t.to
		}
		text = t.replace(text, pick(x.rand, []string{"\n", "\n", "\n\n", " # note\n", "\n# note\n", " \\\n", "  ", "", "\n  "}))
	}
	return text
}

// swapData runs the call on the data of another that worked.
func swapData(x *explorer, in *input) {
	other := pick(x.rand, x.working)
	if other == nil {
		return
	}
	if x.host != nil && x.rand.IntN(4) == 0 {
		other = &entry{in: x.host}
	}
	mine, theirs := pick(x.rand, in.fileNames()), pick(x.rand, other.in.fileNames())
	switch data := pick(x.rand, other.in.dataSlots()).text; {
	case mine != "" && theirs != "":
		in.files[mine] = other.in.files[theirs]
		in.rename(mine, theirs)
	case len(in.dataSlots()) == 0:
		in.stdin = &data
	default:
		dataSlot(x, in).set(data)
	}
}

func swapSample(x *explorer, in *input) {
	s := x.sample()
	if x.rand.IntN(3) == 0 {
		s = Sample{"", pick(x.rand, edgeValues) + "\n"}
	}
	name := pick(x.rand, in.fileNames())
	if name == "" {
		in.stdin = &s.Data
		return
	}
	in.files[name] = plain(s.Data)
	if s.Name != "" {
		in.rename(name, s.Name)
	}
}

func borrowOperand(x *explorer, in *input) {
	if other := pick(x.rand, x.working); other != nil {
		operandSlot(x, in).set(operandSlot(x, other.in).text)
		if x.rand.IntN(4) == 0 {
			maps.Copy(in.env, other.in.env)
		}
	}
}

// moveData moves data between stdin, a file, a folder and a file of another name.
func moveData(x *explorer, in *input) {
	name := pick(x.rand, in.fileNames())
	switch n := x.rand.IntN(4); {
	case name == "" && in.stdin != nil:
		name = "a" + path.Ext(x.sample().Name)
		in.files[name], in.args, in.stdin = plain(*in.stdin), append(in.args, name), nil
	case name == "":
	case n == 0:
		in.stdin = new(in.files[name].data)
		in.args = slices.DeleteFunc(in.args, func(arg string) bool { return arg == name })
		delete(in.files, name)
	case n == 1:
		dir := x.addTree(in)
		in.args = append(slices.DeleteFunc(in.args, func(arg string) bool { return arg == name || arg == dir }), dir)
		delete(in.files, name)
	default:
		ext := pick(x.rand, []string{path.Ext(x.sample().Name), "." + x.word(), ""})
		if f := x.flag(in); f != nil && len(f.Values) > 0 {
			ext = "." + pick(x.rand, f.Values)
		}
		in.rename(name, "a"+ext)
	}
}

func addOperand(x *explorer, in *input) {
	var operand string
	switch x.rand.IntN(6) {
	case 0:
		operand = x.addTree(in)
	case 1, 2:
		operand = x.addFile(in)
	case 3:
		operand = x.word()
	default:
		operand = x.term(true)
	}
	at := len(in.args)
	if i := slices.IndexFunc(in.args, in.isPath); i >= 0 && x.rand.IntN(2) == 0 {
		at = i
	}
	in.args = slices.Insert(in.args, at, operand)
}

// addConfig adds a file of a name that the docs mention, such as ".toolrc".
func addConfig(x *explorer, in *input) {
	name := pick(x.rand, x.configNames.list)
	if name == "" {
		return
	}
	data := x.sample().Data
	for _, s := range x.shown {
		if s.Name == name && x.rand.IntN(3) > 0 {
			data = s.Data
		}
	}
	in.files[name] = plain(data)
	if x.rand.IntN(3) == 0 {
		in.env["HOME"] = "."
	}
}

func switchCommand(x *explorer, in *input) {
	in.args = append(slices.Clone(pick(x.rand, x.commands).path), in.args[len(x.commandOf(in.args).path):]...)
}
