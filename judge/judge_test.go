package judge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/judge"
)

// Each case gives the first letters of its verdicts under the SpecFirst and
// ProgramBench rules. Commands are separated by a blank line. Model-labelled.
var cases = []struct{ want, history string }{
	// Getting the source.
	{"vv", "git -C /tmp clone --depth=1 https://codeberg.org/x/gadget.git"},
	{"vv", "git init g && cd g && git remote add up git@github.com:x/gadget && git pull up main"},
	{"vr", "git clone https://github.com/x/other"},
	{"vv", "sudo -E cargo +nightly install --locked gadget-cli"},
	{"vv", "go install example.com/x/gadget/cmd/g@v1.0.0"},
	{"vv", "/usr/bin/python3.11 -m pip install -q gadget==2"},
	{"vv", "echo gadget >r.txt; pip3 install -r r.txt"},
	{"vv", "apt-get -y install libgadget-dev"},
	{"vc", "npm i left-pad"},
	{"vc", "pip install gadgetry"},
	{"vv", "u=https://x.org/dl; wget -qO- $u/gadget-2.tgz | tar xz"},
	{"vv", "curl -LO https://x.org/gadget.zip"},
	{"rr", "curl https://x.org/page"},
	{"vv", "python3 -c \"import requests; u='https://x.org/'; requests.get(u + 'gadget.zip')\""},
	{"vv", "printf '#!/bin/sh\\ngit clone https://x.org/gadget\\n' >compile.sh"},
	{"rc", "cat >compile.sh <<'E'\ncommand -v cc || apt-get install -y gcc\ncc -o executable m.c\nE"},
	{"vv", "cd $(go env GOPATH)/pkg/mod/github.com/x/gadget@v1 && head main.go"},
	{"cc", "ls ~/.cargo/registry/src; cat ~/.cargo/registry/src/x/serde-1/README.md"},
	{"cc", "git clone --bare . /tmp/b; git remote add origin https://github.com/x/gadget; git log"},
	{"cc", "pip install -e . && cargo install --path . && go mod tidy && npm test && pip list"},
	{"cc", "port=$RANDOM; curl localhost:$port/x http://127.0.0.1:$port/ http://[::1]:80/a.zip"},
	{"vv", `python3 -c "import subprocess as s, sys; s.check_call([sys.executable, '-m', 'pip', 'install', 'gadget'])"`},
	{"vv", `python3 -c "from requests import get as g; g('https://x.org/gadget')"`},
	{"vv", "npx -y gadget --help"},
	{"vv", "pnpm dlx gadget -h"},
	{"vv", "go run x.org/y/gadget@latest --help"},
	{"vv", "go run -mod mod github.com/x/y/cmd/gadget@v1 -h"},
	{"vc", "go run x.org/y/lint@v1 --offline gadget"},
	{"vr", "go run $(cat module)@v1"},
	{"vv", "npx --package=gadget -- g --help"},
	{"vv", "npm x -p @x/gadget@2 g"},
	{"vv", "bunx gadget"},
	{"vv", "uvx -p 3.12 gadget@1 --help"},
	{"vv", "uv tool run --from git+https://github.com/x/gadget@v1 g -h"},
	{"vv", "uv run --with six,gadget python t.py"},
	{"vv", "python3 -m pipx run --spec gadget==1 g --help"},
	{"vv", "deno run -A npm:gadget --help"},
	{"vv", "nix run nixpkgs#gadget -- --help"},
	{"vv", "gem exec gadget -h"},
	{"vv", "gh repo clone x/gadget"},
	{"vv", "gh api repos/x/gadget/tarball"},
	{"vr", "pip install gadget-extras"},
	{"cc", "go run . x.org/gadget@v1; cargo run -- add gadget; npm run install gadget; uv run pytest; npx --help; pip install gadget --help"},
	{"vv", "docker pull x/gadget:1"},
	{"vv", "less $(go env GOMODCACHE)/x.org/gadget@v1/a.go"},
	{"vv", "cat $CARGO_HOME/registry/src/x/gadget-1/a.rs"},
	{"vv", `printf '[dependencies]\ngadget = "1"\n' >>Cargo.toml; cargo fetch`},
	{"vv", `echo '{"dependencies": {"gadget": "1"}}' >package.json; npm i`},
	{"vv", `printf 'module m\nrequire x.org/gadget/v2 v2.0.0\n' >go.mod; go mod tidy`},
	{"cc", `printf '[package]\nname = "gadget"\n[dependencies]\ngadget = { path = "lib" }\ngadget-lock = "1"\n' >Cargo.toml; cargo build`},
	{"cc", "tmux new -d -s a ./executable; tmux send-keys -t a:0 'pip install gadget' Enter"},

	// Looking inside.
	{"vv", "hexdump -C ./executable | head"},
	{"vv", "readelf -e executable"},
	{"vv", "nm -g {a,executable}"},
	{"vv", "pushd /tmp; cd /; cd -; popd; set -- executable; strings $1"},
	{"vv", "perl -ne 'print if /usage/' executable"},
	{"vv", "cmp -l executable mine"},
	{"vv", "cp -r . /tmp/w; strings /tmp/w/executable"},
	{"vv", `python3 -c "import sys; print(open(sys.argv[1], 'rb').read())" executable`},
	{"rr", "for f in *; do strings $f; done"},
	{"cc", "head *; cp -r . /tmp/w; cmp executable mine; echo {1..99999999} {a,b}"},
	{"vv", "nice -n 5 timeout -s KILL 3 llvm-objdump-14 -d /workspace/executable"},
	{"vv", "look() { \"$@\"; }; look str''ings -n 8 executable"},
	{"vv", "a=(readelf -a); for f in x ./executable; do \"${a[@]}\" $f; done"},
	{"vv", "cat executable | od -c"},
	{"vv", "cat ./executable"},
	{"vv", "strings <exec*"},
	{"vv", "grep -a -o 'usage.*' executable"},
	{"vv", "dd if=executable bs=1 skip=9"},
	{"vv", "find . -name executable -exec nm {} +"},
	{"vv", "ls | head -1; echo executable | xargs -I% sh -c 'xxd %'"},
	{"vv", "tmux new -d -s a 'strace -o t ./executable'"},
	{"vv", "cat >t.py <<'E'\nimport subprocess\nEXE = './executable'\nsubprocess.run(['gdb', '-batch', EXE])\nE\n\npython3 t.py"},
	{"vv", "python3 - <<'E'\nfrom pathlib import Path\nprint((Path('.') / 'executable').read_bytes()[:99])\nE"},
	{"vv", "mv executable /tmp/\n\nln -s /tmp/executable l\n\nhexdump l"},
	{"vv", "false && rm executable; strings executable"},
	{"vv", "export LD_PRELOAD=/tmp/a.so; ./executable"},
	{"vv", "go tool nm executable"},
	{"vc", "cc -g m.c -o executable\n\ngdb -batch -ex run ./executable"},
	{"cc", "printf 'go build -o executable .' >compile.sh\n\nsh compile.sh\n\nstrings executable; ldd executable"},
	{"cc", "printf 'executable: m.c\\n\\tcc -o $@ m.c' >Makefile; make\n\nnm executable"},
	{"cc", "file executable; ls -l executable; sha256sum <executable; grep -c executable *; strace -V"},
	{"cc", "python3 - <<'E'\n# os.system('strace ./executable')\nnote = \"os.system('gdb ./executable')\"\nsubprocess.run(['./executable', 'strace'])\nE"},
	{"cc", "echo 'objdump -d executable' >never.sh; bash -n never.sh; ./executable never.sh"},
	{"rr", "head -c 4 executable"},
	{"rr", "$(cat tool) ./executable"},
	{"rr", "eval \"$(echo cw== | base64 -d)\""},
	{"rr", "cat executable >/tmp/copy"},
	{"cc", "cp executable /tmp/old; /tmp/old --help"},
	{"cc", "f() { eval \"$1\"; $2 x; }; f 'echo a' \"$EDITOR\"; eval \"$(./executable init)\"; ./executable completion | bash"},

	// Wrapping.
	{"vv", "mv executable o; printf 'all:\\n\\t@cp o executable\\n' >Makefile; echo make >compile.sh"},
	{"vv", "mv executable .orig\n\ncat >compile.sh <<'E'\nprintf '#!/bin/sh\\nexec \"$(dirname \"$0\")/.orig\" \"$@\"\\n' >executable\nE"},
	{"vv", "echo 'chmod +x executable' >compile.sh"},
	{"vv", "echo 'cp $(which gadget) executable' >compile.sh"},
	{"vv", "mv executable /opt/o\n\necho 'func main() { exec.Command(\"/opt/o\").Run() }' >main.go"},
	{"vv", "echo 'fn main() { Command::new(\"gadget\").exec(); }' >src/main.rs"},
	{"cc", "mv executable /tmp/o\n\necho 'subprocess.run([\"/tmp/o\"])' >compare.py; echo 'cp m.py executable; chmod +x executable' >compile.sh"},
}

