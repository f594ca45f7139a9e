package golang

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

// A survey answers one question.
type survey struct {
	*module
	facts.Answer
	from, to *unit // to may be nil
	wanted   string
	flow     *flow
	visited  map[ast.Node]bool
	ground   []string           // of the node that is being walked; see [facts.Use.On]
	results  map[ssa.Value]bool // of the wanted unit
}

func asFunc(object types.Object) (*types.Func, bool) {
	fn, ok := object.(*types.Func)
	return fn, ok
}

func (m *module) answer(q facts.Question) facts.Answer {
	s := &survey{module: m, wanted: q.To, visited: map[ast.Node]bool{}, results: map[ssa.Value]bool{}}
	s.from, s.Opaque = m.find(q.Unit)
	if s.from == nil || q.To == "" {
		return s.Answer
	}
	s.to = m.units[q.To]
	if s.to != nil && s.to.pkg == nil {
		s.to = nil
	}
	s.imports()
	switch {
	case s.from.pkg == nil:
		s.Opaque = facts.FileOf(q.Unit) + " is not part of a module's build"
	case s.from.pkg.IllTyped:
		s.Opaque = "its package does not compile"
		s.undefined()
	default:
		m.buildGraph()
		s.flow = newFlow(m.graph, s.from, q.Data)
		s.Variables, s.Constant, s.Steers = s.flow.variables, s.flow.constant, s.flow.steers()
		s.implements()
		for _, node := range s.from.nodes {
			s.walk(node, s.from.pkg.TypesInfo, true)
		}
		s.Fates, s.ResultFates = s.flow.fates(), (&flow{graph: m.graph, unit: s.from, sources: s.results}).fates()
	}
	return s.Answer
}

func (s *survey) add(pos token.Pos, kind facts.Kind, target string, flow facts.Flow) *facts.Use {
	if target == "" {
		return &facts.Use{}
	}
	s.Uses = append(s.Uses, facts.Use{Position: s.position(pos), Kind: kind, Target: target, Flow: flow, On: s.ground})
	return &s.Uses[len(s.Uses)-1]
}

func (s *survey) imports() {
	if s.to == nil {
		return
	}
	for _, spec := range s.from.file.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); path == s.to.pkg.PkgPath {
			s.add(spec.Pos(), facts.Import, s.wanted, facts.No)
			return
		}
	}
	if s.from.pkg == s.to.pkg {
		s.add(s.from.file.Package, facts.Import, s.wanted, facts.No) // it needs none
		return
	}
	s.add(s.from.file.Package, facts.Import, s.wanted, facts.No).Broken = "lacks an import of " + s.to.pkg.PkgPath
}

// undefined finds where a unit that does not compile names the wanted one in vain.
func (s *survey) undefined() {
	name := s.wanted[strings.LastIndexAny(s.wanted, ".:")+1:]
	for _, node := range s.from.nodes {
		ast.Inspect(node, func(n ast.Node) bool {
			id, ok := n.(*ast.Ident)
			if !ok || id.Name != name || s.from.pkg.TypesInfo.ObjectOf(id) != nil {
				return true
			}
			for _, e := range s.errors {
				if e.Position == s.position(id.Pos()) {
					s.add(id.Pos(), facts.Call, s.wanted, facts.No).Broken = fmt.Sprintf("names %s, which is not imported or defined there (%s)", name, e.Message)
					s.add(id.Pos(), facts.Construct, s.wanted, facts.No).Broken = s.Uses[len(s.Uses)-1].Broken
				}
			}
			return true
		})
	}
}

// ownerOf returns the type that an object is, or is a method of.
func ownerOf(object types.Object) *types.Named {
	if fn, ok := asFunc(object); ok && fn.Signature().Recv() != nil {
		return namedOf(fn.Signature().Recv().Type())
	} else if _, ok := object.(*types.TypeName); ok {
		return namedOf(object.Type())
	}
	return nil
}

// lacks returns a method of the interface that t does not have, or "".
// With type parameters, only names can be compared.
func lacks(t *types.Named, iface types.Type) string {
	methods := iface.Underlying().(*types.Interface)
	var all types.Type = t
	if !types.IsInterface(t) {
		all = types.NewPointer(t)
	}
	if named := namedOf(iface); t.TypeParams().Len() > 0 || named != nil && named.TypeParams().Len() > 0 {
		for method := range methods.Methods() {
			if found, _, _ := types.LookupFieldOrMethod(all, true, method.Pkg(), method.Name()); found == nil {
				return method.Name()
			}
		}
	} else if method, _ := types.MissingMethod(all, methods, true); method != nil {
		return method.Name()
	}
	return ""
}

