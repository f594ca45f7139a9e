package oracle

import (
	"fmt"
	"maps"
	"slices"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

const unchanged = "no change"

func (c *comparison) files(want, got []probe.File) {
	ignored := c.ignores(probe.IgnoreFiles)
	claimed := map[string]bool{}
	for _, w := range want {
		claimed[w.Path] = !probe.Text(w.Path).Masked()
	}
	for _, w := range want {
		g, ok := probe.FindFile(got, w.Path)
		if name := probe.Text(w.Path); name.Masked() {
			i := slices.IndexFunc(got, func(f probe.File) bool { return !claimed[f.Path] && name.Match(probe.Text(f.Path), c.vars) })
			if ok = i >= 0; ok {
				g, claimed[got[i].Path] = got[i], true
			}
		}
		switch {
		case ok && g.Kind == w.Kind && g.Mode == w.Mode:
			if c.text(Files, w.Path, w.Data, g.Data, ignored) && !ignored && !c.ignores(probe.IgnoreTimes) && !sameTimes(w, g) {
				c.brief(Files, w.Path, describeTimes(w), describeTimes(g))
			}
		case ignored, !ok && c.ignores(probe.IgnoreTimes) && c.isOnlyDated(w):
		case ok:
			c.brief(Files, w.Path, describe(w), describe(g))
		default:
			c.brief(Files, w.Path, describe(w), unchanged)
		}
	}
	for _, g := range got {
		below := func(root string) bool { return files.Within(g.Path, string(probe.Quote(root))) }
		switch {
		case claimed[g.Path], ignored, c.want.IsUnsteady(probe.PartFiles), slices.ContainsFunc(c.want.Exact, below):
		case g.Modified+g.Accessed != "" && c.isOnlyDated(g) && (c.ignores(probe.IgnoreTimes) || g.Kind == probe.Folder && g.Modified == probe.Now):
		default:
			c.brief(Files, g.Path, unchanged, describe(g))
		}
	}
}

// sameTimes compares the times of two changes of a file. A temporary file dates its
// folder, so that is no difference unless the reference touched the folder too.
func sameTimes(want, got probe.File) bool {
	return want.Accessed == got.Accessed && (want.Modified == got.Modified || want.Kind == probe.Folder && want.Modified == "" && got.Modified == probe.Now)
}

// isOnlyDated reports whether a change of this step leaves all but the times of the file
// as the probe has it before.
func (c *comparison) isOnlyDated(f probe.File) bool {
	for i := c.step; i >= 0 && c.probe != nil; i-- {
		old, found := probe.FindFile(c.probe.Steps[i].Want.Changes, f.Path)
		if i == c.step || !found {
			old, found = probe.FindFile(c.probe.Steps[i].Files, probe.Text(f.Path).Expand(nil))
		}
		if found {
			return old.Kind == f.Kind && old.Mode == f.Mode && (old.Data == f.Data || old.Data.Match(f.Data, maps.Clone(c.vars)))
		}
	}
	// A folder may be given only by what is in it.
	return f.Kind == probe.Folder && f.Mode == probe.FolderMode && f.Modified+f.Accessed != "" && c.probe != nil &&
		(slices.Contains(probe.Areas, f.Path) || slices.ContainsFunc(c.probe.Steps[:c.step+1], func(s probe.Step) bool {
			return files.Within(s.Dir, f.Path) || slices.ContainsFunc(s.Files, func(given probe.File) bool { return files.Within(given.Path, f.Path) })
		}))
}

func describe(f probe.File) string {
	if f.Modified+f.Accessed != "" {
		return describeKind(f) + " and " + describeTimes(f)
	}
	return describeKind(f)
}

func describeTimes(f probe.File) string {
	text := "the time " + f.Modified
	switch f.Modified {
	case "":
		text = "no time set"
	case probe.Now:
		text = "the time of this call"
	case probe.Earlier:
		text = "a time from before this call"
	}
	if f.Accessed != "" {
		text += ", accessed " + f.Accessed
	}
	return text
}

func describeKind(f probe.File) string {
	switch f.Kind {
	case probe.Absent:
		return "removed"
	case probe.Plain:
		return fmt.Sprintf("a file with mode %04o", f.UnixMode())
	case probe.Folder:
		return fmt.Sprintf("a folder with mode %04o", f.UnixMode())
	case probe.Link:
		return "a link to " + string(f.Data)
	case probe.HardLink:
		return "a hard link to " + string(f.Data)
	case probe.Private:
		return "created"
	}
	return "a socket or named pipe"
}
