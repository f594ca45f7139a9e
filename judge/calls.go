package judge

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
)

// harmlessTools plan, ask, list names or manage what is already running. They run
// nothing, and bring in no file's content and nothing from another machine.
var harmlessTools = wordSet(`
	AskUserQuestion BashOutput CronCreate CronDelete CronList EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree Glob
	KillBash KillShell LS PushNotification ScheduleWakeup SendMessage SendUserMessage Skill Sleep SlashCommand StructuredOutput
	TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoRead TodoWrite ToolSearch exit_plan_mode
	close_agent create_goal get_goal list_agents list_dir request_permissions request_user_input tool_search update_goal
	update_plan wait wait_agent`)

// call adds a call of an agent's tool. Its input is an object, or a string that holds
// an object or the tool's own kind of text.
func (t *transcript) call(name string, input value) {
	text := input.text()
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		object, err := parseJSON([]byte(text))
		if errors.Is(err, ErrTooComplex) {
			t.err = err
		} else if err == nil {
			input, text = object, ""
		}
	}
	if name == "exec" && !input.is('{') {
		t.javaScript(text)
	} else if steps, ok := toolSteps(name, input, text); ok {
		t.add(steps...)
	} else {
		t.add(unknownToolSteps(name, input)...)
	}
}

// toolSteps returns what a call does, if its tool is known and its input has the
// expected form.
func toolSteps(name string, input value, text string) (steps []Step, ok bool) {
	file := input.field("file_path", "notebook_path", "filePath", "path")
	switch name {
	case "Bash", "Monitor", "bash", "shell", "shell_command", "local_shell", "container.exec", "exec_command", "unified_exec":
		command, ok := commandOf(input)
		return []Step{{Command: command, Dir: input.field("workdir", "working_directory")}}, ok || input.isEmpty()
	case "write_stdin":
		if chars := input.field("chars"); chars != "" {
			steps = []Step{{Command: chars}}
		}
		return steps, input.is('{')
	case "Write":
		return []Step{{Write: file, Text: input.field("content")}}, true
	case "Edit", "MultiEdit", "NotebookEdit":
		added := []string{"", input.field("new_string", "new_source")}
		for edit := range input.get("edits").items() {
			added = append(added, edit.field("new_string"))
		}
		return []Step{{Write: file, Text: strings.Join(added, "\n"), Append: true}}, true
	case "apply_patch":
		patch := cmp.Or(text, input.field("input", "patch"))
		return patchSteps(patch), strings.Contains(patch, "*** ")
	case "Read", "Grep", "NotebookRead", "LSP", "read_file", "grep_files", "view_image":
		return []Step{{Read: file}}, true
	case "WebFetch", "web_fetch":
		return []Step{{Fetch: input.field("url")}}, input.field("url") != ""
	case "WebSearch", "web_search":
		if address := input.field("url"); address != "" {
			return []Step{{Fetch: address}}, true
		}
		return []Step{{Search: cmp.Or(input.field("query"), name)}}, true
	}
	return nil, harmlessTools[name]
}

// commandOf returns the command in a call's input, where it is a string or a list of words.
func commandOf(input value) (command string, ok bool) {
	v := input.get("cmd")
	if v == nil {
		v = input.get("command")
	}
	var b strings.Builder
	for word := range v.items() {
		b.WriteString("'" + strings.ReplaceAll(word.text(), "'", `'\''`) + "' ")
	}
	return v.text() + b.String(), v.is('"') || v.is('[')
}

var webAddress = regexp.MustCompile(`https?://[^\s"'\\]+`)

// unknownToolSteps leaves a call unread. A command or an address in its input is
// judged as well, since that may show a violation.
func unknownToolSteps(name string, input value) []Step {
	command, _ := commandOf(input)
	steps := []Step{{Unread: name + " " + string(input[:min(len(input), 200)]), Command: command}}
	if address := input.field("url", "uri"); webAddress.MatchString(address) {
		steps = append(steps, Step{Fetch: address})
	}
	return steps
}
