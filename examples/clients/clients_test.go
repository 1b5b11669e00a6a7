package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

const (
	big     = "12345678901234567891" // no float64 and no int64
	unknown = `{"type":"hologram","depth":` + big + `}`
)

// earlier holds, for each format, what its SDK's types would spoil.
var earlier = map[provider.Format]string{
	provider.OpenAIChat:      `{"messages":[{"role":"user","content":[{"type":"text","text":"<See> & é"},` + unknown + `]},{"role":"assistant","content":"Seen."}]}`,
	provider.OpenAIResponses: `{"input":[{"role":"user","content":[{"type":"input_text","text":"<See> & é"},` + unknown + `]},{"role":"assistant","content":"Seen."}]}`,
	provider.Anthropic:       `{"messages":[{"role":"user","content":[{"type":"text","text":"<See> & é"},` + unknown + `]},{"role":"assistant","content":"Seen."}]}`,
	provider.Gemini:          `{"contents":[{"role":"user","parts":[{"text":"<See> & é"},{"hologram":{"depth":` + big + `}}]},{"role":"model","parts":[{"text":"Seen."}]}]}`,
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func importEarlier(t *testing.T, format provider.Format) *history.Conversation {
	h := history.New(memory.New())
	c, err := provider.Decode(format, []byte(earlier[format]))
	must(t, err)
	imported, err := h.Import(t.Context(), c, history.ImportOptions{})
	must(t, err)
	return h.Conversation(imported.ID)
}

func eachWay(t *testing.T, test func(*testing.T, provider.Format, history.ExportOptions)) {
	for format := range earlier {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stream=%t", format, stream), func(t *testing.T) {
				test(t, format, history.ExportOptions{Model: "model-1", Stream: stream, Tools: []canonical.Tool{
					{Name: "track", Parameters: json.RawMessage(`{"type":"object","properties":{"order":{"type":"integer"}}}`)},
				}})
			})
		}
	}
}

// A screen releases the rest of a stream once it shows the start.
type screen struct {
	text    strings.Builder
	release func()
}

func (s *screen) Write(p []byte) (int, error) {
	s.release()
	return s.text.Write(p)
}

func TestThroughEachSDK(t *testing.T) {
	eachWay(t, func(t *testing.T, format provider.Format, opts history.ExportOptions) {
		const arguments = `{"order":` + big + `}`
		shown := make(chan struct{})
		server := modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply {
			return modeltest.Reply{Text: "Tracking.", Calls: []canonical.Block{canonical.Call("id_1", "track", arguments)}, Hold: shown}
		})
		server.Setenv()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		chat := importEarlier(t, format)
		out := &screen{release: sync.OnceFunc(func() { close(shown) })}
		must(t, ask(ctx, chat, "Where is my order?", format, opts, out))

		answer, err := chat.Turn(ctx, 4)
		must(t, err)
		if answer.Text() != "Tracking." || out.text.String() != answer.Text() || answer.Usage != (canonical.Usage{Input: 12, Output: 5}) {
			t.Errorf("printed %q, and stored %+v", out.text.String(), answer)
		}
		if calls := answer.Calls(); len(calls) != 1 || calls[0].Arguments != arguments {
			t.Errorf("stored the calls %+v", calls)
		}
		exported, err := chat.Export(ctx, format, history.ExportOptions{Repeat: answer.Seq})
		must(t, err)
		got := server.Requests()[0]
		if diff := cmp.Diff(value(t, exported.Body), value(t, got.Body)); diff != "" {
			t.Errorf("(-exported +received):\n%s", diff)
		}
		if body := string(got.Body); !strings.Contains(body, "hologram") || !strings.Contains(body, big) || got.Model != opts.Model || got.Stream != opts.Stream {
			t.Errorf("received model %q, stream %t and %s", got.Model, got.Stream, body)
		}
	})
}

// value parses JSON, and keeps each number as it is written.
func value(t *testing.T, data []byte) (v any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	must(t, decoder.Decode(&v))
	return v
}

func TestProviderErrorStoresNoAnswer(t *testing.T) {
	eachWay(t, func(t *testing.T, format provider.Format, opts history.ExportOptions) {
		modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Overloaded: true} }).Setenv()
		chat := importEarlier(t, format)
		if err := ask(t.Context(), chat, "Hello?", format, opts, io.Discard); err == nil || !strings.Contains(err.Error(), "503") {
			t.Errorf("got %v, want the provider's error", err)
		}
		if info, err := chat.Info(t.Context()); info.Turns != 3 {
			t.Errorf("got %d turns, %v; want only the question added", info.Turns, err)
		}
	})
}
