package yamlfile

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// Limits on a file. The parser's cost grows with the square of each of depth,
// keys, path, empty values and runs, so these are checked before it runs.
const (
	MaxSize     = 1 << 20     // bytes of a file
	maxExpanded = 4 * MaxSize // bytes of its values, with each alias written out
	maxDepth    = 64          // lists and mappings around a value
	maxKeys     = 1000        // of a mapping
	maxPath     = 1000        // bytes of the keys that lead to a value
	maxEmpty    = 2000        // keys and items of a document that have no value
	maxRun      = 1000        // dots, dashes or less-than signs in a row, and tabs on a line
)

var tooDeep = fmt.Sprintf("it is nested more than %d deep", maxDepth)

// longRun returns the line of the first run that passes maxRun, or 0.
func longRun(text string) int {
	line, run, tabs := 1, 0, 0
	for i := range len(text) {
		if run++; i == 0 || text[i] != text[i-1] {
			run = 1
		}
		switch text[i] {
		case '\n':
			line, tabs = line+1, 0
		case '\t':
			tabs++
		}
		if tabs > maxRun || run > maxRun && strings.ContainsRune(".-<", rune(text[i])) {
			return line
		}
	}
	return 0
}

// A level is a list or a mapping that is open.
type level struct {
	opener token.Type // a bracket, a dash or a colon
	column int
	keys   int
	path   int  // bytes of the keys up to and including its current one
	valued bool // its current entry has a value
}

func (l level) isFlow() bool {
	return l.opener == token.SequenceStartType || l.opener == token.MappingStartType
}

// A shape follows how the tokens of a document nest, without recursion.
type shape struct {
	levels   []level // the first stands for the document
	flows    int     // how many of them are in brackets
	empty    int
	prefixes int // tags and anchors in a row, each of which wraps the next
}

// checkShape returns the first token that passes a limit, and a message.
func checkShape(tokens token.Tokens) (*token.Token, string) {
	s := shape{levels: []level{{}}}
	var start *token.Token // of the latest value, which may turn out to be a key
	previous := &token.Token{Position: &token.Position{}}
	for i, t := range tokens {
		if t.Type == token.CommentType {
			continue
		}
		if start == nil || t.Position.Line != previous.Position.Line && t.Type != token.MappingValueType {
			start = t
		}
		named := previous.Type == token.AnchorType
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			s.open(t.Type, t.Position.Column)
			start = nil
		case token.SequenceEndType, token.MappingEndType, token.CollectEntryType:
			s.endFlowEntry(t.Type != token.CollectEntryType)
			start = nil
		case token.SequenceEntryType, token.MappingKeyType:
			s.entry(t.Type, t.Position.Column, 0)
			start = nil
		case token.MappingValueType:
			s.entry(t.Type, start.Position.Column, len(previous.Value))
			start = nil
		case token.TagType, token.AnchorType:
			s.prefixes++
		default:
			isKey := i+1 < len(tokens) && tokens[i+1].Type == token.MappingValueType
			if !named {
				s.prefixes = 0
			}
			if !named && !isKey && s.top().opener != token.MappingStartType {
				s.top().valued = true
			}
		}
		previous = t
		switch {
		case len(s.levels)-1 > maxDepth || s.prefixes > maxDepth:
			return t, tooDeep
		case s.top().keys > maxKeys:
			return t, fmt.Sprintf("a mapping has more than %d keys", maxKeys)
		case s.top().path > maxPath:
			return t, fmt.Sprintf("the keys here are longer than %d bytes; quote text that has a colon", maxPath)
		case s.empty > maxEmpty:
			return t, fmt.Sprintf("more than %d keys and items have no value", maxEmpty)
		}
	}
	return nil, ""
}

func (s *shape) top() *level { return &s.levels[len(s.levels)-1] }

func (s *shape) open(opener token.Type, column int) {
	s.top().valued, s.prefixes = true, 0
	s.levels = append(s.levels, level{opener: opener, column: column, path: s.top().path})
	if s.top().isFlow() {
		s.flows++
	}
}

// endEntry counts the current entry of the innermost level if it is empty.
func (s *shape) endEntry() {
	if l := s.top(); !l.valued && l.opener != token.SequenceStartType {
		s.empty++
	}
	s.top().valued, s.prefixes = false, 0
}

func (s *shape) close() {
	s.endEntry()
	if s.top().isFlow() {
		s.flows--
	}
	s.levels = s.levels[:len(s.levels)-1]
}

// endFlowEntry handles a comma or a closing bracket.
func (s *shape) endFlowEntry(closing bool) {
	if s.flows == 0 {
		return
	}
	for !s.top().isFlow() {
		s.close()
	}
	if closing {
		s.close()
	} else {
		s.endEntry()
	}
}

// entry handles a dash, or a key of the given length, that starts in a column.
func (s *shape) entry(opener token.Type, column, length int) {
	// A list may stand in the column of its key, so there a dash closes no mapping.
	for l := s.top(); len(s.levels) > 1 && !l.isFlow(); l = s.top() {
		if l.column < column || l.column == column && (l.opener == opener || opener == token.SequenceEntryType) {
			break
		}
		s.close()
	}
	if l := s.top(); l.opener == opener && l.column == column {
		s.endEntry()
	} else {
		s.open(opener, column)
	}
	if opener != token.SequenceEntryType {
		s.top().keys++
		s.top().path = s.levels[len(s.levels)-2].path + length
	}
}

// checkAliases returns a message if the document, with each alias written out,
// passes a limit. It stops there, so its own cost is bounded too.
func (d *document) checkAliases(body ast.Node) string {
	var problem string
	ast.Walk(expander{d, &problem, 0}, body)
	return problem
}

// An expander visits a document as its readers will, through its aliases.
type expander struct {
	doc     *document
	problem *string
	depth   int
}

func (e expander) Visit(node ast.Node) ast.Visitor {
	if node == nil || *e.problem != "" {
		return nil
	}
	e.doc.file.expanded++
	switch node := node.(type) {
	case *ast.SequenceNode, *ast.MappingNode:
		e.depth++
	case *ast.AliasNode:
		e.depth++
		if value := e.doc.anchors[node.Value.GetToken().Value]; value != nil && e.depth <= maxDepth {
			ast.Walk(e, value)
		}
	case ast.ScalarNode:
		e.doc.file.expanded += len(node.GetToken().Value)
	}
	if e.depth > maxDepth {
		*e.problem = tooDeep + ", or an alias is inside its own anchor"
	} else if e.doc.file.expanded > maxExpanded {
		*e.problem = fmt.Sprintf("with its aliases written out, the file is larger than %d MiB", maxExpanded>>20)
	}
	return e
}
