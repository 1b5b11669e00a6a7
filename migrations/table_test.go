package migrations_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/migrations"
)

func row(id, text, rest string) string {
	return fmt.Sprintf(`{"conversation_id":%q,"message":{"role":"user","content":%q}%s}`, id, text, rest)
}

func TestTable(t *testing.T) {
	checkCases(t, []readCase{{
		name: "interleaved", text: lines(row("x", "a", ""), row("y", "b", ""), row("x", "c", "")),
		want: []string{"x [u: a | u: c]", "y [u: b]"},
	}, {
		name: "flat rows, in any spelling",
		text: lines(`{"SessionID":1,"Role":"Human","Content":"a"}`, `{"session_id":2,"role":"user","message":"b"}`,
			`{"session_id":"1","role":"AI","content":null,"tool_calls":"[{\"id\":5,\"function\":{\"name\":\"f\",\"arguments\":{}}}]","tool_call_id":""}`),
		want: []string{"1 [u: a | a: f#5({})]", "2 [u: b]"},
	}, {
		name: "rows in a list", text: `[{"ChatID":"x","role":"user","content":"a"},{"ChatID":"y","role":"user","content":"b"}]`,
		want: []string{"x [u: a]", "y [u: b]"},
	}, {
		name: "only owners tell chats apart", text: lines(`{"user_id":"ann","role":"user","content":"a"}`, `{"user_id":"bo","role":"user","content":"b"}`),
		failures: []string{`f: line 2: its rows have two owners, "ann" and "bo"`},
	}, {
		name: "two owners in a list", text: `[{"role":"system","content":"s"},{"user_id":1,"role":"user","content":"a"},{"user_id":2,"role":"user","content":"b"}]`,
		failures: []string{"f: line 1: its rows have two owners"},
	}, {
		name: "only the user's rows have an owner", text: lines(`{"user_id":"ann","role":"user","content":"a"}`, `{"role":"assistant","content":"A"}`),
		want: []string{"[u: a | a: A]"},
	}, {
		name: "one id, two owners", text: lines(row("1", "a", `,"owner":"ann"`), row("1", "b", `,"owner":"bo"`), row("2", "c", "")),
		want: []string{"2 [u: c]"}, failures: []string{`f: line 2: conversation "1": its rows have two owners, "ann" and "bo"`},
	}, {
		name: "a bot has a user id too",
		text: lines(`{"chat_id":1,"user_id":7,"role":"user","content":"a"}`, `{"chat_id":1,"user_id":0,"role":"assistant","content":"A"}`),
		want: []string{"1 [u: a | a: A]"},
	}, {
		name: "a row with no id", text: lines(row("x", "a", ""), `{"role":"user","content":"b"}`),
		want: []string{"x [u: a]"}, failures: []string{"f: line 2: the row has no conversation id"},
	}, {
		name: "a broken row fails its conversation", text: lines(row("x", "a", ""), row("x", "b", "")[:40], row("y", "c", "")),
		want: []string{"y [u: c]"}, failures: []string{`f: line 2: conversation "x": invalid JSON`},
	}, {
		name: "a broken row that may be anyone's", text: lines(row("x", "a", ""), `{"conversation_id":"x`, row("y", "c", "")),
		failures: []string{"f: line 2: invalid JSON"},
	}, {
		name: "a bad role", text: lines(row("x", "a", ""), row("x", "b", ""), `{"conversation_id":"x","role":"narrator","content":"c"}`, row("x", "d", "")),
		failures: []string{`f: line 3: conversation "x": role "narrator"`},
	}, {
		name: "content under an unknown name", text: `{"conversation_id":"x","role":"user","utterance":"a"}`,
		failures: []string{`f: line 1: conversation "x": the row has a role and no "content"; if "utterance"`},
	}, {
		name: "a call in other columns", text: `{"conversation_id":"x","role":"assistant","content":"A","tool_name":"f","tool_args":"{\"n\":1}"}`,
		failures: []string{`f: line 1: conversation "x": "tool_args" holds a call`},
	}, {
		name: "columns that only count calls", text: `{"conversation_id":"x","role":"assistant","content":"A","num_tool_calls":"0","tool_call_status":"none"}`,
		want: []string{"x [a: A]"},
	}, {
		name: "no message at all", text: `{"conversation_id":"x","parts":null}`, failures: []string{`f: line 1: conversation "x": the row has no role`},
	}, {
		name: "an ambiguous date", text: row("x", "a", `,"time":"01/02/2026"`), failures: []string{`f: line 1: conversation "x": the time "01/02/2026"`},
	}, {
		name: "newest first", text: lines(row("x", "b", `,"time":"2026-02-04"`), row("x", "a", `,"time":"2026-02-03"`)),
		want: []string{"x [u: b | u: a]"}, warnings: []string{"f: line 2: the row is older"},
	}, {
		name: "Responses items",
		text: lines(`{"role":"user","content":"a"}`, `{"type":"reasoning","id":"rs_1","summary":[]}`, `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}`,
			`{"type":"function_call_output","call_id":"c","output":"ok"}`),
		want: []string{"[u: a | a: ~ f#c({}) | t: #c=ok]"},
	}})
}

