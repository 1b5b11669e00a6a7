package provider

import (
	"regexp"
	"strings"
)

// What is known of models from their names.

const claude = "claude"

// vendor returns a word that the models of one maker share.
func vendor(model string) string {
	if strings.Contains(model, claude) {
		return claude
	}
	if strings.Contains(model, "gpt-oss") {
		return "gpt-oss" // others host it
	}
	name := model[strings.LastIndexByte(model, '/')+1:]
	switch word := name[:len(name)-len(strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz"))]; word {
	case "gpt", "o", "chatgpt", "codex":
		return "openai"
	default:
		return word
	}
}

var (
	// Claude takes a system message in mid-conversation from Opus 4.8 on.
	beforeSystemRole = regexp.MustCompile(`claude-(3|(opus|sonnet|haiku)-4(-[0-7])?($|[^-]|-\d\d))`)
	withoutReasoning = regexp.MustCompile(`^(gpt-[34]|chatgpt)|-chat(-latest)?$|kimi-k2-(instruct|0|turbo)|^moonshot-v1`)
)

func takesSystemRole(model string) bool { return !beforeSystemRole.MatchString(model) }

// reasons reports whether a model may reason; one that cannot refuses the settings for it.
func reasons(model string) bool { return !withoutReasoning.MatchString(model) }
