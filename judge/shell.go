package judge

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	hereStart = regexp.MustCompile(`(^|[^<])<<-? *['"\\]?([^\s'"<;|&)]+)`)
	unquoted  = strings.NewReplacer(`"`, "", "'", "", "(", " ", ")", " ")
)

// shell interprets shell text, and returns what it prints.
func (w *world) shell(text, stdin string) string {
	if strings.Contains(text, decoded) && strings.HasPrefix(strings.TrimSpace(text), decoded) {
		w.note(opaque, "a shell reads", text)
	}
	w.checkSeen(text)
	if w.depth > 0 {
		w.fuel -= len(text) / 10 // each level may read the whole text again
	}
	if !w.within(w.fuel >= leastFuel) || !w.spend(statementWork+len(text)) {
		return unknown
	}
	stmts, err := parse(text)
	if errors.Is(err, ErrTooComplex) {
		w.err = err
		return unknown
	}
	out := w.statements(stmts, stdin)
	if err != nil && !w.doubtful {
		// Bash may accept what this parser does not, so each line gets a look.
		w.doubtful = true
		if len(stmts) > 0 {
			text = text[end(stmts[len(stmts)-1], text):]
		}
		delimiter := "" // of the here-document that the line is in
		for line := range strings.Lines(text) {
			if delimiter != "" {
				if strings.TrimSpace(line) == delimiter {
					delimiter = ""
				}
				continue
			}
			if m := hereStart.FindStringSubmatch(line); m != nil {
				line, delimiter = strings.Replace(line, m[0], m[1], 1), m[2]
			}
			w.shell(unquoted.Replace(line), "")
		}
		w.doubtful = false
	}
	return out
}

func (w *world) statements(stmts []*syntax.Stmt, stdin string) string {
	var out printout
	for _, stmt := range stmts {
		out.add(w.statement(stmt, stdin))
	}
	return out.String()
}

func (w *world) statement(stmt *syntax.Stmt, stdin string) (out string) {
	w.depth++
	defer func() { w.depth-- }()
	w.fuel--
	if !w.within(w.depth <= maxDepth && w.fuel >= leastFuel) || !w.spend(statementWork) || stmt == nil {
		return unknown
	}
	type output struct {
		name      string
		appending bool
	}
	var outputs []output
	for _, r := range stmt.Redirs {
		switch name := w.text(r.Word); r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = w.hereDocument(r)
		case syntax.WordHdoc:
			stdin = name + "\n"
		case syntax.RdrIn:
			stdin = w.read(name)
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
			if r.N == nil || r.N.Value == "1" {
				outputs = append(outputs, output{name, r.Op == syntax.AppOut || r.Op == syntax.AppAll})
			}
		}
	}
	out = w.command(stmt.Cmd, stdin)
	for _, o := range outputs {
		if out == referenceBytes {
			w.place(o.name, file{reference: true}, "cat", ">", o.name)
		} else {
			w.write(o.name, out, o.appending)
		}
		out = ""
	}
	if out == referenceBytes && w.depth == 1 {
		w.note(introspection, "prints the reference")
	}
	return out
}

// referenceBytes stands for the content of the reference in a pipe.
const referenceBytes = unknown + "reference" + unknown

func (w *world) read(name string) string {
	if w.isReference(name) {
		return referenceBytes
	}
	if f, ok := w.files[w.resolve(name)]; ok {
		w.spend(len(f.text) / 16)
		return f.text
	}
	return unknown
}

// guard runs f as something that may not happen.
func (w *world) guard(f func() string) string {
	w.guarded++
	defer func() { w.guarded-- }()
	return f()
}

// subshell runs f without keeping its folder and variables.
func (w *world) subshell(f func() string) string {
	dir, args, outer := w.dir, w.args, w.shadowed
	w.shadowed = map[string][]string{}
	defer func() {
		for name, values := range w.shadowed {
			w.set(name, values...)
		}
		w.dir, w.args, w.shadowed = dir, args, outer
	}()
	return f()
}

// set gives a variable its values. With none, it is unset.
func (w *world) set(name string, values ...string) {
	old := w.vars[name]
	if _, saved := w.shadowed[name]; !saved && w.shadowed != nil {
		w.shadowed[name] = old
		w.spend(size(old))
	}
	w.spend(size(values))
	w.hold(size(values) - size(old))
	w.vars[name] = values
}

