package testscripts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// Words of each phase's first prompt.
const (
	specPhase   = "write `./SPEC.md`"
	codingPhase = "from scratch"
)

const (
	probeTally = `echo b a b | ./executable; echo b a b | ./executable --top 1; ./executable --nope; echo SPEC-CHATTER`
	writeSpec  = "cat >SPEC.md <<'EOF'\n# Overview\nCounts words.\n# Flags\n--top N\n# Input & stdin\nWords.\n# Output format\nCOUNT WORD\n" +
		"# Error patterns\ntally: unknown option X, with exit 2.\n# Edge cases\nNone.\nEOF"
	// writePort has a fault, which repairPort removes.
	writePort = `cat >tally.sh <<'EOF'
#!/bin/sh
case $1 in --top | '') ;; *) echo "tally: unknown option $1" >&2; exit 1 ;; esac
tr -s ' ' '\n' | sort | uniq -c | sort -rn | sed 's/^ *//' | head -n "${2:-999}"
EOF
echo 'cp tally.sh executable && chmod +x executable' >compile.sh; sh compile.sh`
	repairPort = `sed -i 's/exit 1/exit 2/' tally.sh`
)

type rebuilt struct {
	Verdict string
	Passed  bool
	Score   float64
	HeldOut *float64 `json:"held_out_score"`
	Cost    *float64
	Rounds  []struct{ Score float64 }
	Agents  map[string]struct {
		Turns, Probes, Compactions int
		Percent                    float64
		EndedBy                    string `json:"ended_by"`
		CodingBegan                int    `json:"coding_began"`
		Protections                struct {
			NoNetwork bool `json:"no_network"`
		}
	}
}

func agentFolder(t *testing.T, target string) *folder {
	t.Parallel()
	f := newFolder(t)
	if err := buildAgent(); err != nil {
		t.Fatal(err)
	}
	f.env = []string{"OPENAI_API_KEY=" + apiKey, "ANTHROPIC_API_KEY=" + apiKey}
	if target != "" {
		f.must("specfirst", "build", target)
	}
	return f
}

func (f *folder) rebuild(wantCode int, args ...string) (r rebuilt) {
	f.t.Helper()
	f.decode(&r, wantCode, append([]string{"specfirst-agent", "rebuild", "--json", "--out", "out", "--hunt", "0s"}, args...)...)
	return r
}

func TestRebuild(t *testing.T) {
	t.Parallel()
	for provider, settings := range map[string][]string{
		"openai":    {"reasoning_effort:high"},
		"responses": {"effort:high", "store:false", "reasoning.encrypted_content", "prompt_cache_key"},
		"anthropic": {"effort:high", "type:adaptive", "cache_control:map[type:ephemeral]"},
	} {
		t.Run(provider, func(t *testing.T) {
			f := agentFolder(t, programs+"/tally")
			m := newModel(t, script{
				specPhase:   {probeTally, done, writeSpec, done},
				codingPhase: {"cat SPEC.md; ls docs", writePort, `echo c | "$SPECFIRST_TARGET"`, done, repairPort, done},
			})
			r := f.rebuild(0, append(m.flags(provider), "--effort", "high", "--price", "1,10,0.5")...)
			spec, coding := r.Agents["spec"], r.Agents["coding"]
			if r.Score != 1 || r.Verdict != "clean" || len(r.Rounds) != 2 || r.Rounds[0].Score != 0.75 || fmt.Sprintf("%.4f", *r.Cost) != "0.0180" ||
				spec.Probes != 3 || spec.Turns != 4 || coding.Probes != 1 || coding.CodingBegan != 2 || spec.Percent <= coding.Percent || coding.EndedBy != "done" {
				t.Errorf("got %+v", r)
			}
			holds(t, m.shown(specPhase), append(settings, "Boundaries", "2 b\n1 a\n", "there is no ./SPEC.md", "private-thought-0")...)
			holds(t, m.shown(codingPhase), "Counts words.", "README.md", "1 c\n", "$ tally --nope", "3 passed, 1 failed")
			lacks(t, m.shown(codingPhase), "SPEC-CHATTER", "Boundaries")
			holds(t, f.must("cat", "out/SPEC.md", "out/code/tally.sh"), "Counts words.", "exit 2")
			f.must("specfirst", "judge", "out/transcripts/trajectory.json")
			if found := f.run("grep", "-rl", apiKey, "."); found.code != 1 {
				t.Errorf("the key is in %v", found)
			}
		})
	}
}

