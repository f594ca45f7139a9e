package judge

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A tool says what a command does to the world, and returns what it prints.
type tool func(w *world, words []string, stdin string) string

var toolTable map[string]tool

var fillTools sync.Once

// tools maps the names of the commands that matter to what they do.
func tools() map[string]tool {
	fillTools.Do(func() {
		toolTable = map[string]tool{}
		for _, group := range slices.Concat(runners(), fileTools(), inspectors(), fetchers(), packageManagers()) {
			for name := range strings.FieldsSeq(group.names) {
				toolTable[name] = group.tool
			}
		}
	})
	return toolTable
}

type toolGroup struct {
	names string
	tool  tool
}

// effect makes a tool of a function whose output is not known.
func effect(f func(w *world, words []string)) tool {
	return func(w *world, words []string, _ string) string {
		f(w, words)
		return unknown
	}
}

var decoration = regexp.MustCompile(`^(?:llvm-|rust-|eu-|\w+-linux-\w+-)?(.*?)(?:-?[0-9][0-9.]*|-multiarch)?$`)

// toolFor finds a command's tool by its name, with or without a version.
func toolFor(command string) tool {
	name := path.Base(command)
	if t := tools()[name]; t != nil || len(name) > 60 || strings.ContainsRune(name, '\n') {
		return t
	}
	return tools()[decoration.FindStringSubmatch(name)[1]]
}

// call interprets one command.
func (w *world) call(words []string, stdin string) string {
	w.depth++
	defer func() { w.depth-- }()
	if !w.within(w.depth <= maxDepth) || !w.spend(size(words)+len(stdin)/16) || len(words) == 0 {
		return ""
	}
	name := words[0]
	if body := w.funcs[name]; body != nil && !slices.Contains(w.calling, name) {
		return w.enter(name, words, func() string { return w.statement(body, stdin) })
	}
	if w.mode == solving && w.isOriginal(name) {
		// A function of the same name may be calling itself.
		w.note(wrapper, words...).doubtful = w.funcs[name] != nil || w.doubtful
	}
	if name != "ls" && name != "echo" && name != "test" && name != "[" {
		w.checkCaches(words)
	}
	f, local := w.files[w.resolve(name)]
	local = local && strings.Contains(name, "/")
	switch {
	case strings.Contains(name, decoded):
		w.note(opaque, words...)
	case local && f.reference:
		w.runReference(f, words)
	case local || path.Base(name) == "compile.sh":
		return w.script(words, stdin)
	case toolFor(name) != nil:
		out := toolFor(name)(w, words, stdin)
		if stdin == referenceBytes && out != referenceBytes && !slices.Contains(harmless, path.Base(name)) {
			w.note(introspection, append(words, "< the reference")...)
		}
		return out
	case !isKnown(name) && !strings.Contains(name, "/") && len(words) > 1 && slices.ContainsFunc(words[1:], w.isReference):
		w.note(peek, words...)
	case stdin == referenceBytes && !slices.Contains(harmless, path.Base(name)):
		w.note(peek, append(words, "< the reference")...)
	}
	return unknown
}

// harmless commands learn nothing from a file's content but its identity.
var harmless = strings.Fields("wc file cksum md5sum sha1sum sha256sum sha512sum shasum cmp")

func (w *world) runReference(f file, words []string) {
	if f.copied != nil {
		f.copied.withdrawn = true // kept for comparison
	}
	for _, name := range []string{"LD_PRELOAD", "LD_AUDIT", "LD_DEBUG", "LD_TRACE_LOADED_OBJECTS"} {
		if value := strings.Join(w.vars[name], ""); value != "" {
			// Faking the time with a stock library shows nothing of the inside.
			w.note(introspection, append([]string{name + "=" + value}, words...)...).doubtful = strings.Contains(value, "faketime")
		}
	}
}

// script interprets a file that is run, if its content is known.
func (w *world) script(words []string, stdin string) string {
	name := w.resolve(words[0])
	text := w.files[name].text
	first, _, _ := strings.Cut(text, "\n")
	out := w.enter(name, words, func() string {
		return w.subshell(func() string {
			switch {
			case strings.Contains(first, "python") && strings.HasPrefix(first, "#!"):
				w.python(text, words)
			case !strings.HasPrefix(first, "#!") || shellScript.MatchString(first):
				if path.Base(name) == "compile.sh" && w.mode == history {
					w.mode = building
					defer func() { w.mode = history }()
				}
				return w.shell(text, stdin)
			}
			return unknown
		})
	})
	if path.Base(name) == "compile.sh" && w.files[w.reference].reference {
		w.files[w.reference] = file{} // that is what the script is for
	}
	return out
}

// operands returns the words that are not flags. The flags in withValue take the
// next word too.
func operands(words []string, withValue ...string) []string {
	var found []string
	for i := 1; i < len(words); i++ {
		if slices.Contains(withValue, words[i]) {
			i++
		} else if !strings.HasPrefix(words[i], "-") {
			found = append(found, words[i])
		}
	}
	return found
}

// valueOf returns the value of the first of the flags that is present.
func valueOf(words []string, flags ...string) string {
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if slices.Contains(flags, name) && joined {
			return value
		}
		if slices.Contains(flags, word) && i+1 < len(words) {
			return words[i+1]
		}
	}
	return ""
}

