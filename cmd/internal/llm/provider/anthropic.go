package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"

	"github.com/specfirst/specfirst/cmd/internal/llm"
)

// anthropicAPI speaks Anthropic's Messages. It streams, as long replies must.
type anthropicAPI struct {
	settings
	client anthropic.Client

	// These are known after check.
	maxTokens int64
	budgeted  bool // the model thinks for a number of tokens, and takes no effort
}

func newAnthropic(s settings) api {
	options := []option.RequestOption{option.WithAPIKey(s.key), option.WithMaxRetries(retries), option.WithRequestTimeout(requestTimeout)}
	if s.baseURL != "" {
		options = append(options, option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(s.baseURL, "/"), "/v1"))) // the SDK adds that
	}
	return &anthropicAPI{settings: s, client: anthropic.NewClient(options...), maxTokens: 32_000}
}

func anthropicRefusal(err error) error {
	if e := (*anthropic.Error)(nil); errors.As(err, &e) {
		return refusal{e.StatusCode, e.RawJSON(), askedWait(e.Response)}
	}
	return err
}

func (a *anthropicAPI) check(ctx context.Context) error {
	info, err := a.client.Models.Get(ctx, a.name, anthropic.ModelGetParams{}, option.WithMaxRetries(2))
	if err != nil {
		return anthropicRefusal(err)
	}
	thinking := info.Capabilities.Thinking.Types
	a.maxTokens, a.budgeted = min(cmp.Or(info.MaxTokens, a.maxTokens), 64_000), thinking.Enabled.Supported && !thinking.Adaptive.Supported
	return nil
}

func (a *anthropicAPI) params(system string, messages []llm.Message) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{
		Model: a.name, MaxTokens: a.maxTokens, System: []anthropic.TextBlockParam{{Text: system}},
		CacheControl: anthropic.NewCacheControlEphemeralParam(), // moves to the last block of each request
		Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
			Name: "bash", Description: anthropic.String(toolHelp),
			InputSchema: anthropic.ToolInputSchemaParam{Properties: toolProperties, Required: []string{"command"}},
		}}},
	}
	if a.effort != "" && a.budgeted {
		share := cmp.Or(map[string]int64{"low": 16, "medium": 4}[a.effort], 2)
		params.Thinking = anthropic.ThinkingConfigParamOfEnabled(max(1024, a.maxTokens/share))
	} else if a.effort != "" {
		params.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
		params.OutputConfig.Effort = anthropic.OutputConfigEffort(a.effort)
	}
	for _, m := range messages {
		block := anthropic.NewTextBlock(m.Text)
		if m.Role == llm.Tool {
			block = anthropic.NewToolResultBlock(m.CallID, m.Text, false)
		}
		switch last := len(params.Messages) - 1; {
		case m.Role == llm.Assistant && m.Stale:
			params.Messages = append(params.Messages, withoutThinking(m))
		case m.Role == llm.Assistant:
			params.Messages = append(params.Messages, param.Override[anthropic.MessageParam](m.Raw))
		case last >= 0 && params.Messages[last].OfUser != nil:
			user := params.Messages[last].OfUser
			user.Content = append(user.Content, block)
		default:
			params.Messages = append(params.Messages, anthropic.NewUserMessage(block))
		}
	}
	return params
}

// withoutThinking is for a turn that a compaction has kept. A block of thinking is bound to all
// that came before it, and the API refuses it once that has changed.
func withoutThinking(m llm.Message) anthropic.MessageParam {
	blocks := []json.RawMessage{}
	for _, block := range gjson.GetBytes(m.Raw, "content").Array() {
		if !strings.HasSuffix(block.Get("type").String(), "thinking") {
			blocks = append(blocks, json.RawMessage(block.Raw))
		}
	}
	raw, _ := json.Marshal(map[string]any{"role": "assistant", "content": blocks})
	return param.Override[anthropic.MessageParam](json.RawMessage(raw))
}

var refusesEffort = regexp.MustCompile(`(?i)adaptive|effort|output_config|thinking\.type`)

// Reply falls back on a budget for thinking, as a server at a base URL was not asked which kind it has.
func (a *anthropicAPI) Reply(ctx context.Context, system string, messages []llm.Message) (llm.Message, error) {
	reply, err := a.reply(ctx, system, messages)
	if r := (refusal{}); errors.As(err, &r) && r.status == http.StatusBadRequest && a.effort != "" && !a.budgeted && refusesEffort.MatchString(r.body) {
		a.budgeted = true
		return a.reply(ctx, system, messages)
	}
	return reply, err
}

func (a *anthropicAPI) reply(ctx context.Context, system string, messages []llm.Message) (reply llm.Message, err error) {
	stream := a.client.Messages.NewStreaming(ctx, a.params(system, messages))
	defer stream.Close()
	var got anthropic.Message
	for err == nil && stream.Next() {
		err = got.Accumulate(stream.Current())
	}
	if err := errors.Join(err, anthropicRefusal(stream.Err())); err != nil {
		return reply, err
	}
	if got.StopReason == "" {
		return reply, errors.New("the reply broke off")
	}
	reply.Full = got.StopReason == anthropic.StopReasonModelContextWindowExceeded
	reply.Cut = reply.Full || got.StopReason == anthropic.StopReasonMaxTokens
	if got.StopReason == anthropic.StopReasonRefusal {
		reply.Failed = llm.Refused
	}
	reply.Usage = llm.Usage{
		Input: got.Usage.InputTokens, Output: got.Usage.OutputTokens,
		CacheRead: got.Usage.CacheReadInputTokens, CacheWrite: got.Usage.CacheCreationInputTokens,
	}
	var back []anthropic.ContentBlockParamUnion
	for _, block := range got.Content {
		reply.Text += block.Text
		switch {
		case block.Type == "text" && block.Text == "":
			continue // the API refuses an empty one
		case block.Type == "tool_use":
			reply.Calls = append(reply.Calls, llm.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
			if !json.Valid(block.Input) {
				back = append(back, anthropic.NewToolUseBlock(block.ID, struct{}{}, block.Name))
				continue
			}
		}
		back = append(back, block.ToParam())
	}
	reply.Raw, err = json.Marshal(anthropic.NewAssistantMessage(back...))
	return reply, err
}
