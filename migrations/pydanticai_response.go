package migrations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// response gives one answer, or several turns if the provider ran tools or compacted the history.
func (r *pydanticReader) response(msg *jsonx.Value) ([]canonical.Turn, error) {
	answer := pydanticAnswer(msg)
	format := provider.Format(answer.Origin.Format)
	var turns []canonical.Turn
	parts := msg.Get("parts").Items()
	pydanticRestoreReasoning(parts, format)
	for i, part := range parts {
		summary := part.Get("content").Str()
		if pydanticKind(part) == "compaction" && summary != "" {
			earlier := canonical.Turn{Role: answer.Role, Origin: answer.Origin, Blocks: answer.Blocks}
			if len(earlier.Blocks) > 0 {
				turns = append(turns, splitAnswer(earlier)...)
			}
			turns = append(turns, canonical.Summary(summary))
			answer.Blocks = nil
			continue
		}
		blocks, err := r.responsePart(part, format)
		if err != nil {
			return nil, fmt.Errorf("part %d: %w", i+1, err)
		}
		answer.Blocks = append(answer.Blocks, blocks...)
	}
	return append(turns, splitAnswer(answer)...), nil
}

func pydanticKind(part *jsonx.Value) string { return keyword(part.Get("part_kind")) }

// pydanticAnswer returns the turn of a response, without its blocks.
func pydanticAnswer(msg *jsonx.Value) canonical.Turn {
	id := msg.Any("provider_response_id", "provider_request_id", "vendor_id").Str()
	details := msg.Any("provider_details", "vendor_details")
	state := keyword(msg.Get("state"))
	return canonical.Turn{
		Key:  id,
		Role: canonical.RoleAssistant,
		Origin: canonical.Origin{
			Format:   pydanticFormat(msg, id),
			Provider: pydanticProvider(msg),
			Model:    msg.Get("model_name").Str(),
		},
		Usage:   pydanticUsage(msg.Get("usage")),
		Billing: canonical.Billing{ResponseID: id, Tier: details.Get("service_tier").Str()},
		Stop:    cmp.Or(details.Get("finish_reason").Str(), msg.Get("finish_reason").Str()),
		Partial: state == "incomplete" || state == "interrupted",
	}
}

// pydanticProvider names who answered. A response that came back from a user interface has that only in its parts.
func pydanticProvider(msg *jsonx.Value) string {
	name := msg.Get("provider_name").Str()
	for _, part := range msg.Get("parts").Items() {
		name = cmp.Or(name, part.Get("provider_name").Str())
	}
	return name
}

// pydanticFormat returns the format of the provider that answered. OpenAI has one
// name for both its APIs, so the ids of the response and its parts tell which it was.
func pydanticFormat(msg *jsonx.Value, responseID string) string {
	switch name := pydanticProvider(msg); name {
	case "google", "google-gla", "google-cloud":
		return string(provider.Gemini)
	case "bedrock":
		return string(provider.Bedrock)
	case "moonshotai":
		return string(provider.Kimi)
	case "openai", "azure":
		isReasoningItem := func(part *jsonx.Value) bool { return strings.HasPrefix(part.Get("id").Str(), "rs_") }
		if strings.HasPrefix(responseID, "resp_") || slices.ContainsFunc(msg.Get("parts").Items(), isReasoningItem) {
			return string(provider.OpenAIResponses)
		}
		return string(provider.OpenAIChat)
	default:
		return providerFormat(name, pydanticAI)
	}
}

// pydanticUsage reads both generations of names. In each, the input includes cached tokens.
func pydanticUsage(usage *jsonx.Value) canonical.Usage {
	details := usage.Get("details")
	input := usage.Any("input_tokens", "request_tokens").Int()
	output := usage.Any("output_tokens", "response_tokens").Int()
	oldCacheRead := details.Any("cache_read_input_tokens", "cached_tokens", "cached_content_tokens")
	return canonical.Usage{
		Input:      input,
		Output:     max(output, usage.Get("total_tokens").Int()-input), // only the total had Gemini's thoughts
		CacheRead:  cmp.Or(usage.Get("cache_read_tokens").Int(), oldCacheRead.Int()),
		CacheWrite: cmp.Or(usage.Get("cache_write_tokens").Int(), details.Get("cache_creation_input_tokens").Int()),
		Reasoning:  details.Any("reasoning_tokens", "thoughts_tokens", "thinking_tokens").Int(),
	}
}

func (r *pydanticReader) responsePart(part *jsonx.Value, format provider.Format) ([]canonical.Block, error) {
	var blocks []canonical.Block
	var err error
	switch kind := pydanticKind(part); kind {
	case "text":
		blocks = pydanticText(part, format)
	case "thinking":
		blocks = pydanticThinking(part, format)
	case "tool-call", "builtin-tool-call":
		blocks = append(blocks, pydanticCall(part, format))
	case "builtin-tool-return":
		for _, found := range items(part.Get("content")) {
			found.Delete("encrypted_content") // as a tool's output, no model could read it
		}
		return []canonical.Block{r.result(part)}, nil
	case "file":
		blocks, err = r.userContent(part.Get("content"))
	case "speech":
		blocks = r.speech(part)
	case "compaction":
		blocks = r.encryptedCompaction(part, format)
	default:
		err = r.unknownPart(r.line, kind, part)
	}
	if len(blocks) > 0 && format == provider.Gemini {
		blocks[0].Signature = cmp.Or(pydanticThoughtSignature(part), blocks[0].Signature)
	}
	return blocks, err
}

func pydanticText(part *jsonx.Value, format provider.Format) []canonical.Block {
	text := part.Get("content").Literal()
	if text == "" && pydanticThoughtSignature(part) == "" {
		return nil
	}
	b := canonical.Text(text)
	if format == provider.OpenAIResponses && !part.Get("id").Empty() {
		b = responsesText(b, part.Get("id"), part.Get("provider_details", "phase"))
	}
	return []canonical.Block{b}
}

func pydanticCall(part *jsonx.Value, format provider.Format) canonical.Block {
	args := part.Get("args")
	if len(args.Members()) == 1 { // the first versions wrapped them
		args = cmp.Or(args.Any("args_json", "args_dict"), args)
	}
	b := canonical.Call(part.Get("tool_call_id").Str(), part.Get("tool_name").Str(), cmp.Or(arguments(args), "{}"))
	if format == provider.OpenAIResponses && pydanticKind(part) == "tool-call" {
		_, joinedID, _ := strings.Cut(b.RawID, "|")
		b.Wire.ItemID = cmp.Or(part.Get("id").Str(), joinedID)
	}
	return b
}

// encryptedCompaction reads a summary that only OpenAI can read. It replaces no turns, as other providers need them.
func (r *pydanticReader) encryptedCompaction(part *jsonx.Value, format provider.Format) []canonical.Block {
	encrypted := part.Get("provider_details", "encrypted_content")
	if format != provider.OpenAIResponses || encrypted.Empty() {
		r.skip("compaction with no summary")
		return nil
	}
	item := typed("compaction", "encrypted_content", encrypted)
	if id := part.Get("id"); !id.Empty() {
		item.Set("id", id)
	}
	return []canonical.Block{responsesBlock(item, canonical.Block{Kind: canonical.KindOpaque, Name: "compaction"})}
}
