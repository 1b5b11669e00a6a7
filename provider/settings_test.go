package provider_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

var question = []canonical.Turn{canonical.User("Go.")}

func withTools(f provider.Format, model string, tools ...canonical.Tool) *canonical.Setup {
	setup := withModel(nil, f, model)
	setup.Tools, setup.MaxTokens = tools, 2222
	return setup
}

func TestToolChoiceAndLimitCrossOver(t *testing.T) {
	named := map[provider.Format]string{
		provider.OpenAIChat:      `"tool_choice":{"type":"function","function":{"name":"look"}}`,
		provider.Mistral:         `"tool_choice":{"type":"function","function":{"name":"look"}}`,
		provider.OpenAIResponses: `"tool_choice":{"type":"function","name":"look"}`,
		provider.Anthropic:       `"tool_choice":{"type":"tool","name":"look"}`,
		provider.Gemini:          `{"mode":"ANY","allowedFunctionNames":["look"]}`,
		provider.Bedrock:         `"toolChoice":{"tool":{"name":"look"}}`,
	}
	for from := range named {
		for _, choice := range []provider.ToolChoice{provider.ChooseTool("look"), provider.ChooseRequired, provider.ChooseAuto} {
			direct := func(f provider.Format) []byte {
				return encode(t, f, question, provider.EncodeOptions{Setup: withTools(f, usualModel[f], canonical.Tool{Name: "look"}), ToolChoice: choice}).Body
			}
			turns := decode(t, from, string(direct(from)))
			for to, spelled := range named {
				sameJSON(t, direct(to), encode(t, to, turns, provider.EncodeOptions{}).Body)
				if choice == provider.ChooseTool("look") {
					expect(t, direct(to), spelled, "2222")
				}
			}
		}
	}
}

func TestToolChoiceThatATargetRefuses(t *testing.T) {
	thinking := map[string]json.RawMessage{"thinking": []byte(`{"type":"enabled","budget_tokens":1024}`)}
	for _, c := range []struct {
		to     provider.Format
		model  string
		choice provider.ToolChoice
		set    map[string]json.RawMessage
		want   []string
	}{
		{provider.DeepSeek, "deepseek-v4-flash", provider.ChooseRequired, nil, []string{`"required"`, `"thinking":{"type":"disabled"}`}},
		{provider.DeepSeek, "deepseek-v4-flash", provider.ChooseRequired, thinking, []string{`"tool_choice":"auto"`, "enabled"}},
		{provider.DeepSeek, "deepseek-reasoner", provider.ChooseRequired, nil, []string{`"tool_choice":"auto"`}},
		{provider.Anthropic, "claude-sonnet-4-5", provider.ChooseTool("a.b"), thinking, []string{`{"type":"auto"}`}},
		{provider.Anthropic, "claude-sonnet-4-5", provider.ChooseTool("other"), nil, []string{"!tool_choice"}},
		{provider.Bedrock, "", provider.ChooseNone, nil, []string{"!toolConfig"}},
		{provider.Ollama, "qwen3", provider.ChooseRequired, nil, []string{"!required", `"tools"`}},
	} {
		encoded := encode(t, c.to, question, provider.EncodeOptions{Setup: withTools(c.to, c.model, canonical.Tool{Name: "a.b"}), ToolChoice: c.choice, Set: c.set})
		expect(t, encoded.Body, c.want...)
		reported(t, encoded, provider.ChangeSetting)
	}
}

func TestChoicesOfOneRequestDoNotOutliveIt(t *testing.T) {
	turns := decode(t, "", `{"model":"m","temperature":0,"stream":true,"tool_choice":"required","tools":[{"function":{"name":"f"}}],"messages":[{"role":"user","content":"Go."}]}`)
	opts := provider.EncodeOptions{Setup: turns[0].Setup}
	expect(t, encode(t, provider.OpenAIChat, turns, opts).Body, "required", "stream")
	expect(t, encode(t, provider.OpenAIChat, append(turns, canonical.User("More.")), opts).Body, "!required", "!stream", "temperature")
}

