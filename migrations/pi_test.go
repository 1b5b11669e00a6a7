package migrations_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

const piHeader = `{"type":"session","version":3,"id":"s"}`

func piEntry(kind string, id, parent int, rest string) string {
	link := "null"
	if parent > 0 {
		link = fmt.Sprintf(`"%d"`, parent)
	}
	return fmt.Sprintf(`{"type":%q,"id":"%d","parentId":%s,%s}`, kind, id, link, rest)
}

func piSays(id, parent int, role, rest string) string {
	return piEntry("message", id, parent, fmt.Sprintf(`"message":{"role":%q,%s}`, role, rest))
}

func TestPi(t *testing.T) {
	start := lines(piHeader, piSays(1, 0, "user", `"content":"a"`), piSays(2, 1, "assistant", `"content":"A"`))
	checkCases(t, []readCase{{
		name: "the last entry leads, whatever its type",
		text: start + lines(piSays(3, 2, "user", `"content":"b"`), piEntry("label", 4, 2, `"label":"x"`)),
		want: []string{"s [u: a | a: A | +1]"},
	}, {
		name: "a failed answer goes with its results",
		text: start + lines(piSays(3, 2, "assistant", `"stopReason":"error","content":[{"type":"toolCall","id":"c","name":"f"},{"type":"toolCall","id":"d","name":"f"}]`),
			piSays(4, 3, "toolResult", `"toolCallId":"c"`), piSays(5, 4, "toolResult", `"toolCallId":"d"`), piSays(6, 5, "user", `"content":"b"`)),
		want: []string{"s [u: a | a: A | u: b | +3]"},
	}, {
		name: "text from extensions",
		text: start + lines(piSays(3, 2, "hookMessage", `"content":"b"`), piSays(4, 3, "custom", `"content":"c","display":false`),
			piEntry("custom_message", 5, 4, `"content":[{"type":"image","mimeType":"image/png","data":"AA=="}]`)),
		want: []string{"s [u: a | a: A | u: b | u: c | u: <image/png>]"},
	}, {
		name: "a compaction off the path",
		text: start + lines(piEntry("compaction", 3, 2, `"summary":"no","firstKeptEntryId":"2"`), piSays(4, 2, "user", `"content":"b"`)),
		want: []string{"s [u: a | a: A | u: b | +1]"},
	}, {
		name: "the last compaction keeps from an entry that is no message",
		text: start + lines(piEntry("model_change", 3, 2, `"modelId":"m"`), piSays(4, 3, "user", `"content":"b"`), piEntry("compaction", 5, 4, `"summary":"one","firstKeptEntryId":"2"`),
			piSays(6, 5, "user", `"content":"c"`), piEntry("compaction", 7, 6, `"summary":"two","firstKeptEntryId":"3"`)),
		want: []string{"s [summary: two | u: b | u: c | +3]"},
	}, {
		name: "a cycle", text: lines(piHeader, piSays(1, 1, "user", `"content":"a"`)),
		want: []string{"s [u: a]"}, warnings: []string{"f: line 2: its parents form a cycle"},
	}, {
		name: "two sessions in one file", text: start + strings.Replace(start, `"s"`, `"t"`, 1),
		want: []string{"s [u: a | a: A]", "t [u: a | a: A]"},
	}, {
		name: "another tool is named", text: start, from: "codex", failures: []string{"f: line 1: this is not codex: it is a log of pi"},
	}})
}

func TestPiReasoningReturnsToItsProvider(t *testing.T) {
	long := "fc_" + strings.Repeat("x", 400)
	for _, c := range []struct {
		api, model, content string
		home                provider.Format
		want                []string
	}{
		{"anthropic-messages", "claude-x", `{"type":"thinking","thinking":"t","thinkingSignature":"SIGNED"},{"type":"thinking","redacted":true,"thinkingSignature":"SIGNED2"},{"type":"text","text":"A"}`,
			provider.Anthropic, []string{`"signature":"SIGNED"`, `"redacted_thinking","data":"SIGNED2"`}},
		{"openai-responses", "gpt-x", `{"type":"thinking","thinkingSignature":"{\"type\":\"reasoning\",\"id\":\"rs_1\",\"encrypted_content\":\"SIGNED\"}"},` +
			`{"type":"text","text":"A","textSignature":"{\"v\":1,\"id\":\"msg_1\"}"},{"type":"toolCall","id":"call_1|fc_1","name":"f"},{"type":"toolCall","id":"call_2|` + long + `","name":"f"}`,
			provider.OpenAIResponses, []string{`"encrypted_content":"SIGNED"`, `"id":"rs_1"`, `"id":"msg_1"`, `"id":"fc_1"`}},
		{"google-generative-ai", "gemini-x", `{"type":"toolCall","id":"c","name":"f","thoughtSignature":"SIGNED"}`, provider.Gemini, []string{`"thoughtSignature":"SIGNED"`}},
	} {
		conversation := only(t, lines(piHeader, piSays(1, 0, "user", `"content":"a"`),
			piSays(2, 1, "assistant", fmt.Sprintf(`"api":%q,"model":%q,"content":[%s],"usage":{"input":1,"cacheRead":2,"output":4}`, c.api, c.model, c.content))))
		same(t, canonical.Usage{Input: 3, Output: 4, CacheRead: 2}, conversation.Turns[1].Usage)
		h := newHistory()
		store(t, h, conversation)
		for _, target := range provider.Formats() {
			body := export(t, h, "s", target)
			if target != c.home && target != provider.Bedrock && strings.Contains(body, "SIGNED") || strings.Contains(body, long) {
				t.Errorf("%s to %s: %s", c.api, target, body)
			}
			for _, want := range c.want {
				if target == c.home && !strings.Contains(body, want) {
					t.Errorf("%s: no %s in %s", c.api, want, body)
				}
			}
		}
	}
}