func TestColumnsAreKeptAndNeverSent(t *testing.T) {
	c := only(t, `{"id":17,"conversation_id":"x","owner":"ann","title":"T","created_at":"2026-02-03 10:00:00+01","role":"assistant","content":"A","model":"m","rating":5}`)
	same(t, canonical.Labels{Owner: "ann", Title: "T"}, c.Labels)
	same(t, canonical.Turn{
		Key: "17", Role: canonical.RoleAssistant, Time: time.Date(2026, 2, 3, 9, 0, 0, 0, time.UTC), Imported: true,
		Origin: canonical.Origin{Format: "openai-chat", Model: "m"}, Metadata: map[string]string{"rating": "5"}, Blocks: []canonical.Block{canonical.Text("A")},
	}, withoutWire(c.Turns[0]))
	if wire := c.Turns[0].Wire; strings.Contains(wire, "rating") || strings.Contains(wire, "ann") {
		t.Errorf("columns would be sent: %s", wire)
	}
}

func withoutWire(t canonical.Turn) canonical.Turn {
	t.Wire = ""
	return t
}

func TestTimes(t *testing.T) {
	want := time.Date(2026, 2, 3, 9, 0, 0, 500e6, time.UTC)
	for _, given := range []string{
		`"2026-02-03T09:00:00.5Z"`, `"2026-02-03 09:00:00.500000"`, `"2026-02-03 04:00:00.5 -0500"`, `1770109200.5`, `"1770109200500"`, `1770109200500000`, `1770109200500000000`,
	} {
		if got := only(t, row("x", "a", `,"time":`+given)).Turns[0].Time; !got.Equal(want) {
			t.Errorf("%s: got %v", given, got)
		}
	}
}

func TestRowsSpill(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	const chats, each = 50, 30
	text := func(n int) string { return fmt.Sprint(n, strings.Repeat(" padding", 1000)) }
	var file strings.Builder
	for n := range chats * each {
		file.WriteString(row(fmt.Sprint(n%chats), text(n), "") + "\n")
	}
	o := read(file.String(), "")
	same(t, chats, len(o.conversations))
	for i, c := range o.conversations {
		same(t, each, len(c.Turns))
		for j, turn := range c.Turns {
			if turn.Text() != text(j*chats+i) {
				t.Fatalf("chat %d, turn %d is %.10q", i, j, turn.Text())
			}
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%s is left behind", left[0].Name())
	}
}

func TestMigrateRows(t *testing.T) {
	said := json.RawMessage("{\n\"role\":\"user\",\"content\":\"a\"}")
	when := time.Date(2026, 2, 3, 9, 0, 0, 0, time.UTC)
	table := []migrations.Row{
		{ConversationID: "x", Owner: "ann", Key: "k1", Time: when, Message: said}, {ConversationID: "y", Message: said},
		{ConversationID: "y", Message: json.RawMessage(`{`)}, {ConversationID: "x", Key: "k2", Message: said},
	}
	rows := func(last error) func(func(migrations.Row, error) bool) {
		return func(yield func(migrations.Row, error) bool) {
			for _, r := range table {
				if !yield(r, nil) {
					return
				}
			}
			if last != nil {
				yield(migrations.Row{}, last)
			}
		}
	}
	h, lost := newHistory(), errors.New("connection lost")
	if summary, err := migrations.MigrateRows(t.Context(), h, rows(lost), migrations.Options{}); !errors.Is(err, lost) || summary.Conversations > 0 {
		t.Errorf("got %+v, %v", summary, err)
	}
	summary, err := migrations.MigrateRows(t.Context(), h, rows(nil), migrations.Options{})
	if !errors.Is(err, migrations.ErrIncomplete) || !strings.Contains(err.Error(), `row 3: conversation "y"`) {
		t.Errorf("got %v", err)
	}
	same(t, migrations.Summary{Conversations: 1, Turns: 2, Failed: 1}, summary)
	c := load(t, h, "x")
	same(t, []string{"ann", "k1", "k2"}, []string{c.Owner, c.Turns[0].Key, c.Turns[1].Key})
	same(t, when, c.Turns[0].Time)
}

func TestEveryRowOfAnAnswerDescribesIt(t *testing.T) {
	c := only(t, lines(`{"chat_id":"x","message":{"type":"reasoning","id":"rs_1","summary":[]}}`,
		`{"chat_id":"x","model":"m","rating":"good","usage":{"input_tokens":9},"message":{"role":"assistant","content":"A"}}`))
	got := c.Turns[0]
	same(t, []string{"m", "good", "9"}, []string{got.Origin.Model, got.Metadata["rating"], fmt.Sprint(got.Usage.Input)})
}
