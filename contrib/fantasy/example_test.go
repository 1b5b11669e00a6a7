package histfantasy_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"

	histfantasy "github.com/histstore/histstore/contrib/fantasy"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store/memory"
)

func ExampleNewAgent() {
	// This server stands in for Anthropic.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"role":"assistant","content":[{"type":"text","text":"Yes."}],"stop_reason":"end_turn"}`)
	}))
	defer server.Close()

	ctx := context.Background()
	claude, err := anthropic.New(anthropic.WithBaseURL(server.URL), anthropic.WithAPIKey("key"))
	if err != nil {
		log.Fatal(err)
	}
	model, err := claude.LanguageModel(ctx, "claude-sonnet-4-5")
	if err != nil {
		log.Fatal(err)
	}
	h := history.New(memory.New()) // or history.Open("chat.db")
	chat := h.Conversation("support-42")

	agent := histfantasy.NewAgent(chat, model, fantasy.WithSystemPrompt("Be brief."))
	for _, prompt := range []string{"Is it raining in Oslo?", "Are you sure?"} {
		if _, err := agent.Generate(ctx, fantasy.AgentCall{Prompt: prompt}); err != nil {
			log.Fatal(err)
		}
	}

	for turn, err := range chat.Turns(ctx, history.TurnsOptions{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s\n", turn.Role, turn.Text())
	}
	// Output:
	// user: Is it raining in Oslo?
	// assistant: Yes.
	// user: Are you sure?
	// assistant: Yes.
}
