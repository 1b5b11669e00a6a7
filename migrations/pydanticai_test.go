package migrations_test

import (
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

func pydanticList(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

// pydanticRequest and pydanticResponse take further fields, each with a comma after it.
func pydanticRequest(fields string, parts ...string) string {
	return `{` + fields + `"kind":"request","parts":` + pydanticList(parts...) + `}`
}

func pydanticResponse(fields string, parts ...string) string {
	return `{` + fields + `"kind":"response","parts":` + pydanticList(parts...) + `}`
}

func pydanticPart(kind, content string) string {
	return `{"part_kind":"` + kind + `","content":"` + content + `"}`
}

var pydanticQuestion = pydanticRequest("", pydanticPart("user-prompt", "a"))

const pydanticCallPart = `{"part_kind":"tool-call","tool_name":"f","tool_call_id":"c","args":null}`

func TestPydanticAI(t *testing.T) {
	const again = "\n\nFix the errors and try again."
	checkCases(t, []readCase{{
		name: "one request has several roles",
		text: pydanticList(pydanticResponse("", pydanticCallPart), pydanticRequest("",
			`{"part_kind":"tool-return","tool_name":"f","tool_call_id":"c","content":{"n":1}}`, pydanticPart("system-prompt", "s"), pydanticPart("user-prompt", "a"))),
		want: []string{`[a: f#c({}) | t: #c={"n":1} | s: s | u: a]`},
	}, {
		name: "arguments in each form",
		text: pydanticList(pydanticResponse("",
			`{"part_kind":"tool-call","tool_name":"f","args":"{\"a\": 1}"}`, `{"part_kind":"tool-call","tool_name":"f","args":""}`,
			`{"part_kind":"tool-call","tool_name":"f","args":{"args_json":"{\"b\":2}"}}`, `{"part_kind":"tool-call","tool_name":"f","args":{"args_dict":{"c":3}}}`)),
		want: []string{`[a: f#({"a": 1}) f#({}) f#({"b":2}) f#({"c":3})]`},
	}, {
		name: "retries with and without a tool",
		text: pydanticList(pydanticRequest("",
			`{"part_kind":"retry-prompt","tool_name":"f","tool_call_id":"c","content":[{"msg":"bad"}]}`,
			`{"part_kind":"retry-prompt","tool_name":null,"tool_call_id":"pyd_ai_1","content":"x"}`,
			`{"part_kind":"tool-return","tool_name":"f","tool_call_id":"d","content":"no","outcome":"denied"}`)),
		want: []string{`[t: #c![{"msg":"bad"}]` + again + " | u: Validation feedback:\nx" + again + " | t: #d!no]"},
	}, {
		name: "the user's files",
		text: pydanticList(pydanticRequest("", `{"part_kind":"user-prompt","content":["a",{"kind":"text-content","content":"b"},{"kind":"cache-point"},`+
			`{"kind":"image-url","url":"https://example.com/x"},{"kind":"document-url","url":"https://example.com/x.pdf?v=1"},`+
			`{"kind":"binary","data":"AA==","media_type":"audio/wav"},{"kind":"uploaded-file","file_id":"file-1"}]}`)),
		want: []string{"[u: a b <image/*> <application/pdf> <audio/wav> [Attachment not in the export: file-1]]"},
	}, {
		name: "a tool's files, and data that looks like one",
		text: pydanticList(pydanticRequest("",
			`{"part_kind":"tool-return","tool_call_id":"c","content":["r",{"kind":"binary","data":"AA==","media_type":"image/png"}]}`,
			`{"part_kind":"tool-return","tool_call_id":"d","content":[{"kind":"binary"}]}`)),
		want: []string{`[t: #c=r | t: #d=[{"kind":"binary"}]]`},
	}, {
		name: "the provider's own tools",
		text: pydanticList(pydanticResponse("", `{"part_kind":"builtin-tool-call","tool_name":"web_search","tool_call_id":"s","args":{}}`,
			`{"part_kind":"builtin-tool-return","tool_name":"web_search","tool_call_id":"s","content":[{"title":"T","encrypted_content":"X"}]}`, pydanticPart("text", "A"))),
		want: []string{`[a: web_search#s({}) | t: #s=[{"title":"T"}] | a: A]`},
	}, {
		name: "a summary replaces all before it",
		text: pydanticList(pydanticQuestion, pydanticResponse("", pydanticPart("text", "old"), pydanticPart("compaction", "S"), pydanticPart("text", "A"))),
		want: []string{"[summary: S | a: A | +2]"},
	}, {
		name: "an encrypted summary replaces nothing",
		text: pydanticList(pydanticQuestion, pydanticResponse(`"provider_name":"openai","provider_response_id":"resp_1",`,
			`{"part_kind":"compaction","content":null,"id":"cmp_1","provider_details":{"encrypted_content":"X"}}`)),
		want: []string{"[u: a | a: <compaction>]"},
	}, {
		name: "speech and a generated file",
		text: pydanticList(pydanticRequest("", `{"part_kind":"speech","transcript":"a"}`, `{"part_kind":"tool-availability-delta","tools_added":["f"]}`),
			pydanticResponse("", `{"part_kind":"speech","audio":{"kind":"binary","data":"AA==","media_type":"audio/wav"}}`,
				`{"part_kind":"file","content":{"kind":"binary","data":"AA==","media_type":"image/png"}}`)),
		want: []string{"[u: a | a: <audio/wav> <image/png>]"},
	}, {
		name: "an unknown part with content", text: pydanticList(pydanticQuestion, pydanticResponse("", pydanticPart("new", "x"))),
		failures: []string{`f: line 1: message 2: part 1: a part of the unknown type "new"`},
	}, {
		name: "an unknown part with none", text: pydanticList(pydanticQuestion, pydanticRequest("", `{"part_kind":"new"}`)),
		want: []string{"[u: a]"}, warnings: []string{`f: line 1: unknown type "new"`},
	}, {
		name: "a message of another format", text: pydanticList(pydanticQuestion, `{"role":"model","parts":[{"text":"A"}]}`),
		failures: []string{"f: line 1: message 2: it has no parts"},
	}, {
		name: "a message on each line", text: lines(pydanticQuestion, pydanticResponse("", pydanticPart("text", "A"))), want: []string{"[u: a | a: A]"},
	}})
}

func TestPydanticAIInstructions(t *testing.T) {
	first := pydanticRequest(`"instructions":"One.",`, pydanticPart("system-prompt", "Prompt."), pydanticPart("user-prompt", "a"))
	answer := pydanticResponse("", pydanticCallPart)
	for name, c := range map[string]struct{ last, want string }{
		"they join the system prompt":  {pydanticRequest(`"instructions":"Two.",`, pydanticPart("user-prompt", "b")), "Prompt.\n\nTwo."},
		"the last results leave them":  {pydanticRequest("", pydanticPart("tool-return", "r")), "Prompt.\n\nOne."},
		"a run without any ends them":  {pydanticQuestion, ""},
		"they are the same as earlier": {pydanticRequest(`"instructions":"One.",`, pydanticPart("user-prompt", "b")), "Prompt.\n\nOne."},
	} {
		t.Run(name, func(t *testing.T) {
			turns := only(t, pydanticList(first, answer, c.last)).Turns
			same(t, c.want, turns[len(turns)-1].Setup.System)
		})
	}
}

func TestPydanticAIFacts(t *testing.T) {
	for name, c := range map[string]struct {
		usage string
		want  canonical.Usage
	}{
		"new": {
			`{"input_tokens":9,"output_tokens":5,"cache_read_tokens":4,"cache_write_tokens":2,"details":{"reasoning_tokens":3}}`,
			canonical.Usage{Input: 9, Output: 5, CacheRead: 4, CacheWrite: 2, Reasoning: 3},
		},
		"old": {
			`{"request_tokens":9,"response_tokens":2,"total_tokens":14,"details":{"cached_content_tokens":4,"thoughts_tokens":3}}`,
			canonical.Usage{Input: 9, Output: 5, CacheRead: 4, Reasoning: 3},
		},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, c.want, only(t, pydanticList(pydanticResponse(`"usage":`+c.usage+`,`, pydanticCallPart))).Turns[0].Usage)
		})
	}

	got := only(t, pydanticList(pydanticResponse(`"vendor_id":"msg_1","model_name":"m","provider_name":"anthropic","finish_reason":"stop",`+
		`"provider_details":{"finish_reason":"end_turn"},"timestamp":"2026-02-03T09:00:00Z","metadata":{"tag":"x"},"state":"interrupted",`, pydanticCallPart))).Turns[0]
	same(t, []string{"msg_1", "msg_1", "end_turn", "x"}, []string{got.Key, got.Billing.ResponseID, got.Stop, got.Metadata["tag"]})
	same(t, canonical.Origin{Format: "anthropic", Provider: "anthropic", Model: "m"}, got.Origin)
	same(t, time.Date(2026, 2, 3, 9, 0, 0, 0, time.UTC), got.Time)
	same(t, true, got.Partial)

	image := only(t, pydanticList(pydanticRequest("", `{"part_kind":"user-prompt","content":[{"kind":"binary","data":"-_8=","media_type":"image/png"}]}`)))
	same(t, "+/8=", image.Turns[0].Blocks[0].Media.Data)
}

