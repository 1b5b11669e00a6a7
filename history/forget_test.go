package history_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/memory"
)

const leaky = `{"model":"claude-opus-5-5","max_tokens":99,"metadata":{"user_id":"4242"},"system":"4242","tools":[{"name":"f","description":"4242","input_schema":{"type":"object","title":"4242"}}],"messages":[
	{"role":"user","note":{"4242":1},"content":[{"type":"text","text":"pin 4242","citations":["4242"]},{"type":"document","title":"4242","source":{"type":"text","media_type":"text/plain","data":"4242"}}]},
	{"role":"assistant","content":[{"type":"thinking","thinking":"so 4242","signature":"SIGNED"},{"type":"daydream","of":"4242"},{"type":"tool_use","id":"a","name":"f","input":{"n":4242,"s":"\u0034242","4242":true}}]},
	{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"{\"pin\":\"4\\u003242\"}"}]}]}`

func TestRedact(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	file := must(bolt.Open(path, bolt.Options{}))
	h := over(t, file)
	c := h.Conversation(importJSON(h, leaky).ID)
	ok(t, c.Label(background, history.LabelChange{Title: new("4242"), Metadata: map[string]string{"4242": "4242"}}))
	req := export(t, c, provider.Kimi, history.ExportOptions{System: "4242!", Set: map[string]json.RawMessage{"user": []byte(`"4242"`)}})
	must(c.AppendResponseWith(background, req, answer("4242"), history.ResponseOptions{Metadata: map[string]string{"k": "4242"}}))
	ok(t, c.Rewind(background, 4))
	say(h.Conversation("clean"), canonical.User("nothing"))
	calls := must(c.Calls(background))
	opts := history.RedactOptions{Text: "4242", DryRun: true}

	planned := must(h.Redact(background, opts))
	expect(t, must(json.Marshal(must(c.Dump(background)))), "pin 4242")
	opts.DryRun = false
	equal(t, must(h.Redact(background, opts)), planned)
	equal(t, []int{planned.Conversations, planned.Turns}, []int{1, 5})
	equal(t, must(h.Redact(background, opts)).Matches, 0)

	equal(t, must(c.Calls(background))[0].ID, calls[0].ID)
	equal(t, must(c.Turn(background, 3)).Calls()[0].Arguments, `{"n":"[redacted]","s":"[redacted]","[redacted]":true}`)
	for _, f := range provider.Formats() {
		expect(t, export(t, c, f, history.ExportOptions{Strict: true}).Body, "!242", "!u003242", "!SIGNED", "pin [redacted]")
	}
	equal(t, importJSON(h, leaky).Added, 0)
	whole := must(c.Dump(background))
	expect(t, regexp.MustCompile(`"(time|created|updated|key|redacted|id)":"[^"]*"`).ReplaceAll(must(json.Marshal(whole)), nil), "!4242")

	expect(t, must(os.ReadFile(path)), "pin 4242")
	_, _, err := file.Compact(background)
	ok(t, err)
	expect(t, must(os.ReadFile(path)), "!4242")
}

// Whatever a pattern hits, the shape of a wire form included, exports stay valid.
func TestRedactAnything(t *testing.T) {
	names, _ := filepath.Glob("../provider/testdata/lossless/*.json")
	for _, name := range names {
		for _, pattern := range []string{`.+`, `[a-z]+`, `\d+`, `"`, `:.`, `Hmm|grey|rain`} {
			h := inMemory(t)
			c := h.Conversation(importJSON(h, string(must(os.ReadFile(name)))).ID)
			must(c.Redact(background, history.RedactOptions{Pattern: regexp.MustCompile(pattern), Replacement: `"$`}))
			for _, f := range provider.Formats() {
				export(t, c, f, history.ExportOptions{})
			}
		}
	}
	equal(t, len(names) > 5, true)
}

func TestRedactSaysWhatItCannotRemove(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("secret"), keyed("secret", calling("secret")))
	equal(t, must(c.Redact(background, history.RedactOptions{Text: "secret"})), history.Redaction{Conversations: 1, Turns: 1, Matches: 1, Kept: 2})
	fails(t, errOf(c.Redact(background, history.RedactOptions{})), history.ErrInvalid)
	fails(t, errOf(c.Redact(background, history.RedactOptions{Pattern: regexp.MustCompile("x*")})), history.ErrInvalid)
}

