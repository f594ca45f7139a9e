package golang

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

// into returns the flow into each parameter of a callee, but its receiver.
func (f *flow) into(call *ssa.CallCommon, callee *ssa.Function) map[string]facts.Flow {
	params, flows := callee.Signature.Params(), map[string]facts.Flow{}
	for i, arg := range call.Args[max(len(call.Args)-params.Len(), 0):] {
		flows[params.At(i).Name()] = f.ofValues(arg)
	}
	return flows
}

var (
	serialiser = regexp.MustCompile(`(?i)marshal|encode|seriali[sz]e|dump|json`)
	setter     = regexp.MustCompile(`^(?i:set|add|put|save|store|register)`)
)

// fates returns where the followed values end up in the unit.
func (f *flow) fates() map[facts.Fate]facts.Flow {
	fates := map[facts.Fate]facts.Flow{}
	note := func(fate facts.Fate, values ...ssa.Value) { fates[fate] = max(fates[fate], f.ofValues(values...)) }
	for fn := range f.calls.Nodes {
		if len(f.sources) == 0 || fn == nil || !f.unit.holds(fn.Pos()) {
			continue
		}
		for _, instr := range live(fn) {
			switch instr := instr.(type) {
			case *ssa.Return:
				results := instr.Results
				// To return a call's error alone is not to return its result.
				if n := len(results); n > 1 && types.Identical(results[n-1].Type(), types.Universe.Lookup("error").Type()) {
					results = results[:n-1]
				}
				if fn.Parent() == nil {
					note(facts.Returned, results...)
				}
			case *ssa.Store:
				if outlives(instr.Addr) {
					note(facts.Stored, instr.Val)
				}
			case *ssa.MapUpdate:
				if outlives(instr.Map) {
					note(facts.Stored, instr.Value)
				}
			case ssa.CallInstruction:
				call := instr.Common()
				name, args := call.Value.Name(), call.Args
				if call.IsInvoke() {
					name = call.Method.Name()
				}
				if serialiser.MatchString(name) {
					note(facts.Serialised, append([]ssa.Value{call.Value}, args...)...)
				} else if setter.MatchString(name) {
					note(facts.Stored, args[max(len(args)-call.Signature().Params().Len(), 0):]...)
				}
			}
		}
	}
	return fates
}

// outlives reports whether a place is still there after the function: it is neither one of its
// variables nor a list or map that it has made.
func outlives(place ssa.Value) bool {
	switch place := place.(type) {
	case *ssa.FieldAddr:
		made, isMade := place.X.(*ssa.Alloc)
		return isMade && made.Heap || outlives(place.X)
	case *ssa.IndexAddr:
		return outlives(place.X)
	case *ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice, *ssa.FreeVar:
		return false
	}
	return true
}

// What a test can look at.
const byType, byValue = "type", "value"

// groundAt returns what the nearest test of the variable looks at, of those that lead to the
// last node of a path from the root.
func (f *flow) groundAt(path []ast.Node) []string {
	for i := len(path) - 1; i > 0 && len(f.sources) > 0; i-- {
		if ground := f.groundOf(path[i]); ground != nil {
			return ground
		}
		if block, ok := path[i-1].(*ast.BlockStmt); ok {
			for _, earlier := range slices.Backward(block.List) {
				if ground := f.groundOfEarlier(earlier); earlier.End() <= path[i].Pos() && ground != nil {
					return ground
				}
			}
		}
	}
	return nil
}

// groundOfEarlier is for a statement that chooses what follows it: by leaving, or by a look-up.
func (f *flow) groundOfEarlier(statement ast.Stmt) []string {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		return f.groundOf(s.Rhs[0])
	case *ast.CaseClause:
		return nil
	}
	for n := range ast.Preorder(statement) {
		if _, leaves := n.(*ast.ReturnStmt); leaves {
			return f.groundOf(statement)
		}
	}
	return nil
}

func (f *flow) groundOf(n ast.Node) []string {
	switch n := n.(type) {
	case *ast.IfStmt:
		return f.looksAt(n.Cond)
	case *ast.SwitchStmt:
		return f.looksAt(n.Tag)
	case *ast.CaseClause:
		return f.looksAt(n.List...)
	case *ast.IndexExpr:
		return f.looksAt(n.Index)
	case *ast.CallExpr:
		return f.groundOf(n.Fun)
	case *ast.TypeSwitchStmt:
		for part := range ast.Preorder(n.Assign) {
			if assertion, ok := part.(*ast.TypeAssertExpr); ok && f.ofExprs(assertion.X) > facts.No {
				return []string{byType}
			}
		}
	}
	return nil
}

func (f *flow) looksAt(tests ...ast.Expr) (ground []string) {
	for _, test := range tests {
		switch e := ast.Unparen(test).(type) {
		case *ast.BinaryExpr:
			ground = append(ground, f.looksAt(e.X, e.Y)...)
		case *ast.UnaryExpr:
			ground = append(ground, f.looksAt(e.X)...)
		default:
			if f.ofExprs(e) > facts.No && slices.ContainsFunc(f.refs[e], func(ref *ssa.DebugRef) bool { return isOfType(ref.X) }) {
				ground = append(ground, byType)
			} else if f.ofExprs(e) > facts.No {
				ground = append(ground, byValue)
			}
		}
	}
	return ground
}

// isOfType reports whether a value tells another's type: as an assertion, reflect or errors.As does.
func isOfType(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Extract:
		_, asserts := v.Tuple.(*ssa.TypeAssert)
		return asserts && v.Index == 1
	case *ssa.Call:
		if fn := v.Call.StaticCallee(); fn != nil {
			return slices.Contains([]string{"reflect.TypeOf", "errors.As", "(reflect.Value).Kind"}, fn.String())
		}
		return v.Call.IsInvoke() && isOfType(v.Call.Value)
	}
	return false
}
