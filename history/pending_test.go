package history_test

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

func dueRawIDs(c *history.Conversation) string {
	var ids []string
	for _, call := range must(c.Due(background)) {
		ids = append(ids, call.RawID)
	}
	return strings.Join(ids, " ")
}

// userResult returns a user turn that holds a result, and then more blocks.
func userResult(id string, more ...canonical.Block) canonical.Turn {
	return canonical.User("", append(canonical.Result(id, "done").Blocks, more...)...)
}

func TestDueLeavesOutCallsThatTheUserHasSpokenSince(t *testing.T) {
	type turns = []canonical.Turn
	no := canonical.User("No refund.")
	for _, c := range []struct {
		name         string
		then         turns
		pending, due string
	}{
		{"nothing", nil, "a b", "a b"},
		{"a result", turns{canonical.Result("a", "done")}, "b", "b"},
		{"a message", turns{no}, "a b", ""},
		{"a message and new calls", turns{no, calling("c")}, "a b c", "c"},
		{"a result in a user turn", turns{userResult("a")}, "b", "b"},
		{"a result beside its image", turns{userResult("a", canonical.Attachment("image/png", []byte("x")), canonical.Text("\n"))}, "b", "b"},
		{"a result beside words", turns{userResult("a", no.Blocks...)}, "b", ""},
		{"a later result beside words", turns{calling("c"), userResult("c", no.Blocks...), calling("d")}, "a b d", "d"},
		{"a summary", turns{canonical.Summary("So far.")}, "a b", "a b"},
		{"a message and a summary", turns{no, canonical.Summary("So far.")}, "a b", ""},
		{"others' words", turns{canonical.System("Be brief."), canonical.Assistant("Wait.")}, "a b", "a b"},
		{"built-in calls", itemTurns(shellCall("s"), shellCall("t"), shellOutput("s", "built")), "a b t", "a b t"},
		{"a built-in call and a message", append(itemTurns(shellCall("s")), no), "a b s", ""},
		{"an approval", itemTurns(`{"type":"mcp_approval_request","id":"m","name":"f","arguments":"{}"}`,
			`{"type":"mcp_approval_response","approval_request_id":"m","approve":true}`), "a b", "a b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			chat := inMemory(t).Conversation("c")
			say(chat, append(turns{canonical.User("Hello."), calling("a", "b")}, c.then...)...)
			equal(t, pendingRawIDs(chat), c.pending)
			equal(t, dueRawIDs(chat), c.due)

			ok(t, chat.Rewind(background, 2))
			say(chat, canonical.Result("b", "done"))
			equal(t, dueRawIDs(chat), "a") // words on another branch do not count
		})
	}
}

func TestDueOfNoConversation(t *testing.T) {
	fails(t, errOf(inMemory(t).Conversation("c").Due(background)), history.ErrNotFound)
}
