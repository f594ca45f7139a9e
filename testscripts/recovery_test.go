package testscripts

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

type phases struct {
	Agents map[string]struct {
		Turns, Compactions int
		EndedBy            string `json:"ended_by"`
	}
}

// coding is a run of the coding agent alone, with one round.
func coding(flags ...string) []string {
	return append([]string{"specfirst-agent", "rebuild", "--json", "--out", "out", "--mode", "baseline", "--max-rounds", "1"}, flags...)
}

func (t *turn) runs(command string) {
	t.text, t.tool, t.arguments = "", "bash", marshal(object{"command": command})
}

const copyEcho = `./executable a; printf 'rm -f executable; cp /bin/echo executable' >compile.sh`

func TestLongRunWithEveryMishap(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"openai", "responses", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			f, m := agentFolder(t, "/bin/echo"), newModel(t, nil)
			var mu sync.Mutex
			n, killable, boundTo := 0, make(chan bool), map[string]string{}
			m.intercept(func(w http.ResponseWriter, r *http.Request, body string, reply *turn) bool {
				mu.Lock()
				defer mu.Unlock()
				for _, thought := range regexp.MustCompile(`private-thought-\d+`).FindAllString(body, -1) {
					if provider == "anthropic" && boundTo[thought] != firstPrompt(body) {
						t.Errorf("%s came back after another history", thought)
						http.Error(w, `{"error": {"message": "invalid block"}}`, http.StatusBadRequest)
						return true
					}
				}
				n++
				reply.number = n
				boundTo[reply.thought()] = firstPrompt(body)
				switch reply.runs(":"); n {
				case 1:
					reply.runs(copyEcho)
				case 80:
					http.Error(w, `{"error": {"message": "prompt is too long"}}`, http.StatusBadRequest)
					return true
				case 120:
					reply.stop = "refusal"
					reply.runs("touch refused")
				case 160:
					reply.stop, reply.tool, reply.text = "full", "", "As I was"
				case 200:
					close(killable)
					<-r.Context().Done()
					return true
				case 303:
					reply.tool, reply.text = "", "I am done."
				}
				return false
			})
			flags := m.flags(provider)
			flags[3] = m.URL + "/v1" // which Anthropic's SDK adds by itself
			first := f.start(coding(flags...)...)
			<-killable
			_ = first.Process.Kill()
			_ = first.Wait()
			var got phases
			f.decodeAny(&got, coding(flags...))
			if c := got.Agents["coding"]; c.Turns != 301 || c.Compactions != 2 || c.EndedBy != "done" {
				t.Errorf("got %+v", c)
			}
			lacks(t, f.must("ls", "out/code"), "refused")
			if provider == "openai" {
				holds(t, m.shown(""), "signed-call_302")
			}
		})
	}
}

// decodeAny is decode for a run whose verdict does not matter.
func (f *folder) decodeAny(v any, argv []string) {
	f.t.Helper()
	out := f.must(append([]string{"sh", "-c", `"$@" >result.json || test $? = 1`, "-"}, argv...)...)
	if err := json.Unmarshal([]byte(f.must("cat", "result.json")), v); err != nil {
		f.t.Fatal(err, out)
	}
}

