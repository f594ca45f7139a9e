package testscripts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sync/errgroup"

	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/files"
)

// docs/benchmarks.md has the method and the results.

const (
	gojq    = "github.com/itchyny/gojq/cmd/gojq@v0.12.20"
	workers = 2
	tinyC   = `#include <stdio.h>
int main(int argc, char **argv) { return puts(argv[1]) < 0; }`
)

// build makes the target, and returns the path of its reference.
func (f *folder) build(target string) string {
	var built struct{ Reference string }
	f.json(&built, "build", target)
	return built.Reference
}

func (f *folder) tiny() string {
	f.must("cc", "-O2", "-o", "tiny", f.write("tiny.c", tinyC))
	return "./tiny"
}

func (f *folder) put(name, content string) {
	if err := files.Write(f.path(name), []byte(content)); err != nil {
		f.t.Fatal(err)
	}
}

// writeCases writes n cases for each runner. Both programs print their argument.
func (f *folder) writeCases(reference string, n int) {
	var batches [workers]string
	for i := range n {
		f.put(fmt.Sprintf("evidence/probes/%d.txtar", i), fmt.Sprintf("specfirst 1\nrun x %d\nexit 0\n-- stdin --\n{}\n-- stdout --\n%[1]d\n", i))
		f.put(fmt.Sprintf("stock/%d.txtar", i), fmt.Sprintf("stdin in\nexec %s %d\ncmp stdout want\n! stderr .\n-- in --\n{}\n-- want --\n%[2]d\n", reference, i))
		f.put(fmt.Sprintf("scrut/%d.md", i), fmt.Sprintf("```scrut\n$ echo {} | %s %d\n%[2]d\n```\n", reference, i))
		cram := fmt.Sprintf("  $ echo {} | %s %d\n  %[2]d\n", reference, i)
		f.put(fmt.Sprintf("cram/%d.t", i), cram)
		batches[i%workers] += cram
	}
	for i, batch := range batches {
		f.put(fmt.Sprint(i, ".t"), batch)
	}
}

func TestStockChild(t *testing.T) {
	if os.Getenv("STOCK_DIR") == "" {
		t.Skip("run by a benchmark")
	}
	testscript.Run(t, testscript.Params{Dir: os.Getenv("STOCK_DIR")})
}

// loop runs n commands, a few at a time, and gathers their output.
func loop(n int, command func(int) *exec.Cmd) {
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error {
			_, err := command(i).Output()
			return err
		})
	}
	_ = group.Wait()
}

// race runs the contenders in turn, several times over, and reports the median of
// each one's time over that of "bare" in the same turn.
func race(b *testing.B, turns int, contenders map[string]func()) {
	ratios := map[string][]float64{}
	for range turns {
		took := map[string]float64{}
		for name, run := range contenders {
			start := time.Now()
			run()
			took[name] = time.Since(start).Seconds()
		}
		for name := range took {
			ratios[name] = append(ratios[name], took[name]/took["bare"])
		}
	}
	for name, all := range ratios {
		slices.Sort(all)
		if name != "bare" {
			b.ReportMetric(all[len(all)/2], "x-"+name)
		}
	}
}

func BenchmarkReplay(b *testing.B) {
	for _, name := range []string{"gojq", "tiny"} {
		b.Run(name, func(b *testing.B) {
			const n = 1000
			f, target := newFolder(b), gojq
			if name == "tiny" {
				target = f.tiny()
			}
			reference := f.build(target)
			f.writeCases(reference, n)
			self, _ := os.Executable()
			contenders := map[string]func(){
				"bare": func() {
					loop(n, func(i int) *exec.Cmd {
						cmd := exec.Command(reference, strconv.Itoa(i))
						cmd.Stdin = strings.NewReader("{}\n")
						return cmd
					})
				},
				"specfirst": func() { f.must("specfirst", "replay", "-j", strconv.Itoa(workers)) },
				"testscript": func() {
					f.must("env", "STOCK_DIR=stock", self, "-test.run=TestStockChild", "-test.parallel="+strconv.Itoa(workers))
				},
			}
			for peer, command := range map[string]string{
				"cram": "ls cram/* | xargs -n500 -P0 cram", "scrut": "ls scrut/* | xargs -n500 -P0 scrut test",
				"cram-batched": "ls *.t | xargs -n1 -P0 cram", // the cases share a shell and a folder
			} {
				if _, err := exec.LookPath(strings.TrimSuffix(peer, "-batched")); err == nil {
					contenders[peer] = func() { f.must("sh", "-c", command) }
				}
			}
			race(b, 3, contenders)
		})
	}
}

func BenchmarkRecordedCall(b *testing.B) {
	f := newFolder(b)
	reference := f.build(gojq)
	f.must("env", "CGO_ENABLED=0", "go", "build", "-C", programs+"/../../..", "-o", f.path("static"), "./cmd/specfirst")
	for name, binary := range map[string]string{"x-direct": "specfirst", "x-direct-static": f.path("static")} {
		b.ReportMetric(f.recordedCall(binary, reference), name)
	}
}

