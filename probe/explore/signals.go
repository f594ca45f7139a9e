package explore

import (
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/message"
)

// leadWords is how many words at the start of a wording tell what kind of error it is.
const leadWords = 4

func lead(wording string, words int) string {
	all := strings.Fields(wording)
	return strings.Join(all[:min(len(all), words)], " ")
}

// mostSignalBytes is how many bytes of a text give signals. More would mostly repeat them.
const mostSignalBytes = 1500

// A reading collects the signals of one run.
type reading struct {
	*explorer
	in      *input.Input
	r       *corpus.Result
	command string
	flags   []flagUse
	signals []corpus.Signal
}

// A flagUse names a flag in three degrees of detail.
type flagUse struct {
	name   string
	listed string // with its value, if the help lists that
	shaped string // with its value, or the shape of that
}

func (s *reading) add(f *corpus.Family, facts ...string) {
	s.signals = append(s.signals, f.Signal(facts...))
}

func (x *explorer) read(in *input.Input, r *corpus.Result) *reading {
	s := &reading{explorer: x, in: in, r: r, command: in.Last().Command()}
	for _, a := range in.Last().Args {
		if a.Flag == nil {
			continue
		}
		name := s.command + " " + a.Flag.Name()
		use := flagUse{name, name, name + "=" + valueShape(a.Value())}
		if slices.Contains(a.Flag.Values, a.Value()) {
			use.listed, use.shaped = name+"="+a.Value(), name+"="+a.Value()
		} else if in.Holds(a.Value()) {
			use.shaped = name
		}
		s.flags = append(s.flags, use)
	}
	slices.SortFunc(s.flags, func(a, b flagUse) int { return strings.Compare(a.listed, b.listed) })
	return s
}

// valueShape tells values apart by their form, and numbers also by their size.
func valueShape(value string) string {
	const shapeBytes = 7
	shape := text.Shape(value, shapeBytes)
	if n, err := strconv.ParseFloat(value, 64); err == nil {
		size, _ := slices.BinarySearch([]float64{0, 1, 9, 255, 1<<15 - 1, 1<<16 - 1, 1<<31 - 1, 1<<32 - 1, 1 << 62}, max(n, -n))
		return shape + strconv.Itoa(size)
	}
	return shape
}

// signals returns what a run shows, given that each part of its input has an effect.
func (x *explorer) signals(in *input.Input, r *corpus.Result) []corpus.Signal {
	s := x.read(in, r)
	s.code()
	if r.Wording != "" || !r.Worked {
		s.failure()
	}
	if !message.MissesFile(r.Wording) && r.Accepted() {
		s.success()
	} else if r.Printed {
		s.add(errorContext, "goes on after", r.Wording)
	}
	return s.signals
}

// equivalence returns what a run shows whose outcome is that of its parent: that the program
// takes another spelling, or a thing that makes no difference here.
func (x *explorer) equivalence(in *input.Input, r *corpus.Result) []corpus.Signal {
	s := x.read(in, r)
	s.code()
	if !in.Edit.Equivalent || !r.Worked {
		return s.signals
	}
	s.spellings()
	for _, trait := range in.Last().Traits() {
		s.add(surrounding, "no matter", trait)
		if len(s.flags) == 1 {
			s.add(spelling, trait, s.flags[0].shaped)
		}
	}
	if in.Edit.Focus != "" {
		s.add(focused, in.Edit.Place.Name, in.Edit.Focus)
	}
	return s.signals
}

func (s *reading) spellings() {
	step, afterOperand := s.in.Last(), false
	for i, a := range step.Args {
		afterOperand = afterOperand || a.Kind > input.Flag
		if a.Text == "-" || a.Text == "--" {
			s.add(surrounding, s.command, a.Text)
		}
		if a.Flag == nil {
			continue
		}
		name := s.command + " " + a.Flag.Name()
		shortened := !slices.Contains(a.Flag.Names, a.Text)
		repeated := slices.ContainsFunc(step.Args[:i], func(b input.Arg) bool { return b.Flag == a.Flag })
		for _, way := range []struct {
			name         string
			is, eachFlag bool // the second: a program may get it wrong for one flag alone
		}{{"shortened", shortened, true}, {"repeated", repeated, true}, {"joined", a.Joined, true}, {"attached", a.Attached, false}, {"late", afterOperand, false}} {
			if way.is {
				s.add(surrounding, "spelling", way.name, strconv.FormatBool(a.IsShort()))
			}
			if way.is && way.eachFlag {
				s.add(spelling, name, way.name, strconv.FormatBool(a.IsShort()))
			}
		}
		if !shortened && a.Text != a.Flag.Name() {
			s.add(valueWorks, name, "as", a.Text)
		}
	}
}

