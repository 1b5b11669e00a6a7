// Package reply writes what a provider would answer: a turn as a response, or an error.
package reply

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// A shape is how one format answers.
type shape struct {
	history           string // where a request has its messages
	done, calls, full string // the stop reasons
	wrap              func(a *answer, entries []*jsonx.Value) *jsonx.Value
}

var chat = shape{"messages", "stop", "tool_calls", "length", chatResponse}

var shapes = map[provider.Format]shape{
	provider.OpenAIChat: chat, provider.Mistral: chat, provider.Kimi: chat, provider.DeepSeek: chat,
	provider.OpenAIResponses: {"input", "completed", "completed", "max_output_tokens", responsesResponse},
	provider.Anthropic:       {"messages", "end_turn", "tool_use", "max_tokens", anthropicResponse},
	provider.Gemini:          {"contents", "STOP", "STOP", "MAX_TOKENS", geminiResponse},
}

// Supports reports whether [Response] can write a format.
func Supports(f provider.Format) bool { return shapes[f].wrap != nil }

// answer is what a response says beside its content.
type answer struct {
	id, model, stop string
	usage           canonical.Usage
}

// Response returns a stored assistant turn as the format's JSON response. model
// is the one that was asked for. The same arguments give the same bytes.
func Response(f provider.Format, t canonical.Turn, model string) (*jsonx.Value, error) {
	s, ok := shapes[f]
	if !ok {
		return nil, fmt.Errorf("cannot write a response in the format %s", f)
	}
	native := t.Origin.Format == string(f)
	a := &answer{id: fmt.Sprintf("%.12x", sha256.Sum256([]byte(t.Key))), model: model, stop: s.stop(&t, native), usage: t.Usage}
	if native && t.Origin.Model != "" {
		a.model = t.Origin.Model
	}
	body, err := encode(f, t, native)
	if err != nil {
		return nil, err
	}
	return s.wrap(a, body.Get(s.history).Items()[1:]), nil
}

var outOfTokens = regexp.MustCompile(`(?i)length|tokens|context_window`)

func (s *shape) stop(t *canonical.Turn, native bool) string {
	switch {
	case native && t.Stop != "" && t.Stop != "in_progress":
		return t.Stop
	case t.Partial || outOfTokens.MatchString(t.Stop):
		return s.full
	case len(t.Calls()) > 0:
		return s.calls
	}
	return s.done
}

// encode returns a request whose second entry on is the turn. A request spells an
// answer as a response does, so no encoder is written twice.
func encode(f provider.Format, t canonical.Turn, native bool) (*jsonx.Value, error) {
	opts := provider.EncodeOptions{Setup: &canonical.Setup{}, Set: map[string]json.RawMessage{"store": []byte("null")}}
	if native {
		opts.IDs = provider.OriginalIDs
	}
	// Without its past and its seal, so that signed thinking is kept.
	t.Seq, t.Parent, t.Setup, t.Request, t.Summary = 2, 1, opts.Setup, nil, false
	encoded, err := provider.Encode(f, []canonical.Turn{canonical.User("?"), t}, opts)
	if err != nil {
		return nil, err
	}
	return jsonx.Parse(encoded.Body)
}

// build formats a JSON document. Text that is not a constant must go through quote.
func build(format string, args ...any) *jsonx.Value { return jsonx.Must(fmt.Sprintf(format, args...)) }

func quote(s string) string { return jsonx.Quote(jsonx.ToValidText(s)) }

// Error returns the body with which the format's provider refuses a request.
// For no format, it is one that the clients of all can read.
func Error(f provider.Format, status int, message string) *jsonx.Value {
	switch f {
	case provider.Anthropic:
		kind := "invalid_request_error"
		if status == http.StatusRequestEntityTooLarge {
			kind = "request_too_large"
		}
		return build(`{"type":"error","error":{"type":%q,"message":%s}}`, kind, quote(message))
	case provider.Gemini:
		return build(`{"error":{"code":%d,"message":%s,"status":"INVALID_ARGUMENT"}}`, status, quote(message))
	case provider.Bedrock:
		return build(`{"message":%s}`, quote(message))
	case provider.Ollama:
		return build(`{"error":%s}`, quote(message))
	default:
		return build(`{"error":{"message":%s,"type":"invalid_request_error","param":null,"code":null}}`, quote(message))
	}
}
