package probe

import (
	"fmt"
	"regexp"
	"strings"
)

// A Subject is the construct of a grammar that a probe was made to test. It stands in the
// probe's note, as in:
//
//	Tests DATA as toml, header: [[<key>]]
type Subject struct {
	Place    string // such as "DATA", "OPERAND" or "--format"
	Language string
	Rule     string
	Form     string // with <name> for what another rule gives
}

func (s Subject) String() string {
	return fmt.Sprintf("Tests %s as %s, %s: %s", s.Place, s.Language, s.Rule, s.Form)
}

var subjectLine = regexp.MustCompile(`^Tests (.+?) as ([\w-]+), ([\w-]+):(?: (.*))?$`)

// Subject returns what the probe's note says that it tests, and whether it says so.
func (p *Probe) Subject() (Subject, bool) {
	line, _, _ := strings.Cut(p.Note, "\n")
	m := subjectLine.FindStringSubmatch(line)
	if m == nil {
		return Subject{}, false
	}
	return Subject{m[1], m[2], m[3], m[4]}, true
}
