package testscripts

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

type tally struct{ Passed, Failed, Quarantined int }

// exportedTest returns the exported package's test, compiled in a module that
// has no access to this one. Only its testdata differs between suites.
var exportedTest = sync.OnceValues(func() (string, error) {
	cmd := exec.Command("sh", "-ec", `
		mkdir "$0/export"; cp ../go.sum "$0/export"; sed 's/^module .*/module example.test/' ../go.mod >"$0/export/go.mod"
		cd "$0/export"
		specfirst build /bin/sh; specfirst record -- bash -c '$SPECFIRST_TARGET -c true'; specfirst export .
		go vet .; go test -c -o suite.test .`, shared)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return shared + "/export/suite.test", nil
})

// check runs the oracles on a candidate in all three ways.
func (f *folder) check(candidate string, pass, exported bool) {
	f.t.Helper()
	host := &folder{f.t, f.dir, []string{"A=1", "B=2", "SPECFIRST_CANDIDATE=" + candidate, "ORACLETEST_DIR=" + f.path("evidence")}}
	results := map[string]result{
		"replay":     host.run("specfirst", "replay", candidate),
		"oracletest": host.run(must(os.Executable()), "-test.run=TestOracletestChild"),
	}
	if exported {
		suite, err := exportedTest()
		if err != nil {
			f.t.Fatal(err)
		}
		results["export"] = host.runIn("suite", suite)
	}
	for way, r := range results {
		if want := map[bool]int{true: 0, false: 1}[pass]; r.code != want {
			f.t.Errorf("%s of %s: want exit %d, got %v\n%s", way, f.must("head", "-c200", candidate), want, r, f.archives())
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestHardCases(t *testing.T) {
	for _, c := range slices.Concat(hardCases, steadyCases) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			need(t, "bash")
			if strings.Contains(c.script+strings.Join(c.right, ""), "python3") {
				need(t, "python3")
			}
			f, direct := newFolder(t), newFolder(t)
			f.env, direct.env = append(c.env, "HOME="+f.path("home")), append(c.env, "HOME="+direct.path("home"))
			f.must("mkdir", "home", direct.path("home"))
			f.must("specfirst", "build", "/bin/sh")
			got := f.record(c.script)
			if want := direct.runIn("w", "bash", "-c", "T=/bin/sh\n"+c.script); got.code != want.code || !c.noisy && got.stdout != want.stdout {
				t.Errorf("the caller saw %v\nwant %v", got, want)
			}
			if log, err := os.ReadFile(f.path("home/log")); err == nil && string(log) != "x\n" {
				t.Errorf("a side effect was repeated: %q", log)
			}
			f.must("rm", "-rf", "w", "home")

			var counts tally
			f.json(&counts, "replay")
			text := f.archives()
			if want := (tally{max(c.oracles, 1), 0, c.quarantined}); counts != want {
				t.Fatalf("got %+v, want %+v\n%s", counts, want, text)
			}
			for _, s := range c.holds {
				if !strings.Contains(text, s) {
					t.Errorf("the evidence lacks %q\n%s", s, text)
				}
			}
			for _, s := range c.lacks {
				if strings.Contains(text, s) {
					t.Errorf("the evidence holds %q\n%s", s, text)
				}
			}

			if r := f.run("specfirst", "export", "suite"); (r.code != 0) != c.leftOut {
				t.Errorf("export: %v", r)
			}
			for _, isolation := range []string{"landlock", "none"} {
				if r := f.run("env", "SPECFIRST_SANDBOX="+isolation, "specfirst", "replay"); r.code == 1 {
					t.Errorf("with the sandbox %q: %v\n%s", isolation, r, text)
				}
			}
			f.must("cp", "/bin/sh", "renamed")
			f.check(f.path("renamed"), true, !c.leftOut)
			for i, body := range append(c.right, c.wrong...) {
				f.check(f.write(fmt.Sprint("candidate", i), "#!/bin/sh\n"+body+"\n"), i < len(c.right), !c.leftOut)
			}
		})
	}
}

