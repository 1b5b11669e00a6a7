package migrations_test

import (
	"fmt"
	"strings"
	"testing"
)

// inEachShape returns two exchanges with one more column, as JSON lines, as a list and as CSV.
func inEachShape(name string, values ...string) map[string]string {
	var objects []string
	records := []string{name + ",role,content"}
	for i, value := range values {
		role := []string{"user", "assistant"}[i%2]
		objects = append(objects, fmt.Sprintf(`{%q:%q,"role":%q,"content":"%d"}`, name, value, role, i))
		records = append(records, fmt.Sprintf("%s,%s,%d", value, role, i))
	}
	return map[string]string{"lines": lines(objects...), "list": "[" + strings.Join(objects, ",") + "]", "CSV": lines(records...)}
}

func TestChatsAreNeverMerged(t *testing.T) {
	var cases []readCase
	refuse := func(name string, values ...string) {
		for shape, text := range inEachShape(name, values...) {
			cases = append(cases, readCase{name: name + "/" + shape, text: text, failures: []string{"f: line "}})
			if o := read(text, ""); !strings.Contains(strings.Join(o.failures, ""), fmt.Sprintf("%q seems to tell conversations apart", name)) {
				t.Errorf("%s as %s: got %q", name, shape, o.failures)
			}
		}
	}
	for _, name := range []string{"dialog_id", "room", "Ticket No", "conversation_uuid", "customerId", "cid", "Gespräch", "id", "title"} {
		refuse(name, "a", "a", "b", "b")
	}
	refuse("dialogue", "a", "b", "c", "d")
	checkCases(t, cases)
}

func TestOneChatIsNotRefused(t *testing.T) {
	var cases []readCase
	accept := func(name string, values ...string) {
		for shape, text := range inEachShape(name, values...) {
			cases = append(cases, readCase{name: name + "/" + shape, text: text, want: []string{"[u: 0 | a: 1 | u: 2 | a: 3]"}})
		}
	}
	for _, name := range []string{"name", "model", "turn", "request_id", "date", "tokens"} {
		accept(name, "a", "a", "b", "b")
	}
	for _, name := range []string{"id", "uuid", "trace_id", "chat_message_id"} {
		accept(name, "a", "b", "c", "d")
	}
	accept("room", "a", "a", "a", "a")
	accept("author_id", "a", "b", "a", "b")
	accept("avatar", "a", "b", "a", "b")
	accept("is_valid", "1", "1", "0", "1")
	accept("channel", "", "commentary", "", "final")
	const ran = `{"type":"code_interpreter_call","container_id":"%d"}`
	cases = append(cases, readCase{
		name: "a provider's ids", text: lines(`{"role":"user","content":"a"}`, fmt.Sprintf(ran, 1), fmt.Sprintf(ran, 1), fmt.Sprintf(ran, 2)),
		want: []string{"[u: a | a:" + strings.Repeat(" <code_interpreter_call>", 3) + "]"},
	})
	checkCases(t, cases)
}