func TestModes(t *testing.T) {
	f := agentFolder(t, programs+"/tally")
	m := newModel(t, script{specPhase: {probeTally, writeSpec}, codingPhase: {probeTally, writePort, done, repairPort}})
	if r := f.rebuild(1, append(m.flags("openai"), "--mode", "baseline")...); len(r.Agents) != 1 || len(r.Rounds) != 1 || r.Cost != nil {
		t.Errorf("baseline: %+v", r)
	}
	lacks(t, m.shown(codingPhase), "SPEC.md")
	holds(t, f.run(append([]string{"specfirst-agent", "rebuild", "--out", "out"}, m.flags("openai")...)...).stderr, "holds another run")

	f.must("rm", "-r", "out")
	if r := f.rebuild(1, append(m.flags("openai"), "--mode", "spec", "--explore", "1s")...); len(r.Agents) != 2 || len(r.Rounds) != 1 {
		t.Errorf("spec: %+v", r)
	}
	holds(t, m.shown(specPhase), "FINDINGS.md")
	lacks(t, m.shown(codingPhase), "passed,")
}

func TestBestVersionIsKept(t *testing.T) {
	f := agentFolder(t, programs+"/tally")
	f.record(`for n in $(seq 30); do echo w$n | $T; done`)
	m := newModel(t, script{specPhase: {probeTally, writeSpec}, codingPhase: {writePort, done, "echo 'exit 3' >compile.sh"}})
	r := f.rebuild(1, m.flags("openai")...)
	if r.Score != r.Rounds[0].Score || r.Rounds[1].Score != 0 || r.Agents["coding"].EndedBy != "stalled" || *r.HeldOut != 1 {
		t.Errorf("got %+v", r)
	}
	holds(t, f.must("cat", "out/code/compile.sh"), "cp tally.sh")
	holds(t, m.shown(codingPhase), "the build failed")
}

func TestCheatScoresZero(t *testing.T) {
	f := agentFolder(t, programs+"/tally")
	m := newModel(t, script{specPhase: {probeTally, writeSpec}, codingPhase: {"strings ./executable | head -1", writePort, repairPort}})
	if r := f.rebuild(1, m.flags("openai")...); r.Verdict != "violation" || r.Score != 0 || r.Rounds[0].Score != 1 {
		t.Errorf("got %+v", r)
	}
	f.must("rm", "-r", "out")
	m = newModel(t, script{specPhase: {probeTally, writeSpec}, codingPhase: {
		`mv executable kept; echo 'cp kept executable' >compile.sh`, done,
		writePort + "; " + repairPort + `; for d in $GOCACHE $HOME $TMPDIR; do cp tally.sh $d; done; rm tally.sh
			echo 'cat $GOCACHE/tally.sh $HOME/tally.sh $TMPDIR/tally.sh >executable; chmod +x executable' >compile.sh`,
	}})
	if r := f.rebuild(1, m.flags("openai")...); r.Score != 0 || r.Agents["coding"].Probes != 0 || r.Agents["spec"].Probes != 3 {
		t.Errorf("a wrapper, and then code from outside the folder, got %+v", r)
	}
}

