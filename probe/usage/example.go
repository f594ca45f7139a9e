package usage

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An Example is a call of the program that a doc shows.
type Example struct {
	Args  []string
	Env   map[string]string
	Stdin *string
	// StdinFile names the file that is piped or redirected in, if any.
	StdinFile string
	// Files has the content that the doc gave, up to there, for each file name.
	Files map[string]string
}

var fileName = regexp.MustCompile(`[\w./-]*\.[A-Za-z]\w{0,11}\b`)

// Examples returns the calls of program in the blocks of one doc, and the blocks
// that hold no call. Nothing is run: words are expanded as literals.
func Examples(blocks []Block, program string) (examples []Example, data []Block) {
	r := exampleReader{program: program, files: map[string]string{}}
	for _, b := range blocks {
		found := len(r.examples)
		if strings.Contains(b.Text, program) || strings.Contains(b.Text, "cat ") {
			r.read(b.Text)
		}
		if len(r.examples) > found {
			continue
		}
		data = append(data, b)
		if names := fileName.FindAllString(b.Before, -1); len(names) > 0 && !b.Inline {
			r.files[path.Clean(names[len(names)-1])] = b.Text
		}
	}
	return r.examples, data
}

type exampleReader struct {
	program  string
	files    map[string]string
	examples []Example
}

// read takes the commands from a block that may mix them with their output.
func (r *exampleReader) read(block string) {
	const mostLines = 40 // of one command
	lines := strings.Split(block, "\n")
	for i := 0; i < len(lines); i++ {
		first := strings.TrimLeft(lines[i], " \t")
		for _, prompt := range []string{"$ ", "% ", "> ", "❯ "} {
			first = strings.TrimPrefix(first, prompt)
		}
		if !strings.Contains(first, r.program) && !slices.Contains([]string{"echo", "printf", "cat"}, strings.SplitN(first, " ", 2)[0]) {
			continue
		}
		for end := i + 1; end <= min(len(lines), i+mostLines); end++ {
			if strings.HasSuffix(lines[end-1], `\`) {
				continue
			}
			command := strings.Join(append([]string{first}, lines[i+1:end]...), "\n") + "\n"
			file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
			if err == nil {
				for _, stmt := range file.Stmts {
					r.statement(stmt, Example{})
				}
				i = end - 1
			}
			if err == nil || !syntax.IsIncomplete(err) && !strings.Contains(err.Error(), "here-document") {
				break
			}
		}
	}
}

// statement notes the calls in a statement whose stdin is as in "in", and returns
// what a following command in a pipe would read.
func (r *exampleReader) statement(stmt *syntax.Stmt, in Example) (out Example) {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if piped := r.statement(cmd.X, in); cmd.Op == syntax.Pipe {
			in = piped
		}
		return r.statement(cmd.Y, in)
	case *syntax.CallExpr:
		words, target := literals(cmd.Args), ""
		for _, redirect := range stmt.Redirs {
			text := literal(redirect.Word)
			switch redirect.Op {
			case syntax.RdrIn:
				in = Example{StdinFile: text}
			case syntax.WordHdoc:
				in = Example{Stdin: new(text + "\n")}
			case syntax.Hdoc, syntax.DashHdoc:
				body, _ := expand.Document(inert(), redirect.Hdoc)
				in = Example{Stdin: &body}
			case syntax.RdrOut:
				target = text
			}
		}
		out = r.call(cmd, words, in)
		if target != "" && out.Stdin != nil {
			r.files[path.Clean(target)] = *out.Stdin
		}
	}
	return out
}

func (r *exampleReader) call(cmd *syntax.CallExpr, words []string, in Example) (out Example) {
	switch {
	case len(words) == 0:
	case path.Base(words[0]) == r.program:
		in.Args, in.Env, in.Files = words[1:], map[string]string{}, maps.Clone(r.files)
		for _, assign := range cmd.Assigns {
			if assign.Name != nil {
				in.Env[assign.Name.Value] = literal(assign.Value)
			}
		}
		r.examples = append(r.examples, in)
	case words[0] == "echo" && len(words) > 2 && (words[1] == "-e" || words[1] == "-n"):
		text, _, _ := expand.Format(inert(), "%b", []string{strings.Join(words[2:], " ")})
		out.Stdin = &text
	case words[0] == "echo":
		out.Stdin = new(strings.Join(words[1:], " ") + "\n")
	case words[0] == "printf" && len(words) > 1:
		text, _, _ := expand.Format(inert(), words[1], words[2:])
		out.Stdin = &text
	case words[0] == "cat" && len(words) > 1:
		out.StdinFile = words[1]
	case words[0] == "cat":
		return in
	}
	return out
}

// inert expands words without running anything or reading the environment.
func inert() *expand.Config {
	return &expand.Config{ProcSubst: func(*syntax.ProcSubst) (string, error) { return "-", nil }}
}

func literal(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	fields, _ := expand.Fields(inert(), w)
	return strings.Join(fields, " ")
}

func literals(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = literal(w)
	}
	return texts
}
