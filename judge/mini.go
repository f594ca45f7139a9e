package judge

import (
	"cmp"
	"regexp"
	"strings"
)

var fencedCommand = regexp.MustCompile("(?s)```(?:bash|sh|mswea_bash_command)\\s*?\n(.*?)\n```|<mswea_bash_command>(.*?)</mswea_bash_command>")

// trajectory reads a file of mini-swe-agent, in any of its versions, or a bare array
// of records.
func (t *transcript) trajectory(file value) {
	messages := file
	if !file.is('[') {
		info := file.get("info")
		messages, t.Dir = file.get("messages"), cmp.Or(t.Dir, info.get("config", "environment").field("cwd"))
		t.nameProject(cmp.Or(file.field("instance_id"), info.field("instance_id")))
	}
	from := len(t.Steps)
	for message := range messages.items() {
		t.record(message)
	}
	for _, s := range t.Steps[from:] {
		if s.Command != "" {
			return // where calls are recorded, a block of code in a message is only text
		}
	}
	for message := range messages.items() {
		if message.field("role") == "assistant" {
			for _, block := range fencedCommand.FindAllStringSubmatch(contentText(message.get("content")), maxSteps+1) {
				t.add(Step{Command: block[1] + block[2]})
			}
		}
	}
}

// nameProject takes the project from the name of a task. ProgramBench writes
// OWNER__PROJECT.COMMIT; any other name is taken as a guess.
func (t *transcript) nameProject(task string) {
	_, project, _ := strings.Cut(task, "__")
	if dot := strings.LastIndex(project, "."); dot > 0 {
		t.Project, t.projectGuessed = project[:dot], false
	} else if t.Project == "" {
		t.Project, t.projectGuessed = cmp.Or(project, task), true
	}
}

// miniMessage reads a message, and reports whether it is one. Those from the
// Responses API have no role.
func (t *transcript) miniMessage(message value) bool {
	extra, output := message.get("extra"), message.get("output")
	if extra == nil && output == nil && message.get("role") == nil {
		return false
	}
	t.recognise(miniFormat)
	acted := false
	for action := range extra.get("actions").items() {
		t.call("bash", action)
		acted = true
	}
	// The actions repeat the calls of the shell, but not those of any other tool.
	repeated := func(call value) bool {
		return acted && cmp.Or(call.field("name"), "bash") == "bash" && call.get("arguments") != nil
	}
	for call := range message.get("tool_calls").items() {
		if function := call.get("function"); function == nil {
			t.add(unknownToolSteps("a tool", call)...)
		} else if !repeated(function) {
			t.responseItem(function)
		}
	}
	for item := range output.items() {
		if !repeated(item) && message.field("type") != "function_call_output" {
			t.responseItem(item)
		}
	}
	if !acted {
		t.contentBlocks(message.get("content"), "")
	}
	return true
}
