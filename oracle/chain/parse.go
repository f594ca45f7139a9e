package chain

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/files/yamlfile"
)

// ReadFiles reads the chains in the named files.
func ReadFiles(names ...string) ([]*Chain, error) {
	var all []*Chain
	var faults error
	for _, file := range names {
		data, err := files.Read(file, yamlfile.MaxSize)
		if err != nil {
			return nil, err
		}
		chains, err := Parse(file, data)
		all, faults = append(all, chains...), errors.Join(faults, err)
	}
	return all, faults
}

// Parse reads a YAML file that has a chain in each document. Its error has a line
// for each fault.
func Parse(file string, data []byte) ([]*Chain, error) {
	f := yamlfile.Parse(file, data)
	var chains []*Chain
	for _, doc := range f.Documents {
		top := doc.Fields("requirement", "chain", "behaviors", "behaviours", "unchecked")
		c := &Chain{File: file, Requirement: top.Need("requirement").String()}
		for i, item := range top.Need("chain").Items() {
			c.Links = append(c.Links, parseLink(item, i == 0))
		}
		for _, item := range append(top.Get("behaviors").Items(), top.Get("behaviours").Items()...) {
			c.Behaviors = append(c.Behaviors, c.parseBehavior(item))
		}
		for _, item := range top.Get("unchecked").Items() {
			fields := item.Fields("quote", "why")
			c.Unchecked = append(c.Unchecked, Waiver{item.Line(), fields.Need("quote").String(), fields.Need("why").String()})
		}
		if len(c.Links) > 1 && slices.ContainsFunc(c.Links, func(l Link) bool { return l.Mentions != "" }) {
			doc.Errorf("a document must be the only unit of its chain")
		}
		chains = append(chains, c)
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	return chains, nil
}

func parseLink(item yamlfile.Node, first bool) Link {
	fields := item.Fields("unit", "relation", "data", "on", "result", "returns", "stores", "serialises", "serializes", "mentions", "evidence")
	evidence := fields.Get("evidence").Fields("requirement", "repository")
	link := Link{
		Line: item.Line(), Data: fields.Get("data").String(), Mentions: fields.Get("mentions").String(),
		Evidence: Evidence{evidence.Get("requirement").String(), evidence.Get("repository").String()},
	}
	if unit := fields.Need("unit"); link.Mentions == "" {
		link.Unit = parseUnit(unit)
	} else if link.Unit = path.Clean(unit.String()); !filepath.IsLocal(link.Unit) {
		unit.Errorf("%q is not a path inside the repository", link.Unit)
	}
	for key, fate := range map[string]Fate{"returns": facts.Returned, "stores": facts.Stored, "serialises": facts.Serialised, "serializes": facts.Serialised} {
		if name := fields.Get(key).String(); name != "" {
			if link.Fates == nil {
				link.Fates = map[Fate]string{}
			}
			link.Fates[fate] = name
		}
	}
	if on := fields.Get("on"); on.Exists() {
		link.On = on.OneOf("ground", "type", "value")
	}
	if result := fields.Get("result"); result.Exists() {
		link.Result = Fate(strings.Replace(result.OneOf("result", "returned", "stored", "serialised", "serialized"), "z", "s", 1))
	}
	if !first {
		link.Relation = Relation(fields.Need("relation").OneOf("relation", "calls", "constructs", "dispatches", "implements", "imports"))
	} else if fields.Get("relation").Exists() || link.Data != "" {
		item.Errorf("the first unit has none before it, so it takes no relation or data")
	}
	if link.Data != "" && (link.Relation == Implements || link.Relation == Imports) {
		item.Errorf("no data flows along the relation %q", link.Relation)
	}
	if link.On != "" && (link.Relation != Dispatches || link.Data == "") {
		item.Errorf(`"on" needs the relation dispatches, and the data that it looks at`)
	}
	if link.Result != "" && (first || link.Relation == Implements || link.Relation == Imports) {
		item.Errorf("only a unit that is called or constructed has a result")
	}
	return link
}

func (c *Chain) parseBehavior(item yamlfile.Node) Behavior {
	fields := item.Fields("test", "kind", "observes", "changes")
	b := Behavior{Line: item.Line(), Test: parseUnit(fields.Need("test")), Kind: fields.Need("kind").OneOf("kind", "output", "boundary", "state")}
	b.Changes = fields.Get("changes").String()
	if b.Test != "" && b.Test == FileOf(b.Test) {
		item.Errorf("name one test, as in %s:NAME", b.Test)
	}
	var units []string
	for _, link := range c.Links {
		units = append(units, link.Unit)
	}
	for _, node := range fields.Need("observes").Items() {
		i := slices.IndexFunc(units, func(unit string) bool { return unit == node.String() || nameOf(unit) == node.String() })
		if i < 0 {
			node.Errorf("%q is not a unit of this chain%s", node.String(), yamlfile.Suggest(node.String(), units))
			continue
		}
		b.Observes = append(b.Observes, units[i])
	}
	return b
}

func parseUnit(node yamlfile.Node) string {
	unit, err := cleanUnit(node.String())
	if err != nil && node.Exists() {
		node.Errorf("%v", err)
	}
	return unit
}

// cleanUnit also takes pytest's "::", Go's "(*Type).Method" and backslashes.
func cleanUnit(text string) (string, error) {
	file, name, named := strings.Cut(strings.Replace(text, "::", ":", 1), ":")
	file = path.Clean(strings.ReplaceAll(strings.TrimSpace(file), `\`, "/"))
	name = strings.NewReplacer("::", ".", "(", "", ")", "", "*", "").Replace(strings.TrimSpace(name))
	switch {
	case languages[path.Ext(file)] == nil || named && !dottedName.MatchString(name):
		return "", fmt.Errorf("%q is not FILE:NAME or FILE:Type.method, with a .go or .py file; a document needs \"mentions\"", text)
	case !filepath.IsLocal(file):
		return "", fmt.Errorf("%q is not a path inside the repository", file)
	case !named:
		return file, nil
	}
	return file + ":" + name, nil
}

var dottedName = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*$`)
