package testscripts

import (
	"context"
	"debug/elf"
	"debug/gosym"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/specfirst/specfirst/coverage/fault"
	"github.com/specfirst/specfirst/coverage/source"
	"github.com/specfirst/specfirst/probe/files"
)

var (
	faultSeed   = flag.String("fault-seed", "1", "the explorer's seed in BenchmarkFaults")
	faultBudget = flag.String("fault-budget", "60s", "the explorer's budget in BenchmarkFaults")
)

// faultyPrograms gives each program's module, and its main package there.
var faultyPrograms = [][3]string{
	{"gojq", "github.com/itchyny/gojq@v0.12.20", "./cmd/gojq"},
	{"shfmt", "mvdan.cc/sh/v3@v3.14.1", "./cmd/shfmt"},
	{"goawk", "github.com/benhoyt/goawk@v1.29.1", "."},
	{"gron", "github.com/tomnomnom/gron@v0.7.1", "."},
	{"hjson-cli", "github.com/hjson/hjson-go/v4@v4.4.0", "./hjson-cli"},
	{"envsubst", "github.com/a8m/envsubst@v1.4.2", "./cmd/envsubst"},
	// The explorer is not tuned on these. Do not look at what it misses in them.
	{"jd", "github.com/josephburnett/jd@v1.7.1", "."},
	{"yamlfmt", "github.com/google/yamlfmt@v0.21.0", "./cmd/yamlfmt"},
}

// BenchmarkFaults measures the share of faults that a suite catches, of those that the
// program's own tests catch. It needs the Go module proxy, and about 5 minutes a program.
func BenchmarkFaults(b *testing.B) {
	for _, program := range faultyPrograms {
		name, pkg := program[0], program[2]
		b.Run(name, func(b *testing.B) {
			f := newFolder(b)
			build := f.unpack(program)
			list, _ := filepath.Abs("testdata/faults/" + name + ".json")
			var faults []fault.Fault
			if data, err := os.ReadFile(list); err != nil || json.Unmarshal(data, &faults) != nil {
				faults = f.drawFaults(b, name, pkg)
				data, _ = json.Marshal(faults)
				check(b, files.Write(list, []byte(strings.ReplaceAll(string(data), "},{", "},\n{")+"\n")))
			}
			targets := map[string]string{"blind": "./" + name, "guided": "src/" + pkg}
			for mode, target := range targets {
				f.must("specfirst", "probe", target, "--dir", mode, "--budget", *faultBudget, "--seed", *faultSeed)
				f.must("specfirst", "gate", "./"+name, "--dir", mode) // without a fault it must pass
			}
			caught := map[string]float64{}
			for _, seeded := range faults {
				build(seeded)
				for mode := range targets {
					if f.run("specfirst", "gate", "./faulty", "--dir", mode, "--fail-fast", "--timeout", "3s").code == 1 {
						caught[mode]++
					}
				}
			}
			for mode := range targets {
				b.ReportMetric(100*caught[mode]/float64(len(faults)), "%"+mode)
			}
		})
	}
}

// BenchmarkStrength compares the strength command with building and gating each fault, in speed
// and in its verdicts on a sample.
func BenchmarkStrength(b *testing.B) {
	const sample = 100
	f := newFolder(b)
	build := f.unpack(faultyPrograms[0])
	f.must("specfirst", "probe", "src/"+faultyPrograms[0][2])
	var judged struct {
		Survivors []fault.Fault
		Rate      float64 `json:"faults_per_second"`
	}
	f.json(&judged, "strength", "--faults", strconv.Itoa(sample), "--budget", "0")
	lists, _ := filepath.Glob(filepath.Join(filepath.Dir(f.build("src/"+faultyPrograms[0][2])), "../faults.made"))
	var all []fault.Fault
	check(b, files.LoadGob(lists[0], &all))
	start, agree := time.Now(), 0
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(all))[:sample] { // as package strength draws them
		build(all[i])
		if survives := f.run("specfirst", "gate", "./faulty", "--fail-fast", "--timeout", "3s").code == 0; survives == slices.Contains(judged.Survivors, all[i]) {
			agree++
		} else {
			b.Log(all[i].Position(), all[i].Change, "survives a build:", survives)
		}
	}
	b.ReportMetric(judged.Rate*time.Since(start).Seconds()/sample, "x-building")
	b.ReportMetric(float64(agree), "agree")
}

