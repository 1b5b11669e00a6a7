package migrations_test

import (
	"fmt"
	"strings"
	"testing"
)

func agentsRow(id any, item string) string {
	return fmt.Sprintf(`{"id":%v,"session_id":"s","message_data":%q,"created_at":"2026-02-03 09:00:00"}`, id, item)
}

func TestAgentsRows(t *testing.T) {
	const question = `{"role":"user","content":"a"}`
	rows := []string{
		agentsRow(11, `{"type":"function_call_output","call_id":"c","output":"ok"}`),
		agentsRow(9, question),
		agentsRow(10, `{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":"{}"}`),
	}
	want := []string{"s [u: a | a: f#c({}) | t: #c=ok]"}
	const failed = `f: line 1: conversation "s": `
	checkCases(t, []readCase{
		{name: "in any order", text: "[" + strings.Join(rows, ",") + "]", want: want},
		{name: "by name", text: lines(rows...), from: "agents-sdk", want: want},
		{name: "as a table", text: lines(rows...), from: "table", want: want},
		{name: "as another", text: lines(rows...), from: "pi", failures: []string{failed + "this is not pi"}},
		{name: "CSV with no ids", text: lines("session_id,message_data", `s,"{""role"":""user"",""content"":""a""}"`), want: []string{"s [u: a]"}},
		{name: "a cut item", text: agentsRow(1, question[:9]), failures: []string{failed + "message_data: "}},
		{name: "encrypted", text: agentsRow(1, `{"__enc__":1,"payload":"x"}`), failures: []string{failed + "the item is encrypted"}},
		{name: "a bad id", text: agentsRow(`"x"`, question), failures: []string{failed + "the id orders the items"}},
		{name: "an id twice", text: lines(rows[1], rows[1]), failures: []string{`f: line 2: conversation "s": the id 9 is also that of line 1`}},
	})
	c := only(t, lines(rows...))
	same(t, []string{"agents-sdk", "9", "openai-responses"}, []string{c.Source, c.Turns[0].Key, c.Turns[0].Origin.Format})
}

func TestAgentsRowIDThatADataFrameWrote(t *testing.T) {
	same(t, "7", only(t, `{"id":7.0,"session_id":"s","message_data":"{\"role\":\"user\",\"content\":\"a\"}"}`).Turns[0].Key)
}