func (f *folder) recordedCall(binary, reference string) (ratio float64) {
	var took [2]float64
	script := `echo '{"a":1}' >in; for turn in $(seq 5); do for p in ` + reference + ` gojq; do
		s=$(date +%s%N); for i in $(seq 100); do $p .a <in >/dev/null; done; echo $(($(date +%s%N) - s)); done; done`
	for i, field := range strings.Fields(f.must(binary, "record", "--", "bash", "-c", script)) {
		ns, _ := strconv.ParseFloat(field, 64)
		took[i%2] += ns
	}
	return took[1] / took[0]
}

// The bare loop runs the probes that the explorer kept, and only writes counters.
// BenchmarkExplorerRate compares the search's runs a second with those of a bare loop over its
// probes on the plain build, and reports the lines that the default budget reaches.
func BenchmarkExplorerRate(b *testing.B) {
	for _, release := range []string{gojq, "mvdan.cc/sh/v3/cmd/shfmt@v3.14.1", "github.com/mikefarah/yq/v4@v4.54.3"} {
		b.Run(filepath.Base(release), func(b *testing.B) {
			f := newFolder(b)
			plain := f.build(release)
			var probed struct {
				Rate     float64 `json:"runs_per_second"`
				Coverage struct{ Percent float64 }
			}
			f.json(&probed, "probe", release, "-j", strconv.Itoa(workers))
			entries, _ := probe.Evidence(f.path("evidence")).List()
			var steps []probe.Step
			for _, e := range entries {
				if p, err := e.Load(); err == nil && !e.Quarantined {
					steps = append(steps, p.Steps[0])
				}
			}
			const n = 2000
			start, dir := time.Now(), b.TempDir()
			loop(n, func(i int) *exec.Cmd {
				cmd, step := exec.Command(plain), steps[i%len(steps)]
				for _, arg := range step.Args {
					cmd.Args = append(cmd.Args, arg.Expand(nil))
				}
				cmd.Stdin, cmd.Env, cmd.Dir = strings.NewReader(step.Stdin.Data.Expand(nil)), []string{}, dir
				return cmd
			})
			b.ReportMetric(probed.Rate*time.Since(start).Seconds()/n, "x-bare")
			b.ReportMetric(probed.Coverage.Percent, "%lines")
		})
	}
}

// BenchmarkGateOnFolder compares a round on an unchanged Go folder with a replay of its executable.
func BenchmarkGateOnFolder(b *testing.B) {
	f := newFolder(b)
	f.unpack(faultyPrograms[0])
	f.writeCases(f.build("./gojq"), 1000)
	f.must("specfirst", "gate", "src/cmd/gojq")
	race(b, 5, map[string]func(){
		"bare": func() { f.must("specfirst", "replay", "./gojq") },
		"gate": func() { f.must("specfirst", "gate", "src/cmd/gojq") },
	})
}

func BenchmarkGateOnKnownFailure(b *testing.B) {
	f := newFolder(b)
	reference := f.build(gojq)
	f.writeCases(reference, 2000)
	f.must("cp", reference, "candidate")
	f.must("sed", "-i", "s/exit 0/exit 1/", "evidence/probes/999.txtar")
	f.run("specfirst", "gate", "./candidate")
	race(b, 3, map[string]func(){
		"bare":        func() { f.run("specfirst", "replay", "./candidate") },
		"full-replay": func() { f.run("specfirst", "gate", "./candidate", "--fail-fast") },
	})
}

// BenchmarkScale reports microseconds for each probe, and the peak memory. As
// verifying 100,000 probes takes most of an hour, that is a benchmark of its own,
// and the others get their probes written.
func BenchmarkScale(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		measure := func(b *testing.B, f *folder, args ...string) {
			cmd, start := exec.Command("specfirst", args...), time.Now()
			cmd.Dir = f.dir
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
			b.ReportMetric(float64(time.Since(start).Microseconds())/float64(n), "µs-"+args[0])
			b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10), "MB-"+args[0])
		}
		b.Run(fmt.Sprint("record-", n), func(b *testing.B) {
			f := newFolder(b)
			f.build(f.tiny())
			measure(b, f, "record", "--", "sh", "-c", fmt.Sprintf("seq %d | xargs -n1 -P2 tiny", n))
		})
		b.Run(fmt.Sprint("use-", n), func(b *testing.B) {
			f := newFolder(b)
			f.build(programs + "/tally")
			for i := range n {
				f.put(fmt.Sprintf("evidence/probes/%d.txtar", i), fmt.Sprintf("specfirst 1\nrun tally\nexit 0\n-- stdin --\n%d\n-- stdout --\n1 %[1]d\n", i))
			}
			for _, command := range []string{"replay", "cover", "report"} {
				measure(b, f, command)
			}
		})
	}
}

// The target reads the peak memory of its own tracer, after a gigabyte has passed.
func BenchmarkGigabyte(b *testing.B) {
	for name, script := range map[string]string{"stdout": `$T -c "head -c 1G /dev/zero; $peak" | wc -c`, "stdin": `head -c 1G /dev/zero | $T -c "wc -c; $peak"`} {
		f := newFolder(b)
		f.build("/bin/sh")
		r := f.record(`peak='grep VmHWM /proc/$(grep TracerPid /proc/$$/status | cut -f2)/status >&2'; ` + script)
		var kb float64
		if _, err := fmt.Sscanf(r.stderr, "VmHWM: %f", &kb); err != nil || r.stdout != "1073741824\n" {
			b.Fatal(r)
		}
		b.ReportMetric(kb/1024, "MB-"+name)
	}
}
