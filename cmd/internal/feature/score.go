package feature

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/specfirst/specfirst/oracle/chain"
	"github.com/specfirst/specfirst/probe/files"
)

// Score applies a finished run's patch to a copy of its repository, adds the files
// of the folder hidden, and returns whether each test in them passes. Tests in the
// files earlier do not count; steady says that none of those fails.
func Score(ctx context.Context, o Options, patch, hidden string, earlier []string) (passed map[string]bool, steady bool, err error) {
	r := &run{Options: o}
	if r.Out, err = files.RealPath(o.Out); err != nil {
		return nil, false, err
	}
	if r.machine, err = newMachine(ctx, o.View, o.Repo, r.Out); err != nil {
		return nil, false, err
	}
	defer r.machine.Close()
	dir := r.work("scored")
	defer files.RemoveAll(dir) //nolint:errcheck // the next copy begins by removing it
	var names []string
	err = fs.WalkDir(os.DirFS(hidden), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err := errors.Join(err, r.copyRepo(dir), Apply(ctx, patch, dir)); err != nil {
		return nil, false, err
	}
	// The agents' own tests may clash with the hidden ones, or change how those run.
	_, err = overlay(o.Repo, dir, testFiles(dir))
	if err == nil {
		_, err = overlay(hidden, dir, names)
	}
	if err != nil {
		return nil, false, err
	}
	var tests map[string]chain.Status
	if err := r.ask(ctx, dir, "tests -- "+quoted(slices.DeleteFunc(names, func(name string) bool { return !isTest(name) })), &tests); err != nil {
		if errors.As(err, new(undecided)) { // the patch has broken the test runner
			return nil, false, nil
		}
		return nil, false, err
	}
	passed, steady = map[string]bool{}, true
	for name, status := range tests {
		if slices.Contains(earlier, chain.FileOf(name)) {
			steady = steady && status != chain.Violated
		} else {
			passed[name] = status == chain.Holds
		}
	}
	if len(passed) == 0 {
		return nil, false, errors.New("the hidden files hold no test")
	}
	return passed, steady, nil
}
