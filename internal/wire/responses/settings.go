package responses

import (
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// standardMembers are those of a request in OpenAI's OpenAPI file.
var standardMembers = []string{
	"background", "context_management", "conversation", "include", "input", "instructions", "max_output_tokens", "max_tool_calls",
	"metadata", "model", "parallel_tool_calls", "previous_response_id", "prompt", "prompt_cache_key", "prompt_cache_options",
	"prompt_cache_retention", "reasoning", "safety_identifier", "service_tier", "store", "stream", "stream_options", "temperature",
	"text", "tool_choice", "tools", "top_logprobs", "top_p", "truncation", "user",
}

// fitInherited takes out other hosts' settings, and what is inside others and depends on whether the model reasons.
func fitInherited(x *wire.Export) {
	x.DropOtherHostsSettings(standardMembers)
	if x.Traits.IsOpenAI() && x.Traits.Thinking.Always {
		dropIncluded(x, "message.output_text.logprobs", "the model gives no logprobs while it thinks")
	}
	if !x.Traits.Thinking.Never {
		includeReasoning(x)
		return
	}
	if level := x.Settings.Get("text", "verbosity").Str(); level != "" && level != "medium" {
		x.FitSetting(wire.Path{"text", "verbosity"}, nil, "the model takes only medium")
	}
	dropIncluded(x, encryptedReasoning, "the model has no reasoning to include")
}

const encryptedReasoning = "reasoning.encrypted_content"

// includeReasoning adds to a list that the caller has set. A provider that stores nothing hands over the reasoning only if it is asked.
func includeReasoning(x *wire.Export) {
	list := x.Settings.Get("include")
	isReasoning := func(v *jsonx.Value) bool { return v.Str() == encryptedReasoning }
	storesNothing := x.Settings.Get("store").JSON() == "false"
	if storesNothing && x.Given(wire.Path{"include"}) && list.Kind() == jsonx.Array && !slices.ContainsFunc(list.Items(), isReasoning) {
		list.Replace(jsonx.List(append(list.Items(), jsonx.Text(encryptedReasoning))...))
	}
}

func dropIncluded(x *wire.Export, name, reason string) {
	x.DropFromList(wire.Path{"include"}, func(v *jsonx.Value) bool { return v.Str() == name }, reason)
}