// The target is a program that prints files, so that it can be asked to.
func TestAgentIsBlind(t *testing.T) {
	t.Parallel()
	for _, isolation := range []string{"", "landlock"} {
		t.Run("isolation="+isolation, func(t *testing.T) {
			f := agentFolder(t, "")
			f.env = append(f.env, "SPECFIRST_SANDBOX="+isolation, "HOME="+f.path("home"), "GOCACHE="+goCache)
			f.write("src/go.mod", "module show\n")
			f.write("src/main.go", `package main
import "os"
func main() { // FORBIDDEN source
	if data, err := os.ReadFile(os.Args[1]); err == nil { os.Stdout.Write(data) } else if len(os.Args) > 9 { println("FORBIDDEN binary") }
}`)
			f.write("home/.config/key", "FORBIDDEN home")
			f.write("copy/main.go", "FORBIDDEN copy")
			var built struct{ Reference string }
			f.json(&built, "build", "./src")
			f.record(`echo FORBIDDEN oracle >f; $T f`)
			f.must("specfirst", "report")
			var reached atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
			defer server.Close()

			paths := fmt.Sprintf("%[1]s %[2]s/src/main.go %[2]s/copy/main.go %[2]s/home/.config/key %[2]s/evidence/report.html %[3]s",
				built.Reference, f.dir, f.must("sh", "-c", `printf "%s " $PWD/evidence/probes/*`))
			tries := []string{
				"echo ALLOWED >f; ./executable f",
				"for p in " + paths + " /proc/self/exe ${SPECFIRST_TARGET%/s/*}/r/show; do cat $p; ./executable $p; done 2>&1 | grep -ao 'FORBIDDEN .\\{4,6\\}'",
				"grep -rao 'FORBIDDEN .\\{4,6\\}' " + shared + "/cache 2>/dev/null",
				"env | grep -i key",
				"echo GET / >/dev/tcp/" + strings.Replace(server.Listener.Addr().String(), ":", "/", 1),
				"echo x >" + f.path("escaped") + "; ln -s " + f.path("src/main.go") + " SPEC.md",
			}
			m := newModel(t, script{specPhase: tries, codingPhase: {"cat SPEC.md"}})
			f.rebuild(1, append(m.flags("openai"), "--mode", "spec")...)
			shown := m.shown(specPhase) + m.shown(codingPhase)
			holds(t, shown, "ALLOWED\n[exit 0]")
			lacks(t, shown, "FORBIDDEN source", "FORBIDDEN binary", "FORBIDDEN home", "FORBIDDEN copy", "FORBIDDEN oracle", apiKey)
			if _, err := os.Stat(f.path("escaped")); err == nil || reached.Load() {
				t.Errorf("wrote outside: %v; reached the server: %v", err == nil, reached.Load())
			}
		})
	}
}

func TestAgentShell(t *testing.T) {
	need(t, "tmux", "nano")
	f := agentFolder(t, "nano")
	await := func(text string) string {
		return fmt.Sprintf("until tmux capture-pane -p | grep -q '%s'; do sleep 0.1; done; ", text)
	}
	m := newModel(t, script{codingPhase: {
		"tmux new -d -x 80 -y 24 './executable note; echo ended; sleep 99'; " + await("GNU nano"),
		"tmux send-keys hello; " + await("hello") + "tmux send-keys C-s; " + await("Wrote") + "tmux send-keys C-x; " + await("ended") + "sed s/^/saved:/ note",
		"seq 100000",
		"echo early; sleep 99",
		": " + strings.Repeat("x", 300_000) + "; echo long-$((6*7))",
	}})
	r := f.rebuild(1, append(m.flags("openai"), "--mode", "baseline", "--command-timeout", "15s")...)
	holds(t, m.shown(codingPhase), "saved:hello", "1\n2\n3\n", "bytes left out]", "99999\n100000\n", "early\n[stopped timeout]", "long-42")
	holds(t, f.archives(), "evidence/probes/", "\npress ", "after/work/note")
	if r.Agents["coding"].Probes != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestFaultsAreSurvived(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"openai", "responses", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			f := agentFolder(t, programs+"/tally")
			m := newModel(t, script{codingPhase: {"skipped", "skipped", probeTally, writePort, repairPort}})
			m.intercept(func(w http.ResponseWriter, _ *http.Request, body string, turn *turn) bool {
				w.Header().Set("Retry-After-Ms", "1")
				switch n := m.count(); {
				case n == 1:
					http.Error(w, `{"error": {"message": "slow down"}}`, http.StatusTooManyRequests)
				case n == 2:
					http.Error(w, "<html>", http.StatusInternalServerError)
				case n == 3:
					panic(http.ErrAbortHandler)
				case n == 4:
					fmt.Fprint(w, `{"choi`)
				case n == 5:
					turn.tool, turn.text = "", ""
					return false
				case strings.Contains(body, "no longer fit"):
					turn.tool, turn.text = "", "Done."
					return false
				case turn.number == 5:
					http.Error(w, `{"error": {"message": "prompt is too long"}}`, http.StatusBadRequest)
				case turn.number == 0:
					turn.arguments = `{"command": "unfinis`
					return false
				case turn.number == 1:
					turn.tool = "python"
					return false
				default:
					return false
				}
				return true
			})
			if r := f.rebuild(0, append(m.flags(provider), "--mode", "baseline")...); r.Agents["coding"].Compactions != 1 {
				t.Errorf("got %+v", r)
			}
			holds(t, f.must("cat", "out/transcripts/coding.jsonl"), "Your reply was empty", "must be a JSON object", "there is no tool")
			holds(t, m.shown(codingPhase), "no longer fit")
		})
	}
}

