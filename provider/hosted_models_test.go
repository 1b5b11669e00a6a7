package provider_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

const (
	qwenModel    = "Qwen/Qwen3.6-35B-A3B"
	mistralModel = "mistralai/Mistral-7B-Instruct-v0.3"
	geminiModel  = "google/gemini-3.6-flash"
	claudeModel  = "anthropic/claude-sonnet-4.5"
)

// Messages of Chat Completions.
const (
	chatUser     = `{"role":"user","content":"Hi"}`
	chatAnswer   = `{"role":"assistant","content":"Hello."}`
	chatResult   = `{"role":"tool","tool_call_id":"call12345","content":"done"}`
	chatLookCall = `{"id":"call12345","type":"function","function":{"name":"look","arguments":"{}"}}`
)

// chatCaller returns an assistant message with chatLookCall, and more members if any are given.
func chatCaller(members ...string) string {
	return `{` + strings.Join(append(members, `"role":"assistant","content":"","tool_calls":[`+chatLookCall+`]`), ",") + `}`
}

func chatBody(model string, messages ...string) string {
	return `{"model":"` + model + `","messages":[` + strings.Join(messages, ",") + `]}`
}

func exportTo(t *testing.T, f provider.Format, model string, turns []canonical.Turn, ids provider.IDs) provider.Encoded {
	t.Helper()
	return encode(t, f, turns, provider.EncodeOptions{Setup: withModel(turns, f, model), IDs: ids})
}

// rolesIn returns the first letter of each message's role, with c for a call and t for a result that stands alone.
func rolesIn(f provider.Format, body []byte) (roles string) {
	for _, m := range jsonx.Must(string(body)).Get(formats.Find(string(f)).Layout.History).Items() {
		switch {
		case m.Get("tool_calls") != nil, m.Get("type").Str() == "function_call", m.Get("content").First().Get("type").Str() == "tool_use":
			roles += "c"
		case m.Get("output") != nil, m.Get("content").First().Get("type").Str() == "tool_result":
			roles += "t"
		default:
			roles += m.Get("role").Str()[:1]
		}
	}
	return roles
}

// turnsOf makes a turn for each letter of [rolesIn].
func turnsOf(roles string) (turns []canonical.Turn) {
	for _, role := range roles {
		turns = append(turns, map[rune]canonical.Turn{
			's': canonical.System("Be brief."),
			'u': canonical.User("Hi"),
			'a': canonical.Assistant("Hello."),
			'c': canonical.Assistant("", canonical.Call("c", "look", "{}")),
			't': canonical.Result("c", "done"),
		}[role])
	}
	return turns
}

func TestRolesFitTheModelsTemplate(t *testing.T) {
	for _, c := range []struct{ model, stored, sent string }{
		{qwenModel, "sct", "suct"},
		{qwenModel, "s", "su"},
		{qwenModel, "ssu", "su"},
		{qwenModel, "uasu", "uauu"},
		{"meta-llama/Llama-3.3-70B-Instruct", "uasu", "uauu"},
		{mistralModel, "suu", "su"},
		{mistralModel, "sau", "suau"},
		{mistralModel, "uaau", "uauau"},
		{mistralModel, "uctu", "uctau"},
		{mistralModel, "uasu", "uau"},
		{"google/gemma-3-27b-it", "suu", "su"},
		{"google/gemma-2-9b-it", "su", "u"},
		{"o1-mini", "suasu", "uuauu"},
		{"local-model", "sauu", "sauu"},
	} {
		for _, f := range []provider.Format{provider.OpenAIChat, provider.OpenAIResponses, provider.Anthropic} {
			encoded := exportTo(t, f, c.model, turnsOf(c.stored), "")
			got := rolesIn(f, encoded.Body)
			if jsonx.Must(string(encoded.Body)).Any("system", "instructions") != nil {
				got = "s" + got
			}
			if got != c.sent {
				t.Errorf("%s over %s: %s is sent as %s, want %s", c.model, f, c.stored, got, c.sent)
			}
			if f == provider.OpenAIChat && c.sent != c.stored {
				reported(t, encoded, provider.ChangeOrder)
			}
		}
	}
}

func TestOwnRolesFitTheModel(t *testing.T) {
	turns := decode(t, provider.OpenAIResponses, `{"model":"gpt-5","instructions":"One.","input":[{"role":"developer","content":"Two."},
		{"type":"message","role":"user","content":"Hi"},{"type":"message","role":"user","content":"Anyone?"}]}`)
	expect(t, exportTo(t, provider.OpenAIResponses, mistralModel, turns, "").Body, `"One.\nTwo."`, `"Hi\nAnyone?"`, "!developer")

	const developer = `{"role":"developer","content":"Be brief."}`
	for f, body := range map[provider.Format]string{
		provider.OpenAIChat:      chatBody("gpt-5", developer, chatUser),
		provider.OpenAIResponses: `{"model":"gpt-5","input":[` + developer + "," + chatUser + `]}`,
	} {
		for model, want := range map[string]string{"gpt-4.1": "du", "deepseek-v4-pro": "su", qwenModel: "su", "o1-mini": "uu"} {
			if got := rolesIn(f, exportTo(t, f, model, decode(t, f, body), "").Body); got != want {
				t.Errorf("%s over %s: got %s, want %s", model, f, got, want)
			}
		}
	}
}

