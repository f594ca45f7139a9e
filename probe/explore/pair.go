package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
	"github.com/specfirst/specfirst/probe/explore/internal/input"
	"github.com/specfirst/specfirst/probe/explore/internal/operator"
	"github.com/specfirst/specfirst/probe/explore/internal/text"
)

// notePair notes an entry that works on two inputs together, as diff and join do.
func (x *explorer) notePair(e *corpus.Entry) {
	const enough = 12 // entries whose files were treated one by one
	step := e.Last()
	paths := step.Of(input.Path)
	if len(paths) != 2 || len(step.Files) != 2 || !e.Printed || len(e.Steps) > 1 || len(step.Traits()) > 1 || x.singles > enough && len(x.pairs) == 0 {
		return
	}
	x.plan(soon, "pair", operator.Mutation, func(t *task) {
		const fewest = 8 // entries, after which the program is known to work so
		if len(t.pairs) >= fewest || t.combines(e, paths) {
			t.pairs = append(t.pairs, e)
			t.applyOutput(e, step.Args[paths[0]].Text)
		} else {
			t.singles++
		}
	})
}

// combines reports whether an entry's output is more than those for each file alone.
func (t *task) combines(e *corpus.Entry, paths []int) bool {
	alone := e.Clone()
	alone.Last().Args = slices.Delete(alone.Last().Args, paths[1], paths[1]+1)
	r := t.run(alone)
	return !r.Worked || !strings.Contains(string(e.Got.Stdout), strings.TrimSpace(string(r.Got.Stdout))) && r.Got.Status != probe.Exit(0)
}

var appliesOutput = regexp.MustCompile(`(?i)patch|apply|merge|revers`)

// applyOutput gives the program what it printed for two files, and the first of them, in each
// mode that may apply the one to the other.
func (t *task) applyOutput(e *corpus.Entry, first string) {
	const name = "changes"
	for _, f := range t.model.Usable(e.Last().Command()) {
		if f.Arity > 0 || e.Last().Has(f) || !appliesOutput.MatchString(f.Name()+" "+f.Help) {
			continue
		}
		in := e.Clone()
		s := in.Last()
		s.Files = slices.DeleteFunc(s.Files, func(f input.File) bool { return f.Name != first })
		s.Args = slices.DeleteFunc(s.Args, func(a input.Arg) bool { return a.Kind == input.Path })
		s.AddFlag(input.NewFlag(f))
		s.AddFile(name, input.Data{Text: e.Got.Stdout.Expand(nil)})
		s.Args = append(s.Args, input.NewArg(input.Path, first))
		in.Edit.Focus = fmt.Sprint("applied ", text.Shape(string(e.Got.Stdout), 40))
		t.try(in, nil)
	}
}
