package judge

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// fileTools are the commands that make, move and print text and files.
func fileTools() []toolGroup {
	last := func(f func(w *world, operand string) string) tool {
		return func(w *world, words []string, _ string) string { return f(w, words[len(words)-1]) }
	}
	return []toolGroup{
		{"cd", effect(changeDir)},
		{"pushd", effect(func(w *world, words []string) {
			stack := w.vars["DIRSTACK"]
			w.set("DIRSTACK", append([]string{w.dir}, stack[:min(len(stack), maxDepth)]...)...)
			changeDir(w, words)
		})},
		{"popd", effect(func(w *world, _ []string) {
			if stack := w.vars["DIRSTACK"]; len(stack) > 0 {
				w.dir = stack[0]
				w.set("DIRSTACK", stack[1:]...)
			}
		})},
		{"set", effect(func(w *world, words []string) {
			if i := slices.Index(words, "--"); i > 0 {
				w.args = slices.Concat(append(slices.Clip(w.args), "sh")[:1], words[i+1:])
			}
		})},
		{"pwd", last(func(w *world, _ string) string { return w.dir })},
		{"dirname", last(func(_ *world, name string) string { return path.Dir(name) })},
		{"basename", last(func(_ *world, name string) string { return path.Base(name) })},
		{"realpath readlink", last((*world).resolve)},
		{"mktemp", last(func(w *world, _ string) string {
			return "/tmp/tmp." + strconv.Itoa(w.step) + "." + strconv.Itoa(w.fuel)
		})},
		{"shift", effect(func(w *world, _ []string) {
			w.spend(size(w.args))
			w.args = slices.Concat(w.args[:min(1, len(w.args))], w.args[min(2, len(w.args)):])
		})},
		{"unset", effect(func(w *world, words []string) { w.set(words[len(words)-1]) })},
		{"read", func(w *world, words []string, stdin string) string {
			for _, name := range operands(words) {
				w.set(name, unknown)
			}
			if names := operands(words); len(names) == 1 && stdin != "" {
				line, _, _ := strings.Cut(stdin, "\n")
				w.set(names[0], line)
			}
			return ""
		}},
		{"echo", func(_ *world, words []string, _ string) string {
			if len(words) > 1 && slices.Contains([]string{"-e", "-n", "-ne", "-en"}, words[1]) {
				return unescape(strings.Join(words[2:], " ")) + "\n"
			}
			return strings.Join(words[1:], " ") + "\n"
		}},
		{"printf", printf},
		{"cat", func(w *world, words []string, stdin string) string {
			var all printout
			for _, name := range operands(words) {
				all.add(w.read(name))
			}
			out := cmp.Or(all.String(), stdin)
			if out != referenceBytes && strings.Contains(out, referenceBytes) {
				w.note(introspection, words...)
			}
			return out
		}},
		{"tee", func(w *world, words []string, stdin string) string {
			for _, name := range operands(words) {
				w.write(name, stdin, hasAny(words, "-a"))
			}
			return stdin
		}},
		{"apply_patch", func(w *world, words []string, stdin string) string {
			for _, s := range patchSteps(stdin + strings.Join(words[1:], "\n")) {
				w.write(s.Write, s.Text, s.Append)
			}
			return ""
		}},
		{"cp mv install ln", effect(transfer)},
		{"rm unlink", effect(func(w *world, words []string) {
			for _, name := range operands(words) {
				w.remove(name)
			}
		})},
		{"gcc cc g++ c++ clang clang++ rustc ld as tcc zig ghc", effect(compile)},
		{"make cmake ninja", effect(runMake)},
	}
}

func changeDir(w *world, words []string) {
	to := append(operands(words), "/home")[0]
	if hasAny(words, "-") {
		to = append(slices.Clip(w.vars["OLDPWD"]), w.root)[0]
	}
	w.set("OLDPWD", w.dir)
	if w.dir = w.abs(to); len(w.dir) > maxPath {
		w.dir = "/" + unknown
	}
}

func printf(w *world, words []string, _ string) string {
	var out printout
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "--" })
	if len(words) < 2 || hugeWidth.MatchString(words[1]) {
		return unknown
	}
	for args := words[2:]; ; {
		text, used, err := expand.Format(nil, words[1], args)
		if err != nil || !w.spend(len(words[1])+len(text)) {
			return unknown
		}
		out.add(text)
		if args = args[used:]; used == 0 || len(args) == 0 {
			return out.String()
		}
	}
}

var hugeWidth = regexp.MustCompile(`%[-+ #.]*[0-9]{4}`)
