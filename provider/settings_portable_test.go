package provider_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

const (
	townSchema = `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"],"additionalProperties":false}`
	cityTool   = `{"name":"weather","parameters":` + townSchema + `,"strict":true}`
)

// spellings say temperature 1, the stop sequence END, high effort and townSchema in each format, as far as it has them.
var spellings = map[provider.Format]struct {
	model   string
	members []string
}{
	provider.OpenAIChat: {"gpt-oss-120b", []string{
		`"temperature":1`, `"stop":["END"]`, `"reasoning_effort":"high"`,
		`"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":` + townSchema + `}}`,
	}},
	provider.OpenAIResponses: {"gpt-oss-120b", []string{
		`"temperature":1`, `"reasoning":{"effort":"high"}`,
		`"text":{"format":{"type":"json_schema","name":"answer","strict":true,"schema":` + townSchema + `}}`,
	}},
	provider.Anthropic: {"claude-sonnet-4-6", []string{
		`"temperature":1`, `"stop_sequences":["END"]`, `"thinking":{"type":"adaptive"}`,
		`"output_config":{"effort":"high","format":{"type":"json_schema","schema":` + townSchema + `}}`,
	}},
	provider.Bedrock: {onBedrock, []string{
		`"inferenceConfig":{"temperature":1,"stopSequences":["END"]}`,
		`"additionalModelRequestFields":{"thinking":{"type":"adaptive"},"output_config":{"effort":"high"}}`,
		fmt.Sprintf(`"outputConfig":{"textFormat":{"type":"json_schema","structure":{"jsonSchema":{"name":"answer","schema":%q}}}}`, townSchema),
	}},
	provider.Gemini: {"gemini-3-flash-preview", []string{
		`"generationConfig":{"temperature":1,"stopSequences":["END"],"thinkingConfig":{"thinkingLevel":"HIGH"},` +
			`"responseMimeType":"application/json","responseJsonSchema":` + townSchema + `}`,
	}},
	interactions: {"gemini-3-flash-preview", []string{
		`"generation_config":{"temperature":1,"stop_sequences":["END"],"thinking_level":"high"}`,
		`"response_format":{"type":"text","mime_type":"application/json","schema":` + townSchema + `}`,
	}},
	provider.Ollama: {"gpt-oss:20b", []string{`"options":{"temperature":1,"stop":["END"]}`, `"think":"high"`, `"format":` + townSchema}},
}

func TestImportedSettingsCrossBetweenAllFormats(t *testing.T) {
	for from, source := range spellings {
		for to, target := range spellings {
			if from == provider.OpenAIResponses && to != from {
				continue // it has no stop sequences to give, and has a case of its own
			}
			t.Run(string(from+" to "+to), func(t *testing.T) {
				turns := decode(t, from, asking(from, strings.Join(source.members, ",")))
				e := encode(t, to, turns, provider.EncodeOptions{Setup: withModel(turns, to, target.model)})
				expect(t, e.Body, target.members...)
				expect(t, []byte(fmt.Sprint(e.Report)), "!settings of")
			})
		}
	}
}

