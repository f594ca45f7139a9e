// Package gcc is the toolchain for C and C++, with gcov's coverage.
//
// It builds a folder with the project's own CMake, make or configure script, or with the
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

// Toolchain builds a folder with Make, CMake or the request's command.
type Toolchain struct{}

// Name implements [coverage.Toolchain].
func (Toolchain) Name() string { return "c" }

// Detect implements [coverage.Toolchain]. Any folder with a build command is one of its own.
func (Toolchain) Detect(_ context.Context, req coverage.Request) (*coverage.Project, error) {
	if filepath.IsAbs(req.Source) && (req.Command != "" || command(req.Source) != "") {
		return &coverage.Project{Root: req.Source}, nil
	}
	return nil, nil
}

// command returns the shell command that builds dir, or "" if none is known.
func command(dir string) string {
	jobs := strconv.Itoa(runtime.NumCPU())
	switch {
	case files.Exists(dir, "CMakeLists.txt") && (!files.Exists(dir, "Makefile") || files.Exists(dir, "CMakeCache.txt")):
		return "rm -f CMakeCache.txt && cmake -S . -B .cmake -DBUILD_TESTING=OFF && cmake --build .cmake -j " + jobs
	case files.Exists(dir, "Makefile"), files.Exists(dir, "makefile"), files.Exists(dir, "GNUmakefile"):
		// Not every Makefile is safe to run in parallel.
		return "make -j " + jobs + " 2>/dev/null || make"
	case files.Exists(dir, "configure"):
		return "sh ./configure && make -j " + jobs
	}
	return ""
}

// Build implements [coverage.Toolchain]. Both trees stay, since an executable
// may load libraries that were built beside it.
func (Toolchain) Build(ctx context.Context, req coverage.Request) (*coverage.Build, error) {
	given := req.Command
	req.Command = cmp.Or(given, command(req.Source))
	plain := filepath.Join(req.Out, "plain")
	if err := buildCopy(ctx, req, plain, nil); err != nil {
		return nil, err
	}
	exe, err := source.Choose(executables(plain, req.Source), req.Exe)
	if err != nil {
		return nil, err
	}
	b := &coverage.Build{Name: filepath.Base(exe), Plain: []string{filepath.Join(plain, exe)}, Source: filepath.Join(req.Out, "source")}
	b.Instrumented, b.Dir, b.Recipe = []string{filepath.Join(b.Source, exe)}, b.Source, []string{exe, given}
	b.Env = []string{"GCOV_PREFIX={{counters}}", "GCOV_PREFIX_STRIP=" + strconv.Itoa(strings.Count(b.Source, "/"))}

	req.Notef("building with coverage")
	if _, err := exec.LookPath("gcov"); err != nil {
		return nil, errors.New("coverage of C and C++ needs gcc and gcov; install gcc")
	}
	// Optimising would merge and move lines.
	return b, buildWrapped(ctx, req, b.Source, exe, wrapping{"--coverage -O0", "", ".gcda"})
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
		if err != nil || d.Name() == "CMakeFiles" {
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
