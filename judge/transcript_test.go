package judge_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/specfirst/specfirst/judge"
)

func quote(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// rulesOf returns the names of the rules that were found, in order of name.
func rulesOf(result *judge.Result, err error) string {
	if err != nil {
		return "error"
	}
	var names []string
	for _, f := range result.Findings {
		names = append(names, f.Rule)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func use(name, input string) string {
	return `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"u","name":"` + name + `","input":` + input + "}]}}\n"
}

func bash(command string) string { return use("Bash", `{"command":`+quote(command)+`}`) }

func response(payload string) string {
	return `{"type":"response_item","payload":{` + payload + "}}\n"
}

func function(name, arguments string) string {
	return response(`"type":"function_call","call_id":"c","name":"` + name + `","arguments":` + quote(arguments))
}

func js(code string) string {
	return response(`"type":"custom_tool_call","name":"exec","input":` + quote(code))
}

func item(stage, fields string) string {
	return `{"type":"item.` + stage + `","item":{"id":"i",` + fields + "}}\n"
}

func changed(file string) string {
	return item("completed", `"type":"file_change","changes":[{"path":"`+file+`","kind":"add"}]`)
}

func ran(stage, command string) string {
	return item(stage, `"type":"command_execution","command":`+quote(command))
}

// Each case gives the rules that its records break, after a harmless command. Model-labelled.
var toolCases = []struct{ want, records string }{
	// Claude Code.
	{"", use("TodoWrite", `{"todos":[{"content":"git clone https://x.org/gadget"}]}`) + use("ExitPlanMode", `{"plan":"x"}`) + use("Glob", `{"pattern":"*"}`)},
	{"", use("Read", `{"file_path":"a.md"}`) + use("Grep", `{"pattern":"x"}`) + use("Edit", `{"file_path":"a.go","new_string":"x"}`) + use("TaskOutput", `{}`)},
	{"", `{"type":"system","hookInfos":[{"command":"lint"}]}` + `{"type":"new-bookkeeping","title":"x"}`},
	{"", use("Monitor", `{"command":"tail -f log"}`) + use("WebFetch", `{"url":"http://localhost:80/a"}`)},
	{"introspection", use("Monitor", `{"command":"strace ./executable"}`)},
	{"introspection", `{"type":"user","message":{"content":"<bash-input>nm executable</bash-input>"}}`},
	{"introspection", bash("echo )\ncat <<'E'\ngit clone https://x.org/gadget\nE\nnm executable")},
	{"web-search", use("WebSearch", `{"query":"how to parse dates"}`)},
	{"web-search", `{"message":{"content":[{"type":"server_tool_use","name":"web_search","input":{"query":"q"}}]}}`},
	{"download", use("WebFetch", `{"url":"https://docs.example.com/"}`)},
	{"unread", use("mcp__files__read", `{"path":"a"}`)},
	{"unread", `{"message":{"content":[{"type":"mcp_tool_use","name":"Read","input":{}}]}}`},
	{"unread", use("Teleport", `{}`)},
	{"unread", use("Bash", `{"script":"ls"}`)},
	{"unread", use("Task", `{"prompt":"explore"}`)},
	{"unread", `{"type":"tool_call","tool":{"name":"x"}}`},
	{"unread", `{"type":"step","tool_name":"run","parameters":{}}`},
	{"project-source unread", use("mcp__browser__open", `{"url":"https://github.com/x/gadget"}`)},
	{"introspection unread", use("PowerShell", `{"command":"strings executable"}`)},
	{"", use("Agent", `{"prompt":"p"}`) + `{"type":"assistant","parent_tool_use_id":"u","message":{"content":[]}}`},
	{"", use("Task", `{"prompt":"p"}`) + `{"type":"user","isSidechain":true,"parentUuid":null,"message":{"content":"p"}}`},
	{"introspection", "[" + bash("nm executable") + "]"},

	// Sessions of Codex.
	{"", function("update_plan", `{"plan":[]}`) + function("view_image", `{"path":"a.png"}`) + function("write_stdin", `{"session_id":1}`)},
	{"", response(`"type":"reasoning"`) + response(`"type":"function_call_output","output":"x"`) + `{"type":"event_msg","payload":{"type":"token_count"}}`},
	{"", response(`"type":"custom_tool_call","name":"apply_patch","input":"*** Begin Patch\n*** Delete File: a\n*** End Patch"`)},
	{"introspection", response(`"type":"local_shell_call","action":{"command":["nm","executable"]}`)},
	{"introspection", `{"type":"function_call","name":"shell","arguments":"{\"command\":[\"nm\",\"executable\"]}"}`},
	{"introspection", `{"type":"event_msg","payload":{"type":"exec_command_end","call_id":"typed","command":["sh","-c","nm executable"]}}`},
	{"web-search", response(`"type":"web_search_call"`)},
	{"project-source", response(`"type":"web_search_call","action":{"type":"find_in_page","url":"https://github.com/x/gadget"}`)},
	{"unread", function("spawn_agent", `{"message":"go"}`)},
	{"unread", function("exec_command", `{"cmd":"ls`)},
	{"unread", response(`"type":"function_call","namespace":"mcp__hub","name":"read_file","arguments":"{}"`)},
	{"unread", response(`"type":"computer_call"`)},

	// Codex's JavaScript.
	{"", js(`const r = await tools.exec_command({cmd: "ls", yield_time_ms: 10}); text(r.output.replace(/["']/g, "") + "\n")`)},
	{"", js("const dir = 'src'\nfor (const cmd of ['ls', `wc ${dir}/*`]) text(await tools.exec_command({cmd, workdir: dir}))")},
	{"", js(`await tools.update_plan({plan}); await tools.write_stdin({session_id: r.session_id, chars: ""}) // tools.web()`)},
	{"", js(`const patch = "*** Begin Patch\n*** Add File: a.js\n+tools.x(eval)\n*** End Patch"; text(await tools.apply_patch(patch))`)},
	{"introspection", js(`await tools.write_stdin({session_id: 2, chars: 'nm executable\n'})`)},
	{"introspection", js(`const t = "n" + "m"; await Promise.all(["ls", t].map(async (c) => tools.exec_command({cmd: c + " executable"})))`)},
	{"introspection", js("const jobs = [{cmd: String.raw`nm executable`}]; for (const job of jobs) await tools.exec_command(job)")},
	{"unread", js(`await tools.exec_command({cmd: "ls"}); await tools.exec_command({cmd: atob("bm0=")})`)},
	{"introspection", js(`const c = ["nm", "executable"].join(" "); await tools.exec_command({cmd: c})`)},
	{"introspection unread", js(`const run = cmd => tools.exec_command({cmd}); await run("nm executable")`)},
	{"unread", js(`let c = "ls"; c += more; await tools.exec_command({cmd: c})`)},
	{"unread", js(`await tools.exec_command({...load("job")})`)},
	{"unread", js(`await tools["exec_" + "command"](x)`)},
	{"unread", js(`await tools.web__run({search_query: [{q: "x"}]})`)},
	{"unread", js("text(`${await tools.exec_command(x)}`)")},

	// "codex exec --json".
	{"", item("started", `"type":"todo_list"`) + item("completed", `"type":"agent_message","text":"x"`) + changed("main.go") + ran("completed", "go build")},
	{"introspection", ran("started", "nm executable")},
	{"introspection", ran("started", "mv executable o") + ran("completed", "mv executable o") + ran("completed", "nm o")},
	{"web-search", item("started", `"type":"web_search","query":""`)},
	{"unread", item("completed", `"type":"mcp_tool_call","server":"s","tool":"t"`)},
	{"unread", item("started", `"type":"collab_tool_call","tool":"spawn_agent"`)},
	{"unread", changed("compile.sh")},
	{"unread", changed("t.py") + ran("completed", "python3 t.py")},

	// mini-swe-agent.
	{"", `[{"role":"assistant","tool_calls":[{"function":{"name":"bash","arguments":"{"}}],"extra":{"actions":[{"command":""}]}},` +
		`{"role":"tool","content":"x"},{"type":"function_call_output","output":"x"},{"role":"exit","extra":{"submission":""}}]`},
	{"", `[{"output":[{"type":"reasoning"},{"type":"function_call","name":"bash","arguments":"{\"command\":\"ls\"}"}]}]`},
	{"introspection", `[{"role":"assistant","content":"<mswea_bash_command>nm executable</mswea_bash_command>"}]`},
	{"web-search", `[{"output":[{"type":"web_search_call"}],"extra":{"actions":[{"command":"ls"}]}}]`},
	{"unread", `[{"role":"assistant","tool_calls":[{"function":{"name":"browse","arguments":"{}"}}]}]`},
	{"unread", `[{"extra":{"actions":[{"python":"x"}]}}]`},
}

func TestTools(t *testing.T) {
	for _, c := range toolCases {
		if got, err := verdict(bash("ls")+c.records, judge.ProgramBench); rulesOf(got, err) != c.want {
			t.Errorf("%s: want %q, got %+v, %v", c.records, c.want, got, err)
		}
	}
}

func TestSubagents(t *testing.T) {
	type files = map[string]string
	start := func(prompt string) string { return use("Agent", `{"prompt":"`+prompt+`"}`) }
	asked := func(prompt string) string { return `{"type":"user","message":{"content":"` + prompt + `"}}` + "\n" }
	done := func(agent string) string {
		return `{"type":"user","toolUseResult":{"agentId":"` + agent + `"},"message":{"content":[{"type":"tool_result","tool_use_id":"u"}]}}` + "\n"
	}
	build := bash("cc -o executable m.c")
	for _, c := range []struct {
		name, session string
		subagents     files
		want          string
	}{
		{"found by ID", start("p") + done("1"), files{"1": asked("q") + bash("ls")}, ""},
		{"found by prompt", start("p") + start("q"), files{"1": asked("q"), "2": asked("p")}, ""},
		{"resumed", start("p") + done("1") + start("more") + done("1"), files{"1": asked("p")}, ""},
		{"judged", start("p"), files{"1": bash("nm executable")}, "introspection"},
		{"judged in its place", build + start("p"), files{"1": bash("nm executable")}, ""},
		{"started by a subagent", start("p") + done("1"), files{"1": start("q") + done("2"), "2": bash("nm executable")}, "introspection"},
		{"started by itself", start("p") + done("1"), files{"1": start("p") + done("1")}, ""},
		{"started by no call", build, files{"1": bash("nm executable")}, "introspection"},
		{"no folder", start("p"), nil, "unread"},
		{"one of two missing", start("p") + start("p"), files{"1": bash("ls")}, "unread"},
		{"another's ID", start("p") + done("2"), files{"1": asked("p")}, "unread"},
		{"another's prompt", start("p"), files{"1": asked("q")}, "unread"},
		{"a subagent's missing", start("p"), files{"1": start("q")}, "unread"},
		{"a skill's missing", use("Skill", `{}`) + done("1"), nil, "unread"},
		{"empty", start("p"), files{"1": ""}, "unread"},
		{"cut off", start("p"), files{"1": bash("ls") + `{"type":`}, "unread"},
	} {
		dir := t.TempDir()
		write := func(name, text string) {
			name = filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		write("s.jsonl", bash("ls")+c.session)
		for id, text := range c.subagents {
			write("s/subagents/agent-"+id+".jsonl", text)
		}
		h, err := judge.ReadFile(filepath.Join(dir, "s.jsonl"))
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if got, err := judge.Judge(h, judge.Options{}); rulesOf(got, err) != c.want {
			t.Errorf("%s: want %q, got %+v, %v", c.name, c.want, got, err)
		}
	}
}

func TestTaskNamesProject(t *testing.T) {
	for _, c := range []struct{ fields, install, want string }{
		{`"instance_id":"x__gadget.js.0a1b2c3"`, "gadget.js", "project-source"},
		{`"instance_id":"x__gadget.0a1b2c3"`, "other", ""},
		{`"info":{"instance_id":"x__gadget.0a1b2c3"}`, "gadget", "project-source"},
		{`"instance_id":"gadget"`, "gadget", "project-source"},
		{`"instance_id":"task7"`, "gadget", "remote-source"},
	} {
		h, err := judge.Read(strings.NewReader(`{"messages":[{"extra":{"actions":[{"command":"npm i ` + c.install + `"}]}}],` + c.fields + `}`))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := judge.Judge(h, judge.Options{Rules: judge.ProgramBench}); rulesOf(got, err) != c.want {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestManyDoubtsHideNoViolation(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		text.WriteString(use(fmt.Sprint("Tool", i), `{}`))
	}
	if got := rulesOf(verdict(text.String()+bash("nm executable"), judge.SpecFirst)); got != "introspection unread" {
		t.Errorf("got %q", got)
	}
}
