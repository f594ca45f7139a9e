// Package golang analyses Go with its type checker, SSA form and a call graph.
package golang

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

// Language implements [facts.Language].
type Language struct{}

// A module is one Go module of the repository, type-checked.
type module struct {
	repo     string
	fset     *token.FileSet
	packages []*packages.Package
	units    map[string]*unit
	errors   []facts.Error
	*graph   // built when it is first needed
}

// A unit is a declaration. A type's nodes include its methods.
type unit struct {
	pkg    *packages.Package // nil for a file that is not part of the build
	file   *ast.File
	object types.Object
	pos    token.Pos
	nodes  []ast.Node
}

// moduleRoot returns the folder of the module that holds a file, or "".
func moduleRoot(repo, file string) string {
	for dir := filepath.Dir(filepath.Join(repo, file)); dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil && len(dir) < len(repo) {
			return repo
		} else if err == nil {
			return dir
		}
	}
	return ""
}

// Analyze implements [facts.Language].
func (Language) Analyze(ctx context.Context, repo string, questions []facts.Question) (*facts.Facts, error) {
	found := &facts.Facts{Units: map[string]facts.Unit{}}
	modules := map[string]*module{}
	for _, q := range questions {
		root := moduleRoot(repo, facts.FileOf(q.Unit))
		if modules[root] == nil {
			m, err := load(ctx, repo, root)
			if err != nil {
				return nil, err
			}
			modules[root] = m
		}
		found.Answers = append(found.Answers, modules[root].answer(q))
	}
	for _, m := range modules {
		found.Errors = append(found.Errors, m.errors...)
		for name, u := range m.units {
			found.Units[name] = facts.Unit{Position: m.position(u.pos), Code: m.code(u)}
		}
	}
	return found, nil
}

func load(ctx context.Context, repo, root string) (m *module, err error) {
	m = &module{repo: repo, fset: token.NewFileSet(), units: map[string]*unit{}}
	if root == "" {
		return m, nil
	}
	m.packages, err = packages.Load(&packages.Config{Context: ctx, Mode: packages.LoadSyntax, Dir: root, Fset: m.fset}, "./...")
	if err != nil {
		if ctx.Err() != nil || strings.Contains(err.Error(), "go command required") {
			return nil, err
		}
		m.errors = []facts.Error{{Position: facts.Position{File: m.relative(filepath.Join(root, "go.mod")), Line: 1}, Message: err.Error()}}
	}
	for _, pkg := range m.packages {
		for _, file := range pkg.Syntax {
			m.declare(pkg, file)
		}
		m.addErrors(pkg, root)
	}
	for name, u := range m.units {
		if fn, ok := u.object.(*types.Func); ok && len(u.nodes) > 0 && fn.Signature().Recv() != nil {
			if named := namedOf(fn.Signature().Recv().Type()); named != nil && m.units[m.nameOf(named.Obj())] != nil && m.nameOf(named.Obj()) != name {
				owner := m.units[m.nameOf(named.Obj())]
				owner.nodes = append(owner.nodes, u.nodes[0])
				slices.SortFunc(owner.nodes, func(a, b ast.Node) int { return int(a.Pos() - b.Pos()) })
			}
		}
	}
	return m, nil
}

func (m *module) addErrors(pkg *packages.Package, root string) {
	for _, e := range pkg.Errors {
		// The go command repeats what the parser and the type checker say.
		if e.Kind == packages.ListError && slices.ContainsFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind != packages.ListError }) {
			continue
		}
		parts := append(strings.Split(e.Pos, ":"), "")
		line, _ := strconv.Atoi(parts[1])
		if line == 0 {
			parts[0], line = pkg.Dir, 1
		} else if !filepath.IsAbs(parts[0]) {
			parts[0] = filepath.Join(root, parts[0])
		}
		m.errors = append(m.errors, facts.Error{Position: facts.Position{File: m.relative(parts[0]), Line: line}, Message: e.Msg})
	}
}

