package chain

import (
	"fmt"
	"strings"
	"unicode"
)

// Mermaid draws the chains as a flowchart, marking what the checks do not confirm.
func Mermaid(chains []*Chain, checks []Check) string {
	var b strings.Builder
	b.WriteString("flowchart TB\n")
	for n, c := range chains {
		fmt.Fprintf(&b, "  subgraph c%d[\"%s\"]\n    direction LR\n", n, label(c.Requirement))
		for i, link := range c.Links {
			status := func(kinds ...Kind) Status {
				for _, kind := range kinds {
					for _, check := range checks {
						if check.Kind == kind && check.Status != Holds && check.Unit == link.Unit && check.Source == c.check(kind, "", link.Line).Source {
							return check.Status
						}
					}
				}
				return Holds
			}
			fmt.Fprintf(&b, "    c%du%d[\"%s\"]:::%s\n", n, i, label(link.Unit), status(KindUnit))
			if i == 0 {
				continue
			}
			arrow, text := "-->", string(link.Relation)
			if link.Data != "" {
				text += " with " + link.Data
			}
			if s := status(KindRelation, KindDataFlow); s != Holds {
				arrow, text = "-.-x", text+": "+strings.ToUpper(string(s))
			}
			fmt.Fprintf(&b, "    c%du%d %s|\"%s\"| c%du%d\n", n, i-1, arrow, label(text), n, i)
		}
		b.WriteString("  end\n")
	}
	return b.String() + "  classDef violated stroke:#d33,stroke-width:3px\n  classDef unknown stroke-dasharray:4\n"
}

// label writes all that Mermaid could read as markup as entity codes.
func label(text string) string {
	var b strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,:/-", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