// unpack puts a program's source in src and builds it. The function that it returns builds it
// again with a fault, as faulty.
func (f *folder) unpack(program [3]string) func(fault.Fault) {
	name, module, pkg := program[0], program[1], program[2]
	var downloaded struct{ Dir string }
	f.decode(&downloaded, 0, "go", "mod", "download", "-json", module)
	f.must("sh", "-c", `cp -r "$0" src && chmod -R u+w src && rm -rf src/vendor`, downloaded.Dir)
	build := []string{"go", "build", "-C", "src", "-mod=mod", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o"}
	f.must(append(build, "../"+name, pkg)...)
	return func(seeded fault.Fault) {
		src, err := os.ReadFile(f.path("src/" + seeded.File))
		check(f.t, err)
		f.write("edited.go", string(seeded.Apply(src)))
		f.write("overlay.json", marshal(object{"Replace": object{f.path("src/" + seeded.File): f.path("edited.go")}}))
		f.must(append(build, "../faulty", "-overlay", f.path("overlay.json"), pkg)...)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// drawFaults draws random faults that the executable has code for, and that the tests of its
// packages catch.
func (f *folder) drawFaults(b *testing.B, name, pkg string) (drawn []fault.Fault) {
	const wanted = 40
	run := source.Runner{Dir: f.path("src"), Env: []string{"GOFLAGS=-mod=mod"}}
	schemata, err := fault.Go(b.Context(), run, pkg, f.path("schemata"))
	check(b, err)
	check(b, schemata.Build(b.Context(), "build", "-o", os.DevNull, pkg))
	module := strings.TrimSpace(f.must("go", "list", "-C", "src", "-m"))
	tests := map[string]time.Duration{} // by folder
	fails := func(dir string, number int, limit time.Duration) bool {
		ctx, cancel := context.WithTimeout(b.Context(), limit)
		defer cancel()
		test := source.Runner{Dir: f.path("src/" + dir), Env: []string{fault.Switch + "=" + strconv.Itoa(number)}}
		return test.Command(ctx, "prlimit", "--as=4000000000", f.path("tests/"+dir+"/test"), "-test.failfast", "-test.short").Run() != nil
	}
	var dirs []string
	for _, seeded := range schemata.Faults {
		if dir := path.Dir(seeded.File); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range dirs {
		check(b, schemata.Build(b.Context(), "test", "-vet=off", "-c", "-o", f.path("tests/"+dir+"/test"), "./"+dir))
		if start := time.Now(); !fails(dir, 0, time.Minute) {
			tests[dir] = time.Since(start)
		}
	}
	fmt.Println(name, len(schemata.Faults), "faults; tests:", tests)
	slices.SortFunc(dirs, func(a, b string) int { return int(tests[a] - tests[b]) })
	lines := lineTable(b, f.path(name))
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(schemata.Faults)) {
		seeded := schemata.Faults[i]
		if _, _, err := lines.LineToPC(module+"/"+seeded.File, seeded.Line); err == nil && len(drawn) < wanted &&
			slices.ContainsFunc(dirs, func(dir string) bool { return tests[dir] > 0 && fails(dir, i+1, time.Second+3*tests[dir]) }) {
			drawn = append(drawn, seeded)
		}
	}
	return drawn
}

func lineTable(t testing.TB, executable string) *gosym.Table {
	file, err := elf.Open(executable)
	check(t, err)
	defer file.Close()
	data, err := file.Section(".gopclntab").Data()
	check(t, err)
	table, err := gosym.NewTable(nil, gosym.NewLineTable(data, file.Section(".text").Addr))
	check(t, err)
	return table
}
