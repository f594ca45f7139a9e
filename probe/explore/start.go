package explore

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/explore/internal/model"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
	"github.com/specfirst/specfirst/probe/usage"
)

// The patterns of probes that no operator made.
const (
	helpPattern    = "help"
	examplePattern = "example"
	samplePattern  = "sample"
	knownPattern   = "known"
)

// Each stage ends at a share of the allowance, so that none starves the next.
const (
	helpShare  = 0.15
	callsShare = 0.3
	flagsShare = 0.55
)

// readHelp asks the program and each subcommand for help, and reads the docs and the source.
func (x *explorer) readHelp(ctx context.Context) error {
	var examples []*input.Input
	var times []time.Duration
	var ask func(c *model.Command)
	ask = func(c *model.Command) {
		x.plan(now, "help", helpPattern, func(t *task) {
			in, r, page := t.bestHelp(c, &times)
			if in == nil {
				return
			}
			t.add(&corpus.Entry{Input: in, Result: r, Worth: essential, NoMutate: true}, t.equivalence(in, r))
			help := (r.Got.Stdout + r.Got.Stderr).Expand(nil)
			examples, x.helpText = append(examples, t.model.LearnHelp(c, help, page)...), x.helpText+help
			for _, sub := range t.subcommands(c, page) {
				ask(sub)
			}
		})
	}
	ask(x.model.Commands[0])
	if err := x.stage(ctx, "reading help", now, helpShare); err != nil {
		return err
	}
	// Most hangs are cut short, at many times what a call normally takes. That depends on the
	// machine, so a repeatable search does without it.
	const leastLimit, slower = 25 * time.Millisecond, 12
	if slices.Sort(times); len(times) > 0 && x.Runs == 0 {
		x.usual = times[len(times)/2]
		x.limit = min(HangLimit, leastLimit+slower*x.usual)
	}
	examples = append(examples, x.model.LearnDocs(x.Docs)...)
	if x.Source != nil {
		for _, src := range x.Source.Files {
			x.model.LearnSource(src)
		}
	}
	x.planKnown()
	x.planExamples(examples)
	return nil
}

// bestHelp returns the call that gives the fullest help of a command, or nil.
func (t *task) bestHelp(c *model.Command, times *[]time.Duration) (best *input.Input, result *corpus.Result, page usage.Page) {
	const leastLines, ample = 3, 8 // flags
	asks := [][]input.Arg{{input.NewArg(input.Flag, "--help")}, {input.NewArg(input.Flag, "-h")}}
	if c.Name == "" {
		asks = append(asks, []input.Arg{input.NewArg(input.Operand, "help")}, nil)
	}
	length := 0
	for _, args := range asks {
		in := input.Call(c.Name, args...)
		r := t.run(in)
		help := (r.Got.Stdout + r.Got.Stderr).Expand(nil)
		if r.Ended {
			*times = append(*times, r.Run.Slowest)
		}
		// A manual that is shown in place of the help differs from machine to machine.
		isManual := strings.Contains(help, "\nNAME\n") && c.Name != ""
		if p := usage.Parse(help); r.Ended && !isManual && len(help) > length && (len(text.Lines(help)) >= leastLines || len(p.Flags) >= leastLines) {
			best, result, page, length = in, r, p, len(help)
		}
		if len(page.Flags) >= ample && c.Name != "" {
			break
		}
	}
	return best, result, page
}

// subcommands adds those that a command's help lists.
func (x *explorer) subcommands(c *model.Command, page usage.Page) (added []*model.Command) {
	const mostCommands, deepest = 150, 3
	path := strings.Fields(c.Name)
	// A subcommand that repeats its parent's list has none of its own.
	if len(path) == deepest || slices.Contains(path, "help") || slices.ContainsFunc(page.Commands, func(s string) bool { return slices.Contains(path, s) }) {
		return nil
	}
	for _, name := range page.Commands {
		if full := strings.TrimSpace(c.Name + " " + name); name != x.Name && len(x.model.Commands) < mostCommands && !x.model.IsCommand(full) {
			added = append(added, &model.Command{Name: full})
			x.model.Commands = append(x.model.Commands, added[len(added)-1])
		}
	}
	return added
}