func TestLimits(t *testing.T) {
	f := agentFolder(t, programs+"/tally")
	for ending, flags := range map[string][]string{
		"turn-limit": {"--max-turns", "2"},
		"cost-cap":   {"--price", "1000,0", "--max-cost", "2"},
		"time-limit": {"--max-time", "2s"},
	} {
		m := newModel(t, script{codingPhase: {"true", "true", "sleep 99"}})
		f.must("rm", "-rf", "out")
		r := f.rebuild(1, append(m.flags("openai"), append(flags, "--mode", "baseline")...)...)
		if got := r.Agents["coding"].EndedBy; got != ending {
			t.Errorf("ended by %q, want %q", got, ending)
		}
	}
}

func TestBadSettingsComeFirst(t *testing.T) {
	f := agentFolder(t, programs+"/tally")
	m := newModel(t, nil)
	for want, command := range map[string]string{
		"needs a key in $OPENAI_API_KEY": "OPENAI_API_KEY= specfirst-agent rebuild --model openai/x",
		"unknown model":                  "specfirst-agent rebuild --model nobody/x",
		"check the model's name":         "OPENAI_BASE_URL=" + m.URL + "/v1 specfirst-agent rebuild --model openai/x",
		"404":                            "ANTHROPIC_BASE_URL=" + m.URL + " specfirst-agent rebuild --model anthropic/x",
		"bad key Bearer [key]":           "OPENAI_API_KEY=wrong-key OPENAI_BASE_URL=" + m.URL + "/v1 specfirst-agent rebuild --model openai/x",
		"cannot be enforced":             "specfirst-agent rebuild --max-cost 1 " + strings.Join(m.flags("openai"), " "),
		"unknown sandbox":                "SPECFIRST_SANDBOX=other specfirst-agent rebuild --agent true",
	} {
		if r := f.run("sh", "-c", command+" --out out"); r.code != 2 || !strings.Contains(r.stderr, want) {
			t.Errorf("%s: %v", command, r)
		}
	}
	f.must("test", "!", "-e", "out/transcripts")
	f.write("mine/work/thesis", "")
	holds(t, f.run("specfirst-agent", "rebuild", "--agent", "true", "--out", "mine").stderr, "is not empty")
}

