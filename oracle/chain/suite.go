package chain

import (
	"context"
	"regexp"
	"slices"

	"github.com/specfirst/specfirst/oracle/chain/internal/facts"
	"github.com/specfirst/specfirst/oracle/chain/internal/python"
)

// Venv returns the Python virtual environment in which the tests of dir run: the
// active one, or else its own .venv or venv, or "".
func Venv(dir string) string { return python.Venv(dir) }

// A Suite is a run of all of a repository's tests.
type Suite struct {
	Passed []string          `json:"passed"`
	Failed map[string]string `json:"failed"` // with the output; a package that does not build is here too
}

// RunSuite runs the Go and Python tests in dir, with the caller's rights.
func RunSuite(ctx context.Context, dir string) (*Suite, error) {
	dir, err := realDir(dir)
	if err != nil {
		return nil, err
	}
	suite := &Suite{Passed: []string{}, Failed: map[string]string{}}
	for _, language := range languages {
		tests, err := language.Suite(ctx, dir)
		if err != nil {
			return nil, err
		}
		for name, test := range tests {
			if test.Outcome == facts.Passed {
				suite.Passed = append(suite.Passed, name)
			} else {
				suite.Failed[name] = ends(string(test.Outcome) + "\n" + test.Output)
			}
		}
	}
	slices.Sort(suite.Passed)
	return suite, nil
}

// RunTests runs the test functions that the files define. It reads their names
// from the source, so a test that cannot be built or imported still counts.
func RunTests(ctx context.Context, dir string, files []string) (map[string]Status, error) {
	var questions []facts.Question
	for _, file := range files {
		questions = append(questions, facts.Question{Unit: file})
	}
	r, err := analyze(ctx, dir, questions)
	if err != nil {
		return nil, err
	}
	isTest := regexp.MustCompile(`\.go:Test([^a-z.][^.]*)?$|\.py:(\w*Test\w*\.)?test\w*$`)
	c := &Chain{}
	for name, unit := range r.units {
		if slices.Contains(files, FileOf(name)) && isTest.MatchString(name) && nameOf(name) != "TestMain" && len(unit.Code) > 0 {
			c.Behaviors = append(c.Behaviors, Behavior{Test: name})
		}
	}
	tests, err := r.runTests(ctx, []*Chain{c})
	statuses := map[string]Status{}
	for _, b := range c.Behaviors {
		statuses[b.Test] = r.behavior(c, b, tests[b.Test]).Status
	}
	return statuses, err
}
