package golang

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
)

// A graph is the module in SSA form. Dependencies have no code in it.
type graph struct {
	calls     *callgraph.Graph
	callees   map[ssa.CallInstruction][]*ssa.Function
	sites     map[token.Pos][]ssa.CallInstruction // by their parenthesis; several in generic code
	refs      map[ast.Expr][]*ssa.DebugRef        // only of code that can run
	summaries map[*ssa.Parameter]facts.Flow
	adapted   []*ssa.ChangeType // functions that are given a type with methods, as by http.HandlerFunc(f)
}

func (m *module) buildGraph() {
	if m.graph != nil {
		return
	}
	program, _ := ssautil.Packages(m.packages, ssa.InstantiateGenerics|ssa.GlobalDebug)
	program.Build()
	functions := ssautil.AllFunctions(program)
	var add func(*ssa.Function)
	add = func(fn *ssa.Function) {
		functions[fn] = true
		for _, inner := range fn.AnonFuncs {
			add(inner)
		}
	}
	for _, u := range m.units { // methods that nothing calls are not among them yet
		if fn, ok := asFunc(u.object); ok && !u.pkg.IllTyped && program.FuncValue(fn) != nil {
			add(program.FuncValue(fn))
		}
	}
	g := &graph{
		calls: vta.CallGraph(functions, nil), callees: map[ssa.CallInstruction][]*ssa.Function{},
		sites: map[token.Pos][]ssa.CallInstruction{}, refs: map[ast.Expr][]*ssa.DebugRef{}, summaries: map[*ssa.Parameter]facts.Flow{},
	}
	for fn := range functions {
		if node := g.calls.Nodes[fn]; node != nil {
			for _, edge := range node.Out {
				g.callees[edge.Site] = append(g.callees[edge.Site], edge.Callee.Func)
			}
		}
		for _, instr := range live(fn) {
			switch instr := instr.(type) {
			case ssa.CallInstruction:
				g.sites[instr.Common().Pos()] = append(g.sites[instr.Common().Pos()], instr)
			case *ssa.ChangeType:
				if _, isFunc := instr.Type().Underlying().(*types.Signature); isFunc && namedOf(instr.Type()) != nil {
					g.adapted = append(g.adapted, instr)
				}
			case *ssa.DebugRef:
				g.refs[instr.Expr] = append(g.refs[instr.Expr], instr)
			}
		}
	}
	m.graph = g
}

// live returns the instructions of fn that no constant condition rules out.
func live(fn *ssa.Function) (instrs []ssa.Instruction) {
	blocks := slices.Clone(fn.Blocks[:min(1, len(fn.Blocks))])
	seen := make([]bool, len(fn.Blocks))
	for i := 0; i < len(blocks); i++ {
		instrs = append(instrs, blocks[i].Instrs...)
		next := blocks[i].Succs
		if branch, ok := instrs[len(instrs)-1].(*ssa.If); ok {
			if c, ok := branch.Cond.(*ssa.Const); ok && constant.BoolVal(c.Value) {
				next = next[:1]
			} else if ok {
				next = next[1:]
			}
		}
		for _, block := range next {
			if !seen[block.Index] {
				seen[block.Index], blocks = true, append(blocks, block)
			}
		}
	}
	return instrs
}

// targets returns the functions that a call may run, past the compiler's wrappers.
func (g *graph) targets(site ssa.CallInstruction, depth int) (targets []*ssa.Function) {
	callees := g.callees[site]
	if static := site.Common().StaticCallee(); static != nil {
		callees = []*ssa.Function{static}
	}
	for _, fn := range callees {
		if fn.Syntax() != nil || len(fn.Blocks) == 0 || depth == 0 {
			targets = append(targets, fn)
			continue
		}
		for _, instr := range live(fn) {
			if inner, ok := instr.(ssa.CallInstruction); ok {
				targets = append(targets, g.targets(inner, depth-1)...)
			}
		}
	}
	slices.SortFunc(targets, func(a, b *ssa.Function) int { return int(a.Pos() - b.Pos()) })
	return targets
}
