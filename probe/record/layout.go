package record

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// A layout maps the paths of the recording machine into a scratch folder.
type layout struct {
	work       string            // the real folder that becomes "work"
	home, temp string            // real
	anchors    map[string]string // real folder to scratch path
	spellings  map[string]string // path as text to scratch path
	handed     []string          // real paths outside work that the inputs name
}

func realPath(path string) string {
	if actual, err := filepath.EvalSymlinks(path); err == nil {
		return actual
	}
	return path
}

func depth(path string) int { return strings.Count(strings.TrimSuffix(path, "/"), "/") }

func commonDir(a, b string) string {
	for !files.Within(b, a) && a != "/" {
		a = filepath.Dir(a)
	}
	return a
}

func newLayout(calls []*call) *layout {
	first := calls[0]
	l := &layout{work: first.Dir, temp: realPath(first.Temp), anchors: map[string]string{}, spellings: map[string]string{}}
	if filepath.IsAbs(first.Home) && first.Home != "/" {
		l.home = realPath(first.Home)
	}
	for _, c := range calls {
		l.widenWork(c)
	}
	l.anchors[l.work] = "work"
	for _, area := range [][2]string{{l.home, "home"}, {l.temp, "tmp"}} {
		if area[0] != "" && (!files.Within(area[0], l.work) || l.work == "/") {
			l.anchors[area[0]] = area[1]
		}
	}
	for _, c := range calls {
		l.placeNamed(c)
		// A temporary name that the program chose may be in its output.
		for spelt, actual := range c.Absolute {
			if filepath.Dir(spelt) == c.Temp && l.anchor(actual) == l.temp && !c.mentions(spelt) {
				l.spell(spelt, actual)
			}
		}
		// A short path such as /app may be in a text by chance, so it is moved
		// only if the call is seen to use it or did not get it from the inputs.
		for spelt, actual := range map[string]string{l.work: l.work, c.PWD: c.Dir, c.Home: l.home} {
			if filepath.IsAbs(spelt) && (spelt == actual || realPath(spelt) == actual) && (depth(spelt) > 1 || actual == l.work && !c.mentions(spelt) || c.usesBelow(spelt)) {
				l.spell(spelt, actual)
			}
		}
	}
	// A program that ignores $TMPDIR finds the same folder at /tmp.
	for dir, area := range map[string]string{"/tmp": "tmp", "/dev/shm": probe.Shared} {
		if l.anchor(dir) == "" {
			l.anchors[dir] = area
		}
	}
	return l
}

// widenWork makes work hold the call's folder, all that it reached by relative
// paths, and what it found by searching the folders above it.
func (l *layout) widenWork(c *call) {
	l.work = commonDir(l.work, c.Dir)
	for path, e := range c.Files {
		if files.Within(path, l.work) || e.Use&needed == 0 || e.Before.Kind == probe.Absent && e.Use&write == 0 {
			continue
		}
		top := commonDir(c.Dir, path)
		if top == "/" || top == l.temp || files.Within(c.Dir, path) && e.Use&list == 0 {
			continue
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(path, top+"/"), "/")
		searched := c.Files[filepath.Join(c.Dir, name)] != nil && !c.mentions(path)
		if searched || e.Use&relative != 0 && !c.usesAbove(path) {
			l.work = commonDir(l.work, top)
		}
	}
}

// placeNamed finds a place for each absolute path that the call both was given
// and used.
func (l *layout) placeNamed(c *call) {
	for _, spelt := range slices.Sorted(maps.Keys(c.Absolute)) {
		named, actual := spelt, c.Absolute[spelt]
		for named != "/" && !c.mentions(named) {
			named, actual = filepath.Dir(named), filepath.Dir(actual)
		}
		if e := c.Files[named]; e != nil && e.Before.Kind == probe.Link && !files.Within(c.Dir, actual) {
			actual = named
		}
		if named == "/" || actual == "/" {
			continue
		}
		dir, parent := filepath.Dir(actual), c.Files[filepath.Dir(actual)]
		if e := c.Files[actual]; (e == nil || e.Before.Kind == probe.Absent && e.Use&write == 0) &&
			(dir == "/" || parent == nil || parent.Before.Kind != probe.Folder) && l.anchor(actual) == "" {
			continue // /no/such/file is as missing in a replay
		}
		if anchor := l.anchor(actual); anchor == "" || anchor == l.temp && dir != l.temp && actual != l.temp {
			if dir == "/" || files.Within(l.work, actual) {
				dir = actual
			}
			l.anchors[dir] = "ext/" + strconv.Itoa(l.externals()+1)
			if dir == actual && filepath.Dir(actual) == "/" {
				l.anchors[dir] += actual
			}
		}
		l.handed = append(l.handed, actual)
		l.spell(named, actual)
		if depth(named) > 2 && filepath.Base(named) == filepath.Base(actual) {
			l.spell(filepath.Dir(named), filepath.Dir(actual))
		}
	}
}

