// Package yamlfile reads the YAML files that people type. It gathers every fault
// with its line, and suggests the nearest valid name.
//
// Walk a document as if it were right, and ask for the faults at the end. A [Node] that is
// missing or of the wrong kind gives zero values, so no step needs a check of its own:
//
//	f := yamlfile.Parse("study.yaml", data)
//	for _, document := range f.Documents {
//		fields := document.Fields("name", "tasks")
//		fmt.Println(fields.Need("name").String(), len(fields.Get("tasks").Items()))
//	}
//	err := f.Err()
package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"

	"github.com/specfirst/specfirst/probe/files"
)

// A File is a parsed file, and the faults that were found in it so far.
type File struct {
	Documents []Node

	name     string
	faults   []fault
	expanded int // the size of the documents so far, with their aliases written out
}

type fault struct {
	line int
	text string
}

// Parse parses data. A file without a document is a fault, and so is one that is
// too large or too deeply nested, whether as written or through its aliases.
func Parse(name string, data []byte) *File {
	f := &File{name: name}
	if len(data) > MaxSize {
		f.faults = []fault{{1, "the file is larger than 1 MiB"}}
		return f
	}
	// The parser would drop whatever follows an empty document.
	var part strings.Builder
	before, number := 0, 0
	for text := range strings.Lines(string(files.Clean(data))) {
		if words := strings.Fields(text); len(words) > 0 && (words[0] == "---" || words[0] == "...") && text[0] == words[0][0] {
			f.add(part.String(), before)
			part.Reset()
			text, before = "   "+text[3:], number
		}
		part.WriteString(text)
		number++
	}
	f.add(part.String(), before)
	if len(f.Documents)+len(f.faults) == 0 {
		f.faults = []fault{{1, "the file is empty"}}
	}
	return f
}

// A document is the part of a file in which an anchor is known.
type document struct {
	file    *File
	before  int // lines of the file
	anchors map[string]ast.Node
}

func (f *File) add(text string, before int) {
	if f.expanded > maxExpanded {
		return // an earlier document has the fault
	}
	if line := longRun(text); line > 0 {
		f.faults = append(f.faults, fault{before + line, fmt.Sprintf("one character is repeated more than %d times", maxRun)})
		return
	}
	tokens := lexer.Tokenize(text)
	if at, problem := checkShape(tokens); at != nil {
		f.faults = append(f.faults, fault{before + at.Position.Line, problem})
		return
	}
	tree, err := parser.Parse(tokens, 0)
	if located := yaml.Error(nil); errors.As(err, &located) && located.GetToken() != nil {
		f.faults = append(f.faults, fault{before + located.GetToken().Position.Line, located.GetMessage()})
		return
	} else if err != nil {
		f.faults = append(f.faults, fault{before + 1, err.Error()})
		return
	}
	d := &document{f, before, map[string]ast.Node{}}
	for _, doc := range tree.Docs {
		if doc.Body == nil {
			continue
		}
		for _, node := range ast.Filter(ast.AnchorType, doc.Body) {
			anchor := node.(*ast.AnchorNode)
			if d.anchors[anchor.Name.GetToken().Value] != nil {
				d.node(anchor).Errorf("the anchor %s is defined twice", anchor.Name)
			}
			d.anchors[anchor.Name.GetToken().Value] = anchor.Value
		}
		node := d.node(doc.Body)
		if problem := d.checkAliases(doc.Body); problem != "" {
			node.Errorf("%s", problem)
		} else if node.Exists() {
			f.Documents = append(f.Documents, node)
		}
	}
}

// Err returns the faults, one on each line, or nil.
func (f *File) Err() error {
	slices.SortStableFunc(f.faults, func(a, b fault) int { return a.line - b.line })
	f.faults = slices.Compact(f.faults)
	var errs []error
	for _, fault := range f.faults {
		errs = append(errs, fmt.Errorf("%s:%d: %s", f.name, fault.line, fault.text))
	}
	return errors.Join(errs...)
}

// A Node is a value in a file. One that is absent or faulty reads as empty.
type Node struct {
	doc  *document
	node ast.Node
	line int
}

func (d *document) node(node ast.Node) Node {
	n := Node{d, node, d.before + node.GetToken().Position.Line}
	switch node := node.(type) {
	case *ast.AnchorNode:
		n.node = node.Value
	case *ast.AliasNode:
		n.node = d.anchors[node.Value.GetToken().Value]
		if n.node == nil {
			n.Errorf("there is no anchor %s", node.Value)
		}
	case *ast.NullNode, *ast.CommentGroupNode, *ast.DirectiveNode:
		n.node = nil
	}
	return n
}

