package spec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/show"
)

// hole stands for the part of a message that varies.
const hole = "…"

// A template is an error message with holes, and the calls that gave it.
type template struct {
	status probe.Status
	words  []string
	calls  []*call // the smallest first
}

func (t *template) String() string { return strings.Join(t.words, " ") }

// phrase returns the template's longest run of fixed words.
func (t *template) phrase() string {
	parts := strings.FieldsFunc(t.String(), func(r rune) bool { return strings.ContainsRune(hole+":^", r) })
	for i, part := range parts {
		parts[i] = strings.Trim(part, ` "'()[]{}<>.,;/=`+"`")
	}
	return slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
}

var (
	varying = regexp.MustCompile(`\{\{[^}]*\}\}|\B"(?:[^"\\]|\\.)*"|\B'[^']*'|‘[^’]*’|` + "`[^`]*`" + `|\((?:[^()]|\([^()]*\))*\)|\B[\[{]\S*|-?\b(?:0x[0-9a-fA-F]+|[0-9][0-9.e+]*)\b`)
	holes   = regexp.MustCompile(hole + `(?:[^\w\s]*` + hole + `| ` + hole + `)+`)
)

// wording returns a call's error message, with holes for what came from its input.
func wording(c *call) string {
	var message string
	for i, line := range strings.Split(strings.TrimSpace(string(c.Want.Stderr)), "\n") {
		// Compilers put the message after a caret that points at the place.
		if pointed, ok := strings.CutPrefix(strings.TrimSpace(line), "^"); ok && len(pointed) > 2 && i < 6 {
			message += " ^ " + strings.TrimLeft(pointed, "^~ ")
		} else if i == 0 {
			message = line
		} else if strings.TrimLeft(line, " \t") == line && !strings.Contains(line, "|") {
			break // the next message
		}
	}
	message = strings.ToValidUTF8(show.Visible(message[:min(len(message), 400)]), "")
	if before, after, ok := strings.Cut(message, `msg="`); ok {
		message = before + "msg=" + strings.TrimSuffix(after, `"`)
	}
	args := c.args()
	slices.SortFunc(args, func(a, b string) int { return len(b) - len(a) })
	for _, arg := range args {
		arg, _, _ = strings.Cut(show.Visible(arg), "\n")
		if strings.TrimSpace(arg) != "" {
			padded := " " + message + " "
			for _, end := range []string{" ", ":", ","} {
				padded = strings.ReplaceAll(padded, ": "+arg+end, ": "+hole+end)
				if len(arg) > 2 && strings.ContainsAny(arg, "./-_") {
					padded = strings.ReplaceAll(padded, " "+arg+end, " "+hole+end)
				}
			}
			message = strings.TrimSpace(padded)
		}
	}
	message = varying.ReplaceAllStringFunc(message, func(s string) string {
		if strings.ContainsRune(`"'(`, rune(s[0])) {
			return s[:1] + hole + s[len(s)-1:]
		}
		return hole
	})
	return holes.ReplaceAllString(message, hole)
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
		if words := strings.Fields(wording(c)); !c.ok() && strings.Trim(strings.Join(words, ""), hole) != "" && !isHelp(c) {
			add(&template{c.Want.Status, words[:min(len(words), 20)], []*call{c}})
		}
	}
	// Three messages that differ in one word are one message.
	for position := range 20 {
		alike := map[string][]string{}
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			if t := groups[key]; len(t.words) > max(position, 3) && !slices.Contains(t.words[max(0, position-1):position], hole) && !slices.Contains(t.words[position+1:min(position+2, len(t.words))], hole) {
				rest := string(t.status) + "\n" + strings.Join(t.words[:position], " ") + "\n" + strings.Join(t.words[position+1:], " ")
				alike[rest] = append(alike[rest], key)
			}
		}
		for _, rest := range slices.Sorted(maps.Keys(alike)) {
			if len(alike[rest]) < 3 {
				continue
			}
			merged := &template{status: groups[alike[rest][0]].status, words: slices.Clone(groups[alike[rest][0]].words)}
			merged.words[position] = hole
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
