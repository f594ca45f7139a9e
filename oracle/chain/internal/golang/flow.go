package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

// deepest is how many calls deep a value is followed to a result.
const deepest = 4

// A flow tells which values are made from one variable, by walking back from each.
type flow struct {
	*graph
	unit      *unit
	sources   map[ssa.Value]bool
	variables []string
	constant  bool

	depth int
	seen  map[ssa.Value]facts.Flow // during one walk
}

func newFlow(g *graph, u *unit, data string) *flow {
	f := &flow{graph: g, unit: u, sources: map[ssa.Value]bool{}}
	info := u.pkg.TypesInfo
	var values, parameters []ssa.Value
	for _, node := range u.nodes {
		ast.Inspect(node, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && isVar(info.ObjectOf(id)) && !slices.Contains(f.variables, id.Name) {
				f.variables = append(f.variables, id.Name)
			}
			e, ok := n.(ast.Expr)
			if !ok || len(g.refs[e]) == 0 || data == "" || types.ExprString(e) != data {
				return true
			}
			for _, ref := range g.refs[e] {
				values = append(values, ref.X)
				for fn := ref.Parent(); fn != nil; fn = fn.Parent() {
					for _, p := range fn.Params {
						if p.Object() == ref.Object() {
							parameters = append(parameters, p)
						}
					}
				}
			}
			return true
		})
	}
	// A parameter is the value that came in, not whatever is assigned to its name.
	if len(parameters) > 0 {
		values = parameters
	}
	for _, v := range values {
		if !isConst(v) {
			f.sources[v] = true
		}
	}
	f.constant = len(values) > 0 && len(f.sources) == 0
	return f
}

func isConst(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

// steers reports whether the variable decides a branch or a look-up of the unit.
func (f *flow) steers() (steers bool) {
	for _, node := range f.unit.nodes {
		ast.Inspect(node, func(n ast.Node) bool {
			var deciding ast.Expr
			switch n := n.(type) {
			case *ast.IfStmt:
				deciding = n.Cond
			case *ast.SwitchStmt:
				deciding = n.Tag
			case *ast.CaseClause:
				steers = steers || f.ofExprs(n.List...) == facts.Yes
			case *ast.TypeAssertExpr:
				deciding = n.X
			case *ast.IndexExpr:
				deciding = n.Index
			}
			steers = steers || f.ofExprs(deciding) == facts.Yes
			return len(f.sources) > 0
		})
	}
	return steers
}

func (f *flow) ofExprs(exprs ...ast.Expr) (most facts.Flow) {
	for _, e := range exprs {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			e = pair.Value
		}
		if literal, ok := e.(*ast.CompositeLit); ok {
			most = max(most, f.ofExprs(literal.Elts...))
		}
		for _, ref := range f.refs[ast.Unparen(e)] {
			most = max(most, f.ofValues(ref.X))
		}
	}
	return most
}

func (f *flow) ofValues(values ...ssa.Value) facts.Flow {
	if len(f.sources) == 0 {
		return facts.No
	}
	f.seen = map[ssa.Value]facts.Flow{}
	return f.any(values...)
}

func (f *flow) any(values ...ssa.Value) (most facts.Flow) {
	for _, v := range values {
		if _, seen := f.seen[v]; !seen && v != nil {
			f.seen[v] = facts.No // ends a cycle
			f.seen[v] = max(f.origin(v), f.stored(v, nil))
		}
		most = max(most, f.seen[v])
	}
	return most
}

// origin is the flow into a value as it is made.
func (f *flow) origin(v ssa.Value) (most facts.Flow) {
	if f.sources[v] {
		return facts.Yes
	}
	switch v := v.(type) {
	case *ssa.Phi:
		return max(f.any(v.Edges...), f.condition(v.Block().Idom()))
	case *ssa.Call:
		return f.result(v.Common())
	case *ssa.FreeVar:
		for _, closure := range closures(v.Parent()) {
			most = max(most, f.any(closure.Bindings[slices.Index(v.Parent().FreeVars, v)]))
		}
	case *ssa.Parameter:
		return f.arguments(v)
	case *ssa.FieldAddr:
		return f.field(v.X, v.Field)
	case *ssa.Field:
		return f.within(v.X, &v.Field)
	case ssa.Instruction:
		for _, operand := range v.Operands(nil) {
			most = max(most, f.any(*operand))
		}
	}
	return most
}

func (f *flow) condition(block *ssa.BasicBlock) facts.Flow {
	if branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
		return min(facts.Maybe, f.any(branch.Cond))
	}
	return facts.No
}

// field is the flow into one field of the struct that a pointer leads to.
func (f *flow) field(pointer ssa.Value, index int) facts.Flow {
	return max(f.part(pointer), f.stored(pointer, &index))
}

// within is the flow into one field of a struct value, or into all of any value.
func (f *flow) within(v ssa.Value, field *int) facts.Flow {
	if field == nil {
		return f.any(v)
	}
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL && !f.sources[load] {
		if _, seen := f.seen[load]; seen {
			return min(facts.Maybe, f.seen[load])
		}
		f.seen[load] = facts.No // ends a cycle of copies
		defer delete(f.seen, load)
		return f.field(load.X, *field)
	}
	return f.part(v)
}

