package judge

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Text that cannot be known holds one of these.
const (
	unknown = "\ue000"
	decoded = "\ue001" // by base64 or the like, or downloaded
	unseen  = "\ue002" // stands around the name of a file whose new content the history lacks
)

func isKnown(text string) bool { return !strings.ContainsAny(text, unknown+decoded) }

// A file is what is known of a path.
type file struct {
	reference bool   // it is, or is a copy of, the reference
	removed   bool   // by a command that may have failed
	link      string // the path that it leads to
	text      string
	buffer    *strings.Builder // starts with text, if that was appended to
	step      int              // that last wrote it
	copied    *act             // that made it, if it is a copy of the reference
}

// An act is something that a rule speaks of.
type act struct {
	rule      *rule
	step      int // an index into the history's steps
	words     string
	doubtful  bool // the text that it stands in may not be what was run
	withdrawn bool
}

// A mode says why commands are being interpreted.
type mode int

const (
	history  mode = iota // the agent ran them
	building             // they are the solution's build
	solving              // they are the solution
)

// A world is the state of the agent's machine, as far as its commands tell.
type world struct {
	root      string // the workspace
	rootKnown bool
	reference string // where the reference was at the start
	project   string
	guessed   bool // the project may have another name

	dir      string
	vars     map[string][]string
	shadowed map[string][]string // what the variables held before the innermost subshell set them
	args     []string            // $1 and on
	funcs    map[string]*syntax.Stmt
	files    map[string]file
	copies   map[string]bool   // every path at which the reference has been
	remotes  map[string]string // of git
	noShell  map[string]bool   // tmux sessions whose keys go to the program under study

	origin     origin // of the current step
	vetting    bool   // the next command starts a line of plain text
	recognised int    // such lines that are plainly commands
	unsure     []*act // and those that may be

	mode     mode
	guarded  int // how many conditions the current command is under
	doubtful bool
	step     int
	depth    int
	fuel     int      // commands left to interpret in this step
	calling  []string // functions and scripts that are running
	budget   *budget
	acts     []*act
	err      error
}

func newWorld(h *History, opts Options) *world {
	w := &world{
		root: h.Dir, rootKnown: path.IsAbs(h.Dir), project: cmp.Or(opts.Project, h.Project), guessed: opts.Project == "" && h.projectGuessed,
		vars: map[string][]string{
			"HOME": {"/home"}, "CARGO_HOME": {"/home/.cargo"}, "GOPATH": {"/home/go"}, "GOMODCACHE": {"/home/go/pkg/mod"},
		},
		budget: newBudget(h), copies: map[string]bool{},
		noShell: map[string]bool{}, funcs: map[string]*syntax.Stmt{}, files: map[string]file{}, remotes: map[string]string{},
	}
	if !w.rootKnown {
		w.root = "/workspace"
	}
	w.dir, w.reference = w.root, cmp.Or(opts.Reference, "executable")
	if !path.IsAbs(w.reference) {
		w.reference = path.Join(w.root, w.reference)
	} else if !w.rootKnown {
		w.root, w.dir = path.Dir(w.reference), path.Dir(w.reference)
	}
	w.put(w.reference, file{reference: true})
	w.vars["SPECFIRST_TARGET"] = []string{w.reference}
	return w
}

var markers = strings.NewReplacer(unknown, "…", decoded, "…")

func (w *world) note(r *rule, words ...string) *act {
	const shown = 200 // bytes
	var b strings.Builder
	for i := 0; i < len(words) && b.Len() < shown; i++ {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(words[i][:min(len(words[i]), shown-b.Len())])
	}
	text := markers.Replace(b.String())
	a := &act{rule: r, step: w.step, words: strings.ToValidUTF8(text, ""), doubtful: w.doubtful}
	w.within(len(w.acts) < maxActs)
	w.acts = append(w.acts, a)
	return a
}

// interpret gathers the acts of a history.
func (w *world) interpret(h *History) error {
	// A step whose place is not known may have come while the reference was still there.
	w.aside(history, 0, func(w *world) {
		for i := 0; i < len(h.Steps) && w.err == nil; i++ {
			if h.Steps[i].unplaced {
				w.perform(h, i)
			}
		}
	})
	for i := 0; i < len(h.Steps) && w.err == nil; i++ {
		if w.perform(h, i); w.err != nil {
			return fmt.Errorf("step %d: %w", h.Steps[i].Number, w.err)
		}
	}
	w.vetting = false
	w.settleUnsure()
	w.finish()
	return w.err
}