func TestRequestHappensOnce(t *testing.T) {
	t.Parallel()
	need(t, "bash")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	f := newFolder(t)
	f.must("specfirst", "build", "/bin/bash")
	f.record(`$T -c 'exec 3<>/dev/tcp/$0 && printf "GET / HTTP/1.0\r\n\r\n" >&3 && head -1 <&3' ` + strings.Replace(server.Listener.Addr().String(), ":", "/", 1))
	if n := requests.Load(); n != 1 || !strings.Contains(f.must("specfirst", "list", "--quarantined"), "not reproduced") {
		t.Errorf("%d requests\n%s", n, f.archives())
	}
}

func TestStateJoinsAcrossSessions(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.must("specfirst", "build", "/bin/sh")
	f.record(`$T -c 'echo 1 >db'`)
	f.record(`$T -c 'cat db'`)
	f.record(`$T -c 'cat db; cat /proc/$PPID/comm'; $T -c 'echo 2 >>db; cat db'`)
	var rows []struct {
		Steps      int
		Quarantine string
	}
	f.json(&rows, "list")
	// The first oracle stays, as it alone checks the bytes of the file.
	if len(rows) != 3 || rows[0].Steps != 1 || rows[1].Steps != 4 || rows[1].Quarantine == "" || rows[2].Steps != 4 || rows[2].Quarantine != "" {
		t.Errorf("want the first call, the chain in quarantine, and an oracle without its bad step and with a last read\n%+v\n%s", rows, f.archives())
	}
}

func TestKillLosesNoFinishedCall(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.must("specfirst", "build", "/bin/sh")
	// The first is killed while it records, and the second while it verifies.
	for i, end := range []string{"sleep 60", "true"} {
		cmd := exec.Command("specfirst", "record", "--", "bash", "-c",
			fmt.Sprintf(`for i in $(seq 30); do $SPECFIRST_TARGET -c "echo %d $i"; done; touch done%[1]d; %s`, i, end))
		cmd.Dir, cmd.SysProcAttr = f.dir, &syscall.SysProcAttr{Setpgid: true}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		f.waitFor(fmt.Sprintf("test -e done%d", i))
		time.Sleep(time.Duration(i) * 200 * time.Millisecond)
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	}
	var counts tally
	f.json(&counts, "replay")
	if counts != (tally{Passed: 60}) {
		t.Errorf("got %+v", counts)
	}
	if out := f.must("specfirst", "list", "--agent", "user"); strings.Count(out, "\n") != 60 {
		t.Errorf("credit was lost:\n%s", out)
	}
}

func (f *folder) waitFor(condition string) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); f.run("sh", "-c", condition).code != 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("never true: %s", condition)
		}
	}
}

