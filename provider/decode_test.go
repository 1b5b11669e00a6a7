package provider_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/provider"
)

func TestLossless(t *testing.T) {
	names, _ := filepath.Glob("testdata/lossless/*.json")
	covered := map[*wire.Family]bool{}
	for _, name := range names {
		covered[formats.Find(string(formatOf(name))).Family] = true
		t.Run(filepath.Base(name), func(t *testing.T) {
			f, body := formatOf(name), readFile(t, name)
			turns := decode(t, f, body)
			encoded := encode(t, f, turns, provider.EncodeOptions{IDs: provider.OriginalIDs, Setup: turns[0].Setup, Strict: true})
			sameJSON(t, []byte(body), encoded.Body)

			for _, other := range provider.Formats() {
				if other == f {
					continue
				}
				body := encode(t, other, turns, provider.EncodeOptions{}).Body
				expect(t, body, "!hologram", "!daydream", "!teleport", "!c2VjcmV0", "!Z29v", "!seed", "!citations")
				if f != provider.Bedrock || other != provider.Anthropic {
					expect(t, body, "!cache_control")
				}
				if f != provider.Anthropic || other != provider.Bedrock {
					expect(t, body, "!cachePoint")
				}
			}
		})
	}
	for _, f := range formats.All {
		if !covered[f.Family] {
			t.Errorf("no format of the family of %s has a sample", f.Name)
		}
	}
}

func TestDetection(t *testing.T) {
	names, _ := filepath.Glob("testdata/lossless/*.json")
	for _, name := range names {
		want := formatOf(name)
		if want == provider.DeepSeek {
			want = provider.OpenAIChat // it has no field of its own
		}
		if got := decode(t, "", readFile(t, name))[0].Origin.Format; got != string(want) {
			t.Errorf("%s was read as %s", name, got)
		}
	}
	for list, want := range map[string]provider.Format{
		`[{"role":"user","content":"hi"}]`:                                         provider.OpenAIChat,
		`[{"role":"user","parts":[{"text":"hi"}]}]`:                                provider.Gemini,
		`[{"role":"user","content":[{"text":"hi"}]}]`:                              provider.Bedrock,
		`[{"type":"function_call","call_id":"a","name":"f"}]`:                      provider.OpenAIResponses,
		`[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}]`:   provider.Anthropic,
		`{"system":"Be brief.","messages":[{"role":"user","content":"hi"}]}`:       provider.Anthropic,
		`{"model":"claude","format":null,"messages":[{"role":"ai","content":""}]}`: provider.OpenAIChat,
	} {
		if got := decode(t, "", list)[0].Origin.Format; got != string(want) {
			t.Errorf("%s was read as %s", list, got)
		}
	}
}

func TestBadInput(t *testing.T) {
	for _, c := range []struct {
		from       provider.Format
		body, want string
		undetected bool
	}{
		{"", `{"name":"x"}`, "no conversation", true},
		{"", `[1,2]`, "no conversation", true},
		{"", `{"choices":[]}`, "response", true},
		{"", `[{"role":"user","parts":[{"text":"a"}]},{"role":"tool","tool_call_id":"a"}]`, `"tool_call_id" belongs to openai-chat, and "parts" to gemini`, true},
		{"", `{"messages":[]}`, "no messages", false},
		{"", `{"messages":[{"role":"user"},{"role":"narrator"}]}`, `messages[1]: role "narrator"`, false},
		{"", `{"messages":[{"role":"user"},"hi"]}`, "messages[1]: want a message, not a string", false},
		{"", `{"messages":[{"role":"ai","tool_calls":{"a":1}}]}`, "tool_calls: want a list", false},
		{"", `[{"role":"user","text":"hi"}]`, `[0]: there is no "content", and "text" is no field`, false},
		{"", `{"messages":"hi"}`, "messages: want a list", false},
		{"", `{"messages":[{"role":"user"}],"tools":[{"function":{}}]}`, "a tool has no name", false},
		{provider.Anthropic, `[{"role":"ai","tool_calls":[{}]}]`, "this is not anthropic", false},
		{provider.Gemini, `{"messages":[]}`, `no "contents"`, false},
		{"claude", `[]`, "use openai-chat, openai-responses, anthropic", false},
		{"", `{"histstore":1,"turns":[{"role":"user","wire":"{\"a\":"}]}`, "turns[0]: a wire form", false},
	} {
		_, err := provider.Decode(c.from, []byte(c.body))
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, provider.ErrUndetected) != c.undetected {
			t.Errorf("%s: got %v, want %s", c.body, err, c.want)
		}
	}
}

func TestSloppyInputReadsAsTheCleanOne(t *testing.T) {
	clean := `[{"role":"user","content":"hi"},{"role":"assistant","content":"","tool_calls":[{"id":"7","function":{"name":"f","arguments":"{\"a\":1}"}}]},
		{"role":"tool","tool_call_id":"7","content":"[{\"b\":2}]"}]`
	sloppy := `[{"role":"Human","content":["hi"]},{"role":"AI","tool_calls":[{"id":7,"function":{"name":"f","arguments":{"a":1}}}]},
		{"role":"TOOL","tool_call_id":7,"content":[{"b":2}]}]`
	sameJSON(t, encode(t, provider.Anthropic, decode(t, "", clean), provider.EncodeOptions{}).Body, encode(t, provider.Anthropic, decode(t, "", sloppy), provider.EncodeOptions{}).Body)
	expect(t, encode(t, provider.OpenAIChat, decode(t, "", sloppy), provider.EncodeOptions{}).Body, `"role":"user"`, `"arguments":"{\"a\":1}"`)
}
