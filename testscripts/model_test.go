package testscripts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

const apiKey = "sk-test-Zq81LmN4vB7xR2"

// A script gives a model's turns, by words of the prompt that begins each
// conversation. A turn is a command, or done.
type script map[string][]string

const done = ""

// A turn is what the scripted model answers.
type turn struct {
	text, tool, arguments string
	number                int
	stop                  string // "refusal" or "full", which each protocol words in its own way
	input                 int    // tokens, if not the usual
}

// A model is a scripted server for all three protocols. It keeps no state of a
// conversation, so runs can share it, and resume.
type model struct {
	*httptest.Server
	script script

	mu       sync.Mutex
	requests []string
	// before may answer a request in the script's place, or change its turn.
	before func(w http.ResponseWriter, r *http.Request, body string, t *turn) (answered bool)
}

func newModel(t *testing.T, s script) *model {
	m := &model{script: s}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

// flags reach the model by the given protocol.
func (m *model) flags(provider string) []string {
	if provider == "anthropic" {
		return []string{"--model", "anthropic/scripted", "--base-url", m.URL}
	}
	return []string{"--model", provider + "/scripted", "--base-url", m.URL + "/v1"}
}

// shown returns, as plain text, the last request whose conversation began with the words.
func (m *model) shown(words string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	last := ""
	for _, body := range m.requests {
		if strings.Contains(firstPrompt(body), words) {
			last = body
		}
	}
	var v any
	_ = json.Unmarshal([]byte(last), &v)
	return fmt.Sprint(v)
}

func (m *model) intercept(before func(http.ResponseWriter, *http.Request, string, *turn) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.before = before
}

func (m *model) count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.requests)
}

type item struct {
	Role, Type string
	Content    any
}

func items(body string) []item {
	var request struct{ Messages, Input []item }
	_ = json.Unmarshal([]byte(body), &request)
	return append(request.Messages, request.Input...)
}

func firstPrompt(body string) string {
	for _, i := range items(body) {
		if i.Role == "user" {
			return fmt.Sprint(i.Content)
		}
	}
	return ""
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body, t := string(data), &turn{text: "I am done."}
	for _, i := range items(body) {
		if i.Role == "assistant" || i.Type == "function_call" {
			t.number++
		}
	}
	for words, turns := range m.script {
		if strings.Contains(firstPrompt(body), words) && t.number < len(turns) && turns[t.number] != done {
			t.text, t.tool, t.arguments = "", "bash", marshal(object{"command": turns[t.number]})
		}
	}
	m.mu.Lock()
	m.requests = append(m.requests, body)
	before := m.before
	m.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.Header.Get("Authorization") != "Bearer "+apiKey && r.Header.Get("X-Api-Key") != apiKey:
		http.Error(w, `{"error": {"message": "bad key `+r.Header.Get("Authorization")+`"}}`, http.StatusUnauthorized)
	case before != nil && before(w, r, body, t):
	case r.URL.Path == "/v1/chat/completions":
		t.chat(w)
	case r.URL.Path == "/v1/responses":
		t.responses(w)
	case r.URL.Path == "/v1/messages":
		t.anthropic(w)
	default:
		http.Error(w, `{"error": {"message": "no such model"}}`, http.StatusNotFound)
	}
}

type object = map[string]any

func marshal(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// Every turn has 1,000 tokens of input, 400 of them cached, and 100 of output.

func (t *turn) id() string      { return fmt.Sprint("call_", t.number) }
func (t *turn) thought() string { return fmt.Sprint("private-thought-", t.number) }

func (t *turn) chat(w io.Writer) {
	message := object{"role": "assistant", "content": t.text, "reasoning_content": t.thought()}
	if t.tool != "" {
		message["tool_calls"] = []object{{
			"id": t.id(), "type": "function", "function": object{"name": t.tool, "arguments": t.arguments},
			"extra_content": object{"signature": "signed-" + t.id()},
		}}
	}
	fmt.Fprint(w, marshal(object{
		"choices": []object{{"message": message, "finish_reason": cmp.Or(map[string]string{"refusal": "content_filter", "full": "length"}[t.stop], t.stop, "stop")}},
		"usage":   object{"prompt_tokens": cmp.Or(t.input, 1000), "completion_tokens": 100, "prompt_tokens_details": object{"cached_tokens": 400}},
	}))
}

func (t *turn) responses(w io.Writer) {
	last := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": t.text}}}
	if t.tool != "" {
		last = object{"type": "function_call", "call_id": t.id(), "name": t.tool, "arguments": t.arguments}
	}
	status, reason := "completed", map[string]string{"refusal": "content_filter", "full": "max_output_tokens"}[t.stop]
	if reason != "" {
		status = "incomplete"
	} else if t.stop == "commentary" {
		last["phase"] = t.stop
	}
	fmt.Fprint(w, marshal(object{
		"incomplete_details": object{"reason": reason},
		"status":             status, "output": []object{{"type": "reasoning", "summary": []object{}, "encrypted_content": t.thought()}, last},
		"usage": object{"input_tokens": 1000, "output_tokens": 100, "input_tokens_details": object{"cached_tokens": 400}},
	}))
}

func (t *turn) anthropic(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, marshal(event))
	}
	block := func(index int, start, delta object) {
		send("content_block_start", object{"index": index, "content_block": start})
		send("content_block_delta", object{"index": index, "delta": delta})
		send("content_block_stop", object{"index": index})
	}
	send("message_start", object{"message": object{"role": "assistant", "usage": object{"input_tokens": 600, "cache_read_input_tokens": 400}}})
	block(0, object{"type": "thinking", "thinking": ""}, object{"type": "signature_delta", "signature": t.thought()})
	if t.tool != "" {
		block(1, object{"type": "tool_use", "id": t.id(), "name": t.tool, "input": object{}}, object{"type": "input_json_delta", "partial_json": t.arguments})
	} else {
		block(1, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": t.text})
	}
	send("message_delta", object{"delta": object{"stop_reason": cmp.Or(map[string]string{"full": "model_context_window_exceeded"}[t.stop], t.stop, "end_turn")}, "usage": object{"output_tokens": 100}})
	send("message_stop", object{})
}