func TestABridgeNeverPartsACallFromItsResult(t *testing.T) {
	turns := decode(t, provider.Anthropic, `[`+chatUser+`,{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},`+
		chatAnswer+`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}]`)
	if got := rolesIn(provider.Anthropic, exportTo(t, provider.Anthropic, mistralModel, turns, provider.OriginalIDs).Body); got != "uctau" {
		t.Errorf("got %s", got)
	}
}

func TestATemplateBindsOnlyWhereItIsRun(t *testing.T) {
	for _, f := range []provider.Format{provider.Ollama, provider.Mistral} {
		if got := rolesIn(f, exportTo(t, f, mistralModel, turnsOf("ssuu"), "").Body); got != "ssuu" {
			t.Errorf("%s: got %s", f, got)
		}
	}
}

func TestOldArgumentsParseForAnOpenModel(t *testing.T) {
	turns := []canonical.Turn{canonical.User("Hi"), canonical.Assistant("", canonical.Call("c", "look", `{"q":"te`)), canonical.Result("c", "Bad.")}
	for _, f := range []provider.Format{provider.OpenAIChat, provider.OpenAIResponses} {
		encoded := exportTo(t, f, qwenModel, turns, "")
		expect(t, encoded.Body, `"arguments":"{\"raw_arguments\":`)
		reported(t, encoded, provider.ChangeBadArguments)
		expect(t, exportTo(t, f, "gpt-4.1", turns, "").Body, `"arguments":"{\"q\":\"te"`)
	}
}

func TestIDsFitTheModel(t *testing.T) {
	for _, c := range []struct{ model, tool, rawID, want string }{
		{mistralModel, "look", "call_1", `[a-zA-Z0-9]{9}`},
		{claudeModel, "look", "functions.look:0", `call_[\w-]{24}`},
		{"moonshotai/kimi-k2.5", "look", "", `call_[\w-]{24}`}, // it refuses none, so the format's stay
	} {
		turns := []canonical.Turn{canonical.User("Hi"), canonical.Assistant("", canonical.Call(c.rawID, c.tool, "{}")), canonical.Result(c.rawID, "done")}
		body := exportTo(t, provider.OpenAIChat, c.model, turns, provider.OriginalIDs).Body
		if !regexp.MustCompile(`"tool_call_id":"` + c.want + `"`).Match(body) {
			t.Errorf("%s: want an id like %s in %s", c.model, c.want, body)
		}
	}
}

