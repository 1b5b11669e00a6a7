package history_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/provider"
)

func TestEveryFieldIsStored(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("first"))
	turn := canonical.Turn{
		Key: "k", Role: canonical.RoleAssistant, Time: time.Date(1, 2, 3, 4, 5, 6, 7, time.UTC), Stop: "stop",
		Origin: canonical.Origin{Format: "x", Provider: "p", Model: "m"}, Usage: canonical.Usage{Input: 1 << 40, Output: 2, CacheRead: 3, CacheWrite: 4, Reasoning: -5},
		Metadata: map[string]string{"a": "\x00"}, Summary: true, KeepFrom: 1, Partial: true, Imported: true, Redacted: "r", Wire: "{}",
		Setup: &canonical.Setup{
			System: "s", Models: map[string]string{"kimi": "k"}, MaxTokens: 9, Settings: []byte("{}"), Format: "kimi",
			Tools: []canonical.Tool{{Name: "f", Description: "d", Parameters: []byte("{ }"), Format: "kimi", Wire: canonical.Wire{Form: "1", Item: "2"}}},
		},
		Request: &canonical.Request{Format: "f", Model: "m", IDs: "none", Stream: true, ToolChoice: "auto", Set: []byte("{}"), MaxOutput: 1, Budget: 2, From: 1, Pinned: 1, Seal: 1<<32 - 1},
		Blocks: []canonical.Block{
			{Kind: canonical.KindReasoning, Text: "\"\\\n\xff\xed\xa0\xbd" + strings.Repeat("long ", 500), Signature: "s", Wire: canonical.Wire{Form: "1", Item: "2", ItemID: "3"}},
			canonical.Call("raw", "f", `{"cut`),
			{Kind: canonical.KindResult, RawID: "raw", IsError: true, Content: []canonical.Block{{Kind: canonical.KindMedia, Media: &canonical.Media{Type: "t", Data: "d", URL: "u", Name: "n"}}}},
		},
	}
	stored := say(c, turn)[0]
	equal(t, must(c.Turn(background, 2)), stored)

	turn.Seq = 2
	turn.Parent = 1
	equal(t, turn.Blocks[1].ID, "") // the caller's turn is left alone
	turn.Blocks[1].ID = canonical.CallID("x", "raw", "f", "k", 0)
	turn.Blocks[2].ID = turn.Blocks[1].ID
	equal(t, stored, turn)
}

func TestPairing(t *testing.T) {
	named := func(id, tool string) canonical.Turn {
		t := canonical.Result(id, "")
		t.Blocks[0].Name = tool
		return t
	}
	result := func(id string) canonical.Turn { return named(id, "") }
	two := canonical.Assistant("", canonical.Call("", "f", ""), canonical.Call("", "g", ""))
	for name, c := range map[string]struct {
		turns []canonical.Turn
		want  []int // the call that each result answers, or -1
	}{
		"one id in every turn":        {[]canonical.Turn{calling("call_0"), result("call_0"), calling("call_0"), result("call_0")}, []int{0, 1}},
		"the nearest turn first":      {[]canonical.Turn{calling("a"), canonical.User(""), calling("a"), result("a"), result("a")}, []int{1, 0}},
		"one id twice in a turn":      {[]canonical.Turn{calling("a", "a"), result("a"), result("a")}, []int{0, 1}},
		"no ids":                      {[]canonical.Turn{calling("", ""), result(""), result(""), result("")}, []int{0, 1, -1}},
		"no ids, but names":           {[]canonical.Turn{two, named("", "g"), named("", "h"), named("made up", "f")}, []int{1, -1, 0}},
		"no id reaches no older call": {[]canonical.Turn{calling("a"), canonical.User(""), calling("b"), result(""), result("")}, []int{1, -1}},
		"a run of assistant turns":    {[]canonical.Turn{calling(""), calling(""), result(""), result("")}, []int{0, 1}},
		"an unknown id":               {[]canonical.Turn{calling("a"), result("b")}, []int{-1}},
		"early, and second":           {[]canonical.Turn{result("a"), calling("a"), result("a"), result("a")}, []int{-1, 0, -1}},
		"Kimi's spelling":             {[]canonical.Turn{calling("a", "b"), result("functions.f:1"), result("functions.g:0")}, []int{1, -1}},
	} {
		t.Run(name, func(t *testing.T) {
			var calls []string
			var got []int
			for _, turn := range say(inMemory(t).Conversation("c"), append(chatOf("go"), c.turns...)...) {
				for _, b := range turn.Blocks {
					if b.Kind == canonical.KindResult {
						got = append(got, slices.Index(calls, b.ID))
					} else if b.Kind == canonical.KindCall && !slices.Contains(calls, b.ID) {
						calls = append(calls, b.ID)
					}
				}
			}
			equal(t, got, c.want)
		})
	}
}

func TestResultPairsByAnyWireID(t *testing.T) {
	for _, f := range provider.Formats() {
		c := inMemory(t).Conversation("c")
		say(c, canonical.User("go"), calling("a", "b"))
		call := must(c.Calls(background))[1]
		expect(t, export(t, c, f, history.ExportOptions{}).Body, call.Wire[f])
		equal(t, say(c, canonical.Result(call.Wire[f], "ok"))[0].Blocks[0].ID, call.ID)
	}
}