func (s *reading) failure() {
	const mostVariants = 12
	status, edit := string(s.r.Got.Status), s.in.Edit
	wording := status + " " + s.r.Wording
	// Where an echo was not recognised, one error has wordings without end.
	key := lead(s.r.Wording, leadWords)
	if variants := s.wordings[key]; variants == nil || len(variants.List) < mostVariants || variants.Has(s.r.Wording) {
		s.add(newError, wording)
	} else {
		if wording = status + " " + key; !message.MissesFile(s.r.Wording) {
			s.add(errorContext, s.r.Wording)
		}
	}
	s.add(errorContext, wording, s.command)
	for _, trait := range s.in.Last().Traits() {
		s.add(surroundsFlag, wording, trait)
	}
	if message.MissesFile(s.r.Wording) || message.RefusesFlag(s.r.Wording) || message.WantsValue(s.r.Wording) && edit.Place.Role == "" {
		return
	}
	for _, f := range s.flags {
		if len(s.flags) <= 2 && edit.Place.Role != input.AsData {
			s.add(errorContext, wording, f.shaped)
		} else {
			s.add(errorContext, wording, f.listed)
		}
	}
	if edit.Focus != "" && (edit.Place.Role != input.AsValue || edit.Tested) {
		s.add(focused, edit.Place.Name, edit.Focus, wording)
	} else if edit.Change != "" {
		s.add(errorContext, wording, edit.Change)
	}
	s.words(wording)
}

func (s *reading) success() {
	got, edit, step := s.r.Got, s.in.Edit, s.in.Last()
	output := string(got.Stdout)
	for _, f := range got.Changes {
		s.add(fileChange, s.command, string(f.Kind), f.Mode.String(), text.Shape(f.Modified, 1), hiddenFolder(f.Path))
		if output == "" && hiddenFolder(f.Path) == "" {
			output = string(f.Data)
		}
	}
	if n := len(got.Screens); n > 0 {
		output = string(got.Screens[n-1])
	}
	output = output[:min(len(output), mostSignalBytes)]
	outline, before := string(got.Status)+text.Outline(output), ""
	if n := len(s.in.Steps); n > 1 {
		before = s.in.Steps[n-2].Command()
		s.add(valueWorks, s.command, "after", before)
	}
	if s.r.Worked {
		s.add(commandWorks, s.command, string(got.Status), strconv.FormatBool(output != ""), strconv.FormatBool(len(got.Changes) > 0))
		s.add(valueWorks, s.command, string(got.Status), strconv.Itoa(min(len(step.Of(input.Operand)), 4)), strconv.Itoa(min(len(step.Of(input.Path)), 3)), strconv.FormatBool(step.Stdin != nil))
		s.signals = append(s.signals, corpus.Signal{Family: newOutcome, Key: s.r.Digest})
	}
	if edit.Focus != "" {
		s.add(focused, edit.Place.Name, edit.Focus, strconv.FormatBool(s.r.Printed))
	}
	if s.r.Worked && s.parsed(edit.Place) {
		for _, name := range edit.Constructs {
			s.add(constructs, edit.Place.Name, name)
		}
	}
	s.spellings()
	s.flagEffects(outline, output)
	s.texts(outline)
	s.output(output)
}

// parsed reports whether the form of the text at a place is likely to matter.
func (s *reading) parsed(at input.Place) bool {
	return at.Role != "" && (s.model.Validates(at) || at.Role != input.AsData || s.model.HasHint(at))
}

