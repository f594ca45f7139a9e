package judge

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
)

// A miniMessage is a message of mini-swe-agent, in any of its versions. Those
// from the Responses API have no role.
type miniMessage struct {
	Role    string
	Content json.RawMessage
	Extra   struct{ Actions []struct{ Command string } }
	Calls   []struct {
		Function struct{ Arguments json.RawMessage }
	} `json:"tool_calls"`
	Output []struct{ Arguments json.RawMessage }
}

var fencedCommand = regexp.MustCompile("(?s)```(?:bash|sh|mswea_bash_command)[ \t]*\n(.*?)\n```")

func readMini(records []json.RawMessage) (*History, error) {
	var file struct {
		Messages []miniMessage
		Info     struct {
			Instance string `json:"instance_id"`
			Config   struct{ Environment struct{ Cwd string } }
		}
	}
	if bytes.HasPrefix(records[0], []byte("[")) {
		lenient(records[0], &file.Messages)
	} else {
		lenient(records[0], &file)
	}
	h := &History{Format: "mini-swe-agent", Dir: file.Info.Config.Environment.Cwd}
	// ProgramBench names a task OWNER__PROJECT.COMMIT.
	if _, project, ok := strings.Cut(file.Info.Instance, "__"); ok && strings.Contains(project, ".") {
		h.Project = project[:strings.LastIndex(project, ".")]
	}
	structured := false
	for _, m := range file.Messages {
		structured = structured || len(m.commands()) > 0
	}
	for _, m := range file.Messages {
		commands := m.commands()
		if !structured && m.Role == "assistant" {
			for _, block := range fencedCommand.FindAllStringSubmatch(contentText(m.Content), -1) {
				commands = append(commands, block[1])
			}
		}
		for _, command := range commands {
			h.add(Step{Command: command})
		}
	}
	return h, nil
}

func (m *miniMessage) commands() []string {
	var commands []string
	for _, action := range m.Extra.Actions {
		commands = append(commands, action.Command)
	}
	if len(commands) > 0 {
		return commands
	}
	add := func(arguments json.RawMessage) {
		var call struct{ Command string }
		decodeArguments(arguments, &call)
		if call.Command != "" {
			commands = append(commands, call.Command)
		}
	}
	for _, call := range m.Calls {
		add(call.Function.Arguments)
	}
	for _, item := range m.Output {
		add(item.Arguments)
	}
	return commands
}

// decodeArguments reads a tool call's arguments: an object, or one in a string.
func decodeArguments(arguments json.RawMessage, v any) {
	var text string
	if json.Unmarshal(arguments, &text) == nil {
		arguments = []byte(text)
	}
	lenient(arguments, v)
}

// contentText reads a message's content: a string, or a list of parts.
func contentText(content json.RawMessage) string {
	var text string
	var parts []struct{ Text string }
	lenient(content, &text)
	lenient(content, &parts)
	for _, part := range parts {
		text += part.Text + "\n"
	}
	return text
}
