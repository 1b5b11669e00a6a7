package migrations_test

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/migrations"
)

func TestNamedColumns(t *testing.T) {
	type columns = migrations.Columns
	const first, second = `{"d":1,"who":"user","said":"a"}`, `{"d":2,"who":"user","said":"b"}`
	own := columns{ConversationID: "D", Role: "who", Content: "said"}
	rooms := []string{`{"room":1,"role":"user","content":"a"}`, `{"room":2,"role":"user","content":"b"}`}
	for _, c := range []struct {
		name, text string
		columns    columns
		want       string // the conversations, or how the error begins
	}{
		{"CSV", lines("d,who,said", "1,user,a", "2,user,b"), own, "1 [u: a]2 [u: b]"},
		{"lines", lines(first, second), own, "1 [u: a]2 [u: b]"},
		{"a list", "[" + first + "," + second + "]", own, "1 [u: a]2 [u: b]"},
		{"over a usual name", lines("conversation_id,d,role,content", "x,1,user,a"), columns{ConversationID: "d"}, "1 [u: a]"},
		{"null, beside a usual name", `{"session_id":"x","d":null,"role":"user","content":"a"}`, columns{ConversationID: "d"}, "[u: a]"},
		{"swapped", lines("role,content", "a,user"), columns{Role: "content", Content: "role"}, "[u: a]"},
		{"the owner as the id", lines("user_id,role,content", "ann,user,a"), columns{ConversationID: "user_id", Owner: "user_id"}, "ann [u: a]"},
		{"a whole message", `{"chat_id":1,"role":2,"data":"{\"role\":\"user\",\"content\":\"a\"}"}`, columns{Message: "data"}, "1 [u: a]"},
		{"one chat on lines", lines(rooms...), columns{ConversationID: "-"}, "[u: a | u: b]"},
		{"one chat in a list", "[" + strings.Join(rooms, ",") + "]", columns{ConversationID: "-"}, "[u: a | u: b]"},
		{"one chat in spite of its ids", lines(csvHead, "1,user,a", "2,user,b"), columns{ConversationID: "-"}, "[u: a | u: b]"},
		{"no time", lines("role,content,time", "user,a,noon"), columns{Time: "-"}, "[u: a]"},
		{"no parent", lines("id,parent,role,content", "1,,user,a", "2,1,ai,b", "3,1,ai,c"), columns{Parent: "-"}, "[u: a | a: b | a: c]"},
		{"missing in CSV", lines("role,content", "user,a"), columns{Title: "t"}, `f: line 1: cannot tell the columns of the table ("role", "content"): there is no column "t"`},
		{"missing in JSON", first, columns{Role: "sender", Content: "said"}, `f: there is no column "sender"`},
		{"a broken row", lines(first, `{"session_id":1,"d":1,`, second), own, "f: line 2: invalid JSON"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := ""
			for conversation, err := range migrations.Read(strings.NewReader(c.text), "f", migrations.ReadOptions{Columns: c.columns}) {
				if err != nil {
					got += err.Error()
				} else {
					got += sketch(conversation)
				}
			}
			if !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestColumnsThatWereNotNamedAreMetadata(t *testing.T) {
	opts := migrations.ReadOptions{Columns: migrations.Columns{Owner: "customer", Title: "subject", Key: "n"}}
	for c, err := range migrations.Read(strings.NewReader(lines("n,customer,owner,subject,role,content", "7,ann,sales,T,user,a")), "f", opts) {
		same(t, nil, err)
		same(t, []string{"ann", "T", "7"}, []string{c.Owner, c.Title, c.Turns[0].Key})
		same(t, map[string]string{"owner": "sales"}, c.Turns[0].Metadata)
	}
}
