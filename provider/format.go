// Package provider turns wire formats into turns and back. It knows no store.
//
// Reading repairs nothing. Writing is a pure function: [Encode] repairs what the
// target would refuse, spells ids its way, and reports every change. A valid
// request that is decoded, and encoded to its own format with [OriginalIDs], is
// the same JSON value.
//
// Most programs need only the [Format] constants, and leave the rest to package history.
package provider

import (
	"fmt"
	"strings"
)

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

	// Canonical is the JSON of a canonical.Conversation. No provider takes it.
	Canonical Format = "canonical"
)

// dialects lists every format. To add one, describe it in a file and name it here.
var dialects = []*dialect{openAIChat, openAIResponses, anthropic, gemini, mistral, kimi, deepSeek, bedrock, ollama}

// Formats lists the formats that providers take.
func Formats() []Format {
	formats := make([]Format, len(dialects))
	for i, d := range dialects {
		formats[i] = d.format
	}
	return formats
}

func find(f Format) *dialect {
	for _, d := range dialects {
		if d.format == f {
			return d
		}
	}
	return nil
}

func lookup(f Format) (*dialect, error) {
	if d := find(f); d != nil {
		return d, nil
	}
	return nil, fmt.Errorf("unknown format %q: use %s", f, formatList())
}

func formatList() string {
	names := make([]string, len(dialects))
	for i, d := range dialects {
		names[i] = string(d.format)
	}
	return strings.Join(names, ", ")
}
