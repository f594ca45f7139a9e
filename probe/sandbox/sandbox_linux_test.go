package sandbox_test

import (
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/specfirst/specfirst/oracle"
	"github.com/specfirst/specfirst/probe"
	"github.com/specfirst/specfirst/probe/internal/probetest"
	"github.com/specfirst/specfirst/probe/sandbox"
)

func TestMain(m *testing.M) { probetest.Main(m) }

// eachIsolation runs f with a pool of each kind that this machine allows.
func eachIsolation(t *testing.T, hide []string, f func(*testing.T, *sandbox.Pool)) {
	for _, isolation := range []sandbox.Isolation{sandbox.Namespaces, sandbox.Landlock} {
		t.Run(string(isolation), func(t *testing.T) {
			pool, err := sandbox.Open(sandbox.Options{Isolation: isolation, Workers: 1, Hide: hide})
			if err != nil {
				t.Skip(err)
			}
			defer pool.Close()
			f(t, pool)
		})
	}
}

func job(script string, args ...string) sandbox.Job {
	call := probe.Call{Args: []probe.Text{"-c", probe.Quote(script), "-"}}
	for _, arg := range args {
		call.Args = append(call.Args, probe.Quote(arg))
	}
	return sandbox.Job{Probe: &probe.Probe{Program: "bash", Steps: []probe.Step{{Call: call}}}, Program: sandbox.Executable("/bin/bash")}
}

func run(t *testing.T, pool *sandbox.Pool, j sandbox.Job) probe.Outcome {
	t.Helper()
	result, err := pool.Run(t.Context(), j)
	if err != nil {
		t.Fatal(err)
	}
	return result.Outcomes[len(result.Outcomes)-1]
}

