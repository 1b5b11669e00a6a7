package history_test

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/provider"
)

// reply stores an answer to a request in openai-chat, and the user's next message. It returns the answer's seq.
func reply(c *history.Conversation, req *history.Request) int {
	body := `{"choices":[{"message":{"role":"assistant","content":"Yes."},"finish_reason":"stop"}]}`
	turn := must(c.AppendResponse(background, req, strings.NewReader(body)))
	say(c, canonical.User("And?"))
	return turn.Seq
}

func chatRequest(c *history.Conversation, opts history.ExportOptions) *history.Request {
	return must(c.Export(background, provider.OpenAIChat, opts))
}

func TestSettingsFollowASwitch(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Hi"))
	temperature := 0.25
	req := chatRequest(c, history.ExportOptions{Model: "gpt-4.1", Settings: canonical.Settings{Temperature: &temperature, Stop: []string{"END"}}})
	temperature = 2 // the request has a copy
	reply(c, req)
	reply(c, chatRequest(c, history.ExportOptions{Settings: canonical.Settings{TopP: new(0.5)}}))

	gemini := history.ExportOptions{Model: "gemini-2.5-flash"}
	expect(t, export(t, c, provider.Gemini, gemini).Body, `"temperature":0.25,"topP":0.5,"stopSequences":["END"]`)

	copied := inMemory(t)
	var dump canonical.Conversation
	reply(c, chatRequest(c, history.ExportOptions{Settings: canonical.Settings{Stop: []string{}}}))
	ok(t, dump.UnmarshalJSON(must(must(c.Dump(background)).MarshalJSON())))
	must(copied.Import(background, dump, history.ImportOptions{}))
	expect(t, export(t, copied.Conversation("c"), provider.Gemini, gemini).Body, `"temperature":0.25`, "!END")
}

func TestForgetSettings(t *testing.T) {
	h := inMemory(t)
	imported := must(provider.Decode(provider.OpenAIChat, []byte(`{"model":"gpt-4.1","seed":7,"top_p":0.5,"messages":[{"role":"user","content":"Hi"}]}`)))
	c := h.Conversation(must(h.Import(background, imported, history.ImportOptions{})).ID)
	reply(c, chatRequest(c, history.ExportOptions{Settings: canonical.Settings{Temperature: new(0.25)}}))
	expect(t, chatRequest(c, history.ExportOptions{}).Body, "seed", "top_p", "temperature")

	reply(c, chatRequest(c, history.ExportOptions{ForgetSettings: true, Settings: canonical.Settings{Stop: []string{"END"}}}))
	expect(t, chatRequest(c, history.ExportOptions{}).Body, "!seed", "!top_p", "!temperature", "END", "gpt-4.1")
}

func TestSettingsAreForgottenForOneRequest(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Hi"))
	reply(c, chatRequest(c, history.ExportOptions{Model: "gpt-4.1", Settings: canonical.Settings{Temperature: new(0.25)}}))
	once := chatRequest(c, history.ExportOptions{Once: true, ForgetSettings: true})
	expect(t, once.Body, "!temperature")
	seq := reply(c, once)
	expect(t, chatRequest(c, history.ExportOptions{}).Body, "temperature")
	equal(t, string(chatRequest(c, history.ExportOptions{Repeat: seq}).Body), string(once.Body))
}

func TestOnceLeavesTheDefaultsAlone(t *testing.T) {
	h := inMemory(t)
	c := h.Conversation("c")
	say(c, canonical.User("Hi"))
	reply(c, chatRequest(c, history.ExportOptions{
		Model: "gpt-4.1", System: "Be brief.", Tools: []canonical.Tool{{Name: "f"}}, Settings: canonical.Settings{Temperature: new(0.25)},
	}))
	once := chatRequest(c, history.ExportOptions{
		Once: true, Model: "gpt-4o", System: "Name it.", Tools: []canonical.Tool{}, MaxTokens: 20, Settings: canonical.Settings{TopP: new(0.5)},
	})
	expect(t, once.Body, "gpt-4o", "Name it.", "!tools", ":20", `"temperature":0.25`, `"top_p":0.5`)
	seq := reply(c, once)
	expect(t, chatRequest(c, history.ExportOptions{}).Body, "gpt-4.1", "Be brief.", "tools", "!tokens", `"temperature":0.25`, "!top_p")

	var dump canonical.Conversation
	ok(t, dump.UnmarshalJSON(must(must(c.Dump(background)).MarshalJSON())))
	copied := inMemory(t)
	must(copied.Import(background, dump, history.ImportOptions{}))
	for _, c := range []*history.Conversation{c, must(c.Fork(background, history.ForkOptions{})), copied.Conversation("c")} {
		again := chatRequest(c, history.ExportOptions{Repeat: seq})
		equal(t, string(again.Body), string(once.Body))
		reply(c, again)
		expect(t, chatRequest(c, history.ExportOptions{}).Body, "gpt-4.1", "Be brief.")
	}
	equal(t, len(must(h.Verify(background))), 0)
}

func TestRepeatPlacesTheSameMarkers(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Hi"))
	req := chatRequest(c, history.ExportOptions{Model: "anthropic/claude-sonnet-4.6", Cache: true})
	expect(t, req.Body, "cache_control")
	equal(t, string(chatRequest(c, history.ExportOptions{Repeat: reply(c, req)}).Body), string(req.Body))
	expect(t, chatRequest(c, history.ExportOptions{}).Body, "!cache_control")
}

func TestSettingsNeedVersion2BeforeAModelIsCalled(t *testing.T) {
	h := over(t, ofVersion(record.Version1))
	c := h.Conversation("c")
	say(c, canonical.User("Hi"))
	for _, opts := range []history.ExportOptions{{Settings: canonical.Settings{Effort: "low"}}, {Once: true, Model: "m"}} {
		_ = failsAs[*schema.VersionError](t, errOf(c.Export(background, provider.OpenAIChat, opts)))
	}
	withSettings := canonical.User("Hi")
	withSettings.Setup = &canonical.Setup{Portable: canonical.Settings{Effort: "low"}}
	_ = failsAs[*schema.VersionError](t, errOf(c.Append(background, withSettings)))

	reply(c, chatRequest(c, history.ExportOptions{Model: "anthropic/claude-sonnet-4.6", Cache: true}))
	equal(t, len(must(h.Verify(background))), 0) // it calls any field of version 2 damage
}

func TestBadSettingsAreInvalid(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Hi"))
	fails(t, errOf(c.Export(background, provider.OpenAIChat, history.ExportOptions{Settings: canonical.Settings{Schema: []byte("{")}})), history.ErrInvalid)
}

func TestCallsToToolsForOneRequestGetTheirNamesBack(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Hi"))
	req := chatRequest(c, history.ExportOptions{Once: true, Model: "gpt-4.1", Tools: []canonical.Tool{{Name: "files.read"}}})
	sent := must(provider.DecodeTools("", req.Body))[0].Name
	body := `{"choices":[{"message":{"tool_calls":[{"id":"a","type":"function","function":{"name":"` + sent + `","arguments":"{}"}}]}}]}`
	equal(t, must(c.AppendResponse(background, req, strings.NewReader(body))).Calls()[0].Name, "files.read")
}
