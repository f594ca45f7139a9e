// Package coverage measures which lines of a program its probes execute.
//
// A [Toolchain] builds the program and reads the counters of one run as a [Set]
// of the blocks in its [Map]. A [Tally] turns such sets into figures.
package coverage

import (
	"context"
	"errors"
	"io"
)

// A Toolchain builds programs of one language, plainly and with coverage.
type Toolchain interface {
	// Build builds both executables below req.Out. It changes nothing else.
	Build(ctx context.Context, req Request) (*Build, error)
	// Map lists the blocks of a build, given the counters of any one run.
	Map(ctx context.Context, b *Build, counters Counters) (*Map, error)
	// Read returns the blocks that a run executed, or ErrLost.
	Read(ctx context.Context, b *Build, m *Map, counters Counters) (Set, error)
	// Features returns a number for each counter that is not zero. It starts no
	// process, so it can guide a search.
	Features(m *Map, counters Counters) []uint32
}

// A Request says what to build.
type Request struct {
	Source  string // a folder's absolute path, or a package and version
	Exe     string // which executable, where there are several
	Command string // a shell command that builds a C or C++ program
	Out     string // an empty folder that stays where it is
	Log     io.Writer
}

// A Build is what a toolchain made. Its paths are absolute.
type Build struct {
	Name         string
	Plain        string
	Instrumented string
	Source       string   // a copy of the source; file names in the Map are relative to it
	Env          []string // makes the instrumented build write counters to {{counters}}
	Tools        []string // programs that read the counters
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

	// Module is the import path to which Files are relative, for Go.
	Module string
	// First gives, for Go, the first block of each function of each package.
	First [][]int
}

// A Block is code that one counter stands for: a basic block in Go, and a line
// in the other languages.
type Block struct {
	File       int
	Lines      []int // those that hold its code; none if it has no statement
	Statements int
	Span       [4]int // for Go: first line and column, last line and column
}

// A Func is a function. It was reached if Block was executed.
type Func struct {
	Name       string
	File, Line int
	Block      int
}
