package models

import "strings"

// Settings says which settings a model takes. They are named in snake case, as in top_p,
// whatever a format calls them.
type Settings struct {
	// Refused lists the settings that it takes with no value.
	Refused []string
	// Ranges bound the numbers that it takes.
	Ranges []Range
	// WhileThinking bounds them further while it thinks.
	WhileThinking []Range
	// OneSampler says that it takes temperature or top_p, but not both.
	OneSampler bool
	// FixedSampling says that its maker's own API takes only the default temperature and top_p. Other hosts take any.
	FixedSampling bool
	// NoMaxTokens says that its limit must be called max_completion_tokens, where a format has both names.
	NoMaxTokens bool
	// NoCachePoints says that it refuses Bedrock's cache markers.
	NoCachePoints bool
	// NoStopsOnBedrock says that it refuses stop sequences there.
	NoStopsOnBedrock bool
	// NoSchemas says that it takes no schema for its answer, and no strict tools.
	NoSchemas bool
	// NoSchemaWithTools says that it takes a schema for its answer only in a request with no tools.
	NoSchemaWithTools bool
	// NoParallelCalls says that it refuses the setting for them.
	NoParallelCalls bool
}

// A Range is the values that a setting may have. Zero to zero allows only what turns the setting off.
type Range struct {
	Setting  string
	Min, Max float64
}

func settingsOf(id ID) Settings {
	s := lineSettings(id)
	isOldClaude := id.Before(Claude, 305) || id.Says("claude-3-5-sonnet-20240620")
	s.NoCachePoints = isOldClaude || id.Line != "" && id.Line != Claude && id.Line != Nova // AWS's guide to prompt caching
	// See crewAIInc/crewAI#3317 and langchain-ai/langchain-aws#664.
	s.NoStopsOnBedrock = id.Line == GPTOSS || id.Line == Qwen || id.Line == DeepSeek && !id.Says("r1")
	// The makers' guides to structured outputs list the models that have them.
	s.NoSchemas = id.Before(Claude, 405) || id.Before(GPT, 401) && !id.Says("4o") || id.Says("o1-mini", "o1-preview", "gpt-4o-2024-05")
	s.NoSchemaWithTools = id.Before(Gemini, 300) // googleapis/python-genai#867
	s.NoParallelCalls = id.Line == OSeries
	return s
}

func lineSettings(id ID) Settings {
	switch {
	case id.Line == Claude:
		return claudeSettings(id)
	case id.IsOpenAI():
		return openAISettings(id)
	case id.Line == Gemini:
		return geminiSettings(id)
	case id.From(Kimi, 205):
		return Settings{FixedSampling: true} // CherryHQ/cherry-studio#12691, NoFxAiOS/nofx#1415
	case id.From(Grok, 400) && !id.Says("non-reasoning"):
		return Settings{Refused: []string{"presence_penalty", "frequency_penalty", "stop"}} // xAI's guide to reasoning
	}
	return Settings{}
}

// claudeSettings follows Anthropic's OpenAPI file and its guide to thinking.
func claudeSettings(id ID) Settings {
	if id.Version > 406 {
		return Settings{Refused: []string{"top_k"}, Ranges: []Range{{"temperature", 1, 1}, {"top_p", 0.99, 1}}}
	}
	return Settings{
		Ranges:        []Range{{"temperature", 0, 1}, {"top_p", 0, 1}},
		WhileThinking: []Range{{"temperature", 1, 1}, {"top_p", 0.95, 1}, {"top_k", 0, 0}},
		OneSampler:    id.Version >= 401, // langfuse/langfuse#9882, open-webui/pipelines#546
	}
}

// geminiSettings follows Google's API reference and its guide to thinking. A budget of -1 leaves it to the model.
func geminiSettings(id ID) Settings {
	s := Settings{Ranges: []Range{{"temperature", 0, 2}, {"top_p", 0, 1}}}
	if most := geminiThinking(id).MaxBudget; most > 0 {
		s.Ranges = append(s.Ranges, Range{"thinking_config.thinking_budget", -1, float64(most)})
	}
	return s
}

// reasonerRanges hold for OpenAI's models while they reason.
var reasonerRanges = []Range{
	{"temperature", 1, 1}, {"top_p", 1, 1}, {"presence_penalty", 0, 0}, {"frequency_penalty", 0, 0}, {"logprobs", 0, 0}, {"top_logprobs", 0, 0},
}

// openAISettings follows OpenAI's OpenAPI file and its guide to reasoning.
func openAISettings(id ID) Settings {
	s := Settings{Ranges: []Range{{"temperature", 0, 2}, {"top_p", 0, 1}}}
	if !id.Says("search") {
		s.Refused = append(s.Refused, "web_search_options")
	}
	if !thinkingOf(id).Never {
		s.WhileThinking = reasonerRanges
		s.NoMaxTokens = true
		s.Refused = append(s.Refused, "logit_bias")
	}
	if id.From(GPT, 500) || id.From(OSeries, 300) && !id.Says("o3-mini") {
		s.Refused = append(s.Refused, "stop")
	}
	return s
}

// ViaGateway reports whether a name has its maker before a slash, as the gateways that serve many makers spell it.
func ViaGateway(name string) bool { return strings.Contains(name, "/") }
