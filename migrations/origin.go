package migrations

import (
	"strings"

	"github.com/histstore/histstore/provider"
)

// providerFormat returns the wire format of a provider or an API, as tools name
// them, or else fallback.
//
// Tools disagree: "openai" is Chat Completions in one and Responses in another. So a
// reader settles the names that are its tool's own before it asks here. Call ids follow
// from the format, so a name that is added here changes the ids of every reader that meets it.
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
