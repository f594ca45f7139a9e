package golang

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// An adapter is a function that a call may run by way of a type such as http.HandlerFunc.
type adapter struct {
	fn   *ssa.Function
	sure bool // it is seen to be put where the call takes its receiver from
}

// adaptersAt returns the adapted functions that have the method which a call runs.
func (g *graph) adaptersAt(call *ssa.CallCommon) (found []adapter) {
	receiver, method := call.Value, call.Method
	if static := call.StaticCallee(); static != nil && static.Signature.Recv() != nil && len(call.Args) > 0 {
		receiver = call.Args[0]
		method, _ = asFunc(static.Object())
	}
	if method == nil {
		return nil
	}
	for _, change := range g.adapted {
		has, _, _ := types.LookupFieldOrMethod(change.Type(), false, method.Pkg(), method.Name())
		fn, _ := change.X.(*ssa.Function)
		if closure, ok := change.X.(*ssa.MakeClosure); ok {
			fn = closure.Fn.(*ssa.Function)
		}
		if has != nil && fn != nil && fn.Object() != nil && types.AssignableTo(change.Type(), receiver.Type()) {
			found = append(found, adapter{fn, leadsTo(change, receiver)})
		}
	}
	return found
}

// leadsTo reports whether a value is another, or is stored in the field or variable that the other is read from.
func leadsTo(v, to ssa.Value) bool {
	load, _ := to.(*ssa.UnOp)
	for _, instr := range *v.Referrers() {
		switch instr := instr.(type) {
		case *ssa.MakeInterface:
			if leadsTo(instr, to) {
				return true
			}
		case *ssa.Store:
			if load != nil && samePlace(instr.Addr, load.X) {
				return true
			}
		}
	}
	return v == to
}

func samePlace(a, b ssa.Value) bool {
	x, _ := a.(*ssa.FieldAddr)
	y, _ := b.(*ssa.FieldAddr)
	return a == b || x != nil && y != nil && x.Field == y.Field && types.Identical(x.X.Type(), y.X.Type())
}
