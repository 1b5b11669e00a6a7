package migrations

import (
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// providerFormat returns the wire format of a provider or an API, as tools name
// them, or else fallback.
func providerFormat(name, fallback string) string {
	switch strings.ReplaceAll(strings.ToLower(name), "_", "-") {
	case "anthropic", "anthropic-messages":
		return string(provider.Anthropic)
	case "openai", "openai-completions", "openaivercel":
		return string(provider.OpenAIChat)
	case "openai-responses", "azure-openai-responses", "openai-codex-responses", "codex":
		return string(provider.OpenAIResponses)
	case "gemini", "google-genai", "google-generative-ai", "google-gemini-cli", "google-vertex", "google-vertexai":
		return string(provider.Gemini)
	case "bedrock-converse", "bedrock-converse-stream":
		return string(provider.Bedrock)
	case "mistral", "mistralai", "mistral-conversations":
		return string(provider.Mistral)
	case "deepseek":
		return string(provider.DeepSeek)
	case "kimi":
		return string(provider.Kimi)
	case "ollama":
		return string(provider.Ollama)
	}
	return fallback
}

// withModel makes the model that answered the default for exports to its format.
func withModel(setup *canonical.Setup, origin canonical.Origin) *canonical.Setup {
	known := setup != nil && setup.Models[origin.Format] == origin.Model
	if known || origin.Model == "" || !slices.Contains(provider.Formats(), provider.Format(origin.Format)) {
		return setup
	}
	var changed canonical.Setup
	if setup != nil {
		changed = *setup
	}
	changed.Models = map[string]string{}
	if setup != nil {
		maps.Copy(changed.Models, setup.Models)
	}
	changed.Models[origin.Format] = origin.Model
	return &changed
}

// inherit returns the setup of a turn that brings own, which may be nil, and follows one with parent.
// The models that have answered stay known.
func inherit(own, parent *canonical.Setup) *canonical.Setup {
	if own == nil {
		return parent
	}
	if parent == nil || own.Models != nil {
		return own
	}
	merged := *own
	merged.Models = parent.Models
	return &merged
}