func TestGeminiOverChatGetsASignature(t *testing.T) {
	const standIn = `"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	toGemini := func(turns []canonical.Turn, ids provider.IDs) []byte {
		return exportTo(t, provider.OpenAIChat, geminiModel, turns, ids).Body
	}
	expect(t, toGemini(turnsOf("uct"), ""), standIn)
	expect(t, toGemini(decode(t, "", chatBody(geminiModel, chatUser, chatCaller(), chatResult)), provider.OriginalIDs), standIn)
	expect(t, exportTo(t, provider.OpenAIChat, "gemini-2.5-pro", turnsOf("uct"), "").Body, "!extra_content")

	signed := decode(t, "", chatBody("gemini-3-pro-preview", chatUser, strings.Replace(chatCaller(), `"type"`, signature+`,"type"`, 1), chatResult))
	expect(t, toGemini(signed, ""), signature)
	expect(t, exportTo(t, provider.Gemini, "gemini-3.6-flash", signed, "").Body, `"thoughtSignature":"c2ln"`)
	expect(t, exportTo(t, provider.OpenAIChat, "gpt-4.1", signed, "").Body, "!extra_content")

	native := decode(t, provider.Gemini, `{"contents":[{"role":"user","parts":[{"text":"Hi"}]},
		{"role":"model","parts":[{"functionCall":{"name":"look","args":{}},"thoughtSignature":"c2ln"}]},
		{"role":"user","parts":[{"functionResponse":{"name":"look","response":{}}}]}]}`)
	expect(t, toGemini(native, ""), signature)

	detail := `"reasoning_details":[{"type":"reasoning.encrypted","id":"call12345","data":"c2ln"}]`
	viaGateway := decode(t, "", chatBody("google/gemini-3-pro-preview", chatUser, chatCaller(detail), chatResult))
	expect(t, toGemini(viaGateway, ""), `"data":"c2ln"`, "!call12345", "!extra_content")
}

func TestThinkingModelsGetTheReasoningThatTheyDemand(t *testing.T) {
	for _, c := range []struct {
		format       provider.Format
		model, extra string
		want         int // messages with reasoning_content
	}{
		{provider.DeepSeek, "deepseek-v4-pro", "", 2},
		{provider.DeepSeek, "deepseek-v4-pro", `"thinking":{"type":"disabled"},`, 0},
		{provider.DeepSeek, "deepseek-chat", "", 0},
		{provider.DeepSeek, "deepseek-chat", `"thinking":{"type":"enabled"},`, 2},
		{provider.OpenAIChat, "deepseek/deepseek-v4-flash", "", 2},
		{provider.Kimi, "kimi-k2.5", "", 1},
		{provider.OpenAIChat, "moonshotai/kimi-k2.5", "", 1},
		{provider.OpenAIChat, "moonshotai/kimi-k2-instruct-0905", "", 0},
	} {
		body := "{" + c.extra + chatBody(c.model, chatUser, chatCaller(), chatResult, chatAnswer, chatUser)[1:]
		encoded := exportTo(t, c.format, c.model, decode(t, c.format, body), provider.OriginalIDs)
		if got := strings.Count(string(encoded.Body), "reasoning_content"); got != c.want || len(encoded.Report) != c.want {
			t.Errorf("%s %s: %d in %s, report %v", c.model, c.extra, got, encoded.Body, encoded.Report)
		}
	}
}

func TestClaudeOverChatGetsWholeSignedThoughts(t *testing.T) {
	piece := func(members string) string { return `{"type":"reasoning.text","index":0,` + members + `}` }
	look := piece(`"text":"Look "`)
	first := piece(`"text":"first."`)
	signature := piece(`"signature":"c2ln"`)
	export := func(model, plain string, details ...string) provider.Encoded {
		caller := chatCaller(plain + `"reasoning_details":[` + strings.Join(details, ",") + `]`)
		return exportTo(t, provider.OpenAIChat, model, decode(t, "", chatBody(model, chatUser, caller, chatResult)), "")
	}
	const whole = `"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"c2ln","text":"Look first."}]`
	const plain = `"reasoning":"Look first.",`
	for _, encoded := range []provider.Encoded{
		export(claudeModel, "", look, first, signature),
		export(claudeModel, plain, look, first, signature),
		export(claudeModel, plain, signature),
		export(claudeModel, "", look, first, signature, look),
	} {
		expect(t, encoded.Body, whole)
		reported(t, encoded, provider.ChangeReasoning)
	}
	expect(t, export(claudeModel, "", look, first).Body, "!reasoning_details")
	expect(t, export("x-ai/grok-4.1-fast", "", look, first).Body, look+","+first)
}

func TestClaudeOverChatGetsNoBlankText(t *testing.T) {
	turns := decode(t, "", chatBody(claudeModel, chatUser, `{"role":"assistant","content":" "}`, `{"role":"user","content":""}`, chatUser))
	encoded := exportTo(t, provider.OpenAIChat, claudeModel, turns, provider.OriginalIDs)
	sameJSON(t, []byte(chatBody(claudeModel, chatUser, chatUser)), encoded.Body)
	reported(t, encoded, provider.ChangeEmptyContent)
}

func TestThinkTagsGoOnlyToTheirMaker(t *testing.T) {
	const maker = "MiniMax-M2.5"
	for _, from := range provider.Formats() {
		for _, texts := range [][]string{
			{"<think>Secret.</think>Hello."},
			{"<think>Secret.</think>\n<think>Secret.</think>Hello."},
			{"\n <think>\nSecret.\n</think>\n\nHello."},
			{"<think>Sec", "Secret.</think>", "Hello."},
			{"<think>Secret, and cut"},
		} {
			answer := canonical.Turn{Role: canonical.RoleAssistant, Origin: canonical.Origin{Format: string(from), Model: maker}}
			answer.Blocks = mapSlice(texts, canonical.Text)
			turns := []canonical.Turn{canonical.User("Hi"), answer, canonical.User("More")}
			for _, to := range provider.Formats() {
				other := encode(t, to, turns, provider.EncodeOptions{})
				expect(t, other.Body, "!think>", "!Sec")
				reported(t, other, provider.ChangeReasoning)
				if strings.HasSuffix(texts[len(texts)-1], "Hello.") {
					expect(t, other.Body, `"Hello."`)
				}
				expect(t, exportTo(t, to, "minimax/minimax-m2.5", turns, "").Body, "<think>", "Secret")
			}
		}
	}
	turns := []canonical.Turn{canonical.User("<think>Mine.</think>"), canonical.Assistant("Use <think>x</think>."), canonical.User("More")}
	expect(t, encode(t, provider.Anthropic, turns, provider.EncodeOptions{}).Body, "<think>Mine.</think>", "Use <think>x</think>.")
}