func host(t *testing.T, script string, args ...string) string {
	t.Helper()
	out, err := exec.Command("sh", append([]string{"-c", script, "-"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestNothingOutsideChanges(t *testing.T) {
	const changes = `echo x >>$1/f; truncate -s0 $1/f; chmod 777 $1/f $1; touch -d 2001-01-01 $1/f; chown 1:1 $1/f; mkdir $1/d
		ln -s $1/f l; chmod 600 l; echo x >l; ln $1/f h; echo x >h; mv $1/f $1/g; rm -rf $1/f`
	eachIsolation(t, nil, func(t *testing.T, pool *sandbox.Pool) {
		dir := t.TempDir()
		const state = `cd $1; ls -lAn --full-time . ; stat -c '%a %z' . f; cat f`
		before := host(t, `echo canary >$1/f;`+state, dir)
		run(t, pool, job(changes, dir))
		if diff := cmp.Diff(before, host(t, state, dir)); diff != "" {
			t.Error(diff)
		}
		got := run(t, pool, job(`echo x >f; chmod 600 f; touch -d 2001-01-01 f; mkdir d; mv f d; cp -p d/f g; stat -c '%a %y' g`))
		if !strings.HasPrefix(string(got.Stdout), "600 2001-01-01") || got.Stderr != "" {
			t.Errorf("the same changes must work inside: %+v", got)
		}
	})
}

func TestOurOwnServersAreOutOfReach(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("install python3 to run this test")
	}
	eachIsolation(t, nil, func(t *testing.T, pool *sandbox.Pool) {
		dir, err := os.MkdirTemp(sandbox.ShortTemp(), "test")
		if err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(dir)
		tcp, err1 := net.Listen("tcp", "127.0.0.1:0")
		local, err2 := net.Listen("unix", dir+"/s")
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		defer tcp.Close()
		defer local.Close()
		const connect = `import socket,sys
for family, address in (socket.AF_INET, ("127.0.0.1", int(sys.argv[1].split(":")[1]))), (socket.AF_UNIX, sys.argv[2]):
    try: socket.socket(family).connect(address); print("reached")
    except OSError: print("refused")`
		if got := run(t, pool, job(`python3 -S -c "$@"`, connect, tcp.Addr().String(), dir+"/s")); got.Stdout != "refused\nrefused\n" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds to reach the limits")
	}
	eachIsolation(t, nil, func(t *testing.T, pool *sandbox.Pool) {
		hang := job(`setsid sleep 987.654 & (setsid sleep 987.654 &); trap "" TERM; sleep 987.654`)
		hang.Timeout = 300 * time.Millisecond
		if got := run(t, pool, hang); got.Status != probe.TimedOut {
			t.Errorf("got %+v", got)
		}
		if left := host(t, `grep -las '987[.]654' /proc/[0-9]*/cmdline; true`); left != "" {
			t.Errorf("processes are left: %s", left)
		}
		for script, want := range map[string]probe.Status{"yes": probe.TooLarge, "truncate -s 500M f": probe.TooLarge, "tail /dev/zero": probe.OutOfMemory} {
			j := job(script)
			j.Timeout = time.Minute
			if run(t, pool, j).Status != want {
				t.Errorf("%s did not end with %s", script, want)
			}
		}
	})
}

func TestHide(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	host(t, `cd $1; mkdir d; echo secret >d/f; echo secret >g; echo open >h`, dir)
	eachIsolation(t, []string{dir + "/d", dir + "/g"}, func(t *testing.T, pool *sandbox.Pool) {
		if got := run(t, pool, job(`cat $1/d/f $1/g $1/h`, dir)); got.Stdout != "open\n" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestRunsShareNothing(t *testing.T) {
	eachIsolation(t, nil, func(t *testing.T, pool *sandbox.Pool) {
		run(t, pool, job(`mkdir -p a/b; touch a/b/c ../left ../../left; chmod 0 a/b a`))
		if got := run(t, pool, job(`ls . ../left ../../left 2>/dev/null`)); got.Stdout != ".:\n" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestLinkOfAnEarlierStepIsNotFollowed(t *testing.T) {
	eachIsolation(t, nil, func(t *testing.T, pool *sandbox.Pool) {
		dir := t.TempDir()
		j := job(`ln -s $1 l`, dir)
		j.Probe.Steps = append(j.Probe.Steps, probe.Step{Call: probe.Call{Files: []probe.File{{Path: "work/l/x", Kind: probe.Plain}}}})
		if got := run(t, pool, j); got.Status != probe.NotStarted || host(t, "ls $1", dir) != "" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestCancel(t *testing.T) {
	eachIsolation(t, nil, func(t *testing.T, pool *sandbox.Pool) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := pool.Run(ctx, job("sleep 60")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if got := run(t, pool, job("echo again")); got.Stdout != "again\n" {
			t.Errorf("got %+v", got)
		}
	})
}

// Any call comes through the archive and the runner exactly, and any one-byte
// change to what it is expected to do fails.
func TestReplayIsExact(t *testing.T) {
	const mirror = `for a; do printf '%s\0' "$a"; done; cat; grep -az ^X /proc/$$/environ >&2; cp -a . "$TMPDIR/copy"`
	pool, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	rapid.Check(t, func(rt *rapid.T) {
		call := probetest.Call(rt)
		var stdout, stderr string
		for _, arg := range call.Args {
			stdout += arg.Expand(nil) + "\x00"
		}
		for _, name := range slices.Sorted(maps.Keys(call.Env)) {
			stderr += name + "=" + call.Env[name].Expand(nil) + "\x00"
		}
		want := probe.Outcome{
			Status: probe.Exit(0), Stdout: probe.Quote(stdout + call.Stdin.Data.Expand(nil)), Stderr: probe.Quote(stderr),
			Changes: []probe.File{{Path: "tmp/copy", Kind: probe.Folder, Mode: probe.FolderMode}},
		}
		for _, f := range call.Files {
			f.Path = "tmp/copy" + strings.TrimPrefix(f.Path, "work")
			want.Changes = append(want.Changes, f)
		}
		for i := range want.Changes {
			if len(call.Files) > 0 {
				want.Changes[i].Modified = "2000-01-01T00:00:00Z"
			}
		}
		want.Changes = probe.AsChanges(want.Changes)
		j := job(mirror)
		call.Args = append(j.Probe.Steps[0].Args, call.Args...)
		j.Probe.Steps[0] = probe.Step{Call: call, Want: want}
		if j.Probe, err = probe.Parse("x", probe.Format(j.Probe)); err != nil {
			rt.Fatal(err)
		}
		j.Variant = rapid.IntRange(0, 5).Draw(rt, "variant")
		got := []probe.Outcome{run(t, pool, j)}
		if d := oracle.Compare(j.Probe, got, nil); len(d) > 0 {
			rt.Fatal(d[0])
		}

		text := rapid.SampledFrom(j.Probe.Steps[0].Want.Texts()).Draw(rt, "text")
		raw := []byte(text.Expand(nil))
		at := rapid.IntRange(0, len(raw)).Draw(rt, "at")
		if flip := rapid.Byte().Draw(rt, "flip"); at == len(raw) {
			raw = append(raw, flip)
		} else if raw[at] ^= flip; flip == 0 {
			raw = slices.Delete(raw, at, at+1)
		}
		*text = probe.Quote(string(raw))
		if len(oracle.Compare(j.Probe, got, nil)) == 0 {
			rt.Fatalf("%q passes too", raw)
		}
	})
}