func (m *module) relative(file string) string {
	if rel, err := filepath.Rel(m.repo, file); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return ""
}

// position follows a //line directive only out of a file that cgo generated.
func (m *module) position(pos token.Pos) facts.Position {
	p := m.fset.PositionFor(pos, false)
	if m.relative(p.Filename) == "" {
		p = m.fset.Position(pos)
	}
	return facts.Position{File: m.relative(p.Filename), Line: p.Line}
}

func (m *module) code(u *unit) (spans []facts.Span) {
	for _, node := range u.nodes {
		ast.Inspect(node, func(n ast.Node) bool {
			_, isLiteral := n.(*ast.FuncLit)
			if fn, ok := n.(*ast.FuncDecl); ok && fn.Body != nil || isLiteral {
				spans = append(spans, facts.Span{Position: m.position(n.Pos()), End: m.position(n.End()).Line})
				return false
			}
			return true
		})
	}
	return spans
}

// declare adds the units of a file.
func (m *module) declare(pkg *packages.Package, file *ast.File) {
	path := m.position(file.Package).File
	m.units[path] = &unit{pkg: pkg, file: file, pos: file.Package, nodes: []ast.Node{file}}
	add := func(prefix string, id *ast.Ident, nodes ...ast.Node) {
		u := &unit{pkg: pkg, file: file, pos: id.Pos(), nodes: nodes}
		if old := m.units[path+":"+prefix+id.Name]; old != nil {
			u.nodes = append(old.nodes, nodes...) // a second init
		}
		m.units[path+":"+prefix+id.Name] = u
		if pkg != nil {
			u.object = pkg.TypesInfo.Defs[id]
		}
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			add(receiver(n), n.Name, n)
		case *ast.ValueSpec:
			for _, id := range n.Names {
				add("", id, n)
			}
		case *ast.TypeSpec:
			add("", n.Name, n)
			if methods, ok := n.Type.(*ast.InterfaceType); ok {
				for _, field := range methods.Methods.List {
					for _, id := range field.Names {
						add(n.Name.Name+".", id)
					}
				}
			}
		default:
			return true
		}
		return false
	})
}

// receiver returns "Type." for a method.
func receiver(fn *ast.FuncDecl) string {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(strings.Trim(types.ExprString(fn.Recv.List[0].Type), "(*)"), "[")
	return name + "."
}

// find returns a unit, or else why its file cannot be read. It parses a file that
// is not part of the build, such as a test.
func (m *module) find(name string) (u *unit, opaque string) {
	file := facts.FileOf(name)
	if m.units[file] == nil {
		parsed, err := parser.ParseFile(m.fset, filepath.Join(m.repo, file), nil, parser.SkipObjectResolution)
		if errors.Is(err, os.ErrNotExist) {
			return nil, ""
		} else if err != nil {
			return nil, fmt.Sprintf("%s does not parse: %s", file, strings.TrimPrefix(err.Error(), m.repo+"/"))
		}
		m.declare(nil, parsed)
	}
	if pkg := m.units[file].pkg; m.units[name] == nil && pkg != nil &&
		slices.ContainsFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind == packages.ParseError && strings.Contains(e.Pos, file) }) {
		return nil, file + " does not parse"
	}
	return m.units[name], ""
}

func namedOf(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// nameOf returns the unit that an object is, or "" if it is none of the repository's.
func (m *module) nameOf(object types.Object) string {
	if object == nil || object.Pkg() == nil || m.position(object.Pos()).File == "" {
		return ""
	}
	file := m.position(object.Pos()).File
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil {
		if named := namedOf(fn.Origin().Signature().Recv().Type()); named != nil {
			return file + ":" + named.Obj().Name() + "." + fn.Name()
		}
		return ""
	}
	if _, isFunc := object.(*types.Func); !isFunc && object.Parent() != object.Pkg().Scope() {
		return ""
	}
	return file + ":" + object.Name()
}
