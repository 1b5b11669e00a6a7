package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"google.golang.org/genai"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store/memory"
)

const lastAnswer = "You are welcome."

func model(r modeltest.Request) modeltest.Reply {
	switch r.Last().Text() {
	case question:
		return modeltest.Reply{Text: "Let me look.", Calls: []canonical.Block{
			canonical.Call("call_1", "weather", `{"city":"Oslo"}`), canonical.Call("call_2", "weather", `{"city":"Rome"}`),
		}}
	case "Thanks":
		return modeltest.Reply{Text: lastAnswer}
	}
	return modeltest.Reply{Text: "Only in Oslo."}
}

func eachClient(t *testing.T, test func(t *testing.T, sdk string, stream bool)) {
	for sdk := range agents {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,stream=%t", sdk, stream), func(t *testing.T) { test(t, sdk, stream) })
		}
	}
}

func converse(t *testing.T, sdk string, c connection) {
	t.Helper()
	answer, err := agents[sdk](replay.WithConversation(t.Context(), "trip"), c, question, "Thanks")
	if err != nil || answer != lastAnswer {
		t.Fatalf("answer %q, error %v", answer, err)
	}
}

func record(t *testing.T, sdk string, stream bool) canonical.Conversation {
	h := history.New(memory.New())
	server := modeltest.NewServer(t, model)
	recorder := replay.NewRecorder(h, replay.RecorderOptions{Transport: &http.Transport{}, OnError: func(err error) { t.Error(err) }})
	converse(t, sdk, connection{&http.Client{Transport: recorder}, server.URL, modeltest.Key, stream})

	whole, err := h.Conversation("trip").Dump(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if len(whole.Live()) != len(whole.Turns) {
		t.Errorf("only %d of %d turns are live: an answer was not known when it came back", len(whole.Live()), len(whole.Turns))
	}
	sent := server.Requests()
	for step, err := range replay.Steps(t.Context(), h.Conversation("trip"), replay.StepOptions{}) {
		if err != nil || len(sent) == 0 {
			t.Fatalf("a step too many, or the error %v", err)
		}
		if d := cmp.Diff(lessAnswers(t, sent[0].Body), lessAnswers(t, step.Request)); d != "" || step.Model != sent[0].Model {
			t.Errorf("turn %d, model %q (-sent +repeated):\n%s", step.Seq, step.Model, d)
		}
		sent = sent[1:]
	}
	if len(sent) > 0 {
		t.Errorf("%d requests have no step", len(sent))
	}
	return whole
}

// lessAnswers returns the members and messages of a request as they are spelled, but
// for earlier answers: those are stored as the provider gave them, not as an SDK echoes them.
func lessAnswers(t *testing.T, body []byte) map[string][]string {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(body, &members); err != nil {
		t.Fatal(err)
	}
	kept := map[string][]string{}
	for name, value := range members {
		var entries []json.RawMessage
		if json.Unmarshal(value, &entries) != nil {
			entries = []json.RawMessage{value}
		}
		for _, entry := range entries {
			var e struct{ Role, Type string }
			_ = json.Unmarshal(entry, &e) // An entry that is no object has no role, and is kept.
			if e.Role != "assistant" && e.Role != "model" && e.Type != "function_call" {
				kept[name] = append(kept[name], string(entry))
			}
		}
	}
	return kept
}

func TestRecordWithOneSDKAndPlayThroughEach(t *testing.T) {
	eachClient(t, func(t *testing.T, sdk string, stream bool) {
		recording := record(t, sdk, stream)
		eachClient(t, func(t *testing.T, sdk string, stream bool) {
			player, err := replay.NewPlayer(recording, replay.PlayerOptions{})
			if err != nil {
				t.Fatal(err)
			}
			server := httptest.NewServer(player)
			defer server.Close()
			converse(t, sdk, connection{server.Client(), server.URL, "unused", stream})
			if left := player.Unplayed(); len(left) > 0 {
				t.Errorf("never played: %v", left)
			}
		})
	})
}

func TestFixture(t *testing.T) {
	eachClient(t, func(t *testing.T, sdk string, stream bool) {
		if answer, err := play(t.Context(), sdk, stream, question); err != nil || answer != "Only in Oslo." {
			t.Errorf("answer %q, error %v", answer, err)
		}
	})
}

func TestEachSDKReadsAMismatchAsItsProvidersError(t *testing.T) {
	eachClient(t, func(t *testing.T, sdk string, stream bool) {
		_, err := play(t.Context(), sdk, stream, "And in Bergen?")
		var status int
		var message string
		if e, ok := errors.AsType[*openai.Error](err); ok {
			status, message = e.StatusCode, e.Message
		} else if e, ok := errors.AsType[*anthropic.Error](err); ok {
			status, message = e.StatusCode, e.RawJSON()
		} else if e, ok := errors.AsType[genai.APIError](err); ok {
			status, message = e.Code, e.Message
		}
		if status != http.StatusBadRequest || !strings.Contains(message, "at turn 1") || !strings.Contains(message, "Bergen") {
			t.Errorf("status %d, message %q, error %v", status, message, err)
		}
	})
}
