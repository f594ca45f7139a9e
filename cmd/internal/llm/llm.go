// Package llm is what an agent needs of a language model. The model has one
// tool, bash. Package provider speaks to real ones.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Model continues a conversation.
type Model interface {
	// Reply returns the next message. It has already retried what can be retried.
	Reply(ctx context.Context, system string, messages []Message) (Message, error)
}

// ErrContextFull means that the conversation is longer than the model takes.
var ErrContextFull = errors.New("the model's context window is full")

// A Config names a model, and says how to reach it.
type Config struct {
	Name    string `json:"name"` // PROVIDER/NAME
	BaseURL string `json:"base_url,omitempty"`
	KeyEnv  string `json:"key_env,omitempty"` // the variable that holds the key, never the key
	Effort  string `json:"effort,omitempty"`
	Price   string `json:"price,omitempty"` // see ParsePrice
}

// Check reports what is wrong with the config, without asking any server.
func (c Config) Check() error {
	provider, name, _ := strings.Cut(c.Name, "/")
	if !slices.Contains([]string{"openai", "anthropic", "responses"}, strings.ToLower(provider)) || name == "" {
		return fmt.Errorf("unknown model %q; write openai/NAME, anthropic/NAME or responses/NAME, and for another server add its base URL", c.Name)
	}
	if u, err := url.Parse(c.BaseURL); c.BaseURL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "") {
		return errors.New("the base URL must look like http://HOST:PORT/v1, with no key in it")
	}
	if strings.ContainsFunc(c.KeyEnv, func(r rune) bool { return r != '_' && !unicode.IsUpper(r) && !unicode.IsDigit(r) }) {
		return errors.New("the key's variable must be a name in capitals, such as OPENROUTER_API_KEY, and not the key itself")
	}
	_, err := ParsePrice(c.Price)
	return err
}

// A Role is the author of a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one entry of a conversation.
type Message struct {
	Role   Role   `json:"role"`
	Text   string `json:"text,omitempty"`
	CallID string `json:"call_id,omitempty"` // what a tool's message answers

	// The rest is the assistant's alone.
	Calls   []Call `json:"calls,omitempty"`
	Cut     bool   `json:"cut,omitempty"`     // it ran out of tokens
	Full    bool   `json:"full,omitempty"`    // the context window filled, so the conversation must shrink
	Interim bool   `json:"interim,omitempty"` // it is a remark on the way, and no answer
	// Failed says why there is no reply. Such a message has only its usage.
	Failed Failure `json:"failed,omitempty"`
	// Stale says that what came before it has since been rewritten.
	Stale bool  `json:"-"`
	Usage Usage `json:"usage,omitzero"`
	// Raw is what the provider needs back on later turns, such as reasoning.
	Raw json.RawMessage `json:"raw,omitempty"`
}

// A Failure is a way in which a server declines to reply.
type Failure string

// The failures.
const (
	Refused Failure = "refused" // by the model, or by a filter
	Aborted Failure = "aborted" // as for lack of capacity
)

// A Call is a use of a tool, as the model wrote it.
type Call struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments string          `json:"arguments"`
	Extra     json.RawMessage `json:"extra,omitempty"` // that the server wants back, such as a signature
}

// Command returns the shell command of a call, or what is wrong with the call.
func (c Call) Command() (string, error) {
	var args struct{ Command string }
	if c.Name != "bash" {
		return "", fmt.Errorf("there is no tool %q; the only one is bash", c.Name)
	}
	if err := json.Unmarshal([]byte(c.Arguments), &args); err != nil || strings.TrimSpace(args.Command) == "" {
		return "", errors.New(`the arguments must be a JSON object with a string "command"`)
	}
	return args.Command, nil
}

// A Usage counts tokens. No token is in two counts.
type Usage struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"` // with reasoning
	// Cost is in dollars, and nil if it is unknown.
	Cost *float64 `json:"cost"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	sum := Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output, nil}
	if u.Cost != nil && v.Cost != nil {
		sum.Cost = new(*u.Cost + *v.Cost)
	}
	return sum
}

// Prompt returns how many tokens the request had.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Free returns the usage of no request.
func Free() Usage { return Usage{Cost: new(0.0)} }

// Dollars shows a cost.
func Dollars(cost *float64) string {
	if cost == nil {
		return "unknown"
	}
	return fmt.Sprintf("$%.2f", *cost)
}

// A Price is in dollars for a million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// ParsePrice reads "INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]". Cached tokens
// default to the price of input. It returns nil for "".
func ParsePrice(text string) (*Price, error) {
	if text == "" {
		return nil, nil
	}
	bad := fmt.Errorf("the price %q is not INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] in dollars for a million tokens", text)
	var rates []float64
	for field := range strings.SplitSeq(text, ",") {
		rate, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || !(rate >= 0) || math.IsInf(rate, 0) {
			return nil, bad
		}
		rates = append(rates, rate)
	}
	if len(rates) < 2 || len(rates) > 4 {
		return nil, bad
	}
	rates = append(rates, rates[0], rates[0])
	return &Price{rates[0], rates[1], rates[2], rates[3]}, nil
}

// Of returns the cost of a usage, or nil if it counts no token.
func (p *Price) Of(u Usage) *float64 {
	if p == nil || u.Input+u.CacheRead+u.CacheWrite+u.Output == 0 {
		return nil
	}
	return new((float64(u.Input)*p.Input + float64(u.Output)*p.Output + float64(u.CacheRead)*p.CacheRead + float64(u.CacheWrite)*p.CacheWrite) / 1e6)
}