func TestStreamAndSet(t *testing.T) {
	expect(t, encode(t, provider.OpenAIChat, question, provider.EncodeOptions{Stream: true}).Body, `"stream":true,"stream_options":{"include_usage":true}`)
	expect(t, encode(t, provider.Ollama, question, provider.EncodeOptions{}).Body, `"stream":false`)
	expect(t, encode(t, provider.Gemini, question, provider.EncodeOptions{
		Stream: true, Setup: withTools(provider.Gemini, ""), Set: map[string]json.RawMessage{"generationConfig": []byte(`{"temperature": 0.50}`)},
	}).Body, `"generationConfig":{"maxOutputTokens":2222,"temperature":0.50}`, "!stream")
	expect(t, encode(t, provider.OpenAIResponses, question, provider.EncodeOptions{Set: map[string]json.RawMessage{"include": []byte("null")}}).Body, `"store":false`, "!include")

	for want, opts := range map[string]provider.EncodeOptions{
		"it is the history": {Set: map[string]json.RawMessage{"messages": []byte("[]")}},
		"invalid JSON":      {Set: map[string]json.RawMessage{"user": []byte("x")}},
		"choice of ids":     {IDs: "raw"},
		"tool choice":       {ToolChoice: "any"},
	} {
		if _, err := provider.Encode(provider.Anthropic, question, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSchemas(t *testing.T) {
	const (
		loose    = `[{"function":{"name":"f","parameters":{"properties":{"n":{"enum":[1]},"any":true},"additionalProperties":false}}}]`
		capitals = `[{"functionDeclarations":[{"name":"f","parameters":{"type":"OBJECT","properties":{"type":{"type":"ARRAY","nullable":true,"min_items":"1","items":{"type":"STRING"}}}}}]}]`
		refused  = `[{"functionDeclarations":[{"name":"f","parameters":{"type":"object","additionalProperties":false}}]}]`
	)
	for _, c := range []struct {
		tools string
		to    provider.Format
		want  string
	}{
		{loose, provider.Anthropic, `"additionalProperties":false,"type":"object"}`},
		{loose, provider.Kimi, `"n":{"enum":[1],"type":"number"},"any":{"type":"string"}`},
		{loose, provider.Ollama, `"any":{}`},
		{loose, provider.Gemini, `"parametersJsonSchema":{"properties"`},
		{loose, provider.OpenAIResponses, `"strict":false`},
		{capitals, provider.OpenAIChat, `{"type":"object","properties":{"type":{"type":["array","null"],"minItems":1,"items":{"type":"string"}}}}`},
		{capitals, provider.Gemini, `"parameters":{"type":"OBJECT"`},
		{refused, provider.Gemini, `"parametersJsonSchema"`},
		{`[{"name":"f","input_schema":null}]`, provider.Anthropic, `"input_schema":{"type":"object","properties":{}}`},
	} {
		tools, err := provider.DecodeTools("", []byte(c.tools))
		if err != nil {
			t.Fatal(err)
		}
		expect(t, encode(t, c.to, question, provider.EncodeOptions{Setup: withTools(c.to, usualModel[c.to], tools...)}).Body, c.want)
	}
}

func TestToolsHashIgnoresFormatAndOrder(t *testing.T) {
	a := canonical.Tool{Name: "a", Description: "First.", Parameters: []byte(`{"type":"object","properties":{"n":{"type":"number","minimum":1.0}}}`)}
	b := canonical.Tool{Name: "b"}
	want := provider.ToolsHash([]canonical.Tool{a, b})
	for _, f := range provider.Formats() {
		tools, err := provider.DecodeTools(f, encode(t, f, question, provider.EncodeOptions{Setup: withTools(f, usualModel[f], b, a)}).Body)
		if got := provider.ToolsHash(tools); err != nil || got != want {
			t.Errorf("%s: got %s, %v", f, got, err)
		}
	}
	a.Description = "Changed."
	if provider.ToolsHash([]canonical.Tool{a, b}) == want {
		t.Error("another description has the same hash")
	}
}
