package explore

import (
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/lang"
	"github.com/specfirst/specfirst/probe/message"
	"github.com/specfirst/specfirst/probe/usage"
)

// mostRepairs is how many errors in a row are mended in one call.
const mostRepairs = 3

// repair does what an error message asks for, and goes on while that leads to another error.
// A call that needs a file, a flag and an earlier command at once is not found by chance.
func (t *task) repair(in *input.Input, r *corpus.Result, depth int) {
	if depth == 0 || !r.Ended {
		return
	}
	for _, mended := range t.repairs(in, (r.Got.Stderr + r.Got.Stdout[:min(len(r.Got.Stdout), mostSignalBytes)]).Expand(nil)) {
		if got := t.try(mended, nil); !got.Worked && got.Got != nil && got.Wording != r.Wording && t.first("repair", in.Last().Command(), r.Wording, got.Wording) {
			t.repair(mended, got, depth-1)
		}
	}
}

func (x *explorer) repairs(in *input.Input, said string) (mended []*input.Input) {
	const mostFlags, longest = 6, 1500
	m, command := x.model, in.Last().Command()
	change := func(f func(*input.Input, *input.Step)) {
		other := in.Clone()
		f(other, other.Last())
		mended = append(mended, other)
	}
	said = message.WithoutUsage(said[:min(len(said), longest)])
	sample := x.likelySamples(m.Command(command))[0]
	if message.MissesFile(said) || message.WantsFolder(said) {
		for _, folder := range []bool{false, true} {
			change(func(in *input.Input, _ *input.Step) { x.createNamed(in, said, folder) })
		}
	}
	if message.WantsOperand(said) && !message.MissesFile(said) {
		change(func(_ *input.Input, s *input.Step) { s.AddFile(sample.Name, sample.Data) })
		change(func(in *input.Input, s *input.Step) { s.Args = append(s.Args, input.NewArg(input.Path, m.AddTree(in))) })
		change(func(in *input.Input, _ *input.Step) { m.AddOperand(in) })
	}
	named := usage.Mentioned(said)
	for _, name := range named[:min(len(named), mostFlags)] {
		if f := m.Lookup(command, name); f != nil && !in.Last().Has(f) && !strings.Contains(name, "help") && !strings.Contains(name, "usage") {
			change(func(in *input.Input, s *input.Step) {
				if m.AddFlag(in, f); len(in.Texts(input.AsData)) == 0 && len(in.Steps) == 1 {
					s.Stdin = &sample.Data // which was dropped as unread
				}
			})
		}
	}
	if advice := m.Advice(said); len(advice) > 0 {
		change(func(in *input.Input, _ *input.Step) {
			for _, earlier := range advice {
				in.Steps = slices.Insert(in.Steps, len(in.Steps)-1, *earlier.Last())
			}
		})
	}
	return mended
}

// createNamed creates each file that an argument names and that a message speaks of.
func (x *explorer) createNamed(in *input.Input, said string, folder bool) {
	s := in.Last()
	for i, a := range s.Args {
		name := a.Text
		if a.Kind == input.Flag {
			name = a.Value()
		}
		if a.Kind == input.Command || name == "" || !strings.Contains(said, name) || probe.CheckPath("work/"+name) != nil || in.Holds(name) && !folder {
			continue
		}
		if a.Kind == input.Operand {
			s.Args[i].Kind = input.Path
		}
		data, ok := x.model.SampleFor(name)
		if !ok {
			data = x.model.Rich(lang.Named("text"))
		}
		if s.Remove(name); folder {
			name += "/a.txt"
		}
		s.Put(input.File{Name: name, Data: data})
	}
}
