package histfantasy_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"

	"github.com/histstore/histstore/canonical"
	histfantasy "github.com/histstore/histstore/contrib/fantasy"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

func (to target) editing(edits ...string) target {
	to.edits = edits
	return to
}

func TestCountsCachedAndReasoningTokens(t *testing.T) {
	const cached, reasoned = `_tokens_details":{"cached_tokens":4}`, `_tokens_details":{"reasoning_tokens":2}`
	want := canonical.Usage{Input: 12, Output: 5, CacheRead: 4, Reasoning: 2}
	for _, test := range []struct {
		to   target
		want canonical.Usage
	}{
		{gptChat.editing(`"completion_tokens":5`, `"completion_tokens":5,"prompt`+cached+`,"completion`+reasoned), want},
		{gptResponses.editing(`"output_tokens":5`, `"output_tokens":5,"input`+cached+`,"output`+reasoned), want},
		{gemini.editing(`"candidatesTokenCount":5`, `"candidatesTokenCount":3,"thoughtsTokenCount":2,"cachedContentTokenCount":4`), want},
		{
			claude.editing(`"input_tokens":12`, `"input_tokens":5,"cache_read_input_tokens":4,"cache_creation_input_tokens":3`),
			canonical.Usage{Input: 12, Output: 5, CacheRead: 4, CacheWrite: 3},
		},
	} {
		chat := newChat(t)
		asker(generate).must(t, histfantasy.NewAgent(chat, test.to.at(t, script(t).URL)), "Rain?")
		equal(t, stored(t, chat)[1].Usage, test.want)
	}
}

func TestStoresWhyAnAnswerEnded(t *testing.T) {
	for _, to := range []target{
		claude.editing(`"end_turn"`, `"max_tokens"`),
		gemini.editing(`"STOP"`, `"MAX_TOKENS"`),
		gptChat.editing(`"stop"`, `"length"`),
		gptResponses.editing(`"status":"completed","model"`, `"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"model"`),
	} {
		bothWays(t, func(t *testing.T, ask asker) {
			chat := newChat(t)
			ask.must(t, histfantasy.NewAgent(chat, to.at(t, script(t).URL)), "Rain?")
			equal(t, provider.StopReasonOf(stored(t, chat)[1]), provider.StopLength)
		})
	}
}

func TestGoesOnAfterAnEmptyAnswer(t *testing.T) {
	everyTarget(t, func(t *testing.T, to target, ask asker) {
		server := script(t, modeltest.Reply{})
		agent := histfantasy.NewAgent(newChat(t), to.at(t, server.URL))
		ask.must(t, agent, "Rain?")
		ask.must(t, agent, "Well?")
		has(t, lastBody(server), "Rain?", "Well?")
	})
}

func TestStoresArgumentsAsTheyWereWritten(t *testing.T) {
	for arguments, to := range map[string]target{`{"city":"<Oslo>","n":12345678901234567890}`: claude, `{"city":"Oslo"`: gptResponses} {
		reply := modeltest.Reply{Text: "Looking.", Calls: []canonical.Block{canonical.Call("a", "weather", arguments)}}
		chat, server := newChat(t), script(t, reply)
		asker(generate).must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), weather(rain)), "Rain?")
		equal(t, stored(t, chat)[1].Calls()[0].Arguments, arguments)
		has(t, lastBody(server), "rain in")
	}
}

