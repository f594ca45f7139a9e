package usage

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/specfirst/specfirst/probe/files"
)

// Limits on the docs that are read.
const (
	maxDocBytes  = 1 << 20
	maxDocsBytes = 8 << 20
)

// A Doc is one file of documentation.
type Doc struct {
	Name string // its path below the folder that was read
	Text string
}

var (
	manPage  = regexp.MustCompile(`\.[1-8](\.(in|scd|md|ronn|adoc|txt))?$`)
	testPath = regexp.MustCompile(`(?i)(^|[_.-])(tests?|testing|testdata|testsuite|fixtures?|golden|snapshots?|specs?|fuzz|bench|benches|vendor|third_party|node_modules|debian|autom4te)($|[_.-])|^\.`)
	notUsage = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|authors|contribut|code_of_conduct|security|cmakelists|requirements|agents|claude)`)
)

// ReadDocs reads a file, or the Markdown, text and manual pages in a folder. In
// a folder it passes over tests and their data. Files that name the program
// come first.
func ReadDocs(root, program string) ([]Doc, error) {
	var docs []Doc
	total := 0
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, fmt.Errorf("reading docs: %w", err)
	}
	err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("reading docs: %w", err)
		}
		name := strings.TrimSuffix(strings.ToLower(d.Name()), ".gz")
		if path != root && testPath.MatchString(name) && !strings.HasPrefix(name, program+".") && d.IsDir() {
			return fs.SkipDir
		}
		isDoc := manPage.MatchString(name) || strings.HasPrefix(name, "readme") ||
			slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, filepath.Ext(name)) && !testPath.MatchString(name) ||
			filepath.Ext(name) == ".txt" && strings.Contains(strings.ToLower(path[len(root):]), "doc")
		if !d.Type().IsRegular() || path != root && (!isDoc || notUsage.MatchString(name)) || total > maxDocsBytes {
			return nil
		}
		content, err := readDoc(path)
		if !strings.ContainsRune(content, 0) {
			total += len(content)
			docs = append(docs, Doc{strings.TrimPrefix(strings.TrimPrefix(path, filepath.Dir(root)), "/"), content})
			if path != root {
				docs[len(docs)-1].Name = path[len(root)+1:]
			}
		}
		return err
	})
	rank := func(d Doc) int {
		switch base := strings.ToLower(filepath.Base(d.Name)); {
		case strings.HasPrefix(base, program+"."), strings.EqualFold(d.Name, base) && strings.HasPrefix(base, "readme"):
			return 0
		case strings.Contains(d.Text, program) && !strings.HasPrefix(base, "change"):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(docs, func(a, b Doc) int { return rank(a) - rank(b) })
	return docs, err
}

func readDoc(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var r io.Reader = f
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(f); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, maxDocBytes))
	return string(files.Clean(data)), err
}

var (
	roffEscape  = regexp.MustCompile(`\\f(\[\w*\]|\(..|.)|\\[&,/|^%:c]|\\s[+-]?[0-9]|\\\*?\(..`)
	roffRequest = regexp.MustCompile(`^[.'](\w*)\s*(.*)`)
	emphasis    = regexp.MustCompile("(?m)^(\\s*)(?:[-*+] |#+ |\\| ?)?[*`]+(-[^\n]*)")
)

// Plain returns the doc as text that is laid out like a help page.
func (d Doc) Plain() string {
	if !strings.Contains(d.Text, "\n.SH") && !strings.Contains(d.Text, "\n.Sh") {
		return emphasis.ReplaceAllStringFunc(d.Text, func(line string) string {
			m := emphasis.FindStringSubmatch(line)
			return m[1] + strings.NewReplacer("*", "", "`", "", " | ", "  ", "<_", "<", "_>", ">").Replace(m[2])
		})
	}
	var b strings.Builder
	tag := false
	for line := range strings.Lines(d.Text) {
		line = strings.NewReplacer(`\-`, "-", `\(aq`, "'", `\(dq`, `"`, `\e`, `\`, `\ `, " ").Replace(strings.TrimSuffix(line, "\n"))
		line = roffEscape.ReplaceAllString(line, "")
		if m := roffRequest.FindStringSubmatch(line); m != nil {
			line = strings.ReplaceAll(m[2], `"`, "")
			switch m[1] {
			case "TP", "HP", "PP":
				tag = true
				continue
			case "IP", "It":
				line, tag = strings.NewReplacer("Fl Fl ", "--", "Fl ", "-", "Ar ", "").Replace(line), true
			case "SH", "Sh", "SS":
				b.WriteString(line + "\n")
				continue
			case "B", "I", "BI", "BR", "IR", "RB", "RI", "IB":
			default:
				continue
			}
		}
		if !tag {
			b.WriteString("            ")
		}
		b.WriteString("  " + line + "\n")
		tag = false
	}
	return b.String()
}

// A Block is a piece of code in a doc.
type Block struct {
	Language string
	Text     string
	Before   string // the prose that leads up to it
	Inline   bool
}

// Blocks returns the doc's code blocks and code spans, in order. A doc that is
// not Markdown is one block.
func (d Doc) Blocks() []Block {
	if name := strings.ToLower(d.Name); !strings.HasSuffix(name, "md") && !strings.HasSuffix(name, "markdown") && !strings.HasSuffix(name, ".scd") {
		return []Block{{Language: "text", Text: d.Plain()}}
	}
	src := []byte(d.Text)
	var blocks []Block
	before := ""
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(src)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Paragraph, *ast.Heading, *ast.TextBlock:
			before = string(n.Lines().Value(src))
		case *ast.FencedCodeBlock:
			blocks = append(blocks, Block{Language: strings.ToLower(string(n.Language(src))), Text: string(n.Lines().Value(src)), Before: before})
		case *ast.CodeBlock:
			blocks = append(blocks, Block{Text: string(n.Lines().Value(src)), Before: before})
		case *ast.CodeSpan:
			var code bytes.Buffer
			for child := n.FirstChild(); child != nil; child = child.NextSibling() {
				if t, ok := child.(*ast.Text); ok {
					code.Write(t.Value(src))
				}
			}
			blocks = append(blocks, Block{Text: code.String(), Inline: true})
		}
		return ast.WalkContinue, nil
	})
	return blocks
}
