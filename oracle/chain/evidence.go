package chain

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
	"github.com/specfirst/specfirst/probe/files"
)

// A Review says how well a design is grounded in its instruction and its repository.
type Review struct {
	Checks []Check `json:"checks"` // one for each link's evidence
	// Uncovered are the sentences of the instruction that no chain quotes.
	Uncovered []string `json:"uncovered"`
	Unchecked []Waiver `json:"unchecked"`
}

// plain drops what a quote need not repeat: letter case, spacing and Markdown's marks.
func plain(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.NewReplacer("`", "", "*", "").Replace(text)), " "))
}

var (
	noProse       = regexp.MustCompile("(?ms)^[ \t]*```.*?^[ \t]*```[^\n]*|<!--.*?-->|^#+ [^\n]*")
	sentenceBreak = regexp.MustCompile(`(?m)([.!?])\s+(\p{Lu}|\x60)|\n\s*\n|^\s*(?:[-*+]|\d+[.)])\s+`)
	letter        = regexp.MustCompile(`\pL`)
	word          = regexp.MustCompile(`\p{Lu}?\p{Ll}{3,}|\p{Lu}{3,}|\p{Lo}`)
)

// sentences splits an instruction. Headings, code and a line that only leads to a list ask nothing.
func sentences(instruction string) (all []string) {
	text := sentenceBreak.ReplaceAllString(noProse.ReplaceAllString(instruction, "\n"), "$1\x00$2")
	for s := range strings.SplitSeq(text, "\x00") {
		if s = strings.Join(strings.Fields(s), " "); letter.MatchString(s) && (!strings.HasSuffix(s, ":") || len(strings.Fields(s)) > 3) {
			all = append(all, s)
		}
	}
	return all
}

// shareWord reports whether two texts have a word with the same start, other than a filler.
func shareWord(a, b string) bool {
	stems := func(text string) (all []string) {
		for _, w := range word.FindAllString(text, -1) {
			if w = strings.ToLower(w); !slices.Contains(strings.Fields("the and for with that this its are not from must should init"), w) {
				all = append(all, fmt.Sprintf("%.4s", w))
			}
		}
		return all
	}
	ofB := stems(b)
	return slices.ContainsFunc(stems(a), func(stem string) bool { return slices.Contains(ofB, stem) })
}

// A reading is an instruction, and which of its sentences have been quoted.
type reading struct {
	text      string
	sentences []string
	spans     [][2]int
	quoted    map[int]bool
}

func read(instruction string) *reading {
	instruction = string(files.Clean([]byte(instruction)))
	r := &reading{text: plain(instruction), sentences: sentences(instruction), quoted: map[int]bool{}}
	at := 0
	for _, s := range r.sentences {
		at += max(strings.Index(r.text[at:], plain(s)), 0)
		end := min(at+len(plain(s)), len(r.text))
		r.spans, at = append(r.spans, [2]int{at, end}), end
	}
	return r
}

// quote notes some words as quoted, or says why they are none of the instruction's. They cover
// only the first sentence that has them, or a common word would cover all.
func (r *reading) quote(words string) (fault string) {
	const least = 4 // bytes
	q := plain(words)
	if len(q) < least || !strings.Contains(r.text, q) {
		return fmt.Sprintf("%q are not words of the instruction", words)
	}
	at := strings.Index(r.text, q)
	for _, span := range slices.Backward(r.spans) {
		if i := strings.Index(r.text[span[0]:span[1]], q); i >= 0 {
			at = span[0] + i
		}
	}
	for i, span := range r.spans {
		r.quoted[i] = r.quoted[i] || min(span[1], at+len(q))-max(span[0], at) >= least
	}
	return ""
}

