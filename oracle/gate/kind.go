package gate

import (
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle"
)

// A Kind stands for the failures that likely have the same cause as one that is known.
type Kind struct {
	symptom symptom
	flags   []string
	parts   []oracle.Part
}

// KindOf returns the kind of a failure, which should be on an input without idle parts.
func (all Flags) KindOf(v *oracle.Verdict) Kind {
	k := Kind{symptomOf(v), all.names(failingCall(v)), v.Parts()}
	if u, ok := all.refused(v); ok {
		k.symptom = symptom{text: unknownOption + u.name, telling: true}
	}
	return k
}

// Covers reports whether another failure is likely of this kind: it shows the same, and has
// the same flags unless the symptom tells the cause by itself. In doubt it is not.
func (k Kind) Covers(other Kind) bool {
	hasFlags := len(k.flags) > 0 && !slices.ContainsFunc(k.flags, func(name string) bool { return !slices.Contains(other.flags, name) })
	if strings.HasPrefix(k.symptom.text, unknownOption) {
		return k.symptom == other.symptom // nothing else of such a call can be judged
	}
	return k.symptom == other.symptom && slices.Equal(k.parts, other.parts) && (k.symptom.telling || hasFlags)
}

// String is the same for failures that are much alike.
func (k Kind) String() string { return k.symptom.text }
