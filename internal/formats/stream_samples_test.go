package formats

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strings"

	"github.com/histstore/histstore/internal/stream"
)

// A sample is an invented stream, and the response that it stands for.
type sample struct {
	name, format, stream, want string
	text, reasoning            string // its deltas, joined
}

func sseOf(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func chatChunks(deltas ...string) string {
	var out string
	for _, delta := range deltas {
		out += sseOf(`{"choices":[{"index":0,"delta":` + delta + `}]}`)
	}
	return out
}

func chatOf(deltas ...string) string { return chatChunks(deltas...) + sseOf(stream.DoneMark) }

func chatWith(members string) string {
	return `{"choices":[{"index":0,"message":{"role":"assistant",` + members + `}}]}`
}

func calls(fragments string) string { return `{"tool_calls":[` + fragments + `]}` }

func withChecksum(b []byte) []byte { return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }

func preludeOf(size, headers int) []byte {
	return withChecksum(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(size)), uint32(headers)))
}

func rawFrame(headers []byte, payload string) string {
	frame := append(preludeOf(16+len(headers)+len(payload), len(headers)), headers...)
	return string(withChecksum(append(frame, payload...)))
}

func frameOf(payload string, headers ...string) string {
	b := []byte("\x01t\x08........") // a timestamp, which is passed over
	for i := 0; i < len(headers); i += 2 {
		b = append(append(append(b, byte(len(headers[i]))), headers[i]...), 7)
		b = append(binary.BigEndian.AppendUint16(b, uint16(len(headers[i+1]))), headers[i+1]...)
	}
	return rawFrame(b, payload)
}

// framesOf and namedOf take events written as "name payload".
func framesOf(events ...string) string {
	var out string
	for _, e := range events {
		name, payload, _ := strings.Cut(e, " ")
		out += frameOf(payload, ":message-type", "event", ":event-type", name)
	}
	return out
}

func namedOf(events ...string) string {
	var out string
	for _, e := range events {
		name, payload, _ := strings.Cut(e, " ")
		out += "event: " + name + "\n" + sseOf(payload)
	}
	return out
}

func invoked(events []string) string {
	var out string
	for _, e := range events {
		out += framesOf(`chunk {"bytes":"` + base64.StdEncoding.EncodeToString([]byte(e)) + `"}`)
	}
	return out
}

var anthropicEvents = []string{
	`{"type":"message_start","message":{"type":"message","model":"m","content":[],"stop_reason":null,"usage":{"input_tokens":7,"output_tokens":1}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hm."}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`,
	`{"type":"content_block_stop","index":0}`,
	`{"type":"ping"}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"citations_delta","citation":{"url":"u"}}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Rain \ud83c"}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"\udf27 å"}}`,
	`{"type":"content_block_stop","index":1}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"n\": 1"}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":".50}"}}`,
	`{"type":"content_block_stop","index":2}`,
	`{"type":"content_block_start","index":3,"content_block":{"type":"server_tool_use","id":"b","name":"g","input":{}}}`,
	`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":""}}`,
	`{"type":"content_block_stop","index":3}`,
	`{"type":"content_block_start","index":4,"content_block":{"type":"novel","content":null}}`,
	`{"type":"content_block_delta","index":4,"delta":{"type":"novel_delta","content":"x"}}`,
	`{"type":"content_block_stop","index":4}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":9}}`,
	`{"type":"message_stop"}`,
}

const anthropicResponse = `{"type":"message","model":"m","stop_reason":"tool_use","usage":{"input_tokens":7,"output_tokens":9},"content":[
	{"type":"thinking","thinking":"Hm.","signature":"c2ln"},{"type":"text","text":"Rain 🌧 å","citations":[{"url":"u"}]},
	{"type":"tool_use","id":"a","name":"f","input":{"n":1.50}},{"type":"server_tool_use","id":"b","name":"g","input":{}},{"type":"novel","content":"x"}]}`

