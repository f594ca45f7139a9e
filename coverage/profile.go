package coverage

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
)

// Profile returns a Go coverage profile. It names each file by its path below
// root, so that "go tool cover" finds the source from any folder.
func (t *Tally) Profile(root string) ([]byte, error) {
	if t.Map.Module == "" {
		return nil, errors.New("only Go programs have a Go profile; use --lcov")
	}
	executed := t.Executed()
	out := bytes.NewBufferString("mode: set\n")
	for i, b := range t.Map.Blocks {
		fmt.Fprintf(out, "%s:%d.%d,%d.%d %d %d\n", filepath.Join(root, t.Map.Files[b.File]),
			b.Span[0], b.Span[1], b.Span[2], b.Span[3], b.Statements, bit(executed.Has(i)))
	}
	return out.Bytes(), nil
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// LCOV returns an lcov tracefile, with paths relative to the program's source.
func (t *Tally) LCOV() []byte {
	blocks := t.Executed()
	lines := t.LinesOf(blocks)
	funcs := map[int][]Func{}
	for _, fn := range t.Map.Funcs {
		funcs[fn.File] = append(funcs[fn.File], fn)
	}
	var out bytes.Buffer
	for i := 0; i < len(t.Lines); {
		file := t.Lines[i].File
		fmt.Fprintf(&out, "SF:%s\n", t.Map.Files[file])
		reached := 0
		for _, fn := range funcs[file] {
			fmt.Fprintf(&out, "FN:%d,%s\nFNDA:%d,%[2]s\n", fn.Line, fn.Name, bit(blocks.Has(fn.Block)))
			reached += bit(blocks.Has(fn.Block))
		}
		fmt.Fprintf(&out, "FNF:%d\nFNH:%d\n", len(funcs[file]), reached)
		found, hit := 0, 0
		for ; i < len(t.Lines) && t.Lines[i].File == file; i++ {
			fmt.Fprintf(&out, "DA:%d,%d\n", t.Lines[i].Number, bit(lines.Has(i)))
			found, hit = found+1, hit+bit(lines.Has(i))
		}
		fmt.Fprintf(&out, "LF:%d\nLH:%d\nend_of_record\n", found, hit)
	}
	return out.Bytes()
}
