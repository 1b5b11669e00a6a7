package phrase

import (
	"regexp"
	"strings"
)

var thinking = regexp.MustCompile(`(?s)^(\s*<think>.*?(</think>|$)|\s*<thinking>.*?</thinking>)+`)

// WithoutThinking drops the reasoning that some servers, and some apps, put at the start of a text.
func WithoutThinking(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "<think") {
		return text
	}
	return text[len(thinking.FindString(text)):]
}
