package coverage

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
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
		reached, named := 0, map[string]int{}
		for _, fn := range funcs[file] {
			// lcov refuses a name that a file has twice, as Go's init may be.
			if named[fn.Name]++; named[fn.Name] > 1 {
				fn.Name += "#" + strconv.Itoa(named[fn.Name])
			}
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

// ReadLCOV reads an lcov tracefile of the program whose source is below root. Lines that the
// program's own build does not count as executable are left out.
//
// A tracefile has nothing but line numbers to tell its source by. It is [ErrOtherSource] if
// it names a line past the end of a file, or if too few of its lines are executable ones.
func (t *Tally) ReadLCOV(data []byte, root string) (Import, error) {
	hits, err := parseLCOV(string(files.Clean(data)))
	if err != nil {
		return Import{}, err
	}
	index, skipped, err := MatchFiles(slices.Collect(maps.Keys(hits)), t.Map.Files)
	if err != nil {
		return Import{}, err
	}
	in, listed, named := Import{Skipped: skipped}, map[Line]bool{}, map[int]bool{}
	for _, name := range slices.Sorted(maps.Keys(index)) {
		file := index[name]
		named[file] = true
		// A generated file may be gone after the build, and then has no length to check.
		src, missing := os.ReadFile(filepath.Join(root, t.Map.Files[file]))
		length := bytes.Count(src, []byte("\n")) + 1
		for _, number := range slices.Sorted(maps.Keys(hits[name])) {
			i, executable := t.indexOf(Line{file, number})
			if !executable && missing == nil && number > length {
				return Import{}, fmt.Errorf("%w: %s has no line %d; measure the target's version", ErrOtherSource, t.Map.Files[file], number)
			}
			if listed[Line{file, number}] = true; executable && hits[name][number] {
				in.Lines.Add(i)
			}
		}
	}
	ours, both := 0, 0
	for _, line := range t.Lines {
		ours, both = ours+bit(named[line.File]), both+bit(listed[line])
	}
	// Tools differ in what they call executable, but the lines of the stricter one are nearly
	// all among those of the other.
	const leastAgreement = 0.75
	if fewer := min(ours, len(listed)); float64(both) < leastAgreement*float64(fewer) {
		return Import{}, fmt.Errorf("%w: it agrees on only %d of %d executable lines; measure the target's version", ErrOtherSource, both, fewer)
	}
	return in, nil
}

// parseLCOV returns whether each line was hit, by file. A file may have several records.
func parseLCOV(text string) (map[string]map[int]bool, error) {
	hits := map[string]map[int]bool{}
	var file map[int]bool
	for i, line := range strings.Split(text, "\n") {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":"); key {
		case "SF":
			if hits[value] == nil {
				hits[value] = map[int]bool{}
			}
			file = hits[value]
		case "end_of_record":
			file = nil
		case "DA":
			fields := strings.Split(value+",", ",")
			number, badNumber := strconv.Atoi(fields[0])
			count, badCount := strconv.ParseFloat(fields[1], 64) // some tools write 1e+06
			if file == nil || badNumber != nil || badCount != nil || number < 0 {
				return nil, fmt.Errorf("line %d: %q is not DA:LINE,COUNT after an SF line", i+1, show.Clip(line, 80))
			}
			file[number] = file[number] || count > 0
		}
	}
	if len(hits) == 0 {
		return nil, errors.New(`it has neither the "SF:" lines of an lcov file nor the "mode:" line of a Go profile`)
	}
	return hits, nil
}
