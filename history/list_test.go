package history_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// listed returns the ids of a listing, with a bar between pages of two.
func listed(h *history.History) string {
	var pages []string
	for opts := (history.ListOptions{Limit: 2}); len(pages) == 0 || opts.Cursor != ""; {
		page := must(h.List(background, opts))
		var ids []string
		for _, info := range page.Conversations {
			ids = append(ids, info.ID)
		}
		pages = append(pages, strings.Join(ids, " "))
		opts.Cursor = page.Next
	}
	return strings.Join(pages, "|")
}

func TestListIsNewestFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, w := watch(t)
		for _, id := range []string{"b1", "a1", "a2", "b2", "a3", "a1", "a1"} {
			time.Sleep(time.Millisecond)
			say(h.ForOwner(id[:1]).Conversation(id), canonical.User("hi"))
		}
		equal(t, listed(h), "a1 a3|b2 a2|b1")
		equal(t, listed(h.ForOwner("b")), "b2 b1")
		equal(t, w.turnReads, 0)

		ok(t, h.Conversation("a2").Label(background, history.LabelChange{Owner: new("b"), Title: new("Moved")}))
		equal(t, listed(h.ForOwner("a"))+", "+listed(h.ForOwner("b")), "a1 a3, b2 a2|b1")
		fails(t, errOf(h.List(background, history.ListOptions{Cursor: "?"})), history.ErrInvalid)
	})
}

func TestIDsComeInPages(t *testing.T) {
	h := inMemory(t)
	chats := make([]canonical.Conversation, 1200)
	for i := range chats {
		chats[i] = canonical.Conversation{ID: fmt.Sprint("é", i), Turns: chatOf("hi")}
	}
	must(h.ForOwner("team").ImportAll(background, chats, history.ImportOptions{}))
	for _, handle := range []*history.History{h, h.ForOwner("team")} {
		for prefix, want := range map[string]int{"": 1200, "é119": 11, "x": 0} {
			n := 0
			for _, err := range handle.IDs(background, prefix) {
				ok(t, err)
				n++
			}
			equal(t, n, want)
		}
	}
}

func TestAnotherOwnersConversationIsNotFound(t *testing.T) {
	h := inMemory(t)
	labels := canonical.Labels{Title: "T", Metadata: map[string]string{"k": "v"}}
	must(h.ForOwner("a").Conversation("c").AppendWith(background, history.AppendOptions{Labels: labels}, canonical.User("secret"), calling("x")))
	labels.Owner = "a"
	equal(t, must(h.Conversation("c").Info(background)).Labels, labels)

	other := h.ForOwner("b")
	c := other.Conversation("c")
	for _, err := range []error{
		errOf(c.Info(background)), errOf(c.Dump(background)), errOf(c.Turn(background, 1)), errOf(c.Pending(background)), errOf(c.Calls(background)),
		errOf(c.Siblings(background, 1)), errOf(c.Export(background, provider.Kimi, history.ExportOptions{})), errOf(c.Fork(background, history.ForkOptions{})),
		errOf(c.Append(background, canonical.User("x"))), errOf(c.AppendResponse(background, nil, answer("x"))), c.Rewind(background, 1), c.Delete(background),
		c.Label(background, history.LabelChange{}), c.SetState(background, "s", history.Head{}, nil), errOf(c.Redact(background, history.RedactOptions{Text: "secret"})),
		errOf(other.Import(background, canonical.Conversation{ID: "c", Turns: chatOf("secret")}, history.ImportOptions{})),
	} {
		fails(t, err, history.ErrNotFound)
	}
	equal(t, must(other.Redact(background, history.RedactOptions{Text: "secret"})).Matches, 0)
	equal(t, len(must(other.FindCalls(background, "x")))+len(must(other.Prune(background, history.PruneOptions{All: true})))+len(hits(other, "secret")), 0)
	equal(t, importChat(h.ForOwner("a"), "hi").ID != importChat(other, "hi").ID, true)

	fails(t, errOf(h.ForOwner("").List(background, history.ListOptions{})), history.ErrInvalid)
	fails(t, errOf(other.ForOwner("a").Conversation("c").Info(background)), history.ErrInvalid)
	fails(t, h.ForOwner("a").Conversation("c").Label(background, history.LabelChange{Owner: new("b")}), history.ErrInvalid)
}

func hits(h *history.History, text string) (all []string) {
	for hit, err := range h.Search(background, text) {
		all = append(all, fmt.Sprintf("%s %d %s: %s[%s]%s", must(hit, err).Conversation, hit.Seq, hit.Kind, hit.Before, hit.Match, hit.After))
	}
	return all
}

func TestSearch(t *testing.T) {
	h := inMemory(t)
	say(h.Conversation("a"), canonical.User("İ to TROMSØ?"), canonical.Assistant("", canonical.Call("x", "f", `{"to":"Troms\u00f8"}`)))
	say(h.Conversation("b"), canonical.User("no"), canonical.Result("", strings.Repeat("-", 50)+"tromsø"))
	equal(t, hits(h, "Tromsø"), []string{"a 1 text: İ to [TROMSØ]?", `a 2 call: {"to":"[Tromsø]"}`, "b 2 result: " + strings.Repeat("-", 40) + "[tromsø]"})
	equal(t, hits(h, ".*"), nil)
}

func TestFindCalls(t *testing.T) {
	h := inMemory(t)
	say(h.Conversation("a"), calling("call_abc|fc_1", "other"))
	say(h.Conversation("b"), calling("hist_tool_abc"))
	call := must(h.Conversation("b").Calls(background))[0]
	for id, want := range map[string]int{"toolu_abc": 2, "abc": 2, "fc_1": 1, call.ID: 1, call.Wire[provider.Bedrock]: 1, call.Wire[provider.Mistral]: 1, "ab": 0, "call_": 0, "": 0} {
		if got := len(must(h.FindCalls(background, id))); got != want {
			t.Errorf("%q: found %d, want %d", id, got, want)
		}
	}
}
