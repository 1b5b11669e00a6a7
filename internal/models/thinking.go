package models

import "slices"

// Thinking says how a model reasons.
type Thinking struct {
	// Never says that it cannot, and so refuses the settings for it.
	Never bool
	// Always says that it cannot be turned off.
	Always bool
	// ByDefault says that it does unless a request says otherwise.
	ByDefault bool

	// NoBudget says that it takes no budget of tokens to think with.
	NoBudget bool
	// NeedsBudget says that it cannot decide for itself how much to think.
	NeedsBudget bool
	// MinBudget and MaxBudget bound a budget that does not turn thinking off. Each is zero if it is not known.
	MinBudget, MaxBudget int

	// NotWithChatTools says that OpenAI's Chat Completions takes no level of effort but none beside tools.
	NotWithChatTools bool
	// MustSayNone says that it then refuses a request with no level too.
	MustSayNone bool

	// NoEffort says that it takes no level of effort.
	NoEffort bool
	// Efforts lists the levels that it takes. It is nil if they are unknown.
	Efforts []string
}

// KnownToThink reports whether the model is one that surely takes the settings for that.
func (t *Traits) KnownToThink() bool {
	return !t.Thinking.Never && (t.Known == Exactly || t.Line.IsClosed() || t.Thinking.Always)
}

// Efforts are all the levels, least first.
var Efforts = []string{EffortNone, "minimal", "low", "medium", "high", "xhigh", "max"}

// EffortNone is the level that turns thinking off.
const EffortNone = "none"

// NearestEffort returns the level that the model takes in place of one. Of two as near, it is the
// one nearer to medium, so that thinking is neither turned off nor made dearer than was asked.
// It is "" for a level that has no place among the others.
func (t Thinking) NearestEffort(level string) string {
	if t.Efforts == nil || slices.Contains(t.Efforts, level) {
		return level
	}
	at := slices.Index(Efforts, level)
	if at < 0 {
		return ""
	}
	inward := 1
	if at > slices.Index(Efforts, "medium") {
		inward = -1
	}
	for distance := 1; distance < len(Efforts); distance++ {
		for _, i := range []int{at + inward*distance, at - inward*distance} {
			if 0 <= i && i < len(Efforts) && slices.Contains(t.Efforts, Efforts[i]) {
				return Efforts[i]
			}
		}
	}
	return ""
}

// EffortsFrom returns the levels from least to most.
func EffortsFrom(least, most string) []string {
	return slices.Clip(Efforts[slices.Index(Efforts, least) : slices.Index(Efforts, most)+1])
}

func thinkingOf(id ID) Thinking {
	switch {
	case id.Line == Claude:
		return claudeThinking(id)
	case id.IsOpenAI():
		return openAIThinking(id)
	case id.Line == Gemini:
		return geminiThinking(id)
	case id.Line == GPTOSS:
		return Thinking{Always: true, ByDefault: true, Efforts: EffortsFrom("low", "high")} // its model card
	case id.Line == Grok:
		return Thinking{NoEffort: id.Version == 400 || id.Says("non-reasoning")} // xAI's guide to reasoning
	case id.Says("kimi-k2-instruct", "kimi-k2-0", "kimi-k2-turbo", "moonshot-v1"):
		return Thinking{Never: true}
	case id.Before(Llama, 500) && !id.Says("nemotron") || id.Before(Gemma, 400):
		return Thinking{Never: true} // Ollama refuses think for them, in server/routes.go
	}
	return Thinking{Always: id.Says("reasoner", "thinking", "kimi-k2.7-code")}
}

// claudeThinking follows Anthropic's guides to thinking and effort. For those that always
// think, see MoonshotAI/kimi-code#610 and stdapi-ai/stdapi.ai#284.
func claudeThinking(id ID) Thinking {
	switch {
	case id.Version < 307:
		return Thinking{Never: true}
	case id.Version == 405 && id.Says("opus"):
		return Thinking{NeedsBudget: true, Efforts: EffortsFrom("low", "high")}
	case id.Version < 406:
		return Thinking{NeedsBudget: true, NoEffort: true}
	case id.Version == 406:
		return Thinking{Efforts: []string{"low", "medium", "high", "max"}}
	}
	return Thinking{
		Always:    id.Says("fable", "mythos") || id.Version >= 505 && id.Says("opus"),
		ByDefault: id.Version >= 500,
		NoBudget:  true,
		Efforts:   EffortsFrom("low", "max"),
	}
}

// openAIThinking follows the description of reasoning_effort in OpenAI's OpenAPI file.
func openAIThinking(id ID) Thinking {
	switch {
	case id.Line == OSeries:
		return Thinking{Always: true, ByDefault: true, NoEffort: id.Says("o1-mini", "o1-preview"), Efforts: EffortsFrom("low", "high")}
	case id.Version < 500 || id.Says("chatgpt", "-chat", "audio"):
		return Thinking{Never: true}
	case id.Version == 500 && id.Says("-pro"):
		return Thinking{Always: true, ByDefault: true, Efforts: []string{"high"}}
	case id.Version == 500:
		return Thinking{Always: true, ByDefault: true, Efforts: EffortsFrom("minimal", "high")}
	}
	least := []string{"none", "low"}
	if id.Says("-pro") {
		least = nil
	} else if id.Says("codex") {
		least = []string{"low"}
	}
	most := "max"
	if id.Version == 501 && !id.Says("codex-max") {
		most = "high"
	} else if id.Version < 506 {
		most = "xhigh"
	}
	always := !slices.Contains(least, "none")
	return Thinking{
		Always:           always,
		ByDefault:        always || id.Version >= 505,
		Efforts:          slices.Concat(least, EffortsFrom("medium", most)),
		NotWithChatTools: id.Version >= 504, // openai/openai-openapi#541
		MustSayNone:      id.Version >= 506, // BerriAI/litellm#34569
	}
}

// geminiThinking follows Google's guide to thinking.
func geminiThinking(id ID) Thinking {
	if id.Version < 205 {
		return Thinking{Never: !id.Says("thinking")}
	}
	if id.Version < 300 && id.Says("-image", "-tts") {
		return Thinking{Never: true}
	}
	t := Thinking{Always: id.Says("-pro"), ByDefault: true}
	switch {
	case id.Version < 300:
		t.NeedsBudget = true
		t.MinBudget, t.MaxBudget = geminiBudgets(id)
	case id.Version == 300 && id.Says("-pro"):
		t.Efforts = []string{"low", "high"}
	case id.Says("-pro") || id.Version >= 307:
		t.Efforts = EffortsFrom("low", "high")
	}
	return t
}

func geminiBudgets(id ID) (least, most int) {
	switch {
	case id.Says("-pro"):
		return 128, 32768
	case id.Says("-lite"):
		return 512, 24576
	default:
		return 1, 24576
	}
}