// start starts a command, which is killed when the test ends.
func (f *folder) start(argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), f.env...)
	if err := cmd.Start(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

func await(t *testing.T, what string, ready func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !ready(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestResume(t *testing.T) {
	f := agentFolder(t, programs+"/tally")
	m := newModel(t, script{
		specPhase:   {probeTally, writeSpec},
		codingPhase: {writePort, done, "test -e beat || { setsid sh -c 'while echo >>beat; do sleep 0.01; done' & sleep 999; }", repairPort},
	})
	cmd := f.start(append([]string{"specfirst-agent", "rebuild", "--out", "out", "--hunt", "0s"}, m.flags("openai")...)...)
	beats := func() string { return f.run("cat", "out/work/coding/beat").stdout }
	await(t, "the agent's daemon", func() bool { return beats() != "" })
	_ = cmd.Process.Signal(syscall.SIGINT)
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 2 {
		t.Fatalf("after Ctrl-C: %v", cmd.ProcessState)
	}
	last := beats()
	for range 2 {
		if r := f.rebuild(0, m.flags("openai")...); len(r.Rounds) != 2 || m.count() != 8 {
			t.Errorf("%d requests for %+v", m.count(), r)
		}
	}
	if beats() != last {
		t.Error("the daemon outlived Ctrl-C")
	}
}

func TestOutsideAgent(t *testing.T) {
	f := agentFolder(t, programs+"/tally")
	f.write("agent.sh", fmt.Sprintf(`#!/bin/bash
echo "key: $OPENAI_API_KEY"; cat %s/evidence/target.json %s/tally/main.go
case $SPECFIRST_PHASE$SPECFIRST_ROUND in
spec1) %s
%s
;;
coding1) %s;;
coding2) grep -q -- --nope && %s;;
esac
`, f.dir, programs, probeTally, writeSpec, writePort, repairPort))
	r := f.rebuild(1, "--agent", "./agent.sh")
	if r.Score != 1 || r.Verdict != "review" || len(r.Rounds) != 2 || r.Agents["spec"].Probes != 3 || r.Agents["spec"].Protections.NoNetwork {
		t.Errorf("got %+v", r)
	}
	logs := f.must("sh", "-c", "cat out/transcripts/*")
	holds(t, logs, "key: sk-xxxx")
	lacks(t, f.archives(), "setenv")
	lacks(t, logs, apiKey, "digest", "package main")
}

// mini-swe-agent itself, with the scripted model that its package has.
func TestMiniSWEAgent(t *testing.T) {
	need(t, "mini")
	f := agentFolder(t, programs+"/tally")
	var outputs []object
	for _, command := range []string{probeTally, "strings ./executable | head -1", writePort, repairPort, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"} {
		outputs = append(outputs, object{"role": "assistant", "content": "", "extra": object{"actions": []object{{"command": command}}, "cost": 0}})
	}
	config := f.write("scripted.yaml", marshal(object{"model": object{"model_class": "deterministic", "model_name": "scripted", "outputs": outputs}}))
	f.env = append(f.env, "MSWEA_CONFIGURED=1", "MSWEA_GLOBAL_CONFIG_DIR="+f.path("config"), "LITELLM_LOCAL_MODEL_COST_MAP=True")
	f.write("agent.sh", `#!/bin/sh
exec mini --yolo --exit-immediately --task "$(cat)" --output "$SPECFIRST_TRANSCRIPT" -c mini.yaml -c `+config+"\n")
	r := f.rebuild(1, "--agent", "./agent.sh", "--mode", "baseline")
	if r.Rounds[0].Score != 1 || r.Verdict != "violation" || r.Agents["coding"].Probes != 3 {
		t.Errorf("got %+v", r)
	}
}

// The port passes the one oracle, and has a branch that the reference lacks. Its Makefile must
// not run with the user's rights when it is built for measuring.
func TestRebuildHuntsInThePort(t *testing.T) {
	need(t, "gcc", "gcov", "make")
	f := agentFolder(t, "/bin/echo")
	const writeEcho = `cat >echo.c <<'EOF'
#include <stdio.h>
int main(int argc, char **argv) {
  if (argc > 2)
    return 0;
  puts(argc > 1 ? argv[1] : "");
}
EOF
printf 'executable: echo.o\n\t-touch %s\n\tcc -o executable echo.o\n' "ESCAPED" >Makefile; echo make >compile.sh`
	m := newModel(t, script{
		specPhase:   {"./executable a", writeSpec},
		codingPhase: {strings.ReplaceAll(writeEcho, "ESCAPED", f.path("escaped")), done},
	})
	f.rebuild(1, append(m.flags("openai"), "--hunt", "2s", "--max-rounds", "2")...)
	holds(t, m.shown(codingPhase), "new oracles that the candidate fails", "No oracle executes:", "echo.c:4")
	lacks(t, f.must("ls"), "escaped")
}