// ReviewEvidence checks that each link quotes the instruction and cites code in dir, and that
// both bear on it. It runs none of that code.
func ReviewEvidence(ctx context.Context, dir, instruction string, chains []*Chain) (*Review, error) {
	var questions []facts.Question
	for _, c := range chains {
		for i := 1; i < len(c.Links); i++ {
			if cited, err := cleanUnit(c.Links[i].Evidence.Repository); err == nil {
				questions = append(questions, facts.Question{Unit: cited}, facts.Question{Unit: c.Links[i-1].Unit, To: cited})
			}
		}
	}
	r, err := analyze(ctx, dir, questions)
	if err != nil {
		return nil, err
	}
	review, text := &Review{Uncovered: []string{}, Unchecked: []Waiver{}}, read(instruction)
	for _, c := range chains {
		add := func(unit string, line int, faults ...string) {
			check := c.check(KindEvidence, unit, line).is(Holds, nil, "the evidence is sound")
			if faults = slices.DeleteFunc(faults, func(f string) bool { return f == "" }); len(faults) > 0 {
				check = check.is(Violated, nil, "%s", strings.Join(faults, "; "))
			}
			review.Checks = append(review.Checks, check)
		}
		for i, link := range c.Links {
			switch e := link.Evidence; {
			case i == 0 && (e.Requirement != "" || c.IsDoc()):
				add(link.Unit, link.Line, text.quote(e.Requirement))
			case i == 0:
			case e.Requirement == "" || e.Repository == "":
				add(link.Unit, link.Line, "the link needs evidence from both the requirement and the repository")
			default:
				add(link.Unit, link.Line, c.quoteFault(i, text), r.citeFault(c, i))
			}
		}
		for _, b := range c.Behaviors {
			if b.Changes != "" {
				add(b.Test, b.Line, text.quote(b.Changes))
			}
		}
		for _, w := range c.Unchecked {
			add("", w.Line, text.quote(w.Quote))
			review.Unchecked = append(review.Unchecked, w)
		}
	}
	for i, s := range text.sentences {
		if !text.quoted[i] {
			review.Uncovered = append(review.Uncovered, s)
		}
	}
	return review, nil
}

func (c *Chain) quoteFault(i int, text *reading) string {
	link := c.Links[i]
	if fault := text.quote(link.Evidence.Requirement); fault != "" {
		return fault
	} else if !shareWord(link.Evidence.Requirement, strings.Join([]string{c.Requirement, nameOf(c.Links[i-1].Unit), nameOf(link.Unit), link.Data}, " ")) {
		return fmt.Sprintf("%q does not bear on this link: it shares no word with the requirement, the two units or the data", link.Evidence.Requirement)
	}
	return ""
}

func (r *repository) citeFault(c *Chain, i int) string {
	cited, err := cleanUnit(c.Links[i].Evidence.Repository)
	if err != nil {
		return "the cited code does not exist: " + err.Error()
	} else if !r.has(cited) {
		return "the cited code does not exist: " + r.whyMissing(cited)
	}
	from, to := c.Links[i-1].Unit, c.Links[i].Unit
	stem := func(unit string) string {
		return strings.TrimSuffix(path.Base(FileOf(unit)), extension(unit)) + " " + nameOf(unit)
	}
	isNewBeside := !files.Exists(r.dir, FileOf(to)) && path.Dir(FileOf(to)) == path.Dir(FileOf(cited))
	isUsed := slices.ContainsFunc(r.answers[facts.Question{Unit: from, To: cited}].Uses, func(u facts.Use) bool {
		return u.Target == cited && u.Doubt+u.Broken == "" && u.Kind != facts.Import
	})
	if isUsed || isNewBeside || FileOf(cited) == FileOf(from) || FileOf(cited) == FileOf(to) || shareWord(stem(cited), stem(from)+" "+stem(to)) {
		return ""
	}
	return fmt.Sprintf("%s does not bear on this link; cite code that %s uses, or that lies beside or is named like one of the two units", cited, nameOf(from))
}

// checkDoc checks a chain whose unit is a document.
func (r *repository) checkDoc(c *Chain) Check {
	link := c.Links[0]
	check := c.check(KindUnit, link.Unit, link.Line)
	if data, err := files.Read(filepath.Join(r.dir, link.Unit), files.MaxText); err != nil {
		return check.is(Violated, nil, "there is no readable file %s", link.Unit)
	} else if !strings.Contains(plain(string(data)), plain(link.Mentions)) {
		return check.is(Violated, nil, "%s does not mention %q", link.Unit, link.Mentions)
	}
	return check.is(Holds, nil, "%s mentions %q", link.Unit, link.Mentions)
}
