package migrations_test

import (
	"fmt"
	"strings"
	"testing"
)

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

// An answer of each of these libraries has a place for a field, and one for its text.
var answersWithAField = map[string]string{
	"pydantic-ai":          `[{"kind":"response",%s,"parts":[{"part_kind":"text","content":%q}]}]`,
	"LangChain":            `[{"type":"ai","data":{%s,"content":%q}}]`,
	"LangChain, around it": `[{"type":"ai",%s,"data":{"content":%q}}]`,
	"opencode":             `{"info":{"id":"ses_1"},"messages":[{"info":{"id":"m","role":"assistant",%s},"parts":[{"type":"text","text":%q}]}]}`,
	"opencode, around it":  `{"info":{"id":"ses_1"},"messages":[{"info":{"id":"m","role":"assistant"},%s,"parts":[{"type":"text","text":%q}]}]}`,
}

func TestUnknownFieldOfALibraryIsKeptOrRefused(t *testing.T) {
	for name, answer := range answersWithAField {
		t.Run(name, func(t *testing.T) {
			place := "f: line 1: message 1: "
			if strings.HasPrefix(name, "opencode") {
				place = `f: line 1: conversation "ses_1": message 1: `
			}
			checkCases(t, []readCase{{
				name:     "a call",
				text:     fmt.Sprintf(answer, `"toolCalls":[{"name":"f","args":{}}]`, "A"),
				failures: []string{place + `"toolCalls" holds a call`},
			}, {
				name:     "the only content",
				text:     fmt.Sprintf(answer, `"text":"A"`, ""),
				failures: []string{place + `the unknown member "text" holds a part of the conversation`},
			}})
			kept := only(t, fmt.Sprintf(answer, `"rating":5`, "A"))
			same(t, "5", kept.Turns[0].Metadata["rating"])
		})
	}
}

func TestCopyOfALangChainCallIsNotRefused(t *testing.T) {
	const calls = `[{"id":"c","name":"f","args":{}}]`
	c := only(t, `[{"type":"ai","data":{"content":"","tool_calls":`+calls+`,"toolCalls":`+calls+`}}]`)
	same(t, 1, len(c.Turns[0].Calls()))
}