// replaying starts a provider whose first answer is Claude's in a file. It passes other requests to next.
func replaying(t *testing.T, file string, next *modeltest.Server) string {
	answer, err := os.ReadFile(file)
	check(t, err)
	var asked atomic.Bool
	target, err := url.Parse(next.URL)
	check(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Swap(true) {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", map[string]string{".json": "application/json", ".sse": "text/event-stream"}[filepath.Ext(file)])
		_, _ = w.Write(answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCarriesRedactedThinkingButNoWebSearch(t *testing.T) {
	for file, ask := range map[string]asker{"testdata/search.json": generate, "testdata/search.sse": stream} {
		chat, server := newChat(t), script(t)
		search := fantasy.WithProviderDefinedTools(anthropic.WebSearchTool(nil))
		result := ask.must(t, histfantasy.NewAgent(chat, claude.at(t, replaying(t, file, server)), weather(rain), search), "Rain?")
		has(t, warnings(result), "tool-call content of the answer is not stored")
		for _, body := range [][]byte{lastBody(server), export(t, chat, provider.Anthropic)} {
			has(t, body, `"data":"cmVkYWN0"`, "rain in Oslo")
			lacks(t, body, "server_tool_use", "web_search_tool_result", "After the search.")
		}
	}
}

func TestGoesOnAfterACallThatWasCutOff(t *testing.T) {
	chat, server := newChat(t), script(t)
	agent := histfantasy.NewAgent(chat, claude.at(t, replaying(t, "testdata/cut_call.sse", server)), weather(rain))
	asker(stream).must(t, agent, "Rain?")
	equal(t, provider.StopReasonOf(stored(t, chat)[1]), provider.StopLength)
	asker(stream).must(t, agent, "Well?")
	has(t, lastBody(server), "tool_use", "tool_result", "Well?")
}

func TestStoresNoEncryptedReasoningFromTheStartOfAnItem(t *testing.T) {
	to := gptResponses.editing(`"summary":[]`, `"summary":[],"encrypted_content":"aGFsZg=="`)
	chat := newChat(t)
	result := asker(stream).must(t, histfantasy.NewAgent(chat, to.at(t, script(t, to.calling("Oslo")).URL), weather(rain)), "Rain?")
	reasoning := stored(t, chat)[1].Blocks[0]
	equal(t, []string{reasoning.Text, reasoning.Signature}, []string{"Ask the tool.", ""})
	has(t, warnings(result), "encrypted reasoning is not stored")
}

func TestThinksOnABudgetOnlyWhereClaudeCan(t *testing.T) {
	think := fantasy.WithProviderOptions(anthropic.NewProviderOptions(&anthropic.ProviderOptions{
		Thinking: &anthropic.ThinkingProviderOption{BudgetTokens: 2000},
	}))
	to := claude
	to.model = "claude-sonnet-4-5"
	bothWays(t, func(t *testing.T, ask asker) {
		chat := newChat(t, canonical.User("Rain?"), canonical.Assistant("", canonical.Call("a", "weather", "{}")), canonical.Result("a", "rain"))
		server := script(t, modeltest.Reply{Text: "Yes."}, to.calling("Oslo"))
		agent := histfantasy.NewAgent(chat, to.at(t, server.URL), weather(rain), think)
		has(t, warnings(ask.must(t, agent, "")), "thinking is off")
		lacks(t, lastBody(server), "budget_tokens")
		ask.must(t, agent, "And now?")
		has(t, lastBody(server), "budget_tokens", to.signature)
	})
}

func TestLeavesOutThinkingWhosePastHasChanged(t *testing.T) {
	chat, server := newChat(t), script(t, claude.calling("Oslo"))
	model := claude.at(t, server.URL)
	asker(generate).must(t, histfantasy.NewAgent(chat, model, weather(rain), fantasy.WithSystemPrompt("Be brief.")), "Rain?")
	result := asker(generate).must(t, histfantasy.NewAgent(chat, model, weather(rain), fantasy.WithSystemPrompt("Be kind.")), "Sure?")
	lacks(t, lastBody(server), claude.signature)
	has(t, warnings(result), "reasoning at turn 2")
}

func TestReturnsPlainReasoningToItsModel(t *testing.T) {
	bothWays(t, func(t *testing.T, ask asker) {
		server := script(t, deepSeek.calling("Oslo"))
		ask.must(t, histfantasy.NewAgent(newChat(t), deepSeek.at(t, server.URL), weather(rain)), "Rain?")
		has(t, lastBody(server), `"reasoning_content":"Ask the tool."`)
	})
}

func TestKeepsGeminisSignatureOfAText(t *testing.T) {
	bothWays(t, func(t *testing.T, ask asker) {
		chat, server := newChat(t), script(t, modeltest.Reply{Text: "Yes.", Signature: "dGV4dA=="})
		agent := histfantasy.NewAgent(chat, gemini.at(t, server.URL))
		ask.must(t, agent, "Rain?")
		ask.must(t, agent, "Sure?")
		for _, text := range []canonical.Block{stored(t, chat)[1].Blocks[0], server.Requests()[1].Turns[1].Blocks[0]} {
			equal(t, []string{text.Text, text.Signature}, []string{"Yes.", "dGV4dA=="})
		}
	})
}

func TestWarnsOfWhatItCannotCarry(t *testing.T) {
	shell, err := provider.Decode(provider.OpenAIResponses, []byte(`{"model":"gpt-5","input":[{"role":"user","content":"List."},
		{"type":"shell_call","call_id":"c1","action":{"commands":["ls"]}}]}`))
	check(t, err)
	to := gptResponses.editing(`"output":[`, `"output":[{"type":"web_search_call","id":"ws_1","action":{"type":"search","query":"rain"}},`)
	result := asker(generate).must(t, histfantasy.NewAgent(newChat(t, shell.Turns...), to.at(t, script(t).URL)), "Rain?")
	has(t, warnings(result), `a "shell_call" block is left out`, "tool-call content of the answer is not stored")
}

func TestPassesProviderOptionsOn(t *testing.T) {
	cache := fantasy.WithProviderOptions(anthropic.NewProviderOptions(&anthropic.ProviderOptions{
		ExtraBody: map[string]any{"cache_control": anthropic.CacheControl{Type: "ephemeral"}},
	}))
	server := script(t)
	asker(generate).must(t, histfantasy.NewAgent(newChat(t), claude.at(t, server.URL), cache), "Rain?")
	has(t, lastBody(server), `"cache_control":{"type":"ephemeral"}`)
}
