package fault

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
)

// A site is a fault in Go, and the piece of code that is switched to make it.
type site struct {
	Fault
	from, to int    // of that piece
	kind     string // the type of its value; "bool" for a condition, and "" for a statement
	// harmless says that both forms of a condition can be evaluated without any effect. A run
	// on which they never differ cannot catch the fault, so it need not be repeated with it.
	harmless bool
}

// mostElements is the size past which a literal is taken for a generated table.
const mostElements = 64

// A finder lists the sites of one file.
type finder struct {
	name  string
	file  *token.File
	src   []byte
	pkg   *types.Package
	info  *types.Info
	sites []site
}

func (f *finder) text(n ast.Node) string {
	return string(f.src[f.file.Offset(n.Pos()):f.file.Offset(n.End())])
}

// add notes that to replace the bytes at pos changes a piece of code.
func (f *finder) add(piece ast.Node, kind string, pos token.Pos, was, text, change string) {
	at := f.file.PositionFor(pos, false)
	fault := Fault{f.name, at.Line, at.Column, change, at.Offset, at.Offset + len(was), text}
	f.sites = append(f.sites, site{fault, f.file.Offset(piece.Pos()), f.file.Offset(piece.End()), kind, f.isHarmless(piece, was == "&&" || was == "||")})
}

// isHarmless reports whether an expression has no effect. unguarded says that a part may be
// evaluated which the program would skip, so none must be able to panic either.
func (f *finder) isHarmless(piece ast.Node, unguarded bool) bool {
	for n := range ast.Preorder(piece) {
		switch n := n.(type) {
		case *ast.Ident, *ast.BasicLit, *ast.ParenExpr:
		case *ast.CallExpr:
			if !calls(n, "len") {
				return false
			}
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.BinaryExpr:
			if unguarded && (n.Op == token.QUO || n.Op == token.REM || types.IsInterface(f.info.TypeOf(n.X)) && !f.info.Types[n.Y].IsNil()) {
				return false
			}
		default:
			if unguarded {
				return false
			}
		}
	}
	return true
}

// addValue is add for an expression. A constant one is switched as a whole, as its parts may
// have no type. One whose type cannot be named here is left alone.
func (f *finder) addValue(stack []ast.Node, piece ast.Expr, pos token.Pos, was, text, change string) {
	for _, outer := range slices.Backward(stack) {
		// && and || bind differently, so to swap one regroups the whole chain.
		chain, _ := outer.(*ast.BinaryExpr)
		regroups := chain != nil && (was == "&&" || was == "||") && (chain.Op == token.LAND || chain.Op == token.LOR)
		if e, ok := outer.(ast.Expr); ok && (f.info.Types[e].Value != nil || regroups) {
			piece = e
		} else {
			break
		}
	}
	hasFunction := false
	ast.Inspect(piece, func(n ast.Node) bool {
		_, is := n.(*ast.FuncLit)
		hasFunction = hasFunction || is
		return !is
	})
	if hasFunction {
		return // each fault would copy it
	}
	switch t := types.Default(f.info.TypeOf(piece)).(type) {
	case *types.Basic:
		f.add(piece, t.Name(), pos, was, text, change)
	case *types.Named:
		if t.Obj().Pkg() == f.pkg && t.TypeArgs() == nil {
			f.add(piece, t.Obj().Name(), pos, was, text, change)
		}
	}
}

// visit notes the sites of a node, and reports whether to look inside it.
func (f *finder) visit(n ast.Node, stack []ast.Node) bool {
	if len(stack) == 0 {
		return true
	}
	if pair, ok := stack[len(stack)-1].(*ast.KeyValueExpr); ok && pair.Key == n {
		return false
	}
	switch n := n.(type) {
	case *ast.GenDecl:
		return n.Tok == token.VAR
	case *ast.ArrayType, *ast.FuncType:
		return false
	case *ast.CompositeLit:
		return len(n.Elts) <= mostElements
	case *ast.BinaryExpr:
		t, _ := f.info.TypeOf(n).Underlying().(*types.Basic)
		if op := n.Op.String(); swaps[op] != "" && t != nil && t.Info()&types.IsString == 0 {
			f.addValue(stack, n, n.OpPos, op, swaps[op], becomes(op, swaps[op]))
		}
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			f.addValue(stack, n, n.OpPos, "!", "", "! is left out")
		}
	case *ast.BasicLit:
		if value, err := strconv.ParseInt(n.Value, 0, 63); err == nil && n.Kind == token.INT && !isCapacity(stack) {
			next := strconv.FormatInt(value+1, 10)
			f.addValue(stack, n, n.Pos(), n.Value, next, becomes(n.Value, next))
		}
	case *ast.Ident:
		if other := opposites[n.Name]; other != "" && f.info.Types[n].Value != nil {
			f.addValue(stack, n, n.Pos(), n.Name, other, becomes(n.Name, other))
		}
	case *ast.IfStmt:
		f.addValue(nil, n.Cond, n.Cond.Pos(), f.text(n.Cond), "false && ("+f.text(n.Cond)+")", neverHolds)
	case *ast.ExprStmt, *ast.IncDecStmt, *ast.AssignStmt:
		if canLeaveOut(n, stack[len(stack)-1]) {
			f.add(n, "", n.Pos(), f.text(n), "if false { "+f.text(n)+" }", leftOut)
		}
	}
	return true
}

// isCapacity reports whether a node lies in the capacity of a slice, which changes no outcome.
func isCapacity(stack []ast.Node) bool {
	return slices.ContainsFunc(stack, func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && calls(call, "make") && len(call.Args) == 3
	})
}

func calls(e ast.Expr, builtin string) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	name, ok := call.Fun.(*ast.Ident)
	return ok && name.Name == builtin
}

// canLeaveOut reports whether the code compiles with a statement under a condition.
func canLeaveOut(n, parent ast.Node) bool {
	switch n := n.(type) {
	case *ast.ExprStmt:
		if calls(n.X, "panic") {
			return false
		}
	case *ast.AssignStmt:
		if name, ok := n.Lhs[0].(*ast.Ident); n.Tok == token.DEFINE || ok && name.Name == "_" {
			return false
		}
	}
	switch parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	}
	return false
}