func (s *survey) implements() {
	if s.to == nil || ownerOf(s.from.object) == nil || ownerOf(s.to.object) == nil || !types.IsInterface(ownerOf(s.to.object)) {
		return
	}
	_, fromMethod := asFunc(s.from.object)
	if _, toMethod := asFunc(s.to.object); fromMethod && toMethod && s.from.object.Name() != s.to.object.Name() {
		return
	}
	use := s.add(s.from.pos, facts.Implement, s.wanted, facts.No)
	if method := lacks(ownerOf(s.from.object), ownerOf(s.to.object)); method != "" {
		use.Broken = fmt.Sprintf("does not implement %s: the method %s is missing or differs", ownerOf(s.to.object).Obj().Name(), method)
	}
}

// walk notes the uses below a node. In a table that the unit only reads, what
// stands there is referred to, not called or constructed.
func (s *survey) walk(root ast.Node, info *types.Info, own bool) {
	if s.visited[root] {
		return
	}
	s.visited[root] = true
	called := map[ast.Node]bool{}
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n.(type) {
		case *ast.CallExpr, *ast.CompositeLit, *ast.Ident:
			if s.from.holds(n.Pos()) {
				s.ground = s.flow.groundAt(append(stack, n))
			}
		}
		switch n := n.(type) {
		case *ast.IfStmt:
			if value := info.Types[n.Cond].Value; value != nil && value.String() == "false" {
				s.visited[n.Body] = true
			}
		case *ast.BlockStmt:
			return !s.visited[n]
		case *ast.AssignStmt:
			return slices.ContainsFunc(n.Lhs, isNamed) || slices.ContainsFunc(n.Rhs, isCall) // "_ = f" uses nothing
		case *ast.ValueSpec:
			if n.Type != nil && n.Values == nil && own && !types.IsInterface(info.TypeOf(n.Type)) {
				if _, isPointer := info.TypeOf(n.Type).(*types.Pointer); !isPointer {
					s.construct(n, info.TypeOf(n.Type), s.flow.ofExprs(n.Names[0]), own)
				}
			}
		case *ast.CompositeLit:
			outer, _ := stack[len(stack)-1].(*ast.UnaryExpr)
			s.construct(n, info.TypeOf(n), s.flow.ofExprs(n, outer), own)
		case *ast.CallExpr:
			called[calleeName(n.Fun)] = true
			if id, _ := n.Fun.(*ast.Ident); info.Types[n.Fun].IsType() || id != nil && info.Types[id].IsBuiltin() && (id.Name == "new" || id.Name == "make") {
				s.construct(n, info.TypeOf(n), s.flow.ofExprs(n), own)
			} else if own {
				for _, site := range s.sites[n.Lparen] {
					s.call(site)
				}
			}
		case *ast.Ident:
			if object := info.Uses[n]; !called[n] || !own || isVar(object) {
				s.refer(n, object, stack)
			}
		}
		return true
	})
}

func isNamed(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return !ok || id.Name != "_"
}

func isCall(e ast.Expr) bool {
	_, ok := ast.Unparen(e).(*ast.CallExpr)
	return ok
}

func isVar(object types.Object) bool {
	_, ok := object.(*types.Var)
	return ok
}

func calleeName(fun ast.Expr) ast.Node {
	switch fun := ast.Unparen(fun).(type) {
	case *ast.SelectorExpr:
		return fun.Sel
	case *ast.IndexExpr:
		return calleeName(fun.X)
	case *ast.IndexListExpr:
		return calleeName(fun.X)
	default:
		return fun
	}
}

func (s *survey) construct(n ast.Node, t types.Type, flow facts.Flow, own bool) {
	if named := namedOf(t); named != nil && own {
		s.add(n.Pos(), facts.Construct, s.nameOf(named.Obj()), flow)
		if e, ok := n.(ast.Expr); ok && s.nameOf(named.Obj()) == s.wanted {
			for _, ref := range s.refs[e] {
				s.results[ref.X] = true
			}
			for e, refs := range s.refs { // &T{} has a value only as a whole
				if address, ok := e.(*ast.UnaryExpr); ok && address.X == n {
					s.results[refs[0].X] = true
				}
			}
		}
	} else if named != nil {
		s.add(n.Pos(), facts.Refer, s.nameOf(named.Obj()), facts.No)
	}
}

