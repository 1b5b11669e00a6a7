package chat

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

var family = &wire.Family{
	Name:    "chat",
	Members: append([]string{"content", "role", "prefix", "executed_tools", "thinking_blocks"}, othersMembers...),
	Settings: []string{
		"temperature", "top_p", "top_k", "top_a", "min_p", "n", "seed", "stop", "stream", "stream_options",
		"presence_penalty", "frequency_penalty", "repetition_penalty", "logit_bias", "logprobs", "top_logprobs",
		"response_format", "parallel_tool_calls", "user", "metadata", "store", "service_tier", "modalities", "audio",
		"prediction", "verbosity", "web_search_options", "safety_identifier", "prompt_cache_key",
		"prompt_cache_retention", "prompt_cache_options", "max_tokens", "max_completion_tokens", "reasoning",
		"reasoning_effort", "reasoning_format", "include_reasoning", "thinking", "enable_thinking",
		"chat_template_kwargs", "extra_body", "cache_control", "provider", "models", "route", "transforms", "plugins",
		"usage", "random_seed", "safe_prompt", "prompt_mode", "options", "format", "think", "keep_alive",
	},
	Blocks: map[string][]string{
		"text":     {"type", "text", "cache_control", "citations", "prompt_cache_breakpoint"},
		"function": {"id", "type", "index", "function", "custom", "name", "arguments", "args", "input", "extra_content", "provider_specific_fields"},
	},
	MarkHistory:  markHistory,
	MarkSettings: markSettings,
	Overrules:    func(mark string) bool { return mark == "budget_tokens" }, // gateways pass it on to Claude
	IsTool:       func(tool *jsonx.Value) bool { return tool.Get("function") != nil },
}

func markHistory(m *wire.Marks, _, history *jsonx.Value) {
	for _, msg := range history.Items() {
		m.AddMembers(msg, "tool_calls", "tool_call_id", "function_call", "reasoning_content", "images")
		content := msg.Get("content")
		for _, block := range content.Items() {
			kind := block.Get("type").Str()
			if slices.Contains([]string{"image_url", "video_url", "file"}, kind) || isMistralBlock(block) {
				m.Add(kind)
			}
		}
		hasBlocks := content.Kind() == jsonx.Array || msg.Get("parts") != nil
		if !hasBlocks && strings.EqualFold(msg.Get("role").Str(), "tool") {
			m.Add("tool")
		}
	}
}

func markSettings(m *wire.Marks, body *jsonx.Value) {
	for _, tool := range body.Get("tools").Items() {
		m.AddMembers(tool, "function")
	}
}

// hasAny reports whether v has one of the named members, and not as null.
func hasAny(v *jsonx.Value, names ...string) bool { return !v.Any(names...).Missing() }