// The cleanup's Verify pairs everything again from the start, with no limit on open calls.
func TestPairingIsTheSameHoweverTurnsArrive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.SampledFrom([]string{"", "a", "b", "old3", "old70"})
		turns := chatOf("go")
		for i := range rapid.SampledFrom([]int{0, 0, 80}).Draw(t, "unanswered") {
			turns = append(turns, calling(fmt.Sprint("old", i)), canonical.User("stop"))
		}
		for range rapid.IntRange(1, 12).Draw(t, "turns") {
			turns = append(turns, []canonical.Turn{
				canonical.User("u"), calling(rapid.SliceOfN(ids, 1, 3).Draw(t, "calls")...), canonical.Result(ids.Draw(t, "id"), "r"),
			}[min(rapid.IntRange(0, 3).Draw(t, "kind"), 2)])
		}
		whole, single := inMemory(t).Conversation("c"), inMemory(t).Conversation("c")
		for i, stored := range say(whole, turns...) {
			if i > 1 && rapid.IntRange(0, 20).Draw(t, "detour") == 20 {
				ok(t, errors.Join(single.Rewind(background, 1), single.Rewind(background, i)))
			}
			equal(t, say(single, turns[i])[0].Blocks, stored.Blocks)
		}
	})
}

func TestAppendReadsNoTurns(t *testing.T) {
	h, w := watch(t)
	c := h.Conversation("c")
	say(c, canonical.User("go"), calling("never answered"))
	for i := range 100 {
		say(c, keyed(fmt.Sprint("key", i), calling("a")))
		say(c, canonical.Result("a", "ok"))
	}
	equal(t, w.turnReads, 0)
}

func TestBadAppendStoresNothing(t *testing.T) {
	h := inMemory(t)
	c := h.Conversation("c")
	say(c, keyed("k", canonical.User("first")))
	for want, turn := range map[string]canonical.Turn{
		`role "narrator"`:    {Role: "narrator"},
		`unknown kind "x"`:   canonical.User("", canonical.Block{Kind: "x"}),
		"no media":           canonical.User("", canonical.Block{Kind: canonical.KindMedia}),
		"limit is 512 bytes": keyed(strings.Repeat("k", 513), canonical.User("")),
		"control characters": keyed("a\nb", canonical.User("")),
		"limit is 64 MiB":    canonical.User(strings.Repeat("\x00", 11<<20)), // six times that, escaped
		"KeepFrom 9":         {Role: canonical.RoleUser, Summary: true, KeepFrom: 9},
		"is in use":          keyed("k", canonical.User("other")),
	} {
		if _, err := c.Append(background, canonical.User("good"), turn); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	equal(t, live(c), "first")
	fails(t, errOf(c.Append(background)), history.ErrInvalid)
	fails(t, errOf(h.Conversation("a\x00b").Append(background, canonical.User(""))), history.ErrInvalid)
	fails(t, errOf(h.Conversation(strings.Repeat("x", 513)).Info(background)), history.ErrTooLarge)
}

func TestRetry(t *testing.T) {
	c := inMemory(t).Conversation("c")
	minted := say(c, chatOf("a", "b")...)
	batch := []canonical.Turn{canonical.User("c"), keyed("k", calling("x")), canonical.Result("x", "ok")}
	first := must(c.Append(background, batch...))
	say(c, canonical.User("later"))

	again := must(c.AppendWith(background, history.AppendOptions{IfHead: &history.Head{Seq: 2}}, batch...))
	equal(t, []bool{first.Duplicate, again.Duplicate}, []bool{false, true})
	equal(t, again.Turns, first.Turns)
	fails(t, errOf(c.Append(background, keyed("k", calling("y")))), history.ErrKeyReused)
	fails(t, errOf(c.Append(background, keyed("twice", canonical.User("")), keyed("twice", canonical.User("")))), history.ErrKeyReused)

	equal(t, must(c.TurnByKey(background, "k")), first.Turns[1])
	equal(t, must(c.TurnByKey(background, minted[0].Key)), minted[0])
	fails(t, errOf(c.TurnByKey(background, "other")), history.ErrNotFound)

	// A key that the store minted is a key like any other.
	equal(t, must(c.Append(background, minted[1])).Duplicate, true)
	fails(t, errOf(c.Append(background, keyed(minted[0].Key, canonical.User("other")))), history.ErrKeyReused)
	taken := say(c, keyed(canonical.TurnKey("c", 8), canonical.User("7")), canonical.User("8"))
	equal(t, taken[1].Key, taken[0].Key+"-2")
}

func TestExpectedHead(t *testing.T) {
	c := inMemory(t).Conversation("c")
	at := func(head history.Head) (history.Appended, error) {
		return c.AppendWith(background, history.AppendOptions{IfHead: &head}, canonical.User("x"))
	}
	first := must(at(history.Head{})).Head
	second := must(at(first)).Head
	equal(t, failsAs[*history.ConflictError](t, errOf(at(first))).Got, second)
	_ = failsAs[*history.ConflictError](t, errOf(at(history.Head{})))

	ok(t, c.Rewind(background, 1))
	_ = failsAs[*history.ConflictError](t, errOf(at(first))) // the same seq, but it has been away
	must(at(history.Head{Seq: 1}))
}

func TestManyGoroutines(t *testing.T) {
	h, path := onDisk(t)
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			c := h.Conversation("c")
			for j := range 10 {
				say(c, canonical.User(fmt.Sprint(i, j)), calling("same"), canonical.Result("same", "ok"))
				must(c.Export(background, provider.Anthropic, history.ExportOptions{Strict: true}))
			}
		})
	}
	wg.Wait()
	before := export(t, h.Conversation("c"), provider.Mistral, history.ExportOptions{}).Body
	ok(t, h.Close())

	h = must(history.Open(path))
	defer func() { ok(t, h.Close()) }()
	equal(t, must(h.Conversation("c").Info(background)).Turns, 16*10*3)
	equal(t, export(t, h.Conversation("c"), provider.Mistral, history.ExportOptions{}).Body, before)
	equal(t, must(h.Verify(background)), nil)
}

