package golang

import (
	"context"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/probe/files"
)

// metaPrefix starts the name of the file that says what each counter stands for.
const metaPrefix = "covmeta."

// metaPath returns where a build keeps that file.
func metaPath(b *coverage.Build) string { return b.Instrumented[0] + ".covmeta" }

// A meta is the content of that file.
type meta struct {
	coverage.Map
	first    [][]int  // the first block of each function of each package
	packages []string // of each file
}

// Reader implements [coverage.Toolchain].
func (Toolchain) Reader(b *coverage.Build, _ *coverage.Map) (coverage.Reader, error) {
	data, err := os.ReadFile(metaPath(b))
	if err != nil {
		return nil, err
	}
	return readMeta(data, b.Modules)
}

// Map implements [coverage.Toolchain].
func (Toolchain) Map(_ context.Context, b *coverage.Build, counters coverage.Counters) (*coverage.Map, error) {
	for name, data := range counters {
		if strings.HasPrefix(name, metaPrefix) {
			m, err := readMeta(data, b.Modules)
			if err != nil {
				return nil, err
			}
			return &m.Map, errors.Join(findLines(&m.Map, b.Source), m.markDead(b.Instrumented[0]), files.Write(metaPath(b), data))
		}
	}
	return nil, coverage.ErrLost
}

// readMeta reads that file. modules has the folder of each module other than the main one.
func readMeta(data []byte, modules map[string]string) (*meta, error) {
	const headerSize = 56
	c := cursor{data: data}
	c.header("\x00cvm")
	c.u64() // total length
	packages := c.u64()
	m := &meta{}
	for i := 0; i < packages && !c.bad; i++ {
		c.at = headerSize + 8*i
		c.at = c.u64()
		readPackage(m, &c, modules)
	}
	if c.bad {
		return nil, errFormat
	}
	return m, nil
}

func readPackage(m *meta, c *cursor, modules map[string]string) {
	start := c.at
	c.take(8) // length, name
	pkgPath, modulePath := c.u32(), c.u32()
	c.take(24) // hash, padding, number of files
	var offsets []int
	for n := c.u32(); n > 0 && !c.bad; n-- {
		offsets = append(offsets, c.u32())
	}
	table := map[int]string{}
	for i, n := 0, c.uleb(); i < n && !c.bad; i++ {
		table[i] = string(c.take(c.uleb()))
	}
	dir := strings.TrimPrefix(strings.TrimPrefix(table[pkgPath], table[modulePath]), "/")
	var first []int
	for _, offset := range offsets {
		c.at = start + offset
		blocks, name := c.uleb(), table[c.uleb()]
		fileName := path.Join(modules[table[modulePath]], dir, path.Base(table[c.uleb()]))
		file := slices.Index(m.Files, fileName)
		if file < 0 {
			file, m.Files = len(m.Files), append(m.Files, fileName)
			m.packages = append(m.packages, table[pkgPath])
		}
		first = append(first, len(m.Blocks))
		for i := 0; i < blocks && !c.bad; i++ {
			m.Blocks = append(m.Blocks, coverage.Block{File: file, Span: [4]int{c.uleb(), c.uleb(), c.uleb(), c.uleb()}, Statements: c.uleb()})
		}
		if isLiteral := c.uleb() != 0; !isLiteral && blocks > 0 && !c.bad {
			block := first[len(first)-1]
			m.Funcs = append(m.Funcs, coverage.Func{Name: name, File: file, Line: m.Blocks[block].Span[0], Block: block})
		}
	}
	m.first = append(m.first, first)
}

// A place is a line and a column.
type place [2]int

func comparePlaces(a, b place) int { return slices.Compare(a[:], b[:]) }

// findLines gives each block that has statements the lines on which it has code
// other than comments, brackets and commas.
func findLines(m *coverage.Map, root string) error {
	code := make([][]place, len(m.Files))
	for i, name := range m.Files {
		src, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return fmt.Errorf("the source of a covered file is missing: %w", err)
		}
		code[i] = codePlaces(src)
	}
	for i := range m.Blocks {
		b := &m.Blocks[i]
		from, _ := slices.BinarySearchFunc(code[b.File], place(b.Span[:2]), comparePlaces)
		to, _ := slices.BinarySearchFunc(code[b.File], place(b.Span[2:]), comparePlaces)
		for ; from < to && b.Statements > 0; from++ {
			b.Lines = append(b.Lines, code[b.File][from][0])
		}
		b.Lines = slices.Compact(b.Lines)
	}
	return nil
}

// codePlaces returns where each token that counts as code starts.
func codePlaces(src []byte) []place {
	file := token.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(file, src, nil, 0)
	var places []place
	for {
		switch pos, tok, _ := s.Scan(); tok {
		case token.EOF:
			return places
		case token.LPAREN, token.RPAREN, token.LBRACK, token.RBRACK, token.LBRACE, token.RBRACE, token.COMMA, token.SEMICOLON:
		default:
			p := file.PositionFor(pos, false)
			places = append(places, place{p.Line, p.Column})
		}
	}
}
