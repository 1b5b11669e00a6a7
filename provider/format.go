// Package provider turns wire formats into turns and back. It knows no store.
//
// Reading only tidies spellings that could never go back: a role such as "Human", null
// content, an empty list of calls. Writing is a pure function: [Encode] repairs what the
// target would refuse, spells ids its way, and reports every change. A valid
// request that is decoded, and encoded to its own format with [OriginalIDs], is
// the same JSON value.
//
// Most programs need only the [Format] constants, and leave the rest to package history.
package provider

import "github.com/histstore/histstore/internal/formats"

// Format names a wire format.
type Format string

// The formats.
const (
	OpenAIChat      Format = "openai-chat" // and compatible vendors: Groq, OpenRouter, vLLM
	OpenAIResponses Format = "openai-responses"
	Anthropic       Format = "anthropic"
	Gemini          Format = "gemini"
	Mistral         Format = "mistral"
	Kimi            Format = "kimi"
	DeepSeek        Format = "deepseek"
	Bedrock         Format = "bedrock" // Converse
	Ollama          Format = "ollama"

	// GeminiInteractions is Google's Interactions API. [Gemini] is generateContent.
	GeminiInteractions Format = "gemini-interactions"

	// Canonical is the JSON of a canonical.Conversation. No provider takes it.
	Canonical Format = "canonical"
)

// Formats lists the formats that providers take.
func Formats() []Format {
	names := make([]Format, len(formats.All))
	for i, f := range formats.All {
		names[i] = Format(f.Name)
	}
	return names
}
