package provider

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"github.com/specfirst/specfirst/cmd/internal/llm"
)

// openAI is what both of OpenAI's protocols share.
type openAI struct {
	settings
	client openai.Client
}

func newOpenAI(s settings) openAI {
	options := []option.RequestOption{
		option.WithAPIKey(s.key), option.WithMaxRetries(retries), option.WithRequestTimeout(requestTimeout),
		option.WithHTTPClient(http.DefaultClient), // the SDK's own gives up on a long reasoning
	}
	if s.baseURL != "" {
		options = append(options, option.WithBaseURL(s.baseURL))
	}
	return openAI{s, openai.NewClient(options...)}
}

func (o openAI) check(ctx context.Context) error {
	var res *http.Response
	_, err := o.client.Models.Get(ctx, o.name, option.WithResponseInto(&res), option.WithMaxRetries(2))
	return refusalOf(res, err)
}

// refusalOf reads the body itself, as other servers word errors in other shapes.
func refusalOf(res *http.Response, err error) error {
	if err == nil || res == nil || res.StatusCode < 400 {
		return err
	}
	body, _ := io.ReadAll(res.Body)
	return refusal{res.StatusCode, string(body), askedWait(res)}
}

// chat speaks Chat Completions. Servers cache its prompts unasked.
type chat struct{ openAI }

func newChat(s settings) api { return chat{newOpenAI(s)} }

// reasoningFields are where servers put reasoning that they want back:
// DeepSeek, Qwen and llama.cpp; vLLM and Ollama; OpenRouter.
var reasoningFields = []string{"reasoning_content", "reasoning", "reasoning_details"}

func (c chat) Reply(ctx context.Context, system string, messages []llm.Message) (llm.Message, error) {
	params := openai.ChatCompletionNewParams{
		Model: c.name, ReasoningEffort: shared.ReasoningEffort(c.effort),
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(system)},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: "bash", Description: openai.String(toolHelp), Parameters: toolSchema,
		})},
	}
	for _, m := range messages {
		params.Messages = append(params.Messages, chatMessage(m))
	}
	var res *http.Response
	got, err := c.client.Chat.Completions.New(ctx, params, option.WithResponseInto(&res))
	if err != nil {
		return llm.Message{}, refusalOf(res, err)
	}
	if len(got.Choices) == 0 {
		return llm.Message{}, refusal{status: http.StatusOK, body: got.RawJSON()}
	}
	choice, cached := got.Choices[0], got.Usage.PromptTokensDetails
	if choice.FinishReason == "error" {
		return llm.Message{}, errors.New("the reply ended in an error")
	}
	reply := llm.Message{Text: choice.Message.Content, Cut: choice.FinishReason == "length", Usage: llm.Usage{
		Input:     got.Usage.PromptTokens - cached.CachedTokens - cached.CacheWriteTokens,
		CacheRead: cached.CachedTokens, CacheWrite: cached.CacheWriteTokens, Output: got.Usage.CompletionTokens,
	}}
	reply.Full = reply.Cut && fillsWindow(reply.Usage.Output)
	switch reason := choice.FinishReason; {
	case reason == "content_filter", reason == "refusal", choice.Message.Refusal != "":
		reply.Failed = llm.Refused
	case reason == "insufficient_system_resource", reason == "aborted", reason == "abort": // DeepSeek's, and vLLM's
		reply.Failed = llm.Aborted
	}
	_ = json.Unmarshal([]byte(got.Usage.JSON.ExtraFields["cost"].Raw()), &reply.Usage.Cost) // OpenRouter's
	for _, call := range choice.Message.ToolCalls {
		// Some servers give no ID, or one ID to every call.
		if call.ID == "" || slices.ContainsFunc(reply.Calls, func(c llm.Call) bool { return c.ID == call.ID }) {
			call.ID = "call_" + rand.Text()
		}
		reply.Calls = append(reply.Calls, llm.Call{
			ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments,
			Extra: json.RawMessage(gjson.Get(call.RawJSON(), "extra_content").Raw),
		})
	}
	reasoning := map[string]json.RawMessage{}
	for _, name := range reasoningFields {
		if raw := choice.Message.JSON.ExtraFields[name].Raw(); raw != "" && raw != "null" {
			reasoning[name] = json.RawMessage(raw)
		}
	}
	reply.Raw, err = json.Marshal(reasoning)
	return reply, err
}

func chatMessage(m llm.Message) openai.ChatCompletionMessageParamUnion {
	switch m.Role {
	case llm.User:
		return openai.UserMessage(m.Text)
	case llm.Tool:
		return openai.ToolMessage(m.Text, m.CallID)
	}
	message := openai.AssistantMessage(m.Text)
	for _, call := range m.Calls {
		if !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}" // or vLLM and llama.cpp refuse every later request
		}
		back := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
		}
		if len(call.Extra) > 0 {
			back.SetExtraFields(map[string]any{"extra_content": call.Extra})
		}
		message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: back})
	}
	var reasoning map[string]any
	if json.Unmarshal(m.Raw, &reasoning) == nil {
		message.OfAssistant.SetExtraFields(reasoning)
	}
	return message
}
