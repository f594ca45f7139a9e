package judge

import "strings"

// patchSteps returns the writes of a patch in the format of apply_patch.
func patchSteps(patch string) []Step {
	var steps []Step
	var texts []*strings.Builder
	for line := range strings.Lines(patch) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), " File: ")
		if header == "*** Add" || header == "*** Update" {
			steps, texts = append(steps, Step{Write: name, Append: header != "*** Add"}), append(texts, &strings.Builder{})
		} else if added, ok := strings.CutPrefix(line, "+"); ok && len(steps) > 0 {
			texts[len(texts)-1].WriteString(added)
		}
	}
	for i := range steps {
		steps[i].Text = texts[i].String()
	}
	return steps
}
