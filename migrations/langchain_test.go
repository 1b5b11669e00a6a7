package migrations_test

import (
	"testing"

	"github.com/histstore/histstore/canonical"
)

func TestLangChain(t *testing.T) {
	checkCases(t, []readCase{{
		name: "JavaScript's path, with no type in kwargs",
		text: `[{"lc":1,"type":"constructor","id":["langchain_core","messages","HumanMessageChunk"],"kwargs":{"content":"a"}},` +
			`{"lc":1,"type":"constructor","id":["x","ChatMessage"],"kwargs":{"role":"assistant","content":"A"}}]`,
		want: []string{"[u: a | a: A]"},
	}, {
		name: "what is never sent",
		text: `[{"lc":1,"type":"not_implemented","id":["x"],"repr":"X()"},{"type":"remove","data":{"id":"1","content":""}},{"type":"AIMessageChunk","data":{"content":"A"}}]`,
		want: []string{"[a: A]"},
	}, {
		name: "copies serve only when both lists are empty",
		text: `[{"type":"ai","data":{"id":"run-1","tool_call_chunks":[{"name":"f","args":"{\"a","id":null}]}},` +
			`{"type":"ai","data":{"content":[{"type":"tool_use","id":"t","name":"g","input":{}}],"tool_calls":[]}},` +
			`{"type":"ai","data":{"invalid_tool_calls":[{"name":"h","args":"x","id":"i"}],"tool_call_chunks":[{"name":"copy"}]}}]`,
		want: []string{`[a: f#({"a) | a: g#t({}) | a: h#i(x)]`},
	}, {
		name: "media in three forms",
		text: `[{"type":"human","data":{"content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA=="}},{"type":"image","base64":"AA==","mime_type":"image/gif"},` +
			`{"type":"image","source":{"type":"base64","media_type":"image/webp","data":"AA=="}}]}}]`,
		want: []string{"[u: <image/png> <image/gif> <image/webp>]"},
	}, {
		name: "a tool's content is data", text: `[{"type":"tool","data":{"tool_call_id":"c","content":[{"type":"city","name":"Oslo"}]}}]`,
		want: []string{`[t: #c=[{"type":"city","name":"Oslo"}]]`},
	}, {
		name: "a graph's state", text: `{"thread_id":"t","messages":[{"type":"human","content":"a"},{"type":"ai","content":"A"}]}`,
		want: []string{"t [u: a | a: A]"},
	}, {
		name: "a dump of the SQL history table",
		text: lines(`{"id":1,"session_id":"x","message":"{\"type\":\"human\",\"data\":{\"content\":\"a\"}}"}`, `{"id":2,"session_id":"y","message":{"type":"human","data":{"content":"b"}}}`),
		want: []string{"x [u: a]", "y [u: b]"},
	}, {
		name: "a wire format is named", text: `[{"type":"human","data":{"content":"a"}}]`, from: "anthropic", failures: []string{"f: line 1: this is not anthropic"},
	}, {
		name: "it is named for a wire format", text: `[{"role":"user","content":"a"}]`, from: "langchain", failures: []string{"f: line 1: this is not langchain"},
	}})

	got := only(t, `[{"type":"ai","data":{"id":"run-1","content":"A","response_metadata":{"model_provider":"openai","model_name":"gpt-x","finish_reason":"stop"},`+
		`"usage_metadata":{"input_tokens":9,"output_tokens":5,"output_token_details":{"reasoning":3}}}}]`).Turns[0]
	same(t, []string{"run-1", "stop"}, []string{got.Key, got.Stop})
	same(t, canonical.Origin{Format: "openai-chat", Provider: "openai", Model: "gpt-x"}, got.Origin)
	same(t, canonical.Usage{Input: 9, Output: 5, Reasoning: 3}, got.Usage)
}