func TestPydanticAISignaturesGoBackToTheirMaker(t *testing.T) {
	const thought = `{"part_kind":"thinking","content":"x","signature":"U0lH"}`
	const item = `{"part_kind":"thinking","id":"rs_1","content":"x","signature":"U0lH"},{"part_kind":"thinking","id":"rs_1","content":"y"}`
	for name, c := range map[string]struct {
		maker, model, parts string
		format              provider.Format
		want                string
	}{
		"thinking":          {"anthropic", "claude-sonnet-4-5", thought, provider.Anthropic, `"signature":"U0lH"`},
		"redacted":          {"anthropic", "claude-sonnet-4-5", `{"part_kind":"thinking","id":"redacted_thinking","signature":"U0lH"}`, provider.Anthropic, `"data":"U0lH"`},
		"a reasoning item":  {"openai", "gpt-5", item, provider.OpenAIResponses, `"text":"x"},{"type":"summary_text","text":"y"}],"encrypted_content":"U0lH"`},
		"before its part":   {"google-gla", "gemini-2.5-pro", thought, provider.Gemini, `}},"thoughtSignature":"U0lH"`},
		"on its part":       {"google-vertex", "gemini-2.5-pro", `{"part_kind":"text","content":"A","provider_details":{"thought_signature":"U0lH"}}`, provider.Gemini, `"U0lH"`},
		"named by the part": {"", "claude-sonnet-4-5", strings.Replace(thought, "{", `{"provider_name":"anthropic",`, 1), provider.Anthropic, `"U0lH"`},
		"an unknown origin": {"other", "m", thought, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			text := pydanticList(pydanticQuestion, pydanticResponse(`"provider_name":"`+c.maker+`","model_name":"`+c.model+`",`, c.parts, pydanticCallPart))
			checkSignatureGoesTo(t, text, c.format, c.want)
		})
	}
}

