package oracle

import (
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/message"
)

// longOutput is the size in bytes past which nobody reads an output.
const longOutput = 32 << 10

// Abridged returns p with each long text of its outcomes as a digest with its two ends. That
// checks as much, and keeps the archive readable. A text is long sooner if an input is large.
// One that has a mask or may come in any order stays whole, as does one that has a recipe.
//
// A traceback is masked, but for the line that says what went wrong. It names addresses and
// lines, so even the same source, built again, would not print it alike.
func Abridged(p *probe.Probe) *probe.Probe {
	p = p.Clone()
	large := false
	for i := range p.Steps {
		s := &p.Steps[i]
		if message.HasTraceback(&s.Want) && !strings.Contains(string(s.Want.Stderr), probe.AnyLines) && s.Want.Merged == "" {
			before, after := message.AroundTraceback(string(s.Want.Stderr))
			s.Want.Stderr = probe.Text(before + probe.AnyLines + "\n" + after)
		}
		large = large || probe.HasRecipe(string(s.Stdin.Data)) || slices.ContainsFunc(s.Files, func(f probe.File) bool { return probe.HasRecipe(string(f.Data)) })
		if len(s.Want.Unordered)+len(s.Want.Unsteady)+len(p.Ignore) > 0 || s.Stdout == probe.Closed || s.Want.Status.Stopped() || len(s.Want.Screens) > 0 {
			continue
		}
		for _, text := range s.Want.Texts() {
			if (large || len(*text) > longOutput) && !text.Masked() && !probe.HasRecipe(string(*text)) {
				*text = text.Abridge()
			}
		}
	}
	return p
}

// HasDigest reports whether some text that p expects is abridged.
func HasDigest(p *probe.Probe) bool {
	return slices.ContainsFunc(p.Steps, func(s probe.Step) bool { return slices.ContainsFunc(s.Want.Texts(), (*probe.Text).Abridged) })
}