var bedrockEvents = []string{
	`messageStart {"role":"assistant","p":"abc"}`,
	`contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"text":"Hm."}}}`,
	`contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"signature":"c2ln"}}}`,
	`contentBlockStop {"contentBlockIndex":0}`,
	`contentBlockStart {"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"a","name":"f"}}}`,
	`contentBlockDelta {"contentBlockIndex":1,"delta":{"toolUse":{"input":"{\"n\""}}}`,
	`contentBlockDelta {"contentBlockIndex":1,"delta":{"toolUse":{"input":":1}"}}}`,
	`contentBlockStop {"contentBlockIndex":1}`,
	`contentBlockDelta {"contentBlockIndex":2,"delta":{"reasoningContent":{"redactedContent":"YQ=="}}}`,
	`contentBlockDelta {"contentBlockIndex":2,"delta":{"reasoningContent":{"redactedContent":"Yg=="}}}`,
	`contentBlockStop {"contentBlockIndex":2}`,
	`contentBlockDelta {"contentBlockIndex":3,"delta":{"text":"Wet"}}`,
	`contentBlockDelta {"contentBlockIndex":3,"delta":{"citation":{"title":"t"}}}`,
	`contentBlockStop {"contentBlockIndex":3}`,
	`contentBlockStart {"contentBlockIndex":4,"start":{"toolResult":{"toolUseId":"a","type":"r"}}}`,
	`contentBlockDelta {"contentBlockIndex":4,"delta":{"toolResult":[{"text":"2"}]}}`,
	`contentBlockStop {"contentBlockIndex":4}`,
	`messageStop {"stopReason":"end_turn","p":"a"}`,
	`metadata {"usage":{"inputTokens":7}}`,
}

const bedrockResponse = `{"stopReason":"end_turn","usage":{"inputTokens":7},"output":{"message":{"role":"assistant","content":[
	{"reasoningContent":{"reasoningText":{"text":"Hm.","signature":"c2ln"}}},{"toolUse":{"toolUseId":"a","name":"f","input":{"n":1}}},
	{"reasoningContent":{"redactedContent":"YWI="}},{"citationsContent":{"content":[{"text":"Wet"}],"citations":[{"title":"t"}]}},
	{"toolResult":{"toolUseId":"a","type":"r","content":[{"text":"2"}]}}]}}}`

var geminiEvents = []string{
	`{"candidates":[{"content":{"role":"model","parts":[{"text":"H","thought":true}]}}],"usageMetadata":{"totalTokenCount":1}}`,
	`{"candidates":[{"content":{"parts":[{"text":"m.","thought":true},{"text":"W"}]}}]}`,
	`{"candidates":[{"index":1,"content":{"parts":[{"text":"other"}]}}]}`,
	`{"candidates":[{"content":{"parts":[{"text":"e"}]},"citationMetadata":{"citations":[1]}}]}`,
	`{"candidates":[{"content":{"parts":[{"text":"t","thoughtSignature":"c2ln"}]},"citationMetadata":{"citations":[2]}}]}`,
	`{"candidates":[{"content":{"parts":[{"text":"}]"},{"functionCall":{"name":"f","args":{}}}]}}]}`,
	`{"candidates":[{"content":{"parts":[{"text":""}]},"finishReason":"STOP"}],"usageMetadata":{"totalTokenCount":9}}`,
}

const geminiResponse = `{"usageMetadata":{"totalTokenCount":9},"candidates":[{"finishReason":"STOP","citationMetadata":{"citations":[1,2]},"content":{"role":"model","parts":[
	{"text":"Hm.","thought":true},{"text":"We"},{"text":"t","thoughtSignature":"c2ln"},{"text":"}]"},{"functionCall":{"name":"f","args":{}}}]}}]}`

const (
	reasoningItem = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"whole"}`
	messageItem   = `{"type":"message","status":"completed","content":[{"type":"output_text","text":"Wet"}]}`
	callItem      = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`
	allItems      = reasoningItem + "," + messageItem + "," + callItem
)

var responsesEvents = []string{
	`{"type":"response.created","response":{"model":"m","status":"in_progress","output":[]}}`,
	`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"wh"}}`,
	`{"type":"response.reasoning_summary_text.delta","output_index":0,"summary_index":0,"delta":"Hm."}`,
	`{"type":"response.output_item.done","output_index":0,"item":` + reasoningItem + `}`,
	`{"type":"response.output_item.done","output_index":1,"item":` + messageItem + `}`,
	`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"a","name":"f"}}`,
	`{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{"}`,
	`{"type":"response.output_item.done","output_index":2,"item":` + callItem + `}`,
}

const (
	responsesResponse = `{"model":"m","status":"completed","output":[` + allItems + `]}`
	twoCalls          = `"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}},{"id":"b","function":{"name":"g","arguments":"{}"}}]`
)

