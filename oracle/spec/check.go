package spec

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// MaxSize is the size of the largest specification that is checked.
const MaxSize = 2 << 20

// A Finding is a fault in a specification.
type Finding struct {
	Line    int    `json:"line"`
	Kind    string `json:"kind"` // heading, citation, example, flag or error
	Message string `json:"message"`
}

// A document is a specification, parsed.
type document struct {
	src      []byte
	headings map[string]int // line, by one of Headings
	sessions []*session
	quoted   []text.Segment // code, which is the program's text and cites nothing
	findings []Finding
}

func (d *document) addf(line int, kind, format string, args ...any) {
	d.findings = append(d.findings, Finding{line, kind, fmt.Sprintf(format, args...)})
}

// Check returns the faults of a specification, in the order of their lines. It
// runs the examples on the verifier's reference, in its sandbox.
func (e *Evidence) Check(ctx context.Context, file []byte, verifier oracle.Verifier) ([]Finding, error) {
	if len(file) > MaxSize {
		return nil, fmt.Errorf("the specification is larger than %d MiB", MaxSize>>20)
	}
	d := &document{src: files.Clean(file), headings: map[string]int{}, findings: []Finding{}}
	d.parse(e.name)
	d.checkCitations(e)
	d.checkOmissions(e)
	found := make([][]Finding, len(d.sessions))
	err := oracle.ForEach(ctx, verifier.Pool, len(d.sessions), func(ctx context.Context, i int) (err error) {
		found[i], err = d.sessions[i].check(ctx, e.name, verifier)
		return err
	})
	d.findings = append(d.findings, slices.Concat(found...)...)
	slices.SortStableFunc(d.findings, func(a, b Finding) int { return a.Line - b.Line })
	return d.findings, err
}

func (d *document) lineOf(offset int) int { return 1 + bytes.Count(d.src[:offset], []byte("\n")) }

// letters reduces a heading to what tells it from another.
func letters(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, strings.NewReplacer("&amp;", "", " and ", "").Replace(strings.ToLower(heading)))
}

func (d *document) parse(program string) {
	root := goldmark.DefaultParser().Parse(text.NewReader(d.src))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if t, ok := node.(*ast.Text); ok && entering && t.Parent().Kind() == ast.KindCodeSpan {
			d.quoted = append(d.quoted, t.Segment)
		}
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		content := string(node.Lines().Value(d.src))
		switch n := node.(type) {
		case *ast.Heading:
			i := slices.IndexFunc(Headings, func(h string) bool { return letters(h) == letters(content) })
			if i >= 0 && d.headings[Headings[i]] == 0 {
				d.headings[Headings[i]] = d.lineOf(n.Lines().At(0).Start)
				if isEmpty(n) {
					d.addf(d.headings[Headings[i]], "heading", "the section %q is empty", Headings[i])
				}
			}
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			d.quoted = append(d.quoted, text.NewSegment(n.Lines().At(0).Start, n.Lines().At(n.Lines().Len()-1).Stop))
			if s := parseSession(content, d.lineOf(n.Lines().At(0).Start), program); s != nil {
				d.sessions = append(d.sessions, s)
			}
		}
		return ast.WalkContinue, nil
	})
	for _, heading := range Headings {
		if d.headings[heading] == 0 {
			d.addf(1, "heading", "the heading %q is missing", heading)
		}
	}
}

func isEmpty(heading *ast.Heading) bool {
	for node := heading.NextSibling(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Heading:
			if n.Level <= heading.Level {
				return true
			}
		case *ast.HTMLBlock, *ast.ThematicBreak:
		default:
			return false
		}
	}
	return true
}

var citation = regexp.MustCompile(`(?i)\[probes?:?\s+([\w.-]+(?:[,;]\s*(?:probe\s+)?[\w.-]+)*)\]|\bprobes?:? #?` + "`?" + `([0-9a-f]{6,})\b|\b(?:probes|quarantine)/([\w.-]+)\.txtar|[\[(]([0-9a-f]{12})[\])]`)

