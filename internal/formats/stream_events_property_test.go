package formats

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
)

// A script is how one format streams reasoning, a text and calls. In its
// events $i is a block's index, $id a call's id, and $piece a JSON string.
type script struct {
	write                 func(events ...string) string
	reasoning, text, call blockScript
	end                   string
}

// A blockScript with no piece has the whole in its start, as $object.
type blockScript struct{ start, piece, stop string }

func anthropicBlock(start, delta string) blockScript {
	return blockScript{
		`{"type":"content_block_start","index":$i,"content_block":` + start + `}`,
		`{"type":"content_block_delta","index":$i,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":$i}`,
	}
}

func bedrockBlock(start, delta string) blockScript {
	return blockScript{
		`contentBlockStart {"contentBlockIndex":$i,"start":` + start + `}`,
		`contentBlockDelta {"contentBlockIndex":$i,"delta":` + delta + `}`,
		`contentBlockStop {"contentBlockIndex":$i}`,
	}
}

func interactionStep(start, delta string) blockScript {
	return blockScript{
		`{"event_type":"step.start","index":$i,"step":` + start + `}`,
		`{"event_type":"step.delta","index":$i,"delta":` + delta + `}`,
		`{"event_type":"step.stop","index":$i}`,
	}
}

func responsesItem(start, delta string) blockScript {
	return blockScript{
		start: `{"type":"response.output_item.added","output_index":$i,"item":` + start + `}`,
		piece: `{"type":"response.` + delta + `.delta","output_index":$i,"delta":$piece}`,
	}
}

func chatDelta(delta string) string    { return `{"choices":[{"delta":` + delta + `}]}` }
func geminiPart(part string) string    { return `{"candidates":[{"content":{"parts":[` + part + `]}}]}` }
func ollamaLine(message string) string { return `{"done":false,"message":` + message + `}` }

var scripts = map[string]script{
	"anthropic": {
		sseOf,
		anthropicBlock(`{"type":"thinking","thinking":""}`, `{"type":"thinking_delta","thinking":$piece}`),
		anthropicBlock(`{"type":"text","text":""}`, `{"type":"text_delta","text":$piece}`),
		anthropicBlock(`{"type":"tool_use","id":$id,"name":"f","input":{}}`, `{"type":"input_json_delta","partial_json":$piece}`),
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9}}`,
	},
	"bedrock": {
		framesOf,
		bedrockBlock(`{}`, `{"reasoningContent":{"text":$piece}}`),
		bedrockBlock(`{}`, `{"text":$piece}`),
		bedrockBlock(`{"toolUse":{"toolUseId":$id,"name":"f"}}`, `{"toolUse":{"input":$piece}}`),
		`messageStop {"stopReason":"tool_use"}`,
	},
	"interactions": {
		sseOf,
		interactionStep(`{"type":"thought"}`, `{"type":"thought_summary","content":{"type":"text","text":$piece}}`),
		interactionStep(`{"type":"model_output"}`, `{"type":"text","text":$piece}`),
		interactionStep(`{"type":"function_call","id":$id,"name":"f","arguments":{}}`, `{"type":"arguments_delta","arguments":$piece}`),
		`{"event_type":"interaction.completed","interaction":{"status":"requires_action"}}`,
	},
	"responses": {
		sseOf,
		responsesItem(`{"type":"reasoning","summary":[]}`, "reasoning_summary_text"),
		responsesItem(`{"type":"message","role":"assistant","content":[]}`, "output_text"),
		responsesItem(`{"type":"function_call","call_id":$id,"name":"f","arguments":""}`, "function_call_arguments"),
		`{"type":"response.completed","response":{"status":"completed"}}`,
	},
	"chat": {
		sseOf,
		blockScript{piece: chatDelta(`{"reasoning_content":$piece}`)},
		blockScript{piece: chatDelta(`{"content":$piece}`)},
		blockScript{
			start: chatDelta(calls(`{"index":$i,"id":$id,"function":{"name":"f"}}`)),
			piece: chatDelta(calls(`{"index":$i,"function":{"arguments":$piece}}`)),
		},
		`{"choices":[{"finish_reason":"tool_calls"}]}`,
	},
	"gemini": {
		sseOf,
		blockScript{piece: geminiPart(`{"text":$piece,"thought":true}`)},
		blockScript{piece: geminiPart(`{"text":$piece}`)},
		blockScript{start: geminiPart(`{"functionCall":{"name":"f","args":$object}}`)},
		`{"candidates":[{"finishReason":"STOP"}]}`,
	},
	"ollama": {
		func(lines ...string) string { return strings.Join(lines, "\n") },
		blockScript{piece: ollamaLine(`{"thinking":$piece}`)},
		blockScript{piece: ollamaLine(`{"content":$piece}`)},
		blockScript{start: ollamaLine(calls(`{"function":{"name":"f","arguments":$object}}`))},
		`{"done":true,"message":{}}`,
	},
}

// randomPieces returns the pieces of a text, escaped. They may part a surrogate pair.
func randomPieces(r *rand.Rand) (pieces []string) {
	for range 1 + r.IntN(5) {
		all := [][]string{{"a b"}, {"å"}, {"}"}, {" {"}, {"<think>"}, {`\ud83c`, `\udf27`}}
		pieces = append(pieces, all[r.IntN(len(all))]...)
	}
	return pieces
}

func randomArguments(r *rand.Rand) []string {
	return slices.Concat([]string{`{\"q`, `\": \"\\`, `\"`}, randomPieces(r), []string{`\",\n \"n\"`, `: [{}, 1.50]`, "}"})
}

