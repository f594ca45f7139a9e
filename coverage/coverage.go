// Package coverage measures which lines of a program its probes execute.
//
// A [Toolchain] builds the program twice: plainly, and with counters. A run of the second
// build leaves [Counters], which a [Reader] turns into a [Set] of the blocks in the build's
// [Map]. A [Tally] of such sets gives the figures:
//
//	blocks, err := reader.Read(ctx, counters)
//	runs := map[string]coverage.Run{id: {Blocks: blocks}}
//	fmt.Println(coverage.NewTally(m, runs, credits).Figures().Percent)
//
// What another tool has measured, such as a project's own tests, can stand beside the probes
// as one more agent: read it with [Tally.ReadLCOV], and add it with [Tally.AddImport].
//
// Package target does the building and the running. A new language is one package that
// implements [Toolchain], and one more entry in that package's list.
package coverage

import (
	"context"
	"errors"
	"fmt"
)

// A Toolchain builds programs of one language, plainly and with coverage.
type Toolchain interface {
	// Name is the kind of target, as the evidence folder stores it.
	Name() string
	// Detect returns the project that req.Source names, or nil if it is not of this kind.
	Detect(ctx context.Context, req Request) (*Project, error)
	// Build makes both builds below req.Out. It changes nothing else.
	Build(ctx context.Context, req Request) (*Build, error)
	// Map lists the blocks of a build, given the counters of any one run.
	Map(ctx context.Context, b *Build, counters Counters) (*Map, error)
	// Reader returns a reader for the counters of a build whose Map is known.
	Reader(b *Build, m *Map) (Reader, error)
}

// A Searcher is a [Toolchain] that can also make a search build; see package search.
type Searcher interface {
	// BuildSearch builds b again in the empty folder out, and returns the command that starts it.
	BuildSearch(ctx context.Context, b *Build, out string) ([]string, error)
}

// A Rebuilder is a [Toolchain] whose faults are seeded one build at a time.
type Rebuilder interface {
	// Rebuild builds b plainly in the folder out, with some files of its source replaced, and
	// returns the executable. Given the same folder again, it builds only what has changed.
	Rebuild(ctx context.Context, b *Build, out string, replaced map[string][]byte) (string, error)
}

// A Reader reads the counters of one build. It is safe for concurrent use.
type Reader interface {
	// Read returns the blocks that a run executed, or ErrLost.
	Read(ctx context.Context, counters Counters) (Set, error)
	// Signals returns a number for each counter that is not zero. It starts no
	// process, so it can guide a search.
	Signals(counters Counters) []uint32
}

// A Project is a program's source. Either Release or Root is set.
type Project struct {
	Release string // a package and its exact version
	Root    string // a script, or the folder that holds the source, such as a workspace
	// Parts are the files and folders of the project's own that lie outside Root.
	Parts []string
}

// A Request says what to build.
type Request struct {
	Source  string            // the absolute path of a folder or script, or a package and version
	Exe     string            // which executable, where there are several
	Command string            // a shell command that builds a C or C++ program
	Out     string            // a folder that stays where it is; it is empty but for any [WorkDirs]
	Note    func(text string) // is told what the build is doing; may be nil
}

// WorkDirs are the folders in [Request.Out] that may be left from a build of the same program
// before an edit. A toolchain brings them up to date, which saves most of a build.
var WorkDirs = []string{"source", "plain", "target"}

// Notef tells the request's Note what the build is doing.
func (r Request) Notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}

// A Build is what a toolchain made. Its paths are absolute.
type Build struct {
	Name         string
	Plain        []string // the command that starts the program as a user has it
	Instrumented []string // the command that starts it with counters
	Script       string   // the file that an interpreter runs for Plain, if any
	Source       string   // a copy of the source; file names in the Map are relative to it
	// Modules has the folder, from Source, of each part of the project that lies outside it.
	Modules map[string]string
	Env     []string // makes the instrumented build write counters to {{counters}}
	// Dir is the folder in the copy in which it was built, and Recipe what the toolchain needs
	// to build it again, such as the name of a package.
	Dir    string
	Recipe []string
	Tools  []string // programs that read the counters
	// Constant starts the names of the counter files that are the same for every run. Only
	// [Toolchain.Map] gets those, which saves every other run from writing them.
	Constant string
}

// Counters are the files that one run of an instrumented build wrote, by name.
type Counters map[string][]byte

// ErrLost means that a run wrote no counters, as when a Go or C program is killed.
var ErrLost = errors.New("the run wrote no coverage counters")

// A Map lists what can be executed in a program's own source.
type Map struct {
	Files  []string
	Blocks []Block
	Funcs  []Func
}

// A Block is code that one counter stands for: a basic block or a line, as the
// toolchain has it.
type Block struct {
	File       int
	Lines      []int // those that hold its code; none if it has no statement
	Statements int
	Span       [4]int // first line and column, last line and column; zero if it is a line
	Dead       bool   // the linker left it out, as nothing in the executable can call it
}

// A Func is a function. It was reached if Block was executed.
type Func struct {
	Name       string
	File, Line int
	Block      int
}

// Errors that a user can mend by saying more about the target.
var (
	ErrSeveral     = errors.New("the source has several executables")
	ErrNeedCommand = errors.New("it needs a build command")
)
