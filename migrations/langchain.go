package migrations

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// langChainFields returns a message's class, such as "ai", and its fields, in
// any of the forms that LangChain writes.
func langChainFields(v *jsonx.Value) (class string, fields *jsonx.Value) {
	class = keyword(v.Get("type"))
	fields = v
	if path := v.Get("id").Items(); class == "constructor" && len(path) > 0 {
		class = keyword(path[len(path)-1])
		fields = v.Get("kwargs")
	} else if data := v.Get("data"); data.Kind() == jsonx.Object {
		fields = data
	}
	class = strings.TrimSuffix(class, "chunk")
	return strings.TrimSuffix(class, "message"), fields
}

func isLangChain(v *jsonx.Value) bool {
	if v.Get("type") == nil {
		return false
	}
	class, fields := langChainFields(v)
	known := slices.Contains([]string{"human", "ai", "system", "tool", "function", "chat", "remove"}, class)
	if v.Get("lc") != nil {
		return known || class == "not_implemented"
	}
	if !known {
		return false
	}
	if fields != v {
		return true
	}
	// A flat message with a role is a provider's, unless its class is the one that has a role.
	return langChainBody(v) != nil && (v.Get("role") == nil || class == "chat")
}

// langChainBody returns a message's content. JavaScript saves the arguments that the
// message was made with, so standard blocks may be only in a field of their own.
func langChainBody(fields *jsonx.Value) *jsonx.Value {
	content := fields.Get("content")
	if blocks := fields.Field("contentBlocks"); content.Empty() && !blocks.Missing() {
		return blocks
	}
	return content
}

// langChainMembers are those of a message, and of the objects in which LangChain wraps one.
var langChainMembers = messageFields{read: []string{
	"type", "id", "role", "name", "content", "content_blocks", "contentBlocks", "additional_kwargs", "response_metadata", "usage_metadata",
	"tool_calls", "invalid_tool_calls", "tool_call_chunks", "chunk_position", "tool_call_id", "status", "artifact", "metadata", "example",
	"data", "kwargs", "lc", "lc_kwargs", "lc_namespace", "lc_serializable", "lc_direct_tool_output",
}}

func readLangChain(in *input, messages []message) ([]canonical.Turn, error) {
	return eachMessage(messages, func(m message) ([]canonical.Turn, error) {
		turns, err := oneOrNone(in.langChainTurn(m))
		if len(turns) == 0 {
			return nil, err
		}
		_, fields := langChainFields(m.Value)
		return turns, langChainMembers.keepOthersIn(turns, fields, m.Value)
	})
}

// langChainTurn returns a turn with no role for what is never sent.
func (in *input) langChainTurn(m message) (canonical.Turn, error) {
	class, fields := langChainFields(m.Value)
	switch {
	case class == "" && m.Get("type") == nil:
		return canonical.Turn{}, errors.New("it has no type, unlike the LangChain messages before it")
	case class == "remove" || class == "not_implemented":
		in.skip(class + " message")
		return canonical.Turn{}, nil
	case class == "chat":
		class = fields.Get("role").Str()
	case !isLangChain(m.Value) && m.Get("content") == nil:
		in.unknown(m.line, class)
		return canonical.Turn{}, nil
	}
	role, err := roleOf(class)
	if err != nil {
		return canonical.Turn{}, err
	}
	t := canonical.Turn{Role: role, Key: fields.Get("id").Str(), Origin: canonical.Origin{Format: langChain}}
	switch role {
	case canonical.RoleAssistant:
		langChainAnswer(&t, fields)
	case canonical.RoleTool:
		output := langChainOutput(langChainBody(fields))
		failed := keyword(fields.Get("status")) == "error"
		t.Blocks = []canonical.Block{resultBlock(fields.Get("tool_call_id").Str(), fields.Get("name").Str(), output, failed)}
	default:
		t.Blocks = langChainContent(langChainBody(fields))
	}
	return t, nil
}