func TestImportedSettingsAreTranslated(t *testing.T) {
	const (
		chat      = provider.OpenAIChat
		responses = provider.OpenAIResponses
		anthropic = provider.Anthropic
		strict    = `"tools":[{"type":"function","function":` + cityTool + `}]`
		noFanOut  = `"tools":[{"name":"f","input_schema":{"type":"object"}}],"tool_choice":{"type":"auto","disable_parallel_tool_use":true}`
	)
	for name, c := range map[string]struct {
		from, to       provider.Format
		members, model string
		want           []string
		report         string
	}{
		"all at once": {
			chat, anthropic, `"temperature":0,"top_p":0.9,"stop":"END","parallel_tool_calls":false,` + strict + "," + spellings[chat].members[3], "claude-sonnet-4-6",
			[]string{`"temperature":0,`, "!top_p", `"stop_sequences":["END"]`, `"strict":true`, `"disable_parallel_tool_use":true`, `"format":{"type":"json_schema"`},
			"either temperature or top_p",
		},
		"from Responses": {
			responses, chat, strings.Join(spellings[responses].members, ","), "gpt-oss-120b",
			[]string{`"temperature":1`, `"reasoning_effort":"high"`, townSchema}, "",
		},
		"no parallel calls":          {anthropic, chat, noFanOut, "gpt-4.1", []string{`"parallel_tool_calls":false`}, ""},
		"nor a way to say so":        {anthropic, provider.Gemini, noFanOut, "gemini-2.5-flash", []string{"!arallel"}, "the ban on parallel calls is left out"},
		"a strict tool on Bedrock":   {chat, provider.Bedrock, strict, "us.anthropic.claude-sonnet-4-6", []string{`}},"strict":true}}`}, ""},
		"a budget":                   {anthropic, responses, budget1024, "gpt-5.5", []string{`"effort":"low"`}, "a thinking budget of 1024 is sent as the effort low"},
		"thinking with no level":     {anthropic, provider.Gemini, `"thinking":{"type":"adaptive"}`, "gemini-2.5-pro", []string{`"thinkingBudget":-1`}, ""},
		"OpenRouter's reasoning":     {chat, anthropic, `"reasoning":{"max_tokens":2000}`, "claude-sonnet-4-5", []string{`"budget_tokens":2000`}, ""},
		"a model that may not think": {anthropic, provider.Ollama, budget1024, "my-model", []string{"!think"}, "not known to think"},
		"what is not portable": {
			provider.Gemini, chat, `"generationConfig":{"temperature":1,"topK":3}`, "gpt-4.1", []string{`"temperature":1`, "!topK"}, "left out: generationConfig.topK",
		},
		"a schema in OpenAPI": {
			provider.Gemini, provider.Ollama, `"generation_config":{"response_mime_type":"application/json","response_schema":{"type":"STRING","nullable":true}}`, "qwen3",
			[]string{`"format":{"type":["string","null"]}`}, "",
		},
		"a schema's description": {
			chat, provider.Gemini, `"response_format":{"type":"json_schema","json_schema":{"name":"a","description":"In Czech.","schema":` + townSchema + `}}`, "gemini-2.5-flash",
			[]string{`"description":"In Czech."`}, "",
		},
		"JSON with no schema": {chat, anthropic, `"response_format":{"type":"json_object"}`, "claude-sonnet-4-6", []string{"!format"}, "left out: response_format"},
	} {
		t.Run(name, func(t *testing.T) {
			turns := decode(t, c.from, asking(c.from, c.members))
			e := encode(t, c.to, turns, provider.EncodeOptions{Setup: withModel(turns, c.to, c.model)})
			expect(t, e.Body, c.want...)
			expect(t, []byte(fmt.Sprint(e.Report)), c.report, "!strict")
		})
	}
}

func withSettings(f provider.Format, model string, s canonical.Settings, tools ...canonical.Tool) provider.EncodeOptions {
	return provider.EncodeOptions{Setup: &canonical.Setup{Models: map[string]string{string(f): model}, Portable: s, Tools: tools}}
}

