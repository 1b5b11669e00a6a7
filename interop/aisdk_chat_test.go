package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// TestUseChat runs the class that useChat wraps against a Go back end. The scenarios are in aisdk_chat.mjs.
func TestUseChat(t *testing.T) {
	models := map[provider.Format]string{
		provider.Anthropic: "claude-sonnet-4-5", provider.OpenAIChat: "gpt-4.1",
		provider.OpenAIResponses: "gpt-5", provider.Gemini: "gemini-2.5-flash",
	}
	for format, model := range models {
		t.Run(string(format), func(t *testing.T) {
			t.Log(node(t, "", "aisdk_chat.mjs", startChatApp(t, format, model)))
		})
	}
}

func startChatApp(t *testing.T, format provider.Format, model string) (url string) {
	h := history.New(memory.New())
	schema := json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}}}`)
	baseURL := modeltest.NewServer(t, newChatModel()).URL
	app := &chatApp{
		open:   func(_ *http.Request, id string) *history.Conversation { return h.ForOwner("owner").Conversation(id) },
		format: format,
		export: history.ExportOptions{
			Model: model, System: "SECRET prompt", Stream: true, Continue: true,
			Tools: []canonical.Tool{{Name: "weather", Description: "SECRET", Parameters: schema}, {Name: "locate", Parameters: schema}},
		},
		baseURL: baseURL,
		key:     modeltest.Key,
		run:     runWeather,
	}
	// A browser that has stopped an answer does not wait for the handler, so the test's reload must.
	var posting sync.Mutex
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/chat", func(w http.ResponseWriter, r *http.Request) {
		posting.Lock()
		defer posting.Unlock()
		app.post(w, r)
	})
	mux.HandleFunc("GET /api/chat/{id}", func(w http.ResponseWriter, r *http.Request) {
		posting.Lock()
		defer posting.Unlock()
		app.load(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func runWeather(call canonical.Block) canonical.Turn {
	if strings.Contains(call.Arguments, "Atlantis") {
		return canonical.ErrorResult(call.ID, "no such city")
	}
	return canonical.Result(call.ID, "{\n  \"sky\": \"rain\"\n}")
}

// newChatModel returns a model that does what the user's last message names.
func newChatModel() func(modeltest.Request) modeltest.Reply {
	var rolls, tries atomic.Int32
	return func(req modeltest.Request) modeltest.Reply {
		last := req.Last()
		switch last.Text() {
		case "":
			return modeltest.Reply{Text: "Got " + last.Blocks[0].Output()}
		case "weather":
			return modeltest.Reply{Thinking: "Two cities.", Signature: "SECRETsignature0", Text: "Checking.", Calls: []canonical.Block{
				canonical.Call("call_1", "weather", `{"city":"Oslo"}`), canonical.Call("call_2", "weather", `{"city":"Atlantis"}`),
			}}
		case "locate":
			return modeltest.Reply{Text: "Asking.", Calls: []canonical.Block{canonical.Call("call_1", "locate", `{}`)}}
		case "roll":
			return modeltest.Reply{Text: fmt.Sprint("Roll ", rolls.Add(1))}
		case "flaky":
			return modeltest.Reply{Text: "At last.", Overloaded: tries.Add(1) == 1}
		case "hold":
			return modeltest.Reply{Text: "Once", Hold: make(chan struct{})}
		}
		return modeltest.Reply{Text: fmt.Sprintf("%s, in %d blocks", last.Text(), len(last.Blocks))}
	}
}
