package judge

import (
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A parseGuard stops the parser once it has recursed deeply, or has read too much for
// one statement.
type parseGuard struct {
	io.Reader
	read int // bytes since the last statement
}

func (g *parseGuard) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, ErrTooComplex
	}
	n, err := g.Reader.Read(p)
	if g.read += n; g.read > maxCommand {
		return 0, errCommandTooLong
	}
	return n, err
}

// parse returns the statements of text, up to any syntax error. They are shallow enough
// to be walked by recursion.
func parse(text string) ([]*syntax.Stmt, error) { return parseWithin(text, new(int)) }

// parseWithin is like parse, but shares the limit on nodes with the earlier calls that
// have counted theirs.
func parseWithin(text string, nodes *int) (stmts []*syntax.Stmt, err error) {
	guard, early := &parseGuard{Reader: strings.NewReader(text)}, *nodes
	// The sequence may yield an error after it was told to stop, which would panic a range loop.
	syntax.NewParser().StmtsSeq(guard)(func(stmt *syntax.Stmt, failure error) bool {
		switch {
		case err != nil:
		case failure != nil:
			err = failure
			*nodes += guard.read / 2 // the tree that was given up, which may reach to the end
		case !isShallow(stmt, &early):
			err = ErrTooComplex
		default:
			stmts, guard.read = append(stmts, stmt), 0
		}
		return err == nil
	})
	// A statement may get its here-document only when the parser has passed it, so each is
	// measured again.
	for _, stmt := range stmts {
		if !isShallow(stmt, nodes) {
			return nil, ErrTooComplex
		}
	}
	return stmts, err
}

// isShallow reports whether a tree is within the limits, and adds its size to nodes. The
// parser builds "a | b | c" in a loop, but as a tree that is as deep as the pipe is long.
func isShallow(stmt *syntax.Stmt, nodes *int) bool {
	depth, ok := 0, true
	syntax.Walk(stmt, func(n syntax.Node) bool {
		if n == nil {
			depth--
			return true
		}
		*nodes++
		if ok = ok && depth < maxTreeDepth && *nodes <= maxNodes; ok {
			depth++
		}
		return ok
	})
	return ok
}

// end returns the offset after a statement, its here-documents included.
func end(stmt *syntax.Stmt, text string) int {
	last := int(stmt.End().Offset())
	syntax.Walk(stmt, func(n syntax.Node) bool {
		if r, ok := n.(*syntax.Redirect); ok && r.Hdoc != nil {
			last = max(last, int(r.Hdoc.End().Offset()))
		}
		return true
	})
	return min(last, len(text))
}