// checkSignatureGoesTo checks that the export to one format has want, and that no other has the signature U0lH.
func checkSignatureGoesTo(t *testing.T, text string, format provider.Format, want string) {
	t.Helper()
	h := newHistory()
	c := only(t, text)
	c.ID = "c"
	store(t, h, c)
	for _, target := range []provider.Format{provider.Anthropic, provider.OpenAIChat, provider.OpenAIResponses, provider.Gemini} {
		body := export(t, h, c.ID, target)
		if target == format && !strings.Contains(body, want) || target != format && strings.Contains(body, "U0lH") {
			t.Errorf("to %s: %s", target, body)
		}
	}
}

func TestPydanticAIMessagesThatNameTheirConversation(t *testing.T) {
	const (
		ask    = `{"kind":"request","conversation_id":null,"parts":[{"part_kind":"user-prompt","content":"a"}]}`
		answer = `{"kind":"response","conversation_id":"c","usage":{"input_tokens":9,"cache_read_tokens":4},"parts":[{"part_kind":"text","content":"A"}]}`
	)
	c := only(t, "["+ask+","+answer+"]")
	same(t, []string{"[u: a | a: A]", "pydantic-ai"}, []string{sketch(c), c.Source})
	same(t, 4, c.Turns[1].Usage.CacheRead)
	same(t, 4, only(t, answer).Turns[0].Usage.CacheRead)
}
