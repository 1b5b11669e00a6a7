package history_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// callByCharacters returns the events of Claude's call to a tool, with one for each character of its input.
func callByCharacters(tool, input string) string {
	events := fmt.Sprintf(`data: {"type":"content_block_start","content_block":{"type":"tool_use","id":"toolu_1","name":%q,"input":{}}}`+"\n\n", tool)
	for _, c := range input {
		events += fmt.Sprintf(`data: {"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":%q}}`+"\n\n", string(c))
	}
	return events
}

// heardCall appends an answer with one call, and checks that its events are of the call as it is returned.
func heardCall(t *testing.T, body string) (pieces []string, discards int, err error) {
	t.Helper()
	chat := withOddTools(t)
	req := export(t, chat, provider.Anthropic, history.ExportOptions{Model: "claude-sonnet-4-5"})
	var start provider.Event
	onEvent := func(e provider.Event) {
		switch e.Kind {
		case provider.EventStart:
			start = e
		case provider.EventArguments:
			pieces = append(pieces, e.Text)
		case provider.EventDiscard:
			pieces = nil
			discards++
		}
	}
	done, err := chat.AppendResponseWith(t.Context(), req, strings.NewReader(body), history.ResponseOptions{OnEvent: onEvent})
	call := done.Turns[0].Calls()[start.Call]
	equal(t, start.Name, call.Name)
	equal(t, strings.Join(pieces, ""), call.Arguments)
	if err == nil {
		equal(t, must(chat.Pending(t.Context()))[0].ID, call.ID)
	}
	return pieces, discards, err
}

func TestEventsHaveTheAppsTools(t *testing.T) {
	const end = `data: {"type":"message_delta","delta":{"stop_reason":"tool_use"}}` + "\n\n"
	for _, c := range []struct{ tool, input, want string }{
		{"sql", `{ "input": "a\"\n\u00e5\ud83c\udf27}" }`, "a|\"|\n|å|🌧|}"},
		{"sql", `{"other":1,"input":"ab"}`, "ab"},
		{"late", `{"input":"{}"}`, "{|}"},
		{"list", `{"_skip": 1}`, `{"$skip":1}`},
		{"hr__get", `{"a": 1}`, `{|"|a|"|:|1|}`},
		{"unknown", `{"a":1}`, `{|"|a|"|:|1|}`},
	} {
		pieces, discards, err := heardCall(t, callByCharacters(c.tool, c.input)+end)
		ok(t, err)
		equal(t, strings.Join(pieces, "|"), c.want)
		equal(t, discards, 0)

		_, _, err = heardCall(t, claudeCalls(c.tool, c.input)[0])
		ok(t, err)
		for cut := range c.input {
			if _, _, err := heardCall(t, callByCharacters(c.tool, c.input[:cut])); !errors.Is(err, provider.ErrCut) {
				t.Errorf("%s, cut at %d: error %v", c.input, cut, err)
			}
		}
	}
}