func TestDeletedConversationStaysGone(t *testing.T) {
	s := memory.New()
	c := over(t, s).ForOwner("team").Conversation("c")
	say(c, keyed("k", canonical.User("q")), calling("a"))
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{System: "s"})
	must(c.AppendResponse(background, req, answer("a")))
	must(c.AppendWith(background, history.AppendOptions{Parent: 1}, canonical.User("edit")))
	ok(t, c.Delete(background))

	late, err := c.AppendResponseWith(background, req, answer("late"), history.ResponseOptions{AnyHead: true})
	fails(t, err, history.ErrNotFound)
	fails(t, errOf(c.Append(background, late.Turns...)), history.ErrNotFound)
	fails(t, errOf(c.Append(background, canonical.Result("a", "late"))), history.ErrNotFound)
	fails(t, c.Delete(background), history.ErrNotFound)
	equal(t, keysOf(s), nil)

	say(c, chatOf("a", "namesake")...)
	fails(t, errOf(c.AppendResponseWith(background, req, answer("late"), history.ResponseOptions{AnyHead: true})), history.ErrNotFound)
}

func keysOf(s store.Store) (keys []string) {
	must(0, s.View(background, func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, _ []byte) bool {
			keys = append(keys, string(key))
			return true
		})
	}))
	return keys
}

func TestPrune(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := inMemory(t)
		for _, id := range []string{"old", "revived"} {
			say(h.Conversation(id), canonical.User("hi"))
		}
		time.Sleep(48 * time.Hour)
		say(h.Conversation("revived"), canonical.User("hi"))
		say(h.ForOwner("team").Conversation("owned"), canonical.User("hi"))

		for _, dry := range []bool{true, false} {
			equal(t, must(h.Prune(background, history.PruneOptions{OlderThan: 24 * time.Hour, DryRun: dry})), []string{"old"})
		}
		equal(t, must(h.ForOwner("team").Prune(background, history.PruneOptions{All: true})), []string{"owned"})
		fails(t, errOf(h.Prune(background, history.PruneOptions{})), history.ErrInvalid)
		equal(t, listed(h), "revived")
	})
}

func TestSetupsAreStoredOnce(t *testing.T) {
	s := memory.New()
	c := over(t, s).Conversation("c")
	for i := range 10 {
		say(c, canonical.User("q"))
		opts := history.ExportOptions{System: []string{"one", "two"}[i%2], Tools: []canonical.Tool{{Name: "f"}}}
		must(c.AppendResponse(background, export(t, c, provider.OpenAIChat, opts), answer("a")))
	}
	blobs := strings.Count(strings.Join(keysOf(s), "\n"), string(record.Key("c", record.Blobs, "")))
	equal(t, blobs, 5) // two prompts, one tool set, and the two setups that join them
	equal(t, must(c.Turn(background, 3)).Setup.System, "one")
}

func TestRedactTouchesOnlyTheMatch(t *testing.T) {
	h := inMemory(t)
	c := h.Conversation(importJSON(h, `{"seed":12345678,"temperature":0.5,"tools":[{"function":{"name":"f","parameters":{"type":"object","properties":{"n":{"type":"integer","maximum":99999999}}}}}],
		"messages":[{"role":"user","content":"[INFO] 12345678abcdef ok"},{"role":"user","content":"\"Call 12345678 now"},
		{"role":"user","content":[{"type":"file","file":{"filename":"n.txt","file_data":"Pj4-MTIzNDU2Nzg"}}]}]}`).ID)
	must(c.Redact(background, history.RedactOptions{Pattern: regexp.MustCompile(`[0-9a-f]{8,}`)}))
	expect(t, export(t, c, provider.OpenAIChat, history.ExportOptions{At: 2}).Body,
		"[INFO] [redacted] ok", `"\"Call [redacted] now"`, `"temperature":0.5`, "!seed", `"n":{"type":"integer"}`)
	expect(t, export(t, c, provider.Anthropic, history.ExportOptions{}).Body, ">>>[redacted]")
}

func TestRedactKeepsSpellingAndValidJSON(t *testing.T) {
	const before, after = `{"a":"\u00e9\/ Jos\u00e9"}`, `{"a":"\u00e9\/ \"�"}`
	c := inMemory(t).Conversation("c")
	turn := canonical.Assistant(before, canonical.Call("a", "f", before), canonical.Call("b", "f", "42"))
	turn.Wire = before
	turn.Setup = &canonical.Setup{System: before, Settings: []byte(before), Tools: []canonical.Tool{{Name: "f", Parameters: []byte(before)}}}
	say(c, turn)
	equal(t, must(c.Redact(background, history.RedactOptions{Pattern: regexp.MustCompile("José|42"), Replacement: "\"\xff"})).Matches, 7)

	turn = must(c.Turn(background, 1))
	for _, got := range []string{turn.Text(), turn.Calls()[0].Arguments, turn.Wire, turn.Setup.System, string(turn.Setup.Settings), string(turn.Setup.Tools[0].Parameters)} {
		equal(t, got, after)
	}
	equal(t, json.Valid([]byte(turn.Calls()[1].Arguments)), true)
}