func TestAppendResponse(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("q"))
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "m", System: "SYSTEM", Tools: []canonical.Tool{{Name: "files.read"}}, MaxTokens: 77})
	body := `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"` + ident.Respell("files.read") + `","arguments":"{}"}}]}}]}`
	opts := history.ResponseOptions{Key: "k", Metadata: map[string]string{"trace": "1"}}
	turn := must(c.AppendResponseWith(background, req, strings.NewReader(body), opts)).Turns[0]
	equal(t, []string{turn.Key, turn.Metadata["trace"], turn.Calls()[0].Name, turn.Origin.Model}, []string{"k", "1", "files.read", "m"})
	equal(t, must(c.AppendResponseWith(background, req, strings.NewReader(body), opts)).Duplicate, true)

	late, err := c.AppendResponse(background, req, answer("late"))
	_ = failsAs[*history.ConflictError](t, err)
	equal(t, late.Text(), "late")

	// What the request had is now in force, the model only for its format.
	expect(t, export(t, c, provider.OpenAIChat, history.ExportOptions{}).Body, `"model":"m"`, "SYSTEM", `"tools"`, "77")
	expect(t, export(t, c, provider.Kimi, history.ExportOptions{Tools: []canonical.Tool{}, System: " "}).Body, "!model", "!system", `!"tools"`, "77")

	equal(t, must(c.AppendResponseWith(background, req, answer("other"), history.ResponseOptions{AnyHead: true})).Turns[0].Parent, 1)
	equal(t, must(c.AppendResponse(background, nil, answer("unasked"))).Parent, 3)
	equal(t, must(c.Info(background)).Usage, canonical.Usage{Input: 14, Output: 6})

	_ = failsAs[*provider.Error](t, errOf(c.AppendResponse(background, nil, strings.NewReader(`{"error":{"message":"No."}}`))))
	fails(t, errOf(inMemory(t).Conversation("d").AppendResponse(background, req, answer("x"))), history.ErrInvalid)
	equal(t, live(c), "q other unasked")
}

func TestPendingSkipsACutCall(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("q"), calling("old", "done"), canonical.Result("done", "ok"))
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Stream: true})
	partial, err := c.AppendResponse(background, req, strings.NewReader(`data: {"choices":[{"delta":{"tool_calls":[`+
		`{"index":0,"id":"whole","function":{"name":"f","arguments":"{}"}},{"index":1,"id":"cut","function":{"name":"f","arguments":"{\"a"}}]}}]}`+"\n\n"))
	fails(t, err, provider.ErrCut)
	equal(t, must(c.Info(background)).Turns, 3)

	say(c, partial)
	var pending []string
	for _, call := range must(c.Pending(background)) {
		pending = append(pending, call.RawID)
	}
	equal(t, pending, []string{"old", "whole"})
}

func TestSecondResultAnswersNoOtherCall(t *testing.T) {
	c := inMemory(t).Conversation("c")
	id := say(c, canonical.User("q"), calling("", ""))[1].Calls()[0].ID
	equal(t, say(c, canonical.Result(id, "once"), canonical.Result(id, "twice"))[1].Blocks[0].ID, "")
}

func TestPendingSkipsACallThatTheProviderCutShort(t *testing.T) {
	for _, body := range []string{
		`{"type":"message","stop_reason":"max_tokens","content":[{"type":"tool_use","id":"whole","name":"f","input":{}},{"type":"tool_use","id":"cut","name":"f","input":{"a":1}}]}`,
		`{"choices":[{"finish_reason":"content_filter","message":{"tool_calls":[{"id":"whole","function":{"name":"f","arguments":"{}"}},{"id":"cut","function":{"name":"f","arguments":"{\"a"}}]}}]}`,
	} {
		c := inMemory(t).Conversation("c")
		say(c, canonical.User("q"))
		turn := must(c.AppendResponse(background, nil, strings.NewReader(body)))
		equal(t, must(c.Pending(background)), turn.Calls()[:1])
	}
}