func (l *layout) externals() int {
	n := 0
	for _, to := range l.anchors {
		if strings.HasPrefix(to, "ext/") {
			n++
		}
	}
	return n
}

// anchor returns the nearest anchor at or above a real path, or "".
func (l *layout) anchor(path string) string {
	for l.anchors[path] == "" {
		if path == "/" || path == "." {
			return ""
		}
		path = filepath.Dir(path)
	}
	return path
}

// scratchPath returns where a real path lies in the scratch folder. A folder on
// the way to another anchor has no place.
func (l *layout) scratchPath(path string) (string, bool) {
	anchor := l.anchor(path)
	if anchor == "" {
		return "", false
	}
	if anchor != l.work && anchor != path {
		for other := range l.anchors {
			if other != path && files.Within(other, path) {
				return "", false
			}
		}
	}
	return filepath.Join(l.anchors[anchor], strings.TrimPrefix(path, anchor)), true
}

func (l *layout) spell(spelt, actual string) {
	if to, ok := l.scratchPath(actual); ok && spelt != "/" {
		l.spellings[spelt] = to
	}
}

func (l *layout) handedBelow(dir string) bool {
	return slices.ContainsFunc(l.handed, func(handed string) bool { return files.Within(handed, dir) })
}

// ambient reports whether the program found a path by itself, among the user's
// own things.
func (l *layout) ambient(path string) bool {
	if slices.ContainsFunc(l.handed, func(handed string) bool { return files.Within(path, handed) }) {
		return false
	}
	return l.anchor(path) != l.work || l.home != "" && strings.HasPrefix(path, l.home+"/.") && files.Within(l.home, l.work)
}

// text returns raw with the machine's paths as placeholders.
func (l *layout) text(raw string) probe.Text {
	text := string(probe.Quote(raw))
	if !strings.Contains(text, "/") {
		return probe.Text(text)
	}
	for _, spelt := range slices.SortedFunc(maps.Keys(l.spellings), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		var b strings.Builder
		from := 0
		for at := indexPath(text, spelt, 0); at >= 0; at = indexPath(text, spelt, from) {
			b.WriteString(text[from:at] + string(placeholder(l.spellings[spelt])))
			from = at + len(spelt)
		}
		text = b.String() + text[from:]
	}
	return probe.Text(text)
}

// placeholder returns the Text for the absolute form of a scratch path.
func placeholder(scratchPath string) probe.Text {
	area, _, _ := strings.Cut(scratchPath, "/")
	return probe.Text("{{"+area+"}}") + probe.Quote(scratchPath[len(area):])
}

// indexPath finds path in text, from an offset on, where it is neither the tail
// of a longer path nor the start of a longer name.
func indexPath(text, path string, from int) int {
	inName := func(c byte) bool {
		return c == '_' || c == '-' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
	}
	for ; ; from++ {
		i := strings.Index(text[from:], path)
		if i < 0 {
			return -1
		}
		from += i
		before, after := text[:from], text[from+len(path):]
		if after != "" && (inName(after[0]) || len(after) > 1 && after[0] == '.' && inName(after[1])) {
			continue
		}
		word := strings.TrimRightFunc(before, func(r rune) bool { return r < 0x80 && (inName(byte(r)) || r == '.') })
		// A deep path is no coincidence, whatever precedes it; -I/x is a flag.
		if !strings.HasSuffix(before, "}}") && (len(word) == len(before) || depth(path) > 1 && !strings.HasSuffix(word, "/") || before[len(word)] == '-') {
			return from
		}
	}
}

func mentions(text, path string) bool { return indexPath(text, path, 0) >= 0 }

// mentions reports whether path stands in any input of the call.
func (c *call) mentions(path string) bool {
	in := func(text string) bool { return mentions(text, path) }
	if slices.ContainsFunc(c.Args, in) || slices.ContainsFunc(c.Keys, func(k recordedKey) bool { return in(k.Data) }) {
		return true
	}
	for _, value := range c.Env {
		if in(value) {
			return true
		}
	}
	for fd, s := range c.Streams {
		if fd != 1 && fd != 2 && in(s.Data) {
			return true
		}
	}
	// A file may name other files, as a script or a list does. The bound keeps
	// a walk of a large tree from taking quadratic time.
	if len(c.Files) > 500 {
		return false
	}
	for _, e := range c.Files {
		if len(e.Before.Data) < 1<<20 && in(e.Before.Data) {
			return true
		}
	}
	return false
}

// usesBelow reports whether the call used an absolute path in dir.
func (c *call) usesBelow(dir string) bool {
	for spelt := range c.Absolute {
		if files.Within(spelt, dir) {
			return true
		}
	}
	return false
}

// usesAbove reports whether the call entered a folder above path by its
// absolute name, so that a relative path may have started there.
func (c *call) usesAbove(path string) bool {
	for _, actual := range c.Absolute {
		if files.Within(path, actual) && !files.Within(c.Dir, actual) {
			return true
		}
	}
	return false
}
