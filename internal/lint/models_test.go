package lint

import (
	"strconv"
	"strings"
)

func on(model string) string { return `"model":"` + model + `",` }

func claudeSchema(schema string) string {
	return claude(on("claude-opus-4-8")+`"tools":[{"name":"f","input_schema":{"type":"object",`+schema+`}}],`, hi)
}

func chatSchema(model, schema string) string {
	return chat(on(model)+function(`{"name":"f","parameters":{"type":"object",`+schema+`}}`), hi)
}

func functions(n int) string {
	var tools []string
	for i := range n {
		tools = append(tools, `{"type":"function","function":{"name":"f`+strconv.Itoa(i)+`"}}`)
	}
	return strings.Join(tools, ",")
}

func answeredItem(kind, more string) string {
	return input("", `{"type":"`+kind+`_call","call_id":"a"`+more+`}`, "@")
}

const (
	onBedrock  = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
	onLlama    = "us.meta.llama3-3-70b-instruct-v1:0"
	onNova     = "us.amazon.nova-2-lite-v1:0"
	onQwen     = `"model":"Qwen/Qwen3.6-35B-A3B",`
	prompt     = `{"role":"system","content":"a"}`
	cachePoint = `{"cachePoint":{"type":"default"}}`
)

// modelCases are the rules that depend on the model, or that were learnt from its refusals.
var modelCases = map[string][]ruleCase{
	"anthropic": {
		{"AN1 messages[0].content[0] warning", claude(on("glm-5.3"), answers(`{"type":"server_tool_use","id":"@"}`), hi), "srvtoolu_1", "call_1"},
		{"AN6 messages[0].content[0].title", claude("", asks(`{"type":"document","title":"@","source":{"type":"text"}}`)), strings.Repeat("é", 500), strings.Repeat("a", 501)},
		{"AN7 tools[0].input_schema.oneOf", claudeSchema("@"), `"properties":{"a":{"oneOf":[]}}`, `"oneOf":[]`},
		{"AN7 tools[0].input_schema.anyOf warning", claude(`"tools":[{"name":"f","input_schema":{"type":"object"@}}],`, hi), "", `,"anyOf":[]`},
		{"AN7 tools[0].input_schema.properties.$top", claudeSchema(`"properties":{"@":{"properties":{"$inner":{}}}}`), "a.b", "$top"},
		{"AN7 tools[0].input_schema.properties.a.items", claudeSchema(`"properties":{"a":{"@":[{}]}}`), "prefixItems", "items"},
		{"AN7 tools[0].input_schema.properties.a.exclusiveMinimum", claudeSchema(`"properties":{"a":{"exclusiveMinimum":@}}`), "0", "true"},
		{"AN8 messages[0].content[0]", claude(on("@"), answers(`{"type":"thinking","thinking":"a"}`), hi), "glm-5.3", "claude-opus-4-8"},
		{"AN11 messages[1] warning", claude(on("@"), hi, hello), "claude-sonnet-4-20250514", "claude-opus-4-6"},
		{"AN11 messages[1] warning", claude(on("claude-opus-4-6"), hi, answers("@")), text + "," + server, text},
		{"AN11 messages[1] warning", claude(on("@"), hi, hello), "claude-haiku-4-5", "unheard-of"},
		{"AN11 messages[1].content", claude(on("claude-haiku-4-5"), hi, `{"role":"assistant","content":"Name:@"}`), "", " "},
		{"AN12 messages[1].content[0].cache_control", claude("", answers(use), asks(`{"type":"tool_result","tool_use_id":"a","cache_control":{"ttl":"@"},"content":[`+cached+`]}`)), "5m", "1h"},
		{"AN12 messages[0].content[0].content[4].cache_control", claude("", asks(`{"type":"search_result","content":[@]}`)), times(4, cached), times(5, cached)},
		{"AN15 messages[1]", claude(on("@"), hi, prompt), "claude-opus-4-8", "claude-opus-4-7"},
		{"AN15 messages[0] warning", claude(on("claude-opus-4-8"), "@"+prompt), hi + ",", ""},
		{"AN16 messages[1].content[0].content[0].tool_name", claude(oneTool, answers(use), asks(`{"type":"tool_result","tool_use_id":"a","content":[{"type":"tool_reference","tool_name":"@"}]}`)), "f", "g"},
		{
			"AN16 messages[0].content[1].content.tool_references[0].tool_name",
			claude(oneTool, answers(server+`,{"type":"tool_search_tool_result","tool_use_id":"srvtoolu_1","content":{"tool_references":[{"type":"tool_reference","tool_name":"@"}]}}`), hi), "f", "g",
		},
		{
			"AN16 messages[0].content[1].tool.name",
			claude("", asks(`{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"name":"@"}}},{"type":"tool_removal","tool":{"type":"tool_reference","name":"f"}}`)), "f", "g",
		},
		{"AN17 messages[0].content[0].index", claude("", answers("{@"+server[1:]), hi), "", `"index":0,`},
		{"AN17 messages[0].content[0].estimated_tokens", claude("", answers("{@"+thought[1:]), hi), "", `"estimated_tokens":null,`},
		{"AN17 messages[0].content[0].citations[0].file_id", claude("", answers(`{"citations":[{"@":null}],`+text[1:]), hi), "document_title", "file_id"},
		{"AN17 messages[0].content[0]", claude("", answers(`{"type":"compaction","content":@}`), hi), "null", `""`},
		{"tools tools[0]", claude(`"tools":[{"type":"memory_20250818","name":"memory"},{"name":"@","input_schema":{"type":"object"}}],`, hi), "f", "memory"},
		{"tool-choice tool_choice", claude(on("@")+oneTool+`"tool_choice":{"type":"any"},`, hi), "claude-opus-4-8", "claude-opus-5-5"},
		{"setting temperature", claude(on("claude-opus-4-8")+`"temperature":@,`, hi), "1.0", "0.2"},
		{"setting temperature", claude(on("claude-haiku-4-5")+`@"temperature":0.2,`, hi), "", enabled},
		{"setting top_k", claude(on("@")+`"top_k":5,`, hi), "claude-opus-4-6", "claude-opus-4-7"},
		{"setting stop_sequences[0]", claude(on("claude-haiku-4-5")+`"stop_sequences":[@],`, hi), `"a"`, `"\n"`},
		{"setting output_config.format.schema warning", claude(on("@")+`"output_config":{"format":{"type":"json_schema","schema":{}}},`, hi), "claude-haiku-4-5", "claude-sonnet-4-0"},
		{"setting output_config.format.schema warning", claude(on("claude-haiku-4-5")+`"output_config":{"format":{"type":"json_schema","schema":{}}},`,
			`{"role":"user","content":[{"type":"document","source":{"type":"text","media_type":"text/plain","data":"a"},"citations":{"enabled":@}}]}`), "false", "true"},
		{"setting top_p", claude(on("claude-haiku-4-5")+`@"top_p":0.5,`, hi), "", `"temperature":0.2,`},
		{"setting max_tokens warning", chat(on("claude-3-5-haiku")+`"max_tokens":@,`, hi), "8192", "8193"},
		{"thinking thinking", claude(on("@")+`"thinking":{"type":"adaptive"},`, hi), "claude-opus-4-6", "claude-haiku-4-5"},
		{"thinking thinking", claude(on("@")+enabled, hi), "claude-3-7-sonnet", "claude-3-5-haiku"},
		{"thinking thinking.budget_tokens", claude(`"thinking":{"type":"enabled","budget_tokens":@},`, hi), "1024", "1023"},
		{"thinking thinking.budget_tokens warning", chat(enabled+`"max_tokens":@,`, hi), "1025", "1024"},
		{"thinking output_config.effort", claude(on("claude-opus-4-6")+`"output_config":{"effort":"@"},`, hi), "max", "xhigh"},
		{"thinking output_config.effort warning", claude(on("claude-opus-4-6")+`"output_config":{"effort":"@"},`, hi), "max", "newer"},
	},
	"bedrock": {
		{"BR6 messages[0].content[1] warning", converse("", asks(bare+`,{"text":"@"}`)), "a", " "},
		{"BR9 messages[0].content[1].document.name", converse("", asks(bare+","+strings.Replace(document, `"d"`, `"@"`, 1))), strings.Repeat("d", 200), strings.Repeat("d", 201)},
		{"BR10 messages[0].content[1].cachePoint", converse(on("@"), asks(bare+","+cachePoint)), onBedrock, onLlama},
		{"BR10 messages[2].content[1]", converse(on("@"), asks(bare), answers(toolUse), asks(toolDone+","+bare)), onBedrock, onLlama},
		{"BR10 messages[0].content[0]", converse(on("@"), asks(`{"video":{"format":"mp4"}}`)), onNova, onBedrock},
		{"BR10 messages[0].content[0].image.source.s3Location", converse(on("@"), asks(`{"image":{"source":{"s3Location":{}}}}`)), onNova, onBedrock},
		{
			"BR10 messages[2].content[0].toolResult.content[0].video.source.s3Location",
			converse(on(onNova), asks(bare), answers(toolUse), asks(strings.Replace(toolDone, `"text":"ok"`, `"@":{"source":{"s3Location":{}}}`, 1))), "image", "video",
		},
		{"BR11 messages[1].content[1]", converse(on(onBedrock), asks(bare), answers("@,"+cachePoint), asks(bare)), bare, `{"reasoningContent":{"redactedContent":"s"}}`},
		{"BR11 messages[0].content[5].cachePoint", converse(on(onBedrock), asks(bare+",@")), times(4, cachePoint), times(5, cachePoint)},
		{"BR11 messages[1] warning", converse(on("@"), asks(bare), answers(bare)), onBedrock, "us.anthropic.claude-sonnet-4-6"},
		{"schema toolConfig.tools[0].toolSpec.inputSchema.json.allOf", strings.Replace(converse(on("@"), asks(bare)), `"type"`, `"allOf":[],"type"`, 1), onLlama, onBedrock},
		{"setting inferenceConfig.stopSequences", converse(on("@")+`"inferenceConfig":{"stopSequences":["a"]},`, asks(bare)), onBedrock, "qwen.qwen3-32b-v1:0"},
		{"setting inferenceConfig.topP", converse(on("@")+`"inferenceConfig":{"topP":0.5},`, asks(bare)), onBedrock, "global.anthropic.claude-opus-4-8"},
		{"thinking additionalModelRequestFields.thinking", converse(on("@")+`"additionalModelRequestFields":{`+enabled+`"a":1},`, asks(bare)), onBedrock, "global.anthropic.claude-opus-4-8"},
		{"tool-choice toolConfig.toolChoice", chat(on("@")+`"toolConfig":{"toolChoice":{"any":{}},"tools":[`+toolSpec+`]},`, asks(bare)), "mistral.mistral-large-2407-v1:0", onLlama},
		{"tool-choice toolConfig.toolChoice", chat(on("@")+`"toolConfig":{"toolChoice":{"tool":{"name":"f"}},"tools":[`+toolSpec+`]},`, asks(bare)), onBedrock, "mistral.mistral-large-2407-v1:0"},
	},
	"openai-chat": {
		{"OC1 messages[1].tool_calls[0] warning", chat(on("mistralai/Devstral-Small"), hi, calling(chatCall("@")), replying("@")), nine, "call_1"},
		{"OC8 messages[0].name", chat(on("gpt-4.1"), `{"name":"@",`+hi[1:]), "Front_Desk", "Front Desk"},
		{"OC9 messages[1] warning", chat(on("@"), hi, hello), "anthropic/claude-haiku-4.5", "anthropic/claude-opus-4.8"},
		{"OC10 messages warning", chat(onQwen, prompt, "@"+callA, replying("a")), hi + ",", ""},
		{"OC10 messages[1] warning", chat(onQwen, "@"), prompt + "," + hi, hi + "," + prompt},
		{"OC10 messages[0] warning", chat(on("@"), prompt, hi), "google/gemma-3-27b-it", "google/gemma-2-9b-it"},
		{"OC10 messages[1] warning", chat(on("@"), hi, hi), "gpt-4.1", "mistralai/Mistral-7B-Instruct-v0.3"},
		{"OC10 messages[3] warning", chat(on("google/gemma-3-27b-it"), hi, callA, replying("a"), "@"+hi), hello + ",", ""},
		{"OC10 messages[1].tool_calls[0].function.arguments warning", chat(onQwen, hi, strings.Replace(callA, "{}", "@", 1), replying("a")), "{}", "{"},
		{"OC11 messages[1].tool_calls[0]", chat(on("gemini-3.6-flash"), hi, calling("{@"+chatCall("a")[1:]), replying("a")), `"extra_content":{"google":{"thought_signature":"s"}},`, ""},
		{"OC11 messages[1].tool_calls[0] warning", chat(on("google/gemini-3.6-flash"), hi, "{@"+callA[1:], replying("a")), `"reasoning_details":[{}],`, ""},
		{"OC12 messages[0].reasoning_details[0] warning", chat(on("@"), `{"reasoning_details":[{"type":"reasoning.text"}],`+hello[1:], hi), "x-ai/grok-4.1-fast", "anthropic/claude-sonnet-4.5"},
		{"DS1 messages[0] warning", chat(on("@"), callA, replying("a")), "deepseek-chat", "deepseek-v4-pro"},
		{"KI1 messages[0] warning", chat(on("@"), callA, replying("a")), "moonshotai/kimi-k2.5", "kimi-k2.5"},
		{"KI5 tools[0].function.parameters.properties.a warning", chatSchema("@", `"properties":{"a":{}}`), "gpt-4.1", "moonshotai/kimi-k2.5"},
		{"media messages[0].content[0]", chat(on("@"), asks(image)), "gpt-4.1", "deepseek-v4-pro"},
		{"media messages[0].content[0] warning", chat(on("@"), asks(`{"type":"file","file":{"file_id":"a"}}`)), "gpt-4.1", "deepseek/deepseek-chat"},
		{"role messages[0].role warning", chat(on("@"), `{"role":"developer","content":"a"}`, hi), "gpt-5", "glm-5.2"},
		{"schema tools[0].function.parameters.anyOf", chatSchema("@", `"anyOf":[]`), "grok-4", "anthropic/claude-sonnet-4.5"},
		{"schema tools[0].function.parameters.properties.a", chatSchema("gpt-4.1", `"properties":{"a":{"type":["array","null"]@}}`), `,"items":{}`, ""},
		{"schema tools[0].function.parameters.properties.a warning", chatSchema("@", `"properties":{"a":{"type":"array"}}`), "grok-4", "google/gemini-2.5-pro"},
		{"setting max_tokens", chat(on("@")+`"max_tokens":9,`, hi), "openai/o3", "o3"},
		{"setting temperature", chat(on("gpt-5.2")+`"temperature":0.2,"reasoning_effort":"@",`, hi), "none", "low"},
		{"setting temperature warning", chat(on("@")+`"temperature":0.2,`, hi), "unheard-of", "openai/o3"},
		{"setting temperature warning", chat(on("@")+`"temperature":0.2,`, hi), "claude-opus-4-6", "claude-opus-4-8"},
		{"thinking tools", chat(on("gpt-5.4")+function(`{"name":"f"}`)+`"reasoning_effort":"@",`, hi), "none", "low"},
		{"thinking tools", chat(on("@")+function(`{"name":"f"}`), hi), "gpt-5.5", "gpt-5.6"},
		{"setting logprobs", chat(on("o3")+`"logprobs":@,`, hi), "false", "true"},
		{"setting usage", chat(on("@")+`"usage":{"include":true},`, hi), "openai/gpt-5.5", "gpt-5.5"},
		{"setting web_search_options", chat(on("@")+`"web_search_options":{},`, hi), "gpt-4o-search-preview", "gpt-4o"},
	},
	"openai-responses": {
		{"OR2 input[0]", answeredItem("shell", ""), `{"type":"shell_call_output","call_id":"a"}`, hi},
		{"OR2 input[0]", answeredItem("computer", ""), `{"type":"computer_call_output","call_id":"a"}`, hi},
		{"OR2 input[0]", answeredItem("apply_patch", ""), `{"type":"apply_patch_call_output","call_id":"a"}`, hi},
		{"OR2 input[0]", answeredItem("tool_search", `,"execution":"client"`), `{"type":"tool_search_output","call_id":"a"}`, hi},
		{"OR2 input[0]", input("", `{"type":"tool_search_call","call_id":"a","execution":"@"}`, hi), "server", "client"},
		{"OR2 input[0]", input("", `{"type":"tool_search_output","call_id":"a","execution":"@"}`), "server", "client"},
		{"OR8 input[0].encrypted_content warning", input(on("@"), `{"type":"compaction","encrypted_content":"gAAAAAB"}`), "gpt-5", "grok-4.3"},
		{"OR11 input[0].status", input(on("gpt-5"), `{"status":@,`+reasoned[1:], msgItem), `"completed"`, "null"},
		{"schema tools[0].tools[0].parameters.oneOf", input(on("gpt-5.5")+`"tools":[{"type":"namespace","name":"n","tools":[{"type":"function","name":"f","parameters":{@}}]},{"type":"function","name":"f"}],`, hi), "", `"oneOf":[]`},
		{"tools tools[0]", input(on("@")+`"tools":[{"type":"custom","name":"sql"}],`, hi), "gpt-5", "gpt-4.1"},
		{"tools tools[0]", input(on("@")+`"tools":[{"type":"tool_search"}],`, hi), "gpt-5.4", "gpt-5"},
		{"setting max_output_tokens", input(on("gpt-5.5")+`"max_output_tokens":@,`, hi), "16", "15"},
		{"setting temperature", input(on("gpt-4o")+`"temperature":@,`, hi), "0", "-1"},
		{"thinking reasoning.effort", input(on("@")+`"reasoning":{"effort":"high"},`, hi), "gpt-5.5", "gpt-4.1"},
	},
	"gemini": {
		{"GE3 contents[1].parts[0]", contents(on("@"), userParts(bare), modelParts(`{"functionCall":{"name":"f"}}`), userParts(response)), "gemini-2.5-pro", "models/gemini-3-pro-preview"},
		{"GE5 contents[0] warning", contents(on("@"), modelParts(bare)), "gemini-3.1-pro", "gemini-3.5-flash"},
		{"GE12 contents[2].parts[0].functionResponse.response.a[0].$ref", contents(on("@"), userParts(bare), modelParts(signed), userParts(strings.Replace(response, "{}", `{"a":[{"$ref":"#/b"}]}`, 1))), "gemini-2.5-pro", "gemini-3-pro-preview"},
		{
			"GE12 contents[2].parts[0].functionResponse.response.$ref",
			contents(gemini3, userParts(bare), modelParts(signed), userParts(strings.Replace(response, "{}", `{"$ref":"@"},"parts":[{"fileData":{"displayName":"a.png"}}]`, 1))), "a.png", "b.png",
		},
		{"thinking generationConfig.thinkingConfig.thinkingBudget", contents(on("@")+`"generationConfig":{"thinkingConfig":{"thinkingBudget":0}},`, userParts(bare)), "gemini-2.5-flash", "gemini-2.5-pro"},
		{"thinking generation_config.thinking_config.thinking_level", contents(on("@")+`"generation_config":{"thinking_config":{"thinking_level":"LOW"}},`, userParts(bare)), "gemini-3-pro-preview", "gemini-2.5-pro"},
	},
	"gemini-interactions": {
		{"thinking generation_config.thinking_level", input(on("@")+`"generation_config":{"thinking_level":"minimal"},`, userStep), "gemini-3-flash-preview", "gemini-3-pro-preview"},
	},
	"mistral": {
		{"setting top_p", chat(`"temperature":@,"top_p":0.9,`, hi), "0.1", "0"},
		{"media messages[0].content[0]", chat(on("@"), asks(image)), "mistral-small", "voxtral-small"},
		{"MI8 logprobs warning", chat(`"logprobs":@,`, hi), "false", "true"},
	},
	"kimi": {
		{"OC5 messages[0].tool_calls", chat("", `{"tool_calls":@,`+hello[1:], hi), "null", "[]"},
		{"KI7 tools[0].function.parameters.properties.a.type", chatSchema("kimi-k2.6", `"properties":{"a":{@"$ref":"#/$defs/A"}}`), "", `"type":"object",`},
		{"KI7 tools[0].function.parameters.properties.a.type warning", chatSchema("kimi-k2.6", `"properties":{"a":{@"anyOf":[]}}`), "", `"type":"object",`},
		{"KI7 tools[0].function.parameters.properties.a.$ref warning", chatSchema("kimi-k2.6", `"properties":{"a":{"$ref":"#/@/A"}}`), "$defs", "definitions"},
		{"thinking thinking", chat(on("@")+`"thinking":{"type":"disabled"},`, hi), "kimi-k2.6", "kimi-k2.7-code"},
	},
	"deepseek": {
		{"DS5 messages[0].tool_calls", chat("", `{"tool_calls":@,`+hello[1:], hi), "null", "[]"},
		{"DS1 messages[2] warning", chat(on("deepseek-v4-pro"), `{"reasoning_content":"a",`+callA[1:], replying("a"), "{@"+hello[1:], hi), `"reasoning_content":"",`, ""},
	},
	"ollama": {
		{"OL4 tools[0].function.parameters.properties.a.anyOf[0]", chatSchema("qwen3", `"properties":{"a":{"anyOf":[@]}}`), "{}", "true"},
		{"OL4 tools[0].function.parameters.properties.a.$ref warning", chatSchema("qwen3", `"properties":{"a":{"@":"string"}}`), "type", "$ref"},
		{"media messages[0].images[0] warning", chat(on("@"), `{"images":["`+onePixel+`"],`+hi[1:]), "qwen3-vl", "gpt-oss:20b"},
		{"OL5 think warning", chat(on("@")+`"think":true,`, hi), "qwen3", "llama3.2"},
	},
}

var largeCases = map[string][]ruleCase{
	"openai-chat": {
		{"tools tools", chat(on("gpt-4.1")+`"tools":[@],`, hi), functions(128), functions(129)},
	},
	"openai-responses": {
		{"OR12 input[1].output", input(on("gpt-5"), callItem, strings.Replace(output, "ok", "@", 1)), "é" + strings.Repeat("a", 10<<20-1), strings.Repeat("a", 10<<20+1)},
	},
}