// part is the flow into some part of a value as it is made. A function's result
// may hold the variable in another part.
func (f *flow) part(v ssa.Value) facts.Flow {
	if call, ok := v.(*ssa.Call); ok && !f.sources[v] && call.Common().StaticCallee() != nil && len(call.Common().StaticCallee().Blocks) > 0 {
		return min(facts.Maybe, f.origin(v))
	}
	return f.origin(v)
}

// stored is the flow into what a pointer, map, slice or channel holds, or into one
// field of that. The order of stores is not known, so a variable that is also
// overwritten only may hold the value.
func (f *flow) stored(v ssa.Value, field *int) (most facts.Flow) {
	if v.Referrers() == nil || !holdsState(v.Type()) {
		return facts.No
	}
	limit := facts.Yes
	for _, instr := range *v.Referrers() {
		switch instr := instr.(type) {
		case *ssa.Store:
			if instr.Addr != v {
				continue
			}
			if flow := f.within(instr.Val, field); flow > facts.No {
				most = max(most, flow)
			} else if _, isVariable := v.(*ssa.Alloc); isVariable && most > facts.No {
				limit = facts.Maybe
			}
		case *ssa.FieldAddr:
			if field == nil || *field == instr.Field {
				most = max(most, f.stored(instr, nil))
			}
		case *ssa.IndexAddr:
			if instr.X == v {
				most = max(most, f.stored(instr, nil))
			}
		case *ssa.MapUpdate:
			if instr.Map == v {
				most = max(most, f.any(instr.Key, instr.Value))
			}
		case *ssa.MakeClosure:
			most = max(most, f.stored(instr.Fn.(*ssa.Function).FreeVars[slices.Index(instr.Bindings, v)], field))
		case *ssa.Send:
			most = max(most, f.any(instr.X))
		case *ssa.Call:
			// A method of a local, such as a builder, takes in its arguments.
			if args := instr.Common().Args; len(args) > 1 && args[0] == v && field == nil && isLocal(v) && instr.Common().Signature().Recv() != nil {
				most = max(most, min(facts.Maybe, f.any(args[1:]...)))
			}
		}
	}
	return min(most, limit)
}

func isLocal(v ssa.Value) bool {
	_, isAlloc := v.(*ssa.Alloc)
	_, isCall := v.(*ssa.Call)
	return isAlloc || isCall
}

func holdsState(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Map, *types.Slice, *types.Chan:
		return true
	}
	return false
}

// closures returns the values that an inner function is made into.
func closures(fn *ssa.Function) (made []*ssa.MakeClosure) {
	if fn.Referrers() != nil {
		for _, instr := range *fn.Referrers() {
			if closure, ok := instr.(*ssa.MakeClosure); ok && closure.Fn == fn {
				made = append(made, closure)
			}
		}
	}
	return made
}

// arguments is the flow into a closure's parameter: from the unit's calls of it, or
// from a function that it is handed to, as the body of a range is to its iterator.
func (f *flow) arguments(p *ssa.Parameter) (most facts.Flow) {
	node, i := f.calls.Nodes[p.Parent()], slices.Index(p.Parent().Params, p)
	if node == nil || p.Parent().Parent() == nil {
		return facts.No
	}
	for _, edge := range node.In {
		if args := edge.Site.Common().Args; i < len(args) && f.unit.holds(edge.Site.Pos()) {
			most = max(most, f.any(args[i]))
		}
	}
	for _, closure := range closures(p.Parent()) {
		for _, instr := range *closure.Referrers() {
			if call, ok := instr.(*ssa.Call); ok && call.Call.Value != closure {
				others := slices.DeleteFunc(slices.Clone(call.Call.Args), func(v ssa.Value) bool { return v == closure })
				most = max(most, f.any(append(others, call.Call.Value)...))
			}
		}
	}
	return most
}

// result is the flow into what a call returns. A function whose code we lack is
// taken to use all its arguments.
func (f *flow) result(call *ssa.CallCommon) facts.Flow {
	fn := call.StaticCallee()
	if fn == nil || len(fn.Blocks) == 0 || fn.Parent() != nil || len(fn.FreeVars) > 0 || f.depth == deepest {
		return max(f.any(call.Value), f.any(call.Args...))
	}
	most := facts.No
	for i, arg := range call.Args {
		if given := f.any(arg); given > most {
			most = max(most, min(given, f.summary(fn.Params[i])))
		}
	}
	return most
}

// summary is the flow from a parameter into its function's results.
func (f *flow) summary(p *ssa.Parameter) facts.Flow {
	most, known := f.summaries[p]
	if known {
		return most
	}
	f.summaries[p] = facts.Maybe // for a call of itself
	inner := &flow{graph: f.graph, unit: f.unit, sources: map[ssa.Value]bool{p: true}, depth: f.depth + 1}
	var results, conditions []ssa.Value
	for _, instr := range live(p.Parent()) {
		switch instr := instr.(type) {
		case *ssa.Return:
			results = append(results, instr.Results...)
		case *ssa.If:
			conditions = append(conditions, instr.Cond)
		}
	}
	most = max(inner.ofValues(results...), min(facts.Maybe, inner.ofValues(conditions...)))
	// An object that a function builds while it looks at its argument, as a parser
	// builds a tree, counts as made from that.
	if all := p.Parent().Signature.Results(); most == facts.Maybe && all.Len() > 0 && (holdsState(all.At(0).Type()) || types.IsInterface(all.At(0).Type())) {
		most = facts.Yes
	}
	f.summaries[p] = most
	return most
}
