package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/message"
)

// A template is an error message with holes, and the calls that gave it.
type template struct {
	status probe.Status
	words  []string
	calls  []*call // the smallest first
}

func (t *template) String() string { return strings.Join(t.words, " ") }

// phrase returns the template's longest run of fixed words.
func (t *template) phrase() string {
	parts := strings.FieldsFunc(t.String(), func(r rune) bool { return strings.ContainsRune(message.Hole+":^", r) })
	for i, part := range parts {
		parts[i] = strings.Trim(part, ` "'()[]{}<>.,;/=`+"`")
	}
	return slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
}

// templates groups the failed calls by status and wording, the commonest first.
func templates(calls []*call) []*template {
	groups := map[string]*template{}
	add := func(t *template) {
		key := string(t.status) + "\n" + t.String()
		if old := groups[key]; old != nil {
			old.calls = append(old.calls, t.calls...)
		} else {
			groups[key] = t
		}
	}
	for _, c := range calls {
		if words := strings.Fields(message.Wording(&c.Call, c.Want.Stderr)); !c.ok() && strings.Trim(strings.Join(words, ""), message.Hole) != "" && !isHelp(c) {
			add(&template{c.Want.Status, words[:min(len(words), 20)], []*call{c}})
		}
	}
	// Three messages that differ in one word are one message.
	for position := range 20 {
		alike := map[string][]string{}
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			if t := groups[key]; len(t.words) > max(position, 3) && !slices.Contains(t.words[max(0, position-1):position], message.Hole) && !slices.Contains(t.words[position+1:min(position+2, len(t.words))], message.Hole) {
				rest := string(t.status) + "\n" + strings.Join(t.words[:position], " ") + "\n" + strings.Join(t.words[position+1:], " ")
				alike[rest] = append(alike[rest], key)
			}
		}
		for _, rest := range slices.Sorted(maps.Keys(alike)) {
			if len(alike[rest]) < 3 {
				continue
			}
			merged := &template{status: groups[alike[rest][0]].status, words: slices.Clone(groups[alike[rest][0]].words)}
			merged.words[position] = message.Hole
			for _, key := range alike[rest] {
				merged.calls = append(merged.calls, groups[key].calls...)
				delete(groups, key)
			}
			add(merged)
		}
	}
	list := slices.Collect(maps.Values(groups))
	for _, t := range list {
		slices.SortFunc(t.calls, func(a, b *call) int { return cmp.Or(a.size-b.size, cmp.Compare(a.of.ID, b.of.ID)) })
	}
	slices.SortFunc(list, func(a, b *template) int {
		return cmp.Or(cmp.Compare(a.status, b.status), len(b.calls)-len(a.calls), cmp.Compare(a.String(), b.String()))
	})
	return list
}

func isHelp(c *call) bool { return slices.Contains(c.Args, "--help") || slices.Contains(c.Args, "-h") }