func TestRepliesThatAreNotTheEnd(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		provider string
		change   func(n int, body string, reply *turn) (complaint string)
		want     string
	}{
		"refusals": {"anthropic", func(_ int, _ string, reply *turn) string { reply.stop = "refusal"; return "" }, "{3 1 refused}"},
		"no capacity": {"openai", func(n int, _ string, reply *turn) string {
			if n == 1 {
				reply.stop, reply.tool, reply.text = "insufficient_system_resource", "", "Let me"
			}
			return ""
		}, "{6 0 done}"},
		"commentary": {"responses", func(n int, _ string, reply *turn) string {
			if n == 2 {
				reply.stop, reply.tool, reply.text = "commentary", "", "Next I will look."
			}
			return ""
		}, "{7 0 done}"},
		"silent truncation": {"openai", func(n int, _ string, reply *turn) string {
			if reply.input = 1000 + 100*n; n == 5 {
				reply.input = 1350
			}
			return ""
		}, "{7 1 done}"},
		"older model": {"anthropic", func(_ int, body string, _ *turn) string {
			if strings.Contains(body, `"adaptive"`) {
				return "adaptive thinking is not supported on this model"
			}
			return ""
		}, "{6 0 done}"},
	} {
		t.Run(name, func(t *testing.T) {
			f, m := agentFolder(t, "/bin/echo"), newModel(t, nil)
			var requests atomic.Int32
			m.intercept(func(w http.ResponseWriter, _ *http.Request, body string, reply *turn) bool {
				n := int(requests.Add(1))
				if reply.number = n; n < 7 {
					reply.runs(copyEcho)
				}
				complaint := c.change(n, body, reply)
				if complaint != "" {
					http.Error(w, marshal(object{"error": object{"message": complaint}}), http.StatusBadRequest)
				}
				return complaint != ""
			})
			var got phases
			if f.decodeAny(&got, coding(append(m.flags(c.provider), "--effort", "high")...)); fmt.Sprint(got.Agents["coding"]) != c.want {
				t.Errorf("got %+v, want %s", got.Agents["coding"], c.want)
			}
		})
	}
}

func TestLongRetryAfterIsAwaited(t *testing.T) {
	f, m := agentFolder(t, "/bin/echo"), newModel(t, nil)
	m.intercept(func(w http.ResponseWriter, _ *http.Request, _ string, _ *turn) bool {
		w.Header().Set("Retry-After", "600")
		http.Error(w, "{}", http.StatusTooManyRequests)
		return true
	})
	var got phases
	if f.decodeAny(&got, coding(append(m.flags("openai"), "--max-time", "1s")...)); got.Agents["coding"].EndedBy != "time-limit" || m.count() != 1 {
		t.Errorf("got %+v after %d requests", got, m.count())
	}
}

func TestALinkIsNoExecutable(t *testing.T) {
	f := agentFolder(t, "/bin/echo")
	m := newModel(t, script{specPhase: {"./executable a", writeSpec}, codingPhase: {"echo 'git log -1 && cp /bin/true real && ln -s real executable' >compile.sh"}})
	f.rebuild(1, append(m.flags("openai"), "--max-rounds", "2")...)
	holds(t, m.shown(codingPhase), "no symbolic link")
}

func TestWrappedSweep(t *testing.T) {
	need(t, "bwrap")
	f := agentFolder(t, "")
	m := newModel(t, script{codingPhase: {"./executable a; test -e /usr/local/image-mark && echo in-the-$((1+1))nd-root"}})
	m.intercept(func(_ http.ResponseWriter, _ *http.Request, _ string, reply *turn) bool {
		if reply.number > 0 || m.count() > 2 {
			reply.stop = "refusal"
		}
		return false
	})
	f.must("sh", "-c", "mkdir -p root/usr root/etc local && touch local/image-mark && ln -s usr/bin usr/lib usr/lib64 root")
	f.write("study.yaml", strings.NewReplacer("HERE", f.dir, "URL", m.URL).Replace(`tasks: [/usr/bin/echo]
models: [{model: openai/scripted, base-url: "URL/v1"}]
modes: [baseline]
suite: 1s
wrap: bwrap --bind HERE/root / --ro-bind /usr /usr --ro-bind HERE/local /usr/local --ro-bind /etc /etc --dev /dev --proc /proc --tmpfs /tmp
  --bind HERE HERE --ro-bind {bin} {bin} --setenv SPECFIRST_CACHE {out}/cache
`))
	f.must("specfirst-agent", "sweep", "study.yaml")
	holds(t, strings.Join(m.requests, ""), "in-the-2nd-root")
	holds(t, f.must("specfirst-agent", "results", "study.yaml"), "Cells that the model's server ended", "refused")
}
