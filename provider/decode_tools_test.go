package provider_test

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/provider"
)

const citySchema = `{"type":"object","properties":{"town":{"type":"string"}}}`

func withSchema(text string) string { return strings.ReplaceAll(text, "SCHEMA", citySchema) }

func TestToolsThatAreNotUnderstood(t *testing.T) {
	const (
		claude  = `{"name":"a","input_schema":SCHEMA}`
		flat    = `{"type":"function","name":"a","parameters":SCHEMA}`
		google  = `{"functionDeclarations":[{"name":"a"}]}`
		bedrock = `{"toolSpec":{"name":"a"}}`
		mcp     = `{"name":"a","inputSchema":SCHEMA}`
	)
	for _, c := range []struct {
		from       provider.Format
		list, want string
	}{
		{"", `[{"name":"f","args_schema":SCHEMA}]`, `tools[0]: the arguments of "f" are under "args_schema"`},
		{"", `[{"name":"f","takes":SCHEMA}]`, `under "takes"`},
		{"", `[{"name":"f","args":{"town":"string"}}]`, `under "args"`},
		{"", `[{"name":"f","properties":{"town":{}}}]`, `under "properties"`},
		{"", `[{"function":{"name":"f","schema":SCHEMA}}]`, `under "schema"`},
		{"", `[{"function":{"name":"f"},"parameters":SCHEMA}]`, `under "parameters"`},
		{"", `[{"function":{"name":"f","parameters":{"type":"object"},"inputSchema":SCHEMA}}]`, `under "inputSchema"`},
		{"", `[{"type":"function","name":"f","inputSchema":SCHEMA}]`, `under "inputSchema"`},
		{"", `[{"type":"tool","name":"f","parameters":SCHEMA}]`, `under "parameters"`},
		{"", `[{"type":"func","function":{"name":"f","parameters":SCHEMA}}]`, `under "parameters"`},
		{"", `[{"functionDeclarations":[{"name":"f","input_schema":SCHEMA}]}]`, `under "input_schema"`},
		{"", `[{"functionDeclarations":{"name":"f"}}]`, "functionDeclarations: want a list"},
		{"", `[{"toolSpec":{"name":"f","inputSchema":SCHEMA}}]`, `want {"toolSpec"`},
		{"", `[` + flat + `,{"type":"namespace","name":"n","tools":[{"type":"function","name":"f","schema":SCHEMA}]}]`, `tools[1]: tools[0]: the arguments of "f"`},
		{provider.Anthropic, `[` + mcp + `]`, `under "inputSchema"`},
		{provider.OpenAIChat, `[` + claude + `]`, "tools[0]: this tool belongs to anthropic"},

		{"", `[` + claude + `,{"name":"f","parameters":SCHEMA}]`, `tools[1]: the arguments of "f"`},
		{"", `[` + claude + `,{"type":"function","function":{"name":"f"}}]`, "tools[1]: this is neither"},
		{"", `[` + flat + `,{"name":"f"}]`, "tools[1]: this is neither"},
		{"", `[` + google + `,` + flat + `]`, "tools[1]: this is no function of gemini"},
		{"", `[` + google + `,` + bedrock + `]`, "tools[0]: this tool belongs to gemini"},
		{"", `[` + mcp + `,` + claude + `]`, `tools[1]: the arguments of "a" are under "input_schema"`},
		{"", `[` + mcp + `,` + flat + `]`, `tools[1]: a tool of the type "function"`},
		{"", `[` + mcp + `,` + google + `]`, "tools[1]: a tool has no name"},

		{"", `[{"type":"tool","inputSchema":SCHEMA}]`, `under "inputSchema"`},
		{"", `[` + google + `,{"functions":[{"name":"f","parameters":SCHEMA}]}]`, `tools[1]: this is no function of gemini`},
		{"", `[` + flat + `,{"type":"custom","custom":{"name":"f"}}]`, "tools[1]: this is neither"},
		{"", `[{}]`, "tools[0]: a tool has no name"},
		{"", `[SCHEMA]`, "tools[0]: this is neither"},
		{"", `[{"type":"custom"}]`, "tools[0]: this is neither"},
		{"", `[` + bedrock + `,{}]`, "tools[1]: this is neither"},
		{"", `[` + google + `,{"tool":"f"}]`, "tools[1]: this is neither"},
		{"", `[{"name":"f","inputSchema":{"json":SCHEMA}}]`, `tools[0]: the inputSchema of "f" is no JSON Schema`},
		{"", `[{"name":"f","inputSchema":{"jsonSchema":SCHEMA}}]`, `"jsonSchema"`},
		{"", `[{"name":"f","inputSchema":{"town":{"type":"string"}}}]`, `"town"`},
		{"", `[{"name":"f","inputSchema":"{}"}]`, `tools[0]: the schema of "f": want an object, not a string`},
		{"", `[{"toolSpec":{"name":"f","inputSchema":{"json":[]}}}]`, "want an object, not a list"},
		{"", `[{"name":"f","description":["a"]}]`, "want a string, not a list"},
		{"", `{"tools":[],"functions":[{"name":"f"}]}`, `under "functions" too`},
		{"", `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"Method not found"}}`, "MCP error -32601: Method not found"},
		{"", `{"jsonrpc":"2.0","id":1}`, "want a list of tools"},
	} {
		_, err := provider.DecodeTools(c.from, []byte(withSchema(c.list)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.list, err, c.want)
		}
	}
}

