package testscripts

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type swept struct {
	Groups []struct {
		Mode     string
		Mean     float64
		Resolved float64
		Statuses map[string]int
		Causes   map[string]int `json:"failed_tests"`
	}
}

// studyFolder has a sweep file of 2 tasks, 2 models, 3 modes and the given repeats.
// Of its 4 hidden tests, only the gated mode passes the one on --nope, and no mode
// the one on --format, which no agent probes.
func studyFolder(t *testing.T, repeats int) (*folder, *model) {
	f := agentFolder(t, programs+"/tally")
	f.record(`echo x y x | $T; echo x y x | $T --top 1; $T --nope; echo x | $T --format csv`)
	m := newModel(t, script{specPhase: {probeTally, writeSpec}, codingPhase: {probeTally + "; " + writePort, done, repairPort}})
	f.write("study.yaml", fmt.Sprintf(`tasks:
  - {name: one, target: "%[1]s/tally", tests: evidence, difficulty: easy}
  - {name: two, target: "%[1]s/tally", tests: evidence, difficulty: hard}
models:
  - {model: openai/a, base-url: "%[2]s/v1", price: [1, 10]}
  - {model: anthropic/b, base-url: "%[2]s", price: [1, 10]}
modes: [baseline, spec, gated]
hunt: 0
repeats: %[3]d
`, programs, m.URL, repeats))
	return f, m
}

