package golang

import (
	"debug/dwarf"
	"debug/elf"
	"path"
	"regexp"
	"slices"
)

var versionInPath = regexp.MustCompile(`@[^/]*`)

// markDead marks the functions of which an executable has no line, inlined or not. One with no
// debug information has none marked.
func (m *meta) markDead(exe string) error {
	f, err := elf.Open(exe)
	if err != nil {
		return err
	}
	defer f.Close()
	present := map[string]map[int]bool{} // by a file's package and name
	if info, err := f.DWARF(); err == nil {
		linesIn(info, present)
	}
	starts := append(slices.Concat(m.first...), len(m.Blocks))
	for i, start := range starts[:len(starts)-1] {
		blocks, live := m.Blocks[start:starts[i+1]], len(present) == 0
		for _, b := range blocks {
			lines := present[path.Join(m.packages[b.File], path.Base(m.Files[b.File]))]
			for line := b.Span[0]; line <= b.Span[2] && !live; line++ {
				live = lines[line]
			}
		}
		for j := range blocks {
			blocks[j].Dead = !live
		}
	}
	return nil
}

func linesIn(info *dwarf.Data, present map[string]map[int]bool) {
	units := info.Reader()
	for unit, _ := units.Next(); unit != nil; unit, _ = units.Next() {
		units.SkipChildren()
		table, _ := info.LineReader(unit)
		var file *dwarf.LineFile
		var lines map[int]bool
		for e := new(dwarf.LineEntry); table != nil && table.Next(e) == nil; {
			if e.File != nil && e.File != file {
				name := path.Clean(versionInPath.ReplaceAllString(e.File.Name, ""))
				if present[name] == nil {
					present[name] = map[int]bool{}
				}
				file, lines = e.File, present[name]
			}
			if lines != nil {
				lines[e.Line] = true
			}
		}
	}
}