func (s *reading) flagEffects(outline, output string) {
	const shapeBytes, shapedLines = 10, 12
	traits := s.in.Last().Traits()
	for _, trait := range traits {
		s.add(surrounding, trait)
		s.add(surroundsFlag, trait, s.command, string(s.r.Got.Status), strings.Join(traits, ","))
	}
	data := s.in.At(input.DataOf(s.command))
	lines := text.Lines(output)
	for i, f := range s.flags {
		s.add(flagWorks, f.name)
		s.add(valueWorks, f.shaped)
		s.add(flagOnOutput, f.shaped, outline)
		s.add(flagOnOutput, f.listed, data.Lang)
		for _, line := range lines[:min(len(lines), shapedLines)] {
			if !text.IsBinary(output) && s.parsed(data.Place) || data.Place.Role == "" {
				s.add(flagOnOutput, f.listed, text.Shape(line, shapeBytes))
			}
		}
		for _, change := range s.r.Got.Changes {
			s.add(flagOnOutput, f.listed, string(change.Kind), change.Mode.String(), text.Shape(change.Modified, 1))
		}
		if s.in.Edit.Focus != "" {
			s.add(flagOnOutput, f.listed, s.in.Edit.Focus)
		}
		for _, trait := range traits {
			s.add(surroundsFlag, trait, f.shaped)
		}
		for j, g := range s.flags[:i] {
			s.add(flagsTogether, g.listed, f.listed)
			s.add(flagOnOutput, g.shaped, f.shaped)
			for _, h := range s.flags[:j] {
				s.add(flagsTogether, h.name, g.name, f.name)
			}
			for _, trait := range traits {
				s.add(flagOnOutput, trait, g.listed, f.listed)
			}
		}
	}
}

// texts adds the neighbouring tokens in the texts that were parsed: a stand-in for the rules
// of the program's grammar that they used.
func (s *reading) texts(outline string) {
	for _, t := range s.in.Texts() {
		if t.Place.Role == input.AsOperand {
			s.add(valueWorks, s.command, t.Place.Name, valueShape(t.Text))
		}
		if !s.r.Worked || !s.parsed(t.Place) || text.IsBinary(t.Text) {
			continue
		}
		last, head := "", t.Text[:min(len(t.Text), mostSignalBytes)]
		for _, span := range text.Scan(head) {
			token := span.In(head)
			if span.Class <= text.String {
				token = text.Shape(token, 3)
			}
			s.add(tokenPairs, t.Place.Name, last, token)
			last = token
		}
	}
	s.words(outline)
}

// words adds the names that a script calls, each with the given result. A word that the output
// merely repeats was data.
func (s *reading) words(result string) {
	for _, t := range s.in.Texts() {
		if !s.model.Validates(t.Place) || !s.model.IsScript(t) || len(t.Text) > mostSignalBytes {
			continue
		}
		words := text.Only(t.Text, text.Word)
		for _, span := range words {
			word := span.In(t.Text)
			if len(word) < 2 || len(word) > 2 && strings.Contains(string(s.r.Got.Stdout), word) || span.From > 0 && t.Text[span.From-1] == '.' && t.Place.Role != input.AsData {
				continue
			}
			arity := strconv.Itoa(text.Arity(t.Text[span.To:]))
			if s.r.Accepted() && result != s.r.Wording && s.r.Printed {
				s.add(wordWorks, word, arity)
			}
			if s.corpus.Has(wordWorks.Signal(word, arity)) && (s.r.Accepted() || len(words) <= 4) {
				s.add(wordOnOutput, word, result)
			}
		}
	}
}

// output adds the words of the program's own in an output, and the shapes in it.
func (s *reading) output(output string) {
	const gram, longestWord = 3, 16
	if text.IsBinary(output) {
		s.add(outputShape, text.Outline(output))
		return
	}
	given := s.in.AllText()
	for word := range strings.FieldsFuncSeq(output, func(r rune) bool { return r >= 0x80 || !text.IsLetter(byte(r)) }) {
		if len(word) <= longestWord && !strings.Contains(given, word) {
			s.add(outputWord, word)
		}
	}
	shape := text.Shape(output, mostSignalBytes)
	for i := 0; i+gram <= len(shape); i++ {
		if s.parsed(s.in.Edit.Place) || !strings.Contains(given, strings.Trim(shape[i:i+gram], "aAu0")) {
			s.add(outputShape, shape[i:i+gram])
		}
	}
}
