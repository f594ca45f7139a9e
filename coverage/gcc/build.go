// Package gcc is the toolchain for C and C++, with gcov's coverage.
//
// It builds a folder with the project's own CMake, Meson, make or autotools files, or with the
// command that the request gives:
//
//	req := coverage.Request{Source: "/src/tree", Command: "make tree", Out: emptyFolder}
//	build, err := gcc.Toolchain{}.Build(ctx, req)
//
// A wrapper around the compiler adds the counters, so the project's CFLAGS need no change. It
// needs gcc and gcov on PATH. Most callers use package target, which chooses the toolchain and
// keeps the builds.
package gcc

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

//go:embed wrapper.sh
var wrapper string

//go:embed keep.c.txt
var keeper []byte

// Toolchain builds a folder with its own build files, or the request's command.
type Toolchain struct{}

// Name implements [coverage.Toolchain].
func (Toolchain) Name() string { return "c" }

// Detect implements [coverage.Toolchain]. Any folder with a build command is one of its own.
func (Toolchain) Detect(_ context.Context, req coverage.Request) (*coverage.Project, error) {
	if found, _ := command(req.Source); filepath.IsAbs(req.Source) && (req.Command != "" || found != "") {
		return &coverage.Project{Root: req.Source}, nil
	}
	return nil, nil
}

// command returns the shell command that builds dir, and the tools that it needs. It is empty
// if none is known.
func command(dir string) (string, []string) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return files.Exists(dir, name) })
	}
	jobs := strconv.Itoa(runtime.NumCPU())
	// Not every Makefile is safe to run in parallel.
	build := "{ make -j " + jobs + " 2>/dev/null || make; }"
	// A package's patches make generated files look old. Those that are there will do.
	const asShipped = " ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=: MAKEINFO=:"
	// A copy that is configured already need not be so again.
	configure := "{ test -f config.status || sh ./configure; } && " + "{ make -j " + jobs + asShipped + " 2>/dev/null || make HELP2MAN=:" + asShipped + "; }"
	switch configured := has("Makefile", "makefile"); {
	case has("CMakeLists.txt") && (!configured || has("CMakeCache.txt")):
		return "rm -f CMakeCache.txt && cmake -S . -B .cmake -DBUILD_TESTING=OFF && cmake --build .cmake -j " + jobs, []string{"cmake"}
	case configured:
		return build, []string{"make"}
	case has("configure"): // a GNUmakefile beside it only says to run it
		return configure, []string{"make"}
	case has("meson.build"):
		return "{ test -f .meson/build.ninja || meson setup .meson; } && meson compile -C .meson", []string{"meson", "ninja"}
	case has("autogen.sh"):
		return "NOCONFIGURE=1 bash ./autogen.sh && " + configure, []string{"autoreconf", "make"}
	case has("configure.ac", "configure.in"):
		return "autoreconf -fi && " + configure, []string{"autoreconf", "make"}
	case has("GNUmakefile"):
		return build, []string{"make"}
	}
	return "", nil
}

// Build implements [coverage.Toolchain]. Both trees stay, since an executable
// may load libraries that were built beside it.
func (Toolchain) Build(ctx context.Context, req coverage.Request) (*coverage.Build, error) {
	given := req.Command
	found, tools := command(req.Source)
	if req.Command = cmp.Or(given, found); given != "" {
		tools = nil
	}
	if err := source.Need(append(tools, "gcc", "gcov")...); err != nil {
		return nil, err
	}
	plain := filepath.Join(req.Out, "plain")
	if err := buildCopy(ctx, req, plain, nil); err != nil && given == "" {
		return nil, fmt.Errorf("%w\nIf the project is built in another way, %w", err, coverage.ErrNeedCommand)
	} else if err != nil {
		return nil, err
	}
	exe, err := source.Choose(distinct(plain, executables(plain, req.Source), req.Exe), req.Exe, req.Source)
	if err != nil {
		return nil, err
	}
	b := &coverage.Build{Name: filepath.Base(exe), Plain: []string{filepath.Join(plain, exe)}, Source: filepath.Join(req.Out, "source")}
	b.Instrumented, b.Dir, b.Recipe = []string{filepath.Join(b.Source, exe)}, b.Source, []string{exe, given}
	b.Env = []string{"GCOV_PREFIX={{counters}}", "GCOV_PREFIX_STRIP=" + strconv.Itoa(strings.Count(b.Source, "/"))}

	req.Notef("building with coverage")
	if err := files.Write(filepath.Join(req.Out, "keep.c"), keeper); err != nil {
		return nil, err
	}
	if _, err := (source.Runner{Dir: req.Out}).Run(ctx, "gcc", "-O1", "-fPIC", "-c", "keep.c"); err != nil {
		return nil, err
	}
	return b, buildWrapped(ctx, req, b.Source, exe, wrapping{
		// Optimising would merge and move lines. With a section for each function, the linker
		// leaves out those that nothing calls.
		flags:   "--coverage -O0 -ffunction-sections -fdata-sections",
		linking: "-x none " + show.ShellWord(filepath.Join(req.Out, "keep.o")) + " -Wl,--gc-sections,--wrap=_exit,--wrap=_Exit,--wrap=raise,--wrap=kill",
		proof:   ".gcda",
	})
}

