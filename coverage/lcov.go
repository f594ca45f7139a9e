package coverage

import (
	"bytes"
	"fmt"
)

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
