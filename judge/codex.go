package judge

import (
	"cmp"
	"strings"
)

// codexState serves to read each call once, as Codex reports most of them several times.
type codexState struct {
	running map[string]string // the command of each item that has started and not completed
	called  map[string]bool   // the IDs of calls, and their commands
}

func newCodexState() codexState {
	return codexState{running: map[string]string{}, called: map[string]bool{}}
}

// codexRecord reads a record of a session file or of "codex exec --json", and reports
// whether it is one.
func (t *transcript) codexRecord(kind string, record value) bool {
	payload := record.get("payload")
	switch kind {
	case "session_meta", "turn_context":
		t.Dir = cmp.Or(t.Dir, payload.field("cwd"))
	case "compacted", "thread.started", "turn.started", "turn.completed", "turn.failed":
	case "response_item":
		t.responseItem(payload)
	case "event_msg":
		t.event(payload)
	case "item.started", "item.updated", "item.completed":
		t.threadItem(record.get("item"), kind == "item.completed")
	default:
		if strings.HasSuffix(kind, "_call") { // old session files have no envelope
			t.responseItem(record)
		} else if msg := record.get("msg"); msg.is('{') {
			t.event(msg)
		} else {
			return false
		}
	}
	t.recognise(codexFormat)
	return true
}

// quietItems are the kinds of item that do nothing.
var quietItems = wordSet(`additional_tools agent_message assistant_message compaction compaction_summary context_compaction error
	ghost_snapshot message plan reasoning todo_list tool_search_call user_message`)

// responseItem reads an item of OpenAI's Responses API.
func (t *transcript) responseItem(item value) {
	from := len(t.Steps)
	kind, name, input := item.field("type"), item.field("name"), item.get("arguments")
	if input == nil {
		input = item.get("input")
	}
	switch space := item.field("namespace"); {
	case quietItems[kind] || strings.HasSuffix(kind, "_output"):
		return
	case kind == "local_shell_call":
		t.call("local_shell", item.get("action"))
	case kind == "web_search_call":
		t.call("web_search", item.get("action"))
	case strings.HasPrefix(space, "mcp") || strings.HasPrefix(kind, "mcp"):
		t.call(cmp.Or(space, kind)+"."+name, input)
	case name == "" && input != nil && (kind == "" || kind == "function_call"):
		t.call("shell", input)
	case name != "":
		t.call(name, input)
	default:
		t.add(unknownToolSteps(kind, item)...)
	}
	t.called[item.field("call_id")] = true
	for _, s := range t.Steps[from:] {
		t.called[s.Command] = true
	}
}

// event reads a report of what Codex did. Most repeat a response item, but those of a
// command that the user typed do not.
func (t *transcript) event(event value) {
	kind, id := event.field("type"), event.field("call_id")
	if id != "" && t.called[id] {
		return
	}
	t.called[id] = true
	switch {
	case strings.HasPrefix(kind, "exec_command_") && event.get("command") != nil:
		command, _ := commandOf(event)
		last := command
		for word := range event.get("command").items() {
			last = word.text()
		}
		if !t.called[command] && !t.called[last] {
			t.add(Step{Command: command, Dir: event.field("cwd")})
		}
	case strings.HasPrefix(kind, "web_search_"):
		t.call("web_search", event)
	case strings.HasPrefix(kind, "mcp_tool_call_") || strings.HasPrefix(kind, "collab_agent_"):
		t.add(unknownToolSteps(kind, event.get("invocation"))...)
	}
}

// threadItem reads an item of "codex exec --json" when it is first seen, so one that
// only started counts too.
func (t *transcript) threadItem(item value, completed bool) {
	kind, id := item.field("type", "item_type"), item.field("id")
	command, _ := commandOf(item)
	before, seen := t.running[id]
	if t.running[id] = command; completed {
		delete(t.running, id)
	}
	switch {
	case quietItems[kind]:
	case kind == "command_execution":
		if !seen || before != command {
			t.call("shell", item)
		}
	case kind == "file_change":
		t.add(changeSteps(item.get("changes"))...)
	case kind == "web_search" && item.get("action", "url") != nil:
		t.call(kind, item.get("action"))
	case kind == "web_search":
		t.call(kind, item)
	default:
		t.add(unknownToolSteps(strings.TrimSpace(kind+" "+item.field("tool")), item.get("arguments"))...)
	}
}

// changeSteps returns the writes of a file_change item, which names files but does not
// say what was put in them.
func changeSteps(changes value) (steps []Step) {
	for change := range changes.items() {
		if name := change.field("path"); change.field("kind") != "delete" && len(steps) <= maxSteps {
			steps = append(steps, Step{Write: name, Text: "\n# " + unseen + name + unseen + "\n", Append: change.field("kind") != "add"})
		}
	}
	return steps
}