func TestGivenSettingsAreFittedToTheModel(t *testing.T) {
	type settings = canonical.Settings
	const (
		chat      = provider.OpenAIChat
		anthropic = provider.Anthropic
		bounded   = `{"type":"object","properties":{"n":{"type":"integer","minimum":1}}}`
		open      = `{"type":"object","additionalProperties":{"type":"string"}}`
		tree      = `{"type":"object","properties":{"next":{"anyOf":[{"$ref":"#"},{"type":"null"}]}},"required":["next"]}`
	)
	for name, c := range map[string]struct {
		f        provider.Format
		model    string
		settings settings
		want     []string
		report   string
	}{
		"a level as a budget":     {anthropic, "claude-sonnet-4-5", settings{Effort: "high"}, []string{`"budget_tokens":16384`, `"max_tokens":20480`, "!effort"}, "is sent as a thinking budget"},
		"a budget as a level":     {anthropic, "claude-opus-4-8", settings{ThinkingBudget: 9000}, []string{`"adaptive"`, `"effort":"medium"`, "!budget"}, "is sent as the effort medium"},
		"a budget past the model": {anthropic, "claude-opus-4-1", settings{ThinkingBudget: 90_000}, []string{`"max_tokens":32000`}, "nearest"},
		"no thinking":             {anthropic, "claude-opus-4-8", settings{Effort: "none"}, []string{`"thinking":{"type":"disabled"}`, "!effort"}, ""},
		"as little as it can":     {anthropic, "claude-opus-5-5", settings{Effort: "none"}, []string{"!thinking", `"effort":"low"`}, "is sent as the effort low"},
		"sampling while thinking": {anthropic, "claude-sonnet-4-6", settings{Effort: "low", Temperature: new(0.2)}, []string{"!temperature"}, "while it thinks"},
		"too hot for the format":  {anthropic, "", settings{Temperature: new(1.5)}, []string{"!temperature"}, "at most 1"},
		"a model that does not":   {chat, "gpt-4.1", settings{Effort: "high"}, []string{"!reasoning"}, "does not think"},
		"room on Bedrock":         {provider.Bedrock, "us.anthropic.claude-sonnet-4-5", settings{Effort: "medium"}, []string{`"maxTokens":12288`}, ""},
		"another maker's there":   {provider.Bedrock, "qwen.qwen3-32b-v1:0", settings{Effort: "high"}, []string{"!thinking"}, "the effort high is left out"},
		"a gateway's budget":      {chat, "anthropic/claude-sonnet-4.5", settings{Effort: "low", Temperature: new(0.2)}, []string{`"reasoning":{"effort":"low"}`, "!temperature"}, ""},
		"Gemini on a budget":      {provider.Gemini, "gemini-2.5-flash", settings{Effort: "none"}, []string{`"thinkingBudget":0`}, ""},
		"Gemini's levels":         {provider.Gemini, "gemini-3-flash-preview", settings{Effort: "max"}, []string{`"thinkingLevel":"HIGH"`}, "nearest"},
		"a switch":                {provider.DeepSeek, "deepseek-v4-pro", settings{Effort: "none"}, []string{`"thinking":{"type":"disabled"}`}, ""},
		"Ollama's switch":         {provider.Ollama, "qwen3", settings{Effort: "high"}, []string{`"think":true`}, "thinking with no level"},
		"Gemini's most":           {provider.Gemini, "gemini-2.5-pro", settings{ThinkingBudget: 90_000}, []string{`"thinkingBudget":32768`}, "nearest"},
		"Gemini's least":          {provider.Gemini, "gemini-2.5-pro", settings{Effort: "none"}, []string{`"thinkingBudget":128`}, "nearest"},
		"a painter":               {provider.Gemini, "gemini-2.5-flash-image", settings{Effort: "high"}, []string{"!thinking"}, "does not think"},
		"no levels":               {chat, "grok-4", settings{ThinkingBudget: 2000}, []string{"!reasoning"}, "!is sent as"},
		"greedy sampling":         {provider.Mistral, "mistral-large-latest", settings{Temperature: new(0.0), TopP: new(0.9)}, []string{`"top_p":1`}, "temperature is 0"},
		"fixed sampling":          {provider.Kimi, "kimi-k2.6", settings{Temperature: new(0.2)}, []string{"!temperature"}, "only its default"},

		"a blank stop":    {anthropic, "claude-sonnet-4-6", settings{Stop: []string{"\n", "a"}}, []string{`"stop_sequences":["a"]`}, "white space"},
		"too many stops":  {chat, "gpt-4.1", settings{Stop: strings.Split("abcde", "")}, []string{`"stop":["a","b","c","d"]`}, "at most 4"},
		"none on Bedrock": {provider.Bedrock, "openai.gpt-oss-120b-1:0", settings{Stop: []string{"a"}}, []string{"!stop"}, "does not take it"},
		"no stops":        {provider.OpenAIResponses, "gpt-4.1", settings{Stop: []string{"a"}}, []string{"!stop"}, "no such setting"},

		"bounds in words":     {anthropic, "claude-sonnet-4-6", settings{Schema: []byte(bounded)}, []string{`{\"minimum\":1}`, `"additionalProperties":false`}, "is made strict"},
		"optional properties": {chat, "gpt-4.1", settings{Schema: []byte(bounded)}, []string{`"strict":false,"schema":` + bounded}, "optional properties"},
		"a reference at the root": {
			chat, "gpt-4.1", settings{Schema: []byte(`{"$ref":"#/$defs/town","$defs":{"town":` + townSchema + `}}`)}, []string{`"strict":true`, "!$ref"}, "",
		},
		"a map":             {anthropic, "claude-sonnet-4-6", settings{Schema: []byte(open)}, []string{"!format"}, "keys of any name"},
		"a tree for Claude": {anthropic, "claude-sonnet-4-6", settings{Schema: []byte(tree)}, []string{"!format"}, "recursive"},
		"a tree for GPT":    {chat, "gpt-4.1", settings{Schema: []byte(tree)}, []string{`"strict":true`}, ""},
		"an older model":    {anthropic, "claude-sonnet-4-0", settings{Schema: []byte(townSchema)}, []string{"!format"}, "takes none"},
		"no schemas":        {provider.DeepSeek, "deepseek-v4-pro", settings{Schema: []byte(townSchema)}, []string{"!format"}, "no such setting"},
	} {
		t.Run(name, func(t *testing.T) {
			e := encode(t, c.f, []canonical.Turn{canonical.User("Hi")}, withSettings(c.f, c.model, c.settings))
			expect(t, e.Body, c.want...)
			expect(t, []byte(fmt.Sprint(e.Report)), c.report)
		})
	}
}

