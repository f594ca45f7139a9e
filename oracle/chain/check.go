package chain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
	"github.com/specfirst/specfirst/oracle/chain/internal/golang"
	"github.com/specfirst/specfirst/oracle/chain/internal/python"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/files/yamlfile"
	"github.com/specfirst/specfirst/probe/show"
)

var languages = map[string]facts.Language{".go": golang.Language{}, ".py": python.Language{}}

// A Status is the result of a check. Only Holds is a pass.
type Status string

// The statuses.
const (
	Holds    Status = "holds"
	Violated Status = "violated"
	Unknown  Status = "unknown"
)

// A Kind is what a check is about.
type Kind string

// The kinds.
const (
	KindCompile  Kind = "compile"
	KindUnit     Kind = "unit"
	KindRelation Kind = "relation"
	KindDataFlow Kind = "data-flow"
	KindBehavior Kind = "behavior"
	KindDispatch Kind = "dispatch"
	KindEvidence Kind = "evidence"
	KindFrozen   Kind = "frozen"
)

// A Check is one question about the repository, and its answer.
type Check struct {
	Kind        Kind   `json:"kind"`
	Status      Status `json:"status"`
	Position    string `json:"position"` // FILE:LINE in the repository, or in the chain file for what is missing
	Message     string `json:"message"`
	Requirement string `json:"requirement,omitempty"`
	Unit        string `json:"unit,omitempty"`   // the link's unit, or the test
	Source      string `json:"source,omitempty"` // FILE:LINE in the chain file
	Output      string `json:"output,omitempty"` // of a test that ran and did not pass
}

func (c Check) String() string {
	text := fmt.Sprintf("%s: %s %s: %s\n", c.Position, c.Kind, c.Status, c.Message)
	if c.Requirement != "" && c.Status != Holds {
		text += fmt.Sprintf("    for %q (%s)\n", c.Requirement, c.Source)
	}
	for line := range strings.Lines(c.Output) {
		text += "    | " + strings.TrimSuffix(line, "\n") + "\n"
	}
	return show.Visible(text)
}

// Pass reports whether there are checks, and all of them hold.
func Pass(checks []Check) bool {
	return len(checks) > 0 && !slices.ContainsFunc(checks, func(c Check) bool { return c.Status != Holds })
}

// Options choose the specs to run. The zero value runs both kinds.
type Options struct{ NoArchitecture, NoBehavior bool }

// A repository holds the analysis that all chains share.
type repository struct {
	dir     string
	units   map[string]facts.Unit
	answers map[facts.Question]facts.Answer
	errors  []facts.Error
}

func analyze(ctx context.Context, dir string, questions []facts.Question) (r *repository, err error) {
	r = &repository{units: map[string]facts.Unit{}, answers: map[facts.Question]facts.Answer{}}
	if r.dir, err = realDir(dir); err != nil {
		return nil, err
	}
	for _, ext := range slices.Sorted(maps.Keys(languages)) {
		own := slices.DeleteFunc(slices.Clone(questions), func(q facts.Question) bool { return extension(q.Unit) != ext })
		if len(own) == 0 {
			continue
		}
		found, err := languages[ext].Analyze(ctx, r.dir, own)
		if err != nil {
			return nil, err
		}
		for i, q := range own {
			r.answers[q] = found.Answers[i]
		}
		maps.Copy(r.units, found.Units)
		r.errors = append(r.errors, found.Errors...)
	}
	return r, nil
}

func realDir(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("the repository %s is not a folder", dir)
	}
	return files.RealPath(dir)
}

func (c *Chain) question(i int) facts.Question {
	return facts.Question{Unit: c.Links[i-1].Unit, Data: c.Links[i].Data, To: c.Links[i].Unit}
}

func (c *Chain) check(kind Kind, unit string, line int) Check {
	source := fmt.Sprintf("%s:%d", c.File, line)
	return Check{Kind: kind, Requirement: c.Requirement, Unit: unit, Source: source, Position: source}
}

// Run checks the chains against the repository in dir, which is analysed once
// however many there are. Behaviour specs run its tests, with the caller's rights.
func Run(ctx context.Context, dir string, chains []*Chain, opts Options) ([]Check, error) {
	const mostErrors = 5
	var questions []facts.Question
	for _, c := range chains {
		for i, link := range c.Links {
			questions = append(questions, facts.Question{Unit: link.Unit})
			if i > 0 {
				questions = append(questions, c.question(i))
			}
			for _, name := range link.Fates {
				questions = append(questions, fateQuestion(link.Unit, name))
			}
		}
		for _, b := range c.Behaviors {
			questions = append(questions, facts.Question{Unit: b.Test})
		}
	}
	r, err := analyze(ctx, dir, questions)
	if err != nil {
		return nil, err
	}
	var tests map[string]facts.Test
	if !opts.NoBehavior {
		if tests, err = r.runTests(ctx, chains); err != nil {
			return nil, err
		}
	}
	var checks []Check
	for _, e := range r.errors[:min(mostErrors, len(r.errors))] {
		checks = append(checks, Check{Kind: KindCompile, Status: Violated, Position: e.String(), Message: e.Message})
	}
	for _, c := range chains {
		if c.IsDoc() {
			checks = append(checks, r.checkDoc(c))
		} else if !opts.NoArchitecture {
			r.witness(c, tests)
			checks = append(checks, r.architecture(c)...)
		}
		for _, b := range c.Behaviors {
			if !opts.NoBehavior {
				checks = append(checks, r.behavior(c, b, tests[b.Test]))
			}
		}
	}
	if len(checks) == 0 {
		return nil, errors.New("there is nothing to check")
	}
	return checks, nil
}

func (r *repository) has(unit string) bool {
	_, ok := r.units[unit]
	return ok
}

// whyMissing names the nearest unit or file that there is.
func (r *repository) whyMissing(unit string) string {
	file := FileOf(unit)
	var names []string
	for _, other := range slices.Sorted(maps.Keys(r.units)) {
		if other != FileOf(other) && nameOf(other) == nameOf(unit) {
			return fmt.Sprintf("%s does not define %s; did you mean %q?", file, nameOf(unit), other)
		} else if other != file && FileOf(other) == file {
			names = append(names, nameOf(other))
		}
	}
	if _, err := os.Stat(filepath.Join(r.dir, file)); err == nil {
		return fmt.Sprintf("%s does not define %s%s", file, nameOf(unit), yamlfile.Suggest(nameOf(unit), names))
	}
	_ = fs.WalkDir(os.DirFS(r.dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || len(names) > 20_000 || d.IsDir() && path != "." && d.Name()[0] == '.' {
			return fs.SkipDir
		}
		if filepath.Ext(path) == extension(unit) {
			names = append(names, path)
		}
		return nil
	})
	return "there is no file " + file + yamlfile.Suggest(file, names)
}
