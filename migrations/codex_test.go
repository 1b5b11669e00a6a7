package migrations_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
)

func rollout(kind, payload string) string {
	return fmt.Sprintf(`{"type":%q,"payload":%s}`, kind, payload)
}

func codexSays(role, text string) string {
	return rollout("response_item", fmt.Sprintf(`{"type":"message","role":%q,"content":%q}`, role, text))
}

func TestCodex(t *testing.T) {
	meta := rollout("session_meta", `{"id":"s"}`)
	rollBack := func(n int) string {
		return rollout("event_msg", fmt.Sprintf(`{"type":"thread_rolled_back","num_turns":%d}`, n))
	}
	checkCases(t, []readCase{{
		name: "injected text is no user turn to roll back",
		text: lines(meta, codexSays("developer", "rules"), codexSays("user", "a"), codexSays("assistant", "A"), codexSays("user", "b"),
			codexSays("user", "<environment_context>"), codexSays("assistant", "B"), rollBack(1), codexSays("assistant", "again")),
		want: []string{"s [s: rules | u: a | a: A | a: again | +3]"},
	}, {
		name: "rolling back more than there is",
		text: lines(meta, codexSays("developer", "rules"), codexSays("user", "a"), rollBack(9), codexSays("user", "b")),
		want: []string{"s [s: rules | u: b | +1]"},
	}, {
		name: "everything rolled back", text: lines(meta, codexSays("user", "a"), rollBack(1)),
		failures: []string{"f: there are no messages"}, warnings: []string{"f: line 1: the session is skipped"},
	}, {
		name: "compaction with no replacement, twice",
		text: lines(meta, codexSays("user", "<environment_context>"), codexSays("user", "a"), codexSays("assistant", "A"),
			rollout("compacted", `{"message":"one"}`), codexSays("user", "b"), rollout("compacted", `{"message":"two"}`)),
		want: []string{"s [u: a | u: b | u: two | +6]"},
	}, {
		name: "items that are not portable",
		text: lines(meta, codexSays("user", "a"), rollout("response_item", `{"type":"ghost_snapshot"}`), rollout("response_item", `{"type":"web_search_call"}`),
			rollout("response_item", `{"type":"new"}`), codexSays("assistant", "A")),
		want: []string{"s [u: a | a: <web_search_call> A]"}, warnings: []string{`f: line 5: unknown type "new"`},
	}, {
		name: "output as a content list",
		text: lines(meta, rollout("response_item", `{"type":"function_call_output","call_id":"c","output":[{"type":"input_text","text":"out"}]}`)),
		want: []string{"s [t: #c=out]"},
	}, {
		name: "one document", text: `{"session":{"id":"s"},"items":[{"type":"message","role":"user","content":"a"}]}`,
		want: []string{"s [u: a]"},
	}, {
		name: "a fork, and then another session",
		text: lines(meta, rollout("session_meta", `{"id":"parent"}`), codexSays("user", "a"), rollout("session_meta", `{"id":"t"}`), codexSays("user", "b")),
		want: []string{"s [u: a]", "t [u: b]"},
	}})
}

func TestCodexCompactionKeepsTheNewestUserText(t *testing.T) {
	c := only(t, lines(rollout("session_meta", `{"id":"s"}`), codexSays("user", "oldest"), codexSays("user", strings.Repeat("x", 79_999)),
		codexSays("user", "b"), rollout("compacted", `{"message":"recap"}`)))
	if live := c.Live(); len(live) != 3 || len(live[0].Text()) != 79_999 {
		t.Errorf("got %d turns", len(live))
	}
}

func TestCodexKeepsFacts(t *testing.T) {
	c := only(t, lines(
		rollout("session_meta", `{"id":"s","model_provider":"openai","source":{"subagent":{"thread_spawn":{"parent_thread_id":"p"}}}}`),
		rollout("turn_context", `{"model":"gpt-x"}`), codexSays("assistant", "A"),
		rollout("event_msg", `{"type":"token_count","info":{"last_token_usage":{"input_tokens":9,"cached_input_tokens":4,"output_tokens":2}}}`)))
	same(t, "p", c.Parent)
	same(t, canonical.Origin{Format: "openai-responses", Provider: "openai", Model: "gpt-x"}, c.Turns[0].Origin)
	same(t, canonical.Usage{Input: 9, Output: 2, CacheRead: 4}, c.Turns[0].Usage)
}