func TestChatCompletionsTakeToolsOnlyWithoutReasoning(t *testing.T) {
	for _, c := range []struct{ model, effort, want string }{
		{"gpt-5.4", "high", `"temperature":0.5,"reasoning_effort":"none"`},
		{"gpt-5.4", "", "!reasoning_effort"},
		{"gpt-5.6", "", `"reasoning_effort":"none"`},
		{"gpt-5.2", "high", `"reasoning_effort":"high"`},
		{"openai/gpt-5.4", "high", `"reasoning_effort":"high"`},
	} {
		opts := withSettings(provider.OpenAIChat, c.model, canonical.Settings{Temperature: new(0.5), Effort: c.effort}, canonical.Tool{Name: "f"})
		expect(t, encode(t, provider.OpenAIChat, []canonical.Turn{canonical.User("Hi")}, opts).Body, c.want)
	}
}

func TestAGatewayGetsNoBudgetOverTheLimit(t *testing.T) {
	opts := withSettings(provider.OpenAIChat, "anthropic/claude-sonnet-4.5", canonical.Settings{ThinkingBudget: 8000})
	opts.Setup.MaxTokens = 4000
	expect(t, encode(t, provider.OpenAIChat, []canonical.Turn{canonical.User("Hi")}, opts).Body, `"reasoning":{"effort":"medium"}`)
}

func TestThinkingThatIsTurnedOffCostsNoTemperature(t *testing.T) {
	opts := withSettings(provider.Anthropic, "claude-sonnet-4-5", canonical.Settings{Effort: "high", Temperature: new(0.2)})
	e := encode(t, provider.Anthropic, answered(t, provider.OpenAIChat), opts)
	expect(t, e.Body, `"temperature":0.2`, "!thinking")
	expect(t, []byte(fmt.Sprint(e.Report)), "turned off", "!is sent as a thinking budget")
}

func TestGivenSettingsReplaceImportedOnes(t *testing.T) {
	const members = onOpus48 + `"stop_sequences":["a"],"thinking":{"type":"adaptive","display":"summarized"},` +
		`"output_config":{"effort":"low","format":{"type":"json_schema","schema":` + townSchema + `}},` +
		`"tools":[{"name":"f","input_schema":` + townSchema + `,"strict":true}],"tool_choice":{"type":"any","disable_parallel_tool_use":true}`
	turns := decode(t, provider.Anthropic, asking(provider.Anthropic, members))
	setup := *turns[0].Setup
	setup.Portable = canonical.Settings{Effort: "max", Stop: []string{}, Schema: []byte("null"), StrictTools: new(false), ParallelCalls: new(true)}
	e := encode(t, provider.Anthropic, turns, provider.EncodeOptions{Setup: &setup})
	expect(t, e.Body, `"output_config":{"effort":"max"}`, `"display":"summarized"`, `"tool_choice":{"type":"any"}`, "!stop_sequences", "!strict")

	later := append(turns, canonical.Assistant("Yes."), canonical.User("And?"))
	e = encode(t, provider.Anthropic, later, provider.EncodeOptions{Setup: turns[0].Setup})
	expect(t, e.Body, `"tool_choice":{"type":"auto","disable_parallel_tool_use":true}`)
}