// Exists reports whether there is a value.
func (n Node) Exists() bool { return n.node != nil }

// Line returns the line of the value, or of the mapping that lacks it.
func (n Node) Line() int { return n.line }

// Errorf notes a fault on the node's line.
func (n Node) Errorf(format string, args ...any) {
	n.doc.file.faults = append(n.doc.file.faults, fault{n.line, fmt.Sprintf(format, args...)})
}

// isMapping reports whether the value has keys.
func (n Node) isMapping() bool {
	_, ok := n.node.(ast.MapNode)
	return ok
}

// String returns a single value as it was written.
func (n Node) String() string {
	switch node := n.node.(type) {
	case nil:
	case *ast.LiteralNode:
		return strings.TrimSpace(node.Value.Value)
	case *ast.StringNode:
		return strings.TrimSpace(node.Value)
	case ast.ScalarNode:
		return node.GetToken().Value
	case *ast.MappingNode:
		// In a list in brackets, the parser takes FILE:NAME for a key and its value.
		if len(node.Values) == 1 {
			key, value := node.Values[0].Key.GetToken(), node.Values[0].Value.GetToken()
			if key.Position.Line == value.Position.Line && key.Position.Column+len(key.Value)+1 == value.Position.Column {
				return key.Value + ":" + value.Value
			}
		}
		n.Errorf("a single value belongs here; quote text that has a colon")
	default:
		n.Errorf("a single value belongs here; quote text that has a colon or brackets")
	}
	return ""
}

// OneOf returns the choice that the value is, in any letter case.
func (n Node) OneOf(what string, choices ...string) string {
	text := n.String()
	if i := slices.IndexFunc(choices, func(c string) bool { return fold(c) == fold(text) }); i >= 0 {
		return choices[i]
	} else if n.Exists() {
		n.Errorf("unknown %s %q%s (one of: %s)", what, text, Suggest(text, choices), strings.Join(choices, ", "))
	}
	return ""
}

func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// Items returns the items of a list. Any other value is a list of one.
func (n Node) Items() (items []Node) {
	list, ok := n.node.(*ast.SequenceNode)
	if !ok && n.Exists() {
		return []Node{n}
	} else if !ok {
		return nil
	}
	for _, value := range list.Values {
		if item := n.doc.node(value); item.Exists() {
			items = append(items, item)
		}
	}
	return items
}

// Fields are the values of a mapping, by key.
type Fields struct {
	mapping Node
	values  map[string]Node
	faulty  bool // so a key that is missing may have been reported
}

// Fields reads a mapping that may have the given keys.
func (n Node) Fields(keys ...string) Fields {
	fields := Fields{n, map[string]Node{}, !n.isMapping()}
	if !n.isMapping() {
		if n.Exists() {
			n.Errorf("keys belong here (%s)", strings.Join(keys, ", "))
		}
		return fields
	}
	for pairs := n.node.(ast.MapNode).MapRange(); pairs.Next(); {
		key := n.doc.node(pairs.Key())
		name := key.OneOf("key", keys...)
		if _, twice := fields.values[name]; twice && name != "" {
			key.Errorf("the key %q is given twice", name)
		}
		fields.values[name], fields.faulty = n.doc.node(pairs.Value()), fields.faulty || name == ""
	}
	return fields
}

// FieldsOr is like Fields, but a single value stands for that of the first key.
func (n Node) FieldsOr(keys ...string) Fields {
	if !n.isMapping() {
		return Fields{n, map[string]Node{keys[0]: n}, false}
	}
	return n.Fields(keys...)
}

// Get returns the value of a key, which may be absent.
func (f Fields) Get(key string) Node {
	if n, ok := f.values[key]; ok {
		return n
	}
	return Node{f.mapping.doc, nil, f.mapping.line}
}

// Need returns the value of a key that must have one.
func (f Fields) Need(key string) Node {
	n := f.Get(key)
	if len(n.Items()) == 0 && !f.faulty {
		n.Errorf("%q is missing or empty", key)
	}
	return n
}

// Suggest returns the end of a message that gives the nearest of the names, or ""
// if there is none.
func Suggest(name string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	distance := func(other string) int {
		return levenshtein.ComputeDistance(fold(fmt.Sprintf("%.200s", name)), fold(other))
	}
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > max(2, len(name)/2) {
		return fmt.Sprintf("; the nearest name is %q", nearest)
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}
