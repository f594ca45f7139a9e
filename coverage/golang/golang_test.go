package golang_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/specfirst/specfirst/coverage"
	"github.com/specfirst/specfirst/coverage/golang"
)

var calls = [][]string{{}, {"--top", "1"}, {"--format", "csv", "-i"}, {"--nope"}}

// A measured program has made each of the calls, into a folder of its own.
type measured struct {
	build *coverage.Build
	m     *coverage.Map
	coverage.Reader
	dirs []string
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func counters(t testing.TB, dir, pattern string) coverage.Counters {
	files, _ := filepath.Glob(filepath.Join(dir, pattern))
	all := coverage.Counters{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		all[filepath.Base(file)] = data
	}
	return all
}

func measure(t testing.TB) (p measured) {
	source, err := filepath.Abs("../../testscripts/testdata/programs/tally")
	check(t, err)
	p.build, err = golang.Toolchain{}.Build(t.Context(), coverage.Request{Source: source, Out: t.TempDir()})
	check(t, err)
	for _, args := range calls {
		cmd, dir := exec.Command(p.build.Instrumented[0], args...), t.TempDir()
		cmd.Env, cmd.Stdin, p.dirs = []string{"GOCOVERDIR=" + dir}, strings.NewReader("a B a"), append(p.dirs, dir)
		_ = cmd.Run()
	}
	p.m, err = golang.Toolchain{}.Map(t.Context(), p.build, counters(t, p.dirs[0], "*"))
	check(t, err)
	p.Reader, err = golang.Toolchain{}.Reader(p.build, p.m)
	check(t, err)
	return p
}

func (p measured) read(t testing.TB, dir string) coverage.Set {
	set, err := p.Read(t.Context(), counters(t, dir, "covcounters.*"))
	check(t, err)
	return set
}

func covdata(t testing.TB, dirs ...string) []byte {
	out, err := exec.Command("go", "tool", "covdata", "textfmt", "-i", strings.Join(dirs, ","), "-o", "/dev/stdout").Output()
	check(t, err)
	return out
}

func TestMergedSetsEqualCovdata(t *testing.T) {
	p, runs := measure(t), map[string]coverage.Run{}
	for i, dir := range p.dirs {
		runs[fmt.Sprint(i)] = coverage.Run{Blocks: p.read(t, dir)}
	}
	ours, err := golang.Profile(coverage.NewTally(p.m, runs, nil), "example.com/tally")
	check(t, err)
	lines := func(profile []byte) []string { return slices.Sorted(strings.Lines(string(profile))) }
	if diff := cmp.Diff(lines(covdata(t, p.dirs...)), lines(ours)); diff != "" || len(lines(ours)) < 20 {
		t.Errorf("%s\n%s", diff, ours)
	}
}

// BenchmarkRead reports how many times faster than covdata 2,000 runs are read.
func BenchmarkRead(b *testing.B) {
	p := measure(b)
	covdata(b, p.dirs[0])
	var ours, theirs time.Duration
	for i := range 2000 {
		start := time.Now()
		p.read(b, p.dirs[i%len(calls)])
		ours += time.Since(start)
		covdata(b, p.dirs[i%len(calls)])
		theirs += time.Since(start)
	}
	b.ReportMetric(float64(theirs-ours)/float64(ours), "x-faster")
}