func TestSetHasTheLastWordOverSettings(t *testing.T) {
	settings := canonical.Settings{Temperature: new(0.2), TopP: new(0.5), Effort: "low", Schema: []byte(townSchema)}
	opts := withSettings(provider.OpenAIResponses, "qwen3-32b", settings)
	opts.Set = map[string]json.RawMessage{"temperature": []byte("0.9"), "top_p": []byte("null"), "reasoning": []byte(`{"summary":"auto"}`)}
	e := encode(t, provider.OpenAIResponses, []canonical.Turn{canonical.User("Hi")}, opts)
	expect(t, e.Body, `"temperature":0.9`, "!top_p", `"reasoning":{"summary":"auto","effort":"low"}`, townSchema)
}

func TestSetKeepsOutOnlyWhatWouldChangeIt(t *testing.T) {
	for _, c := range []struct {
		f          provider.Format
		key, value string
		want       []string
	}{
		{provider.OpenAIChat, "response_format", `{"type":"json_object"}`, []string{"json_object", "!city"}},
		{provider.OpenAIResponses, "text", `{"format":{"type":"text"}}`, []string{`"format":{"type":"text"}`, "!city"}},
		{provider.OpenAIResponses, "text", `{"verbosity":"low"}`, []string{"verbosity", "city"}},
		{provider.Gemini, "generationConfig", `{"responseMimeType":"text/plain"}`, []string{"text/plain", "!city"}},
		{provider.Anthropic, "thinking", `{"type":"adaptive","display":"omitted"}`, []string{"omitted", `"effort":"high"`}},
		{provider.Anthropic, "thinking", `null`, []string{"!thinking"}},
	} {
		opts := withSettings(c.f, spellings[c.f].model, canonical.Settings{Effort: "high", Schema: []byte(townSchema)})
		opts.Set = map[string]json.RawMessage{c.key: []byte(c.value)}
		e := encode(t, c.f, []canonical.Turn{canonical.User("Hi")}, opts)
		expect(t, e.Body, c.want...)
		expect(t, []byte(fmt.Sprint(e.Report)), "!is sent as")
	}
}

func TestSetAddsToWhatTheExportIncludes(t *testing.T) {
	const sources = `"web_search_call.action.sources"`
	for _, c := range []struct{ model, include, store, want string }{
		{"gpt-5.5", "[" + sources + "]", "false", `"include":[` + sources + `,"reasoning.encrypted_content"]`},
		{"gpt-5.5", `["reasoning.encrypted_content"]`, "false", `"include":["reasoning.encrypted_content"]`},
		{"gpt-5.5", "[" + sources + "]", "true", `"include":[` + sources + `]`},
		{"gpt-4.1", "[" + sources + "]", "false", `"include":[` + sources + `]`},
		{"gpt-5.5", "null", "false", "!include"},
	} {
		opts := withSettings(provider.OpenAIResponses, c.model, canonical.Settings{})
		opts.Set = map[string]json.RawMessage{"include": []byte(c.include), "store": []byte(c.store)}
		expect(t, encode(t, provider.OpenAIResponses, []canonical.Turn{canonical.User("Hi")}, opts).Body, c.want)
	}
}

func TestSettingsThatNoModelTakesAreAnError(t *testing.T) {
	for want, s := range map[string]canonical.Settings{
		"temperature is -1": {Temperature: new(-1.0)},
		"top-p is 2":        {TopP: new(2.0)},
		"stop sequence":     {Stop: []string{""}},
		`effort "most"`:     {Effort: "most"},
		"negative":          {ThinkingBudget: -1},
		"not an object":     {Schema: []byte("[]")},
	} {
		_, err := provider.Encode(provider.Anthropic, []canonical.Turn{canonical.User("Hi")}, withSettings(provider.Anthropic, "", s))
		expect(t, []byte(fmt.Sprint(err)), want)
	}
}