func TestSweepOnTemporal(t *testing.T) {
	need(t, "temporal")
	f, m := studyFolder(t, 2)
	f.must("specfirst-agent", "sweep", "study.yaml")
	local, requests := f.must("specfirst-agent", "results", "study.yaml"), m.count()
	var r swept
	f.decode(&r, 0, "specfirst-agent", "results", "study.out", "--json", "--html", "page.html")
	if got := fmt.Sprint(r.Groups[1].Mean, r.Groups[2].Mean, r.Groups[1].Causes); got != "0.5 0.75 map[code:4 never_probed:4 not_in_spec:0 unknown:0]" {
		t.Errorf("got %s\n%s", got, local)
	}
	f.must("specfirst-agent", "sweep", "study.yaml")
	if m.count() != requests {
		t.Errorf("a second run made %d requests", m.count()-requests)
	}
	holds(t, f.browse("page.html", ""), "Paired by task", "<polyline")
	f.must("rm", "-r", "study.out")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	serve := func() func() {
		server := f.start("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strings.Split(address, ":")[1], "--db-filename", "temporal.db")
		await(t, "the server", func() bool { return f.run("temporal", "workflow", "list", "--address", address).code == 0 })
		return func() { _, _ = server.Process.Kill(), server.Wait() }
	}
	stopServer := serve()

	// The first worker is killed while it waits for its third reply.
	var stuck atomic.Bool
	m.intercept(func(_ http.ResponseWriter, r *http.Request, _ string, turn *turn) bool {
		if turn.number == 2 && !stuck.Swap(true) {
			<-r.Context().Done()
		}
		return false
	})
	worker := []string{"specfirst-agent", "worker", "--temporal", address, "--cells", "1"}
	doomed := f.start(worker...)
	sweep := f.start("env", "-u", "OPENAI_API_KEY", "-u", "ANTHROPIC_API_KEY", "specfirst-agent", "sweep", "study.yaml", "--temporal", address, "--heartbeat", "8s")
	await(t, "a cell to begin", stuck.Load)
	f.start(worker...)
	_ = doomed.Process.Signal(syscall.SIGKILL)
	f.start(worker...)
	finished := func() int {
		return strings.Count(f.must("find", "study.out", "-ignore_readdir_race", "-name", "cell.json"), "\n")
	}
	await(t, "a few cells", func() bool { return finished() >= 4 })
	stopServer()
	serve()
	if err := sweep.Wait(); err != nil || finished() != 24 {
		t.Fatalf("%v, with %d cells", err, finished())
	}
	if diff := cmp.Diff(local, f.must("specfirst-agent", "results", "study.yaml")); diff != "" {
		t.Error(diff)
	}
	lacks(t, f.must("sh", "-c", "cat temporal.db*"), apiKey)
}

func TestSweepCostCap(t *testing.T) {
	f, m := studyFolder(t, 1)
	f.must("sh", "-c", "echo 'max-cost: 0.005' >>study.yaml")
	holds(t, f.must("specfirst-agent", "sweep", "study.yaml", "--dry-run"), "1\ta/spec/1/one\n", "0 of 12 cells")
	if r := f.run("specfirst-agent", "sweep", "study.yaml"); r.code != 1 || !strings.Contains(r.stdout, "cost cap is reached") || m.count() > 4 {
		t.Errorf("%d requests: %v", m.count(), r)
	}
	f.must("sed", "-i", "s/0.005/5/", "study.yaml")
	f.must("specfirst-agent", "sweep", "study.yaml", "--cell", "0")
	f.must("specfirst-agent", "sweep", "study.yaml", "--cell", "a/spec/1/one")
	if m.count() != 2+5 {
		t.Errorf("two cells took %d requests", m.count())
	}

	f.env = append(f.env, "OPENAI_API_KEY=wrong")
	f.run("specfirst-agent", "sweep", "study.yaml", "--cell", "2")
	holds(t, f.must("specfirst-agent", "results", "study.yaml"), "Failures of the infrastructure", "a/gated/1/one", "401")

	f.must("sed", "-i", "s/price:/effort: low, price:/", "study.yaml")
	holds(t, f.run("specfirst-agent", "sweep", "study.yaml").stderr, `study.yaml:5: the folder has results for other settings of "a"`)
}

func TestSweepFileFaults(t *testing.T) {
	f := agentFolder(t, "")
	f.write("bad.yaml", "tasks:\n  - ./nowhere\n  - {targt: x}\nmodels: [nobody/x, openai/x]\nmodes: [spek]\nrepeats: many\nlimits: {time: 6}\nmax-cost: 5\n")
	r := f.run("specfirst-agent", "sweep", "bad.yaml")
	holds(t, r.String(), "exit 2", "bad.yaml:2: stat", `bad.yaml:3: unknown key "targt"; did you mean "target"?`, "bad.yaml:4: unknown model", `bad.yaml:4: "x" is there twice`,
		"bad.yaml:4: a cost cap", `bad.yaml:5: unknown mode "spek"; did you mean "spec"?`, "bad.yaml:6: ", "bad.yaml:7: ")
	f.must("test", "!", "-e", "bad.out")
}

// The layout and the score are checked with ProgramBench's own package.
func TestProgramBench(t *testing.T) {
	need(t, "programbench")
	f := agentFolder(t, "")
	const id = "owner__tally.abc1234"
	f.must("go", "build", "-C", programs+"/tally", "-o", f.path("workspaces/"+id+"/executable"))
	f.write("workspaces/"+id+"/README.md", "The docs of tally.\n")
	f.write("tasks/"+id+"/task.yaml", "repository: owner/tally\ncommit: abc1234\nlanguage: go\ndifficulty: easy\n")
	f.write("tasks/"+id+"/tests.json", `{"branches": {"a": {"ignored_tests": [{"name": "t3"}]}, "b": {"ignored": true}}}`)
	m := newModel(t, script{codingPhase: {"cat docs/*; " + probeTally, writePort}})
	f.write("study.yaml", `{tasks: [{programbench: "workspaces/*", tests: tasks}], modes: baseline, models: [{model: openai/m, base-url: "`+m.URL+`/v1"}]}`)
	f.must("specfirst-agent", "sweep", "study.yaml")
	holds(t, m.shown(codingPhase), "The docs of tally.")

	const run = "study.out/cells/m/baseline/1"
	var r swept
	f.decode(&r, 0, "specfirst-agent", "results", "study.yaml", "--json")
	if r.Groups[0].Statuses["missing"] != 1 {
		t.Errorf("before the evaluation: %+v", r)
	}
	var results []object
	for _, test := range []string{"a t1 passed", "a t2 failure", "a t3 failure", "a t4 skipped", "b t5 passed", "c t6 passed"} {
		words := strings.Fields(test)
		results = append(results, object{"branch": words[0], "name": words[1], "status": words[2], "extra": object{}})
	}
	f.write(run+"/"+id+"/"+id+".eval.json", marshal(object{"test_results": results}))
	f.decode(&r, 0, "specfirst-agent", "results", "study.yaml", "--json")
	var theirs map[string]float64
	f.decode(&theirs, 0, "python3", "-c", `import json, pathlib as p, sys
from programbench import submission as s
s.resolve_submission_tar(p.Path(sys.argv[1], sys.argv[2]), p.Path("got.tar.gz"))
print(json.dumps(s.score_run(p.Path(sys.argv[1]), {i["instance_id"]: i for i in s.load_all_instances(p.Path("tasks"))})))`, run, id)
	if theirs[id] != r.Groups[0].Mean || theirs[id] == 0 {
		t.Errorf("ProgramBench scores %v, and we %v", theirs, r.Groups[0].Mean)
	}
	holds(t, f.must("sh", "-c", "mkdir w && cd w && tar xzf ../got.tar.gz && chmod +x ./compile.sh && ./compile.sh && echo a | ./executable"), "1 a")
	f.must("specfirst", "judge", run+"/"+id+"/"+id+".traj.json")
}

func TestFeatureSweep(t *testing.T) {
	s := shops["python"]
	f := shopFolder(t, s)
	const hidden = "import shop\ndef test_value(): assert shop.total('eu') == 20\ndef test_rate(): assert shop.rate('eu') == 20\n"
	f.write("hidden/test_hidden.py", hidden)
	// FeatureBench's checkout has the feature and its tests, and its patch removes the feature.
	f.must("sh", "-c", "mkdir -p repos/o && cp -r repo repos/o/shop && cp hidden/* repos/o/shop && echo 'ANSWER = 1' >>repos/o/shop/shop.py")
	f.write("records.jsonl", marshal(object{
		"instance_id": "o__shop.1.lv1", "repo": "o/shop", "problem_statement": instruction, "FAIL_TO_PASS": []string{"test_hidden.py"}, "PASS_TO_PASS": `["test_shop.py"]`,
		"patch": "--- a/shop.py\n+++ b/shop.py\n@@ -1,2 +1 @@\n def discount(): return 0\n-ANSWER = 1",
	}))
	m := newModel(t, script{designPhase: s.design(), implementPhase: {"cat *.py; " + s.bypass, done, s.wrong + "; " + s.right}})
	f.write("study.yaml", `method: feature
tasks:
  - {repo: repo, instruction: request.md, tests: hidden}
  - {featurebench: records.jsonl, repos: repos}
modes: [no-specs, full]
models: [{model: openai/m, base-url: "`+m.URL+`/v1"}]`)
	f.must("specfirst-agent", "sweep", "study.yaml")
	var r swept
	f.decode(&r, 0, "specfirst-agent", "results", "study.yaml", "--json")
	if r.Groups[0].Mean != 0.5 || r.Groups[1].Resolved != 1 {
		t.Errorf("got %+v", r)
	}
	lacks(t, strings.Join(m.requests, ""), "ANSWER", "test_rate")
	var prediction map[string]any
	_ = json.Unmarshal([]byte(f.must("cat", "study.out/cells/m/full/1/o__shop.1.lv1/prediction.jsonl")), &prediction)
	if prediction["instance_id"] != "o__shop.1.lv1" {
		t.Errorf("got %v", prediction)
	}
}
