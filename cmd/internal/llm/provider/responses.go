package provider

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"github.com/specfirst/specfirst/cmd/internal/llm"
)

// responsesAPI speaks OpenAI's Responses. It stores nothing on the server, so
// each reply's items go back whole, with their encrypted reasoning.
type responsesAPI struct{ openAI }

func newResponses(s settings) api { return responsesAPI{newOpenAI(s)} }

func (r responsesAPI) Reply(ctx context.Context, system string, messages []llm.Message) (llm.Message, error) {
	tool := responses.ToolParamOfFunction("bash", toolSchema, true)
	tool.OfFunction.Description = openai.String(toolHelp)
	params := responses.ResponseNewParams{
		Model: r.name, Instructions: openai.String(system), Tools: []responses.ToolUnionParam{tool},
		Store: openai.Bool(false), Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Reasoning:      shared.ReasoningParam{Effort: shared.ReasoningEffort(r.effort)},
		PromptCacheKey: openai.String(fmt.Sprintf("%.16x", sha256.Sum256([]byte(system+messages[0].Text)))),
	}
	for _, m := range messages {
		items, err := inputItems(m)
		if err != nil {
			return llm.Message{}, err
		}
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, items...)
	}
	var res *http.Response
	got, err := r.client.Responses.New(ctx, params, option.WithResponseInto(&res))
	if err != nil {
		return llm.Message{}, refusalOf(res, err)
	}
	if got.Status == responses.ResponseStatusFailed {
		return llm.Message{}, refusal{status: http.StatusOK, body: got.Error.RawJSON()}
	}
	cached := got.Usage.InputTokensDetails
	reply := llm.Message{Text: got.OutputText(), Cut: got.Status == responses.ResponseStatusIncomplete, Usage: llm.Usage{
		Input:     got.Usage.InputTokens - cached.CachedTokens - cached.CacheWriteTokens,
		CacheRead: cached.CachedTokens, CacheWrite: cached.CacheWriteTokens, Output: got.Usage.OutputTokens,
	}}
	reply.Full = reply.Cut && fillsWindow(reply.Usage.Output)
	if got.Status == responses.ResponseStatusCancelled {
		reply.Failed = llm.Aborted
	} else if got.IncompleteDetails.Reason == "content_filter" {
		reply.Failed = llm.Refused
	}
	var items []json.RawMessage
	complete := 0 // the API refuses reasoning that nothing follows
	for _, item := range got.Output {
		items = append(items, json.RawMessage(item.RawJSON()))
		if item.Type != "reasoning" {
			complete = len(items)
		}
		if item.Type == "message" {
			reply.Interim = gjson.Get(item.RawJSON(), "phase").String() == "commentary"
		}
		if gjson.Get(item.RawJSON(), `content.#(type=="refusal")`).Exists() {
			reply.Failed = llm.Refused
		}
		if item.Type == "function_call" {
			call := item.AsFunctionCall()
			reply.Calls = append(reply.Calls, llm.Call{ID: call.CallID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	reply.Raw, err = json.Marshal(items[:complete])
	return reply, err
}

func inputItems(m llm.Message) (items []responses.ResponseInputItemUnionParam, err error) {
	switch m.Role {
	case llm.User:
		return append(items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRoleUser)), nil
	case llm.Tool:
		item := responses.ResponseInputItemParamOfFunctionCallOutput(m.Text)
		item.OfFunctionCallOutput.CallID = openai.String(m.CallID)
		return append(items, item), nil
	}
	var raw []json.RawMessage
	err = json.Unmarshal(m.Raw, &raw)
	for _, item := range raw {
		items = append(items, param.Override[responses.ResponseInputItemUnionParam](item))
	}
	return items, err
}