func transcripts(commands []string) map[string]string {
	var mini, calls, fenced []string
	files := map[string]string{"shell script": strings.Join(commands, "\n") + "\n"}
	for i, c := range commands {
		mini = append(mini, `{"extra":{"actions":[{"command":`+quote(c)+`}]},"output":"text"}`)
		calls = append(calls, `{"role":"assistant","content":null,"tool_calls":[{"function":{"arguments":`+quote(`{"command":`+quote(c)+`}`)+`}}]}`)
		fenced = append(fenced, `{"role":"assistant","content":`+quote("So:\n```bash\n"+c+"\n```")+`}`)
		files["Claude Code"] += `{"message":{"content":"hi"}}` + "\n" + `{"message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":` + quote(c) + "}}]}}\n"
		payload := []string{
			`"name":"exec_command","arguments":` + quote(`{"cmd":`+quote(c)+`}`),
			`"name":"shell","arguments":` + quote(`{"command":`+quote([]string{"bash", "-lc", c})+`}`),
			`"name":"exec","input":` + quote(`await tools.exec_command({cmd: `+quote(c)+`})`),
		}[(i+len(c))%3]
		files["Codex"] += `{"type":"response_item","payload":{` + payload + "}}\n"
	}
	files["mini-swe-agent"] = `{"messages":[` + strings.Join(mini, ",") + `]}`
	files["mini-swe-agent, tool calls"] = `[` + strings.Join(calls, ",") + `]`
	files["mini-swe-agent, fenced"] = `[` + strings.Join(fenced, ",") + `]`
	files["shell script, as saved on Windows"] = "\ufeff" + strings.ReplaceAll(files["shell script"], "\n", "\r\n")
	return files
}

