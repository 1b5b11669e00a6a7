package migrations_test

import "testing"

func TestCallInUnknownFieldIsRefused(t *testing.T) {
	const calls = `"toolCalls":[{"name":"f","args":{}}]`
	const failure = `f: line 1: message 2: "toolCalls" holds a call`
	checkCases(t, []readCase{{
		name: "AI SDK", text: `[` + aiSDKAsk + `,{"role":"assistant","parts":[` + aiSDKText + `],` + calls + `}]`, failures: []string{failure},
	}, {
		name: "AI SDK, with no text", text: `[` + aiSDKAsk + `,{"role":"assistant","parts":[],` + calls + `}]`, failures: []string{failure},
	}, {
		name: "Roo", text: rooList(rooTask, rooMessage("assistant", `"A"`, calls)), failures: []string{failure},
	}, {
		name: "Agents SDK", text: `[` + agentsSDKCall + `,{"role":"assistant","content":"A",` + calls + `}]`, failures: []string{failure},
	}, {
		name: "ShareGPT", text: `{"conversations":[{"from":"gpt","value":"A","function_call":{"name":"f","arguments":"{}"}}]}`,
		failures: []string{`f: line 1: entry 1: "function_call" holds a call`},
	}})
}

func TestFieldsOfTheLibraryAreNotRefused(t *testing.T) {
	const note = `{"lastToolCall":"f"}`
	for name, text := range map[string]string{
		"metadata":    `[{"role":"user","parts":[` + aiSDKText + `],"metadata":` + note + `}]`,
		"annotations": `[{"role":"user","parts":[` + aiSDKText + `],"annotations":` + note + `}]`,
		"data":        `[{"role":"user","parts":[` + aiSDKText + `],"data":` + note + `}]`,
	} {
		same(t, map[string]string{name: note}, only(t, text).Turns[0].Metadata)
	}
	result := only(t, `{"conversations":[{"from":"tool","value":"r","tool_call_id":"c"}]}`)
	same(t, "[t: #c=r]", sketch(result))
}