func langChainAnswer(t *canonical.Turn, fields *jsonx.Value) {
	extra := fields.Get("additional_kwargs")
	meta := fields.Get("response_metadata")
	if text := extra.Get("reasoning_content").Str(); text != "" {
		t.Blocks = append(t.Blocks, reasoningBlock(text, ""))
	}
	var callsInContent []canonical.Block
	for _, b := range langChainContent(langChainBody(fields)) {
		if b.Kind == canonical.KindCall {
			callsInContent = append(callsInContent, b)
		} else {
			t.Blocks = append(t.Blocks, b)
		}
	}
	t.Blocks = append(t.Blocks, langChainCalls(fields, callsInContent)...)
	if len(t.Blocks) == 0 {
		t.Blocks = appendText(nil, extra.Get("refusal").Str())
	}

	t.Origin.Provider = meta.Get("model_provider").Str()
	t.Origin.Model = meta.Any("model_name", "model").Str()
	t.Origin.Format = langChainFormat(t, fields)
	t.Stop = meta.Any("finish_reason", "stop_reason").Str()
	langChainUsage(t, meta, fields.Get("usage_metadata"))
}

// langChainUsage gives an answer its usage and its billing.
func langChainUsage(t *canonical.Turn, meta, usage *jsonx.Value) {
	input := usage.Get("input_token_details")
	output := usage.Get("output_token_details")
	tier := cmp.Or(meta.Get("service_tier").Str(), meta.Get("usage", "service_tier").Str())
	forHour := input.Get("ephemeral_1h_input_tokens").Int()
	forMinutes := input.Get("ephemeral_5m_input_tokens").Int()
	t.Billing = canonical.Billing{ResponseID: meta.Get("id").Str(), Tier: tier, CacheWriteHour: forHour}
	// The details for OpenAI are named after the tier, unless that is the standard one.
	t.Usage = canonical.Usage{
		Input:      usage.Get("input_tokens").Int(),
		Output:     usage.Get("output_tokens").Int(),
		CacheRead:  input.Any("cache_read", tier+"_cache_read").Int(),
		CacheWrite: max(input.Get("cache_creation").Int(), forHour+forMinutes),
		Reasoning:  output.Any("reasoning", tier+"_reasoning").Int(),
	}
}

func langChainFormat(t *canonical.Turn, fields *jsonx.Value) string {
	signed := slices.ContainsFunc(langChainBody(fields).Items(), func(b *jsonx.Value) bool {
		kind := b.Get("type").Str()
		return kind == "redacted_thinking" || kind == "thinking" && !b.Get("signature").Empty()
	})
	format := providerFormat(t.Origin.Provider, langChain)
	if t.Origin.Provider == "" && signed {
		format = string(provider.Anthropic)
	}
	// Only for Anthropic does LangChain keep a provider's own blocks as they came.
	asSent := format == string(provider.Anthropic) && fields.Get("response_metadata", "output_version").Str() != "v1"
	if hasKind(t.Blocks, canonical.KindOpaque) && !asSent {
		return langChain
	}
	return format
}

// langChainCalls takes a message's calls from the first place that has any. LangChain
// may keep the same call in several: parsed, as the provider sent it, and in the content.
func langChainCalls(fields *jsonx.Value, inContent []canonical.Block) []canonical.Block {
	extra := fields.Get("additional_kwargs")
	for _, list := range [][]*jsonx.Value{
		slices.Concat(fields.Get("tool_calls").Items(), langChainInvalidCalls(fields)),
		extra.Get("tool_calls").Items(),
		fields.Get("tool_call_chunks").Items(),
	} {
		var calls []canonical.Block
		for _, v := range list {
			calls = append(calls, langChainCall(v))
		}
		if len(calls) > 0 {
			return calls
		}
	}
	if old := extra.Get("function_call"); len(inContent) == 0 && old.Get("name").Str() != "" {
		return []canonical.Block{langChainCall(old)}
	}
	return inContent
}

// langChainInvalidCalls returns the calls that did not parse. Unlike valid ones, those among
// a message's blocks are not copied to its list, so they would be lost beside a valid call.
func langChainInvalidCalls(fields *jsonx.Value) []*jsonx.Value {
	listed := fields.Get("invalid_tool_calls").Items()
	if len(listed) > 0 || fields.Get("tool_calls").Empty() {
		return listed
	}
	return slices.DeleteFunc(slices.Clone(langChainBody(fields).Items()), func(block *jsonx.Value) bool {
		return block.Get("type").Str() != "invalid_tool_call"
	})
}

func langChainCall(v *jsonx.Value) canonical.Block {
	function := cmp.Or(v.Get("function"), v)
	return canonical.Call(v.Any("call_id", "id").Str(), function.Get("name").Str(), arguments(function.Any("args", "arguments", "input")))
}