func TestFullDiskTearsNothing(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	if f.run("unshare", "-Urm", "true").code != 0 {
		t.Skip("needs user namespaces, to mount a small disk")
	}
	out := f.must("unshare", "-Urm", "bash", "-c", `
		mkdir evidence; mount -t tmpfs -o size=64k none evidence; specfirst build /bin/sh
		specfirst record -- bash -c 'for n in 1 30000 2; do $SPECFIRST_TARGET -c "seq 0 $n"; done >/dev/null' 2>&1; echo "status $?"
		mount -o remount,size=1m evidence; specfirst replay; ls -A evidence/probes | wc -l`)
	for _, want := range []string{"no space left", "status 2", "3 passed, 0 failed, 0 quarantined\n", "probed\n3\n"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}

// inTmux records a bash script in a terminal of 61 by 17 cells. It types each
// odd element of dialogue once the screen shows the element before.
func (f *folder) inTmux(script string, dialogue ...string) {
	f.t.Helper()
	need(f.t, "tmux")
	tmux := "tmux -f /dev/null -S " + f.path("tmux") + " "
	f.write("script", "T=$SPECFIRST_TARGET\n"+script)
	f.must("sh", "-c", "mkdir -p w; "+tmux+"new -d -x 61 -y 17 'cd w; specfirst record --dir ../evidence -- bash ../script; touch ../done'")
	f.t.Cleanup(func() { f.run("sh", "-c", tmux+"kill-server") })
	for i := 0; i < len(dialogue); i += 2 {
		f.waitFor(tmux + "capture-pane -p | grep -q -e '" + dialogue[i] + "'")
		f.must("sh", "-c", "sleep 0.1; "+tmux+"send-keys "+dialogue[i+1])
	}
	f.waitFor("test -e done")
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.must("specfirst", "build", "/bin/sh")
	f.inTmux(`$T -c 'test -t 1 && stty size; read x; echo "[$x]"; stty -echo; echo pin; read y; stty echo; echo ${#y}'; $T -c 'echo plain'`,
		"17 61", "hello Enter", "pin", "1234 Enter")
	text := f.archives()
	if strings.Count(text, "terminal 61 17") != 1 || !strings.Contains(text, "17 61\nhello\n[hello]\npin\n4\n") || !strings.Contains(text, "-- stdout --\nplain") {
		t.Errorf("want one probe on a terminal, and one that needs none\n%s", text)
	}
	f.check("/bin/sh", true, false)
	f.check(f.write("slow", "#!/bin/sh\nsleep 0.5; exec sh \"$@\""), true, false)
	f.check(f.write("wrong", "#!/bin/sh\nexec sh -c \"$(echo \"$2\" | sed 's/stty -echo;//')\""), false, false)
}

var replays = flag.Int("replays", 3, "how often to replay each real program, to look for flakes")

func TestRealPrograms(t *testing.T) {
	for program, script := range map[string]string{
		"git": `export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@b.test GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@b.test
			$T init -q; echo 1 >f; $T add f; $T commit -m one; $T log; echo 2 >>f; $T diff; $T status -s`,
		"sqlite3": `$T db 'create table t(a); insert into t values (1)'; echo 'select * from t;' | $T db; $T :memory: 'select 2'`,
		"gzip":    `seq 100 >f; $T f; $T -l f.gz; $T -d f.gz; echo hi | $T | $T -d`,
		"sed":     `echo a >f; $T -i s/a/b/ f; $T -i.bak s/b/c/ f`,
		"less":    `seq 100 >f; $T f`,
		"nano":    `echo one >f; $T f`,
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			need(t, program)
			f := newFolder(t)
			f.env = []string{"HOME=" + f.path("home")}
			f.must("mkdir", "home")
			f.must("specfirst", "build", program)
			switch program {
			case "less":
				f.inTmux(script, "^16", "Space", "^32", "Down", "^33", "/77 Enter", "^90", "q")
			case "nano":
				f.inTmux(script, "Exit", "hi", "hione", "C-x", "Save", "y", "Write", "Enter")
			default:
				f.record(script)
			}
			for range *replays {
				var counts tally
				if code := f.json(&counts, "replay"); code != 0 || counts.Quarantined > 0 {
					t.Fatalf("got %+v\n%s", counts, f.archives())
				}
			}
			var counts tally
			f.json(&counts, "replay", "true")
			if counts.Passed > 0 {
				t.Errorf("true passes %d probes", counts.Passed)
			}
		})
	}
}

func TestInterruptedExplorerKeepsProbesAndCredit(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]string{
		"two quick interrupts": "sleep 2; kill -INT $!; sleep 0.02; kill -INT $!",
		"kill while it stores": "until [ -d evidence/probes ]; do sleep 0.01; done; sleep 0.1; kill -KILL $!",
	} {
		f := newFolder(t)
		f.must("specfirst", "build", "/usr/bin/sort")
		f.run("bash", "-c", "set -m; specfirst explore --budget 6s & "+end+"; wait")
		if out := f.must("specfirst", "list", "--json"); !strings.Contains(out, `"explorer"`) || strings.Contains(out, `"manual"`) {
			t.Errorf("%s: %.1000s", name, out)
		}
	}
}
