package migrations

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// wireMessage is a message with a role, and content under the given name.
func wireMessage(role, name string, content *jsonx.Value) *jsonx.Value {
	return with(with(nil, "role", jsonx.Text(role)), name, content)
}

// with sets a member, unless value is nil. A nil object is a new one.
func with(object *jsonx.Value, name string, value *jsonx.Value) *jsonx.Value {
	if object == nil {
		object = jsonx.Must("{}")
	}
	if value != nil {
		object.Set(name, value)
	}
	return object
}

// literal returns a string's text, "" for nothing, and the JSON of any other value.
func literal(v *jsonx.Value) string {
	if v.Missing() || v.Kind() == jsonx.String {
		return v.Str()
	}
	return v.JSON()
}

// arguments reads a call's arguments, given as an object or as text.
func arguments(v *jsonx.Value) string {
	if v.Missing() {
		return "{}"
	}
	return literal(v)
}

// items returns the elements of a list, and any other value as the only one.
func items(v *jsonx.Value) []*jsonx.Value {
	if v.Missing() || v.Kind() == jsonx.Array {
		return v.Items()
	}
	return []*jsonx.Value{v}
}

// word returns a role or a type as it is compared.
func word(v *jsonx.Value) string { return strings.ToLower(strings.TrimSpace(v.Str())) }

// roleOf reads a role in any spelling that wire messages may have.
func roleOf(spelled string) (canonical.Role, error) {
	t, err := decodeOne(provider.OpenAIChat, wireMessage(spelled, "content", nil))
	return t.Role, err
}

func mediaBlock(mimeType, data, url, name string) canonical.Block {
	for _, text := range []string{data, url} {
		if head, rest, ok := strings.Cut(text, ";base64,"); ok && strings.HasPrefix(head, "data:") {
			mimeType, data, url = head[len("data:"):], rest, ""
		}
	}
	return canonical.Block{Kind: canonical.KindMedia, Media: &canonical.Media{Type: mimeType, Data: data, URL: url, Name: name}}
}

func reasoningBlock(text, signature string) canonical.Block {
	return canonical.Block{Kind: canonical.KindReasoning, Text: text, Signature: signature}
}

func redactedBlock(data string) canonical.Block {
	return canonical.Block{Kind: canonical.KindReasoning, Name: "redacted", Signature: data}
}

// appendText adds a text block, unless it would be empty.
func appendText(blocks []canonical.Block, text string) []canonical.Block {
	if text == "" {
		return blocks
	}
	return append(blocks, canonical.Text(text))
}

func hasKind(blocks []canonical.Block, kind canonical.Kind) bool {
	return slices.ContainsFunc(blocks, func(b canonical.Block) bool { return b.Kind == kind })
}

// note adds to metadata, unless value is empty.
func note(metadata *map[string]string, name, value string) {
	if value == "" {
		return
	}
	if *metadata == nil {
		*metadata = map[string]string{}
	}
	(*metadata)[name] = value
}

var timeLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
	"2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 UTC",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

// parseTime reads ISO 8601 as databases print it, or Unix time in any usual
// unit. A time with no zone is in UTC.
func parseTime(v *jsonx.Value) (time.Time, error) {
	text := strings.TrimSpace(literal(v))
	if text == "" {
		return time.Time{}, nil
	}
	iso := text
	if day := len(time.DateOnly); len(text) > day && text[day] == ' ' {
		iso = text[:day] + "T" + text[day+1:]
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, iso); err == nil {
			return t.UTC(), nil
		}
	}
	// Smaller numbers are counters or dates, such as 20260203, rather than days of 1973 or before.
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 1e8 && n < 1e19 {
		for n *= 1e6; n >= 1e17; {
			n /= 1000
		}
		return time.UnixMicro(int64(math.Round(n))).UTC(), nil
	}
	return time.Time{}, fmt.Errorf("the time %.40q is neither like 2026-02-03T09:00:00Z nor Unix time", text)
}

// timeOf is parseTime for a tool's log, where a time that is not understood is no reason to lose a turn.
func timeOf(v *jsonx.Value) time.Time {
	t, _ := parseTime(v)
	return t
}

// fenced writes code as Markdown.
func fenced(language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += fence
	}
	return fence + language + "\n" + strings.TrimSuffix(code, "\n") + "\n" + fence
}

// count reads a number that decides which turns are sent, so that a bad one must not pass for zero.
func count(object *jsonx.Value, name string) (int, error) {
	text := literal(object.Get(name))
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || n < 0 || n != math.Trunc(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%s: want a whole number, not %.40q", name, text)
	}
	return int(min(n, math.MaxInt32)), nil
}