// isQuoted reports whether what looks like a citation is part of some code. The comment
// that ends a command is not, and nor is a span of code that holds only a probe's path.
func (d *document) isQuoted(from, to int) bool {
	i, _ := slices.BinarySearchFunc(d.quoted, from, func(s text.Segment, at int) int { return s.Stop - at - 1 })
	if i == len(d.quoted) || d.quoted[i].Start > from {
		return false
	}
	line := d.src[bytes.LastIndexByte(d.src[:from], '\n')+1 : from]
	comment := bytes.HasPrefix(bytes.TrimSpace(line), []byte("$ ")) && bytes.HasSuffix(line, []byte(" # ")) && (to == len(d.src) || d.src[to] == '\n')
	code := d.quoted[i].Value(d.src)
	return !comment && (!bytes.HasSuffix(code, []byte(".txtar")) || bytes.ContainsAny(code, " \n"))
}

func (d *document) checkCitations(e *Evidence) {
	var ids []string
	for _, p := range e.probes {
		ids = append(ids, strings.ToLower(p.ID))
	}
	slices.Sort(ids)
	for _, loc := range citation.FindAllIndex(d.src, -1) {
		if d.isQuoted(loc[0], loc[1]) {
			continue
		}
		cited := bytes.Join(citation.FindSubmatch(d.src[loc[0]:loc[1]])[1:], nil)
		for id := range strings.FieldsFuncSeq(strings.ToLower(string(cited)), func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }) {
			i, exact := slices.BinarySearch(ids, id)
			if !exact && id != "id" && id != "probe" && (len(id) < 6 || i == len(ids) || !strings.HasPrefix(ids[i], id)) {
				d.addf(d.lineOf(loc[0]), "citation", "there is no probe %s", id)
			}
		}
	}
}

var flagWord = regexp.MustCompile(`--?[A-Za-z0-9?@][\w.-]*`)

// omissions returns the flags that worked, and the errors, that a text does not mention.
func (e *Evidence) omissions(text []byte) (flags []*flag, errors []*template) {
	mentioned := map[string]bool{}
	for _, loc := range flagWord.FindAllIndex(text, -1) {
		if loc[0] == 0 || !unicode.IsLetter(rune(text[loc[0]-1])) {
			mentioned[strings.TrimRight(string(text[loc[0]:loc[1]]), "._")] = true
		}
	}
	for _, f := range e.flags {
		if len(f.worked) > 0 && !slices.ContainsFunc(f.Names, func(name string) bool { return mentioned[name] }) {
			flags = append(flags, f)
		}
	}
	prose := flat(string(text))
	return flags, slices.DeleteFunc(slices.Clone(e.errors), func(t *template) bool { return strings.Contains(prose, flat(t.phrase())) })
}

func flat(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), " ")) }

// Omitted returns the IDs of the probes that have a flag or an error which the
// text does not mention.
func (e *Evidence) Omitted(text []byte) map[string]bool {
	ids := map[string]bool{}
	flags, errors := e.omissions(text)
	for _, f := range flags {
		for _, u := range f.worked {
			ids[u.of.ID] = true
		}
	}
	for _, t := range errors {
		for _, c := range t.calls {
			ids[c.of.ID] = true
		}
	}
	return ids
}

func (d *document) checkOmissions(e *Evidence) {
	flags, errors := e.omissions(d.src)
	for _, f := range flags {
		d.addf(max(1, d.headings["Flags"]), "flag", "%s was probed and is not mentioned: %s %s",
			f.Name(), show.Clip(f.worked[0].Command(e.name), 100), cite(f.worked[0].call))
	}
	reported := map[string]bool{}
	for _, t := range errors {
		if phrase := flat(t.phrase()); !reported[phrase] {
			reported[phrase] = true
			d.addf(max(1, d.headings["Error patterns"]), "error", "the error %q (%s) was probed and is not mentioned: %s %s",
				t.String(), t.status, show.Clip(t.calls[0].Command(e.name), 100), cite(t.calls[0]))
		}
	}
}
