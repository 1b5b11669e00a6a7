package history_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func importChat(h *history.History, texts ...string) history.Imported {
	return must(h.Import(background, canonical.Conversation{Turns: chatOf(texts...)}, history.ImportOptions{}))
}

func importJSON(h *history.History, body string) history.Imported {
	return must(h.Import(background, must(provider.Decode("", []byte(body))), history.ImportOptions{}))
}

func TestChatsThatStartAlike(t *testing.T) {
	h, w := watch(t)
	first := importChat(h, "hi", "a")
	second := importChat(h, "hi", "b", "x")
	third := importChat(h, "hi", "b", "y")
	equal(t, first.ID, canonical.ContextID(chatOf("hi")))
	if !strings.HasPrefix(second.ID, first.ID+"-") || third.ID == second.ID {
		t.Fatalf("the ids are %s, %s and %s", first.ID, second.ID, third.ID)
	}
	longer := importChat(h, "hi", "b", "y", "z")
	equal(t, []any{longer.ID, longer.Added, longer.Created}, []any{third.ID, 1, false})

	ok(t, h.Conversation(first.ID).Delete(background))
	w.updates = 0
	equal(t, importChat(h, "hi", "b", "x").ID, second.ID)
	equal(t, importChat(h, "hi", "b").Seq, 2)
	equal(t, importChat(h, "hi", "b", "y").ID, third.ID)
	equal(t, w.updates, 0)
}

func TestChatsThatDifferOnlyInWhatIsNotSaid(t *testing.T) {
	h := inMemory(t)
	ids := map[string]bool{}
	body := func(id, thought string) string {
		return fmt.Sprintf(`[{"role":"user","content":"hi"},{"role":"assistant","reasoning_content":%q,"tool_calls":[{"id":%q,"function":{"name":"f"}}]}]`, thought, id)
	}
	for range 2 {
		for _, text := range []string{body("a", "x"), body("b", "x"), body("a", "y"), body("c", "z")} {
			ids[importJSON(h, text).ID] = true
		}
	}
	equal(t, len(ids), 4)
	equal(t, importJSON(h, body("a", "")).Added, 0) // clients drop reasoning
}

func TestManyChatsThatSayHiTakeLinearWork(t *testing.T) {
	reads := func(n int) int {
		h, w := watch(t)
		chats := make([]canonical.Conversation, n)
		for i := range chats {
			chats[i].Turns = chatOf("hi", "hello", fmt.Sprint(i))
		}
		ids := map[string]bool{}
		for _, done := range append(must(h.ImportAll(background, chats[:n/2], history.ImportOptions{})), must(h.ImportAll(background, chats, history.ImportOptions{}))...) {
			ok(t, done.Err)
			ids[done.ID] = true
		}
		equal(t, len(ids), n)
		return w.reads
	}
	if few, many := reads(50), reads(500); many > 11*few {
		t.Errorf("%d reads for 50 chats, %d for 500", few, many)
	}
}

func TestImportUnderAnID(t *testing.T) {
	h := inMemory(t)
	c := h.Conversation("c")
	branch := history.ImportOptions{Branch: true}
	under := func(turns ...canonical.Turn) canonical.Conversation {
		return canonical.Conversation{ID: "c", Turns: turns}
	}
	all := must(h.ImportAll(background, []canonical.Conversation{
		under(chatOf("a", "b")...), under(chatOf("a", "x")...), under(), under(append(chatOf("a", "b", "lost"), keyed("k", calling()), keyed("k", calling()))...),
		under(canonical.Turn{Seq: 1, Parent: 1, Role: canonical.RoleUser}), under(chatOf("a", "b", "c")...),
	}, history.ImportOptions{}))
	for i, want := range []error{nil, history.ErrDiverged, history.ErrInvalid, history.ErrKeyReused, history.ErrInvalid, nil} {
		fails(t, all[i].Err, want)
	}
	equal(t, live(c), "a b c")

	equal(t, must(h.Import(background, under(chatOf("a", "b", "c", "d")...), history.ImportOptions{DryRun: true})).Added, 1)
	equal(t, live(c), "a b c")

	// A log's last message can grow under its key.
	for range 2 {
		must(h.Import(background, under(canonical.User("a"), keyed("m", canonical.Assistant("half"))), branch))
		must(h.Import(background, under(canonical.User("a"), keyed("m", canonical.Assistant("whole"))), branch))
	}
	equal(t, texts(c, history.TurnsOptions{All: true}), "a b c half whole")
	equal(t, live(c), "a whole")
}

