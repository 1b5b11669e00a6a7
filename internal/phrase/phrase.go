// Package phrase has the words that exports add to a history, and beside each the way to find it again.
// A recorder sees them as part of a request, and the next request may be in a format that does without them.
package phrase

import (
	"fmt"
	"regexp"
	"strings"
)

// The messages between two roles that cannot be neighbours.
const (
	UserBridge      = "Continue."
	AssistantBridge = "OK."
)

// Redacted is what a redaction leaves, unless it is given another text.
const Redacted = "[redacted]"

// The texts of a result that has none.
const (
	NoOutput      = "(no output)"
	OutputMoved   = "The output is attached to the next message."
	SilentFailure = "The tool failed, and gave no message."
)

// MeansNoOutput reports whether a result's text is one of those.
func MeansNoOutput(text string) bool {
	return text == NoOutput || text == OutputMoved || text == SilentFailure
}

// The labels of texts that are sent under another role.
const (
	System  = "[System message]\n"
	Summary = "[Summary of the conversation so far]\n"
)

// Document labels a file that is sent as text.
func Document(name string) string { return "[Document: " + name + "]\n" }

// Moved labels an attachment that could not stay with its source, such as "tool look".
func Moved(source string) string { return "[Attachment from the " + source + "]" }

var labels = regexp.MustCompile(`(?m)^\[(Attachment from the .+|Document: .*|System message|Summary of the conversation so far)\]$\n?`)

// WithoutLabels returns a text without those four.
func WithoutLabels(text string) string {
	text, _ = withoutLines(text, labels)
	return text
}

// OldScreenshot stands in for one.
const OldScreenshot = "[An old screenshot is left out]"

// Unsendable stands in for an attachment that a format has no place for.
func Unsendable(name string) string { return "[An attachment could not be included: " + name + "]" }

// Refused stands in for an attachment that a model would refuse.
func Refused(name, reason string) string {
	return "[An attachment (" + name + ") could not be included: " + reason + "]"
}

var standIns = regexp.MustCompile(`(?m)^\[(An attachment .*could not be included: .*|An old screenshot is left out)\]$\n?`)

// WithoutStandIns returns a text without those three, and how many it had.
func WithoutStandIns(text string) (rest string, n int) { return withoutLines(text, standIns) }

func withoutLines(text string, lines *regexp.Regexp) (rest string, n int) {
	if strings.HasPrefix(text, "[") || strings.Contains(text, "\n[") {
		text = lines.ReplaceAllStringFunc(text, func(string) string {
			n++
			return ""
		})
	}
	return text, n
}

// Output labels a tool's output that is sent as a user's text. The tool's name may be empty.
func Output(tool string) string {
	if tool == "" {
		return "[Tool output]"
	}
	return "[Output of the tool " + tool + "]"
}

var outputLabel = regexp.MustCompile(`^\[(Tool output|Output of the tool .+)\](\n|$)`)

// CutOutputLabel returns what follows that label, and whether a text begins with it.
func CutOutputLabel(text string) (output string, found bool) {
	label := outputLabel.FindString(text)
	return text[len(label):], label != ""
}

// Shortened returns the first n bytes of an output, and a line that says how many are missing.
func Shortened(output string, n int) string {
	return fmt.Sprintf("%s\n[%d more bytes cut]", output[:n], len(output)-n)
}

var shortenedMark = regexp.MustCompile(`^\[\d+ more bytes cut\]$`)

// CutShortenedMark returns what precedes that line, and whether an output ends with it.
func CutShortenedMark(output string) (start string, found bool) {
	lastLine := strings.LastIndexByte(output, '\n') + 1
	return output[:lastLine], shortenedMark.MatchString(output[lastLine:])
}
