// Package models says what is known of a model from its name.
package models

import (
	"regexp"
	"strings"
)

// The vendors that some rule depends on. See [Vendor].
const (
	Claude  = "claude"
	OpenAI  = "openai"
	Voxtral = "voxtral"
)

// Vendor returns a word that the models of one maker share.
func Vendor(model string) string {
	if strings.Contains(model, Claude) {
		return Claude
	}
	if strings.Contains(model, "gpt-oss") {
		return "gpt-oss" // OpenAI made it, but others host it
	}
	name := model[strings.LastIndexByte(model, '/')+1:]
	version := strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz")
	switch word := strings.TrimSuffix(name, version); word {
	case "gpt", "o", "chatgpt", "codex":
		return OpenAI
	default:
		return word
	}
}

// IsClaude reports whether a model is one of Anthropic's, on any host.
func IsClaude(model string) bool { return Vendor(model) == Claude }

// IsNova reports whether a model is one of Amazon's.
func IsNova(model string) bool { return strings.Contains(model, "nova") }

// HearsAudio reports whether a model behind Chat Completions may take audio. Of OpenAI's, only the audio models do.
func HearsAudio(model string) bool {
	return Vendor(model) != OpenAI || strings.Contains(model, "audio")
}

var (
	beforeSystemRole = regexp.MustCompile(`claude-(3|(opus|sonnet|haiku)-4(-[0-7])?($|[^-]|-\d\d))`)
	withoutReasoning = regexp.MustCompile(`^(gpt-[34]|chatgpt)|-chat(-latest)?$|kimi-k2-(instruct|0|turbo)|^moonshot-v1`)
)

// TakesSystemRole reports whether a model takes a system message in mid-conversation.
// Claude does from Opus 4.8 on.
func TakesSystemRole(model string) bool { return !beforeSystemRole.MatchString(model) }

// Reasons reports whether a model may reason. One that cannot refuses the settings for it.
func Reasons(model string) bool { return !withoutReasoning.MatchString(model) }

// AlwaysThinks reports whether a model's thinking cannot be turned off.
func AlwaysThinks(model string) bool {
	return strings.Contains(model, "reasoner") || strings.Contains(model, "thinking")
}