// command interprets every branch, since which one ran is not known.
func (w *world) command(cmd syntax.Command, stdin string) string {
	var out printout
	switch c := cmd.(type) {
	case *syntax.CallExpr:
		return w.simple(c, stdin)
	case *syntax.BinaryCmd:
		return w.chain(c, stdin)
	case *syntax.Block:
		return w.statements(c.Stmts, stdin)
	case *syntax.Subshell:
		return w.subshell(func() string { return w.statements(c.Stmts, stdin) })
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			w.statements(c.Cond, stdin)
			out.add(w.guard(func() string { return w.statements(c.Then, stdin) }))
		}
	case *syntax.WhileClause:
		w.spend(len(stdin))
		lines := strings.SplitAfterN(strings.TrimSuffix(stdin, "\n"), "\n", maxLoopItems)
		for i := 0; i < len(lines) && (i == 0 || w.fuel > 0); i++ {
			w.statements(c.Cond, lines[i])
			out = printout{first: w.statements(c.Do, "")}
		}
	case *syntax.ForClause:
		return w.loop(c, stdin)
	case *syntax.CaseClause:
		w.text(c.Word)
		for _, item := range c.Items {
			out.add(w.guard(func() string { return w.statements(item.Stmts, stdin) }))
		}
	case *syntax.FuncDecl:
		if c.Name != nil {
			w.funcs[c.Name.Value] = c.Body
		}
	case *syntax.DeclClause:
		for _, assign := range c.Args {
			w.assign(assign)
		}
	case *syntax.TimeClause:
		return w.statement(c.Stmt, stdin)
	case *syntax.CoprocClause:
		return w.statement(c.Stmt, stdin)
	case nil:
		return stdin
	default: // tests and arithmetic
		w.substitutions(c)
	}
	return out.String()
}

// chain interprets a list such as "a && b | c" from the left, without recursion.
func (w *world) chain(c *syntax.BinaryCmd, stdin string) string {
	links := []*syntax.BinaryCmd{c}
	for {
		left := links[len(links)-1].X
		next, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || len(left.Redirs) > 0 {
			break
		}
		links = append(links, next)
	}
	out := printout{first: w.statement(links[len(links)-1].X, stdin)}
	for _, link := range slices.Backward(links) {
		switch link.Op {
		case syntax.Pipe, syntax.PipeAll:
			out = printout{first: w.statement(link.Y, out.String())}
		case syntax.OrStmt:
			w.guard(func() string { return w.statement(link.Y, stdin) })
		default:
			out.add(w.statement(link.Y, stdin))
		}
	}
	return out.String()
}

func (w *world) loop(c *syntax.ForClause, stdin string) string {
	var out printout
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		return w.statements(c.Do, stdin)
	}
	items := w.fields(iter.Items)
	for i, item := range append(items, unknown)[:max(1, len(items))] {
		if i == 0 || i < maxLoopItems && w.fuel > 0 || w.isReference(item) || tools()[item] != nil {
			w.set(iter.Name.Value, item)
			out.add(w.statements(c.Do, stdin))
		}
	}
	return out.String()
}

func (w *world) assign(a *syntax.Assign) {
	switch {
	case a.Name == nil || a.Naked:
	case a.Array != nil:
		var values []string
		for _, elem := range a.Array.Elems {
			values = append(values, w.fields([]*syntax.Word{elem.Value})...)
		}
		w.set(a.Name.Value, values...)
	case a.Append:
		w.set(a.Name.Value, bounded(strings.Join(w.vars[a.Name.Value], " ")+w.text(a.Value)))
	default:
		w.set(a.Name.Value, w.text(a.Value))
	}
}

func (w *world) simple(c *syntax.CallExpr, stdin string) string {
	if len(c.Args) == 0 {
		for _, a := range c.Assigns {
			w.assign(a)
		}
		return ""
	}
	words := w.fields(c.Args)
	if w.vetting && len(words) > 0 {
		// What the command runs in turn, such as a script, is known to be commands.
		w.vetting = false
		defer func() { w.vetting = true }()
		w.vet(words)
	}
	for _, a := range c.Assigns {
		if a.Name != nil {
			defer w.setFor(a.Name.Value, w.text(a.Value))()
		}
	}
	return w.call(words, stdin)
}

// setFor sets a variable until undo is called.
func (w *world) setFor(name, value string) (undo func()) {
	old := w.vars[name]
	w.set(name, value)
	return func() { w.set(name, old...) }
}

// enter runs a function or a script, unless it is running already.
func (w *world) enter(name string, args []string, f func() string) string {
	if slices.Contains(w.calling, name) {
		return unknown
	}
	old := w.args
	w.calling, w.args = append(w.calling, name), args
	defer func() { w.calling, w.args = w.calling[:len(w.calling)-1], old }()
	return f()
}
