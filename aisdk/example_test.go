package aisdk_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"
	"strings"

	"github.com/histstore/histstore/aisdk"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// One exchange with useChat, and what a reload then shows. docs/frontends.md has a handler with a tool loop.
func Example() {
	ctx := context.Background()
	h := history.New(memory.New())
	w := httptest.NewRecorder()
	body := strings.NewReader(`{"id":"trip","messages":[{"id":"m1","role":"user","parts":[{"type":"text","text":"Rain in Oslo?"}]}]}`)

	post, err := aisdk.ReadPost(body)
	exitOn(err)
	chat := h.ForOwner("user-1").Conversation(post.ChatID)
	exitOn(post.Store(ctx, chat, aisdk.StoreOptions{}))

	out, err := aisdk.NewWriter(ctx, w, chat, aisdk.Options{})
	exitOn(err)
	req, err := chat.Export(ctx, provider.OpenAIChat, history.ExportOptions{Model: "gpt-4.1"})
	exitOn(err)
	// An app sends req.Body to the provider, which gives this.
	answer := strings.NewReader(`{"choices":[{"message":{"role":"assistant","content":"Yes."},"finish_reason":"stop"}]}`)
	done, err := chat.AppendResponseWith(ctx, req, answer, out.Step(provider.OpenAIChat))
	exitOn(err)
	out.Add(done.Turns...)
	exitOn(out.Close())
	fmt.Println("streamed:", strings.Contains(w.Body.String(), `"delta":"Yes."`))

	messages, err := aisdk.Messages(chat.Turns(ctx, history.TurnsOptions{}), aisdk.Options{})
	exitOn(err)
	for _, m := range messages {
		parts, err := json.Marshal(m.Parts)
		exitOn(err)
		fmt.Println(m.Role, string(parts))
	}
	// Output:
	// streamed: true
	// user [{"type":"text","text":"Rain in Oslo?"}]
	// assistant [{"type":"step-start"},{"type":"text","text":"Yes.","state":"done"}]
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
