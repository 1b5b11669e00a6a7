package histfantasy_test

import (
	"net/http"
	"testing"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openrouter"
	"charm.land/fantasy/providers/vercel"

	histfantasy "github.com/histstore/histstore/contrib/fantasy"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

// openRouter has no option for its URL, so it relies on the client to stay on loopback.
func openRouter(_ string, client *http.Client) (fantasy.Provider, error) {
	return openrouter.New(openrouter.WithAPIKey(modeltest.Key), openrouter.WithHTTPClient(client))
}

func TestCarriesSignaturesThroughGateways(t *testing.T) {
	gateways := map[string]func(string, *http.Client) (fantasy.Provider, error){
		"openrouter": openRouter,
		"vercel": func(url string, client *http.Client) (fantasy.Provider, error) {
			return vercel.New(vercel.WithBaseURL(url), vercel.WithAPIKey(modeltest.Key), vercel.WithHTTPClient(client))
		},
	}
	details := map[string]string{
		"anthropic/claude-sonnet-4.5": `{"type":"reasoning.text","format":"anthropic-claude-v1","text":"Hm.","signature":"c2lnbmVk"}`,
		"google/gemini-3-pro-preview": `{"type":"reasoning.text","format":"google-gemini-v1","text":"Hm."},
			{"type":"reasoning.encrypted","format":"google-gemini-v1","id":"id_Oslo","data":"c2lnbmVk"}`,
		"openai/gpt-5": `{"type":"reasoning.summary","format":"openai-responses-v1","summary":"Hm."},
			{"type":"reasoning.encrypted","format":"openai-responses-v1","id":"rs_1","data":"c2lnbmVk"}`,
	}
	for name, open := range gateways {
		for model, list := range details {
			t.Run(name+"/"+model, func(t *testing.T) {
				to := target{model: model, open: open}.editing(`"reasoning_content":"Ask the tool."`, `"reasoning_details":[`+list+`]`)
				chat, server := newChat(t), script(t, to.calling("Oslo"))
				asker(generate).must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), weather(rain)), "Rain?")
				for _, body := range [][]byte{lastBody(server), export(t, chat, provider.OpenAIChat)} {
					has(t, body, "reasoning_details", "c2lnbmVk", "Hm.")
					lacks(t, body, "id_Oslo", "thoughts", "reasoning_content", `"signature":""`)
				}
				to.model = "mistralai/mistral-large"
				asker(generate).must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), weather(rain)), "Sure?")
				lacks(t, lastBody(server), "c2lnbmVk", "Hm.")
			})
		}
	}
}

func TestCarriesAStreamedSignatureThroughAGateway(t *testing.T) {
	to := target{model: "anthropic/claude-sonnet-4.5", open: openRouter}
	server := script(t)
	model := to.at(t, replaying(t, "testdata/gateway.sse", server))
	asker(stream).must(t, histfantasy.NewAgent(newChat(t), model, weather(rain)), "Rain?")
	has(t, lastBody(server), `"signature":"c2lnbmVk"`, `"text":"Ask the tool."`, "rain in Oslo")
}
