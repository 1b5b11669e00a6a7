package formats

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/internal/jsonx"
)

// A streamer writes the events of one family's streams, in which every call is to f.
type streamer struct {
	write      func(events ...string) string
	begin, end string
	start      string // takes an index and an id
	fragment   string // takes an index and a JSON string
}

func (s streamer) call(index int, id string, fragments ...string) []string {
	events := []string{fmt.Sprintf(s.start, index, id)}
	for _, fragment := range fragments {
		events = append(events, fmt.Sprintf(s.fragment, index, jsonx.Quote(fragment)))
	}
	return events
}

// These close no block, and end as soon as they have said why the answer does.
var streamers = map[string]streamer{
	"anthropic": {
		write:    sseOf,
		begin:    `{"type":"message_start","message":{"content":[]}}`,
		start:    `{"type":"content_block_start","index":%d,"content_block":{"type":"tool_use","id":%q,"name":"f","input":{}}}`,
		fragment: `{"type":"content_block_delta","index":%d,"delta":{"type":"input_json_delta","partial_json":%s}}`,
		end:      `{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`,
	},
	"bedrock": {
		write:    namedOf,
		begin:    `messageStart {"role":"assistant"}`,
		start:    `contentBlockStart {"contentBlockIndex":%d,"start":{"toolUse":{"toolUseId":%q,"name":"f"}}}`,
		fragment: `contentBlockDelta {"contentBlockIndex":%d,"delta":{"toolUse":{"input":%s}}}`,
		end:      `messageStop {"stopReason":"tool_use"}`,
	},
	"interactions": {
		write:    sseOf,
		begin:    `{"event_type":"interaction.created","interaction":{"id":"i"}}`,
		start:    `{"event_type":"step.start","index":%d,"step":{"type":"function_call","id":%q,"name":"f","arguments":{}}}`,
		fragment: `{"event_type":"step.delta","index":%d,"delta":{"type":"arguments_delta","arguments":%s}}`,
		end:      `{"event_type":"interaction.completed","interaction":{"status":"requires_action"}}`,
	},
}

func TestACallInBlocksIsNeverDoubled(t *testing.T) {
	const tea, pot = `{"q":"tea"}`, `{"q":"pot"}`
	for family, s := range streamers {
		for name, c := range map[string]struct {
			calls [][]string
			want  []string
		}{
			"cumulative":         {[][]string{s.call(0, "a", `{"q"`, `{"q":"te`, tea)}, []string{tea}},
			"whole at the end":   {[][]string{s.call(0, "a", `{"q"`, `:"tea"}`, tea)}, []string{tea}},
			"sent again":         {[][]string{s.call(0, "a", tea), s.call(1, "a", `{"q": "tea"}`)}, []string{tea}},
			"begun again":        {[][]string{s.call(0, "a", `{"q": "t`), s.call(0, "a", tea)}, []string{tea}},
			"announced":          {[][]string{s.call(0, "a"), s.call(1, "a", tea)}, []string{tea}},
			"asked twice":        {[][]string{s.call(0, "a", tea), s.call(1, "b", tea)}, []string{tea, tea}},
			"one id for all":     {[][]string{s.call(0, "a", tea), s.call(1, "a", pot)}, []string{tea, pot}},
			"all of those again": {[][]string{s.call(0, "a", tea), s.call(1, "a", pot), s.call(2, "a", tea), s.call(3, "a", pot)}, []string{tea, pot}},
			"nested":             {[][]string{s.call(0, "a", `{"q":`, tea, `}`)}, []string{`{"q":` + tea + `}`}},
		} {
			events := slices.Concat([]string{s.begin}, slices.Concat(c.calls...), []string{s.end})
			if got := strings.Join(callsIn(t, s.write(events...), nil), ""); got != "f"+strings.Join(c.want, "f") {
				t.Errorf("%s, %s: got %s, want %s", family, name, got, c.want)
			}
		}
	}
}

func TestAGeminiCallIsNeverDoubled(t *testing.T) {
	for part, want := range map[string]int{
		`{"functionCall":{"id":"a","name":"f","args":{"q":1}}}`:                  1,
		`{"functionCall":{"name":"f","args":{"q":1}},"thoughtSignature":"c2ln"}`: 1,
		`{"functionCall":{"id":"a","name":"f"}}`:                                 1,
		`{"functionCall":{"name":"f","args":{"q":1}}}`:                           2,
	} {
		chunk := `{"candidates":[{"content":{"role":"model","parts":[` + part + `]}`
		if got := callsIn(t, sseOf(chunk+`}]}`, chunk+`,"finishReason":"STOP"}]}`), nil); len(got) != want {
			t.Errorf("%s: got %v, want %d", part, got, want)
		}
	}
}

func TestACallKeepsTheSignatureOfItsRepeat(t *testing.T) {
	const call = `{"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"id":"a","name":"f","args":{}}`
	signed := call + `,"thoughtSignature":"c2ln"}]},"finishReason":"STOP"}]}`
	response, _, err := readResponse("", strings.NewReader(sseOf(call+`}]}}]}`, signed)), nil)
	if err != nil {
		t.Fatal(err)
	}
	sameJSON(t, signed, response)
}
