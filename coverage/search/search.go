// Package search has the runtimes that a search build is linked with.
//
// A search build is a program that tells the explorer what goes on inside it: which edges it
// passes and about how often, and what it compares. It can also be started once and forked for
// each call. Package sandbox has the other end of both; see [sandbox.Inside].
//
// Such a build only guides a search. No oracle, finding or verdict comes from it, so it may cut
// corners: it collects no garbage once forked, for example.
//
// A toolchain adds [GoFiles] to a Go program, and links the object of [CompileC] into one in C,
// C++ or Rust.
package search

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

var (
	//go:embed runtime.go.txt
	goRuntime []byte
	//go:embed counters.go.txt
	goCounters []byte
	//go:embed faults.go.txt
	goFaults string
	//go:embed runtime.c.txt
	cRuntime []byte
)

// GoPackage is the folder of the runtime, in the program's own module.
const GoPackage = "specfirstsearch"

// GoLinkFlags are needed to link the runtime. -R starts each segment at a huge page.
const GoLinkFlags = "-ldflags=-checklinkname=0 -w -R 0x200000"

var mainFunction = regexp.MustCompile(`(?m)^func main\(\s*\)\s*\{`)

// GoFiles adds the runtime to the files of a module, which are given by their paths in it. It
// needs those of the main package, which is in the folder mainDir. With faults, which says
// how many have been seeded, the runtime reports on those in place of edges and comparisons.
func GoFiles(sources map[string][]byte, module, mainDir string, faults int) {
	if sources[GoPackage+"/report.go"] = goCounters; faults > 0 {
		sources[GoPackage+"/report.go"] = fmt.Appendf(nil, "%s\nconst faults = %d\n", goFaults, faults)
	}
	for name, src := range sources {
		if filepath.Dir(name) == mainDir {
			sources[name] = mainFunction.ReplaceAll(src, []byte("$0 specfirstServe();"))
		}
	}
	sources[GoPackage+"/runtime.go"] = goRuntime
	sources[filepath.Join(mainDir, GoPackage+".go")] = fmt.Appendf(nil, "package main\n\nimport _search %q\n\nfunc specfirstServe() { _search.Serve() }\n", module+"/"+GoPackage)
}

// WriteOverlay writes files below scratch, and returns the overlay with which the go command
// finds them below root.
func WriteOverlay(sources map[string][]byte, root, scratch string) (overlay string, err error) {
	replace := map[string]string{}
	for name, src := range sources {
		replace[filepath.Join(root, name)] = filepath.Join(scratch, name)
		err = errors.Join(err, files.Write(filepath.Join(scratch, name), src))
	}
	data, _ := json.Marshal(map[string]any{"Replace": replace})
	overlay = filepath.Join(scratch, "overlay.json")
	return overlay, errors.Join(err, files.Write(overlay, data))
}

// CLinkFlag has the linker lead the start of the program, and its comparisons of strings,
// through the runtime.
const CLinkFlag = "-Wl,--wrap=main,--wrap=strcmp,--wrap=strncmp,--wrap=strcasecmp,--wrap=strncasecmp,--wrap=memcmp,--wrap=bcmp"

// CompileC compiles the runtime for C, C++ and Rust in the folder dir, and returns the object.
func CompileC(ctx context.Context, dir string) (object string, err error) {
	object = filepath.Join(dir, "runtime.o")
	if err := files.Write(filepath.Join(dir, "runtime.c"), cRuntime); err != nil {
		return "", err
	}
	_, err = source.Runner{Dir: dir}.Run(ctx, "cc", "-O2", "-fPIC", "-fno-builtin", "-c", "runtime.c", "-o", object)
	return object, err
}
