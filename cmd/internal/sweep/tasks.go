package sweep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/specfirst/specfirst/coverage/target"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
	"github.com/specfirst/specfirst/probe/files/yamlfile"
)

func (r *reader) addTask(n yamlfile.Node, t Task) {
	t.Difficulty = strings.ToLower(t.Difficulty)
	saved := slices.DeleteFunc(slices.Clone(r.saved.Tasks), func(old Task) bool { return !files.Exists(r.Out, "tasks", old.Name) })
	add(n, &r.Tasks, saved, t, func(t Task) string { return t.Name })
}

func (r *reader) readTask(n yamlfile.Node) {
	if r.Method == Feature {
		r.readFeature(n)
		return
	}
	fields := n.FieldsOr("target", "programbench", "name", "difficulty", "tests", "exe", "build", "docs")
	if fields.Get("programbench").Exists() {
		r.readWorkspaces(fields.Get("programbench"), r.path(fields.Get("tests")))
		return
	}
	named := fields.Need("target").String()
	name, _, _ := strings.Cut(named[strings.Index(named, ":")+1:], "@") // without a prefix such as cargo:
	if len(path.Base(name)) == 2 && path.Base(name)[0] == 'v' {
		name = path.Dir(name)
	}
	t := Task{
		Name: label(fields.Get("name"), path.Base(name)), Difficulty: fields.Get("difficulty").String(), Tests: r.path(fields.Get("tests")),
		Target: target.Spec{Name: named, Exe: fields.Get("exe").String(), Command: fields.Get("build").String()},
	}
	if _, notInstalled := exec.LookPath(named); files.Exists(r.abs(named)) || !strings.Contains(named, "@") && notInstalled != nil {
		t.Target.Name = r.path(fields.Get("target"))
	}
	if entries, _ := probe.Evidence(t.Tests).List(); files.Exists(t.Tests) && len(entries) == 0 {
		fields.Get("tests").Errorf("%s is not an evidence folder with probes", t.Tests)
	}
	for _, doc := range fields.Get("docs").Items() {
		t.Docs = append(t.Docs, r.path(doc))
	}
	r.addTask(n, t)
}

// readWorkspaces adds the ProgramBench workspaces that match a pattern. The folder
// tasks, if given, is the benchmark's own, with ID/task.yaml and ID/tests.json.
func (r *reader) readWorkspaces(n yamlfile.Node, tasks string) {
	dirs, _ := filepath.Glob(r.abs(n.String()))
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !files.Exists(dir + "/.") })
	if len(dirs) == 0 {
		n.Errorf("no folder matches %s", n.String())
	}
	for _, dir := range dirs {
		t := Task{Name: filepath.Base(dir), Target: target.Spec{Name: filepath.Join(dir, "executable")}, Docs: []string{dir}}
		facts := dir
		if tasks != "" {
			facts = filepath.Join(tasks, t.Name)
		}
		var about struct{ Repository, Difficulty string }
		data, err := files.Read(filepath.Join(facts, "task.yaml"), files.MaxText)
		if err == nil {
			err = yaml.Unmarshal(files.Clean(data), &about)
		}
		if err != nil || !files.Exists(t.Target.Name) || unsafeInName.MatchString(t.Name) {
			n.Errorf("%s: a workspace is named by its task's ID, and has an executable and a task.yaml: %v", dir, cmp.Or(err, os.ErrNotExist))
		}
		t.Project, t.Difficulty = path.Base(cmp.Or(about.Repository, t.Name)), about.Difficulty
		if files.Exists(facts, "tests.json") {
			t.Benchmark = filepath.Join(facts, "tests.json")
		}
		r.addTask(n, t)
	}
}

func (r *reader) readFeature(n yamlfile.Node) {
	fields := n.Fields("repo", "instruction", "tests", "name", "difficulty", "featurebench", "repos")
	if fields.Get("featurebench").Exists() {
		r.readRecords(fields.Get("featurebench"), r.path(fields.Need("repos")))
		return
	}
	file := r.path(fields.Need("instruction"))
	text, err := files.Read(file, files.MaxText)
	if files.Exists(file) && (err != nil || len(bytes.TrimSpace(text)) == 0) {
		fields.Get("instruction").Errorf("%s is empty, or is not a file", file)
	}
	r.addTask(n, Task{
		Name: label(fields.Get("name"), strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))), Difficulty: fields.Get("difficulty").String(),
		Repo: r.path(fields.Need("repo")), Instruction: string(text), Tests: r.path(fields.Need("tests")),
	})
}

// testFiles is a list of tests, which FeatureBench may also write as JSON in a string.
type testFiles []string

func (t *testFiles) UnmarshalJSON(data []byte) error {
	if text := ""; json.Unmarshal(data, &text) == nil {
		data = []byte(cmp.Or(text, "[]"))
	}
	var ids []string
	err := json.Unmarshal(data, &ids)
	for _, id := range ids {
		file, _, _ := strings.Cut(strings.TrimPrefix(id, "/testbed/"), "::")
		if !filepath.IsLocal(file) {
			return errors.New("the test " + id + " is outside the repository")
		} else if !slices.Contains(*t, file) {
			*t = append(*t, file)
		}
	}
	return err
}

// readRecords adds FeatureBench's tasks of level 1 from a file of JSON lines. The
// folder repos has each one's checkout, by the task's ID or the repository's name.
func (r *reader) readRecords(n yamlfile.Node, repos string) {
	data, err := files.Read(r.abs(n.String()), files.MaxText)
	for dec, number := json.NewDecoder(bytes.NewReader(files.Clean(data))), 1; err == nil; number++ {
		var record struct {
			ID          string `json:"instance_id"`
			Repo, Patch string
			Statement   string    `json:"problem_statement"`
			FailToPass  testFiles `json:"FAIL_TO_PASS"`
			PassToPass  testFiles `json:"PASS_TO_PASS"`
		}
		if err = dec.Decode(&record); errors.Is(err, io.EOF) && number > 1 {
			return
		} else if err != nil {
			break
		}
		t := Task{Name: record.ID, Repo: filepath.Join(repos, record.ID), Instruction: record.Statement, Mask: record.Patch, FailToPass: record.FailToPass, PassToPass: record.PassToPass}
		t.PassToPass = slices.DeleteFunc(t.PassToPass, func(file string) bool { return slices.Contains(t.FailToPass, file) })
		if len(t.PassToPass) == 0 {
			t.PassToPass = nil
		}
		if !files.Exists(t.Repo) {
			t.Repo = filepath.Join(repos, record.Repo)
		}
		switch {
		case record.ID == "" || unsafeInName.MatchString(record.ID) || record.Statement == "" || len(t.FailToPass) == 0:
			n.Errorf("record %d needs an instance_id, a problem_statement and FAIL_TO_PASS", number)
		case strings.HasSuffix(record.ID, "lv2"):
			n.Errorf("record %d is of level 2, which only FeatureBench's own harness can score", number)
		case !files.Exists(t.Repo, t.FailToPass[0]):
			n.Errorf("record %d: neither %s nor %s is a checkout with %s", number, filepath.Join(repos, record.ID), t.Repo, t.FailToPass[0])
		}
		r.addTask(n, t)
	}
	n.Errorf("%s: %v", n.String(), err)
}
