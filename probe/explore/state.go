package explore

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/usage"
)

// The jobs here offer what one call has made to the next. That is the only way to a format of
// the program's own, or to a subcommand that works on what another has set up.

// planState plans what follows from an entry that worked.
func (x *explorer) planState(e *corpus.Entry, newCommand, newFlag bool) {
	const urgentReadBack, mostReadBack, mostWritten = 2, 6, 200 // kinds of output
	step := e.Last()
	if c := x.model.Command(step.Command()); x.first("worked", c) && c.Name != "" {
		for _, f := range c.Flags {
			x.planFlag(c, f)
		}
	}
	if len(step.Made) > 0 && len(x.model.Commands) > 1 && newCommand {
		for _, c := range x.model.Commands[1:] {
			when := later
			if !c.Worked {
				when = now
			} else if len(e.Steps) > 1 {
				when = soon
			}
			x.plan(when, "after", samplePattern, func(t *task) { t.tryAfter(e, c) })
		}
	}
	for _, written := range outputsOf(e) {
		if !e.Steady || !newCommand && !newFlag && (len(step.Of(input.Flag)) != 1 || !x.first("wrote", x.flagNames(e))) {
			break
		}
		if len(x.model.Written) < mostWritten {
			x.model.Written = append(x.model.Written, written)
		}
		isFile := slices.Contains(step.Made, written.Name)
		if x.readBacks < mostReadBack && x.first("read back", text.Outline(written.Text), isFile) {
			when := soon
			if x.readBacks++; x.readBacks > urgentReadBack {
				when = idle
			}
			x.plan(when, "read-back", operator.OutputFormat, func(t *task) { t.readBack(e, written, isFile) })
		}
	}
}

// outputsOf returns what an entry printed or wrote, unless that only repeats its input.
func outputsOf(e *corpus.Entry) (outputs []model.Sample) {
	const shortest = 5
	add := func(name string, data probe.Text) {
		copied := slices.ContainsFunc(e.Texts(input.AsData), func(given input.Text) bool { return strings.Contains(given.Text, string(data)) })
		if len(data) >= shortest && !copied && !strings.Contains(string(data), "{{work}}") {
			outputs = append(outputs, model.NewSample(name, data.Expand(nil)))
		}
	}
	for _, f := range e.Got.Changes {
		if name, ok := strings.CutPrefix(f.Path, "work/"); ok && f.Kind == probe.Plain && !strings.Contains(name, "/") && len(outputs) == 0 {
			add(name, f.Data)
		}
	}
	name := "output"
	for _, a := range e.Last().Args {
		if a.Flag != nil && slices.Contains(a.Flag.Values, a.Value()) {
			name = path.Clean("a." + a.Value()) // which may be the name of its format
		}
	}
	if len(e.Got.Stdout) < input.MaxDataBytes {
		add(name, e.Got.Stdout)
	}
	return outputs
}

var readsBack = regexp.MustCompile(`(?i)check|verif|decomp|uncomp|decod|decrypt|revers|list|extract|test|restore|unpack|import|expand|read`)

