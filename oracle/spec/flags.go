package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// A contrast is a call with a flag, and the same call without it, which does something else.
// Every claim about what a flag or a value does rests on one.
type contrast struct {
	use
	other *call
}

// bestContrast returns the clearest contrast among the uses of a flag with a value, or with
// any value if that is nil. It returns nil if there is none.
func (e *Evidence) bestContrast(f *flag, value *string) (best *contrast) {
	const ifShowable, smallBytes = 4, 500
	bestRating := 0
	for _, u := range f.worked {
		if u.shared || value != nil && u.value != *value {
			continue
		}
		other := e.without(u)
		if other == nil {
			continue
		}
		rating := telling(&u.Want, &other.Want)
		if rating > 0 && showable(u.call) && showable(other) && u.size < 3*smallBytes {
			rating += ifShowable
		}
		if rating > bestRating {
			best, bestRating = &contrast{u, other}, rating
		}
	}
	return best
}

// telling rates how well two outcomes show what a flag does, from 0 for not at all
// to 3 for two calls that work and print different things.
func telling(with, without *probe.Outcome) int {
	switch {
	case with.Status != probe.Exit(0) && with.Stderr != "" || with.Status.Stopped() || without.Status.Stopped(),
		with.Stdout == without.Stdout && with.Stderr == without.Stderr && with.Status == without.Status && slices.Equal(with.Changes, without.Changes):
		return 0
	case with.Stdout == "" && len(with.Changes) == 0 && with.Status == probe.Exit(0), with.Stdout == without.Stdout && slices.Equal(with.Changes, without.Changes):
		return 1
	case without.Status != probe.Exit(0):
		return 2
	}
	return 3
}

func (w *writer) flagEffects(room int) {
	var idle, unseen []*flag
	for i, f := range w.flags {
		best := w.bestContrast(f, nil)
		switch {
		case len(f.worked) == 0:
			unseen = append(unseen, f)
		case best == nil && !f.worked[0].ends:
			idle = append(idle, f)
		default:
			w.flagEffect(f, best, w.Len()+2*(room-w.Len())/(len(w.flags)-i))
		}
	}
	if len(idle) > 0 {
		w.printf("\nAccepted, but no two probes differ in it alone and show an effect:\n\n")
	}
	for _, f := range idle {
		w.printf("- %s %s\n", code(strings.Join(f.Names, ", ")), cite(f.worked[0].call))
	}
	if len(unseen) > 0 {
		w.printf("\nDocumented, but never seen to work:\n\n")
	}
	for _, f := range unseen {
		w.printf("- %s", code(strings.Join(f.Names, ", ")))
		if len(f.failed) > 0 {
			w.printf(" failed in %s\n", cite(f.failed[0].call))
		} else {
			w.printf(" is in no probe that comes as far as using it\n")
		}
	}
}

// flagEffect writes what a flag does. It shows examples until the section has the given size.
func (w *writer) flagEffect(f *flag, best *contrast, until int) {
	const mostValues, leastRoom = 16, 600
	w.printf("\n**%s**", code(strings.Join(f.Names, ", ")))
	if help, _, _ := strings.Cut(f.Help, "\n"); f.source != nil && (f.source != w.helps[0] || len(helpText(f.source)) > helpBytes) {
		w.printf(" Its help says %s %s.", code(show.Clip(help, 120)), cite(f.source))
	}
	switch {
	case best == nil || best.ends && f.worked[0].ends && namesAnEnd.MatchString(f.Name()):
		w.printf(" By itself it prints %s %s.\n", code(show.Clip(string(cmp.Or(f.worked[0].Want.Stdout, f.worked[0].Want.Stderr)), 60)), cite(f.worked[0].call))
		return
	case w.Len()+best.size+best.other.size < until+leastRoom:
		w.printf(" Without and with it:\n")
		w.examples(300, best.other, best.call)
	default:
		w.printf(" Compare %s %s with %s.\n", code(show.Clip(best.Command(w.name), 80)), cite(best.call), cite(best.other))
	}
	var shown []*call
	listed := 0
	for _, value := range f.Values {
		c := w.bestContrast(f, &value)
		if c == nil || listed == mostValues {
			continue
		}
		if listed++; listed == 1 {
			w.printf("\nValues that changed a call:")
		}
		w.printf(" %s %s", code(value), cite(c.call))
		if until -= c.size; w.Len() < until && showable(c.call) && !w.shown[c.call] && !slices.ContainsFunc(append(shown, best.call), c.sameOutcome) {
			shown = append(shown, c.call)
		}
	}
	if listed > 0 {
		w.printf(".\n")
		w.examples(300, shown...)
	}
}

func (c *call) sameOutcome(other *call) bool {
	return c.Want.Stdout == other.Want.Stdout && c.Want.Stderr == other.Want.Stderr && slices.Equal(c.Want.Changes, other.Want.Changes)
}
