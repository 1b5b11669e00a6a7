package history_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// sixtyTurns returns a chat whose texts are a word and a number.
func sixtyTurns(word string) []canonical.Turn {
	texts := make([]string, 60)
	for i := range texts {
		texts[i] = fmt.Sprint(word, i)
	}
	return chatOf(texts...)
}

// turnsRead counts the turns that an export reads.
func turnsRead(t *testing.T, w *watched, c *history.Conversation) int {
	w.turnReads = 0
	export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "m"})
	return w.turnReads
}

func TestAnAgentsExportsReadOnlyWhatIsNew(t *testing.T) {
	for format, models := range usualModels {
		t.Run(string(format), func(t *testing.T) {
			h, w := watch(t)
			c := h.Conversation("c")
			say(c, canonical.System("rules"), canonical.User("task", screenshot()))
			opts := history.ExportOptions{Model: models[0], Tools: []canonical.Tool{{Name: "f"}}, Cache: true}
			opts.Settings.ThinkingBudget = 2000
			for step := range 100 {
				w.turnReads = 0
				req := export(t, c, format, opts)
				if step > 20 && w.turnReads > 30 {
					t.Fatalf("export %d read %d turns", step, w.turnReads)
				}
				reply := modeltest.Reply{Text: "Looking.", Thinking: fmt.Sprint("Step ", step), Signature: "c2lnbmVk", Input: req.Tokens}
				if step%10 != 9 {
					reply.Calls = []canonical.Block{canonical.Call(fmt.Sprint("call_", step), "f", "{}")}
				}
				turn := must(c.AppendResponse(background, req, strings.NewReader(reply.Response(format, opts.Model))))
				next := canonical.User("Go on.")
				if calls := turn.Calls(); len(calls) > 0 {
					next = canonical.Result(calls[0].ID, fmt.Sprint("output ", step))
				}
				say(c, next)
			}
		})
	}
}

// In each of these, every step differs from all before it in a way that bears on no other round.
func TestStepsThatAreAllUnlikeKeepTheCache(t *testing.T) {
	// answerWith stores an answer, with the step's number in the place of each #.
	answerWith := func(a *agent, req *history.Request, response string) {
		numbered := strings.ReplaceAll(response, "#", fmt.Sprint(a.exports))
		must(a.chat().AppendResponse(background, req, strings.NewReader(numbered)))
	}
	for name, c := range map[string]struct {
		format provider.Format
		step   func(a *agent, req *history.Request)
	}{
		"input that arrived in a request, as a server's does": {provider.OpenAIChat, func(a *agent, req *history.Request) {
			must(a.chat().AppendResponse(background, req, answer("Done.")))
			a.importTurns(arrivedIn(provider.OpenAIResponses, canonical.User("more"))...)
		}},
		"reasoning with an id in its template": {provider.OpenAIChat, func(a *agent, req *history.Request) {
			answerWith(a, req, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":"Done.",
				"reasoning_details":[{"type":"reasoning.encrypted","data":"c2ln","id":"rs_#"}]}}]}`)
			say(a.chat(), canonical.User("more"))
		}},
		"a search by the provider": {provider.OpenAIResponses, func(a *agent, req *history.Request) {
			answerWith(a, req, `{"status":"completed","output":[
				{"type":"web_search_call","id":"ws_#","status":"completed","action":{"type":"search","query":"q#"}},
				{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}]}`)
			say(a.chat(), canonical.User("more"))
		}},
		"a built-in call": {provider.OpenAIResponses, func(a *agent, req *history.Request) {
			answerWith(a, req, `{"status":"completed","output":[
				{"type":"apply_patch_call","id":"apc_#","call_id":"p#","status":"completed","operation":{"type":"delete_file","path":"#"}}]}`)
			say(a.chat(), canonical.Result(must(a.chat().Pending(background))[0].ID, "deleted"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, 1)
			a.format = c.format
			a.opts = history.ExportOptions{Model: usualModels[c.format][0]}
			a.importTurns(arrivedIn(c.format, exchanges("a", 12)...)...)
			say(a.chat(), sixtyTurns("word")[:59]...)
			steps := func() {
				for range 5 {
					c.step(a, a.export(a.opts))
				}
			}
			steps()
			a.spared = 0
			steps()
			equal(t, a.spared, 5)
		})
	}
}

func TestTheCacheBeginsAt24Turns(t *testing.T) {
	for _, n := range []int{23, 24} {
		h, w := watch(t)
		c := h.Conversation("c")
		say(c, sixtyTurns("word")[:n]...)
		turnsRead(t, w, c)
		turnsRead(t, w, c)
		equal(t, turnsRead(t, w, c) < n, n == 24)
	}
}

func TestTheCacheKeepsToItsLimit(t *testing.T) {
	h, w := watch(t)
	a, b := h.Conversation("a"), h.Conversation("b")
	say(a, sixtyTurns(strings.Repeat("a", 1000))...)
	say(b, sixtyTurns(strings.Repeat("b", 1000))...)
	isCached := func(c *history.Conversation) bool { return turnsRead(t, w, c) < 20 }
	use := func(c *history.Conversation) {
		isCached(c)
		isCached(c)
	}

	use(a)
	use(b)
	equal(t, []bool{isCached(a), isCached(b)}, []bool{true, true})

	h.SetExportCache(100_000) // room for one, so the one that was used first goes
	equal(t, []bool{isCached(b), isCached(a)}, []bool{true, false})

	h.SetExportCache(40_000)
	use(a)
	if n := turnsRead(t, w, a); n < 20 || n > 50 {
		t.Errorf("with room for about half of 60 turns, %d were read", n)
	}

	h.ForOwner("ann").SetExportCache(0)
	use(a)
	if n := turnsRead(t, w, a); n < 60 {
		t.Errorf("with no cache, only %d turns were read", n)
	}
}

func TestACallerMayOverwriteABody(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, sixtyTurns("word")...)
	want := string(export(t, c, provider.Gemini, history.ExportOptions{}).Body)
	for range 3 {
		req := export(t, c, provider.Gemini, history.ExportOptions{})
		equal(t, string(req.Body), want)
		clear(req.Body)
	}
}

// A swapped store can be given other contents, as a database is when it is restored.
type swapped struct{ store.Store }

func TestTheCacheNoticesARestoredDatabase(t *testing.T) {
	first, second := memory.New(), memory.New()
	s := &swapped{first}
	c := history.New(s).Conversation("c")
	say(c, canonical.System("rules"))
	ok(t, first.View(background, func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) bool {
			putEntries(t, second, store.Entry{Key: bytes.Clone(key), Value: append([]byte{}, value...)})
			return true
		})
	}))
	say(c, sixtyTurns("lost")...)
	for range 3 {
		export(t, c, provider.OpenAIChat, history.ExportOptions{})
	}

	s.Store = second
	say(c, sixtyTurns("kept")...)
	expect(t, export(t, c, provider.OpenAIChat, history.ExportOptions{}).Body, "kept30", "!lost")
}

func TestExportsBesideRedactionsNeverBringTextBack(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, sixtyTurns("word")...)
	var exporters sync.WaitGroup
	done := make(chan struct{})
	for range 3 {
		exporters.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					must(c.Export(background, provider.OpenAIChat, history.ExportOptions{}))
				}
			}
		})
	}
	defer exporters.Wait()
	defer close(done)
	for i := 10; i < 40; i++ {
		secret := fmt.Sprint("word", i)
		must(c.Redact(background, history.RedactOptions{Text: secret}))
		expect(t, export(t, c, provider.OpenAIChat, history.ExportOptions{}).Body, "!"+secret, "word40")
	}
}
