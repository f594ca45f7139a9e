package sweep

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/cmd/internal/feature"
	"github.com/specfirst/specfirst/cmd/internal/llm"
	"github.com/specfirst/specfirst/cmd/internal/rebuild"
	"github.com/specfirst/specfirst/judge"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/files/yamlfile"
	"github.com/specfirst/specfirst/probe/sandbox"
)

const mostCells = 100_000

// A reader turns a sweep file into a plan.
type reader struct {
	*Plan
	dir   string // that paths are relative to
	saved *Plan  // of an earlier run into the same folder
}

// ReadFile reads a sweep file. Its error has a line for each fault.
func ReadFile(file string) (*Plan, error) {
	data, err := files.Read(file, yamlfile.MaxSize)
	if err != nil {
		return nil, err
	}
	abs, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	f := yamlfile.Parse(file, data)
	r := &reader{Plan: &Plan{Out: strings.TrimSuffix(abs, filepath.Ext(abs)) + ".out"}, dir: filepath.Dir(abs)}
	for i, doc := range f.Documents {
		if i > 0 {
			doc.Errorf("a sweep file has one document")
			break
		}
		r.read(doc)
	}
	return r.Plan, f.Err()
}

func names[T ~string](values []T) (texts []string) {
	for _, v := range values {
		texts = append(texts, string(v))
	}
	return texts
}

func (r *reader) read(doc yamlfile.Node) {
	top := doc.Fields("method", "out", "tasks", "models", "modes", "repeats", "parallel", "limits", "max-cost", "suite", "hunt", "rules", "allow-read", "wrap")
	if out := top.Get("out").String(); out != "" {
		r.Out = r.abs(out)
	}
	r.saved, _ = Load(r.Out)
	r.Method = cmp.Or(top.Get("method").OneOf("method", Rebuild, Feature), Rebuild)
	r.Repeats, r.Parallel = whole(top.Get("repeats"), 1), whole(top.Get("parallel"), 2)
	r.MaxCost, r.Suite = dollars(top.Get("max-cost")), duration(top.Get("suite"), 2*time.Minute)
	if top.Get("hunt").String() != "0" {
		r.Hunt = duration(top.Get("hunt"), rebuild.DefaultHunt)
	}
	r.Rules = cmp.Or(judge.RuleSet(top.Get("rules").OneOf("rules", string(judge.SpecFirst), string(judge.ProgramBench))), judge.SpecFirst)
	limits, defaults := top.Get("limits").Fields("turns", "time", "command", "cost", "rounds"), agent.DefaultLimits
	r.MaxRounds, r.Limits = whole(limits.Get("rounds"), 0), agent.Limits{
		Turns: whole(limits.Get("turns"), defaults.Turns), Cost: dollars(limits.Get("cost")),
		Time: duration(limits.Get("time"), defaults.Time), Command: duration(limits.Get("command"), defaults.Command),
	}
	if old := r.saved; files.Exists(r.Out, "cells") && old.Method != "" &&
		(old.Method != r.Method || old.Limits != r.Limits || old.MaxRounds != r.MaxRounds || old.Rules != r.Rules || old.Suite != r.Suite) {
		top.Get("limits").Errorf("%s has results for another method, suite, rules or limits; restore those, or choose another \"out\"", r.Out)
	}
	for _, node := range top.Get("allow-read").Items() {
		r.Read = append(r.Read, r.path(node))
	}
	for _, node := range top.Get("wrap").Items() {
		r.Wrap = append(r.Wrap, node.String())
	}
	if len(r.Wrap) == 1 {
		var err error
		if r.Wrap, err = sandbox.SplitCommand(r.Wrap[0]); err != nil {
			top.Get("wrap").Errorf("%v", err)
		}
	}
	modes := names(rebuild.Modes)
	if r.Method == Feature {
		modes = names(feature.Variants)
	}
	for _, node := range top.Need("modes").Items() {
		if mode := node.OneOf("mode", modes...); slices.Contains(r.Modes, mode) {
			node.Errorf("the mode %q is given twice", mode)
		} else if mode != "" {
			r.Modes = append(r.Modes, mode)
		}
	}
	for _, node := range top.Need("models").Items() {
		r.addModel(node)
	}
	for _, node := range top.Need("tasks").Items() {
		r.readTask(node)
	}
	if n := len(r.Tasks) * len(r.Models) * len(r.Modes) * r.Repeats; n > mostCells {
		doc.Errorf("%d cells are more than the %d that a sweep may have", n, mostCells)
	}
}

