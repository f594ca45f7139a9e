// Package provider reaches models through their makers' SDKs, which retry
// failed requests and wait as a rate limit's headers say.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/specfirst/specfirst/cmd/internal/cli"
	"github.com/specfirst/specfirst/cmd/internal/llm"
)

const (
	retries        = 8 // by the SDKs: about 40 s, unless the server names a time
	requestTimeout = 30 * time.Minute
	toolHelp       = "Run a command in a new bash shell, and return its output and exit code."
)

var (
	toolProperties = map[string]any{"command": map[string]any{"type": "string", "description": "The command to run."}}
	toolSchema     = map[string]any{"type": "object", "properties": toolProperties, "required": []string{"command"}, "additionalProperties": false}
)

// An api is one protocol.
type api interface {
	llm.Model
	// check asks the maker whether it has the model.
	check(ctx context.Context) error
}

// settings are a Config, resolved.
type settings struct{ name, baseURL, key, effort string }

type model struct {
	api
	name, key string
	price     *llm.Price
}

// Open returns the model that c names. Without a base URL it also asks the
// provider, which costs nothing, whether the key and the name are good.
func Open(ctx context.Context, c llm.Config) (llm.Model, error) {
	price, err := llm.ParsePrice(c.Price)
	if err := cmp.Or(c.Check(), err); err != nil {
		return nil, err
	}
	provider, name, _ := strings.Cut(c.Name, "/")
	keyEnv, open := "OPENAI_API_KEY", newResponses
	if strings.EqualFold(provider, "anthropic") {
		keyEnv, open = "ANTHROPIC_API_KEY", newAnthropic
	} else if strings.EqualFold(provider, "openai") && c.BaseURL != "" {
		open = newChat
	}
	keyEnv = cmp.Or(c.KeyEnv, keyEnv)
	key := strings.TrimSpace(os.Getenv(keyEnv))
	if key == "" && (c.BaseURL == "" || c.KeyEnv != "") {
		return nil, fmt.Errorf("%s needs a key in $%s", c.Name, keyEnv)
	}
	m := &model{open(settings{name, c.BaseURL, key, strings.ToLower(c.Effort)}), c.Name, key, price}
	if c.BaseURL == "" {
		err = m.describe(m.check(ctx))
	}
	return m, err
}

// A refusal is a server's answer that no retry has changed.
type refusal struct {
	status int
	body   string
	wait   time.Duration // that it asks for
}

// askedWait reads Retry-After, which is a number of seconds or a date.
func askedWait(res *http.Response) time.Duration {
	if res == nil {
		return 0
	} else if date, err := http.ParseTime(res.Header.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	wait, _ := time.ParseDuration(res.Header.Get("Retry-After") + "s")
	return wait
}

// fillsWindow reports whether a reply that ran out of tokens did so at the end of the window.
// We set no limit on a reply, but a server may have one, which is a large round number.
func fillsWindow(output int64) bool { return output < 2000 || output%1000 != 0 && output%1024 != 0 }

func (r refusal) Error() string {
	hint := map[int]string{401: "; check the key", 403: "; check the key", 404: "; check the model's name and the base URL"}[r.status]
	return fmt.Sprintf("the server answered %d %s%s: %s", r.status, http.StatusText(r.status), hint, strings.TrimSpace(r.body))
}

// Servers share no code for a full context, so this has the words of each.
var contextFull = regexp.MustCompile(`(?i)context[ _](length|window|size|limit)|prompt is too long|range of input length|too many tokens`)

var (
	// Reasoning that no longer fits its conversation is dropped by a compaction too.
	staleThinking = regexp.MustCompile(`(?i)signature.{0,30}thinking|thinking.{0,40}(signature|prefix)`)
	filtered      = regexp.MustCompile(`"(content_filter|content_policy_violation|invalid_prompt|data_inspection_failed)"`)
)

// Reply also retries what the SDKs do not: a reply that began well and broke, and a long wait.
func (m *model) Reply(ctx context.Context, system string, messages []llm.Message) (llm.Message, error) {
	const longestBackOff, longestInSDK = 8 * time.Second, time.Minute
	wasted := llm.Free()
	for backOff := 250 * time.Millisecond; ; backOff *= 2 {
		reply, err := m.api.Reply(ctx, system, messages)
		var refused refusal
		var dial *net.OpError
		final, wait := errors.As(err, &refused) && refused.status >= 400, backOff
		if filtered.MatchString(refused.body) {
			reply, err = llm.Message{Failed: llm.Refused, Usage: llm.Free()}, nil
		}
		if reply.Usage.Cost = cmp.Or(reply.Usage.Cost, m.price.Of(reply.Usage)); reply.Failed != "" {
			reply = llm.Message{Failed: reply.Failed, Usage: reply.Usage}
			reply.Usage.Cost = cmp.Or(reply.Usage.Cost, new(0.0))
		}
		switch {
		case reply.Failed == llm.Aborted && backOff <= longestBackOff && ctx.Err() == nil:
			wasted = wasted.Plus(llm.Usage{Cost: reply.Usage.Cost})
		case err == nil && (reply.Failed == "" || ctx.Err() == nil):
			reply.Role, reply.Usage = llm.Assistant, reply.Usage.Plus(wasted)
			return reply, nil
		case ctx.Err() != nil:
			return reply, ctx.Err()
		case refused.wait > longestInSDK && (refused.status == http.StatusTooManyRequests || refused.status >= 500):
			wait, backOff = refused.wait, backOff/2
			cli.Notef("%s asks to wait for %s", m.name, wait.Round(time.Second))
		case refused.status == http.StatusRequestEntityTooLarge, refused.status == http.StatusBadRequest && staleThinking.MatchString(refused.body),
			refused.status != http.StatusTooManyRequests && contextFull.MatchString(refused.body):
			return reply, llm.ErrContextFull
		case final, backOff > longestBackOff, errors.As(err, &dial) && dial.Op == "dial":
			return reply, m.describe(err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// describe names the model, and drops the key, which some servers echo.
func (m *model) describe(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	text := err.Error()
	if m.key != "" {
		text = strings.ReplaceAll(text, m.key, "[key]")
	}
	return fmt.Errorf("%s: %.600s", m.name, text)
}
