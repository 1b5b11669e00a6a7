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

func TestLangChainStandardBlocks(t *testing.T) {
	human := func(blocks string) string { return `[{"type":"human","data":{"content_blocks":[` + blocks + `]}}]` }
	ai := func(fields string) string { return `[{"type":"ai","data":{` + fields + `}}]` }
	checkCases(t, []readCase{{
		name: "text that is only in the blocks",
		text: `[{"lc":1,"type":"constructor","id":["HumanMessage"],"kwargs":{"content_blocks":[{"type":"text","text":"a"}]}},` +
			`{"type":"ai","content":"","contentBlocks":[{"type":"text","text":"A"},{"type":"tool_call","id":"c","name":"f","args":{}}]},` +
			`{"type":"tool","tool_call_id":"c","content_blocks":[{"type":"text","text":"r"}]}]`,
		want: []string{"[u: a | a: A f#c({}) | t: #c=r]"},
	}, {
		name: "blocks that repeat the content", text: ai(`"content":"A","content_blocks":[{"type":"text","text":"A"}]`), want: []string{"[a: A]"},
	}, {
		name: "plain text in each of its forms",
		text: human(`{"type":"text-plain","text":"a"},{"type":"file","source_type":"text","text":"b"},{"type":"text-plain","base64":"Yw=="},` +
			`{"type":"text-plain","mimeType":"text/markdown","url":"https://example.com/d.md"}`),
		want: []string{"[u: a b <text/plain> <text/markdown>]"},
	}, {
		name: "files that the provider holds",
		text: human(`{"type":"file","fileId":"f1"},{"type":"image","file_id":"f2"},{"type":"text-plain","file_id":"f3"},{"type":"file","source_type":"id","id":"f4"}`),
		want: []string{"[u: <file> <image> <text-plain> <file>]"},
	}, {
		name: "reasoning in a wrapper, or as a text",
		text: ai(`"content":[{"type":"non_standard","value":{"type":"thinking","text":"x"}},{"type":"text","thought":true,"text":"y"},{"type":"non_standard","value":{"type":"new"}}]`),
		want: []string{"[a: ~x ~y <non_standard>]"},
	}, {
		name: "an invalid call beside a valid one",
		text: ai(`"tool_calls":[{"id":"c","name":"f","args":{}}],"content_blocks":[{"type":"tool_call","id":"c","name":"f","args":{}},{"type":"invalid_tool_call","id":"d","name":"g","args":"{x"}]`),
		want: []string{"[a: f#c({}) g#d({x)]"},
	}, {
		name: "the provider's own tools",
		text: ai(`"content_blocks":[{"type":"server_tool_call","id":"s","name":"web_search","args":{}},{"type":"server_tool_call_result","toolCallId":"s"},{"type":"server_tool_result","tool_call_id":"s"}]`),
		want: []string{"[a: <server_tool_call> <server_tool_call_result> <server_tool_result>]"},
	}, {
		name: "a refusal as a block", text: ai(`"content_blocks":[{"type":"refusal","refusal":"No."}]`), want: []string{"[a: No.]"},
	}, {
		name: "a refusal beside the content", text: ai(`"content":"","additional_kwargs":{"refusal":"No."}`), want: []string{"[a: No.]"},
	}})

	for _, data := range []string{`"AQI="`, `{"0":1,"1":2}`, `{"type":"Buffer","data":[1,2]}`} {
		got := only(t, human(`{"type":"file","mimeType":"application/pdf","metadata":{"filename":"a.pdf"},"data":`+data+`}`))
		same(t, &canonical.Media{Type: "application/pdf", Data: "AQI=", Name: "a.pdf"}, got.Turns[0].Blocks[0].Media)
	}

	redacted := only(t, ai(`"response_metadata":{"model_provider":"anthropic","output_version":"v1"},`+
		`"content":[{"type":"non_standard","value":{"type":"redacted_thinking","data":"S"}},{"type":"text","text":"A"}]`)).Turns[0]
	same(t, []string{"anthropic", "S"}, []string{redacted.Origin.Format, redacted.Blocks[0].Signature})
}
