package oracle

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

// A column is a masked token, followed through all samples.
type column struct {
	*mask
	step     int
	recorded string  // its value in the recording, if known
	name     string  // the variable that it binds
	sameAs   *column // an earlier column whose value it repeats
}

var binderPattern = regexp.MustCompile(`\{\{([a-z]+)(?: [0-9]+)? as (v[0-9]+)\}\}`)

func (l *learner) bindAll(pieces []any) {
	for _, piece := range pieces {
		if c, ok := piece.(*column); ok {
			l.bind(c)
		}
	}
}

// bind ties a column to an earlier one that has the same value in every sample,
// if that cannot be chance. Two readings of a clock often agree by chance.
func (l *learner) bind(c *column) {
	var atOneTime []string
	for i, s := range l.samples {
		if s.clock.Equal(l.samples[0].clock) {
			atOneTime = append(atOneTime, c.values[i])
		}
	}
	random := c.kind == "uuid" || (c.kind == "hex" || c.kind == "alnum") && len(c.values[0]) >= 4
	counts := c.kind == "digits" && distinct(atOneTime) >= 6
	if !random && !counts && c.kind != "digits" {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(l.samples[0].vars)) {
		if (random || counts) && slices.EqualFunc(l.samples, c.values, func(s sample, v string) bool { return s.vars[name] == v }) {
			c.sameAs = &column{name: name}
			return
		}
	}
	for _, earlier := range l.columns[max(0, len(l.columns)-1000):] {
		if (random || counts && earlier.step < c.step) && slices.Equal(earlier.values, c.values) {
			c.sameAs = earlier
			l.name(earlier)
			return
		}
	}
	if i := slices.IndexFunc(l.orphans, func(m []string) bool { return m[1] == c.kind }); i >= 0 {
		c.name, l.orphans = l.orphans[i][2], slices.Delete(l.orphans, i, i+1)
		for i, s := range l.samples {
			s.vars[c.name] = c.values[i]
		}
	}
	l.columns = append(l.columns, c)
}

func (l *learner) name(c *column) string {
	if c.name == "" {
		l.names++
		c.name = "v" + strconv.Itoa(l.names)
	}
	return c.name
}

// link finds values that one step printed and the caller then gave to a later
// one, and puts variables in their place. It reports whether there were any.
func (l *learner) link() (linked bool) {
	for _, c := range l.columns {
		if len(c.recorded) < 3 || c.step+1 == len(l.probe.Steps) || !probe.Fits(c.kind, c.recorded) {
			continue
		}
		word := regexp.MustCompile(`\b` + c.prefix + c.recorded + c.suffix + `\b`)
		for i := c.step + 1; i < len(l.probe.Steps); i++ {
			l.probe.Steps[i].MapText(func(t probe.Text) probe.Text {
				return t.MapLiteral(func(s string) string {
					if !strings.Contains(s, c.recorded) || !word.MatchString(s) {
						return s
					}
					linked = true
					return word.ReplaceAllLiteralString(s, c.prefix+"{{"+l.name(c)+"}}"+c.suffix)
				})
			})
		}
	}
	for i := range l.probe.Steps {
		// A run with merged streams could not bind the value.
		l.probe.Steps[i].Merge = l.probe.Steps[i].Merge && !linked
	}
	return linked
}

// render writes the learned texts, now that it is known which columns bind.
func (l *learner) render() {
	for text, pieces := range l.drafts {
		var b strings.Builder
		for _, piece := range pieces {
			switch p := piece.(type) {
			case string:
				b.WriteString(p)
			case *column:
				spec := p.spec()
				if p.name != "" {
					spec += " as " + p.name
				}
				b.WriteString("{{" + cmp.Or(cmp.Or(p.sameAs, &column{}).name, spec) + "}}")
			}
		}
		*text = probe.Text(b.String())
	}
}
