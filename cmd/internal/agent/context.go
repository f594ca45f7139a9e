package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/specfirst/specfirst/cmd/internal/llm"
)

// compaction returns the last one and its index, or else the zero entry and -1.
func (t *transcript) compaction() (entry, int) {
	for i, e := range slices.Backward(t.entries) {
		if e.Forget > 0 {
			return e, i
		}
	}
	return entry{}, -1
}

// context returns the messages that the model is shown.
func (t *transcript) context() []llm.Message {
	var messages []llm.Message
	compaction, at := t.compaction()
	if compaction.Forget > 0 {
		messages = append(messages, compaction.Message)
	}
	for i, e := range t.entries {
		if e.Stale = i < at; i >= compaction.Forget && e.Forget == 0 && !e.isEmpty() {
			messages = append(messages, e.Message)
		}
	}
	return messages
}

// isFull reports whether the last reply has filled the window, and no compaction has followed.
func (t *transcript) isFull() bool {
	for _, e := range slices.Backward(t.entries) {
		if e.Forget > 0 || e.Role == llm.Assistant {
			return e.Full
		}
	}
	return false
}

// wasTruncated reports whether a request of so many tokens must have lost its start, as Ollama
// silently makes it: the conversation has grown, and the count has not. A message of the user's
// ends the comparison, as servers then drop earlier reasoning.
func (t *transcript) wasTruncated(tokens int64) bool {
	var before []int64
	for _, e := range slices.Backward(t.entries) {
		if e.Role == llm.User || e.isEmpty() {
			break
		} else if e.Role == llm.Assistant {
			before = append(before, e.Usage.Prompt())
		}
	}
	// A count that is always the same, or far smaller, is no count of the whole request.
	return len(before) > 0 && tokens > before[0]/4 && (tokens < before[0] || tokens == before[0] && slices.Min(before) < tokens)
}

// refusals counts the replies in a row that were refused.
func (t *transcript) refusals() (n int) {
	for _, e := range slices.Backward(t.entries) {
		if e.Failed == llm.Refused {
			n++
		} else if e.Role == llm.Assistant || e.Prompt {
			break
		}
	}
	return n
}

// compact returns an entry that forgets the older half of what the model is
// shown, or the zero entry if there is nothing to forget. No summary is asked for: the
// request would not fit, and the agent's files are its memory.
func (t *transcript) compact() entry {
	last, _ := t.compaction()
	from, size := max(1, last.Forget), 0
	weight := func(e entry) int { return len(e.Text) + len(e.Raw) + len(fmt.Sprint(e.Calls)) }
	if !slices.ContainsFunc(t.entries[from:], func(e entry) bool { return e.Role == llm.Assistant && !e.isEmpty() }) {
		return entry{}
	}
	for _, e := range t.entries[from:] {
		size += weight(e)
	}
	cut := from
	for dropped := 0; cut < len(t.entries) && (dropped <= size/2 || t.entries[cut].Role != llm.Assistant); cut++ {
		dropped += weight(t.entries[cut])
	}
	const listed = 30
	return t.forget(cut, listed)
}

// forget returns an entry that stands in for so many at the start. It has the task, the latest
// feedback, and a list of the last few commands.
func (t *transcript) forget(cut, listed int) entry {
	summary := struct {
		Task, Feedback string
		Commands       []string
	}{Task: t.entries[0].Text}
	for i, e := range t.entries[1:] {
		if e.Prompt && i+1 < cut {
			summary.Feedback = e.Text
		} else if e.Prompt {
			summary.Feedback = "" // it is still shown
		}
	}
	all := commands(t.entries[:cut])
	for _, command := range all[max(0, len(all)-listed):] {
		first, _, _ := strings.Cut(command, "\n")
		summary.Commands = append(summary.Commands, fmt.Sprintf("%.100s", first))
	}
	return entry{Forget: cut, Message: llm.Message{Role: llm.User, Text: prompts.Text("compacted", summary)}}
}

// endsInReply reports whether what the model is shown ends with its own words, which nothing has answered.
func (t *transcript) endsInReply() bool {
	messages := t.context()
	return messages[len(messages)-1].Role == llm.Assistant
}