func TestProvidersOwnToolsAndExtraFieldsAreRead(t *testing.T) {
	for _, list := range []string{
		`[{"function":{"name":"f","parameters":SCHEMA,"schema":"v2","inputSchema":SCHEMA}},{"type":"openrouter:web_search","parameters":{"max_results":1}}]`,
		`[{"type":"builtin_function","function":{"name":"$web_search"}},{"type":"custom","custom":{"name":"f"}}]`,
		`[{"type":"function","name":"f","parameters":null,"output_schema":SCHEMA},{"type":"tool_search","execution":"client","parameters":SCHEMA}]`,
		`[{"type":"function","name":"f"},{"type":"namespace","name":"n","tools":[{"type":"function","name":"g","parameters":SCHEMA},{"type":"custom","name":"h"}]}]`,
		`[{"type":"custom","name":"f"},{"type":"namespace","name":"n","tools":[{"type":"function","name":"g"}]}]`,
		`[{"name":"f","input_schema":SCHEMA,"input_examples":[{}]},{"type":"bash_20250124","name":"bash"}]`,
		`[{"functionDeclarations":[{"name":"f","response":SCHEMA}]},{"googleSearch":{},"retrieval":null}]`,
		`[{"toolSpec":{"name":"f","inputSchema":{"json":{}}}},{"systemTool":{"name":"nova_grounding"}}]`,
	} {
		tools, err := provider.DecodeTools("", []byte(withSchema(list)))
		if err != nil || len(tools) != 2 {
			t.Errorf("%s: got %d tools, %v", list, len(tools), err)
		}
	}
}

func TestAListWithNoPlainFunctionIsDetected(t *testing.T) {
	for list, want := range map[string]provider.Format{
		`[{"type":"web_search_20250305","name":"web_search"}]`:               provider.Anthropic,
		`[{"google_search":{}}]`:                                             provider.Gemini,
		`[{"type":"custom","name":"f"}]`:                                     provider.OpenAIResponses,
		`[{"type":"bash_20250124","name":"bash"},{"function":{"name":"f"}}]`: provider.OpenAIChat, // as gateways take it
	} {
		tools, err := provider.DecodeTools("", []byte(list))
		if err != nil || tools[0].Format != string(want) {
			t.Errorf("%s: got %+v, %v", list, tools, err)
		}
	}
}

func TestARequestKeepsASchemaUnderAnotherKey(t *testing.T) {
	const messages = `"messages":[{"role":"user","content":"hi"}]`
	for _, c := range []struct {
		from     provider.Format
		body     string
		lossless bool
	}{
		{provider.OpenAIChat, `{"model":"m",` + messages + `,"tools":[{"type":"function","function":{"name":"f","inputSchema":SCHEMA}}]}`, true},
		{provider.OpenAIChat, `{` + messages + `,"tools":[{"type":"function","function":{"name":"f","parameters":null,"schema":SCHEMA}}]}`, false},
		{provider.OpenAIChat, `{` + messages + `,"tools":[{"name":"f","inputSchema":SCHEMA}]}`, false},
		{provider.OpenAIChat, `{` + messages + `,"functions":[{"name":"f","input_schema":SCHEMA}]}`, false},
		{provider.Anthropic, `{` + messages + `,"tools":[{"name":"f","parameters":SCHEMA}]}`, false},
		{provider.Bedrock, `{"messages":[{"role":"user","content":[{"text":"hi"}]}],"toolConfig":{"tools":[{"toolSpec":{"name":"f","inputSchema":SCHEMA}}]}}`, false},
	} {
		body := withSchema(c.body)
		turns := decode(t, c.from, body)
		for _, to := range provider.Formats() {
			expect(t, encode(t, to, turns, provider.EncodeOptions{Setup: withModel(turns, to, "m")}).Body, `"town"`)
		}
		if c.lossless {
			sameJSON(t, []byte(body), encode(t, c.from, turns, provider.EncodeOptions{IDs: provider.OriginalIDs, Setup: turns[0].Setup}).Body)
		}
	}
	_, err := provider.Decode(provider.OpenAIChat, []byte(`{`+messages+`,"tools":[{"name":"f","args":{"town":"string"}}]}`))
	if err == nil || !strings.Contains(err.Error(), `tools[0]: the arguments of "f" are under "args"`) {
		t.Errorf("arguments that no export could send: got %v", err)
	}
}