func TestRefusedInputLeavesNoBranch(t *testing.T) {
	h := inMemory(t)
	c := h.Conversation("c")
	say(c, chatOf("q", "a")...)
	forged := keyed("k", calling("x"))
	forged.Blocks[0].ID = "forged"
	all := must(h.ImportAll(background, []canonical.Conversation{
		{ID: "c", Turns: []canonical.Turn{canonical.User("q"), forged}}, // refused after it has branched
		{ID: "c", Turns: chatOf("q", "a", "more")},
		{ID: "c", Turns: chatOf("q", "a", "more")},
	}, history.ImportOptions{Branch: true}))
	fails(t, all[0].Err, history.ErrInvalid)
	ok(t, all[1].Err)
	ok(t, all[2].Err)
	equal(t, texts(c, history.TurnsOptions{All: true}), "q a more")
}

func TestLogThatGrowsByARewind(t *testing.T) {
	h := inMemory(t)
	branch := history.ImportOptions{Branch: true}
	long := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	log := canonical.Conversation{ID: "c", Turns: chatOf("a", "b", "c")}
	for i := range log.Turns {
		log.Turns[i].Seq = i + 1
		log.Turns[i].Parent = i
		log.Turns[i].Time = long
	}
	must(h.Import(background, log, branch))
	equal(t, must(h.Conversation("c").Info(background)).Updated, long)
	log.Head = 2
	must(h.Import(background, log, branch))
	equal(t, live(h.Conversation("c")), "a b")

	ok(t, h.Conversation("c").Rewind(background, 1))
	must(h.Import(background, log, branch))
	equal(t, live(h.Conversation("c")), "a") // the app's choice stands
}

func TestEchoedAnswerContinuesTheConversation(t *testing.T) {
	h := inMemory(t)
	id := importJSON(h, `{"model":"m","messages":[{"role":"user","content":"q"}]}`).ID
	must(h.Conversation(id).AppendResponse(background, nil, strings.NewReader(
		`{"choices":[{"message":{"content":null,"refusal":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{\"b\": 1, \"a\": 2}"}}]}}]}`)))
	next := importJSON(h, `[{"role":"user","content":[{"type":"text","text":"q"}]},{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{\"a\":2,\"b\":1}"}}]},
		{"role":"tool","tool_call_id":"a","content":"ok"}]`)
	equal(t, []any{next.ID, next.Added}, []any{id, 1})
	equal(t, next.Turns[2].Blocks[0].ID, next.Turns[1].Blocks[0].ID)
}

func TestCanonicalFormatCarriesAConversationWhole(t *testing.T) {
	names, _ := filepath.Glob("../testdata/cases/*.json")
	for _, name := range names {
		from := inMemory(t)
		twin := inMemory(t)
		to := inMemory(t)
		body := string(must(os.ReadFile(name)))
		c := from.Conversation(importJSON(from, body).ID)
		equal(t, must(twin.Conversation(importJSON(twin, body).ID).Calls(background)), must(c.Calls(background)))

		must(c.AppendWith(background, history.AppendOptions{Parent: 1}, chatOf("same", "same")...))
		must(c.AppendWith(background, history.AppendOptions{Parent: 1}, chatOf("same")...))
		ok(t, c.Rewind(background, len(must(provider.Decode("", []byte(body))).Turns)))
		must(c.AppendResponse(background, export(t, c, provider.Kimi, history.ExportOptions{Model: "m", System: "s"}), answer("x")))
		whole := must(c.Dump(background))

		text := string(must(json.Marshal(whole)))
		copied := to.Conversation(importJSON(to, text).ID)
		equal(t, must(copied.Dump(background)), whole)
		equal(t, importJSON(to, text).Added, 0)
		for _, f := range provider.Formats() {
			equal(t, export(t, copied, f, history.ExportOptions{}).Body, export(t, c, f, history.ExportOptions{}).Body)
		}
	}
	equal(t, len(names) > 20, true)
}

func TestImportRefusesAnAlteredID(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("q"), calling("a"))
	whole := must(c.Dump(background))
	whole.Turns[1].Key = "altered"
	fails(t, errOf(inMemory(t).Import(background, whole, history.ImportOptions{})), history.ErrInvalid)
}

func TestAUsersUnknownBlockIsPartOfWhatWasSaid(t *testing.T) {
	h := inMemory(t)
	importJSON(h, `[{"role":"user","content":"Summarise"}]`)
	equal(t, importJSON(h, `[{"role":"user","content":[{"type":"search_result","title":"t"},{"type":"text","text":"Summarise"}]}]`).Created, true)
}

func TestAnOwnersIDsSayNothingOfOthers(t *testing.T) {
	shared := inMemory(t)
	importChat(shared.ForOwner("a"), "secret plan")
	equal(t, importChat(shared.ForOwner("b"), "secret plan").ID, importChat(inMemory(t).ForOwner("b"), "secret plan").ID)
}
