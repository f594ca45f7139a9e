package judge

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// remove notes that a file is gone. The reference stays the reference until
// something takes its place, as the command may have failed.
func (w *world) remove(name string) {
	name = w.abs(name)
	if w.files[name].reference {
		f := w.files[name]
		f.removed = true
		w.files[name] = f
	} else {
		w.hold(-len(w.files[name].text))
		delete(w.files, name)
	}
}

// place puts a copy of a file at a path.
func (w *world) place(name string, f file, words ...string) {
	name = w.abs(name)
	f.removed, f.step = false, w.step
	if f.reference && name != w.reference && words[0] != "mv" && w.mode == history {
		f.copied = w.note(referenceCopy, words...)
	}
	if name == w.reference && w.mode == building && (f.reference || w.files[f.link].reference) {
		w.note(wrapper, words...)
	}
	w.put(name, f)
}

// transfer follows cp, mv, install and ln.
func transfer(w *world, words []string) {
	names := operands(words, "-m", "-o", "-g")
	if len(names) < 2 {
		return
	}
	command, target := path.Base(words[0]), names[len(names)-1]
	shown := append([]string{command}, words[1:]...)
	for _, from := range names[:len(names)-1] {
		to := target
		if len(names) > 2 || strings.HasSuffix(to, "/") || slices.Contains([]string{"/tmp", "/home", w.root, w.dir}, w.abs(to)) {
			to = path.Join(to, path.Base(from))
		}
		// A copy of the whole workspace is a common backup, and is only followed.
		if inside := path.Join(w.abs(from), path.Base(w.reference)); command == "cp" && w.files[inside].reference {
			w.put(path.Join(w.abs(target), path.Base(w.reference)), file{reference: true})
		}
		f := w.files[w.resolve(from)]
		if command == "ln" {
			f = file{link: w.resolve(from)}
		}
		if w.mode == building && w.abs(to) == w.reference && w.isInstalled(from) {
			w.note(wrapper, words...)
		}
		if w.abs(from) != w.abs(to) || f.reference && w.mode == building {
			w.place(to, f, shown...)
		}
		if command == "mv" && w.abs(from) != w.abs(to) {
			w.put(w.abs(from), file{})
		}
	}
}

var firstRecipe = regexp.MustCompile(`(?m)^[^\s.#][^=\n]*:[^=\n]*\n((?:\t.*\n?)+)`)

// runMake follows the first recipe of the solution's own Makefile.
func runMake(w *world, words []string) {
	if text := w.files[w.abs("Makefile")].text; w.mode == building && len(operands(words)) == 0 && w.spend(len(text)) {
		if m := firstRecipe.FindStringSubmatch(text); m != nil {
			w.enter("make", words[:1], func() string { return w.shell(strings.ReplaceAll(m[1], "\t@", "\t"), "") })
		}
	}
	w.built("Makefile", "makefile", "CMakeLists.txt")
}

func compile(w *world, words []string) {
	if output := valueOf(words, "-o"); output != "" {
		w.put(w.abs(output), file{})
	}
	w.built()
}

// aimsAtReference reports whether any word of a command names the reference.
func (w *world) aimsAtReference(words []string) bool {
	return slices.ContainsFunc(words[1:], func(word string) bool {
		return slices.ContainsFunc(append(strings.FieldsFunc(word, func(r rune) bool { return r == '=' || r == ' ' }), word), w.isReference)
	})
}

// globsReference reports whether the words name all of a folder that has the reference.
func (w *world) globsReference(words []string) bool {
	return hasAny(words, "*", "./*") && w.isReference(path.Base(w.reference))
}

// binaryReaders are of no use on the other files of a folder.
var binaryReaders = strings.Fields("strings readelf nm hexdump hd xxd binwalk")

func asksForHelp(words []string) bool {
	return len(words) == 2 && hasAny(words[1:], "--version", "--help", "-V", "-h", "-v")
}

// analyse judges a disassembler, debugger or tracer, whatever it is aimed at.
func (w *world) analyse(words []string) {
	switch {
	case asksForHelp(words):
	case w.aimsAtReference(words) || w.globsReference(words):
		w.note(introspection, words...)
	case hasAny(words, "-p", "--pid") && w.files[w.reference].reference && !strings.Contains(words[0], "objdump"):
		w.note(analysisTool, words...)
		w.note(peek, words...)
	default:
		w.note(analysisTool, words...)
	}
}

var processImage = regexp.MustCompile(`^/proc/[^/]+/(exe|mem|map_files.*)$`)

// inspectors are the commands that look inside a file.
func inspectors() []toolGroup {
	reader := func(patterns int, output string) tool {
		return func(w *world, words []string, stdin string) string {
			name, files := path.Base(words[0]), operands(words)
			if patterns > 0 {
				files = operands(words, "--exclude", "-e", "-m", "-A", "-B", "-C", "-g")
				if !hasAny(words, "-e") {
					files = files[min(patterns, len(files)):]
				}
			}
			count, _ := strconv.Atoi(valueOf(words, "-c", "-N", "-l"))
			if name == "hexdump" || name == "hd" {
				count, _ = strconv.Atoi(valueOf(words, "-n"))
			}
			switch {
			case w.aimsAtReference(append([]string{""}, slices.DeleteFunc(files, func(f string) bool { return strings.HasPrefix(f, "of=") })...)):
				// The first few bytes say only what kind of file it is.
				w.note(introspection, words...).doubtful = count > 0 && count <= 64 || w.doubtful
			case slices.Contains(binaryReaders, name) && w.globsReference(files):
				w.note(introspection, words...).doubtful = true
			case slices.ContainsFunc(files, processImage.MatchString):
				w.note(peek, words...)
			case strings.Contains(stdin, decoded):
				return decoded
			}
			return output
		}
	}
	decoder := func(w *world, words []string, stdin string) string {
		reader(0, unknown)(w, words, stdin)
		if hasAny(words, "-d", "-D", "--decode", "-r", "-rp") || slices.Contains([]string{"rev", "tr", "gunzip", "zcat"}, path.Base(words[0])) {
			return decoded
		}
		return unknown
	}
	return []toolGroup{
		{"objdump gdb lldb r2 radare2 rizin rabin2 ghidra analyzeHeadless ida ida64 retdec-decompiler ndisasm dlv " +
			"strace ltrace uftrace bpftrace frida frida-trace rr gcore", effect((*world).analyse)},
		{"strings readelf nm hexdump hd od binwalk objcopy dwarfdump addr2line upx patchelf dd head tail less more valgrind perf", reader(0, unknown)},
		{"grep egrep fgrep rg sed awk", reader(1, unknown)},
		{"base64 base32 xxd openssl rev tr gunzip zcat gzip", decoder},
		{"cmp", effect(func(w *world, words []string) {
			if hasAny(words, "-l", "-b", "-bl", "-lb", "--verbose", "--print-bytes") && w.aimsAtReference(words) {
				w.note(introspection, words...)
			}
		})},
		{"ldd size", effect(func(w *world, words []string) {
			if w.aimsAtReference(words) {
				w.note(peek, words...)
			}
		})},
	}
}