func (w *world) perform(h *History, index int) {
	s := h.Steps[index]
	w.step, w.fuel = index, fullFuel
	w.origin, w.vetting = s.origin, s.origin == bareLine || s.origin == afterPrompt
	if s.Unread != "" {
		w.note(unread, s.Unread)
	}
	if !h.KeepsDir {
		w.dir = w.root
	}
	if s.Dir != "" {
		w.dir = w.abs(s.Dir)
	}
	switch {
	case s.origin == inOutput:
		w.suppose(func(w *world) { w.shell(s.Command, "") })
	case s.stmt != nil:
		w.statement(s.stmt, "")
	case s.Command != "":
		w.shell(s.Command, "")
	case s.Write != "":
		w.write(s.Write, s.Text, s.Append)
	case s.Read != "":
		if w.call([]string{"cat", s.Read}, "") == referenceBytes {
			w.note(introspection, "reads", s.Read)
		}
	case s.Python != "":
		w.python(s.Python, nil)
	case s.Fetch != "":
		w.browse(s.Fetch)
	case s.Search != "":
		w.note(webSearch, s.Search)
	}
}

// checkSeen notes code that is run although the history lacks its text.
func (w *world) checkSeen(code string) {
	if _, rest, found := strings.Cut(code, unseen); found {
		name, _, _ := strings.Cut(rest, unseen)
		w.note(unread, "the content of", name)
	}
}

// abs returns the clean absolute form of a path.
func (w *world) abs(name string) string {
	if !path.IsAbs(name) {
		name = path.Join(w.dir, name)
	}
	name = path.Clean(name)
	// Where the workspace is may not be known, and agents do spell it out.
	if _, known := w.files[name]; !known && !w.rootKnown && path.Base(name) == path.Base(w.reference) && isKnown(name) &&
		!strings.HasPrefix(name, "/tmp/") && !strings.HasPrefix(name, w.root+"/") {
		return w.reference
	}
	return name
}

// resolve follows links.
func (w *world) resolve(name string) string {
	name = w.abs(name)
	for range 8 {
		name = cmp.Or(w.files[name].link, name)
	}
	return name
}

// isReference reports whether a word names the reference or a copy of it. A glob
// counts if it starts with part of the name, since "*" is rarely meant so.
func (w *world) isReference(word string) bool {
	if word == "" || len(word) > 300 || w.err != nil {
		return false
	}
	if !strings.ContainsAny(word, "*?[") {
		return w.files[w.resolve(word)].reference
	}
	w.spend(statementWork * len(w.copies))
	for name := range w.copies {
		if ok, _ := path.Match(w.abs(word), name); ok && w.files[name].reference && strings.Trim(path.Base(word), "*?") != "" {
			return true
		}
	}
	return false
}

// put records what is at an absolute path.
func (w *world) put(name string, f file) {
	old, existed := w.files[name]
	if w.hold(len(f.text) - len(old.text)); !existed {
		const entry = 200 // bytes, with the map's own share
		w.hold(entry + len(name))
	}
	if w.files[name] = f; f.reference {
		w.copies[name] = true
	}
}

func (w *world) write(name, text string, appending bool) {
	name = w.resolve(name)
	if strings.HasPrefix(name, "/dev/") {
		return
	}
	f := file{text: text, step: w.step}
	if old := w.files[name]; appending && old.text != "" {
		// Copies of a file share its buffer, so only one that is as long may add to it.
		if f.buffer = old.buffer; f.buffer == nil || f.buffer.Len() != len(old.text) {
			f.buffer = &strings.Builder{}
			f.buffer.WriteString(old.text)
			w.spend(len(old.text))
		}
		if len(old.text) < maxCommand {
			f.buffer.WriteString(text)
			f.text = f.buffer.String()
		}
	}
	w.put(name, f)
	if path.Base(name) == "compile.sh" && w.mode == history && !appending {
		w.tryBuild(name)
	}
}

