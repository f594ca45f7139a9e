package golang

import (
	"bytes"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/show"
)

// IsProfile reports whether data starts as a Go coverage profile does.
func IsProfile(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(files.Clean(data[:min(len(data), 100)])), []byte("mode:"))
}

// A record is how a profile names a block.
type record struct {
	file       string
	span       [4]int
	statements int
}

// anyColumn ends the span of a block in a file with //line directives. Go moves that column
// to keep apart the blocks that a directive has put in one place.
const anyColumn = -1

// ReadProfile reads a Go coverage profile of the program whose source is below root, as
// "go test -coverprofile" writes it. It may be several profiles, one after the other.
// A block that the program's source does not have is [coverage.ErrOtherSource].
func ReadProfile(t *coverage.Tally, data []byte, root string) (coverage.Import, error) {
	profiles, err := parseProfile(string(files.Clean(data)))
	if err != nil {
		return coverage.Import{}, err
	}
	blocksOf, err := records(t.Map, root)
	if err != nil {
		return coverage.Import{}, err
	}
	var reported []string
	for _, p := range profiles {
		reported = append(reported, p.FileName)
	}
	names := map[string]bool{}
	for r := range blocksOf {
		names[r.file] = true
	}
	known := slices.Sorted(maps.Keys(names))
	index, skipped, err := coverage.MatchFiles(reported, known)
	if err != nil {
		return coverage.Import{}, err
	}
	ran := map[record]map[int]bool{} // the last columns of the blocks that ran
	for _, p := range profiles {
		file, ours := index[p.FileName]
		if !ours {
			continue
		}
		b := p.Blocks[0]
		r := record{known[file], [4]int{b.StartLine, b.StartCol, b.EndLine, b.EndCol}, b.NumStmt}
		if blocksOf[r] == nil {
			r.span[3] = anyColumn
		}
		if blocksOf[r] == nil {
			return coverage.Import{}, fmt.Errorf("%w: %s has no block at %d.%d,%d.%d; measure the target's version, with the Go that built it",
				coverage.ErrOtherSource, r.file, b.StartLine, b.StartCol, b.EndLine, b.EndCol)
		}
		if ran[r] == nil {
			ran[r] = map[int]bool{}
		}
		if b.Count > 0 {
			ran[r][b.EndCol] = true
		}
	}
	var executed coverage.Set
	for r, columns := range ran {
		// Blocks that share a record cannot be told apart, so they count only if all of them ran.
		if len(columns) >= len(blocksOf[r]) {
			for _, block := range blocksOf[r] {
				executed.Add(block)
			}
		}
	}
	return coverage.Import{Lines: t.LinesOf(executed), Skipped: skipped}, nil
}

// parseProfile returns a profile for each block. Given the whole text, package cover would
// refuse a second "mode" line, and two blocks that //line directives have put in one place.
func parseProfile(text string) (profiles []*cover.Profile, err error) {
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "mode:") {
			continue
		}
		one, err := cover.ParseProfilesFromReader(strings.NewReader("mode: set\n" + line))
		if err != nil {
			return nil, fmt.Errorf("line %d: %q is not a block of a Go profile", i+1, show.Clip(line, 80))
		}
		profiles = append(profiles, one...)
	}
	return profiles, nil
}

// records returns the blocks that each possible record of a profile stands for.
func records(m *coverage.Map, root string) (map[record][]int, error) {
	blocksOf, directed := map[record][]int{}, map[int]*directives{}
	for i, b := range m.Blocks {
		if !isGoBlock(m, b) {
			return nil, errors.New("it is a Go profile, and the program is not written in Go")
		}
		name := m.Files[b.File]
		d, read := directed[b.File]
		if !read {
			src, err := os.ReadFile(filepath.Join(root, name))
			if err != nil {
				return nil, err
			}
			d = readDirectives(name, src)
			directed[b.File] = d
		}
		all := []record{{name, b.Span, b.Statements}}
		if d != nil {
			from, to := d.position(b.Span[0], b.Span[1]), d.position(b.Span[2], b.Span[3])
			for alias := range d.names {
				all = append(all, record{alias, [4]int{from.Line, from.Column, to.Line, anyColumn}, b.Statements})
			}
		}
		for _, r := range all {
			blocksOf[r] = append(blocksOf[r], i)
		}
	}
	return blocksOf, nil
}

// The directives of a file say where a build that obeys its //line comments reports its code.
type directives struct {
	file  *token.File
	names map[string]bool // under which a profile may list the file's blocks
}

// readDirectives reads the directives that [dropLineDirectives] has disabled. It returns nil
// if there are none.
func readDirectives(name string, src []byte) *directives {
	if !bytes.Contains(src, []byte("Line ")) || !droppedDirective.Match(src) {
		return nil
	}
	d := &directives{token.NewFileSet().AddFile(name, -1, len(src)), map[string]bool{name: true}}
	var s scanner.Scanner
	s.Init(d.file, droppedDirective.ReplaceAll(src, []byte("${1}line $2")), nil, 0)
	for pos, tok, _ := s.Scan(); tok != token.EOF; pos, tok, _ = s.Scan() {
		// A block is listed under the file in which its function starts.
		if tok == token.FUNC {
			d.names[path.Join(path.Dir(name), path.Base(d.file.Position(pos).Filename))] = true
		}
	}
	return d
}

func (d *directives) position(line, column int) token.Position {
	return d.file.Position(d.file.LineStart(min(line, d.file.LineCount())) + token.Pos(column-1))
}