var interactionEvents = []string{
	`{"event_type":"interaction.created","interaction":{"id":"","model":"m","object":"interaction","status":"in_progress"}}`,
	`{"event_type":"interaction.status_update","interaction_id":"","status":"in_progress"}`,
	`{"event_type":"step.start","index":0,"step":{"type":"thought"}}`,
	`{"event_type":"step.delta","index":0,"delta":{"type":"thought_summary","content":{"type":"text","text":"H"}}}`,
	`{"event_type":"step.delta","index":0,"delta":{"type":"thought_summary","content":{"type":"text","text":"m."}}}`,
	`{"event_type":"step.delta","index":0,"delta":{"type":"thought_signature","signature":"c2ln"}}`,
	`{"event_type":"step.stop","index":0}`,
	`{"event_type":"step.start","index":1,"step":{"type":"function_call","id":"a","name":"f","arguments":{}}}`,
	`{"event_type":"step.delta","index":1,"delta":{"type":"arguments_delta","arguments":"{\"n\""}}`,
	`{"event_type":"step.delta","index":1,"delta":{"type":"arguments_delta","arguments":":1}"}}`,
	`{"event_type":"step.stop","index":1}`,
	`{"event_type":"step.start","index":2,"step":{"type":"google_search_call","id":"s"}}`,
	`{"event_type":"step.delta","index":2,"delta":{"type":"google_search_call","arguments":{"queries":["rain"]},"signature":"cw=="}}`,
	`{"event_type":"step.stop","index":2}`,
	`{"event_type":"step.start","index":3,"step":{"type":"model_output","content":[{"type":"text","text":"W"}]}}`,
	`{"event_type":"step.delta","index":3,"delta":{"type":"text","text":"et"}}`,
	`{"event_type":"step.delta","index":3,"delta":{"type":"text_annotation_delta","annotations":[{"type":"url_citation"}]}}`,
	`{"event_type":"step.delta","index":3,"delta":{"type":"audio","mime_type":"audio/l16","data":"YQ=="}}`,
	`{"event_type":"step.delta","index":3,"delta":{"type":"audio","data":"Yg=="}}`,
	`{"event_type":"step.stop","index":3}`,
	`{"event_type":"step.start","index":4,"step":{"type":"function_call","id":"b","name":"g","arguments":{}}}`,
	`{"event_type":"step.stop","index":4}`,
	`{"event_type":"interaction.completed","interaction":{"status":"requires_action","usage":{"total_input_tokens":7}}}`,
}

const interactionResponse = `{"id":"","model":"m","object":"interaction","status":"requires_action","usage":{"total_input_tokens":7},"steps":[
	{"type":"thought","summary":[{"type":"text","text":"Hm."}],"signature":"c2ln"},{"type":"function_call","id":"a","name":"f","arguments":{"n":1}},
	{"type":"google_search_call","id":"s","arguments":{"queries":["rain"]},"signature":"cw=="},
	{"type":"model_output","content":[{"type":"text","text":"Wet","annotations":[{"type":"url_citation"}]},{"type":"audio","mime_type":"audio/l16","data":"YWI="}]},
	{"type":"function_call","id":"b","name":"g","arguments":{}}]}`

