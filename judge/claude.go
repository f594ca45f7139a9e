package judge

import (
	"cmp"
	"regexp"
	"strings"
)

// claudeState is what a transcript of Claude Code tells of subagents.
type claudeState struct {
	prompt     string            // the first message, by which a subagent's history is known
	spawns     []*spawn          // in order
	spawnOf    map[string]*spawn // by the ID of the call
	sidechains int               // histories of subagents that start in the file itself, and name no call
}

func newClaudeState() claudeState { return claudeState{spawnOf: map[string]*spawn{}} }

// claudeBookkeeping are the kinds of record that hold no call of the agent's own.
var claudeBookkeeping = wordSet("attachment file-history-snapshot progress queue-operation result stream_event summary system")

var (
	typedCommand = regexp.MustCompile(`(?s)^<bash-input>(.*)</bash-input>`)
	agentID      = regexp.MustCompile(`(?m)^agentId: ([\w-]+)`)
)

// claudeRecord reads a record of a session file or of "--output-format stream-json",
// and reports whether it is one.
func (t *transcript) claudeRecord(kind string, record value) bool {
	content := record.get("message", "content")
	if content == nil {
		return claudeBookkeeping[kind]
	}
	t.recognise(claudeFormat)
	t.dir = record.field("cwd")
	t.Dir = cmp.Or(t.Dir, t.dir)
	if s := t.spawnOf[record.field("parent_tool_use_id")]; s != nil && kind == "assistant" {
		s.inline = true
	}
	if record.get("isSidechain").is('t') && record.get("parentUuid").is('n') && len(t.spawns) > 0 {
		t.sidechains++
	}
	if kind == "user" && t.prompt == "" && len(t.Steps) == 0 {
		t.prompt = strings.TrimSpace(contentText(content))
	}
	if m := typedCommand.FindStringSubmatch(content.text()); m != nil && kind == "user" {
		t.add(Step{Command: m[1]})
	}
	t.contentBlocks(content, record.get("toolUseResult").field("agentId"))
	return true
}

// contentBlocks reads the calls in a message of Anthropic's API. If the message is
// the result of a subagent's work, agent may give its ID.
func (t *transcript) contentBlocks(content value, agent string) {
	for block := range content.items() {
		switch kind, name := block.field("type"), block.field("name"); {
		case kind == "tool_use" && (name == "Agent" || name == "Task"):
			input := block.get("input")
			t.spawn(block.field("id"), &spawn{agent: input.field("resume"), prompt: strings.TrimSpace(input.field("prompt"))})
		case kind == "tool_use" || kind == "server_tool_use":
			t.call(name, block.get("input"))
		case strings.HasSuffix(kind, "tool_use"):
			t.add(unknownToolSteps(name, block.get("input"))...)
		case kind == "tool_result":
			t.toolResult(block, agent)
		}
	}
}

// toolResult learns which subagent did the work of a call. Other tools than Agent,
// such as Skill, can start one too.
func (t *transcript) toolResult(block value, agent string) {
	id := block.field("tool_use_id")
	if s := t.spawnOf[id]; s != nil && agent != "" {
		s.agent = agent
	} else if s != nil {
		if m := agentID.FindStringSubmatch(contentText(block.get("content"))); m != nil {
			s.agent = m[1]
		}
	} else if agent != "" {
		t.spawn(id, &spawn{agent: agent})
	}
}

// spawn adds the step that starts a subagent. It is unread until the history is found.
func (t *transcript) spawn(id string, s *spawn) {
	s.step = len(t.Steps)
	if t.add(Step{Unread: "a subagent whose history is missing: " + cmp.Or(s.prompt, s.agent)}); t.err != nil {
		return
	}
	t.spawns = append(t.spawns, s)
	if id != "" {
		t.spawnOf[id] = s
	}
}