// planKnown has the probes that the evidence holds run, so that their signals are not new.
func (x *explorer) planKnown() {
	const alwaysCompared = 20 // a call that works shows what the program compares, even on known code
	for i, p := range slices.Concat(x.Focus, x.Known) {
		in := input.From(p, x.model)
		x.tried[in.Key()] = true
		x.plan(now, "known", knownPattern, func(t *task) {
			if r := t.run(in); r.Ended {
				signals := t.signals(in, r)
				e := t.add(&corpus.Entry{Input: in, Result: r, Worth: t.corpus.Worth(r, signals)}, signals)
				isFocus := i < len(x.Focus) && !e.NoMutate
				if isFocus {
					x.focus = append(x.focus, e)
				}
				if e.Stored = true; e.Worth >= newCode.Weight || isFocus || i < alwaysCompared {
					t.planSubstitution(e)
				}
				for _, a := range in.Last().Args {
					if a.Flag != nil && r.Worked && !t.model.Of(a.Flag).Effects[""] && t.peek(in.Without(a.Flag)).Digest != r.Digest {
						t.noteEffects(in, r, []input.Arg{a})
					}
				}
			}
		})
	}
}

// planExamples has the examples of the docs run. One that fails is repaired, as the docs
// often leave out the files that it needs.
func (x *explorer) planExamples(examples []*input.Input) {
	const urgent = 20
	x.model.Rand.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	for i, in := range examples {
		when := soon
		if i < urgent {
			when = now
		}
		in.Edit.Focus = "example " + strings.Join(in.Last().Words(), " ")
		x.plan(when, "example", examplePattern, func(t *task) {
			if r := t.try(in, nil); !r.Worked && r.Got != nil {
				t.repair(in, r, mostRepairs)
			}
		})
	}
}

// tryCalls looks for the forms of call that each command takes, and the languages in them.
func (x *explorer) tryCalls(ctx context.Context) error {
	const enough = 8 // forms in a row with one outcome
	pending := x.backlog[now]
	x.backlog[now] = nil
	for _, c := range x.model.Commands {
		last, repeats := uint64(0), 0
		for _, in := range x.forms(c) {
			x.plan(now, "form", samplePattern, func(t *task) {
				// A subcommand that lacks its state fails alike in every form.
				if c.Name != "" && !c.Worked && repeats >= enough {
					return
				}
				if r := t.try(in, nil); r.Digest == last {
					repeats++
				} else {
					last, repeats = r.Digest, 0
				}
			})
		}
	}
	// What is known comes first, so that it is not found again.
	if len(x.Known)+len(x.Focus) > 0 {
		x.backlog[now] = append(pending, x.backlog[now]...)
	} else {
		x.backlog[now] = append(x.backlog[now], pending...)
	}
	return x.stage(ctx, "trying calls", soon, callsShare)
}

// likelySamples returns the files that a command most likely takes: the user's, one in the
// likeliest language, and plain text.
func (x *explorer) likelySamples(c *model.Command) []model.Sample {
	const mostGiven = 12
	samples := slices.Clone(x.model.Samples[:min(len(x.model.Samples), x.effort(mostGiven))])
	likeliest, plain := x.model.Languages(input.DataOf(c.Name))[0], lang.Named("text")
	for _, l := range slices.Compact([]*lang.Language{likeliest, plain}) {
		samples = append(samples, model.Sample{Name: l.FileName("a"), Data: x.model.Rich(l)})
	}
	return samples
}

// forms returns calls of a command without flags: as its help shows them, and in the usual ways.
func (x *explorer) forms(c *model.Command) (forms []*input.Input) {
	m := x.model
	call := func(changes ...func(*input.Input)) {
		in := input.Call(c.Name)
		for _, change := range changes {
			change(in)
		}
		forms = append(forms, in)
	}
	word := func(kind input.Kind, text string) func(*input.Input) {
		return func(in *input.Input) { in.Last().Args = append(in.Last().Args, input.NewArg(kind, text)) }
	}
	tree := func(in *input.Input) { word(input.Path, m.AddTree(in))(in) }
	samples := x.likelySamples(c)
	for i, s := range samples {
		stdin := func(in *input.Input) { in.Last().Stdin = &s.Data }
		file := func(in *input.Input) { in.Last().AddFile(s.Name, s.Data) }
		call(stdin)
		call(file)
		if i > 0 && i < len(samples)-1 {
			continue
		}
		for _, form := range c.Synopses {
			forms = append(forms, m.Follow(c, form, s))
		}
		call(m.AddOperand, stdin)
		call(word(input.Operand, "."), stdin)
		call(word(input.Operand, "a"), file)
		call(file, func(in *input.Input) { in.Last().AddFile(model.Second(s)) })
		call(file, word(input.Path, model.Output))
		call(word(input.Operand, "a"), word(input.Operand, "b"), stdin)
	}
	call()
	call(tree)
	call(tree, word(input.Path, model.Output))
	call(func(in *input.Input) { m.AddTree(in) })
	call(word(input.Operand, "3"))
	call(word(input.Operand, "2"), word(input.Operand, "5"))
	call(word(input.Path, model.Output))
	call(word(input.Flag, "--bogus"))
	return forms
}