// distinct keeps one path of each executable below dir: the one that is wanted, or the shortest.
func distinct(dir string, paths []string, wanted string) (kept []string) {
	slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) })
	seen := map[string]bool{}
	for _, path := range paths {
		digest, _ := source.Digest(filepath.Join(dir, path))
		// A copy under another name may be another program, as gunzip is.
		if key := digest + filepath.Base(path); !seen[key] || path == filepath.Clean(wanted) {
			kept, seen[key] = append(kept, path), true
		}
	}
	slices.Sort(kept)
	return kept
}

// A wrapping is what the compiler is made to do, whatever the project's own flags are.
type wrapping struct {
	flags, linking string // for a shell; the second only where it links
	proof          string // a text that the executable then has
}

// buildWrapped builds a copy of the source in dir, with a wrapper around the compiler.
func buildWrapped(ctx context.Context, req coverage.Request, dir, exe string, how wrapping) error {
	bin := filepath.Join(req.Out, "wrappers")
	if err := writeWrappers(bin, how); err != nil {
		return err
	}
	env := []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "CC=gcc", "CXX=g++", "CCACHE_DISABLE=1"}
	// The second try is for a Makefile that names its compiler by a full path.
	for _, extra := range [][]string{nil, {"MAKEFLAGS=CC=gcc CXX=g++"}} {
		if err := buildCopy(ctx, req, dir, append(env, extra...)); err != nil {
			return err
		}
		if data, err := os.ReadFile(filepath.Join(dir, exe)); err == nil && bytes.Contains(data, []byte(how.proof)) {
			return nil
		}
		if err := os.RemoveAll(dir + source.Listing); err != nil { // so that it starts afresh
			return err
		}
	}
	return fmt.Errorf("the build did not use gcc or g++ from PATH, so it has no coverage; %w that does", coverage.ErrNeedCommand)
}

func buildCopy(ctx context.Context, req coverage.Request, dir string, env []string) error {
	// Makefiles often omit headers, so only a change to a unit of its own is built by itself.
	isUnit := func(name string) bool {
		return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, filepath.Ext(name))
	}
	if err := source.Sync(req.Source, dir, func(name string) bool { return !isUnit(name) || isIncluded(req.Source, name) }); err != nil {
		return err
	}
	// An executable of an earlier build would look up to date.
	for _, old := range executables(dir, "") {
		err := os.Chtimes(filepath.Join(dir, old), time.Time{}, time.Unix(1, 0))
		if !files.Exists(req.Source, old) {
			err = os.Remove(filepath.Join(dir, old)) // a rule may name none of its sources
		}
		if err != nil {
			return err
		}
	}
	_, err := source.Runner{Dir: dir, Env: env}.Run(ctx, "/bin/sh", "-c", req.Command)
	return err
}

// isIncluded reports whether some file below root includes a unit.
func isIncluded(root, unit string) (found bool) {
	include := regexp.MustCompile(`#\s*include\s*["<].*` + regexp.QuoteMeta(filepath.Base(unit)))
	_ = source.Tree(root).Walk(func(name string, _ fs.FileInfo) error {
		if ending := filepath.Ext(name); strings.HasPrefix(ending, ".c") || strings.HasPrefix(ending, ".h") {
			data, _ := os.ReadFile(filepath.Join(root, name))
			found = found || include.Match(data)
		}
		return nil
	})
	return found
}

// executables lists the programs below dir. With an original, it leaves out
// those that were copied from there and not built again.
func executables(dir, original string) []string {
	var found []string
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Name() == "CMakeFiles" || d.Name() == "meson-private" {
			return fs.SkipDir
		}
		info, err := d.Info()
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 && isProgram(path) && (original == "" || info.ModTime().Unix() != 1) {
			found = append(found, path[len(dir)+1:])
		}
		return nil
	})
	return found
}

// isProgram tells an ELF executable from a shared library.
func isProgram(path string) bool {
	f, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	flags, _ := f.DynValue(elf.DT_FLAGS_1)
	return f.Type == elf.ET_EXEC || len(flags) > 0 && flags[0]&uint64(elf.DF_1_PIE) != 0 ||
		slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// writeWrappers makes every name of a C or C++ compiler run gcc or g++ with our
// flags. One compiler serves them all, so that one gcov can read its files.
func writeWrappers(dir string, how wrapping) error {
	compiler := regexp.MustCompile(`^(\w+-(\w+-)?linux-\w+-)?(gcc|cc|clang|g\+\+|c\+\+|clang\+\+)(-[0-9]+)?$`)
	err := os.Mkdir(dir, 0o755)
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(bin)
		for _, entry := range entries {
			if !compiler.MatchString(entry.Name()) {
				continue
			}
			name := "gcc"
			if strings.Contains(entry.Name(), "++") {
				name = "g++"
			}
			if actual, missing := exec.LookPath(name); missing == nil {
				script := strings.NewReplacer("COMPILER", show.ShellWord(actual), "FLAGS", how.flags+" -fno-lto -U_FORTIFY_SOURCE -Wno-error", " LINKING\n", " "+how.linking+"\n").Replace(wrapper)
				err = errors.Join(err, os.WriteFile(filepath.Join(dir, entry.Name()), []byte(script), 0o700))
			}
		}
	}
	return err
}