// readBack gives an output to each mode of the program: a file in a next step, and what was
// printed as a file beside those that the call had.
func (t *task) readBack(e *corpus.Entry, written model.Sample, isFile bool) {
	const mostModes, mostUnlikely = 40, 12
	origin := e.Last()
	var modes [][]input.Arg
	for _, c := range t.model.Commands {
		if len(t.model.Commands) > 1 && c.Name != "" {
			modes = append(modes, input.Call(c.Name).Last().Args)
		}
	}
	flags := slices.DeleteFunc(t.model.Usable(origin.Command()), func(f *usage.Flag) bool { return f.Arity > 0 })
	rank := func(f *usage.Flag) int {
		return -2*len(readsBack.FindAllString(f.Name(), 1)) - len(readsBack.FindAllString(f.Help, 1))
	}
	slices.SortStableFunc(flags, func(a, b *usage.Flag) int { return rank(a) - rank(b) })
	for i, f := range flags {
		if rank(f) == 0 && (i > mostUnlikely || !text.IsBinary(written.Text)) {
			break
		}
		modes = append(modes, input.Call(origin.Command(), input.NewFlag(f)).Last().Args)
	}
	modes = append([][]input.Arg{input.Call(origin.Command()).Last().Args}, modes[:min(len(modes), max(t.effort(mostModes), 6))]...)
	// The file is named as it was when it was written: by a flag, or as an operand.
	names := input.NewArg(input.Path, written.Name)
	if i := slices.IndexFunc(origin.Args, func(a input.Arg) bool { return a.Flag != nil && a.Value() == written.Name }); i >= 0 {
		names = input.NewFlag(origin.Args[i].Flag, written.Name)
	}
	for _, mode := range modes {
		for _, way := range [][]input.Arg{{names}, {input.NewArg(input.Path, written.Name), input.NewArg(input.Path, "copy")}, nil} {
			in := e.Clone()
			if isFile {
				in.Steps = append(in.Steps, input.Step{})
			} else {
				*in.Last() = input.Step{Files: in.Last().Files}
			}
			s := in.Last()
			switch s.Args = slices.Concat(mode, way); {
			case way == nil && isFile && len(written.Text) > input.MaxDataBytes:
				continue
			case way == nil:
				s.Stdin = &written.Data
			case !isFile:
				s.Put(input.File{Name: written.Name, Data: written.Data})
			}
			in.Edit.Focus = "read back"
			r := t.peek(in)
			if r.Accepted() {
				t.try(in, nil)
			}
			if r.Worked && way == nil && !isFile && len(mode) > 0 && t.isUndone(e, in) {
				t.roundTrips = append(t.roundTrips, roundTrip{e.Input, in})
			}
		}
	}
}

// tryAfter tries a subcommand on the state that an entry leaves.
func (t *task) tryAfter(e *corpus.Entry, c *model.Command) {
	sample := t.likelySamples(c)[0]
	if c.Name == "help" || len(e.Steps) >= input.MaxSteps-2 {
		return
	}
	for _, add := range []func(*input.Step){
		func(*input.Step) {},
		func(s *input.Step) { s.AddFile(sample.Name, sample.Data) },
		func(s *input.Step) { s.Args = append(s.Args, input.NewArg(input.Operand, "a")) },
		func(s *input.Step) {
			s.Args = append(s.Args, input.NewArg(input.Operand, "a"), input.NewArg(input.Operand, "b"))
		},
		func(s *input.Step) { s.Args = append(s.Args, input.NewArg(input.Operand, "1")) },
		func(s *input.Step) { s.Put(input.File{Name: sample.Name, Data: input.Data{Text: "changed\n"}}) },
	} {
		in := e.Clone()
		in.Steps = append(in.Steps, *input.Call(c.Name).Last())
		add(in.Last())
		// The first failure on this state is repaired, even if its wording is known.
		if r := t.try(in, nil); !r.Worked && r.Got != nil && t.first("after", e, r.Wording) && !c.Worked {
			t.repair(in, r, mostRepairs)
		}
	}
}

// A roundTrip is a call, and another that reads what the first prints.
type roundTrip struct{ writer, reader *input.Input }

// isUndone reports whether a call that was given an entry's output refuses the entry's own
// data. It then reads the program's format, and does not just take any text.
func (t *task) isUndone(e *corpus.Entry, reader *input.Input) bool {
	data := e.At(input.DataOf(e.Last().Command()))
	other := reader.Clone()
	other.Last().Stdin = &data.Data
	return data.Text != "" && !t.peek(other).Worked
}

// tryRoundTrip writes some data that has worked in the program's format, and reads it back.
func (t *task) tryRoundTrip() {
	trip := text.Pick(t.model.Rand, t.roundTrips)
	if trip.writer == nil {
		return
	}
	at := input.DataOf(trip.writer.Last().Command())
	e, writer := text.Pick(t.model.Rand, t.byPlace[at]), trip.writer.Clone()
	if e == nil || !t.first("round trip", trip.reader, e) {
		return
	}
	writer.At(at).Set(e.At(at).Data)
	if r := t.run(writer); r.Worked && r.Printed {
		in := trip.reader.Clone()
		in.Last().Stdin = &input.Data{Text: r.Got.Stdout.Expand(nil)}
		in.Edit = input.Edit{Place: input.DataOf(in.Last().Command()), Focus: "round trip " + e.Edit.Focus}
		t.try(in, nil)
	}
}
