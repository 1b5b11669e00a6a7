package chat

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

// openAIMembers are those of a request in OpenAI's OpenAPI file.
var openAIMembers = []string{
	"audio", "frequency_penalty", "function_call", "functions", "logit_bias", "logprobs", "max_completion_tokens", "max_tokens",
	"messages", "metadata", "modalities", "model", "n", "parallel_tool_calls", "prediction", "presence_penalty", "prompt_cache_key",
	"prompt_cache_options", "prompt_cache_retention", "reasoning_effort", "response_format", "safety_identifier", "seed", "service_tier",
	"stop", "store", "stream", "stream_options", "temperature", "tool_choice", "tools", "top_logprobs", "top_p", "user", "verbosity",
	"web_search_options",
}

// gatewayMembers are other hosts' members that OpenAI is known to refuse.
var gatewayMembers = []string{
	"reasoning", "thinking", "usage", "provider", "transforms", "plugins", "top_k", "min_p", "repetition_penalty", "chat_template_kwargs",
}

// fitToOpenAIModel takes out the settings that only other hosts have, or only some of OpenAI's models.
func fitToOpenAIModel(x *wire.Export) {
	if !x.Traits.IsOpenAI() {
		return
	}
	if x.AsksOpenAI(x.Model) {
		x.DropSettings(gatewayMembers, "it is another host's")
		stopReasoningBesideTools(x)
	}
	x.DropOtherHostsSettings(openAIMembers)
	if level := x.Settings.Get("verbosity").Str(); x.Traits.Thinking.Never && level != "medium" && level != "" {
		x.FitSetting(wire.Path{"verbosity"}, nil, "the model takes only medium")
	}
	if x.Traits.Media.NoAudio && !x.Settings.Get("audio").Missing() {
		x.DropSettings([]string{"audio", "modalities"}, "the model does not speak")
	}
}

// stopReasoningBesideTools gives up reasoning, as an agent can do without that but not without its tools.
func stopReasoningBesideTools(x *wire.Export) {
	const reason = "the model reasons beside tools only on openai-responses"
	model := &x.Traits.Thinking
	if !model.NotWithChatTools || model.Always || len(x.Setup.Tools) == 0 {
		return
	}
	switch level := effort.Get(x.Settings).Str(); {
	case level == models.EffortNone:
	case level != "":
		x.FitSetting(effort, jsonx.Text(models.EffortNone), reason)
	case model.MustSayNone && !x.Given(effort):
		effort.Set(x.Settings, jsonx.Text(models.EffortNone))
		x.Notef(wire.ChangeSetting, nil, "reasoning is turned off, as %s", reason)
	}
}

// fitClaudesCacheMarkers is for gateways, which pass the markers on.
func fitClaudesCacheMarkers(x *wire.Export) {
	if !isClaude(x) {
		return
	}
	if x.Cache {
		listTexts(x.Ordered)
		listTexts(x.Outputs)
	}
	claude.FitCacheMarkers(x)
}

func isClaude(x *wire.Export) bool { return x.Traits.Line == models.Claude }

// listTexts keeps the texts that a marker may pass over in one shape. Joined into a string, several would be another prefix.
func listTexts(parts []wire.Part) {
	for i := range parts {
		parts[i].InList = parts[i].Role != canonical.RoleAssistant
	}
}