func whole(n yamlfile.Node, otherwise int) int {
	v, err := strconv.ParseInt(n.String(), 10, 32)
	if n.Exists() && (err != nil || v < 1) {
		n.Errorf("%q is not a whole number above 0", n.String())
	}
	return cmp.Or(int(v), otherwise)
}

func dollars(n yamlfile.Node) float64 {
	v, err := strconv.ParseFloat(strings.TrimPrefix(n.String(), "$"), 64)
	if n.Exists() && (err != nil || !(v > 0) || math.IsInf(v, 0)) {
		n.Errorf("%q is not a number of dollars above 0, such as 12.50", n.String())
	}
	return v
}

func duration(n yamlfile.Node, otherwise time.Duration) time.Duration {
	v, err := time.ParseDuration(strings.ToLower(n.String()))
	if n.Exists() && (err != nil || v <= 0) {
		n.Errorf("%q is not a time such as 90s or 6h", n.String())
	}
	return cmp.Or(v, otherwise)
}

func (r *reader) abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.dir, path)
}

// path reads the name of a file that must exist.
func (r *reader) path(n yamlfile.Node) string {
	if !n.Exists() {
		return ""
	}
	if _, err := os.Stat(r.abs(n.String())); err != nil {
		n.Errorf("%v", err)
	}
	return r.abs(n.String())
}

var unsafeInName = regexp.MustCompile(`^[.-]|[^\w.-]`)

// label returns the name that a node gives, or else one made from text.
func label(n yamlfile.Node, text string) string {
	if name := n.String(); name != "" && (unsafeInName.MatchString(name) || len(name) > 150) {
		n.Errorf("%q cannot name a folder; use letters, digits, '.', '-' and '_'", name)
	}
	return fmt.Sprintf("%.150s", unsafeInName.ReplaceAllString(cmp.Or(n.String(), text), "_"))
}

// sameResults leaves out the settings that change no result: where a model is, what it
// costs, and how hard a task is said to be.
var sameResults = gocmp.Options{
	cmpopts.IgnoreFields(llm.Config{}, "BaseURL", "KeyEnv", "Price"),
	cmpopts.IgnoreFields(Task{}, "Difficulty"),
	cmpopts.EquateEmpty(),
}

// add appends an item, whose name must be new, and must mean what it meant when
// cells were run under it.
func add[T any](n yamlfile.Node, list *[]T, saved []T, item T, name func(T) string) {
	same := func(other T) bool { return strings.EqualFold(name(other), name(item)) }
	if slices.ContainsFunc(*list, same) {
		n.Errorf("%q is there twice; tell them apart with \"name\"", name(item))
	} else if i := slices.IndexFunc(saved, same); i >= 0 && !gocmp.Equal(saved[i], item, sameResults) {
		n.Errorf("the folder has results for other settings of %q; give it a new \"name\", or choose another \"out\"", name(item))
	}
	*list = append(*list, item)
}

func (r *reader) addModel(n yamlfile.Node) {
	fields := n.FieldsOr("model", "name", "base-url", "key-env", "effort", "price")
	var rates []string
	for _, rate := range fields.Get("price").Items() {
		rates = append(rates, rate.String())
	}
	c := llm.Config{
		Name: fields.Need("model").String(), BaseURL: fields.Get("base-url").String(), KeyEnv: fields.Get("key-env").String(),
		Effort: fields.Get("effort").String(), Price: strings.Join(rates, ","),
	}
	if err := c.Check(); err != nil && c.Name != "" {
		n.Errorf("%v", err)
	}
	if c.Price == "" && r.MaxCost+r.Limits.Cost > 0 {
		n.Errorf("a cost cap cannot be enforced without the price of %s", c.Name)
	}
	_, short, _ := strings.Cut(c.Name, "/")
	add(n, &r.Models, r.saved.Models, Model{label(fields.Get("name"), short), c}, func(m Model) string { return m.Label })
}