func (b blockScript) events(index int, pieces []string, cumulative bool) []string {
	fill := strings.NewReplacer("$id", fmt.Sprintf(`"c%d"`, index), "$i", fmt.Sprint(index), "$object", jsonx.Unescape(strings.Join(pieces, "")))
	list := []string{fill.Replace(b.start)}
	for i, piece := range pieces {
		if cumulative {
			piece = strings.Join(pieces[:i+1], "")
		}
		list = append(list, strings.ReplaceAll(fill.Replace(b.piece), "$piece", `"`+piece+`"`))
	}
	list = append(list, fill.Replace(b.stop))
	for i := range list {
		list[i] = strings.ReplaceAll(list[i], "\n", " ")
	}
	return slices.DeleteFunc(list, func(event string) bool { return event == "" })
}

// randomEvents returns reasoning, a text, and calls whose events are interleaved.
func (s script) randomEvents(r *rand.Rand) []string {
	list := slices.Concat(s.reasoning.events(0, randomPieces(r), false), s.text.events(1, randomPieces(r), false))
	var calls [][]string
	for i := range r.IntN(4) {
		calls = append(calls, s.call.events(2+i, randomArguments(r), r.IntN(3) == 0))
	}
	for len(calls) > 0 {
		i := r.IntN(len(calls))
		list = append(list, calls[i][0])
		calls[i] = calls[i][1:]
		calls = slices.DeleteFunc(calls, func(call []string) bool { return len(call) == 0 })
	}
	return append(list, s.end)
}

func TestEventsAreLiveAndNeverTakenBack(t *testing.T) {
	for name, s := range scripts {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			for range 100 {
				answer := s.write(s.randomEvents(r)...)
				h := checkEvents(t, answer)
				late := h.events[h.live:]
				if len(h.turn.Blocks) < 2 || count(h.events, events.Discard) > 0 || count(late, events.End)+count(late, events.Usage) < len(late) {
					t.Fatalf("live %+v\nlate %+v\nanswer %s", h.events[:h.live], late, answer)
				}
			}
		})
	}
}

func TestEventsOfGarbledStreamsAddUp(t *testing.T) {
	for name, s := range scripts {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(3, 4))
			for range 300 {
				list := s.randomEvents(r)
				for range 1 + r.IntN(3) {
					i, j := r.IntN(len(list)), r.IntN(len(list))
					switch r.IntN(4) {
					case 0:
						list[i], list[j] = list[j], list[i]
					case 1:
						list = slices.Insert(list, i, list[j])
					case 2:
						list[i] = list[j]
					default:
						list = list[:i+1]
					}
				}
				checkEvents(t, s.write(list...))
			}
		})
	}
}