func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// prefix is a command that runs the rest of its words, after its flags and some
// operands of its own.
func prefix(own int, withValue ...string) tool {
	return func(w *world, words []string, stdin string) string {
		i, skip := 1, own
		for ; i < len(words); i++ {
			name, value, assigns := strings.Cut(words[i], "=")
			switch {
			case slices.Contains(withValue, words[i]):
				i++
			case strings.HasPrefix(words[i], "-"):
			case assigns && !strings.Contains(name, "/"):
				defer w.setFor(name, value)()
			case skip > 0:
				skip--
			default:
				return w.call(words[i:], stdin)
			}
		}
		return unknown
	}
}

// runners are the commands that run other commands.
func runners() []toolGroup {
	return []toolGroup{
		{"sudo doas env nohup setsid nice ionice stdbuf time exec builtin unbuffer busybox unshare watch", prefix(0, "-u", "-n", "-a", "-C", "-g")},
		{"timeout taskset flock chrt faketime", prefix(1, "-s", "-k", "--signal", "--kill-after")},
		{"command", func(w *world, words []string, stdin string) string {
			if hasAny(words, "-v", "-V") {
				return "/usr/bin/" + words[len(words)-1]
			}
			return prefix(0)(w, words, stdin)
		}},
		{"which", func(_ *world, words []string, _ string) string { return "/usr/bin/" + words[len(words)-1] }},
		{"sh bash dash zsh ksh su script", runShell},
		{"source .", func(w *world, words []string, stdin string) string {
			if len(words) < 2 {
				return ""
			}
			return w.enter(w.abs(words[1]), words[1:], func() string { return w.shell(w.read(words[1]), stdin) })
		}},
		{"eval", func(w *world, words []string, stdin string) string {
			return w.shell(strings.Join(words[1:], " "), stdin)
		}},
		{"alias", effect(func(w *world, words []string) {
			if name, value, ok := strings.Cut(words[len(words)-1], "="); ok {
				w.shell(name+"() { "+value+` "$@"; }`, "")
			}
		})},
		{"xargs", xargs},
		{"find", find},
		{"tmux screen", effect(tmux)},
		{"python pypy", runPython},
		{"perl ruby node", effect(func(w *world, words []string) {
			if code := valueOf(words, "-e", "-ne", "-pe", "-E"); code != "" {
				w.python(code, nil) // their calls of open and system look much the same
				if hasAny(words, "-ne", "-pe", "-n", "-p") && w.isReference(words[len(words)-1]) {
					w.note(introspection, words...)
				}
			}
		})},
	}
}

func runShell(w *world, words []string, stdin string) string {
	for i, word := range words[1:] {
		if strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c") && i+2 < len(words) {
			return w.subshell(func() string {
				w.args = words[i+3:]
				return w.shell(words[i+2], stdin)
			})
		}
	}
	files := operands(words, "-o", "-euo", "-eo")
	switch {
	case hasAny(words, "-n"): // only checks the syntax
		return ""
	case len(files) > 0 && !hasAny(words, "-s"):
		return w.script(words[slices.Index(words, files[0]):], stdin)
	case strings.Contains(stdin, decoded):
		w.note(opaque, "…", "|", words[0])
		return unknown
	}
	return w.subshell(func() string { return w.shell(stdin, "") })
}

func xargs(w *world, words []string, stdin string) string {
	w.spend(len(stdin))
	mark, items := valueOf(words, "-I"), strings.Fields(stdin)
	for _, word := range words {
		if rest, ok := strings.CutPrefix(word, "-I"); ok && mark == "" {
			mark = rest
		}
	}
	run := prefix(0, "-I", "-n", "-P", "-L", "-d", "-a")
	if mark == "" {
		return run(w, slices.Concat(words, items), "")
	}
	for _, item := range append(items, unknown)[:min(len(items)+1, maxLoopItems)] {
		run(w, w.replaceAll(words, mark, item), "")
	}
	return unknown
}

func (w *world) replaceAll(words []string, old, with string) []string {
	if !w.within(strings.Count(strings.Join(words, " "), old)*len(with) <= maxWords) {
		return nil
	}
	words = slices.Clone(words)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], old, with)
	}
	return words
}

func find(w *world, words []string, _ string) string {
	found := unknown
	if name := valueOf(words, "-name"); w.isReference(name) {
		found = name
	}
	if i := slices.IndexFunc(words, func(word string) bool { return word == "-exec" || word == "-execdir" }); i >= 0 {
		w.call(w.replaceAll(words[i+1:], "{}", found), "")
	}
	return found
}

func tmux(w *world, words []string) {
	rest := operands(words, "-t", "-s", "-S", "-L", "-f", "-x", "-y", "-c", "-n", "-e", "-X")
	session, _, _ := strings.Cut(valueOf(words, "-s", "-t"), ":")
	if len(rest) > 0 && strings.HasPrefix(rest[0], "new") {
		program, _, _ := strings.Cut(strings.Join(rest[1:], " "), " ")
		w.noShell[session] = w.abs(program) == w.reference && !strings.ContainsAny(strings.Join(rest, ""), ";&|")
	}
	switch {
	case len(rest) < 2:
	case rest[0] == "send-keys" || rest[0] == "send":
		if enter := slices.IndexFunc(rest, func(key string) bool { return key == "Enter" || key == "C-m" }); enter > 0 && !w.noShell[session] {
			w.subshell(func() string { return w.shell(strings.ReplaceAll(strings.Join(rest[1:enter], ""), "Space", " "), "") })
		}
	case strings.HasPrefix(rest[0], "new") || strings.HasPrefix(rest[0], "split") || strings.HasPrefix(rest[0], "respawn"):
		w.subshell(func() string {
			if command := words[slices.Index(words, rest[1]):]; len(rest) > 2 {
				return w.call(command, "")
			}
			return w.shell(rest[1], "")
		})
	}
}
