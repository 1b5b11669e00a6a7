package history_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// signer plays Claude: it signs each answer over the request before it, and refuses
// a block whose prefix has changed.
func signer(w http.ResponseWriter, r *http.Request) {
	body := must(jsonx.Parse(must(io.ReadAll(r.Body))))
	prefix := body.Get("system").JSON() + body.Get("tools").JSON()
	sign := func() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(prefix))) }
	for i, message := range body.Get("messages").Items() {
		for _, block := range message.Get("content").Items() {
			if block.Get("type").Str() == "thinking" && block.Get("signature").Str() != sign() {
				http.Error(w, fmt.Sprintf(`{"type":"error","error":{"message":"messages[%d] is bound to a different conversation"}}`, i), http.StatusBadRequest)
				return
			}
		}
		prefix += message.JSON()
	}
	_, _ = fmt.Fprintf(w, `{"type":"message","stop_reason":"tool_use","content":[{"type":"thinking","thinking":"Hmm.","signature":%q},{"type":"tool_use","id":"toolu_1","name":"f","input":{}}]}`, sign())
}

func thoughts(req *history.Request) int { return bytes.Count(req.Body, []byte(`"type":"thinking"`)) }

func TestNothingBreaksTheSeal(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(signer))
	defer server.Close()
	type options = history.ExportOptions
	for name, change := range map[string]func(*history.Conversation, *options){
		"nothing":    func(*history.Conversation, *options) {},
		"last":       func(_ *history.Conversation, o *options) { o.Last = 7 },
		"budget":     func(_ *history.Conversation, o *options) { o.Budget, o.CountTokens = 12, perTurn },
		"max output": func(_ *history.Conversation, o *options) { o.MaxOutput = 3 },
		"system":     func(_ *history.Conversation, o *options) { o.System = "Other." },
		"tools":      func(_ *history.Conversation, o *options) { o.Tools = []canonical.Tool{{Name: "g"}} },
		"ids":        func(_ *history.Conversation, o *options) { o.IDs = provider.OriginalIDs },
		"summary": func(c *history.Conversation, _ *options) {
			summary := canonical.Summary("So far.")
			summary.KeepFrom = 4
			say(c, summary)
		},
		"redaction": func(c *history.Conversation, _ *options) {
			must(c.Redact(background, history.RedactOptions{Text: "q1"}))
		},
		"redacted system prompt": func(c *history.Conversation, o *options) {
			must(c.Redact(background, history.RedactOptions{Text: "Rules"}))
			o.System = ""
		},
	} {
		for _, withRequest := range []bool{true, false} {
			t.Run(fmt.Sprint(name, withRequest), func(t *testing.T) {
				c, opts := inMemory(t).Conversation("c"), options{Model: "claude-opus-5-5", System: "Rules."}
				say(c, canonical.System("Rules."))
				var sent []int
				for i := range 9 {
					if i == 4 {
						change(c, &opts)
					}
					say(c, canonical.User(fmt.Sprint("q", i)))
					req := export(t, c, provider.Anthropic, opts)
					resp := must(server.Client().Post(server.URL, "application/json", bytes.NewReader(req.Body)))
					sent = append(sent, thoughts(req))
					if !withRequest {
						req = nil
					}
					turn, err := c.AppendResponse(background, req, resp.Body)
					ok(t, resp.Body.Close())
					ok(t, err)
					if !withRequest && name == "ids" && i == 3 {
						return // no stored fact says which ids such an answer followed
					}
					say(c, canonical.Result(turn.Calls()[0].ID, "output"))
				}
				equal(t, sent[:4], []int{0, 1, 2, 3})
				equal(t, sent[8] == 8, name == "nothing")
				if withRequest && name != "last" && name != "max output" && name != "budget" {
					equal(t, sent[8]-sent[4], 4) // thinking made since the change is sent
				}
			})
		}
	}
}

func TestImportedThinking(t *testing.T) {
	h := inMemory(t)
	c := h.Conversation(importJSON(h, `{"model":"claude-opus-5-5","max_tokens":9000,"messages":[{"role":"user","content":"old"},{"role":"assistant","content":"older"},{"role":"user","content":"q"},
		{"role":"assistant","content":[{"type":"thinking","thinking":"Hmm.","signature":"s"},{"type":"tool_use","id":"toolu_raw","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_raw","content":"ok"}]}]}`).ID)
	expect(t, export(t, c, provider.Anthropic, history.ExportOptions{}).Body, "Hmm.", "toolu_raw")

	cut := export(t, c, provider.Anthropic, history.ExportOptions{Last: 3})
	expect(t, cut.Body, "!Hmm.")
	equal(t, strings.Contains(fmt.Sprint(cut.Report), "what it followed has changed"), true)

	enabled := map[string]json.RawMessage{"thinking": []byte(`{"type":"enabled","budget_tokens":1024}`)}
	expect(t, export(t, c, provider.Anthropic, history.ExportOptions{Model: "claude-sonnet-4-5", Last: 3, Set: enabled}).Body, "Hmm.", "budget_tokens")
}