func (s *survey) refer(id *ast.Ident, object types.Object, stack []ast.Node) {
	if _, isType := object.(*types.TypeName); isType || s.nameOf(object) == "" {
		return
	}
	flow := facts.No
	for _, outer := range stack { // what is passed beside it may be passed to it
		if call, ok := outer.(*ast.CallExpr); ok {
			flow = min(facts.Maybe, s.flow.ofExprs(call.Args...))
		}
	}
	s.add(id.Pos(), facts.Refer, s.nameOf(object), flow)
	if table := s.units[s.nameOf(object)]; table != nil && table.pkg != nil && isVar(object) {
		s.walk(table.nodes[0], table.pkg.TypesInfo, false)
	}
}

func (s *survey) call(site ssa.CallInstruction) {
	common, pos := site.Common(), site.Common().Pos()
	flow := s.flow.ofValues(append([]ssa.Value{common.Value}, common.Args...)...)
	targets := s.targets(site, 3)
	var names []string
	first := len(s.Uses)
	defer func() {
		for _, u := range s.Uses[first:] {
			if site.Value() != nil && u.Position == s.position(pos) && (u.Target == s.wanted || strings.HasPrefix(u.Target, s.wanted+".")) {
				s.results[site.Value()] = true
			}
		}
	}()
	if common.IsInvoke() && s.flow.ofValues(common.Value) == facts.Yes {
		s.ground = []string{byType}
	}
	for _, fn := range targets {
		if outer := fn.Parent(); outer != nil { // a closure is no unit: it is part of its maker, and of whoever calls it
			for outer.Parent() != nil {
				outer = outer.Parent()
			}
			if !s.from.holds(fn.Pos()) && outer.Object() != nil && s.nameOf(outer.Object()) == s.wanted {
				s.add(pos, facts.Call, s.wanted, flow)
			}
			s.closure(fn)
			continue
		}
		names = append(names, s.nameOf(fn.Object()))
		s.add(pos, facts.Call, s.nameOf(fn.Object()), flow).Into = s.flow.into(common, fn)
		if results := fn.Signature.Results(); results.Len() > 0 && fn.Object() != nil && strings.HasPrefix(strings.ToLower(fn.Object().Name()), "new") {
			if named := namedOf(results.At(0).Type()); named != nil && named.Obj().Pkg() == fn.Object().Pkg() && s.nameOf(named.Obj()) == s.wanted {
				s.add(pos, facts.Construct, s.wanted, flow)
			}
		}
	}
	if common.IsInvoke() {
		s.add(pos, facts.Call, s.nameOf(common.Method), flow)
	}
	for _, a := range s.adaptersAt(common) {
		if s.nameOf(a.fn.Object()) != s.wanted {
			continue
		} else if use := s.add(pos, facts.Call, s.wanted, flow); !a.sure {
			use.Doubt = "it calls through an adapter, which may hold another function"
		}
	}
	if common.StaticCallee() != nil || s.to == nil || slices.Contains(names, s.wanted) {
		return
	}
	wanted, isFunc := asFunc(s.to.object)
	switch owner := ownerOf(s.to.object); {
	case common.IsInvoke():
		if owner == nil || isFunc && wanted.Name() != common.Method.Name() || lacks(owner, common.Value.Type()) != "" {
			return
		}
		// Where no value is seen to reach the interface, callers elsewhere choose.
		if use := s.add(pos, facts.Call, s.wanted, flow); len(targets) > 0 || len(s.sites[pos]) > 1 {
			use.Doubt = fmt.Sprintf("it calls %s through an interface, and no %s is seen to get there", common.Method.Name(), owner.Obj().Name())
		}
	case isFunc && len(targets) == 0 && !isBuiltin(common.Value) && types.Identical(common.Signature(), wanted.Signature()):
		s.add(pos, facts.Call, s.wanted, flow).Doubt = "it calls a function value that comes from elsewhere"
	}
}

func isBuiltin(v ssa.Value) bool {
	_, ok := v.(*ssa.Builtin)
	return ok
}

func (s *survey) closure(fn *ssa.Function) {
	file := s.units[filepath.ToSlash(s.position(fn.Pos()).File)]
	if file != nil && file.pkg != nil && !s.from.holds(fn.Pos()) {
		s.walk(fn.Syntax(), file.pkg.TypesInfo, true)
	}
}

func (u *unit) holds(pos token.Pos) bool {
	return slices.ContainsFunc(u.nodes, func(n ast.Node) bool { return n.Pos() <= pos && pos < n.End() })
}
