package sweep

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"

	"github.com/specfirst/specfirst/cmd/internal/agent"
	"github.com/specfirst/specfirst/probe/files"
)

// submit writes the cell's code and transcript where ProgramBench looks for them.
func (j job) submit() error {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	w := tar.NewWriter(zipped)
	trajectory, err := os.ReadFile(j.path("run/transcripts/trajectory.json"))
	if err := errors.Join(err, w.AddFS(os.DirFS(j.path("run/code"))), w.Close(), zipped.Close()); err != nil {
		return err
	}
	return errors.Join(files.Write(j.path("submission.tar.gz"), archive.Bytes()), files.Write(j.path(j.Task.Name+".traj.json"), trajectory))
}

// A Benchmark says which of a ProgramBench task's tests count.
type Benchmark struct {
	Branches map[string]struct {
		Ignored      bool
		IgnoredTests []struct{ Name string } `json:"ignored_tests"`
	}
}

// ReadBenchmark reads a task's tests.json.
func ReadBenchmark(file string) (*Benchmark, error) {
	b := &Benchmark{}
	found, err := agent.ReadJSON(file, b)
	if err == nil && !found {
		err = errors.New(file + " is gone, and says which tests count")
	}
	return b, err
}

// Score fills in an outcome from the eval.json in a cell's folder, if there is one.
// As in ProgramBench, it counts the tests of active branches that are not ignored,
// and the last result of a name.
func (b *Benchmark) Score(dir string, o *Outcome) error {
	var eval struct {
		Tests []struct{ Name, Branch, Status string } `json:"test_results"`
	}
	if found, err := agent.ReadJSON(filepath.Join(dir, filepath.Base(dir)+".eval.json"), &eval); !found || err != nil {
		return err
	}
	passed := map[string]bool{}
	for _, t := range eval.Tests {
		if branch, known := b.Branches[t.Branch]; known && !branch.Ignored {
			passed[t.Branch+"/"+t.Name] = t.Status == "passed"
		}
	}
	for name, branch := range b.Branches {
		for _, t := range branch.IgnoredTests {
			delete(passed, name+"/"+t.Name)
		}
	}
	o.tally(passed)
	return nil
}