var samples = []sample{
	{"interactions", "gemini-interactions", sseOf(interactionEvents...), interactionResponse, "Wet", "Hm."},
	{
		"interactions with all in the last event", "gemini-interactions",
		sseOf(`{"event_type":"interaction.completed","interaction":` + strings.ReplaceAll(interactionResponse, "\n", "") + "}"), interactionResponse, "Wet", "Hm.",
	},
	{"anthropic", "anthropic", sseOf(anthropicEvents...), anthropicResponse, "Rain 🌧 å", "Hm."},
	{"anthropic in frames", "anthropic", invoked(anthropicEvents), anthropicResponse, "Rain 🌧 å", "Hm."},
	{"bedrock", "bedrock", framesOf(bedrockEvents...), bedrockResponse, "Wet", "Hm."},
	{"bedrock as text", "bedrock", namedOf(bedrockEvents...), bedrockResponse, "Wet", "Hm."},
	{"gemini", "gemini", sseOf(geminiEvents...), geminiResponse, "Wet}]", "Hm."},
	{"gemini array", "gemini", "[" + strings.Join(geminiEvents, ",\r\n") + "]", geminiResponse, "Wet}]", "Hm."},
	{
		"responses", "openai-responses",
		sseOf(responsesEvents...) + sseOf(`{"type":"response.completed","response":`+responsesResponse+`}`), responsesResponse, "Wet", "Hm.",
	},
	{
		"responses that end with no output", "openai-responses",
		sseOf(responsesEvents...) + sseOf(`{"type":"response.completed","response":{"status":"completed","output":[]}}`), responsesResponse, "Wet", "Hm.",
	},
	{
		"ollama", "ollama", `{"message":{"role":"assistant","content":"","thinking":"Hm."},"done":false}
		{"message":{"content":"W","tool_calls":[{"function":{"name":"f","arguments":{}}}]},"done":false}
		{"message":{"content":"et"},"done":true,"eval_count":9}`,
		`{"message":{"role":"assistant","content":"Wet","thinking":"Hm.","tool_calls":[{"function":{"name":"f","arguments":{}}}]},"done":true,"eval_count":9}`, "Wet", "Hm.",
	},
	{
		"every way to write an event", "openai-chat",
		"\uFEFF: hello\r\n\r\nid: 1\rdata:{\"choices\":\r\ndata: [{\"delta\":{\"content\":\"a\"}}]}\r\revent: ping\ndata: hi\n\n" +
			"data: {\"choices\":[{\"delta\":{\"content\":\"b\"}}]}\ndata: [DONE]",
		chatWith(`"content":"ab"`), "ab", "",
	},
	{
		"chat", "openai-chat", sseOf(
			`{"id":"","choices":[]}`,
			`{"id":"c","object":"chat.completion.chunk","obfuscation":"x","choices":[{"index":0,"delta":{"content":"a"},"logprobs":{"content":[1]}}]}`,
			`{"choices":[{"index":1,"delta":{"content":"other"}}]}`,
			`{"choices":[{"index":0,"delta":{"content":null,"annotations":[1]},"logprobs":{"content":[2]},"finish_reason":"stop"}]}`,
			`{"choices":[],"usage":{"total_tokens":9}}`, stream.DoneMark),
		`{"id":"c","object":"chat.completion","usage":{"total_tokens":9},"choices":[{"index":0,"finish_reason":"stop","logprobs":{"content":[1,2]},
		"message":{"role":"assistant","content":"a","annotations":[1]}}]}`, "a", "",
	},
	{"interleaved calls", "openai-chat", chatOf(
		calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}},{"index":1,"id":"b","function":{"name":"g","arguments":"{"}}`),
		calls(`{"index":0,"function":{"arguments":"}"}}`), calls(`{"index":1,"id":"","function":{"name":"g","arguments":"}"}}`),
	), chatWith(twoCalls), "", ""},
	{"calls with no index", "openai-chat", chatOf(
		calls(`{"id":"a","function":{"name":"f","arguments":"{"}}`), calls(`{"function":{"arguments":"}"}}`), calls(`{"id":"b","function":{"name":"g","arguments":"{}"}}`),
	), chatWith(twoCalls), "", ""},
	{"calls with one index", "openai-chat", chatOf(
		calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}}`), calls(`{"index":0,"id":"b","function":{"name":"g"}}`),
		calls(`{"index":0,"function":{"arguments":"{}"}}`), calls(`{"index":0,"id":"a","function":{"arguments":"}"}}`),
	), chatWith(twoCalls), "", ""},
	{"calls with neither", "openai-chat", chatOf(
		calls(`{"function":{"name":"f","arguments":"{}"},"extra_content":{"s":1}}`), calls(`{"function":{"name":"f","arguments":"{}"}}`),
	), chatWith(`"tool_calls":[{"function":{"name":"f","arguments":"{}"},"extra_content":{"s":1}},{"function":{"name":"f","arguments":"{}"}}]`), "", ""},
	{
		"legacy call and refusal", "openai-chat",
		chatOf(`{"refusal":"N","function_call":{"name":"f","arguments":"{"}}`, `{"refusal":"o","function_call":{"arguments":"}"}}`),
		chatWith(`"refusal":"No","function_call":{"name":"f","arguments":"{}"}`), "No", "",
	},
	{"reasoning details", "openai-chat", chatOf(
		`{"channel":"c","reasoning":"H","reasoning_details":[{"type":"t","index":0,"text":"H"}]}`,
		`{"channel":"c","reasoning":"m","reasoning_details":[{"type":"t","index":0,"text":"m","signature":"s"},{"type":"e","index":0,"data":"d"}]}`,
		`{"reasoning_details":[{"type":"t","index":0,"text":"."}]}`,
	), chatWith(`"channel":"c","reasoning":"Hm","reasoning_details":[{"type":"t","index":0,"text":"Hm","signature":"s"},{"type":"e","index":0,"data":"d"},{"type":"t","index":0,"text":"."}]`), "", "Hm."},
	{"mistral", "mistral", chatOf(
		`{"content":""}`, `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"H"}]}]}`,
		`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"m."}],"closed":true},{"type":"text","text":"W"}]}`, `{"content":"et"}`,
	), chatWith(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}],"closed":true},{"type":"text","text":"Wet"}]`), "Wet", "Hm."},
	{
		"deepseek", "deepseek", chatChunks(`{"reasoning_content":"Hm."}`) + sseOf(`{"choices":[],"usage":{"prompt_cache_hit_tokens":1}}`, stream.DoneMark),
		`{"usage":{"prompt_cache_hit_tokens":1},` + chatWith(`"reasoning_content":"Hm."`)[1:], "", "Hm.",
	},
	{
		"kimi", "kimi", sseOf(`{"choices":[{"delta":{"content":"a"},"usage":{"total_tokens":9}}]}`, stream.DoneMark),
		`{"usage":{"total_tokens":9},` + chatWith(`"content":"a"`)[1:], "a", "",
	},
}