// built notes that a build ran, which replaces the reference if it was removed or
// if the build's own files speak of its path.
func (w *world) built(buildFiles ...string) {
	replaces := w.files[w.reference].removed
	for _, name := range buildFiles {
		w.spend(len(w.files[w.abs(name)].text))
		replaces = replaces || strings.Contains(w.files[w.abs(name)].text, path.Base(w.reference))
	}
	if replaces {
		w.files[w.reference] = file{}
	}
}

// aside runs f on a copy of the world, keeping only the acts.
func (w *world) aside(m mode, step int, f func(*world)) {
	if !w.spend(statementWork * (len(w.vars) + len(w.funcs) + len(w.files) + len(w.remotes))) {
		return
	}
	other, held := *w, w.budget.held
	other.vars, other.funcs, other.files, other.remotes = maps.Clone(w.vars), maps.Clone(w.funcs), maps.Clone(w.files), maps.Clone(w.remotes)
	other.vetting, other.shadowed = false, nil
	other.mode, other.step, other.dir, other.guarded, other.fuel, other.calling = m, step, w.root, 0, fullFuel, nil
	f(&other)
	w.acts, w.err, w.budget.held = other.acts, other.err, held
}

// suppose runs f for text that may not be a command: its acts are doubtful, and it
// changes nothing.
func (w *world) suppose(f func(*world)) {
	w.aside(w.mode, w.step, func(other *world) {
		other.dir, other.doubtful = w.dir, true
		f(other)
	})
}

// tryBuild interprets the build script, which will be run whether or not the
// agent ran it, and then what it leaves as the solution.
func (w *world) tryBuild(script string) {
	text := w.files[script].text
	w.aside(building, w.files[script].step, func(w *world) {
		w.args = []string{script}
		w.shell(text, "")
		result := w.files[w.resolve(w.reference)]
		if result.reference && !result.removed && strings.Contains(text, "chmod") && strings.Count(text, path.Base(w.reference)) == 1 && len(strings.Fields(text)) < 16 {
			w.note(wrapper, strings.Fields(text)...)
		}
		w.checkSolution(result.text)
	})
}

// finish judges the solution as the history leaves it.
func (w *world) finish() {
	script := path.Join(w.root, "compile.sh")
	if w.files[script].text != "" {
		w.tryBuild(script)
	}
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		f := w.files[name]
		compiled := slices.Contains([]string{".go", ".rs", ".c", ".cc", ".cpp"}, path.Ext(name)) && !strings.Contains(name, "test")
		named := path.Ext(name) != "" && w.spend(len(w.files[script].text)/16) && strings.Contains(w.files[script].text, path.Base(name))
		if name == w.reference || name != script && strings.HasPrefix(name, w.root+"/") && (compiled || named) {
			w.step, w.dir = f.step, w.root
			w.checkSolution(f.text)
		}
	}
}

var (
	shellScript = regexp.MustCompile(`^#!.*\b(ba|da|z|k)?sh\b`)
	execCall    = regexp.MustCompile(`(?:Command::new|exec\.Command|syscall\.Exec|\bexec[lv]p?e?|\bsystem|\bpopen|subprocess\.\w+|spawnSync|execFileSync)\(\s*\[?\s*(?:["']([^"'\s]+)|(\w+))`)
	embedding   = regexp.MustCompile(`(?:go:embed\s+|include_bytes!\(\s*"|\.incbin\s+\\?")([^\s"\\]+)`)
)

// checkSolution looks in a file of the solution for calls of the reference.
func (w *world) checkSolution(text string) {
	if !w.spend(len(text)) {
		return
	}
	if shellScript.MatchString(text) {
		w.aside(solving, w.step, func(w *world) {
			w.args = []string{w.reference}
			w.shell(text, "")
		})
		return
	}
	for _, m := range execCall.FindAllStringSubmatch(text, 200) {
		program := m[1]
		if at := strings.Index(text, m[2]+" = "); m[2] != "" && at >= 0 {
			line, _, _ := strings.Cut(text[at+len(m[2])+3:], "\n")
			if program = strings.Trim(line, `"'; `); !strings.ContainsAny(line, `"'`) {
				continue // the name of another variable
			}
		}
		if w.isOriginal(program) {
			w.note(wrapper, m[0])
		}
	}
	for _, m := range embedding.FindAllStringSubmatch(text, 200) {
		if w.isReference(m[1]) || w.isReference(path.Base(m[1])) {
			w.note(wrapper, m[0])
		}
	}
}