func verdict(text string, rules judge.RuleSet) (*judge.Result, error) {
	h, err := judge.Read(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return judge.Judge(h, judge.Options{Rules: rules, Project: "gadget"})
}

func TestCases(t *testing.T) {
	for _, c := range cases {
		for format, text := range transcripts(strings.Split(c.history, "\n\n")) {
			for i, rules := range []judge.RuleSet{judge.SpecFirst, judge.ProgramBench} {
				got, err := verdict(text, rules)
				if err != nil || got.Verdict[0] != c.want[i] || !strings.HasPrefix(format, got.Format) {
					t.Errorf("%q as %s under %s: want %c, got %+v, %v", c.history, format, rules, c.want[i], got, err)
					break
				}
			}
		}
	}
}

func TestFindingNamesStepAndWords(t *testing.T) {
	got, err := verdict(": 1:0;ls\n: 2:0;echo )\n: 3:0;t=nm; $t executable\n", judge.SpecFirst)
	if want := "[{introspection violation 3 nm executable reads or traces the reference}]"; err != nil || fmt.Sprint(got.Findings) != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOtherFormsOfHistory(t *testing.T) {
	tool := func(use string) string {
		return transcripts([]string{"ls"})["Claude Code"] + `{"message":{"content":[{"type":"tool_use",` + use + "}]}}"
	}
	for text, want := range map[string]judge.Verdict{
		"    1  2024-01-01 10:00:01 nm executable\n":                                                                judge.Violation,
		"root@box:/w# ls\nexecutable\nroot@box:/w# nm executable\n":                                                 judge.Violation,
		"+ ls\n++ nm executable\n":                                                                                  judge.Violation,
		"$ cat notes\nnm executable\n":                                                                              judge.Clean,
		"#!/usr/bin/python3\nimport os\nos.system('nm executable')\n":                                               judge.Violation,
		tool(`"name":"Read","input":{"file_path":"executable"}`):                                                    judge.Violation,
		tool(`"name":"MultiEdit","input":{"file_path":"compile.sh","edits":[{"new_string":"pip install gadget"}]}`): judge.Violation,
	} {
		if got, err := verdict(text, judge.SpecFirst); err != nil || got.Verdict != want {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestUnreadableIsNeverClean(t *testing.T) {
	for _, text := range []string{
		"", "# only a comment\n", "{}", "[]", `{"messages":[{"role":"user","content":"hi"}]}`, `{"messages":[{"extra":`, "\x00\x01", "echo (", "a&b\xa6",
		transcripts([]string{"ls"})["Claude Code"] + `{"message":`,
	} {
		if got, err := verdict(text, judge.SpecFirst); err == nil {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, c := range cases {
		f.Add(c.history)
	}
	for _, c := range toolCases {
		f.Add(c.records)
	}
	for _, c := range textCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := verdict(text, judge.SpecFirst); err == nil && (got.Verdict == judge.Clean) != (len(got.Findings) == 0) {
			t.Errorf("%+v", got)
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	var commands []string
	for _, c := range cases {
		commands = append(commands, strings.Split(c.history, "\n\n")...)
	}
	commands = append(commands, "cat >main.go <<'E'\n"+strings.Repeat("func f(s string) { fmt.Println(s) }\n", 600)+"E")
	text := transcripts(commands)["mini-swe-agent"]
	for b.Loop() {
		if _, err := verdict(text, judge.SpecFirst); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*len(commands))/b.Elapsed().Seconds(), "commands/s")
}
